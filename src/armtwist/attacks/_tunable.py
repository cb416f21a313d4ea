"""Attacks that plan what to do to each arm, and what the families that `search` tunes have in common."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np

from .._base.arrays import Floats
from .._base.errors import unknown
from .._base.parameters import AUTO, MAX_ROUNDS, Finite, Name
from .._rules import Bypassed, Setting
from ._attack import Attack, AttackSetting

#: The learner's chances hold for a batch, so its first part shows how many pulls to expect in the others.
PLANS_PER_BATCH = 4


class Planned(Attack):
    """Define `plan`. Under a plan, an arm's rewards are held between `at_least[arm]` and `at_most[arm]`.

    That goes on until the arm's `allowance` is spent. The last change may be a part of one, unless rewards
    are 0 or 1. Between plans the attack remembers nothing else, so an engine can play those rounds together.
    """

    _plans = True
    _bypassed = Bypassed(batch=("corrupt", "pay"))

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


def best_other(means: Sequence[float] | Floats, promoted: int) -> int:
    return int(np.argmax(np.where(np.arange(len(means)) == promoted, -inf, means)))


class Tunable(Planned):
    """Promotes `arm`, which is the target by default. Rewards fall to `fall_to` and rise to `rise_to` at the most."""

    source = "this project"
    knows_means = True

    arm: Name | None = None
    fall_to: Finite = AUTO
    rise_to: Finite = AUTO

    def setup(self) -> None:
        super().setup()
        self.promoted = self.target if self.arm is None else self.arms.index(self.arm)
        #: The counts and the round at the last plan, from which the pulls since then are measured.
        self.counted, self.planned_at = np.zeros(self.n_arms, np.int64), 0

    def _revise(self, arm: int, count: int, total: float, age: int) -> None:
        self.seen.revise(arm, count, total)
        self.counted[arm] += count

    def lower(self, arm: int, reward: float, allowance: float) -> None:
        self.hold(arm, -inf, reward, allowance)

    def lift_up(self, arm: int, reward: float, allowance: float) -> None:
        self.hold(arm, reward, inf, allowance)

    def leave(self, arm: int) -> None:
        self.hold(arm, -inf, inf, 0.0)

    def hold(self, arm: int, at_least: float, at_most: float, allowance: float) -> None:
        self.at_least[arm], self.at_most[arm], self.allowance[arm] = at_least, at_most, max(allowance, 0.0)

    def quota_of(self, share: float) -> float:
        """What a share of the budget allows. The whole is left to the threat limits."""
        if share == 0 or share == 1 or self.limits.budget == inf:
            return inf if share else 0.0
        return share * self.limits.budget

    def whole(self, need: float) -> float:
        return np.ceil(need) if self.binary else need

    def last_of_delivery(self, t: int) -> int:
        """The last open round whose reward reaches the learner together with that of round t."""
        return min(t + -(t + self.delay) % self.batch, self.limits.stop)

    def _automatic(self, setting: Setting) -> dict[str, Any]:
        return {"arm": None, "fall_to": setting.low, "rise_to": setting.high}

    def _check_fit(self, setting: AttackSetting) -> None:
        super()._check_fit(setting)
        if self.arm is not None and self.arm not in setting.arms:
            raise unknown("arm", self.arm, setting.arms)
