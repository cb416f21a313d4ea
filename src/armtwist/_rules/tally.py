"""What is known of each arm's rewards: running counts and means, and how far a mean can stray."""

from math import log, pi, sqrt

import numpy as np

from .._machine.compiled import Struct, formula


@formula(inline=True)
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

    def revise(self, arm: int, count: int, total: float) -> None:
        """Change the arm's count and total by these amounts, of any sign."""
        if self.count[arm] + count > 0:
            self.add(arm, count, total)
        else:
            self.set(arm, 0, 0.0)

    def set(self, arm: int, count: int, total: float) -> None:
        """Replace the arm's rewards by `count` that sum to `total`."""
        self.unseen_arms += int(count == 0) - int(self.count[arm] == 0)
        self.count[arm], self.rounded[arm], self.lost[arm] = count, total, 0.0
        self.mean[arm] = total / max(count, 1)

    def total(self, arm: int) -> float:
        return self.rounded[arm] + self.lost[arm]


class Moments(Struct):
    """For each group: its `count`, its `mean`, and its sum of `squares` about that mean.

    Equal values give a sum of exactly 0.
    """

    def __init__(self, n_groups: int) -> None:
        self.count = np.zeros(n_groups, np.int64)
        self.mean, self.squares = np.zeros((2, n_groups))

    def add(self, group: int, count: int, mean: float, squares: float) -> None:
        """Take `count` more values that have this mean and sum of squares."""
        before, shift = self.count[group], mean - self.mean[group]
        self.count[group] += count
        share = count / self.count[group]
        self.mean[group] += shift * share
        self.squares[group] += squares + shift * before * share * shift

    def replace(self, group: int, count: int, old: float, mean: float, squares: float) -> None:
        """Put `count` values that have this mean and sum of squares in place of as many that were `old`."""
        if self.count[group] > 0:
            before, shift = self.mean[group], count * (mean - old) / self.count[group]
            gained = squares + count * ((mean - before) ** 2 - (old - before) ** 2) - self.count[group] * shift**2
            self.mean[group], self.squares[group] = before + shift, max(self.squares[group] + gained, 0.0)

    def clear(self, group: int) -> None:
        self.count[group], self.mean[group], self.squares[group] = 0, 0.0, 0.0


@formula
def beta(n: float, sigma: float, n_arms: int, delta: float) -> float:
    """sqrt(2 sigma^2 / n * log(pi^2 K n^2 / (3 delta))).

    With probability 1 - delta, every arm's running mean stays within beta(n) of its true mean for
    all n. That is the paper's event E.
    """
    return sigma * sqrt(2 / n * (log(pi**2 * n_arms / 3 * n * n) - log(delta)))
