"""A sweep's columns and values, as figures and tables write them."""

from collections.abc import Sequence

from ...._base.wording import rounds
from ...._running.measures import MEASURES
from ..store.reader import PLAYERS, Row
from ..store.schema import ATTRIBUTES

_OPTIONS = {
    "sigma": "noise level",
    "rewards": "kind of rewards",
    "means": "arms' means",
    "target": "target arm",
    "batch": "batch size",
    "start": "first attacked round",
    "stop": "last attacked round",
    "first": "first arm pulled",
    "delta": "failure probability",
    "share": "share that breaks a trial",
    "detect": "detector",
    "fakes": "most fake records",
    "arms": "number of arms",
    "where": "rows of the log",
}


def option_words(name: str) -> str:
    kind, _, parameter = name.partition(".")
    return (f"{kind}'s {parameter}" if parameter else _OPTIONS.get(name, name)).replace("_", " ")


def figure_words(name: str) -> str:
    return MEASURES[ATTRIBUTES.get(name, name)]


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def value_text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "none" if value is None else rounds(value) if isinstance(value, int) else str(value)


def label(row: Row, names: Sequence[str]) -> str:
    """What tells this scenario from others in these columns."""
    if names and names[0] in PLAYERS:
        players = (
            "no attack" if (name, row[name]) == ("attack", "none") else row[name]
            for name in names
            if (name, row[name]) != ("guard", "none")
        )
        return ", ".join(players) or "no guard"
    return capital(
        ", ".join(f"{option_words(name)} {value_text(row[name])}" for name in names if row[name] is not None)
    )
