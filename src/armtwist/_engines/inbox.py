"""Holds rewards back for batched and delayed updates."""

import numpy as np

from .._machine.compiled import Struct
from .._rules import next_slot
from .._scenario.scenario import Scenario
from ..learners._learner import Policy


class Inbox(Struct):
    """After every `batch`-th round, gives the learner all rewards that are at least `delay` rounds old."""

    _kept = ("arms", "rewards")

    def __init__(self, scenario: Scenario, policy: Policy) -> None:
        self.policy = policy
        self.batch = scenario.batch
        self.delay = scenario.delay
        self.forgets = scenario.learner._forgets
        self.immediate = scenario.batch == 1 and scenario.delay == 0 and not self.forgets
        self.arms = np.empty(scenario.in_flight, np.int32)
        self.rewards = np.empty(scenario.in_flight)
        self.written = 0
        self.read = 0
        self.delivered = 0
        self.next_delivery = scenario.batch

    def post(self, t: int, arm: int, reward: float) -> None:
        if self.immediate:
            self.policy._receive(arm, reward)
            return
        self.arms[self.written], self.rewards[self.written] = arm, reward
        self.written = next_slot(self.written, len(self.arms))
        if t == self.next_delivery:
            self.deliver(t - self.delay)
            self.next_delivery += self.batch

    def deliver(self, last_round: int) -> None:
        if self.forgets:
            self.policy._age(self.batch)
        while self.delivered < last_round:
            self.policy._receive(int(self.arms[self.read]), self.rewards[self.read])
            self.read = next_slot(self.read, len(self.arms))
            self.delivered += 1
