"""A log as rows in DuckDB, whatever it was read from.

The columns go by c0, c1, ..., so that their real names stay out of the queries.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4

from .._base.errors import BadInput
from .limits import MAX_COLUMNS, MAX_DISTINCT_ROWS, check_arm_count

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

Result = TypeVar("Result")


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
        try:
            with duckdb.connect(config=settings) as database:
                database.execute("SET TimeZone = 'UTC'")
                # In a notebook without ipywidgets the bar is off already, and DuckDB refuses to set it.
                if database.execute("SELECT current_setting('enable_progress_bar')").fetchall() == [(True,)]:
                    database.execute("SET enable_progress_bar = false")
                yield database, Path(scratch)
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # How DuckDB reports Ctrl-C.
                raise KeyboardInterrupt from None
            raise


def literal(text: str) -> str:
    """Text as an SQL string, for pieces of SQL that many queries share."""
    whole = "'" + text.replace("'", "''") + "'"
    return "(" + whole.replace("\0", "' || chr(0) || '") + ")" if "\0" in text else whole  # A NUL would end the query.


def select_numbered(cells: Iterable[str]) -> str:
    """SQL that selects these cells as c0, c1, ..."""
    return ", ".join(f"{cell} AS c{i}" for i, cell in enumerate(cells))


def as_text(column: int) -> str:
    """SQL for a cell as text, which is never NULL."""
    return f"coalesce(c{column}::VARCHAR, '')"


@dataclass(frozen=True)
class SqlTable:
    """A log's rows as a query in DuckDB. Filtering one makes another, and copies no data."""

    database: DuckDBPyConnection
    header: Sequence[str]
    #: SQL for the rows, with the columns c0, c1, ...
    source: str
    #: Where a reader finds the n-th row, counted from 1.
    place: Callable[[int], str] = "row {:,}".format
    #: Whether it is CSV as it came, in which DuckDB may have taken the quotes of a padded cell for text.
    untidy: bool = False
    semicolons: bool = False
    warnings: Sequence[str] = ()
    #: SQL for the rows that --where keeps.
    kept: str = "true"
    #: The columns that --where names.
    filter_columns: frozenset[int] = frozenset()
    #: How many of the last columns no cell of the file holds, such as the name of its sheet.
    added: int = 0
    #: The names of the columns whose fields are columns too.
    containers: frozenset[str] = frozenset()
    #: `vw` or `dsjson` for a log of Vowpal Wabbit's.
    format: str = ""
    _last: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self.header) > MAX_COLUMNS:
            raise BadInput(
                f"The log has {len(self.header):,} columns, and the limit is {MAX_COLUMNS:,}. "
                "Save it with the arm in one column and the reward in another."
            )

    @property
    def own_columns(self) -> int:
        """How many of the columns the file itself holds. They come first."""
        return len(self.header) - self.added

    @property
    def rows(self) -> str:
        """SQL for the kept rows."""
        return f"(FROM {self.source} WHERE {self.kept})"

    @property
    def numbered_rows(self) -> str:
        """SQL for the kept rows, each with its number `n` in the source. It is read on one core."""
        return f"(FROM (SELECT *, row_number() OVER () AS n FROM {self.source}) WHERE {self.kept})"

    @property
    def not_blank(self) -> str:
        """SQL for a row with something in it. Its first cell mostly settles that."""
        cells = ", ".join(map(as_text, range(self.own_columns)))
        anything = rf"regexp_matches(concat({cells}), '[^\s\pZ]')"
        return f"CASE WHEN ascii({as_text(0)}) BETWEEN 33 AND 126 THEN true ELSE {anything} END"

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        return self.database.execute(sql).fetchall()

    def arrays(self, sql: str) -> dict[str, Any]:
        """The result of a query as a NumPy array for each column."""
        return self.database.execute(sql).fetchnumpy()

    def cached(self, work: Callable[[SqlTable, str], Result], sql: str) -> Result:
        """Return `work(self, sql)`, from memory if that was the last query. Results may be large, so one is kept."""
        if sql not in self._last:
            self._last.clear()
            self._last[sql] = work(self, sql)
        return self._last[sql]

    def group(self, sql: str) -> list[tuple[Any, ...]]:
        """The rows of a grouping query whose first column is the arm, if they are within the limits."""
        # Through NumPy, so that a list of numbers arrives as an array.
        found = self.arrays(f"{sql} LIMIT {MAX_DISTINCT_ROWS + 1}")
        columns = [column.tolist() for column in found.values()]
        texts = (cell for column in columns for cell in column if isinstance(cell, str))
        if self.untidy and any(cell.startswith("  ") and cell.lstrip().startswith('"') for cell in texts):
            self.query("SELECT error('padded')")  # As if DuckDB had rejected the file, so that it is tidied.
        check_arm_count(len(set(columns[0]) - {""}))
        if len(columns[0]) > MAX_DISTINCT_ROWS:
            raise TooManyRows(
                f"The log has more than {MAX_DISTINCT_ROWS:,} different rows, which is the limit unless "
                "they hold a reward each, written like 1234.5. Write rewards so, or add up each arm's rows."
            )
        # Sorted, so that a log with several faults always reports the same one.
        return sorted(zip(*columns, strict=True), key=lambda row: [c for c in row if isinstance(c, str)])

    def has(self, condition: str) -> bool:
        return bool(self.query(f"SELECT 1 FROM {self.rows} WHERE {condition} LIMIT 1"))

    def count(self, condition: str) -> int:
        return self.query(f"SELECT count(*) FROM {self.rows} WHERE {condition}")[0][0]

    def locate(self, condition: str) -> str:
        """The place of the first row that meets an SQL condition. It reads the log again, so is only for messages."""
        [(row,)] = self.query(f"SELECT n FROM {self.numbered_rows} WHERE {condition} LIMIT 1")
        return self.place(row)

    def where(self, condition: str, *notes: str) -> SqlTable:
        """The rows that also meet an SQL condition."""
        return replace(self, kept=f"{self.kept} AND {condition}", warnings=[*self.warnings, *notes])

    def with_warnings(self, *notes: str) -> SqlTable:
        return replace(self, warnings=[*self.warnings, *notes])

    def with_column(self, name: str, cell: str) -> SqlTable:
        """With one more column, which SQL makes from the others."""
        source = f"(SELECT *, {cell} AS c{len(self.header)} FROM {self.source})"
        return replace(self, header=[*self.header, name], source=source, added=self.added + 1)

    def type_of(self, column: int) -> str:
        return str(self.database.sql(f"SELECT c{column} FROM {self.source}").types[0])

    def lookup(self, text: str, values: Mapping[str, float]) -> str:
        """SQL for the value of some SQL text, or NULL if it has none. Unlike a join, it keeps the rows' order."""
        if not values:
            return "NULL::DOUBLE"
        name = f"lookup_{uuid4().hex}"
        keys, numbers = literal(json.dumps(list(values))), literal(json.dumps(list(values.values())))
        self.database.execute(f"CREATE TYPE {name} AS ENUM (SELECT unnest(from_json({keys}, '[\"VARCHAR\"]')))")
        self.database.execute(f"SET VARIABLE {name} = from_json({numbers}, '[\"DOUBLE\"]')")
        return f"getvariable('{name}')[enum_code(try_cast({text} AS {name}))::BIGINT + 1]"


def cells_equal(cells: Iterable[tuple[int, str]]) -> str:
    """SQL for the rows that hold these cells, given by column and text."""
    return " AND ".join(f"{as_text(column)} = {literal(text)}" for column, text in cells)
