"""Corrupts the rounds of a span as far as the limits go, as if they came one by one."""

from math import inf
from typing import Any

import numpy as np

from ..._base.arrays import Ints
from ..._machine.compiled import Struct
from ..._rules import Inbox, Schedule, Threat
from ...attacks import Attack
from .spans import Classes, Halving, Pulls


class Allowances(Struct):
    """Says where an attack may still spend. Only one that plans changes that as it goes."""

    _interface = ("touches", "room", "pay")

    def __init__(self, attack: Attack) -> None:
        self.spared = attack._spared_arms()

    def touches(self, arm: int) -> bool:
        return not self.spared[arm]

    def room(self, arm: int) -> float:
        return inf

    def pay(self, arm: int, cost: float) -> None:
        pass


class PlannedAllowances(Allowances):
    _inlined = ("attack",)

    def __init__(self, attack: Any) -> None:
        self.attack = attack

    def touches(self, arm: int) -> bool:
        attack = self.attack
        return attack.allowance[arm] > 0 and (attack.at_least[arm] > -inf or attack.at_most[arm] < inf)

    def room(self, arm: int) -> float:
        allowance = self.attack.allowance[arm]
        return np.floor(allowance) if self.attack.binary else allowance

    def pay(self, arm: int, cost: float) -> None:
        self.attack.pay(arm, cost)


class Spending(Struct):
    """Finds the round in which a limit is met by halving: it keeps to the half that holds it, until one is left."""

    _interface = ("proposal", "hold", "send", "spend", "reconsider", "most_spent")

    def __init__(
        self, capacity: int, attack: Attack, threat: Threat, inbox: Inbox, schedule: Schedule, pulls: Pulls
    ) -> None:
        self.attack = attack
        self.attack_remembers = not attack.memoryless
        self.attack_plans = attack._plans
        self.allowances = (PlannedAllowances if self.attack_plans else Allowances)(attack)
        self.threat = threat
        self.inbox = inbox
        self.schedule = schedule
        self.classes = Classes(capacity * (1 + self.attack_plans))
        self.halving = Halving(self.classes, pulls)

    def proposal(self, t: int, arm: int, reward: float) -> float:
        changed = self.threat.within_bounds(reward, self.attack.corrupt(t, arm, reward))
        return changed if self.threat.is_open(t) else reward

    def hold(self, arm: int, reward: float, changed: float, count: int) -> None:
        """Take rounds that the attack reaches."""
        if changed == reward:
            self.send(arm, reward, count)
        elif count > 0:
            self.classes.add(arm, reward, changed, count)

    def send(self, arm: int, reward: float, count: int) -> None:
        if count > 0:
            if self.attack_remembers:
                self.attack._absorb(arm, count, count * reward)
            self.inbox.post(arm, reward, count)

    def spend(self, t: int, start: int, together: bool) -> None:
        """Use up the classes from `start` on. Arms affect each other only through the budget."""
        classes, first = self.classes, start
        while first < classes.size:
            end = classes.size if together else classes.end_of_arm(first, classes.size)
            while classes.rounds(first, end) > 0:
                self.spend_to_next_limit(t, first, end)
            first = end
        classes.size = start

    def spend_to_next_limit(self, t: int, first: int, end: int) -> None:
        classes = self.classes
        if end - first == 1:  # Its rounds are all alike, so there is no order to draw.
            self.skip_to_limit(first)
        while classes.rounds(first, end) > 1 and not self.fits(classes.count, first, end):
            self.halving.halve(first, end)
            early_fits = self.fits(classes.early, first, end)
            for i in range(first, end if early_fits else first):
                self.corrupt(i, classes.changed[i], classes.early[i])
            self.halving.keep_half(first, end, not early_fits)
        fits = self.fits(classes.count, first, end)
        for i in range(first, end):
            if classes.count[i] > 0:
                seen = classes.changed[i] if fits else self.threat.within_budget(classes.reward[i], self.wanted(t, i))
                self.corrupt(i, seen, classes.count[i])
        self.halving.take_the_rest(first, end)
        self.reconsider(t, first, end)

    def skip_to_limit(self, i: int) -> None:
        classes, count = self.classes, self.classes.count[i]
        room = min(self.threat.budget_left(), self.allowances.room(classes.arm[i]))
        affordable = room / abs(classes.changed[i] - classes.reward[i])
        if affordable < count:
            self.corrupt(i, classes.changed[i], int(affordable))
            classes.later[i], classes.count[i] = count - int(affordable) - 1, 1

    def wanted(self, t: int, i: int) -> float:
        """The class's change, now that a limit is near."""
        classes = self.classes
        if self.attack_plans:
            return self.proposal(t, classes.arm[i], classes.reward[i])
        return classes.changed[i] if self.threat.is_open(t) else classes.reward[i]

    def reconsider(self, t: int, first: int, end: int) -> None:
        """Let a class go if nothing can come of it. What is left of the budget may not get it within the bounds."""
        classes, threat = self.classes, self.threat
        for i in range(first, end):
            if classes.count[i] > 0:
                reward, classes.changed[i] = classes.reward[i], self.wanted(t, i)
                if classes.changed[i] == reward or not threat.affords(max(threat.low - reward, reward - threat.high)):
                    self.send(classes.arm[i], reward, classes.count[i])
                    classes.count[i] = 0

    def corrupt(self, i: int, seen: float, count: int) -> None:
        arm, price = self.classes.arm[i], abs(seen - self.classes.reward[i])
        if price > 0 and count > 0:
            self.threat.charge(count, price)
            self.allowances.pay(arm, count * price)
        self.schedule.is_changed = price > 0
        self.send(arm, seen, count)
        self.schedule.is_changed = False

    def fits(self, counts: Ints, first: int, end: int) -> bool:
        """The classes are of one arm, or of an attack that has no allowances."""
        price = self.classes.price(counts, first, end)
        return self.threat.affords(price) and price <= self.allowances.room(self.classes.arm[first])

    def most_spent(self, counts: Ints, size: int) -> float:
        classes, total, first = self.classes, 0.0, 0
        while first < size:
            end = classes.end_of_arm(first, size)
            total += min(classes.price(counts, first, end), self.allowances.room(classes.arm[first]))
            first = end
        return total


