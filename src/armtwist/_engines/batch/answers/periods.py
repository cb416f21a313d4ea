"""`growthbook`, which needs each period's variances too."""

from typing import Any

import numpy as np

from ....learners import GrowthBook
from ....learners._moments import Moments
from ..questions import Table, answers
from .weighted import ByProbabilities


@answers(GrowthBook)
class ByPeriods(ByProbabilities):
    """With a delay, one delivery holds the end of a batch and the start of the next, which are kept apart."""

    needs_values = True

    def __init__(self, rule: Any, table: Table) -> None:
        super().__init__(rule, table)
        parts = 2 * table.schedule.n_slots
        self.waiting = Moments(parts * rule.n_arms)
        #: A round of each part, by the learner's clock.
        self.rounds = np.zeros(parts, np.int64)

    def post(self, arm: int, reward: float, count: int) -> None:
        schedule = self.schedule
        part = 2 * schedule.slot + (schedule.batch_end(schedule.first) >= schedule.due - schedule.delay)
        self.rounds[part] = schedule.clock + schedule.first
        self.waiting.add(part * self.rule.n_arms + arm, count, reward, 0.0)

    def deliver(self, t: int) -> None:
        waiting, slot, n_arms = self.waiting, self.schedule.slot_of(t), self.rule.n_arms
        for i in range(2 * slot * n_arms, 2 * (slot + 1) * n_arms):
            if waiting.count[i] > 0:
                self.rule.add_users(
                    self.rounds[i // n_arms], i % n_arms, waiting.count[i], waiting.mean[i], waiting.squares[i]
                )
                waiting.clear(i)
