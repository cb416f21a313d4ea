"""What all proofs share: in one trial, the least that any split of a limit between the arms must cost.

An attack spends something on the target, and something on each rival. A subclass refutes pairs of such totals: it shows
that no attack which stays within them gets the target its pulls. Only what has been refuted is ever relied on, so the
searches here decide how close the bound is, and never whether it is true.
"""

from math import floor, inf, prod, sqrt
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from ..._base.arrays import Floats, Ints
from ..._machine.compiled import Struct
from ..._machine.random import trial_key
from ..._scenario.scenario import Scenario
from ...guards import Explore
from .conditions import most_admitted
from .head_start import FIRST_TRIAL, HeadStart
from .tapes import Box, Prior, Tapes

Limit: TypeAlias = Literal["budget", "fakes"]

#: The probability of the rare trials for which a race's bound need not hold.
EXCEPTIONS = 2e-4
#: The most splits that are tried.
SPLITS = 32
#: The relative gap at which a search stops. Many splits of a budget cost about the same, which makes it slow to close.
_TOLERANCES = {"fakes": 0.006, "budget": 0.02}
#: The least spending that is told from none, where it need not be whole.
_TINY = 1e-7


class Race(Struct):
    """Bounds the cost of the target's pulls, trial by trial. Costs are in fakes, or in widths of the rewards' range."""

    _inlined: ClassVar[tuple[str, ...]] = ("tapes",)
    _long_running = ("least_costs", "most_pulls")

    def __init__(self, scenario: Scenario, limit: Limit, head_start: HeadStart, prior: Prior, clocks: bool) -> None:
        self.key, self.seed = np.zeros(1, np.int64), scenario.seed
        self.tapes = Tapes(scenario, head_start, self.key, prior, clocks)
        self.n_rows = len(self.tapes.arms)
        self.earned = head_start.earned
        #: The rounds that are left, the learner's count of those before, and how many the target is given.
        self.rounds = float(scenario.horizon - head_start.rounds)
        self.elapsed = float(scenario.clock + head_start.rounds)
        self.conceded = float(head_start.conceded)
        #: The most pulls that the learner has yet to hear of when it picks.
        self.lag = float(min(scenario.batch + scenario.delay - 1, scenario.horizon))
        #: Guards give each arm the probability `least_share`, and the learner decides the part `steered`.
        self.steered = prod(1.0 - scenario.n_arms * each.share for each in scenario.guards if isinstance(each, Explore))
        self.steered = max(float(self.steered), 0.0)
        self.least_share = (1 - self.steered) / scenario.n_arms

        self.spends_fakes, self.tolerance = limit == "fakes", _TOLERANCES[limit]
        #: Beside a budget, every arm is given all the fakes.
        self.free_fakes = 0.0 if self.spends_fakes else float(min(scenario.fakes, most_admitted(scenario)))
        #: The step between two totals: 1 for fakes and flips, and otherwise 0.
        self.unit = float(self.spends_fakes or scenario.rewards.is_binary)
        #: The pulls that the target still needs.
        self.needed = 0.0
        #: For each split: the spending on the target, the rivals' price, and the split with the next spending or -1.
        self.spends, self.prices = np.zeros((2, SPLITS))
        self.following = np.zeros(SPLITS, np.int64)

    def prepare_trial(self) -> None:
        """Work out what depends only on the tapes."""

    def prepare_goal(self) -> bool:
        """Work out what depends on `needed` too. Return whether anything could be refuted."""
        raise NotImplementedError

    def rivals_price(self, split: int, before: int, most: float) -> float:
        """A total that the rivals must cost under this split, at most about `most`. It follows the split `before`."""
        raise NotImplementedError

    def may_hold(self, row: int, cell: int, spend: float) -> bool:
        """False only if no attack that spends at most this on the rival holds it down."""
        raise NotImplementedError

    def least_costs(self, first: int, stop: int, pulls: float, low: float, high: float, costs: Floats) -> None:
        """Write each trial's least cost of so many pulls."""
        for trial in range(first, stop):
            self.begin(trial)
            costs[trial] = self.least_cost(pulls - self.earned[trial], low, high)

    def most_pulls(self, first: int, stop: int, level: float, ladder: Floats, pulls: Floats) -> None:
        """Write, for each trial, a rung of the ladder that the target's pulls cannot pass at this cost.

        The last rung is the horizon.
        """
        for trial in range(first, stop):
            self.begin(trial)
            low, high = 0, len(ladder) - 1
            while low < high:
                rung = (low + high) // 2
                is_refuted = self.least_cost(ladder[rung] + 1 - self.earned[trial], level, level) > level
                low, high = (low, rung) if is_refuted else (rung + 1, high)
            pulls[trial] = ladder[high]

    def begin(self, trial: int) -> None:
        self.key[0] = trial_key(self.seed, FIRST_TRIAL + trial)
        self.tapes.draw(trial)
        self.prepare_trial()

    def least_cost(self, needed: float, low: float, high: float) -> float:
        """Branch and bound over the spending on the target. What lies between two splits gets the best of both.

        It takes care only between low and high, and stops as soon as it knows the cost to lie outside.
        """
        self.needed = needed
        if needed > self.rounds:
            return inf
        if needed <= self.conceded or not self.prepare_goal():
            return 0.0
        best, bound, before, spend = 1.02 * high + self.unit + 4 * _TINY, 0.0, -1, 0.0
        for split in range(SPLITS):
            self.spends[split], self.following[split] = spend, self.following[before] if split else -1
            self.prices[split] = self.rivals_price(split, before, best)
            if split:
                self.following[before] = split
            best, bound = min(best, spend + self.prices[split]), self.prices[0]
            for each in range(split + 1):
                after = self.following[each]
                least = self.spends[each] + self.unit + (self.prices[after] if after >= 0 else 0.0)
                if least < bound:
                    bound, before = least, each
            if bound > high or best <= low or bound >= best * (1 - self.tolerance):
                break
            after, left = self.following[before], self.spends[before]
            spend = best if after < 0 else min(left + (self.spends[after] - left) / (2 if left else 3), best)
            spend = max(float(floor(spend)), left + 1) if self.unit else spend
        return bound

    def price(self, row: int, cell: int, low: float, high: float, slack: float, tries_high: bool) -> float:
        """Bisect for a spending under which the rival cannot be held. All under `low` is known to be refuted."""
        while high - low > (0 if tries_high else max(self.unit, self.tolerance * max(low, slack), _TINY)):
            tried = max(self.unit, _TINY) if low == 0 else sqrt(low * high) if high > 4 * low else (low + high) / 2
            tried, tries_high = high + self.unit if tries_high else tried, False
            tried = max(float(floor(tried)), low + 1) if self.unit else tried
            if self.may_hold(row, cell, tried - self.unit):
                high = tried
            else:
                low = tried
        return low

    def box(self, row: int, first: float, last: float, excess: float, spend: float) -> Box:
        changes, fakes = (0.0, spend) if self.spends_fakes else (spend, self.free_fakes)
        return self.tapes.box(row, first, last, excess, changes, fakes)

    def pulled(self, row: int) -> float:
        return float(self.tapes.pulled[self.tapes.trial, row])


