"""Learners that write their probabilities down. Some weigh each reward by the one that its pull had."""

from typing import Any

import numpy as np

from ....learners import Barbar, Exp3, RandomizedLearner, TsallisINF
from ..questions import ByTotals, Table, answers

#: `tsallis-inf` plays each round with the probabilities of one that is at most 1 / this of t away.
STEPS_PER_E = 200


@answers(RandomizedLearner)
class ByProbabilities(ByTotals):
    def allocate(self, t: int, last: int) -> int:
        self.take_probabilities(t)
        return last

    def take_probabilities(self, t: int) -> None:
        for arm in range(self.rule.n_arms):
            self.allocation.chances[arm] = self.rule._probability(t, arm)


class _ByEstimates(ByProbabilities):
    """Each record adds to an estimate, by a term that is known when it is posted."""

    def __init__(self, rule: Any, table: Table) -> None:
        super().__init__(rule, table)
        self.terms = np.zeros(self.total.shape)


@answers(Exp3)
class ByGains(_ByEstimates):
    def post(self, arm: int, reward: float, count: int) -> None:
        self.terms[self.schedule.slot, arm] += count * self.rule.unit(reward) / self.allocation.chances[arm]

    def deliver(self, t: int) -> None:
        gains = self.terms[self.schedule.slot_of(t)]
        for arm in range(len(gains)):
            self.rule.add_gain(arm, gains[arm])
            gains[arm] = 0.0


@answers(TsallisINF)
class ByLosses(_ByEstimates):
    """Its learning rate falls in every round, so no allocation holds for long. This is an approximation.

    A stretch of rounds is played, and weighed, with the probabilities of its middle round. As log t grows by x,
    no arm's log probability grows by more, so they are within 1 / `STEPS_PER_E` in total variation.
    """

    def __init__(self, rule: Any, table: Table) -> None:
        super().__init__(rule, table)
        self.has_learnt = False
        #: Every record adds to every arm's loss. These have yet to, and wait in this slot.
        self.unspread = self.unspread_slot = 0

    def allocate(self, t: int, last: int) -> int:
        self.spread_baselines()
        centred_from = 16 * self.rule.n_arms
        if self.has_learnt:
            last = min(last, t + 2 * (t // STEPS_PER_E))
        elif t <= centred_from:  # With equal losses only the baselines change.
            last = min(last, max(t, centred_from - 1))
        self.take_probabilities((t + last) // 2)
        return last

    def post(self, arm: int, reward: float, count: int) -> None:
        slot, baseline = self.schedule.slot, 0.5 * self.rule.centred[0, arm]
        if slot != self.unspread_slot:
            self.spread_baselines()
        self.unspread, self.unspread_slot = self.unspread + count, slot
        self.terms[slot, arm] += count * (1 - self.rule.unit(reward) - baseline) / self.allocation.chances[arm]

    def spread_baselines(self) -> None:
        for arm in range(self.rule.n_arms):
            self.terms[self.unspread_slot, arm] += 0.5 * self.rule.centred[0, arm] * self.unspread
        self.unspread = 0

    def deliver(self, t: int) -> None:
        self.spread_baselines()
        self.has_learnt = t > self.schedule.delay
        losses = self.terms[self.schedule.slot_of(t)]
        for arm in range(len(losses)):
            self.rule.loss[arm] += losses[arm]
            losses[arm] = 0.0


@answers(Barbar)
class ByEpochs(ByProbabilities):
    """An epoch's rewards are read only once the last has arrived, so they can be added as they are posted."""

    def allocate(self, t: int, last: int) -> int:
        self.take_probabilities(t)
        return min(last, self.rule.epoch_end) if t <= self.rule.epoch_end else last

    def post(self, arm: int, reward: float, count: int) -> None:
        if self.schedule.first <= self.rule.epoch_end:
            self.rule.earned[arm] += count * self.rule.unit(reward)

    def deliver(self, t: int) -> None:
        self.rule.epoch_arrived = t - self.schedule.delay >= self.rule.epoch_end
