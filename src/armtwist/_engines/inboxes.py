"""The inboxes that belong to no one learner: a queue of single records, a guard's, and histograms of rewards."""

from typing import Any, ClassVar

import numpy as np

from .._base.arrays import Floats, frozen
from .._machine.compiled import Struct
from .._rules import Inbox, Schedule, Threat
from .._scenario.scenario import Scenario
from ..learners._learner import Policy

#: Rewards that differ by under this share of (the arm's standard deviation + their distance from its mean) may pool.
POOLING = 1 / 32
_HISTOGRAM_ENTRIES = 1024


class _Ring(Struct):
    """Records that wait for delivery, oldest first."""

    _kept: ClassVar[tuple[str, ...]] = ("arms", "rewards", "probabilities")

    def __init__(self, capacity: int, with_probabilities: bool) -> None:
        self.arms = np.empty(capacity, np.int32)
        self.rewards = np.empty(capacity)
        self.probabilities = np.empty(capacity if with_probabilities else 0)
        self.written = 0
        self.read = 0

    def after(self, slot: int) -> int:
        """The next slot, without the division that `%` would cost in every round."""
        return slot + 1 if slot + 1 < len(self.arms) else 0

    def add(self, arm: int, reward: float, probability: float) -> None:
        self.arms[self.written], self.rewards[self.written] = arm, reward
        if len(self.probabilities):
            self.probabilities[self.written] = probability
        self.written = self.after(self.written)

    def take(self) -> tuple[int, float, float]:
        slot, self.read = self.read, self.after(self.read)
        return int(self.arms[slot]), self.rewards[slot], self.probabilities[slot] if len(self.probabilities) else 1.0


class _FakeRing(_Ring):
    """A round has one real record, but any number of fakes. So each entry says its round, and how many it is."""

    _kept = (*_Ring._kept, "rounds", "counts")

    def __init__(self, capacity: int) -> None:
        super().__init__(capacity + 1, with_probabilities=True)
        self.rounds, self.counts = np.empty((2, capacity + 1), np.int64)

    def has_round(self, t: int) -> bool:
        return self.read != self.written and self.rounds[self.read] == t


class QueueInbox(Inbox):
    """Keeps each round's record and hands them over in order, as any policy can take them. Fakes precede theirs."""

    _inlined = ()

    def __init__(self, policy: Policy, schedule: Schedule, scenario: Scenario, threat: Threat) -> None:
        super().__init__(policy, schedule)
        self.feedback = policy._feedback
        self.forgets = scenario.learner._forgets
        self.weighs = scenario.learner._needs_probabilities
        self.immediate = scenario.batch == 1 and scenario.delay == 0 and not self.forgets and not scenario.fakes
        self.real = _Ring(scenario.in_flight, self.weighs)
        self.fakes = _FakeRing(min(scenario.fakes, scenario.in_flight * len(threat.fake_arms)))
        self.delivered = 0
        if self.immediate:
            schedule.next_update = scenario.horizon + 1

    def post(self, arm: int, reward: float, count: int) -> None:
        t = self.schedule.clock + self.schedule.round
        probability = self.rule._probability(t, arm) if self.weighs else 1.0
        if self.immediate:
            self.feedback.round, self.feedback.probability = t, probability
            self.rule._receive(arm, reward)
        else:
            self.real.add(arm, reward, probability)

    def post_fakes(self, arm: int, reward: float, count: int) -> None:
        fakes, t = self.fakes, self.schedule.round
        fakes.rounds[fakes.written], fakes.counts[fakes.written] = t, count
        fakes.add(arm, reward, self.rule._probability(self.schedule.clock + t, arm))

    def skip(self, rounds: int) -> None:
        """Pass over rounds whose rewards the learner got at once, which it can where nothing is held back."""
        self.delivered += rounds

    def deliver(self, t: int) -> None:
        if self.forgets:
            self.rule._age(self.schedule.batch)
        feedback, fakes, last = self.feedback, self.fakes, self.schedule.last_arrived(t)
        clock = self.schedule.clock
        for pulled_at in range(self.delivered + 1, last + 1):
            feedback.round = clock + pulled_at
            while fakes.has_round(pulled_at):
                count = int(fakes.counts[fakes.read])
                arm, reward, feedback.probability = fakes.take()
                self.rule._receive_fakes(arm, reward, count)
            arm, reward, feedback.probability = self.real.take()
            self.rule._receive(arm, reward)
        self.delivered = max(self.delivered, last)


