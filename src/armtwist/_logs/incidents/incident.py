"""What was found."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Incident:
    kind: Literal["drop", "surge", "heavy_user", "sample_ratio"]
    rows: int
    """How many rewards it covers."""
    arm: str | None = None
    """None where all arms are hit."""
    user: str | None = None
    start: float | None = None
    end: float | None = None
    """In seconds since 1970. The end is the first moment after it."""
    mean: float | None = None
    expected: float | None = None
    """The mean reward of its rows, and what that should have been."""
    p_value: float | None = None
    """The chance of evidence this strong in a log with nothing wrong, allowing for all that was searched."""
    where: str | None = None
    """The condition of --where that leaves its rows out."""
    cells: str = "false"
    """SQL for those rows in the table of `Activity`."""