class Cells(Struct):
    """The rivals' tapes, cut into cells of like counts."""

    _inlined = ("tapes",)

    def __init__(self, tapes: Tapes, growth: float) -> None:
        self.tapes, self.growth = tapes, growth
        self.edges: Ints = np.zeros(tapes.excess.shape, np.int64)
        self.excess = np.zeros(tapes.excess.shape)
        self.count = np.zeros(len(tapes.arms), np.int64)
        #: How many of a rival's cells it can reach if the target gets its pulls, and its last position then.
        self.reached = np.zeros(len(tapes.arms), np.int64)
        self.limit = np.zeros(len(tapes.arms))

    def cut(self) -> None:
        tapes = self.tapes
        for row in range(1, len(self.count)):
            self.count[row] = tapes.cut(row, self.growth, self.edges[row])
            for cell in range(self.count[row]):
                self.excess[row, cell] = tapes.excess[row, self.edges[row, cell] : self.edges[row, cell + 1] + 1].max()

    def allow(self, pulls: float) -> None:
        """Leave each rival so many more pulls."""
        for row in range(1, len(self.count)):
            self.limit[row] = self.tapes.pulled[self.tapes.trial, row] + pulls
            point = self.tapes.at_or_before(self.limit[row])
            self.reached[row] = np.searchsorted(self.edges[row, : self.count[row]], point, side="right")

    def first(self, row: int, cell: int) -> float:
        return float(max(self.tapes.grid[self.edges[row, cell]], self.tapes.pulled[self.tapes.trial, row]))

    def last(self, row: int, cell: int) -> float:
        return float(min(self.tapes.grid[self.edges[row, cell + 1]] - 1, self.limit[row]))

    def most_excess(self, row: int, first_cell: int, stop_cell: int) -> float:
        most = -inf
        for cell in range(first_cell, stop_cell):
            most = max(most, self.excess[row, cell])
        return most

    def clock(self, row: int, cell: int) -> float:
        """The time on the rival's clock at which it enters the cell."""
        return float(self.tapes.clock[row, self.edges[row, cell]])