class Settlement(Struct):
    """Decides, at the end of a span, whether its arms must be spent together or each can be alone."""

    _interface = ("settle",)

    def __init__(self, spending: Spending) -> None:
        self.spending = spending
        self.classes = spending.classes
        self.halving = spending.halving
        self.threat = spending.threat

    def settle(self, t: int) -> bool:
        """Return false, and change nothing, if the cost would leave the floating-point range."""
        most = self.spending.most_spent(self.classes.count, self.classes.size)
        if self.threat.runs_away(min(most, self.threat.budget_left())):
            return False
        if self.threat.affords(most):
            self.spending.spend(t, 0, False)
        else:
            self.spend_together(t)
        return True

    def spend_together(self, t: int) -> None:
        self.spending.spend(t, 0, True)


class PlannedSettlement(Settlement):
    """Every arm's allowance may end before the budget. So each half that the budget covers is spent arm by arm."""

    def spend_together(self, t: int) -> None:
        classes, size = self.classes, self.classes.size
        while classes.rounds(0, size) > 0:
            while classes.rounds(0, size) > 1 and not self.covers(classes.count):
                self.halving.halve(0, size)
                covered = self.covers(classes.early)
                if covered:
                    self.spend_by_arm(t, classes.early)
                self.halving.keep_half(0, size, not covered)
            self.spend_by_arm(t, classes.count)
            self.halving.take_the_rest(0, size)
            self.spending.reconsider(t, 0, size)
        classes.size = 0

    def covers(self, counts: Ints) -> bool:
        return self.threat.affords(self.spending.most_spent(counts, self.classes.size))

    def spend_by_arm(self, t: int, counts: Ints) -> None:
        """As further classes, which are gone again once they are spent."""
        classes, size = self.classes, self.classes.size
        for i in range(size):
            if counts[i] > 0:
                classes.add(classes.arm[i], classes.reward[i], classes.changed[i], counts[i])
        self.spending.reconsider(t, size, classes.size)
        self.spending.spend(t, size, False)
