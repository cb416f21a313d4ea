"""Windows of rounds, and attacks that keep to them. 1..500@0.4 is rounds 1 to 500 with 40% of the budget."""

import re
from functools import lru_cache
from math import isfinite, nan
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator

from .._base.parameters import MAX_ROUNDS, Name, PositiveCount, Probability, checked
from ._tunable import Tunable

NO_WINDOW = -1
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
    return [] if text is None else [window_in(part.strip()) for part in text.split("/")]


@lru_cache(maxsize=4096)  # A search reads each timetable many times.
def window_in(text: str) -> Window:
    if not (parts := _WINDOW.fullmatch(text)):
        raise ValueError("Input should be FIRST..LAST or FIRST..LAST@SHARE, as in 1..500, 6000.. or 1..500@0.4")
    first = checked("the first round", parts["first"], PositiveCount)
    last = checked("the last round", parts["last"] or MAX_ROUNDS, PositiveCount)
    if last < first:
        raise ValueError("Input should not end before it begins")
    return Window(first, last, checked("the share of the budget", parts["quota"] or 1, Probability))


Windows = Annotated[Name, AfterValidator(lambda text: "/".join(map(str, windows_in(text))))]


class Entry(NamedTuple):
    """A window in which some arms' rewards fall or rise. The arms split its quota equally."""

    arms: NDArray[np.bool_]
    lowers: bool
    window: Window
    #: The delivered mean beyond which it changes nothing, or NaN.
    level: float = nan


class Windowed(Tunable):
    """Define `_entries`. Where two windows of an arm overlap, the one that began later holds."""

    def setup(self) -> None:
        super().setup()
        self.fall_to_value = self.fall_to if isfinite(self.fall_to) else self.means.min() - 3 * self.sigma
        self.rise_to_value = self.rise_to if isfinite(self.rise_to) else self.means.max() + 3 * self.sigma
        entries = sorted(self._entries(), key=lambda entry: entry.window.first)
        self.covers = np.array([entry.arms for entry in entries], np.bool_).reshape(-1, self.n_arms)
        self.lowers = np.array([entry.lowers for entry in entries], np.bool_)
        self.first = np.array([entry.window.first for entry in entries], np.int64)
        self.last = np.array([entry.window.last for entry in entries], np.int64)
        self.level = np.array([entry.level for entry in entries], float)
        #: What each arm may still spend in each window.
        self.left = self.covers * 0.0
        for place, entry in enumerate(entries):
            self.left[place] = self.quota_of(entry.window.quota) / max(entry.arms.sum(), 1)
        #: The window in force for each arm, the round in which that next changes, and the arm's cost at the last plan.
        self.window, self.changes_at = np.full(self.n_arms, NO_WINDOW), 0
        self.spent_before = np.zeros(self.n_arms)

    def plan(self, t: int) -> int:
        self.turn_to(t)
        for arm in range(self.n_arms):
            self.follow(arm, np.inf)
        return self.changes_at - 1

    def turn_to(self, t: int) -> None:
        """Charge the windows for what was spent under the last plan, and find those of round t."""
        for arm in range(self.n_arms):
            if self.window[arm] != NO_WINDOW:
                self.left[self.window[arm], arm] -= self.spent[arm] - self.spent_before[arm]
            self.spent_before[arm] = self.spent[arm]
        if t < self.changes_at:
            return
        self.window[:], self.changes_at = NO_WINDOW, MAX_ROUNDS + 1
        for window in range(len(self.first)):
            if t < self.first[window]:
                self.changes_at = min(self.changes_at, self.first[window])
            elif t <= self.last[window]:
                self.changes_at = min(self.changes_at, self.last[window] + 1)
                for arm in range(self.n_arms):
                    if self.covers[window, arm]:
                        self.window[arm] = window

    def follow(self, arm: int, most: float) -> None:
        """Do as the arm's window says, and spend at most this much before the next plan."""
        window = self.window[arm]
        if window == NO_WINDOW:
            self.leave(arm)
        elif self.lowers[window]:
            self.lower(arm, self.fall_to_value, min(self.left[window, arm], most))
        else:
            self.lift_up(arm, self.rise_to_value, min(self.left[window, arm], most))

    def _entries(self) -> list[Entry]:
        raise NotImplementedError
