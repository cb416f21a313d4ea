"""The rewards that wait for the end of a batch, as a count and a sum for each arm."""

import numpy as np

from ..._machine.compiled import Struct
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from ...learners._learner import Policy
from .questions import Allocator


class Deliveries(Struct):
    """A ring, with a place for each coming update."""

    def __init__(self, scenario: Scenario, policy: Policy, allocator: Allocator, attack: Attack) -> None:
        self.policy = policy
        self.allocator = allocator
        self.attack = attack
        self.attack_remembers = not attack.memoryless
        self.batch = scenario.batch
        self.delay = scenario.delay
        self.horizon = scenario.horizon
        self.forgets = scenario.learner._forgets
        self.count = np.zeros((min(self.delay, self.horizon) // self.batch + 2, scenario.n_arms), np.int64)
        self.total = np.zeros(self.count.shape)
        self.due = 0

    def batch_end(self, t: int) -> int:
        return ((t - 1) // self.batch + 1) * self.batch

    def slot(self, t: int) -> int:
        """Where the rewards wait that are delivered at the end of round t's batch."""
        return (t - 1) // self.batch % len(self.count)

    def open(self, t: int) -> int:
        """Take the rewards of round t on. Return the last round whose rewards arrive with them."""
        self.due = self.slot(min(t + self.delay, self.batch_end(self.horizon) + 1))
        return self.batch_end(t + self.delay) - self.delay

    def post(self, arm: int, reward: float, count: int) -> None:
        """Real rewards, which the attack sees as they are sent."""
        if count > 0:
            self.post_fakes(arm, reward, count)
            if self.attack_remembers:
                self.attack._absorb(arm, count, count * reward)

    def post_fakes(self, arm: int, reward: float, count: int) -> None:
        self.count[self.due, arm] += count
        self.total[self.due, arm] += count * self.allocator.admit(reward)

    def deliver(self, t: int) -> None:
        if self.forgets:
            self.policy._age(self.batch)
        slot = self.slot(t)
        for arm in range(self.count.shape[1]):
            if self.count[slot, arm] > 0:
                self.policy._absorb(arm, self.count[slot, arm], self.total[slot, arm])
                self.count[slot, arm], self.total[slot, arm] = 0, 0.0
