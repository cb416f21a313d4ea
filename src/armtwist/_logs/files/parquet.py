"""Parquet files, and the typed columns that they share with data frames."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..log import clean_name
from ..table import literal
from .part import Part, Scratch, identifier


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
    # Older writers store text as bytes.
    yield name, f"coalesce(try(decode({cell})), {cell}::VARCHAR)" if kind.id == "blob" else cell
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
