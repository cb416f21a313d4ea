"""Inverse gap weighting, without contexts."""

from math import inf

from .._base.arrays import Floats
from .._base.parameters import AUTO, NonNegative
from .._rules import Setting
from ._learner import Cost
from ._randomized import RandomizedLearner


class InverseGap(RandomizedLearner):
    """Gives each arm less traffic the further its mean trails the best, and the best arm all that is left.

    With K arms, one whose mean trails by a gap has the probability 1 / (K + gamma gap). An arm with no record has the
    mean 0. It is the rule of `squarecb` where there are no features, and that of the Eppo platform.

    Args:
        gamma: How sharply it favours the leader, for gaps in the units of the rewards. By default 500 / sigma, which is
            1,000 for 0/1 rewards.

    Example:
        >>> from armtwist import learners, rewards, simulate
        >>> learner = learners.InverseGap(gamma=8)
        >>> run = simulate(rewards.Bernoulli([1, 0]), learner, horizon=2000, trials=1, engine="python")
        >>> print(run.target_share.round(1))  # The worse arm keeps 1 / (2 + 8).
        [0.1]

    References:
        `eppo_client/bandit.py` in Eppo-exp/python-sdk.
    """

    name = "inverse-gap"
    rule = "p = 1 / (K + gamma gap), and the best arm has the rest"
    source = "Eppo's Python SDK at commit 00fb6ae"
    shortcuts = ("batch",)
    _cost = Cost(8, 12, spreads=True)

    gamma: NonNegative = AUTO

    def probabilities(self, t: int, p: Floats) -> None:
        for arm in range(self.n_arms):
            self.score[arm] = self.seen.mean[arm] if self.opening.available[arm] else -inf
        self._share_among_leaders(0.0, p)
        best, left = self.score.max(), 1.0
        for arm in range(self.n_arms):
            left -= self.share_of(arm, best)
        for arm in range(self.n_arms):
            p[arm] = self.share_of(arm, best) + max(left, 0.0) * p[arm]

    def share_of(self, arm: int, best: float) -> float:
        if not self.opening.available[arm]:
            return 0.0
        return 1 / (self.opening.n_available + self.gamma * (best - self.score[arm]))

    def _automatic(self, setting: Setting) -> dict[str, float]:
        return {"gamma": 500 / setting.sigma}
