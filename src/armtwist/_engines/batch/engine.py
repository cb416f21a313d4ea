"""Plays a batch at once. The learner is frozen inside it, so its picks are draws from one allocation."""

import numpy as np

from ..._base.arrays import Floats, Ints, frozen
from ..._machine.random import Key, Purpose, Stream
from ..._scenario.scenario import Scenario
from ..engine import Engine
from ..floor import NO_FLOOR
from ..records import Records
from .deliveries import Deliveries
from .questions import Allocator, Allowances, allocator_of, phase_ends
from .spending import Spending


class Batch(Engine):
    calls = ("_absorb", "_age", "corrupt", "_prepare", *Allocator._interface, *Allowances._interface)

    def __init__(self, scenario: Scenario, records: Records, counters: Ints, key: Key) -> None:
        super().__init__(scenario, records, counters, key)
        outcomes = scenario.rewards._outcomes
        values, weights = np.zeros((2, scenario.n_arms, max(len(values) for values, _ in outcomes)))
        for arm, (arm_values, arm_weights) in enumerate(outcomes):
            values[arm, : len(arm_values)], weights[arm, : len(arm_values)] = arm_values, arm_weights
        self.values, self.weights = frozen(values), frozen(weights)
        self.random = Stream(key, Purpose.BATCH)
        self.allocator = allocator_of(self.policy)
        self.deliveries = Deliveries(scenario, self.policy, self.allocator, self.attack)
        self.spending = Spending(values.size, self.attack, self.threat, self.deliveries, self.random)
        self.phase_ends = frozen(phase_ends(self.attack), np.int64)
        self.chances = np.zeros(scenario.n_arms)
        self.picks = np.zeros(scenario.n_arms, np.int64)
        self.outcomes = np.zeros(values.shape[1], np.int64)

    def play(self) -> None:
        allocated_until, deliveries = 0, self.deliveries
        while self.running():
            t = self.t + 1
            if t > allocated_until:
                allocated_until = self.allocator.allocate(self.clock + t, self.chances) - self.clock
                allocated_until = min(allocated_until, deliveries.batch_end(t))
            same_delivery = deliveries.open(t)
            if t > self.prepared_until:
                self.prepare_attack(t)
            self.play_span(t, min(allocated_until, same_delivery, self.same_attack_until(t), self.next_checkpoint))
            if self.t % deliveries.batch == 0:
                deliveries.deliver(self.t)
        self.records.floor[self.row] = NO_FLOOR

    def same_attack_until(self, t: int) -> int:
        last = min(self.threat.steady_until(t), self.prepared_until)
        for end in self.phase_ends:
            if end >= t:
                return min(last, int(end))
        return last

    def post_fakes(self, t: int, arm: int, reward: float, count: int) -> None:
        self.deliveries.post_fakes(arm, reward, count)

    def play_span(self, first: int, last: int) -> None:
        self.random.seek(first)
        self.multinomial(last - first + 1, self.chances, self.picks)
        for arm in range(len(self.pulls)):
            if self.picks[arm] > 0:
                self.pulls[arm] += self.picks[arm]
                self.multinomial(self.picks[arm], self.weights[arm], self.outcomes)
                for i in range(len(self.outcomes)):
                    if self.outcomes[i] > 0:
                        self.spending.offer(first, arm, self.values[arm, i], self.outcomes[i])
        self.spending.settle(first)
        self.pass_rounds(last - first + 1)

    def multinomial(self, n: int, weights: Floats, counts: Ints) -> None:
        remaining, last = 0.0, 0
        for i in range(len(weights)):
            counts[i] = 0
            if weights[i] > 0:
                remaining, last = remaining + weights[i], i
        for i in range(last):
            if weights[i] > 0:
                counts[i] = self.random.binomial(n, weights[i] / max(remaining, weights[i]))
                n, remaining = n - counts[i], remaining - weights[i]
        counts[last] = n
