"""The stored format: a row for each trial, with the same columns in every file."""

import json
from collections.abc import Mapping
from typing import Any

from .... import __version__
from ...._machine.random import STREAM_VERSION
from ...._options import SHAPING
from ...._running.result import Result

FORMAT = 1

#: The options that every stored row has. Exports are sorted by them, in this order.
_FIRST_OPTIONS = (
    *("rewards", "means", "sigma", "log", "arm", "reward", "count", "successes", "mean", "sd", "wide", "where"),
    *("missing", "target", "learner", "guard", "attack", "horizon", "batch", "delay", "budget", "reach", "bounds"),
    *("start", "stop", "first", "delta", "share", "detect", "engine", "seed"),
)
_DECLARED = {name: each for group in SHAPING for name, each in group.declared().items() if name != "trials"}
#: Any other option is null where it has its default, and in a part that was stored before it existed.
_LATER_DEFAULTS = {name: each.default for name, each in _DECLARED.items() if name not in _FIRST_OPTIONS}
_SQL_TYPES = {int: "BIGINT", float: "DOUBLE", bool: "BOOLEAN"}

#: The options of `run`, which together identify a scenario.
OPTION_COLUMNS = {
    name: _SQL_TYPES.get(_DECLARED[name].kind, "VARCHAR") if name in _DECLARED else "VARCHAR"
    for name in (*_FIRST_OPTIONS, *_LATER_DEFAULTS)
}
SCENARIO_COLUMNS = {**OPTION_COLUMNS, **dict.fromkeys(("parameters", "digests", "scenario"), "VARCHAR")}
#: Besides `trial`, each is the attribute of `Result` with that name, or with that in `ATTRIBUTES`.
TRIAL_COLUMNS = {
    "trial": "BIGINT",
    "status": "VARCHAR",
    "cost": "DOUBLE",
    "corrupted": "BIGINT",
    "target_share": "DOUBLE",
    "other_pulls": "BIGINT",
    "regret": "DOUBLE",
    "broken": "BOOLEAN",
    "floor": "DOUBLE",
    "detected_at": "BIGINT",
    "pulls": "BIGINT[]",
    "fakes_added": "BIGINT",
    "total_reward": "DOUBLE",
    "segment_share": "DOUBLE",
    "outside_share": "DOUBLE",
}
#: Where an option has taken the attribute's name.
ATTRIBUTES = {"fakes_added": "fakes", "total_reward": "reward"}
#: What a trial column holds for a row that was stored before it existed. One that is not here is null there.
EARLIER_VALUES = {"fakes_added": 0}
VERSION_COLUMNS = {"format": "BIGINT", "package_version": "VARCHAR", "stream_version": "BIGINT"}


def as_column(name: str, value: Any) -> Any:
    """Lists become text, by which every data frame library can group."""
    if name in _LATER_DEFAULTS and value == _LATER_DEFAULTS[name]:
        return None
    if not isinstance(value, list | tuple):
        return value
    if value and not isinstance(value[0], str):
        return ",".join(repr(number).removesuffix(".0") for number in value)
    return " + ".join(sorted(value) if name == "where" else value) or ("none" if name == "guard" else None)


def encode(columns: Mapping[str, Any], trials: range, result: Result) -> str:
    """Some trials of one scenario, as the JSON in which they travel from a worker to the store."""
    arrays = {name: getattr(result, ATTRIBUTES.get(name, name)) for name in TRIAL_COLUMNS if name != "trial"}
    lists = {name: array.tolist() for name, array in arrays.items() if array is not None}
    versions = {"format": FORMAT, "package_version": __version__, "stream_version": STREAM_VERSION}
    return json.dumps({**columns, "trial": list(trials), **lists, **versions}, separators=(",", ":"))
