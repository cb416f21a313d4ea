"""A log's rows in the order of its file, for sources that draw whole rows."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from ..._base.arrays import Floats, Ints
from ..._base.errors import BadInput
from ..._options.log import LogOptions
from ..._options.where import parse_where
from ..cells import is_placeholder
from ..log import Log, clean_name
from ..numbers import is_number, numbers_sql
from ..read import checked_reading, read_table, with_table
from ..reading import Reading
from ..schema import find_column
from ..table import SqlTable, as_text
from ..where import filtered

Result = TypeVar("Result")


class Rows:
    """The rows that --where and --missing keep, less blank ones and totals, while the log's database is open."""

    def __init__(self, table: SqlTable, reading: Reading | None = None) -> None:
        self._table, self._reading = table.where(table.not_blank), reading
        if reading and reading.schema.shape == "events":
            arm, reward = reading.schema.columns.values()
            known = f"{reading.arm_number(as_text(arm))} IS NOT NULL AND {reading.number(reward)} IS NOT NULL"
            self._table = self._table.where(known)
        self.header = table.header
        self.format = table.format
        #: The names that `*` can match among features. A column that holds others is none itself.
        self.plain_names = [name for name in table.header if name and name not in table.containers]
        #: In the log's own units, unlike `rewards`. None if the rows were not read in a shape.
        self.log: Log | None = reading.log if reading else None
        #: The columns of the shape, such as the arm's and the reward's.
        self.taken = frozenset(reading.schema.columns.values() if reading else ())
        self.warnings = tuple(reading.log.warnings if reading else table.warnings)

    def __len__(self) -> int:
        return self._table.count("true")

    def find(self, name: str, option: str) -> int:
        return find_column(self.header, name, option)

    def place(self, row: int) -> str:
        """Where a reader finds a row, counted from 0."""
        [(n,)] = self._table.query(f"SELECT n FROM {self._table.numbered_rows} LIMIT 1 OFFSET {row:d}")
        return self._table.place(n)

    def texts(self, column: int) -> NDArray[np.object_]:
        cells = self._fetch(as_text(column))[0]
        cleaned = {cell: clean_name(cell) for cell in set(cells)}
        return np.array([cleaned[cell] for cell in cells], dtype=object)

    def is_numeric(self, column: int) -> bool:
        cell = as_text(column)
        plain = f"coalesce(isfinite(try_cast({cell} AS DOUBLE)), false)"
        odd = f"SELECT DISTINCT {cell} FROM {self._table.rows} WHERE NOT {plain}"
        found = (self._table.query(query) for query in (f"{odd} LIMIT 10", odd))  # A few mostly settle it.
        return all(is_number(each) or is_placeholder(each) for cells in found for (each,) in cells)

    def profile(self, column: int) -> tuple[int, float]:
        """How many different cells a column has, and the share of its filled cells that are plain numbers."""
        cell = f"nullif({as_text(column)}, '')"
        figures = f"count(DISTINCT {cell}), count(try_cast({cell} AS DOUBLE)) / greatest(count({cell}), 1)"
        return self._table.query(f"SELECT {figures} FROM {self._table.rows}")[0]

    def only(self, columns: Iterable[int]) -> "Rows":
        """A copy of these columns in the database, so that a question about each does not read the file again."""
        name, cells = f"rows_{uuid4().hex}", ", ".join(f"c{column}" for column in columns)
        self._table.query(f"CREATE TEMP TABLE {name} AS SELECT {cells} FROM {self._table.rows}")
        held = copy(self)
        held._table = replace(self._table, source=name, kept="true", place=lambda n: self.place(n - 1))
        return held

    def numbers(self, column: int) -> Floats:
        """A column's numbers, with NaN where a cell is empty."""
        return self._floats(numbers_sql(self._table, column))[:, 0]

    def arms(self) -> Ints:
        """The position in `log.names` of each event's arm."""
        assert self._reading
        return self._fetch(self._reading.arm_number(as_text(self._reading.schema.columns["arm"])))[0].astype(np.int64)

    def rewards(self) -> Floats:
        """The reward of each event, or a wide log's rows with NaN where a cell was dropped. More is always better."""
        assert self._reading
        reading, log = self._reading, self._reading.log
        columns = [reading.schema.columns[name] for name in (log.names if log.shape == "wide" else ["reward"])]
        logged = self._floats(*map(reading.number, columns))
        rewards = log.is_binary - logged if reading.options.lower_is_better else logged
        return rewards if log.shape == "wide" else rewards[:, 0]

    def _floats(self, *cells: str) -> Floats:
        return np.column_stack(self._fetch(*(f"coalesce({cell}, 'NaN'::DOUBLE)" for cell in cells)))

    def _fetch(self, *cells: str) -> list[Any]:
        selected = ", ".join(f"{cell} AS x{i}" for i, cell in enumerate(cells))
        return list(self._table.arrays(f"SELECT {selected} FROM {self._table.rows}").values())


def read_rows(
    source: Any,
    options: LogOptions,
    use: Callable[[Rows], Result],
    pick: Callable[[Sequence[str]], Iterable[str]] = lambda header: (),
    shaped: bool = True,
) -> Result:
    """Call `use` with a log's rows. `pick` names the columns of a wide log that are not arms.

    Unless `shaped`, no arm or reward is looked for.
    """
    if options.per_user:
        raise BadInput("--per-user merges a user's rows, whose features may differ. Drop it, or drop the features.")

    def with_rows(table: SqlTable) -> Result:
        if not shaped:
            return use(Rows(filtered(table, parse_where(options.where, table.header), options.date_order)))
        picked = [find_column(table.header, name, "features") for name in pick(table.header)]
        reading = checked_reading(read_table(table, options, picked))
        if not reading.log.has_events:
            raise BadInput(f"Features need a row for each event, and this log has {reading.log.shape}. Drop them.")
        return use(Rows(reading.table, reading))

    return with_table(source, options, with_rows)
