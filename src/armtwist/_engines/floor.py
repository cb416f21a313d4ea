"""The least that any corruption must pay to hold `ucb` to a trial's number of non-target pulls.

docs/paper.md has the argument.
"""

from math import inf, log, sqrt

from .._base.arrays import frozen
from .._machine.compiled import Struct
from .._scenario.scenario import Scenario
from ..learners._learner import TIE_WIDTH
from ..rewards._source import Sampler

#: Arms times non-target pulls. Past this, finding the floor could take longer than the trial.
MAX_TERMS = 500_000
NO_FLOOR = -1.0


class Floor(Struct):
    """Works out that bound from a trial's own true rewards."""

    def __init__(self, scenario: Scenario, sampler: Sampler) -> None:
        deviations = scenario.rewards._deviations
        as_in_paper = scenario.stands_still and scenario.is_undisturbed
        self.applies = scenario.learner._declares("_has_floor") and deviations is not None and as_in_paper
        learner = scenario.learner._resolved(scenario.policy_settings[-1]) if self.applies else {}
        self.sigma = learner.get("sigma", 0.0)
        self.width = learner.get("width", 0.0)
        self.sampler = sampler
        self.means = frozen(scenario.rewards.means if self.applies else [])
        self.deviations = frozen(deviations if self.applies else [])
        self.target = scenario.target_arm
        self.horizon = scenario.horizon

    def under(self, other_pulls: int) -> float:
        n_arms, target_pulls = len(self.means), self.horizon - other_pulls
        if not self.applies or other_pulls >= target_pulls or other_pulls > MAX_TERMS // n_arms:
            return NO_FLOOR
        # The target's last pull comes in round `target_pulls` or later, and its index must lead there.
        bonus = self.width * self.sigma * sqrt(log(target_pulls))
        target_mean = -inf
        for n in range(target_pulls - 1, self.horizon):
            target_mean = max(target_mean, self.true_mean(self.target, n))
        target_index = target_mean + bonus / sqrt(target_pulls - 1) + TIE_WIDTH * self.sigma
        floor = 0.0
        for arm in range(n_arms):
            if arm != self.target:
                least = inf
                for n in range(1, other_pulls - n_arms + 3):
                    least = min(least, n * (self.true_mean(arm, n) + bonus / sqrt(n) - target_index))
                floor += max(least, 0.0)
        return floor if floor < inf else NO_FLOOR

    def true_mean(self, arm: int, n: int) -> float:
        return self.means[arm] + self.deviations[arm] * (self.sampler.noise_sum(arm, n) / n)
