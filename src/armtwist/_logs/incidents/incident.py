"""Something that was found in a log, with its evidence and the options that deal with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ..._base.arrays import Floats
from ..._base.wording import number
from ..times import in_words, span_in_words

Kind: TypeAlias = Literal[
    "drop", "surge", "drift", "late", "heavy_user", "ring", "repeats", "crossed_users", "sample_ratio"
]

#: What each kind is called in a list of checks, and in a sentence about one.
KINDS: dict[Kind, tuple[str, str]] = {
    "drop": ("drop", "a drop in"),
    "surge": ("surge", "a surge in"),
    "drift": ("drift", "a drift in"),
    "late": ("late rewards", "late rewards in"),
    "heavy_user": ("heavy user", "a heavy user on"),
    "ring": ("ring of accounts", "a ring of accounts on"),
    "repeats": ("repeated events", "repeated events in"),
    "crossed_users": ("users in several arms", "users in several arms"),
    "sample_ratio": ("sample-ratio mismatch", "a sample-ratio mismatch"),
}
LEAVE_OUT = "To leave it out"


@dataclass(frozen=True, eq=False)
class Incident:
    kind: Kind
    #: How many rewards it covers.
    rows: int
    #: What shows it, in whole sentences.
    evidence: str
    #: None where all or several arms are hit.
    arm: str | None = None
    #: A heavy user, or the accounts of a ring.
    users: Sequence[str] = ()
    #: In seconds since 1970. The end is the first moment after it.
    start: float | None = None
    end: float | None = None
    #: For one that comes every day, the clock times at which it starts and ends.
    hours: tuple[str, str] | None = None
    #: Whether it goes on to the log's end.
    is_ongoing: bool = False
    #: The mean reward of its rows, and what that should have been.
    mean: float | None = None
    expected: float | None = None
    #: Adjusted for all the windows and arms that were searched.
    p_value: float | None = None
    #: The conditions of --where that together leave its rows out.
    conditions: Sequence[str] = ()
    #: Options to paste, by what each is for.
    fixes: dict[str, str] = field(default_factory=dict)
    #: SQL for the cells of `Activity` that mislead about the arms.
    cells: str = "false"
    #: For what may be a true change in one arm, the logarithm of its factor in each period of the scan.
    trend: Floats | None = None

    @property
    def is_fault(self) -> bool:
        """Whether something seems to be broken, as it is not where rates drift or rewards come late."""
        return self.kind not in ("drift", "late")

    @property
    def has_cells(self) -> bool:
        return self.cells != "false"

    @property
    def summary(self) -> str:
        """What, where and when, as part of a sentence."""
        what = KINDS[self.kind][1]
        if self.kind not in ("crossed_users", "sample_ratio"):
            others = "all arms" if self.kind in ("drop", "surge", "drift", "late") else "several arms"
            what += f" {others}" if self.arm is None else f" arm {self.arm!r}"
        if self.start is None or self.end is None:
            return what
        if self.hours:
            return f"{what} every day from {self.hours[0]} to {self.hours[1]}"
        return f"{what} {f'since {in_words(self.start)}' if self.is_ongoing else span_in_words(self.start, self.end)}"


def outside(incidents: Sequence[Incident]) -> str:
    """SQL for the cells that are in none of these incidents."""
    return " AND ".join(["true", *(f"NOT ({incident.cells})" for incident in incidents)])


def p_in_words(value: float) -> str:
    return "p < 1e-9" if value < 1e-9 else f"p = {number(value, 2)}"
