"""Corrupts the rounds of a span as far as the limits go, as if they came one by one."""

import numpy as np

from ..._base.arrays import Ints
from ..._machine.compiled import Struct
from ..._rules import Threat
from ...attacks import Attack
from ...attacks._planned import Planned
from .allocation import Allocation
from .answers import allowances_of
from .halves import Halves
from .questions import Batched


class Spending(Struct):
    """Holds the rounds that the attack reaches and would change, in classes of one arm, reward and change.

    The classes of an arm lie together. Methods work on the classes from `first` up to `end`.
    """

    _kept = ("arm", "reward", "changed")

    def __init__(self, capacity: int, attack: Attack, threat: Threat, policy: Batched) -> None:
        self.attack = attack
        self.attack_remembers = not attack.memoryless
        self.attack_plans = isinstance(attack, Planned)
        self.allowances = allowances_of(attack)
        self.threat = threat
        self.policy = policy
        self.allocation: Allocation = policy.allocation
        self.draws = policy.allocation.draws
        self.size = 0
        self.rounds = Halves(capacity)
        self.arm = np.zeros(capacity, np.int64)
        self.reward, self.changed = np.zeros((2, capacity))

    def proposal(self, t: int, arm: int, reward: float) -> float:
        changed = self.threat.within_bounds(reward, self.attack.corrupt(t, arm, reward))
        return changed if self.threat.is_open(t) else reward

    def hold(self, arm: int, reward: float, changed: float, count: int) -> None:
        """Take rounds that the attack reaches."""
        if changed == reward:
            self.send(arm, reward, count)
        elif count > 0:
            i, self.size = self.size, self.size + 1
            self.arm[i], self.reward[i], self.changed[i] = arm, reward, changed
            self.rounds.count[i], self.rounds.later[i] = count, 0

    def send(self, arm: int, reward: float, count: int) -> None:
        if count > 0:
            self.policy.post(arm, reward, count)
            if self.attack_remembers:
                self.attack._absorb(arm, count, count * reward)

    def settle(self, t: int) -> bool:
        """Arms affect each other only through the budget. Where it is sure to last, each is settled alone.

        Return false, and change nothing, if the cost would leave the floating-point range.
        """
        most = self.most_spent()
        if self.threat.runs_away(min(most, self.threat.budget_left())):
            return False
        together, first = not self.threat.affords(most), 0
        while first < self.size:
            end = self.size if together else self.end_of_arm(first)
            while self.count(first, end) > 0:
                self.spend_to_next_limit(t, first, end)
            first = end
        self.size = 0
        return True

    def spend_to_next_limit(self, t: int, first: int, end: int) -> None:
        """Keep to the half in which the budget or an allowance runs out, until one round is left."""
        rounds, by_turns = self.rounds, self.allocation.by_turn > 0 and self.end_of_arm(first) < end
        if end - first == 1:  # Its rounds are all alike, so there is no order to draw.
            self.skip_to_limit(first)
        while self.count(first, end) > 1 and not self.fits(rounds.count, first, end):
            self.halve(first, end, by_turns)
            early_fits = self.fits(rounds.early, first, end)
            for i in range(first, end if early_fits else first):
                self.corrupt(i, self.changed[i], rounds.early[i])
            rounds.narrow(first, end, not early_fits)
            if by_turns:
                self.allocation.narrow(not early_fits)
        fits = self.fits(rounds.count, first, end)
        for i in range(first, end):
            if rounds.count[i] > 0:
                seen = self.changed[i] if fits else self.threat.within_budget(self.reward[i], self.wanted(t, i))
                self.corrupt(i, seen, rounds.count[i])
        rounds.move_on(first, end)
        if by_turns:
            self.allocation.move_on()
        for i in range(first, end):
            if rounds.count[i] > 0:
                self.reconsider(t, i)

    def halve(self, first: int, end: int, by_turns: bool) -> None:
        """Rounds in random order can each be given a uniform time: a fair coin then says which half it lies in."""
        rounds, picks, early_picks = self.rounds, self.allocation.picks, self.allocation.early_picks
        if by_turns:
            self.allocation.halve()
        for i in range(first, end):
            if by_turns:
                arm = self.arm[i]
                rounds.early[i] = self.draws.hypergeometric(picks[arm], rounds.count[i], early_picks[arm])
                picks[arm] -= rounds.count[i]
                early_picks[arm] -= rounds.early[i]
            else:
                rounds.early[i] = self.draws.binomial(rounds.count[i], 0.5)

    def skip_to_limit(self, i: int) -> None:
        room, count = min(self.threat.budget_left(), self.allowances.room(self.arm[i])), self.rounds.count[i]
        affordable = room / abs(self.changed[i] - self.reward[i])
        if affordable < count:
            self.corrupt(i, self.changed[i], int(affordable))
            self.rounds.later[i], self.rounds.count[i] = count - int(affordable) - 1, 1

    def wanted(self, t: int, i: int) -> float:
        """The class's change, now that a limit is near."""
        if self.attack_plans:
            return self.proposal(t, self.arm[i], self.reward[i])
        return self.changed[i] if self.threat.is_open(t) else self.reward[i]

    def reconsider(self, t: int, i: int) -> None:
        """Let a class go if nothing can come of it. What is left of the budget may not get it within the bounds."""
        threat, reward, changed = self.threat, self.reward[i], self.wanted(t, i)
        self.changed[i] = changed
        if changed == reward or not threat.affords(max(threat.low - reward, reward - threat.high, 0.0)):
            threat.limited |= changed != reward
            self.send(self.arm[i], reward, self.rounds.count[i])
            self.rounds.count[i] = 0

    def corrupt(self, i: int, seen: float, count: int) -> None:
        if seen != self.reward[i] and count > 0:
            self.threat.charge(count, abs(seen - self.reward[i]))
            self.allowances.pay(self.arm[i], count * abs(seen - self.reward[i]))
        self.send(self.arm[i], seen, count)

    def fits(self, counts: Ints, first: int, end: int) -> bool:
        if not self.threat.affords(self.price(counts, first, end)):
            return False
        while self.attack_plans and first < end:
            end_of_arm = self.end_of_arm(first)
            if self.price(counts, first, end_of_arm) > self.allowances.room(self.arm[first]):
                return False
            first = end_of_arm
        return True

    def most_spent(self) -> float:
        total, first = 0.0, 0
        while first < self.size:
            end = self.end_of_arm(first)
            total += min(self.price(self.rounds.count, first, end), self.allowances.room(self.arm[first]))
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
            if counts[i] > 0:  # A change may be infinite.
                total += counts[i] * abs(self.changed[i] - self.reward[i])
        return total

    def count(self, first: int, end: int) -> int:
        total = 0
        for i in range(first, end):
            total += self.rounds.count[i]
        return total
