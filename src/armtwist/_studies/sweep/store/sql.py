"""The little SQL that reading and writing results share."""

import glob
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...._logs.table import connect, literal


@contextmanager
def database() -> Iterator[Any]:
    """A private DuckDB that stays off the network."""
    with connect() as (connection, _):
        yield connection


def quoted(*names: str) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names)


def parquet_rows(files: Iterable[Path]) -> str:
    """Reads these files alone: a name is no pattern, and a folder `seed=1` is no column."""
    names = ", ".join(literal(glob.escape(str(file.absolute()))) for file in files)
    return f"read_parquet([{names}], hive_partitioning = false, union_by_name = true)"


def json_rows(records: Iterable[str], types: Mapping[str, str]) -> str:
    """Reads records that are given as JSON. Unlike a data frame, that needs no other library."""
    text = literal(f"[{','.join(records)}]")
    return f"(SELECT unnest(record) FROM (SELECT unnest(from_json({text}, {literal(json.dumps([types]))})) AS record))"


def write_parquet(connection: Any, query: str, file: Path) -> None:
    import duckdb

    options = "FORMAT parquet, COMPRESSION zstd, USE_TMP_FILE false"
    try:
        connection.execute(f"COPY ({query}) TO {literal(str(file.absolute()))} ({options})")
    except duckdb.IOException as error:
        raise OSError(str(error).splitlines()[0].rpartition(": ")[2]) from error
