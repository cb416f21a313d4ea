"""The stored format: a row for each trial, with the same columns in every file."""

import json
from collections.abc import Mapping
from typing import Any

from .... import __version__
from ...._machine.random import STREAM_VERSION
from ...._running.result import Result

FORMAT = 1

#: The options of `run`, which together identify a scenario. Exports are sorted by them, in this order.
OPTION_COLUMNS = {
    **dict.fromkeys(("rewards", "means"), "VARCHAR"),
    "sigma": "DOUBLE",
    **dict.fromkeys(("log", "arm", "reward", "count", "successes", "mean", "sd"), "VARCHAR"),
    "wide": "BOOLEAN",
    **dict.fromkeys(("where", "missing", "target", "learner", "guard", "attack"), "VARCHAR"),
    **dict.fromkeys(("horizon", "batch", "delay"), "BIGINT"),
    **dict.fromkeys(("budget", "reach"), "DOUBLE"),
    "bounds": "VARCHAR",
    **dict.fromkeys(("start", "stop"), "BIGINT"),
    "first": "VARCHAR",
    **dict.fromkeys(("delta", "share"), "DOUBLE"),
    "detect": "BOOLEAN",
    "engine": "VARCHAR",
    "seed": "BIGINT",
}
SCENARIO_COLUMNS = {**OPTION_COLUMNS, **dict.fromkeys(("parameters", "digests", "scenario"), "VARCHAR")}
#: Besides `trial`, each is the attribute of `Result` with that name.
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
}
VERSION_COLUMNS = {"format": "BIGINT", "package_version": "VARCHAR", "stream_version": "BIGINT"}


def as_column(name: str, value: Any) -> Any:
    """Lists become text, by which every data frame library can group."""
    if not isinstance(value, list | tuple):
        return value
    if name in ("means", "bounds"):
        return ",".join(repr(number).removesuffix(".0") for number in value)
    return " + ".join(sorted(value) if name == "where" else value) or ("none" if name == "guard" else None)


def encode(columns: Mapping[str, Any], trials: range, result: Result) -> str:
    """Some trials of one scenario, as the JSON in which they travel from a worker to the store."""
    arrays = {name: getattr(result, name) for name in TRIAL_COLUMNS if name != "trial"}
    lists = {name: array.tolist() for name, array in arrays.items() if array is not None}
    versions = {"format": FORMAT, "package_version": __version__, "stream_version": STREAM_VERSION}
    return json.dumps({**columns, "trial": list(trials), **lists, **versions}, separators=(",", ":"))
