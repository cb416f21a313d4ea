"""Running means and variances."""

import numpy as np

from .._machine.compiled import Struct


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

    def clear(self, group: int) -> None:
        self.count[group], self.mean[group], self.squares[group] = 0, 0.0, 0.0
