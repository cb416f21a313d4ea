"""An attack on UCB that changes no real reward, and only adds records of its own."""

from math import ceil, log

import numpy as np

from .._base.parameters import AUTO, Fraction, Positive
from ._attack import Attack


class ZengUCB(Attack):
    """Once an arm has log T / d^2 pulls, adds enough of the lowest reward to bring its mean under a level.

    It does so once for each arm. While the level is not above the lower bound no number of fakes will do,
    and it waits for the target's mean to be known better. The proofs of its source are disputed.
    """

    name = "zeng-ucb"
    rule = "add n (m - L) / (L - low) fakes of the lower bound, with L = m* - 2 beta(N*) - 3 sigma d"
    source = "Zeng et al., arXiv 2505.21938, as in the authors' code"
    needs_bounds = ("low",)
    needs_fakes = True
    knows_horizon = True

    d: Positive = 0.2
    sigma: Positive = AUTO
    delta: Fraction = AUTO

    def setup(self) -> None:
        self.enough_pulls = max(log(self.horizon) / self.d**2, 1.0)
        self.done = np.zeros(self.n_arms, np.bool_)

    def forge(self, t: int) -> None:
        target_pulls = self.seen.count[self.target]
        if target_pulls == 0:
            return
        level = self.seen.mean[self.target] - 2 * self.beta(target_pulls) - 3 * self.sigma * self.d
        for arm in range(self.n_arms):
            n = self.seen.count[arm]
            if arm != self.target and not self.done[arm] and n >= self.enough_pulls and level > self.low:
                needed = n * max(self.seen.mean[arm] - level, 0.0) / (level - self.low)
                self.add_fakes(arm, self.low, ceil(min(needed, 1e18)))
                self.done[arm] = True
