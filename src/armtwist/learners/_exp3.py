"""Exponential weights for exploration and exploitation."""

from math import e, exp, log, sqrt

import numpy as np

from .._base.arrays import Floats
from .._base.parameters import AUTO, Probability
from .._rules import Setting
from ._randomized import RandomizedLearner


class Exp3(RandomizedLearner):
    """The default `gamma` is min(1, sqrt(K log K / ((e - 1) T)))."""

    name = "exp3"
    rule = "p = (1 - gamma) softmax(gamma G / K) + gamma / K, where G sums reward / p"
    source = "Exp3 as commonly stated; not checked against its paper"
    needs_range = True
    knows_horizon = True
    weighs_by_probability = True
    shortcuts = ("batch",)

    gamma: Probability = AUTO

    def setup(self) -> None:
        super().setup()
        self.gain = np.zeros(self.n_arms)
        self.largest_gain = 0.0
        self.changed = True

    def probabilities(self, t: int, p: Floats) -> None:
        if not self.changed:  # As inside a batch, or after a reward of 0: p still holds.
            return
        self.changed, total = False, 0.0
        for arm in range(self.n_arms):
            p[arm] = exp(self.gamma * (self.gain[arm] - self.largest_gain) / self.n_arms)
            total += p[arm]
        for arm in range(self.n_arms):
            p[arm] = (1 - self.gamma) * p[arm] / total + self.gamma / self.n_arms

    def update(self, arm: int, reward: float) -> None:
        self.add_gain(arm, self.unit(reward) / self.picked_with())

    def add_gain(self, arm: int, gain: float) -> None:
        self.gain[arm] += gain
        self.changed |= gain > 0
        self.largest_gain = max(self.largest_gain, self.gain[arm])

    def _automatic(self, setting: Setting) -> dict[str, float]:
        k = setting.n_arms
        return {"gamma": min(1.0, sqrt(k * log(k) / ((e - 1) * setting.horizon)))}
