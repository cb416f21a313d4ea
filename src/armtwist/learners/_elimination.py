"""Successive elimination that allows for a known total of corruption."""

from math import inf, log, sqrt

import numpy as np

from .._base.parameters import AUTO, NonNegative, Positive
from .._rules import Allocation, Bypassed, Setting
from ._learner import Cost, Leader, Learner


class Elimination(Learner):
    """Pulls the surviving arms in turn, and drops for good any that is clearly worse than another.

    With K arms and T rounds, an arm with n rewards has the width w = sigma sqrt(4 log(2 K T / delta) / n) + budget / n.
    It is dropped once its mean + w is under the largest mean - w. While the corruption is within the budget, the best
    arm survives with probability 1 - delta.

    Args:
        budget: The total change in rewards that it allows for.
        sigma: The noise that it expects. By default the scenario's.

    Example:
        >>> from armtwist import learners, rewards, simulate
        >>> for learner in learners.Elimination(), learners.Elimination(budget=50):
        ...     print(simulate(rewards.Bernoulli([1, 0]), learner, horizon=1000, trials=1, engine="python").pulls[0])
        [954  46]
        [806 194]
    """

    name = "elimination"
    rule = "pull the surviving arms in turn; drop one whose mean + w is under the largest mean - w"
    source = "successive elimination, widened for a known budget; not checked against a paper"
    shortcuts = ("batch", "stride")
    knows_horizon = True
    _leads_by = Leader.LAST_SURVIVOR
    _bypassed = Bypassed(stride=("eliminate", "turn"), batch=("turn",))
    _needs_every_arm = True
    _cost = Cost(8, 20, spreads=True)

    budget: NonNegative = 0.0
    sigma: Positive = AUTO

    def setup(self) -> None:
        self.survivors = np.arange(self.n_arms)
        self.surviving = self.n_arms
        self.radius = self.sigma * sqrt(4 * log(2 * self.n_arms * self.horizon / self.delta))

    def width(self, arm: int) -> float:
        n = self.seen.count[arm]
        return self.radius / sqrt(n) + self.budget / n if n > 0 else inf

    def _share_out(self, t: int, last: int, allocation: Allocation) -> int:
        self.eliminate()
        allocation.rotate(self.survivors[: self.surviving], self.turn(1))
        return last

    def _draw(self, t: int) -> int:
        self.eliminate()
        return int(self.survivors[self.turn(t)])

    def turn(self, t: int) -> int:
        """Whose turn round t is, among the survivors. The first is the `first` arm's."""
        return (self.opening.arm(1) + t - 1) % self.surviving

    def eliminate(self) -> None:
        bar = -inf
        for arm in self.survivors[: self.surviving]:
            bar = max(bar, self.seen.mean[arm] - self.width(arm))
        kept = 0
        for arm in self.survivors[: self.surviving]:
            if not self.seen.mean[arm] + self.width(arm) < bar:
                self.survivors[kept] = arm
                kept += 1
        self.surviving = kept

    def _separable_gap(self, setting: Setting, best: float, second: float) -> float:
        return 6 * self._sigma(setting) * sqrt(2 * log(setting.horizon))
