"""The stored format: a row for each trial, and the SQL that moves rows in and out of Parquet files.

Stored sweeps rest on all that is here. A column may be added, but no name, type, default or key may change.
"""

import glob
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ... import __version__
from ..._logs.table import connect, literal
from ..._machine.random import STREAM_VERSION
from ..._running.result import Result

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Database: TypeAlias = "DuckDBPyConnection"
#: A row of a table, by the names of its columns.
Row: TypeAlias = dict[str, Any]

FORMAT = 1

#: The options that every stored row has. Exports are sorted by them, in this order.
_FIRST_OPTIONS = (
    *("rewards", "means", "sigma", "log", "arm", "reward", "count", "successes", "mean", "sd", "wide", "where"),
    *("missing", "target", "learner", "guard", "attack", "horizon", "batch", "delay", "budget", "reach", "bounds"),
    *("start", "stop", "first", "delta", "share", "detect", "engine", "seed"),
)
#: Each option that came later, with the value under which scenarios ran before it. That value is stored as null, and so
#: stays out of a scenario's key. A new option goes at the end, and its value here never follows a change of default.
_LATER_DEFAULTS = {
    "theta": None,
    "arms": None,
    "warm_start": False,
    "fakes": 0,
    "rate": None,
    "lower_is_better": False,
    "time": None,
    "date_order": None,
    "user": None,
    "per_user": None,
    "features": None,
    "label": None,
    "order": "random",
    "categorical": None,
    "raw_features": False,
    "freedom": None,
    "window": None,
    "lag": None,
    "level": 1.0,
    "change": None,
    "available": None,
    "total": None,
    "id": None,
}
_NOT_TEXT = {
    **dict.fromkeys(("sigma", "budget", "reach", "delta", "share", "freedom", "level"), "DOUBLE"),
    **dict.fromkeys(("horizon", "batch", "delay", "start", "stop", "seed", "arms", "fakes", "window"), "BIGINT"),
    **dict.fromkeys(("wide", "detect", "warm_start", "lower_is_better", "raw_features"), "BOOLEAN"),
}

#: The options of `run`, which together identify a scenario.
OPTION_COLUMNS = {name: _NOT_TEXT.get(name, "VARCHAR") for name in (*_FIRST_OPTIONS, *_LATER_DEFAULTS)}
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
PLAYERS = ("learner", "guard", "attack")
#: Names that the column `engine` holds in stored rows only, with the engine that plays their scenarios now.
RENAMED_ENGINES = {"batch-2": "batch"}


class Release(NamedTuple):
    """The stamp on a row. Under one release, one seed gives one answer."""

    package_version: str
    stream_version: int


THIS_RELEASE = Release(__version__, STREAM_VERSION)


def as_column(name: str, value: Any) -> Any:
    """Convert an option's value to what is stored. Lists become text, by which every data frame library can group."""
    if name in _LATER_DEFAULTS and value == _LATER_DEFAULTS[name]:
        return None
    if not isinstance(value, list | tuple):
        return value
    if value and not isinstance(value[0], str):
        return ",".join(repr(number).removesuffix(".0") for number in value)
    return " + ".join(sorted(value) if name == "where" else value) or ("none" if name == "guard" else None)


def set_options(row: Mapping[str, Any]) -> Row:
    """The row's options that are not null."""
    return {name: row[name] for name in OPTION_COLUMNS if row.get(name) is not None}


def scenario_key(row: Mapping[str, Any]) -> str:
    """Hash a scenario's options. Null ones stay out, so that a new option changes no key."""
    return sha256(json.dumps(set_options(row), sort_keys=True).encode()).hexdigest()[:16]


def encode(scenario: Row, trials: range, result: Result) -> str:
    """Write some trials of one scenario as a JSON record, with a list for each trial column."""
    arrays = {name: getattr(result, ATTRIBUTES.get(name, name)) for name in TRIAL_COLUMNS if name != "trial"}
    lists = {name: array.tolist() for name, array in arrays.items() if array is not None}
    versions = {"format": FORMAT, **THIS_RELEASE._asdict()}
    return json.dumps({**scenario, "trial": list(trials), **lists, **versions}, separators=(",", ":"))


def decoded_rows(records: Iterable[str]) -> str:
    """A query with a row for each trial in these records from `encode`."""
    types = {**SCENARIO_COLUMNS, **{name: f"{kind}[]" for name, kind in TRIAL_COLUMNS.items()}, **VERSION_COLUMNS}
    columns = (f"unnest({quoted(name)}) AS {quoted(name)}" if name in TRIAL_COLUMNS else quoted(name) for name in types)
    return f"SELECT {', '.join(columns)} FROM {json_rows(records, types)}"


def with_every_column(rows: str) -> str:
    """A query that fills in the columns which were added after these rows were stored."""
    every = ", ".join(f"NULL::{kind} AS {quoted(name)}" for name, kind in (OPTION_COLUMNS | TRIAL_COLUMNS).items())
    filled = ", ".join(f"coalesce({quoted(name)}, {value}) AS {quoted(name)}" for name, value in EARLIER_VALUES.items())
    return f"(SELECT * REPLACE ({filled}) FROM (FROM {rows} UNION ALL BY NAME (SELECT {every} LIMIT 0)))"


@contextmanager
def open_database() -> Iterator[Database]:
    """Open a private DuckDB that stays off the network."""
    with connect() as (connection, _):
        yield connection


def quoted(*names: str) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names)


def parquet_rows(files: Iterable[Path]) -> str:
    """A query of these files alone: a name is not taken for a pattern, nor a folder `seed=1` for a column."""
    names = ", ".join(literal(glob.escape(str(file.absolute()))) for file in files)
    return f"read_parquet([{names}], hive_partitioning = false, union_by_name = true)"


def json_rows(records: Iterable[str], types: Mapping[str, str]) -> str:
    """A query of records that are given as JSON. Unlike a data frame, that needs no other library."""
    text = literal(f"[{','.join(records)}]")
    return f"(SELECT unnest(record) FROM (SELECT unnest(from_json({text}, {literal(json.dumps([types]))})) AS record))"


def write_parquet(database: Database, query: str, file: Path) -> None:
    import duckdb

    options = "FORMAT parquet, COMPRESSION zstd, USE_TMP_FILE false"
    try:
        database.execute(f"COPY ({query}) TO {literal(str(file.absolute()))} ({options})")
    except duckdb.IOException as error:
        raise OSError(str(error).splitlines()[0].rpartition(": ")[2]) from error
