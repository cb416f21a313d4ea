"""How to read a log."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._base.errors import BadInput
from .._base.parameters import Name
from .declaration import Options, option

_LOG = "Reading a log"


class LogOptions(Options):
    name = "a log"

    arm: Name | None = option(None, "COL", _LOG, "The column with the arm's name.")
    reward: Name | None = option(None, "COL", _LOG, "The column with the reward, where a row is an event.")
    count: Name | None = option(None, "COL", _LOG, "The column with the number of events, where a row is an arm.")
    successes: Name | None = option(None, "COL", _LOG, "With a count: the column of successes.")
    mean: Name | None = option(None, "COL", _LOG, "With a count and an sd: the column of mean rewards.")
    sd: Name | None = option(None, "COL", _LOG, "With a count and a mean: the column of standard deviations.")
    wide: bool = option(False, "", _LOG, "The log has a column for each arm.")
    where: str | Mapping[Any, Any] | Sequence[str] | None = option(
        None, "COL=VALUE", _LOG, "Keep only the rows that meet this condition.", repeatable=True
    )
    missing: Name | None = option(None, "drop|zero", _LOG, "What to do with rows whose reward is empty.", "refuse")


def conditions(where: Mapping[str, Any] | Sequence[str] | str | None) -> Mapping[str, Any]:
    """From values of `--where`."""
    if isinstance(where, Mapping):
        return where
    parsed = {}
    for condition in [where] if isinstance(where, str) else where or ():
        column, equals, value = str(condition).partition("=")
        if not equals or column in parsed:
            raise BadInput(f"Cannot use --where {condition}. Write --where COL=VALUE, once for each column.")
        parsed[column] = value
    return parsed
