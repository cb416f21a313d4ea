"""Decides, at the end of a span, whether its arms must be spent together or each can be alone."""

from ..._base.arrays import Ints
from ..._machine.compiled import Struct
from .spending import Spending


class Settlement(Struct):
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
