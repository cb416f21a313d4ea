"""The posteriors of the two Thompson samplers, as `stride` needs them."""

from math import inf, log, sqrt
from typing import Any

from ..._machine.random import Stream
from ...learners._largest_draw import LargestBeta, LargestNormal
from .leadership import CERTAINTY
from .thompson import ThompsonLeadership

#: A hurdle keeps at least this far from the mean, in proportion, which is some dozens of a float's steps.
_ROUNDING = 1e-14


class GaussianLeadership(ThompsonLeadership):
    def __init__(self, learner: Any, random: Stream) -> None:
        super().__init__(learner, random, LargestNormal(learner.n_arms))

    def waits_for_rewards(self) -> bool:
        return self.learner.seen.unseen_arms > 0

    def evidence(self, arm: int) -> tuple[float, float]:
        mean, deviation = self.learner.posterior(arm)
        return mean, (self.learner.scale / deviation) ** 2

    def room(self, arm: int, deviations: float) -> float:
        mean, count = self.evidence(arm)
        return deviations * max(self.learner.scale, self.learner.sigma) / sqrt(count) + _ROUNDING * abs(mean)

    def least_draw(self, mean: float, count: float, depth: float) -> float:
        return mean - self.learner.scale * sqrt(2 * depth / count)

    def draw(self, arm: int) -> float:
        mean, deviation = self.learner.posterior(arm)
        return mean + deviation * self.random.normal()


class BetaLeadership(ThompsonLeadership):
    """Draws are compared by their log-odds."""

    def __init__(self, learner: Any, random: Stream) -> None:
        super().__init__(learner, random, LargestBeta(learner.n_arms))

    def evidence(self, arm: int) -> tuple[float, float]:
        a, b = self.learner.posterior(arm)
        return self.learner.low + (self.learner.high - self.learner.low) * (a / (a + b)), a + b

    def room(self, arm: int, deviations: float) -> float:
        """Where failures are rare the posterior is narrow, but a run of them must still fit."""
        a, b = self.learner.posterior(arm)
        failures = deviations * sqrt(a * b / (a + b)) + CERTAINTY * a / (a + b)
        return (self.learner.high - self.learner.low) * (failures / (a + b) + _ROUNDING * a / (a + b))

    def least_draw(self, mean: float, count: float, depth: float) -> float:
        """A draw is under m - d with probability at most exp(-count KL), and KL >= d^2 / (2 m (1 - m + d))."""
        m = max(self.learner.unit(mean), 0.0)
        half = depth * m / count
        least = m - half - sqrt(half * half + 2 * half * (1 - m))
        return log(least / (1 - least)) if least > 0 else -inf

    def draw(self, arm: int) -> float:
        a, b = self.learner.posterior(arm)
        return log(self.random.gamma(a) / self.random.gamma(b))