class GuardInbox(Inbox):
    """Passes what a guard admits and alters to the next inbox, and keeps the totals that the guard will observe."""

    def __init__(self, guard: Any, schedule: Schedule, inner: Inbox, unrewarded: float) -> None:
        super().__init__(guard, schedule)
        self.inner = inner
        self.unrewarded = unrewarded
        self.observes = guard._observes
        #: By slot, by whether the records are fakes, and by arm.
        self.count = np.zeros((schedule.n_slots if self.observes else 0, 2, guard.n_arms), np.int64)
        self.total = np.zeros(self.count.shape)

    def post(self, arm: int, reward: float, count: int) -> None:
        self.keep(0, arm, reward, count)
        self.inner.post(arm, self.rule._altered(reward), count)

    def post_fakes(self, arm: int, reward: float, count: int) -> None:
        count = self.rule._admitted(self.schedule.clock + self.schedule.round, arm, count)
        if count > 0:
            self.keep(1, arm, reward, count)
            self.inner.post_fakes(arm, self.rule._altered(reward), count)

    def keep(self, fake: int, arm: int, reward: float, count: int) -> None:
        if not self.observes:
            return
        schedule = self.schedule
        slot, at_first = schedule.slot, self.unrewarded if schedule.lateness else reward
        if schedule.past_age >= 0:
            slot = -1 - schedule.past_age
        else:
            self.count[slot, fake, arm] += count
            self.total[slot, fake, arm] += count * at_first
        if schedule.lateness:
            self.total[(slot + schedule.lateness) % schedule.n_slots, fake, arm] += count * (reward - at_first)

    def deliver(self, t: int) -> None:
        if self.observes:
            count, total = self.count[self.schedule.slot_of(t)], self.total[self.schedule.slot_of(t)]
            for fake in range(2):
                for arm in range(self.rule.n_arms):
                    if count[fake, arm] > 0 or total[fake, arm] != 0:
                        self.rule._observe(arm, count[fake, arm], total[fake, arm], fake == 1)
                        count[fake, arm], total[fake, arm] = 0, 0.0
        self.inner.deliver(t)


def behind_guards(policy: Policy, scenario: Scenario, schedule: Schedule, inner: Inbox | None = None) -> Inbox:
    """Put each guard's inbox before the learner's, which by default is that for a window and a lag."""
    *guards, learner = policy._layers()
    unrewarded = [scenario.rewards._unrewarded]
    for guard in guards:
        unrewarded.append(float(guard._altered(unrewarded[-1])) if schedule.lags > 1 else 0.0)
    inbox: Inbox = inner or learner._memory_inbox(schedule, unrewarded[-1])
    for depth, guard in reversed(list(enumerate(guards))):
        inbox = GuardInbox(guard, schedule, guard._before(inbox, schedule, unrewarded[depth + 1]), unrewarded[depth])
    return inbox


def histogram_entries(scenario: Scenario) -> int:
    """The room that one histogram has."""
    return 2 if scenario.rewards.is_binary else min(_HISTOGRAM_ENTRIES, scenario.horizon + scenario.fakes)


class Histograms(Struct):
    """Rows of values in rising order, each with its count. Pooled values are kept at their mean."""

    _kept = ("values", "counts")

    def __init__(self, rows: int, capacity: int) -> None:
        self.values, self.counts = np.empty((rows, capacity)), np.empty((rows, capacity), np.int64)
        self.size = np.zeros(rows, np.int64)

    def add(self, row: int, value: float, count: int, tolerance: float) -> None:
        values, counts, size = self.values[row], self.counts[row], self.size[row]
        place = np.searchsorted(values[:size], value)
        nearest = place - (place == size or (place > 0 and value - values[place - 1] < values[place] - value))
        if size == len(values) or (size > 0 and abs(values[nearest] - value) <= tolerance):
            counts[nearest] += count
            values[nearest] += (value - values[nearest]) * (count / counts[nearest])
            return
        for i in range(size, place, -1):
            values[i], counts[i] = values[i - 1], counts[i - 1]
        values[place], counts[place], self.size[row] = value, count, size + 1

    def sum_between(self, row: int, first: int, end: int) -> float:
        """The sum of the values whose ranks run from `first` up to `end`."""
        total, rank = 0.0, 0
        for i in range(self.size[row]):
            below, rank = rank, rank + self.counts[row, i]
            total += self.values[row, i] * max(min(rank, end) - max(below, first), 0)
        return total


class HistogramInbox(Inbox):
    """Keeps a histogram of each arm's rewards, for a learner that ranks them."""

    def __init__(self, learner: Any, schedule: Schedule, scenario: Scenario, deviations: Floats, pools: bool) -> None:
        super().__init__(learner, schedule)
        self.delivered = Histograms(learner.n_arms, histogram_entries(scenario))
        self.waiting = Histograms(schedule.n_slots * learner.n_arms, histogram_entries(scenario))
        self.pooling = POOLING if pools else 0.0
        self.means = frozen(scenario.rewards.means)
        self.deviations = frozen(deviations)

    def tolerance(self, arm: int, reward: float) -> float:
        return self.pooling * (self.deviations[arm] + abs(reward - self.means[arm]))

    def post(self, arm: int, reward: float, count: int) -> None:
        self.waiting.add(self.schedule.slot * self.rule.n_arms + arm, reward, count, self.tolerance(arm, reward))

    def deliver(self, t: int) -> None:
        learner, waiting = self.rule, self.waiting
        for arm in range(learner.n_arms):
            row = self.schedule.slot_of(t) * learner.n_arms + arm
            for i in range(waiting.size[row]):
                reward, count = waiting.values[row, i], waiting.counts[row, i]
                self.delivered.add(arm, reward, count, self.tolerance(arm, reward))
                learner._absorb(arm, count, count * reward)
            if waiting.size[row] > 0:
                learner._learn_from_histogram(arm, self.delivered)
            waiting.size[row] = 0
