"""Opening a file or a data frame as a table."""

from __future__ import annotations

import glob
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._base.errors import BadInput
from .delimited import examine
from .log import clean_name
from .table import Table, literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

NOT_UTF8 = 'The log is not UTF-8 text. Save it again as UTF-8 (in a spreadsheet: "CSV UTF-8").'
_WORKBOOK = 'a workbook or a zip archive. Save the sheet as "CSV UTF-8", or unpack the archive'
_REFUSED_SIGNATURES = {
    b"PK\x03\x04": _WORKBOOK,
    b"\xd0\xcf\x11\xe0": _WORKBOOK,
    b"\x1f\x8b": "compressed. Unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed. Unpack it first",
}
_JSON_RECORDS_SEARCHED_FOR_KEYS = 20_000


def open_tables(
    database: DuckDBPyConnection, scratch: Path, source: Any, header_words: set[str], wide: bool
) -> Iterator[Table]:
    """The ways to read a source, fastest first. The next is for when DuckDB rejects the last."""
    if not isinstance(source, str | os.PathLike):
        yield _frame(database, source)
        return
    path = _local_file(os.fspath(source))
    kind = _file_kind(path)
    if kind == "parquet":
        rows = _reader("read_parquet", path)
        columns = database.execute(f"DESCRIBE FROM {rows}").fetchall()
        yield Table(database, [clean_name(name) for name, *_ in columns], rows)
    elif kind == "json":
        yield from _json(database, path, wide)
    else:
        yield from _delimited(database, path, scratch, set() if wide else header_words)


def _local_file(name: str) -> Path:
    if re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+://", name):
        raise BadInput(f"{name} is a URL, and a log must be a local file. Download it first.")
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on a name like ~log.csv)
    if path.is_file():
        return path.absolute()
    if path.exists():
        raise BadInput(f"{name} is a folder or a stream. Name one CSV, TSV, JSON Lines or Parquet file.")
    fix = "Patterns are not expanded: join the files into one" if "*" in name else "Check the path"
    raise BadInput(f"There is no file {name}. {fix}.")


def _file_kind(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(4096)
    for signature, what in _REFUSED_SIGNATURES.items():
        if start.startswith(signature):
            raise BadInput(f"{path.name} is {what}.")
    if start.startswith(b"PAR1\x15") or path.suffix.lower() == ".parquet":
        return "parquet"
    if start.count(0) > len(start) // 4:
        raise BadInput(NOT_UTF8)
    text = start.decode("utf-8-sig", errors="replace").strip()
    if not text:
        raise BadInput(f"{path.name} is empty. Export the log again.")
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson") or re.match(r'\[?\s*\{\s*"', text)
    return "json" if is_json else "delimited"


def _reader(function: str, path: Path, *options: str) -> str:
    """SQL that reads this one file: its name is no pattern, and a folder `day=1` is no column."""
    arguments = [literal(glob.escape(str(path))), "hive_partitioning = false", *options]
    return f"{function}({', '.join(arguments)})"


def _delimited(database: DuckDBPyConnection, path: Path, scratch: Path, header_words: set[str]) -> Iterator[Table]:
    file = examine(path, header_words)
    header = [clean_name(name) for name in file.header]
    table = partial(Table, database, header, semicolons=file.separator == ";", warnings=file.warnings)
    if file.can_skip_to_rows():
        rows = _reader("read_csv", path, file.options, f"skip = {file.header_line}")
        yield table(rows, partial(file.place, tidied=False))
    file.write_tidy_copy(copy := scratch / "tidy.csv")
    yield table(_reader("read_csv", copy, file.options, r"new_line = '\n'"), partial(file.place, tidied=True))


def _json(database: DuckDBPyConnection, path: Path, wide: bool) -> Iterator[Table]:
    import duckdb

    try:
        yield _json_table(database, path, wide)
    except duckdb.InvalidInputException:
        _check_json_lines(path)
        raise
    _check_json_lines(path)


def _check_json_lines(path: Path) -> None:
    """Name the line that made DuckDB reject a file. Its own line numbers can be off by one."""
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if number == 1 and line.lstrip().startswith("["):
                return  # One array of records has no lines to check.
            with suppress(ValueError):
                if not line.strip() or isinstance(json.loads(line), dict):
                    continue
            raise BadInput(f"Line {number:,} is not a whole JSON object: {line.strip()[:80]!r}. Complete or remove it.")


def _json_table(database: DuckDBPyConnection, path: Path, wide: bool) -> Table:
    # In a wide log every key is an arm, however late it first appears.
    limit = "" if wide else f"LIMIT {_JSON_RECORDS_SEARCHED_FOR_KEYS}"
    records = _reader("read_json_objects", path, "format = 'auto'")
    sql = f"SELECT DISTINCT unnest(json_keys(json)) FROM (FROM {records} {limit}) ORDER BY 1"
    keys = [key for (key,) in database.execute(sql).fetchall() if key]
    if not keys:
        raise BadInput(f'{path.name} has no records. Write one a line, like {{"arm": "A", "reward": 1}}.')
    if len(by_case := {key.lower(): key for key in keys}) < len(keys):
        key = next(key for key in keys if by_case[key.lower()] != key)
        raise BadInput(f"The keys {key!r} and {by_case[key.lower()]!r} differ only in case. Rename one.")
    columns = ", ".join(f"{literal(key)}: 'VARCHAR'" for key in keys)
    rows = _reader("read_json", path, "format = 'auto'", "records = true", f"columns = {{{columns}}}")
    return Table(database, [clean_name(key) for key in keys], rows, "record {:,}".format)


def _frame(database: DuckDBPyConnection, frame: Any) -> Table:
    libraries = {kind.__module__.partition(".")[0] for kind in type(frame).__mro__ if kind.__name__ == "DataFrame"}
    if not libraries & {"pandas", "polars"}:
        raise BadInput(f"A log is a path or a pandas or Polars DataFrame, not a {type(frame).__name__}.")
    if "pandas" in libraries:
        # groupby() leaves the arms in the index.
        if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
            frame = frame.reset_index(levels)
        # DuckDB would take the type of a column of objects from a sample of it.
        mixed = [name for name, kind in frame.dtypes.items() if kind.name == "object"]
        frame = frame.astype(dict.fromkeys(mixed, "string")) if mixed else frame
    elif not find_spec("pyarrow"):
        raise BadInput("DuckDB reads a Polars frame through pyarrow. Run: pip install pyarrow")
    if not len(frame.columns):
        raise BadInput("The data frame is empty. Give one with the log's rows.")
    database.register("frame", frame)
    return Table(database, [clean_name(str(name)) for name in frame.columns], "frame")
