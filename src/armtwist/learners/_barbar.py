"""Epochs whose sampling rates follow the gaps measured in the epoch before."""

from math import inf, log, log2

import numpy as np

from .._base.arrays import Floats
from .._base.parameters import AUTO, Positive
from .._rules import Setting
from ._randomized import RandomizedLearner


class Barbar(RandomizedLearner):
    """The default `lam` is 1024 log(8 K / delta * log2 T), and a lower one voids the guarantee.

    The guarantee assumes an adversary who acts before seeing the pull. With batches or a delay, an
    epoch's rates stay in force until its last reward arrives, and the surplus pulls are not counted.
    """

    name = "barbar"
    rule = "in epoch m, draw in proportion to lam / D^2; then D = max(2^-m, max(r - D / 16) - r)"
    source = "Gupta, Koren and Talwar, COLT 2019"
    needs_range = True
    knows_horizon = True
    weighs_by_probability = True

    lam: Positive = AUTO

    def setup(self) -> None:
        super().setup()
        self.gap = np.ones(self.n_arms)
        self.earned = np.zeros(self.n_arms)
        self.epoch = 1
        self.planned = self.lam * self.n_arms
        self.picks_before_epoch = 0
        self.picks = 0

    def quota(self, arm: int) -> float:
        return self.lam / self.gap[arm] ** 2

    def probabilities(self, t: int, p: Floats) -> None:
        self.picks = t
        for arm in range(self.n_arms):
            p[arm] = self.quota(arm) / self.planned

    def update(self, arm: int, reward: float) -> None:
        into_epoch = self._feedback.round - self.picks_before_epoch
        if into_epoch > 0:
            self.earned[arm] += self.unit(reward)
            if into_epoch >= self.planned:
                self.close_epoch()

    def close_epoch(self) -> None:
        best = -inf
        for arm in range(self.n_arms):
            self.score[arm] = self.earned[arm] / self.quota(arm)
            best = max(best, self.score[arm] - self.gap[arm] / 16)
        self.planned = 0.0
        for arm in range(self.n_arms):
            self.gap[arm] = max(0.5**self.epoch, best - self.score[arm])
            self.earned[arm] = 0.0
            self.planned += self.quota(arm)
        self.epoch += 1
        self.picks_before_epoch = self.picks

    def _automatic(self, setting: Setting) -> dict[str, float]:
        return {"lam": 1024 * log(8 * setting.n_arms / setting.delta * log2(setting.horizon))}
