"""How Thompson sampling answers `stride`.

Above its hurdle, the leader's draws stay over a floor. A rival can only win with a draw over that floor, which
has the same chance in every round until the rival is pulled. Its density is log-concave, so an exponential
covers the tail: rounds are drawn at the exponential's rate, and rejection makes the chance exact.
"""

from math import exp, inf, log, sqrt
from typing import Any

import numpy as np

from ..._machine.lanes import spread
from ..._machine.random import Stream, geometric
from ...learners._largest_draw import LargestBeta, LargestNormal
from .contests import CERTAINTY, NEVER, Contest

#: The hurdle lies this many posterior deviations under the leader's mean.
_ROOM = 2.0
#: With more challenges a round than this for each arm, stepping is quicker.
_MOST_CHANCE = 1 / 16


class ThompsonContest(Contest):
    """A subclass describes the posteriors."""

    def __init__(self, learner: Any, random: Stream, densities: LargestBeta | LargestNormal) -> None:
        super().__init__(learner, random)
        self.densities = densities
        self.least_mean = self.floor = 0.0
        self.challenges_left = 0
        # For each rival: its chance of a challenge in a round, the rate of its exponential, and its next challenge.
        self.chance, self.decay = np.zeros((2, learner.n_arms))
        self.due = np.zeros(learner.n_arms, np.int64)

    def evidence(self, arm: int) -> tuple[float, float]:
        """The posterior's mean, in units of reward, and how many rewards it is worth."""
        raise NotImplementedError

    def room(self, arm: int) -> float:
        """How far under that mean to set the hurdle."""
        raise NotImplementedError

    def least_draw(self, mean: float, count: float, depth: float) -> float:
        """With at least this evidence, a draw is lower with probability under e^-depth."""
        raise NotImplementedError

    def draw(self, arm: int) -> float:
        raise NotImplementedError

    def favourite(self) -> int:
        favourite, highest = 0, -inf
        for arm in range(len(self.due)):
            mean, count = self.evidence(arm)
            least = self.least_draw(mean, count, CERTAINTY)
            if least > highest:
                favourite, highest = arm, least
        return favourite

    def open(self, leader: int, first: int, last: int) -> int:
        n_arms, total = len(self.due), 0.0
        if first <= n_arms or self.waits_for_rewards():
            return first - 1
        mean, count = self.evidence(leader)
        self.leader, self.least_mean = leader, mean - self.room(leader)
        self.floor = self.least_draw(self.least_mean, count, CERTAINTY + log(last - first + 1))
        self.floor -= self.learner._tie_width
        self.due[leader], self.challenges_left = NEVER, 8 * n_arms
        for arm in range(n_arms):
            if arm != leader:
                self.cover_tail(arm)
                total += self.chance[arm]
                if total > _MOST_CHANCE * n_arms:
                    return first - 1
                self.due[arm] = first + geometric(self.random, self.chance[arm])
        return last

    def waits_for_rewards(self) -> bool:
        return False

    def cover_tail(self, arm: int) -> None:
        """A chord of a concave function, carried on, lies above it. Failing that, every round is a challenge."""
        first, second = self.learner.posterior(arm)
        self.densities.enter(arm, first, second)
        offset, self.chance[arm] = self.floor - self.densities.mode[arm], 1.0
        if offset > 0:
            height = self.log_height(arm, offset)
            self.decay[arm] = (self.log_height(arm, offset * (63 / 64)) - height) / (offset / 64)
            mass = exp(self.densities.log_peak[arm] + height) / self.decay[arm]
            self.chance[arm] = 0.0 if height < -700 else mass if 0 <= mass < 1 else 1.0

    def log_height(self, arm: int, offset: float) -> float:
        return self.densities.log_height(arm, spread(offset))[0]

    def hurdle(self) -> float:
        return self.least_mean

    def slack(self) -> float:
        mean, count = self.evidence(self.leader)
        return (mean - self.least_mean) * count

    def next_challenge(self, t: int) -> int:
        first = NEVER
        for due in self.due:
            first = min(first, due)
        return first

    def winner(self, t: int) -> int:
        score = self.learner.score
        for arm in range(len(score)):
            score[arm] = -inf
            if self.due[arm] == t:
                score[arm] = self.draw(arm) if self.chance[arm] == 1 else self.draw_over_floor(arm)
                self.due[arm] = t + 1 + geometric(self.random, self.chance[arm])
        score[self.leader] = self.draw(self.leader)
        return self.learner.leader(t)

    def draw_over_floor(self, arm: int) -> float:
        """A rejection stands for a draw under the floor, which cannot win."""
        offset, drop = self.floor - self.densities.mode[arm], -log(self.random.uniform())
        excess = drop / self.decay[arm]
        covered = self.log_height(arm, offset + excess) - self.log_height(arm, offset) + drop
        return self.floor + excess if log(self.random.uniform()) < covered else -inf

    def goes_on(self, arm: int, t: int) -> bool:
        if arm != self.leader:
            self.cover_tail(arm)
            self.due[arm] = t + 1 + geometric(self.random, self.chance[arm])
        self.challenges_left -= 1  # A higher floor may be in reach by now, or the lead lost.
        return self.challenges_left > 0


class GaussianContest(ThompsonContest):
    def __init__(self, learner: Any, random: Stream) -> None:
        super().__init__(learner, random, LargestNormal(learner.n_arms))

    def waits_for_rewards(self) -> bool:
        return self.learner.seen.unseen_arms > 0

    def evidence(self, arm: int) -> tuple[float, float]:
        mean, deviation = self.learner.posterior(arm)
        return mean, (self.learner.scale / deviation) ** 2

    def room(self, arm: int) -> float:
        return _ROOM * max(self.learner.scale, self.learner.sigma) / sqrt(self.evidence(arm)[1])

    def least_draw(self, mean: float, count: float, depth: float) -> float:
        return mean - self.learner.scale * sqrt(2 * depth / count)

    def draw(self, arm: int) -> float:
        mean, deviation = self.learner.posterior(arm)
        return mean + deviation * self.random.normal()


class BetaContest(ThompsonContest):
    """Draws are compared by their log-odds."""

    def __init__(self, learner: Any, random: Stream) -> None:
        super().__init__(learner, random, LargestBeta(learner.n_arms))

    def evidence(self, arm: int) -> tuple[float, float]:
        a, b = self.learner.posterior(arm)
        return self.learner.low + (self.learner.high - self.learner.low) * (a / (a + b)), a + b

    def room(self, arm: int) -> float:
        """Where failures are rare the posterior is narrow, but a run of them must still fit."""
        a, b = self.learner.posterior(arm)
        failures = _ROOM * sqrt(a * b / (a + b)) + CERTAINTY * a / (a + b)
        return (self.learner.high - self.learner.low) * (failures / (a + b) + 1e-14 * a / (a + b))

    def least_draw(self, mean: float, count: float, depth: float) -> float:
        """A draw is under m - d with probability at most exp(-count KL), and KL >= d^2 / (2 m (1 - m + d))."""
        m = max(self.learner.unit(mean), 0.0)
        half = depth * m / count
        least = m - half - sqrt(half * half + 2 * half * (1 - m))
        return log(least / (1 - least)) if least > 0 else -inf

    def draw(self, arm: int) -> float:
        a, b = self.learner.posterior(arm)
        return log(self.random.gamma(a) / self.random.gamma(b))
