"""The bandit of the GrowthBook platform, for mean and 0/1 metrics."""

from math import sqrt
from typing import Any

import numpy as np

from .._base.arrays import Floats
from .._base.errors import BadInput
from .._base.parameters import MAX_ROUNDS
from .._rules import Allocation, Bypassed, History, Inbox, Moments, Schedule, Setting
from .._rules.names import overrides
from ._largest_draw import LargestNormal
from ._learner import Cost
from ._randomized import RandomizedLearner

_PRIOR_VARIANCE = 1e4
_LEAST_WEIGHT = 0.01
_LEAST_USERS = 100


class GrowthBook(RandomizedLearner):
    """The bandit of the GrowthBook platform: Thompson sampling on normal posteriors, with 1% at least for each arm.

    A round is a user, and a batch is the period between two reweightings. An arm's mean is m = sum q m_p over the
    periods, where q is a period's share of all users. Its variance is V = sum q^2 s_p^2 / n_p, and the prior is
    Normal(0, 10^4). If V is 0 the data are ignored, so an arm with no successes takes about half of the traffic.

    Each of the K arms has the weight 0.01 + (1 - 0.01 K) P(best). The weights are even until every arm has 100 users,
    and with 100 arms or more. P(best) is integrated here, where the platform estimates it from 10,000 draws.
    Under a lag, a reward belongs to the period of its visit.

    Example:
        >>> from armtwist import learners, rewards, simulate
        >>> for arms in rewards.Bernoulli([0.5, 0.2]), rewards.Bernoulli([0.5, 0]):
        ...     run = simulate(arms, learners.GrowthBook(), batch=1000, horizon=4000, trials=1, engine="python")
        ...     print(run.target_share > 0.4)
        [False]
        [ True]

    References:
        `packages/stats/gbstats/bayesian/bandits.py` in growthbook/growthbook.
    """

    name = "growthbook"
    rule = "p = 0.01 + (1 - 0.01 K) P(best), from means that weigh each period by its users"
    source = "GrowthBook's source at commit 8f1db44"
    shortcuts = ("batch",)
    _needs_values = True
    _bypassed = Bypassed(batch=("add_users",))
    _needs_every_arm = True
    _cost = Cost(1, 180, spreads=True)

    def setup(self) -> None:
        super().setup()
        self.batch = self._setting.update_every
        self.clock = 0
        #: The open periods in a ring, by place and arm, and their last rounds. Older ones wait for late rewards, and
        #: the first lasts until the weights change.
        self.ends = np.full(len(self._setting.lag) + (len(self._setting.lag) > 1), -1)
        self.periods, self.newest, self.ends[0] = Moments(len(self.ends) * self.n_arms), 0, MAX_ROUNDS
        #: Over the closed periods: their users N, and each arm's sums of N m_p and of N^2 s_p^2 / n_p.
        self.closed_users = 0.0
        self.closed_mean, self.closed_variance = np.zeros((2, self.n_arms))
        #: The same sums over all periods.
        self.means, self.variances = np.zeros((2, self.n_arms))
        self.users = np.zeros(self.n_arms, np.int64)
        self.weights = np.full(self.n_arms, 1 / self.n_arms)
        self.has_new_users = False
        self.largest = LargestNormal(self.n_arms)

    def probabilities(self, t: int, p: Floats) -> None:
        if self.has_new_users and self.n_arms * _LEAST_WEIGHT < 1 and self.users.min() >= _LEAST_USERS:
            self.ends[self.newest] = min(self.ends[self.newest], self.batch_end(t) - self.batch)
            self.reweight()
        self.has_new_users = False
        for arm in range(self.n_arms):
            p[arm] = self.weights[arm]

    def reweight(self) -> None:
        for arm in range(self.n_arms):
            self.means[arm], self.variances[arm] = self.closed_mean[arm], self.closed_variance[arm]
        users = self.closed_users
        for place in range(len(self.ends)):
            users += self.add_period(place, self.means, self.variances)
        for arm in range(self.n_arms):
            mean, variance = self.means[arm] / users, self.variances[arm] / users**2
            kept = _PRIOR_VARIANCE / (_PRIOR_VARIANCE + variance)
            if variance > 0 and kept > 0:
                self.largest.enter(arm, kept * mean, sqrt(kept * variance))
            else:
                self.largest.enter(arm, 0.0, sqrt(_PRIOR_VARIANCE))
        self.largest.decide(self.weights)
        for arm in range(self.n_arms):
            self.weights[arm] = _LEAST_WEIGHT + (1 - self.n_arms * _LEAST_WEIGHT) * self.weights[arm]

    def add_period(self, place: int, means: Floats, variances: Floats) -> float:
        """Add an open period to each arm's two sums, and return its users."""
        periods, first = self.periods, place * self.n_arms
        users = float(periods.count[first : first + self.n_arms].sum())
        for arm in range(self.n_arms):
            n = periods.count[first + arm]
            means[arm] += users * periods.mean[first + arm]
            variances[arm] += users**2 * (periods.squares[first + arm] / (n - 1) / n if n > 1 else 0.0)
        return users

    def batch_end(self, t: int) -> int:
        return t + (self.clock - t) % self.batch

    def update(self, arm: int, reward: float) -> None:
        self.add_users(self._feedback.round, arm, 1, reward, 0.0)

    def _receive_fakes(self, arm: int, reward: float, count: int) -> None:
        self._absorb(arm, count, count * reward)
        self.add_users(self._feedback.round, arm, count, reward, 0.0)

    def add_users(self, t: int, arm: int, count: int, mean: float, squares: float) -> None:
        """They belong to the period of round t, in which they were exposed, however late their rewards come."""
        if t > self.ends[self.newest]:
            self.newest = (self.newest + 1) % len(self.ends)
            self.close_period(self.newest)
            self.ends[self.newest] = self.batch_end(t)
        self.periods.add(self.newest * self.n_arms + arm, count, mean, squares)
        self.users[arm] += count
        self.has_new_users = True

    def add_late_rewards(self, t: int, arm: int, count: int, unrewarded: float, mean: float, squares: float) -> None:
        """Give these rewards to users of round t, who have counted as unrewarded so far."""
        place = self.newest
        for other in range(len(self.ends)):
            place = other if t <= self.ends[other] < self.ends[place] else place
        self.periods.replace(place * self.n_arms + arm, count, unrewarded, mean, squares)
        self.has_new_users = True

    def close_period(self, place: int) -> None:
        self.closed_users += self.add_period(place, self.closed_mean, self.closed_variance)
        for arm in range(self.n_arms):
            self.periods.clear(place * self.n_arms + arm)

    def warm_start(self, history: History) -> None:
        """The log counts as one period."""
        self.clock = int(history.counts.sum())
        for arm in map(int, np.flatnonzero(history.counts)):
            count, variance = int(history.counts[arm]), history.variances[arm]
            mean = history.totals[arm] / count
            is_rounding = sqrt(variance) < 1e-15 * abs(mean)
            self.add_users(self.clock, arm, count, mean, 0.0 if is_rounding else count * variance)

    def _inbox(self, schedule: Schedule, allocation: Allocation) -> Inbox:
        return _PeriodsInbox(self, schedule)

    def _memory_inbox(self, schedule: Schedule, unrewarded: float) -> Inbox:
        return _LateRewardsInbox(self, schedule, unrewarded)

    def _why_not_revisable(self) -> str | None:
        if overrides(type(self), "update") or overrides(type(self), "add_users"):
            return "it has a method of its own for single rewards, which late ones would pass by"
        return None

    def _check_fit(self, setting: Setting) -> None:
        super()._check_fit(setting)
        if setting.window:
            raise BadInput(
                f"{self.name} keeps every period, as the platform does, so it takes no --window. Drop that, or choose "
                "a learner such as gaussian-thompson."
            )

    def _warnings(self, scenario: Any) -> list[str]:
        if scenario.n_arms * _LEAST_WEIGHT >= 1:
            return ["growthbook gives each arm at least 1%, so with 100 arms or more it never learns."]
        if scenario.batch < _LEAST_USERS:
            return [
                f"growthbook takes each batch for a period, and a batch of {scenario.batch} is too small to measure. "
                "The platform reweights daily by default: set --batch to the users of a day."
            ]
        return []


