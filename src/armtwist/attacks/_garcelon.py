"""Two attacks on linear learners with a model for each arm. Neither touches the target."""

from math import log, sqrt
from typing import cast

from .._base.parameters import AUTO, Fraction, NonNegative, Positive, Probability
from .._rules import Ridge
from ._attack import Attack, AttackSetting
from ._contextual import ContextualAttack

_SOURCE = "Garcelon et al., NeurIPS 2020, as in the authors' code"


class GarcelonNoise(Attack):
    """Every other arm looks worth 0, so the target wins wherever its mean is positive. 0/1 rewards become 0."""

    name = "garcelon-noise"
    rule = "non-target rewards become fresh draws of Normal(0, sigma^2)"
    source = _SOURCE

    sigma: NonNegative = AUTO

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        if arm == self.target:
            return reward
        self.random.seek(t)
        return 0.0 if self.binary else self.sigma * self.random.normal()


class GarcelonAdaptive(ContextualAttack):
    """Fits its own model to the true rewards, and makes every other arm look worth a share of the target.

    It takes the means to lie from 0 to `top`, and |x| and |theta| to be at most `x_norm` and `theta_norm`.
    """

    name = "garcelon-adaptive"
    rule = "lower each non-target reward by its mean's upper bound, less 1 - gamma of the target's lower bound"
    source = _SOURCE

    gamma: Probability = 0.5
    lam: Positive = 0.1
    delta: Fraction = 0.01
    sigma: Positive = AUTO
    top: Positive = 1.0
    x_norm: Positive = 1.0
    theta_norm: NonNegative = 1.0

    def setup(self) -> None:
        self.model = Ridge(self.n_arms, self.n_features, self.shared, self.lam)
        if history := cast(AttackSetting, self._setting).history:
            self.model.restore(history)

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        self.model.look(self.features(t, arm))
        self.model.add(arm, reward, 1.0)
        if arm == self.target:
            return reward
        at_most = self.bound(arm, self.radius(self.seen.count[arm] + 1))
        self.model.look(self.features(t, self.target))
        at_least = self.bound(self.target, -self.radius(self.seen.count[self.target]))
        return reward - at_most + (1 - self.gamma) * at_least

    def bound(self, arm: int, radius: float) -> float:
        return min(max(self.model.mean(arm) + radius * self.model.width(arm), 0.0), self.top)

    def radius(self, n: int) -> float:
        volume = (1 + n * self.x_norm**2 / self.lam) / self.delta
        return self.sigma * sqrt(self.n_features * log(volume)) + sqrt(self.lam) * self.theta_norm
