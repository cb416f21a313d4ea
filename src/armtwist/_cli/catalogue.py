"""`armtwist list`."""

from inspect import getdoc
from typing import Annotated, Any

import typer

from .._base.errors import unknown
from . import options as o
from .terminal import print_json, say, say_verbatim

_Name = Annotated[
    str | None, typer.Argument(metavar="[NAME]", help="Explain this rule in full, with its formula and parameters.")
]


def list_(name: _Name = None, json: o.Json = False) -> None:
    """Show the learners, attacks and guards, with their parameters, needs and sources."""
    from .._scenario.catalogue import KINDS, built_in, entry

    every = {kind: built_in(kind) for kind in KINDS}
    if name is not None and not any(name in rules for rules in every.values()):
        raise unknown("learner, attack or guard", name, [each for rules in every.values() for each in rules])
    chosen = {f"{kind}s": [cls for cls in rules.values() if name in (None, cls.name)] for kind, rules in every.items()}
    if json:
        print_json({kinds: list(map(entry, classes)) for kinds, classes in chosen.items()})
    elif name is not None:
        (cls,) = (cls for classes in chosen.values() for cls in classes)
        _describe(entry(cls))
        for line in ["", *(getdoc(cls) or "").splitlines()]:
            say_verbatim(line)
    else:
        for kinds, classes in chosen.items():
            say(kinds.upper(), style="bold underline")
            for cls in classes:
                say()
                _describe(entry(cls))
            say()
        say("`armtwist list NAME` explains one in full, and says what each default of auto stands for.")


def _describe(entry: dict[str, Any]) -> None:
    from .._scenario.catalogue import written_defaults

    say(f"{entry['name']}  {written_defaults(entry)}".strip(), style="bold")
    say(entry["rule"], indent=4)
    say("; ".join([*entry["notes"], f"engines: {', '.join(entry['engines'])}"]), indent=4)
    if entry["source"]:
        say(f"source: {entry['source']}", style="dim", indent=4)
