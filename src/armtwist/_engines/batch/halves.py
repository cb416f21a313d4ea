"""Counts of rounds in an interval that is halved again and again, to find one round in it."""

from typing import ClassVar

import numpy as np

from ..._machine.compiled import Struct


class Halves(Struct):
    """For each kind of round: its `count` in the interval, how many lie in the `early` half, and how many `later`."""

    _kept: ClassVar[tuple[str, ...]] = ("count", "early", "later")

    def __init__(self, kinds: int) -> None:
        self.count, self.early, self.later = np.zeros((3, kinds), np.int64)

    def narrow(self, first: int, end: int, to_early: bool) -> None:
        """Keep to one half, for the kinds from `first` up to `end`."""
        for i in range(first, end):
            late = self.count[i] - self.early[i]
            self.later[i] += late if to_early else 0
            self.count[i] = self.early[i] if to_early else late

    def move_on(self, first: int, end: int) -> None:
        """Take all that comes after the interval for the next one."""
        for i in range(first, end):
            self.count[i], self.later[i] = self.later[i], 0
