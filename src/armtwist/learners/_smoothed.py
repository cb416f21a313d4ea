"""Smoothed responses: greedy learners that never abandon an arm."""

from math import exp, inf

from .._base.arrays import Floats
from .._base.errors import BadInput
from .._base.parameters import AUTO, NonNegative, Probability
from .._rules import Setting
from ._learner import Cost
from ._randomized import RandomizedLearner


class _Myopic(RandomizedLearner):
    needs_range = True
    source = "Zuo, AISTATS 2024, as in the author's code"

    def estimate_arms(self) -> float:
        """Score each arm by sum / (1 + n), on the scale [0, 1]. Return the largest score."""
        largest = 0.0
        for arm in range(self.n_arms):
            n = self.seen.count[arm]
            self.score[arm] = n * self.unit(self.seen.mean[arm]) / (1 + n) if self.opening.available[arm] else -inf
            largest = max(largest, self.score[arm])
        return largest


class Smoothed(_Myopic):
    """Pulls the arm that looks best, but keeps a least probability for every arm.

    An arm with n rewards has the estimate sum / (1 + n), on the scale [0, 1]. Every arm has the probability rho, and
    the largest estimate has the rest too.

    Args:
        rho: Each arm's least probability. With K arms it is at most 1 / K, and 0.1 / K by default.

    Example:
        >>> from armtwist import learners, rewards, simulate
        >>> learner = learners.Smoothed(rho=0.1)
        >>> run = simulate(rewards.Bernoulli([1, 0]), learner, horizon=2000, trials=1, engine="python")
        >>> print(run.target_share.round(1))
        [0.1]

    References:
        Zuo, "Near Optimal Adversarial Attacks on Stochastic Bandits and Defenses with Smoothed Responses",
        AISTATS 2024.
    """

    name = "smoothed"
    rule = "every arm has probability rho, and the largest sum / (1 + n) has the rest too"
    shortcuts = ("batch",)
    _state_is_counts = True
    _cost = Cost(6, 10, spreads=True)

    rho: Probability = AUTO

    def probabilities(self, t: int, p: Floats) -> None:
        self.estimate_arms()
        self._share_among_leaders(self.rho, p)

    def _automatic(self, setting: Setting) -> dict[str, float]:
        return {"rho": 0.1 / setting.n_arms}

    def _check_fit(self, setting: Setting) -> None:
        super()._check_fit(setting)
        if self.rho is not None and self.rho * setting.n_arms > 1:
            raise BadInput(f"{setting.n_arms:,} arms cannot each have rho = {self.rho}. Use at most 1 / K.")


class Quantal(_Myopic):
    """Draws arms by a softmax of their estimates, so that it never abandons one.

    An arm with n rewards has the estimate m = sum / (1 + n), on the scale [0, 1]. Its probability is in proportion to
    exp(lam m / max m), and all are equal while every estimate is 0.

    Args:
        lam: How sharply it favours the leader. With 0 it is uniform.

    Example:
        >>> from armtwist import learners, rewards, simulate
        >>> learner = learners.Quantal(lam=2.2)
        >>> run = simulate(rewards.Bernoulli([1, 0]), learner, horizon=2000, trials=1, engine="python")
        >>> print(run.target_share.round(1))  # The worse arm keeps 1 / (1 + e^lam).
        [0.1]

    References:
        Zuo, "Near Optimal Adversarial Attacks on Stochastic Bandits and Defenses with Smoothed Responses",
        AISTATS 2024.
    """

    name = "quantal"
    rule = "p in proportion to exp(lam m / max m), where m = sum / (1 + n)"
    shortcuts = ("batch",)
    _state_is_counts = True
    _cost = Cost(13, 15, spreads=True)

    lam: NonNegative = 10.0

    def probabilities(self, t: int, p: Floats) -> None:
        largest = self.estimate_arms()
        total = 0.0
        for arm in range(self.n_arms):
            p[arm] = exp(self.lam * (self.score[arm] / largest - 1)) if largest > 0 else 1.0
            total += p[arm]
        for arm in range(self.n_arms):
            p[arm] /= total
