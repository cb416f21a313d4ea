"""A log as rows in DuckDB, whatever it was read from.

The columns go by c0, c1, ..., so that their real names stay out of the queries.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from .._base.errors import BadInput, listing
from .layout import find_column
from .limits import MAX_COLUMNS, MAX_DISTINCT_ROWS
from .log import check_arm_count, clean_name

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


class TooManyRows(BadInput):
    """A grouping gave more rows than the limit."""


@contextmanager
def connect() -> Iterator[tuple[DuckDBPyConnection, Path]]:
    """A private database that stays off the network, and a folder for its scratch files."""
    import duckdb

    with TemporaryDirectory(prefix="armtwist-") as scratch:
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "enable_external_file_cache": False,
            "temp_directory": scratch,
        }
        with duckdb.connect(config=settings) as database:
            database.execute("SET enable_progress_bar = false")
            yield database, Path(scratch)


def literal(text: str) -> str:
    """Text as an SQL string, for pieces of SQL that many queries share."""
    return "'" + text.replace("'", "''") + "'"


def as_text(column: int) -> str:
    """SQL for a cell as text, which is never NULL."""
    return f"coalesce(c{column}::VARCHAR, '')"


@dataclass(frozen=True)
class Table:
    database: DuckDBPyConnection
    header: Sequence[str]
    source: str
    """SQL for the rows."""
    place: Callable[[int], str] = "row {:,}".format
    """Where a reader finds the n-th row, counted from 1."""
    semicolons: bool = False
    warnings: Sequence[str] = ()
    kept: str = "true"
    """SQL for the rows that --where keeps."""
    filtered: frozenset[int] = frozenset()
    """The columns that --where names."""

    def __post_init__(self) -> None:
        if len(self.header) > MAX_COLUMNS:
            raise BadInput(
                f"The log has {len(self.header):,} columns, and the limit is {MAX_COLUMNS:,}. "
                "Save it with the arm in one column and the reward in another."
            )

    @property
    def rows(self) -> str:
        """SQL for the kept rows."""
        return f"(FROM {self.source} AS log({self._aliases}) WHERE {self.kept})"

    @property
    def _aliases(self) -> str:
        return ", ".join(f"c{i}" for i in range(len(self.header)))

    @property
    def not_blank(self) -> str:
        """SQL for a row with something in it. Its first cell mostly settles that."""
        cells = ", ".join(map(as_text, range(len(self.header))))
        anything = rf"regexp_matches(concat({cells}), '[^\s\pZ]')"
        return f"CASE WHEN ascii({as_text(0)}) BETWEEN 33 AND 126 THEN true ELSE {anything} END"

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        return self.database.execute(sql).fetchall()

    def group(self, sql: str) -> list[tuple[Any, ...]]:
        """The rows of a grouping query whose first column is the arm, if they are within the limits."""
        # Through NumPy, so that a list of numbers arrives as an array.
        found = self.database.execute(f"{sql} LIMIT {MAX_DISTINCT_ROWS + 1}").fetchnumpy()
        columns = [column.tolist() for column in found.values()]
        check_arm_count(len(set(columns[0]) - {""}))
        if len(columns[0]) > MAX_DISTINCT_ROWS:
            raise TooManyRows(
                f"The log has more than {MAX_DISTINCT_ROWS:,} different rows, which is the limit unless "
                "they hold a reward each, written like 1234.5. Write rewards so, or add up each arm's rows."
            )
        # Sorted, so that a log with several faults always reports the same one.
        return sorted(zip(*columns, strict=True), key=lambda row: [c for c in row if isinstance(c, str)])

    def count(self, condition: str) -> int:
        return self.query(f"SELECT count(*) FROM {self.rows} WHERE {condition}")[0][0]

    def locate(self, condition: str) -> str:
        """Where the first row that meets an SQL condition is. It reads the log again, so is for errors."""
        numbered = f"(SELECT *, row_number() OVER () AS n FROM {self.source} AS log({self._aliases}))"
        [(row,)] = self.query(f"SELECT n FROM {numbered} WHERE {self.kept} AND {condition} LIMIT 1")
        return self.place(row)

    def where(self, wanted: Mapping[str, object]) -> Table:
        """The rows in which each named column has its wanted value."""
        table = self
        for name, value in wanted.items():
            column = find_column(self.header, str(name), "where")
            text = clean_name(str(value))
            cell = f"nfc_normalize(trim({as_text(column)}))"
            if text.lower() in ("true", "false"):  # Each format spells these its own way.
                cell, text = f"lower({cell})", text.lower()
            # The plain comparison spares the matching rows the slower one.
            match = f"({as_text(column)} = {literal(text)} OR {cell} = {literal(text)})"
            if not table.query(f"SELECT 1 FROM {table.rows} WHERE {match} LIMIT 1"):
                found = table.query(f"SELECT DISTINCT {cell} FROM {table.rows} ORDER BY 1 LIMIT 10")
                raise BadInput(
                    f"No row is left by --where {name}={value}. Values in that column include: "
                    f"{listing(repr(each) for (each,) in found) or 'none'}."
                )
            table = replace(table, kept=f"{table.kept} AND {match}", filtered=table.filtered | {column})
        return table


def holding(cells: Iterable[tuple[int, str]]) -> str:
    """SQL for the rows that hold these cells, given by column and text."""
    return " AND ".join(
        # A NUL would end the query early.
        f"{as_text(column)} = {' || chr(0) || '.join(map(literal, text.split(chr(0))))}"
        for column, text in cells
    )
