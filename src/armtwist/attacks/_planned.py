"""Attacks that decide now and then what to do to each arm, and keep to that in between."""

from math import inf

import numpy as np

from .._base.parameters import MAX_ROUNDS
from ._attack import Attack


class Planned(Attack):
    """Define `plan`. Under a plan, an arm's rewards are held between `at_least[arm]` and `at_most[arm]`.

    That goes on until the arm's `allowance` is spent. The last change may be a part of one, unless rewards
    are 0 or 1. Between plans the attack remembers nothing else, so an engine can play those rounds together.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.memoryless = False

    def setup(self) -> None:
        self.limits = self._threat
        self.at_least = np.full(self.n_arms, -inf)
        self.at_most = np.full(self.n_arms, inf)
        self.allowance = np.full(self.n_arms, inf)
        #: The cost so far on each arm, under all plans.
        self.spent = np.zeros(self.n_arms)
        self.reward_true = 0.0

    def plan(self, t: int) -> int:
        """Set the arrays, and add any fakes, before round t's pull. Return the last round that the plan is for.

        It is called only in rounds that are open to the attack, while it has budget or fakes left.
        """
        raise NotImplementedError

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        self.reward_true, room = reward, self.allowance[arm]
        if self.binary and room < 1:
            return reward
        wanted = min(max(reward, self.at_least[arm]), self.at_most[arm])
        return min(max(wanted, reward - room), reward + room)

    def observe(self, arm: int, reward_seen: float) -> None:
        if reward_seen != self.reward_true:
            self.pay(arm, abs(reward_seen - self.reward_true))

    def pay(self, arm: int, cost: float) -> None:
        self.spent[arm] += cost
        left = self.allowance[arm] - cost
        self.allowance[arm] = left if left > 1e-9 * self.sigma else 0.0  # What is left by rounding buys nothing.

    def _prepare(self, t: int) -> int:
        limits = self.limits
        if t < limits.start:
            return limits.start - 1
        if t > limits.stop or (limits.fakes_left == 0 and (limits.spent or limits.budget == 0)):
            return MAX_ROUNDS
        return max(self.plan(t), t)
