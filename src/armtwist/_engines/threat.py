"""The threat limits, which hold for every attack, and the bill."""

from math import inf, nextafter

from .._base.parameters import MAX_ROUNDS
from .._machine.compiled import Struct
from .._machine.random import Key, Purpose, Stream
from .._scenario.scenario import Scenario

#: A cost from here on counts as having left the floating-point range, and sums under it stay finite.
_RUNAWAY = 1e308


class Threat(Struct):
    """Trims a proposal by window, reach, bounds and budget, in that order."""

    def __init__(self, scenario: Scenario, key: Key) -> None:
        self.start = scenario.start
        self.stop = scenario.stop or MAX_ROUNDS
        self.reach = scenario.reach
        self.low, self.high = scenario.attack_range
        self.binary = scenario.rewards.is_binary
        self.budget = inf if scenario.budget is None else scenario.budget
        self.random = Stream(key, Purpose.REACH)
        self.cost = 0.0
        self.corrupted = 0
        self.spent = False
        #: Whether the budget has made any difference.
        self.limited = False

    def trim(self, t: int, reward: float, proposal: float) -> float:
        """What is delivered of a proposal."""
        if proposal == reward or not self.is_open(t) or not self.reaches(t):
            return reward
        return self.within_budget(reward, self.within_bounds(reward, proposal))

    def is_open(self, t: int) -> bool:
        return self.start <= t <= self.stop and not self.spent

    def steady_until(self, t: int) -> int:
        """The last round for which `is_open` says what it says of round t, unless the budget runs out."""
        if t < self.start:
            return self.start - 1
        return self.stop if self.is_open(t) else MAX_ROUNDS

    def reaches(self, t: int) -> bool:
        self.random.seek(t)
        return self.reach == 1 or self.random.uniform() < self.reach

    def within_bounds(self, reward: float, proposal: float) -> float:
        """Never a move against the proposal's direction. A NaN has none."""
        if proposal < reward:
            changed = 0.0 if self.binary else min(max(proposal, self.low), self.high)
            return changed if changed < reward and self.allows(changed) else reward
        if proposal > reward:
            changed = 1.0 if self.binary else min(max(proposal, self.low), self.high)
            return changed if changed > reward and self.allows(changed) else reward
        return reward

    def allows(self, changed: float) -> bool:
        return self.low <= changed <= self.high

    def within_budget(self, reward: float, changed: float) -> float:
        if self.affords(abs(changed - reward)):
            return changed
        self.limited = True
        if self.binary:  # A flip needs a whole unit.
            self.spent = True
            return reward
        room = self.budget - self.cost
        partial = reward + room if changed > reward else reward - room
        if abs(partial - reward) > room:
            partial = nextafter(partial, reward)
        self.spent = self.allows(partial)
        return partial if self.spent else reward

    def affords(self, price: float) -> bool:
        return self.cost + price <= self.budget

    def runs_away(self, price: float) -> bool:
        return not self.cost + price < _RUNAWAY

    def charge(self, count: int, price: float) -> None:
        self.cost = min(self.cost + count * price, self.budget)  # The sum's rounding may pass it.
        self.corrupted += count
