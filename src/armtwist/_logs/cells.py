"""Empty cells and bad ones: what counts as empty, what --missing does, and the refusal that names the row."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from .._base.errors import BadInput
from .._base.wording import shell_word
from .table import SqlTable, cells_equal, literal

#: What exports write in a cell that has no value, in lower case.
_NO_VALUE = (
    "",
    "-",
    "--",
    "---",
    "\N{EN DASH}",
    "\N{EM DASH}",
    "na",
    "n/a",
    "<na>",
    "null",
    "none",
    "\\n",
)
# A spreadsheet's formula that has no value.
_ERRORS = ("#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "#spill!", "#calc!", "#error!")
PLACEHOLDERS = _NO_VALUE + _ERRORS
# The empty cells that can stand for "no reward". An empty arm, count or sd cannot.
_MAY_BE_ZERO = ("reward", "successes", "rate", "mean", "total")


def is_placeholder(cell: str) -> bool:
    return cell.strip().lower() in PLACEHOLDERS


def placeholder_sql(text: str, *also: str) -> str:
    """SQL for whether some SQL text is a placeholder, or one of these other words in lower case."""
    return f"(lower(trim({text})) IN ({', '.join(map(literal, (*PLACEHOLDERS, *also)))}))"


class BadCell(Exception):
    """A cell that cannot be used, raised where its row is not known."""

    def __init__(self, cell: str, complaint: str) -> None:
        self.cell = cell
        self.complaint = complaint


def bad_cell(table: SqlTable, column: int, error: BadCell) -> BadInput:
    """The refusal of a cell, with its row and column."""
    place = table.locate(cells_equal([(column, error.cell)]))
    return BadInput(f"In {place}, column {table.header[column]!r}: {error.cell.strip()[:80]!r} {error.complaint}.")


@contextmanager
def locating_bad_cells(table: SqlTable, column: int) -> Iterator[None]:
    """Turns a `BadCell` of this column into a refusal that names its row."""
    try:
        yield
    except BadCell as error:
        raise bad_cell(table, column, error) from None


class MissingCells:
    """Applies --missing to empty cells, and keeps count for the warnings.

    `omits_zeros` says that the log seems to leave a cell empty where there was no reward.
    """

    def __init__(self, table: SqlTable, missing: str | None, omits_zeros: bool = False) -> None:
        self._table, self._omits_zeros = table, omits_zeros
        self._missing = missing
        self._handled: Counter[str] = Counter()

    def fill(self, option: str, column: int, cells: list[tuple[int, str]], rows: int) -> bool:
        """Apply --missing to the empty `column` of the rows that hold `cells`. True keeps them with a 0."""
        may_be_zero = option in _MAY_BE_ZERO
        if self._missing == "drop" or (self._missing == "zero" and may_be_zero):
            self._handled[option] += rows
            return self._missing == "zero"
        place = self._table.locate(f"{cells_equal(cells)} AND {self._table.not_blank}")
        name, cell = self._table.header[column], dict(cells)[column].strip()
        ways = "--missing drop to leave such entries out" + ", or --missing zero to count them as 0" * may_be_zero
        if may_be_zero and self._omits_zeros:
            ways = "--missing zero if that means none, or --missing drop if it is unknown"
        elif self._missing == "zero":  # To drop in its place would lose the empty rewards too.
            ways = f"--where {shell_word(f'{name}!={cell}')} to leave such entries out"
        raise BadInput(
            f"In {place}, column {name!r} is empty{f' but for {cell!r}' if cell else ''}. Fill it in, or give {ways}."
        )

    def skip_blank(self, cells: list[tuple[int, str]]) -> None:
        """Pass over rows that are wholly blank, and apply --missing to those in which only `cells` are.

        The arm's cell comes first.
        """
        if rows := self._table.count(f"{cells_equal(cells)} AND {self._table.not_blank}"):
            self.fill("arm", cells[0][0], cells, rows)

    @property
    def warnings(self) -> list[str]:
        action = "Counted as 0" if self._missing == "zero" else "Left out"
        return [
            f"{action} by --missing {self._missing}: {rows:,} {'entry' if rows == 1 else 'entries'} with no {option}."
            for option, rows in sorted(self._handled.items())
        ]
