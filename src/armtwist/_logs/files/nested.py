"""Opens the formats whose columns may nest: JSON, Parquet, and pandas or Polars frames.

A field of a struct is a column too, named like `properties.variant`. Other nested values become JSON.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._base.errors import BadInput
from ..limits import RECORDS_SEARCHED_FOR_KEYS, ROWS_PROBED
from ..log import clean_name
from ..table import SqlTable, literal, select_numbered
from .parts import File, Part, Scratch, identifier

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# DuckDB would take the type of a column of objects from a sample of it, and knows none of the others.
_READ_AS_TEXT = ("object", "period", "interval", "complex", "float16", "float128")
_NESTED = (dict, list, np.ndarray)


def json_part(scratch: Scratch, file: File, wide: bool) -> Part:
    """Open a file of JSON Lines, or a JSON array of records."""
    import duckdb

    # In a wide log every key is an arm, however late it first appears.
    limit = "" if wide else f"LIMIT {RECORDS_SEARCHED_FOR_KEYS}"
    reader = scratch.reader("read_json_objects", [file.path], "format = 'auto'")
    try:
        sql = f"SELECT json_structure(json) AS shape, count(*) FROM (FROM {reader} {limit}) GROUP BY shape"
        found = scratch.database.execute(sql).fetchall()
    except duckdb.InvalidInputException:
        _check_lines(file.path)
        raise
    shapes = [shape for text, _ in found if isinstance(shape := json.loads(text or "null"), dict)]
    if sum(times for _, times in found) == len(shapes) == 1 and (key := _key_of_records(shapes[0])):
        copy = scratch.new_path()
        copy.write_text(json.dumps(json.loads(file.path.read_bytes())[key]), encoding="utf-8")
        return json_part(scratch, replace(file, path=copy), wide)
    if not (keys := sorted({key for shape in shapes for key in shape if key})):
        raise BadInput(f'{file.name} has no records. Write one a line, like {{"arm": "A", "reward": 1}}.')
    if "_label_cost" in keys:  # Vowpal Wabbit's `_skipLearn` changes what is read, however late it first appears.
        found = scratch.database.execute(f"SELECT DISTINCT unnest(json_keys(json)) FROM {reader}").fetchall()
        keys = sorted(key for (key,) in found if key)
    if len(by_case := {key.lower(): key for key in keys}) < len(keys):
        key = next(key for key in keys if by_case[key.lower()] != key)
        raise BadInput(f"The keys {key!r} and {by_case[key.lower()]!r} differ only in case. Rename one.")
    columns = ", ".join(f"{literal(key)}: 'VARCHAR'" for key in keys)
    return Part(
        file.path,
        "read_json",
        f"format = 'auto', records = true, columns = {{{columns}}}",
        list(map(clean_name, keys)),
        list(map(identifier, keys)),
        "record {:,}".format,
        tidy=partial(_check_lines, file.path),
    )


def _key_of_records(shape: dict[str, Any]) -> str | None:
    """The key under which an API's answer, such as {"data": [...]}, holds its records."""
    keys = [key for key, inner in shape.items() if isinstance(inner, list) and isinstance(inner[0], dict)]
    return keys[0] if len(keys) == 1 and "_label_cost" not in shape else None


def _check_lines(path: Path) -> None:
    """Name the line that made DuckDB reject a file. Its own line numbers can be off by one."""
    with path.open(encoding="utf-8") as file:
        for number, line in enumerate(file, 1):
            if number == 1 and (line.lstrip().startswith("[") or line.strip() == "{"):
                return  # One document has no lines to check.
            with suppress(ValueError):
                if not line.strip() or isinstance(json.loads(line), dict):
                    continue
            raise BadInput(f"Line {number:,} is not a whole JSON object: {line.strip()[:80]!r}. Complete or remove it.")


def parquet_part(scratch: Scratch, path: Path, nested: bool) -> Part:
    rows = scratch.database.sql(f"FROM {scratch.reader('read_parquet', [path])}")
    header, cells = typed_columns(_names(scratch, path), rows, nested)
    return Part(path, "read_parquet", "", header, cells, types=list(map(str, rows.types)))


def typed_columns(names: list[str], rows: Any, nested: bool) -> tuple[list[str], list[str]]:
    """The name and the SQL of each column of a relation, and if `nested` of each field inside one."""
    columns = [
        column
        for name, known_as, kind in zip(names, rows.columns, rows.types, strict=True)
        for column in _flattened(clean_name(name), identifier(known_as), kind, nested)
    ]
    return [name for name, _ in columns], [cell for _, cell in columns]


def _flattened(name: str, cell: str, kind: Any, nested: bool) -> Iterator[tuple[str, str]]:
    if kind.id == "blob":  # Older writers store text as bytes.
        yield name, f"coalesce(try(decode({cell})), {cell}::VARCHAR)"
    elif kind.id == "map" or (kind.id == "list" and kind.child.id == "struct"):
        yield name, f"to_json({cell})::VARCHAR"
    else:
        yield name, cell
    for field, inner in kind.children if nested and kind.id == "struct" else ():
        yield from _flattened(f"{name}.{field}", f"{cell}[{literal(field)}]", inner, nested)


def _names(scratch: Scratch, path: Path) -> list[str]:
    """The columns' names as the file has them. DuckDB renames those that differ only in case."""
    schema = f"parquet_schema({scratch.listed([path])})"
    names, inside = [], 0
    for name, children in scratch.database.execute(f"SELECT name, num_children FROM {schema}").fetchall()[1:]:
        names += [] if inside else [name]
        inside = max(inside - 1, 0) + (children or 0)
    return names


def frame_table(database: DuckDBPyConnection, frame: Any) -> SqlTable:
    """Open a pandas or Polars frame."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(frame).__mro__ if kind.__name__ == "DataFrame"}
    if not libraries & {"pandas", "polars"}:
        raise BadInput(
            f"A log is a path, a list of paths, or a pandas or Polars DataFrame, not a {type(frame).__name__}."
        )
    if "pandas" in libraries:
        # groupby() leaves the arms in the index.
        if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
            frame = frame.reset_index(levels)
    elif not find_spec("pyarrow"):
        raise BadInput("DuckDB reads a Polars frame through pyarrow. Run: pip install pyarrow")
    if not (names := list(map(str, frame.columns))):
        raise BadInput("The data frame is empty. Give one with the log's rows.")
    if "pandas" in libraries:
        frame = frame.set_axis([f"c{i}" for i in range(len(names))], axis=1)
        frame = frame.assign(**{name: _plain(frame[name]) for name in frame.columns})
    database.register("frame", frame)
    header, cells = typed_columns(names, database.sql("FROM frame"), nested=True)
    return SqlTable(database, header, f"(SELECT {select_numbered(cells)} FROM frame)")


def _plain(column: Any) -> Any:
    """A pandas column in a type that DuckDB reads."""
    if column.dtype.name.startswith("Sparse"):
        column = column.sparse.to_dense()
    if column.dtype.name == "object" and any(isinstance(cell, _NESTED) for cell in column.head(ROWS_PROBED)):
        column = column.map(lambda cell: json.dumps(cell, default=_for_json) if isinstance(cell, _NESTED) else cell)
    kind = column.dtype.categories.dtype if column.dtype.name == "category" else column.dtype
    return column.astype("string") if kind.name.startswith(_READ_AS_TEXT) else column


def _for_json(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
