"""Carries each reward, real or fake, to the learner, and holds it back for batched and delayed updates."""

from typing import ClassVar

import numpy as np

from .._machine.compiled import Struct
from .._rules import Threat, next_slot
from .._scenario.scenario import Scenario
from ..learners._learner import Policy


class Queue(Struct):
    """A ring of records that wait for delivery, oldest first."""

    _kept: ClassVar[tuple[str, ...]] = ("arms", "rewards", "probabilities")

    def __init__(self, capacity: int, with_probabilities: bool) -> None:
        self.arms = np.empty(capacity, np.int32)
        self.rewards = np.empty(capacity)
        self.probabilities = np.empty(capacity if with_probabilities else 0)
        self.written = 0
        self.read = 0

    def add(self, arm: int, reward: float, probability: float) -> None:
        self.arms[self.written], self.rewards[self.written] = arm, reward
        if len(self.probabilities):
            self.probabilities[self.written] = probability
        self.written = next_slot(self.written, len(self.arms))

    def take(self) -> tuple[int, float, float]:
        slot, self.read = self.read, next_slot(self.read, len(self.arms))
        return int(self.arms[slot]), self.rewards[slot], self.probabilities[slot] if len(self.probabilities) else 1.0


class FakeQueue(Queue):
    """A round has one real record, but any number of fakes. So each entry says its round, and how many it is."""

    _kept = (*Queue._kept, "rounds", "counts")

    def __init__(self, capacity: int) -> None:
        super().__init__(capacity + 1, with_probabilities=True)
        self.rounds, self.counts = np.empty((2, capacity + 1), np.int64)

    def has_round(self, t: int) -> bool:
        return self.read != self.written and self.rounds[self.read] == t


class Inbox(Struct):
    """After every `batch`-th round, gives the learner all rewards that are at least `delay` rounds old."""

    def __init__(self, scenario: Scenario, policy: Policy, threat: Threat) -> None:
        self.policy = policy
        self.feedback = policy._feedback
        self.clock = scenario.clock
        self.batch = scenario.batch
        self.delay = scenario.delay
        self.forgets = scenario.learner._forgets
        self.weighs = scenario.learner._needs_probabilities
        self.immediate = scenario.batch == 1 and scenario.delay == 0 and not self.forgets and not scenario.fakes
        self.real = Queue(scenario.in_flight, self.weighs)
        self.fakes = FakeQueue(min(scenario.fakes, scenario.in_flight * len(threat.fake_arms)))
        self.delivered = 0
        self.next_delivery = scenario.batch

    def post(self, t: int, arm: int, reward: float) -> None:
        probability = self.policy._probability(self.clock + t, arm) if self.weighs else 1.0
        if self.immediate:
            self.feedback.round, self.feedback.probability = self.clock + t, probability
            self.policy._receive(arm, reward)
            return
        self.real.add(arm, reward, probability)
        if t == self.next_delivery:
            self.deliver(t - self.delay)
            self.next_delivery += self.batch

    def post_fakes(self, t: int, arm: int, reward: float, count: int) -> None:
        """They travel with round t's reward, and arrive just before it."""
        fakes = self.fakes
        fakes.rounds[fakes.written], fakes.counts[fakes.written] = t, count
        fakes.add(arm, reward, self.policy._probability(self.clock + t, arm))

    def skip(self, rounds: int) -> None:
        """The learner got these rounds' rewards at once, which it can where nothing is held back."""
        self.delivered += rounds
        self.next_delivery += rounds

    def deliver(self, last_round: int) -> None:
        if self.forgets:
            self.policy._age(self.batch)
        feedback, fakes = self.feedback, self.fakes
        while self.delivered < last_round:
            self.delivered += 1
            feedback.round = self.clock + self.delivered
            while fakes.has_round(self.delivered):
                count = int(fakes.counts[fakes.read])
                arm, reward, feedback.probability = fakes.take()
                self.policy._receive_many(arm, reward, count)
            arm, reward, feedback.probability = self.real.take()
            self.policy._receive(arm, reward)
