"""`trimmed-ucb`, which needs its rewards in order, and so gets a histogram of each arm's."""

from typing import Any

import numpy as np

from ...._base.arrays import frozen
from ...._machine.compiled import Struct
from ...._scenario.scenario import Scenario
from ....learners import TrimmedUCB
from ..palettes import MAX_VALUES, most_values
from ..questions import Table, answers
from .leaders import ByLeaders

#: Rewards that differ by under this share of (the arm's standard deviation + their distance from its mean) may pool.
POOLING = 1 / 32
_CAPACITY = 1024


def pools_rewards(scenario: Scenario) -> bool:
    """Whether an arm can deliver too many different rewards to keep them all."""
    few = most_values(scenario.rewards) <= MAX_VALUES and scenario.attack.memoryless
    return not (few or scenario.rewards.is_binary)


def most_entries(scenario: Scenario) -> int:
    """The room that one histogram has."""
    return 2 if scenario.rewards.is_binary else min(_CAPACITY, scenario.horizon + scenario.fakes)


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


@answers(TrimmedUCB)
class ByHistograms(ByLeaders):
    needs_values = True

    def __init__(self, rule: Any, table: Table) -> None:
        super().__init__(rule, table)
        scenario, capacity = table.scenario, most_entries(table.scenario)
        self.delivered = Histograms(rule.n_arms, capacity)
        self.waiting = Histograms(table.schedule.n_slots * rule.n_arms, capacity)
        self.pooling = POOLING if pools_rewards(scenario) else 0.0
        self.means = frozen(scenario.rewards.means)
        self.deviations = frozen(table.palette.deviations_about(self.means))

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
                n = learner.seen.count[arm]
                cut = learner.cut(n)
                learner.seen.mean[arm] = self.delivered.sum_between(arm, cut, n - cut) / (n - 2 * cut)
            waiting.size[row] = 0
