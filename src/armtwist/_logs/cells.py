"""What all shapes do alike with bad and empty cells."""

from collections import Counter

from .._base.errors import BadInput
from .numbers import BadCell
from .table import Table, holding

# The empty cells that can stand for "no reward". An empty arm, count or sd cannot.
_MAY_BE_ZERO = ("reward", "successes", "rate", "mean")


def bad_cell(table: Table, column: int, error: BadCell) -> BadInput:
    place = table.locate(holding([(column, error.cell)]))
    return BadInput(f"In {place}, column {table.header[column]!r}: {error.cell.strip()[:80]!r} {error.complaint}.")


class Gaps:
    """Applies --missing to empty cells, and keeps count for the warnings."""

    def __init__(self, table: Table, missing: str | None) -> None:
        self._table = table
        self._missing = missing
        self._handled: Counter[str] = Counter()

    def fill(self, option: str, column: int, cells: list[tuple[int, str]], rows: int) -> bool:
        """Whether the empty `column` counts as 0 in the rows that hold `cells`, or they are dropped."""
        may_be_zero = option in _MAY_BE_ZERO
        if self._missing == "drop" or (self._missing == "zero" and may_be_zero):
            self._handled[option] += rows
            return self._missing == "zero"
        place = self._table.locate(f"{holding(cells)} AND {self._table.not_blank}")
        zero = ", or --missing zero to count them as 0" if may_be_zero else ""
        cell = dict(cells)[column].strip()
        raise BadInput(
            f"In {place}, column {self._table.header[column]!r} is empty{f' but for {cell!r}' if cell else ''}. "
            f"Fill it in, or give --missing drop to leave such entries out{zero}."
        )

    def skip_blank(self, cells: list[tuple[int, str]]) -> None:
        """Pass over rows in which all the cells read are empty, the arm's first, if the rest are too."""
        if rows := self._table.count(f"{holding(cells)} AND {self._table.not_blank}"):
            self.fill("arm", cells[0][0], cells, rows)

    @property
    def warnings(self) -> list[str]:
        action = "Counted as 0" if self._missing == "zero" else "Left out"
        return [
            f"{action} by --missing {self._missing}: {rows:,} {'entry' if rows == 1 else 'entries'} with no {option}."
            for option, rows in sorted(self._handled.items())
        ]
