"""Corrupts the rounds of a span as far as the limits go, as if they came one by one."""

from ..._base.arrays import Ints
from ..._machine.compiled import Struct
from ..._rules import Threat
from ...attacks import Attack
from ...attacks._planned import Planned
from .answers import allowances_of
from .classes import Classes, Halving
from .questions import Batched


class Spending(Struct):
    """Finds the round in which a limit is met by halving: it keeps to the half that holds it, until one is left."""

    _interface = ("proposal", "hold", "send", "spend", "reconsider", "most_spent")

    def __init__(self, capacity: int, attack: Attack, threat: Threat, policy: Batched) -> None:
        self.attack = attack
        self.attack_remembers = not attack.memoryless
        self.attack_plans = isinstance(attack, Planned)
        self.allowances = allowances_of(attack)
        self.threat = threat
        self.policy = policy
        self.classes = Classes(capacity * (1 + self.attack_plans))
        self.halving = Halving(self.classes, policy.allocation)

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
            self.policy.post(arm, reward, count)
            if self.attack_remembers:
                self.attack._absorb(arm, count, count * reward)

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
                    threat.limited |= classes.changed[i] != reward
                    self.send(classes.arm[i], reward, classes.count[i])
                    classes.count[i] = 0

    def corrupt(self, i: int, seen: float, count: int) -> None:
        arm, price = self.classes.arm[i], abs(seen - self.classes.reward[i])
        if price > 0 and count > 0:
            self.threat.charge(count, price)
            self.allowances.pay(arm, count * price)
        self.send(arm, seen, count)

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
