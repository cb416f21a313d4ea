"""The tables in which MABWiser's context-free policies keep their counts, and the allocation that follows.

MABWiser fits only single records, so counts are added to its tables directly.
"""

from typing import Any

from .._engines.posteriors import Posteriors
from ._allocations import Chances, evenly_among, first_largest, largest_of_dirichlet


class _Random:
    def __init__(self, policy: Any) -> None:
        self.policy = policy

    def add(self, arm: int, count: int, total: float) -> None:
        """Take `count` rewards that sum to `total`."""

    def refresh(self) -> None:
        """Do what a fit does for all arms, once each has its rewards."""

    def allocation(self) -> Chances:
        return evenly_among(self.policy.arms, len(self.policy.arms))


class _Thompson(_Random):
    def __init__(self, policy: Any) -> None:
        super().__init__(policy)
        self.posteriors = Posteriors(len(policy.arms))

    def add(self, arm: int, count: int, total: float) -> None:
        self.policy.arm_to_success_count[arm] += total
        self.policy.arm_to_fail_count[arm] += count - total

    def allocation(self) -> Chances:
        successes, failures = self.policy.arm_to_success_count, self.policy.arm_to_fail_count
        return self.posteriors.largest_beta(list(successes.values()), list(failures.values()))


class _Averaging(_Random):
    #: The table that holds each arm's mean.
    means = "arm_to_mean"

    def add(self, arm: int, count: int, total: float) -> None:
        policy = self.policy
        policy.arm_to_sum[arm] += total
        policy.arm_to_count[arm] += count
        getattr(policy, self.means)[arm] = policy.arm_to_sum[arm] / policy.arm_to_count[arm]

    def expectations(self) -> list[float]:
        return list(self.policy.arm_to_expectation.values())


class _EpsilonGreedy(_Averaging):
    means = "arm_to_expectation"

    def allocation(self) -> Chances:
        return first_largest(self.expectations(), self.policy.epsilon)


class _UCB1(_Averaging):
    def add(self, arm: int, count: int, total: float) -> None:
        super().add(arm, count, total)
        self.policy.total_count += count

    def refresh(self) -> None:
        policy = self.policy
        for arm, count in policy.arm_to_count.items():
            if count:
                mean = policy.arm_to_mean[arm]
                policy.arm_to_expectation[arm] = policy._get_ucb(mean, policy.alpha, policy.total_count, count)

    def allocation(self) -> Chances:
        return first_largest(self.expectations())


class _Softmax(_Averaging):
    def refresh(self) -> None:
        self.policy._expectation_operation()

    def allocation(self) -> Chances:
        return largest_of_dirichlet(self.expectations())


class _Popularity(_Softmax):
    means = "arm_to_expectation"

    def refresh(self) -> None:
        self.policy._normalize_expectations()


TABLES = {
    "EpsilonGreedy": _EpsilonGreedy,
    "Popularity": _Popularity,
    "Random": _Random,
    "Softmax": _Softmax,
    "ThompsonSampling": _Thompson,
    "UCB1": _UCB1,
}
