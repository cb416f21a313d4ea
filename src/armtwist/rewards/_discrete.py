"""Draws from arms with finitely many rewards."""

from collections.abc import Sequence

import numpy as np

from .._base.arrays import Floats, frozen
from .._machine.random import Key, Purpose, uniform
from ._source import BLOCK, Sampler


class DiscreteSampler(Sampler):
    """Reward n is the arm's quantile at the n-th uniform number of its stream."""

    def __init__(self, outcomes: Sequence[tuple[Floats, Floats]], key: Key) -> None:
        self.key = key
        self.starts = frozen(np.cumsum([0, *(len(values) for values, _ in outcomes)]), np.int64)
        self.values = frozen(np.concatenate([values for values, _ in outcomes]))
        self.levels = frozen(np.concatenate([np.cumsum(weights) / weights.sum() for _, weights in outcomes]))

    def fill(self, arm: int, done: int, block: Floats) -> None:
        key, stream = self.key[0], Purpose.ARMS + arm
        for i in range(BLOCK):  # A loop of its own, which the compiler vectorises.
            block[i] = uniform(key, stream, done + i + 1, 0)
        for i in range(BLOCK):
            first, remaining = self.starts[arm], self.starts[arm + 1] - self.starts[arm]
            while remaining > 1:
                half = remaining // 2
                first += half * (self.levels[first + half - 1] <= block[i])
                remaining -= half
            block[i] = self.values[first]
