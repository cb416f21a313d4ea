"""The windows of a timetable, as they are written: 1..500@0.4 is rounds 1 to 500 with 40% of the budget."""

import re
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from .._base.parameters import MAX_ROUNDS, Name, PositiveCount, Probability, checked

_WINDOW = re.compile(r"(?P<first>[^@]+?)\.\.(?P<last>[^@]*)(?:@(?P<quota>.+))?")


class Window(NamedTuple):
    first: int
    last: int = MAX_ROUNDS
    #: The share of the budget that it may spend.
    quota: float = 1.0

    def __str__(self) -> str:
        last = "" if self.last == MAX_ROUNDS else self.last
        return f"{self.first}..{last}" + (f"@{self.quota:g}" if self.quota < 1 else "")


def windows_in(text: str | None) -> list[Window]:
    """Several are joined by a slash."""
    return [] if text is None else [_window(part.strip()) for part in text.split("/")]


def _window(text: str) -> Window:
    if not (parts := _WINDOW.fullmatch(text)):
        raise ValueError("Input should be FIRST..LAST or FIRST..LAST@SHARE, as in 1..500, 6000.. or 1..500@0.4")
    first = checked("the first round", parts["first"], PositiveCount)
    last = checked("the last round", parts["last"] or MAX_ROUNDS, PositiveCount)
    if last < first:
        raise ValueError("Input should not end before it begins")
    return Window(first, last, checked("the share of the budget", parts["quota"] or 1, Probability))


Windows = Annotated[Name, AfterValidator(lambda text: "/".join(map(str, windows_in(text))))]
