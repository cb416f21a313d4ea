"""The rounds of a span that an attack reaches and would change."""

import numpy as np

from ..._base.arrays import Ints
from ..._machine.compiled import Struct
from .allocation import Allocation
from .halves import Halves


class Classes(Halves):
    """Each class has one arm, true reward and changed reward. Those of an arm lie together.

    Methods work on the classes from `first` up to `end`.
    """

    _kept = (*Halves._kept, "arm", "reward", "changed")

    def __init__(self, capacity: int) -> None:
        super().__init__(capacity)
        self.size = 0
        self.arm = np.zeros(capacity, np.int64)
        self.reward, self.changed = np.zeros((2, capacity))

    def add(self, arm: int, reward: float, changed: float, count: int) -> None:
        i, self.size = self.size, self.size + 1
        self.arm[i], self.reward[i], self.changed[i], self.count[i], self.later[i] = arm, reward, changed, count, 0

    def end_of_arm(self, first: int, end: int) -> int:
        other = first + 1
        while other < end and self.arm[other] == self.arm[first]:
            other += 1
        return other

    def rounds(self, first: int, end: int) -> int:
        total = 0
        for i in range(first, end):
            total += self.count[i]
        return total

    def price(self, counts: Ints, first: int, end: int) -> float:
        total = 0.0
        for i in range(first, end):
            if counts[i] > 0:  # A change may be infinite.
                total += counts[i] * abs(self.changed[i] - self.reward[i])
        return total


class Halving(Struct):
    """Splits the classes from `first` up to `end` by time, true to the order in which their rounds come."""

    _interface = ("halve", "keep_half", "take_the_rest")

    def __init__(self, classes: Classes, allocation: Allocation) -> None:
        self.classes = classes
        self.allocation = allocation

    def come_by_turns(self, first: int, end: int) -> bool:
        """If not, they come in random order. So do the rounds of any one arm."""
        return self.allocation.by_turn > 0 and self.classes.end_of_arm(first, end) < end

    def halve(self, first: int, end: int) -> None:
        """Rounds in random order can each be given a uniform time: a fair coin then says which half it lies in."""
        classes, allocation, draws = self.classes, self.allocation, self.allocation.draws
        if not self.come_by_turns(first, end):
            for i in range(first, end):
                classes.early[i] = draws.binomial(classes.count[i], 0.5)
            return
        allocation.halve()
        picks, early_picks = allocation.picks, allocation.early_picks
        for i in range(first, end):
            arm = classes.arm[i]
            classes.early[i] = draws.hypergeometric(picks[arm], classes.count[i], early_picks[arm])
            picks[arm] -= classes.count[i]
            early_picks[arm] -= classes.early[i]

    def keep_half(self, first: int, end: int, early: bool) -> None:
        self.classes.narrow(first, end, early)
        if self.come_by_turns(first, end):
            self.allocation.narrow(early)

    def take_the_rest(self, first: int, end: int) -> None:
        self.classes.move_on(first, end)
        if self.come_by_turns(first, end):
            self.allocation.move_on()
