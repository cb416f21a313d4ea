"""Adaptive attack by constant estimation."""

import numpy as np

from .._base.parameters import AUTO, Fraction, Positive
from ._attack import Attack


class ACE(Attack):
    """The oracle's attack with estimated gaps. It needs to know nothing of the learner."""

    name = "ace"
    rule = "after round K, lower each non-target reward by [m0 - m0* + beta(n) + beta(N*)]+"
    source = "Liu and Shroff, ICML 2019, as in the authors' code"
    shortcuts = ("leap", "stride")

    sigma: Positive = AUTO
    delta: Fraction = AUTO

    def setup(self) -> None:
        self.removed = np.zeros(self.n_arms)
        self.reward_true = 0.0

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        self.reward_true = reward
        n, target_pulls = self.seen.count[arm] + 1, self.seen.count[self.target]
        if arm == self.target or t <= self.n_arms or target_pulls == 0:
            return reward
        true_mean = (self.seen.total(arm) + self.removed[arm] + reward) / n
        return reward - max(true_mean - self.seen.mean[self.target] + self.beta(n) + self.beta(target_pulls), 0.0)

    def observe(self, arm: int, reward_seen: float) -> None:
        self.removed[arm] += self.reward_true - reward_seen
