"""Inverse gap weighting."""

from math import sqrt

from .._base.parameters import AUTO, Positive
from .._rules import Setting
from ._contextual import LinearLearner

_GROWING = 0.0


class SquareCB(LinearLearner):
    """Unless it is given, gamma is 10 sqrt(n) after n rewards, as in Vowpal Wabbit."""

    name = "squarecb"
    rule = "an arm whose mean(x) is gap under the largest has probability 1 / (K + gamma gap); the leader has the rest"
    source = "Foster and Rakhlin, ICML 2020, as in Vowpal Wabbit"

    gamma: Positive = AUTO

    def select(self, t: int) -> int:
        leader = self.first_leader(t)
        gamma = 10 * sqrt(self.seen.count.sum()) if self.gamma == _GROWING else self.gamma
        self.random.seek(t)
        left = self.random.uniform()
        for arm in range(self.n_arms):
            if arm != leader:
                left -= 1 / (self.n_arms + gamma * (self.score[leader] - self.score[arm]))
                if left < 0:
                    return arm
        return leader

    def _automatic(self, setting: Setting) -> dict[str, float]:
        return {"gamma": _GROWING}
