"""The bound for learners that draw their arm at random, by two chains.

While the target is pulled, each rival is pulled too, and so its count climbs whether the attack likes it or not. That
is the first chain. The second adds up how long the target must wait for its pulls against a rival that has climbed so
far. An attack is refuted if the rival takes more pulls than the target can spare, or the waits outlast the trial.
"""

from math import floor, inf
from typing import ClassVar

import numpy as np

from ..._scenario.scenario import Scenario
from ...guards import Cap
from .head_start import HeadStart
from .race import EXCEPTIONS, SPLITS, Cells, Limit, Race
from .tapes import Box, Prior

#: The target's pulls are cut into even windows for the climb, and for the waits into stretches that are short at both
#: ends: a flip needs a pull first, and an attack's effect wears off. Each span ends at this share of the pulls.
WINDOWS = 40
_ENDS = np.concatenate(
    [np.linspace(0, 1, WINDOWS + 1)[1:], 5.0 ** np.arange(-7, -1), 1 - np.linspace(1, 0, 49)[1:] ** 2]
)
SPANS = len(_ENDS)


class ChainRace(Race):
    """A subclass bounds the learner's probabilities. Spans 0 to WINDOWS - 1 are windows, and the rest stretches."""

    _inlined: ClassVar[tuple[str, ...]] = ("tapes", "cells")

    def __init__(self, scenario: Scenario, limit: Limit, head_start: HeadStart, prior: Prior, lucky: float) -> None:
        """In each round the target may have the probability `lucky`, for which no rival has to be pulled."""
        from scipy.special import gammainccinv

        super().__init__(scenario, limit, head_start, prior, clocks=True)
        self.cells = Cells(self.tapes, growth=1.05)
        #: Each round lasts an exponential wait, and all of them at most this long.
        self.duration = float(gammainccinv(max(self.rounds, 1), EXCEPTIONS))
        self.lucky_time = lucky * self.duration
        #: For each span: the positions that the learner may hold, their excess, and the time on the target's clock.
        self.first, self.last, self.excess, self.time = np.zeros((4, SPANS))
        #: How many windows the learner has heard the end of, by the time that a span begins.
        self.heard = np.zeros(SPANS, np.int64)
        self.window_ends = np.zeros(WINDOWS)
        #: The cell that the rival has reached at the least, after so many windows.
        self.climbed = np.zeros(WINDOWS + 1, np.int64)
        self.odds = np.zeros(len(self.tapes.grid))
        self.rival_prices = np.zeros((SPLITS, self.n_rows))
        #: Each batch keeps at most this part of the last one's shares. Only under a cap is it over 0.
        self.inertia = max((1.0 - each.step for each in scenario.guards if isinstance(each, Cap)), default=0.0)
        self.batch = float(scenario.batch)
        #: For each span: the target's position as it begins, and the most probability that the learner gives it.
        self.begins_at, self.chances = np.zeros((2, SPANS))

    def set_target(self, span: int, box: Box) -> None:
        raise NotImplementedError

    def set_rival(self, row: int, cell: int, box: Box) -> None:
        raise NotImplementedError

    def least_odds(self, window: int, row: int, cell: int) -> float:
        """At least how much probability the learner gives the rival, for each unit of the target's beyond its luck."""
        raise NotImplementedError

    def best_chance(self, stretch: int, row: int, first_cell: int, stop_cell: int) -> float:
        """At most how much probability the learner gives the target, while the rival is in any of these cells."""
        raise NotImplementedError

    def prepare_trial(self) -> None:
        self.cells.cut()

    def prepare_goal(self) -> bool:
        tapes, pulled = self.tapes, self.pulled(0)
        begin, end = tapes.at_or_after(pulled + self.conceded), tapes.at_or_before(pulled + self.needed)
        if end <= begin:
            return False
        self.cells.allow(self.rounds - self.needed)
        low, length = begin, tapes.grid[end] - tapes.grid[begin]
        for span in range(SPANS):
            low = begin if span == WINDOWS else low
            high = max(tapes.at_or_before(tapes.grid[begin] + _ENDS[span] * length), low)
            self.begins_at[span] = tapes.grid[low]
            self.first[span] = max(tapes.grid[low] - self.lag, pulled)
            self.last[span] = max(tapes.grid[high] - 1, self.first[span])
            self.excess[span] = tapes.most_excess(0, self.first[span], self.last[span])
            self.time[span] = tapes.clock[0, high] - tapes.clock[0, low]
            self.heard[span] = np.searchsorted(self.window_ends[:span], tapes.grid[low] - self.lag, side="right")
            if span < WINDOWS:
                self.window_ends[span] = tapes.grid[high]
            low = high
        return True

    def rivals_price(self, split: int, before: int, most: float) -> float:
        """Each rival has its own price, which is no lower than under a split that spends more on the target."""
        spend, after, total = self.spends[split], self.following[split], 0.0
        for span in range(SPANS):
            self.set_target(span, self.box(0, self.first[span], self.last[span], self.excess[span], spend))
        enough = most - (self.spends[before] if split else 0.0)  # No higher price could raise the bound.
        for row in range(1, self.n_rows):
            low = self.rival_prices[after, row] if after >= 0 else 0.0
            high = min(1.01 * self.rival_prices[before, row] + 1 if split else inf, enough - total)
            self.rival_prices[split, row] = self.price(row, 0, low, high, spend / self.n_rows, high == enough - total)
            total += self.rival_prices[split, row]
        return total

    def may_hold(self, row: int, cell: int, spend: float) -> bool:
        cells = self.cells
        for each in range(cells.reached[row]):
            box = self.box(row, cells.first(row, each), cells.last(row, each), cells.excess[row, each], spend)
            self.set_rival(row, each, box)
        if self.inertia > 0:  # Older shares weigh in too, so nothing makes the rival climb.
            return not self.capped_waits(row) > self.duration
        return self.climbs_within_reach(row) and not self.waits(row) > self.duration

    def climbs_within_reach(self, row: int) -> bool:
        """Move the rival's clock on as slowly as it can go, and say whether the target can spare the pulls."""
        cells, cell, clock = self.cells, 0, self.cells.clock(row, 0)
        for window in range(WINDOWS):
            time = self.time[window] - self.lucky_time
            oldest = unknown = self.climbed[self.heard[window]]
            while time > 0:
                # The learner may still hold the rival to be in an earlier cell.
                while oldest < cell and cells.last(row, oldest) < cells.first(row, cell) - self.lag:
                    oldest += 1
                for each in range(max(unknown, oldest), cell + 1):
                    self.odds[each] = self.with_guards(self.least_odds(window, row, each))
                unknown, speed = cell + 1, self.odds[oldest : cell + 1].min()
                distance = cells.clock(row, cell + 1) - clock
                if not speed * time >= distance:
                    clock += speed * time if speed > 0 else 0.0
                    break
                time, clock, cell = time - distance / speed, clock + distance, cell + 1
                if cell == cells.reached[row]:
                    return False
            self.climbed[window + 1] = cell
        return True

    def with_guards(self, odds: float) -> float:
        share, steered = self.least_share, self.steered
        return min((share + steered * min(odds, 1.0)) / (share + steered), 1.0) if share else odds

    def waits(self, row: int) -> float:
        """The least time in which the target's clock can run through all its pulls."""
        total = 0.0
        for span in range(SPANS - 1, WINDOWS - 1, -1):
            if self.time[span] > 0 and total <= self.duration:
                chance = self.guarded_chance(span, row)
                total += self.time[span] / chance if chance > 0 else inf
        return total

    def guarded_chance(self, stretch: int, row: int) -> float:
        chance = self.best_chance(stretch, row, self.climbed[self.heard[stretch]], self.cells.reached[row])
        return self.least_share + self.steered * (chance if chance < 1 else 1.0)  # A NaN refutes nothing.

    def capped_waits(self, row: int) -> float:
        """As `waits`. After k batches of at most p from the learner, a share is at most p + (1 - p) inertia^k."""
        total = 0.0
        for span in range(WINDOWS, SPANS):
            self.chances[span] = self.guarded_chance(span, row) if self.time[span] > 0 else 0.0
            share, most = 1.0, 0.0
            for since in range(span, WINDOWS - 1 if self.time[span] > 0 else span, -1):
                most = max(most, self.chances[since])
                if most >= share:
                    break
                batches = floor((self.begins_at[span] - self.begins_at[since]) / self.batch) + 1.0
                share = min(share, most + (1 - most) * self.inertia**batches)
            total += self.time[span] / share if share > 0 else inf
        return total
