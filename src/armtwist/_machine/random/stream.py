"""One of a trial's independent sequences of random numbers."""

from enum import IntEnum
from math import log, sqrt
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..compiled import Struct
from .variates import normal, uniform

#: Raised whenever a seed would give other numbers than before. Results record it.
STREAM_VERSION = 1

#: The current trial's key, in a one-element array that all its streams share.
Key: TypeAlias = NDArray[np.int64]


class Purpose(IntEnum):
    """Stream numbers. Arm `a` has `ARMS + a`, and the guard at depth `d` has `GUARDS + d`."""

    LEARNER = 0
    ATTACK = 1
    TIES = 2
    OPENING = 3
    REACH = 4
    BATCH = 5
    STRIDE = 6
    PROOF = 7
    LAG = 8
    CONTEXTS = 32
    NOISE = 33
    GUARDS = 1 << 8
    CHAINED_ATTACKS = 1 << 12
    ARMS = 1 << 16


class Stream(Struct):
    """Draws numbers one after another, from the position last sought."""

    def __init__(self, key: Key, number: int) -> None:
        self.key = key
        self.number = int(number)
        self.position = 0
        self.drawn = 0

    def seek(self, position: int) -> None:
        """Make the next numbers depend on this position alone, usually the round."""
        self.position = position
        self.drawn = 0

    def uniform(self) -> float:
        """Strictly between 0 and 1."""
        self.drawn += 1
        return uniform(self.key[0], self.number, self.position, self.drawn)

    def below(self, n: int) -> int:
        """One of 0, ..., n - 1."""
        return int(self.uniform() * n)

    def normal(self) -> float:
        """Standard normal."""
        self.drawn += 1
        return normal(self.key[0], self.number, self.position, self.drawn)

    def gamma(self, shape: float) -> float:
        """Marsaglia and Tsang's rejection method."""
        boost = 1.0
        if shape < 1:
            boost = self.uniform() ** (1 / shape)
            shape += 1
        d = shape - 1 / 3
        c = 1 / sqrt(9 * d)
        while True:
            x = self.normal()
            v = (1 + c * x) ** 3
            if v > 0:
                u = self.uniform()
                if u < 1 - 0.0331 * x**4 or log(u) < x * x / 2 + d * (1 - v + log(v)):
                    return boost * d * v

    def beta(self, a: float, b: float) -> float:
        x = self.gamma(a)
        return x / (x + self.gamma(b))
