"""Counts and means of rewards, arm by arm."""

import numpy as np

from .._machine.compiled import Struct, formula


@formula(forceinline=True)
def two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum, and exactly what rounding lost."""
    total = a + b
    from_b = total - a
    return total, (a - (total - from_b)) + (b - from_b)


class Tally(Struct):
    """Each arm's `count`, `total` and `mean`.

    Rounding errors are carried along. So the 10^18-th reward still counts, and adding rewards one
    by one gives the same mean as adding them in bulk.
    """

    def __init__(self, n_arms: int) -> None:
        self.count = np.zeros(n_arms, np.int64)
        self.mean = np.zeros(n_arms)
        self.unseen_arms = n_arms
        self.rounded = np.zeros(n_arms)
        self.lost = np.zeros(n_arms)

    def add(self, arm: int, count: int, total: float) -> None:
        """Record `count` more rewards that sum to `total`."""
        if self.count[arm] == 0:
            self.unseen_arms -= 1
        rounded, lost = two_sum(self.rounded[arm], total)
        lost += self.lost[arm]
        count += self.count[arm]
        self.rounded[arm], self.lost[arm], self.count[arm] = rounded, lost, count
        self.mean[arm] = (rounded + lost) / count

    def total(self, arm: int) -> float:
        return self.rounded[arm] + self.lost[arm]
