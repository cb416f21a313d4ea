"""The order of opening pulls."""

from .._machine.compiled import Struct
from .._machine.random import Key, Purpose, Stream


class Opening(Struct):
    """The arms in cyclic order, from a given one or from one drawn for each trial."""

    def __init__(self, n_arms: int, first: int | None, key: Key) -> None:
        self.n_arms = n_arms
        self.first = -1 if first is None else first
        self.random = Stream(key, Purpose.OPENING)

    def arm(self, t: int) -> int:
        if self.first < 0:
            self.first = self.random.below(self.n_arms)
        return (self.first + t - 1) % self.n_arms
