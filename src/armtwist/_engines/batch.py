"""Plays a batch at once. The learner is frozen inside it, so its picks are draws from one allocation."""

import numpy as np

from .._base.arrays import Floats, Ints, frozen
from .._machine.compiled import Struct
from .._machine.random import Key, Purpose, Stream
from .._scenario.scenario import Scenario
from .engine import Engine
from .floor import NO_FLOOR
from .records import Records


class Exposed(Struct):
    """The rounds of a span that the attack reaches and would change, in classes of one arm and reward."""

    def __init__(self, capacity: int) -> None:
        self.size = 0
        self.arm, self.count, self.early = np.zeros((3, capacity), np.int64)
        self.reward, self.changed = np.zeros((2, capacity))

    def add(self, arm: int, reward: float, changed: float, count: int) -> None:
        i = self.size
        self.arm[i], self.reward[i], self.changed[i], self.count[i] = arm, reward, changed, count
        self.size += 1

    def price(self, counts: Ints) -> float:
        total = 0.0
        for i in range(self.size):
            total += counts[i] * abs(self.changed[i] - self.reward[i])
        return total

    def rounds(self) -> int:
        total = 0
        for i in range(self.size):
            total += self.count[i]
        return total


class Batch(Engine):
    calls = ("_allocate", "_admit", "_absorb", "_age", "corrupt", "_steady_until")

    def __init__(self, scenario: Scenario, records: Records, counters: Ints, key: Key) -> None:
        super().__init__(scenario, records, counters, key)
        outcomes = scenario.rewards._outcomes
        values, weights = np.zeros((2, scenario.n_arms, max(len(values) for values, _ in outcomes)))
        for arm, (arm_values, arm_weights) in enumerate(outcomes):
            values[arm, : len(arm_values)], weights[arm, : len(arm_values)] = arm_values, arm_weights
        self.values, self.weights = frozen(values), frozen(weights)
        self.batch = scenario.batch
        self.delay = scenario.delay
        self.forgets = scenario.learner._forgets
        self.random = Stream(key, Purpose.BATCH)
        self.chances = np.zeros(scenario.n_arms)
        self.picks = np.zeros(scenario.n_arms, np.int64)
        self.outcomes = np.zeros(values.shape[1], np.int64)
        self.exposed = Exposed(values.size)
        # A ring of coming deliveries: the count and the sum of each arm's rewards in each.
        self.due_count = np.zeros(
            (min(scenario.delay, scenario.horizon) // scenario.batch + 2, scenario.n_arms), np.int64
        )
        self.due_total = np.zeros(self.due_count.shape)
        self.due = 0

    def play(self) -> None:
        allocated_until = 0
        while self.running():
            t = self.t + 1
            if t > allocated_until:
                allocated_until = min(self.policy._allocate(t, self.chances), self.batch_end(t))
            same_delivery = self.batch_end(t + self.delay) - self.delay
            same_attack = min(self.threat.steady_until(t), self.attack._steady_until(t))
            self.play_span(t, min(allocated_until, same_delivery, same_attack, self.next_checkpoint))
            if self.t % self.batch == 0:
                self.deliver()
        self.records.floor[self.row] = NO_FLOOR

    def batch_end(self, t: int) -> int:
        return ((t - 1) // self.batch + 1) * self.batch

    def slot(self, t: int) -> int:
        """Where the rewards wait that are delivered at the end of round t's batch."""
        return (t - 1) // self.batch % len(self.due_count)

    def play_span(self, first: int, last: int) -> None:
        self.random.seek(first)
        self.due = self.slot(min(first + self.delay, self.batch_end(self.horizon) + 1))
        self.exposed.size = 0
        self.multinomial(last - first + 1, self.chances, self.picks)
        for arm in range(len(self.pulls)):
            if self.picks[arm] > 0:
                self.pulls[arm] += self.picks[arm]
                self.multinomial(self.picks[arm], self.weights[arm], self.outcomes)
                for i in range(len(self.outcomes)):
                    if self.outcomes[i] > 0:
                        self.offer(first, arm, self.values[arm, i], self.outcomes[i])
        self.spend()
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

    def offer(self, t: int, arm: int, reward: float, count: int) -> None:
        """Ask the attack once for a whole class of rounds."""
        changed = self.threat.within_bounds(reward, self.attack.corrupt(t, arm, reward))
        if changed != reward and self.threat.is_open(t):
            reached = self.random.binomial(count, self.threat.reach)
            self.exposed.add(arm, reward, changed, reached)
            count -= reached
        self.post(arm, reward, count)

    def spend(self) -> None:
        """Corrupt the exposed rounds, as far as the budget goes when they come in random order.

        Give each a uniform time: a fair coin then says whether it lies in the earlier half. Keep to
        the half in which the budget runs out, until one round is left.
        """
        exposed, threat = self.exposed, self.threat
        while exposed.rounds() > 1 and not threat.affords(exposed.price(exposed.count)):
            for i in range(exposed.size):
                exposed.early[i] = self.random.binomial(exposed.count[i], 0.5)
            early_fits = threat.affords(exposed.price(exposed.early))
            for i in range(exposed.size):
                early, late = exposed.early[i], exposed.count[i] - exposed.early[i]
                if early_fits:
                    self.corrupt(i, exposed.changed[i], early)
                else:
                    self.post(exposed.arm[i], exposed.reward[i], late)
                exposed.count[i] = late if early_fits else early
        fits = threat.affords(exposed.price(exposed.count))
        for i in range(exposed.size):
            if exposed.count[i] > 0:
                seen = exposed.changed[i] if fits else threat.within_budget(exposed.reward[i], exposed.changed[i])
                self.corrupt(i, seen, exposed.count[i])

    def corrupt(self, i: int, seen: float, count: int) -> None:
        if seen != self.exposed.reward[i]:
            self.threat.charge(count, abs(seen - self.exposed.reward[i]))
        self.post(self.exposed.arm[i], seen, count)

    def post(self, arm: int, reward: float, count: int) -> None:
        self.due_count[self.due, arm] += count
        self.due_total[self.due, arm] += count * self.policy._admit(reward)

    def deliver(self) -> None:
        if self.forgets:
            self.policy._age(self.batch)
        slot = self.slot(self.t)
        for arm in range(len(self.pulls)):
            if self.due_count[slot, arm] > 0:
                self.policy._absorb(arm, self.due_count[slot, arm], self.due_total[slot, arm])
                self.due_count[slot, arm], self.due_total[slot, arm] = 0, 0.0
