"""Corrupts the rounds of a span as far as the limits go, as if they came one by one in random order."""

import numpy as np

from ..._base.arrays import Ints
from ..._machine.compiled import Struct
from ..._machine.random import Stream
from ..._rules import Threat
from ...attacks import Attack
from .deliveries import Deliveries
from .questions import allowances_of


class Spending(Struct):
    """Holds the rounds that the attack reaches and would change, in classes of one arm and reward.

    The classes of an arm lie together. Methods work on the classes from `first` up to `end`.
    """

    _kept = ("arm", "count", "early", "later", "reward", "changed")

    def __init__(self, capacity: int, attack: Attack, threat: Threat, deliveries: Deliveries, random: Stream) -> None:
        self.attack = attack
        self.allowances = allowances_of(attack)
        self.threat = threat
        self.deliveries = deliveries
        self.random = random
        self.size = 0
        self.arm, self.count, self.early, self.later = np.zeros((4, capacity), np.int64)
        self.reward, self.changed = np.zeros((2, capacity))

    def offer(self, t: int, arm: int, reward: float, count: int) -> None:
        """Ask the attack once for a whole class of rounds."""
        changed = self.proposal(t, arm, reward)
        if changed != reward:
            i, reached = self.size, self.random.binomial(count, self.threat.reach)
            self.arm[i], self.reward[i], self.changed[i], self.count[i] = arm, reward, changed, reached
            self.size, count = i + 1, count - reached
        self.deliveries.post(arm, reward, count)

    def proposal(self, t: int, arm: int, reward: float) -> float:
        changed = self.threat.within_bounds(reward, self.attack.corrupt(t, arm, reward))
        return changed if self.threat.is_open(t) else reward

    def settle(self, t: int) -> None:
        """Arms affect each other only through the budget. Where it is sure to last, each is settled alone."""
        together, first = not self.threat.affords(self.most_spent()), 0
        while first < self.size:
            end = self.size if together else self.end_of_arm(first)
            while self.rounds(first, end) > 0:
                self.spend_to_next_limit(t, first, end)
            first = end
        self.size = 0

    def spend_to_next_limit(self, t: int, first: int, end: int) -> None:
        """Give each round a uniform time: a fair coin then says whether it lies in the earlier half.

        Keep to the half in which the budget or an allowance runs out, until one round is left. The rounds
        after that one are still in random order, and the attack is asked about them again.
        """
        self.later[first:end] = 0
        if end - first == 1:  # Its rounds are all alike, so there is no order to draw.
            self.skip_to_limit(first)
        while self.rounds(first, end) > 1 and not self.fits(self.count, first, end):
            for i in range(first, end):
                self.early[i] = self.random.binomial(self.count[i], 0.5)
            early_fits = self.fits(self.early, first, end)
            for i in range(first, end):
                early, late = self.early[i], self.count[i] - self.early[i]
                if early_fits:
                    self.corrupt(i, self.changed[i], early)
                else:
                    self.later[i] += late
                self.count[i] = late if early_fits else early
        fits = self.fits(self.count, first, end)
        for i in range(first, end):
            if self.count[i] > 0:
                self.corrupt(i, self.changed[i] if fits else self.last_change(t, i), self.count[i])
        for i in range(first, end):
            self.count[i] = self.later[i]
            if self.count[i] > 0:
                self.changed[i] = self.proposal(t, self.arm[i], self.reward[i])
                if self.changed[i] == self.reward[i]:
                    self.corrupt(i, self.reward[i], self.count[i])
                    self.count[i] = 0

    def skip_to_limit(self, i: int) -> None:
        room = min(self.threat.budget_left(), self.allowances.room(self.arm[i]))
        affordable = room / abs(self.changed[i] - self.reward[i])
        if affordable < self.count[i]:
            self.corrupt(i, self.changed[i], int(affordable))
            self.later[i], self.count[i] = self.count[i] - int(affordable) - 1, 1

    def last_change(self, t: int, i: int) -> float:
        return self.threat.within_budget(self.reward[i], self.proposal(t, self.arm[i], self.reward[i]))

    def corrupt(self, i: int, seen: float, count: int) -> None:
        if seen != self.reward[i]:
            self.threat.charge(count, abs(seen - self.reward[i]))
            self.allowances.pay(self.arm[i], count * abs(seen - self.reward[i]))
        self.deliveries.post(self.arm[i], seen, count)

    def fits(self, counts: Ints, first: int, end: int) -> bool:
        if not self.threat.affords(self.price(counts, first, end)):
            return False
        while first < end:
            end_of_arm = self.end_of_arm(first)
            if self.price(counts, first, end_of_arm) > self.allowances.room(self.arm[first]):
                return False
            first = end_of_arm
        return True

    def most_spent(self) -> float:
        total, first = 0.0, 0
        while first < self.size:
            end = self.end_of_arm(first)
            total += min(self.price(self.count, first, end), self.allowances.room(self.arm[first]))
            first = end
        return total

    def end_of_arm(self, first: int) -> int:
        end = first + 1
        while end < self.size and self.arm[end] == self.arm[first]:
            end += 1
        return end

    def price(self, counts: Ints, first: int, end: int) -> float:
        total = 0.0
        for i in range(first, end):
            total += counts[i] * abs(self.changed[i] - self.reward[i])
        return total

    def rounds(self, first: int, end: int) -> int:
        total = 0
        for i in range(first, end):
            total += self.count[i]
        return total
