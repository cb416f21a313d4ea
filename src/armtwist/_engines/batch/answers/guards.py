"""Guards, which pass on all that they do not change."""

from typing import Any

import numpy as np

from ...._base.arrays import frozen
from ....guards import Explore, Guard, Warmup
from ..questions import Batched, Table, answers, batched


@answers(Guard)
class Guarded(Batched):
    def __init__(self, rule: Any, table: Table) -> None:
        super().__init__(rule, table)
        self.inner = batched(rule.inner, table)

    def allocate(self, t: int, last: int) -> int:
        return self.inner.allocate(t, last)

    def post(self, arm: int, reward: float, count: int) -> None:
        self.inner.post(arm, self.rule._altered(reward), count)

    def deliver(self, t: int) -> None:
        self.inner.deliver(t)


@answers(Explore)
class Exploring(Guarded):
    def allocate(self, t: int, last: int) -> int:
        last, chances = self.inner.allocate(t, last), self.allocation.chances
        deferred = 1 - len(chances) * self.rule.share
        for arm in range(len(chances)):
            chances[arm] = self.rule.share + deferred * chances[arm]
        self.allocation.by_turn *= deferred
        return last


@answers(Warmup)
class WarmingUp(Guarded):
    def __init__(self, rule: Any, table: Table) -> None:
        super().__init__(rule, table)
        self.arms = frozen(np.arange(rule.n_arms), np.int64)
        self.last_round = min(rule.pulls * rule.n_arms, rule._setting.horizon)

    def allocate(self, t: int, last: int) -> int:
        if t <= self.last_round:
            return self.allocation.take_turns(self.arms, self.rule.opening.arm(1), t, min(last, self.last_round))
        return self.inner.allocate(t, last)
