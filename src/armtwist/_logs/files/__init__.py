"""Opens files or a data frame as one table."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._base.errors import BadInput
from ..._options.log import LogOptions
from ..._options.where import parse_where
from ..schema import named_columns
from ..table import SqlTable
from .delimited import delimited_part
from .finding import NOT_UTF8, Unpacker, decoded, find_files, is_workbook
from .inner import with_inner_columns
from .nested import frame_table, json_part, parquet_part
from .parts import File, Part, Scratch, matching_parts, naming, union
from .vowpal_wabbit import is_vw_text, vw_text_part, with_dsjson_columns, with_named_actions
from .workbooks import sheet_parts

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

__all__ = ["NOT_UTF8", "files_in", "open_tables", "paths_in", "with_derived_columns"]


def paths_in(source: Any) -> list[str]:
    """The paths that a source names: none for a data frame."""
    each = source if isinstance(source, list | tuple) else [source]
    return [os.fspath(path) for path in each] if all(isinstance(path, str | os.PathLike) for path in each) else []


def files_in(source: Any) -> list[Path]:
    """The files that a source stands for, also those inside a folder."""
    return [file.path for file in find_files(paths_in(source))]


def open_tables(
    database: DuckDBPyConnection, folder: Path, source: Any, header_words: set[str], wide: bool
) -> Iterator[SqlTable]:
    """Yield a source as a table, and then as a table of tidied copies, for when DuckDB rejects the first."""
    if not (paths := paths_in(source)):
        yield frame_table(database, source)
        return
    header_words = header_words | {word.partition(".")[0] for word in header_words}  # The column that holds a field.
    scratch = Scratch(database, folder)
    files = Unpacker(scratch).unpack(find_files(paths))
    parts: list[Part] = []
    for file in files:
        with naming(file.name if len(files) > 1 else ""):
            found = _parts(scratch, file, set() if wide else header_words, wide)
        labels = {**file.labels, "file": file.stem} if len(files) > 1 else file.labels
        for part in found:
            name = " of ".join(filter(None, [part.name, file.name if len(files) > 1 else ""]))
            parts.append(replace(part, name=name, labels={**labels, **part.labels}, named=file.named and part.named))
    parts, notes = matching_parts(parts, set() if wide else header_words)
    yield union(scratch, parts, notes)
    yield union(scratch, [part.tidied() for part in parts], notes)


def with_derived_columns(table: SqlTable, options: LogOptions) -> SqlTable:
    """Add what takes the rows to find: the fields inside cells, and the names of Vowpal Wabbit's actions."""
    if options.wide:
        return table
    wanted = [name.partition("=")[0] for name in named_columns(options).values()]
    wanted += [each.column for condition in parse_where(options.where, table.header) for each in condition]
    wanted += filter(None, [options.time, options.user, options.id, options.label, *(options.features or ())])
    table = with_inner_columns(table, wanted)
    return with_named_actions(table) if table.format and options.arm is None else table


def _parts(scratch: Scratch, file: File, header_words: set[str], wide: bool) -> list[Part]:
    """Open one file in the format that its contents show."""
    if is_workbook(file.path):
        return sheet_parts(scratch, file, header_words)
    start, suffix = file.start(), Path(file.name).suffix.lower()
    if start.startswith(b"version https://git-lfs"):
        raise BadInput(f"{file.name} is a Git LFS pointer, not the data. In its repository, run: git lfs pull")
    if start.startswith(b"PAR1\x15") or suffix == ".parquet":
        return [parquet_part(scratch, file.path, nested=not wide)]
    file = decoded(scratch, file)
    start = file.start()
    if start.count(0) > len(start) // 4:
        raise BadInput(NOT_UTF8)
    text = start.decode("utf-8-sig", errors="replace").strip()
    if not text and not file.named:  # Spark writes empty parts.
        return []
    if not text:
        raise BadInput(f"{file.name} is empty. Export the log again.")
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\[?\s*\{\s*"', text):
        return [with_dsjson_columns(json_part(scratch, decoded(scratch, file, also_utf8=True), wide))]
    if is_vw_text(text):
        return [vw_text_part(scratch, file.path)]
    return [delimited_part(scratch, file.path, header_words)]
