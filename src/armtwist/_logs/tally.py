"""Counting each arm's rewards in one pass over the log.

Clicks and ratings have few spellings, so DuckDB counts each and Python reads it. Amounts may have as
many as there are rows, so DuckDB reads the plain ones itself and hands them over as arrays.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from .columns import plain_sql
from .labels import is_placeholder
from .limits import LARGEST_NUMBER, MAX_ARMS
from .log import Floats, check_arm_count
from .table import Table, TooManyRows

_ROWS_PROBED = 2048
_FEW_VALUES = 64
_TEXTS = "coalesce(arm::VARCHAR, '') AS arm, coalesce(cell::VARCHAR, '') AS cell"


class Group(NamedTuple):
    """One arm's rows with one text for their reward, or all those that DuckDB read as plain numbers."""

    arm: str
    cell: str
    """For plain numbers, one of those with a decimal point, as a witness of that mark; or else empty."""
    rows: int
    numbers: Floats | None = None

    @property
    def empty(self) -> bool:
        return self.numbers is None and is_placeholder(self.cell)


def tally(table: Table, rows: str) -> list[Group]:
    """Group the rows of a query whose columns are `arm` and `cell`."""
    [(kind, variety, arms)] = table.query(
        "SELECT any_value(typeof(cell)), count(DISTINCT cell), count(DISTINCT arm) "
        f"FROM (FROM {rows} LIMIT {_ROWS_PROBED})"
    )
    if arms > _ROWS_PROBED / 2:  # Perhaps a column of ids, which need not be read to the end.
        [(arms,)] = table.query(f"SELECT count(DISTINCT arm) FROM (FROM {rows} LIMIT {3 * MAX_ARMS})")
        check_arm_count(arms)
    if variety <= _FEW_VALUES:
        with suppress(TooManyRows):  # The first rows may not be typical.
            counted = f"SELECT arm, cell, count(*) AS size FROM {rows} GROUP BY ALL"
            return [Group(*row) for row in table.group(f"SELECT {_TEXTS}, size FROM ({counted})")]
    plain, witness = f"abs(number) <= {LARGEST_NUMBER}", "NULL"
    if kind == "VARCHAR":
        plain = plain_sql("cell", "number", table.semicolons)
        witness = "any_value(cell) FILTER (plain AND contains(cell, '.'))"
    listed = f"""
        SELECT arm, coalesce(other, {witness}) AS cell, count(*) AS size,
            list(number) FILTER (plain) AS numbers
        FROM (
            SELECT *, try_cast(cell AS DOUBLE) AS number, coalesce({plain}, false) AS plain,
                CASE WHEN NOT plain THEN coalesce(cell::VARCHAR, '') END AS other
            FROM {rows}
        )
        GROUP BY arm, other
    """
    return [
        Group(arm, cell, size, None if numbers is None else np.asarray(numbers))
        for arm, cell, size, numbers in table.group(f"SELECT {_TEXTS}, size, numbers FROM ({listed})")
    ]
