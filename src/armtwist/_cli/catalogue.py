"""`armtwist list`."""

from . import options as o
from .terminal import print_json, say


def list_(json: o.Json = False) -> None:
    """Show the learners, attacks and guards, with their parameters, needs and sources."""
    from .._scenario.catalogue import catalogue, written_defaults

    if json:
        print_json(catalogue())
        return
    for kinds in ("learners", "attacks", "guards"):
        say(kinds.upper(), style="bold underline")
        for each in catalogue()[kinds]:
            say()
            say(f"{each['name']}  {written_defaults(each)}".strip(), style="bold")
            say(each["rule"], indent=4)
            say("; ".join([*each["notes"], f"engines: {', '.join(each['engines'])}"]), indent=4)
            if each["source"]:
                say(f"source: {each['source']}", style="dim", indent=4)
        say()
    say("A default of auto depends on the scenario: it is sigma or delta, or as docs/catalogue.md says.")