class _PeriodsInbox(Inbox):
    """Keeps means and variances by period. With a delay, one update brings the end of a period and the next's start."""

    def __init__(self, rule: GrowthBook, schedule: Schedule) -> None:
        super().__init__(rule, schedule)
        parts = 2 * schedule.n_slots
        self.waiting = Moments(parts * rule.n_arms)
        #: A round of each part, by the learner's clock.
        self.rounds = np.zeros(parts, np.int64)

    def post(self, arm: int, reward: float, count: int) -> None:
        self.keep(arm, reward, count)

    def deliver(self, t: int) -> None:
        self.hand_over(t)

    def keep(self, arm: int, reward: float, count: int) -> int:
        """Return the part that the users belong to."""
        schedule = self.schedule
        part = 2 * schedule.slot + (schedule.batch_end(schedule.round) >= schedule.last_arrived(schedule.due))
        self.rounds[part] = schedule.clock + schedule.round
        self.waiting.add(part * self.rule.n_arms + arm, count, reward, 0.0)
        return part

    def hand_over(self, t: int) -> None:
        waiting, slot, n_arms = self.waiting, self.schedule.slot_of(t), self.rule.n_arms
        for i in range(2 * slot * n_arms, 2 * (slot + 1) * n_arms):
            if waiting.count[i] > 0:
                self.rule.add_users(
                    self.rounds[i // n_arms], i % n_arms, waiting.count[i], waiting.mean[i], waiting.squares[i]
                )
                waiting.clear(i)


class _LateRewardsInbox(_PeriodsInbox):
    """Delivers a user as unrewarded if the reward is late, and keeps that by the user's part and by its lateness."""

    def __init__(self, rule: GrowthBook, schedule: Schedule, unrewarded: float) -> None:
        super().__init__(rule, schedule)
        self.unrewarded = unrewarded
        self.late = Moments(schedule.lags * len(self.waiting.count))
        #: The round of the users that each of those rewards are for.
        self.late_rounds = np.zeros(len(self.late.count), np.int64)

    def post(self, arm: int, reward: float, count: int) -> None:
        schedule = self.schedule
        if schedule.past_age >= 0:
            part, t = 2 * (-1 - schedule.past_age), schedule.clock
        else:
            part = self.keep(arm, self.unrewarded if schedule.lateness else reward, count)
            t = self.rounds[part]
        if schedule.lateness:
            i = self.first_late(part, schedule.lateness) + arm
            self.late.add(i, count, reward, 0.0)
            self.late_rounds[i] = t

    def deliver(self, t: int) -> None:
        late, slot = self.late, self.schedule.slot_of(t)
        for lateness in range(1, self.schedule.lags):
            first = self.first_late(2 * (slot - lateness), lateness)
            for i in range(first, first + 2 * self.rule.n_arms):
                if late.count[i] > 0:
                    arm, visited = i % self.rule.n_arms, self.late_rounds[i]
                    self.rule.add_late_rewards(
                        visited, arm, late.count[i], self.unrewarded, late.mean[i], late.squares[i]
                    )
                    late.clear(i)
        self.hand_over(t)

    def first_late(self, part: int, lateness: int) -> int:
        return (lateness * len(self.rounds) + part % len(self.rounds)) * self.rule.n_arms
