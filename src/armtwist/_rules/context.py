"""What a round yields besides a reward: the features of its visitor, or of each arm."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from .._base.arrays import Floats, frozen
from .._machine.compiled import Struct
from .._machine.random import Key, Purpose, Stream


class Context(Struct):
    """One trial's rounds. A round's features depend only on the trial's key and the round's number.

    So a reward that arrives late finds its features again, and nothing is stored for it meanwhile.
    """

    _interface = ("features", "fill_means", "draw")

    def __init__(self, key: Key, rows: int, n_features: int) -> None:
        #: One row that all arms see, or a row for each arm.
        self.x = np.zeros((rows, n_features))
        self.round = 0
        #: How far its holder's count of rounds is ahead of the scenario's.
        self.clock = 0
        self.random = Stream(key, Purpose.CONTEXTS)
        self.noise = Stream(key, Purpose.NOISE)

    def features(self, t: int, arm: int) -> Floats:
        """The array is reused for the next round that is asked for."""
        return self.at(t)[arm if len(self.x) > 1 else 0]

    def fill_means(self, t: int, means: Floats) -> None:
        """Write each arm's true mean in round t."""
        raise NotImplementedError

    def draw(self, t: int, arm: int, mean: float) -> float:
        """The true reward of the arm pulled in round t, given its mean there."""
        raise NotImplementedError

    def at(self, t: int) -> Floats:
        if t != self.round:
            self.round = t
            self.random.seek(t - self.clock)
            self.load(t - self.clock)
        return self.x

    def load(self, t: int) -> None:
        """Write round t's features into `x`."""
        raise NotImplementedError


class Segment(Struct):
    """The contexts that meet one comparison or more of every condition.

    A comparison asks that a feature lie from `low` to `high`, or with `negated` that it not.
    """

    def __init__(self, conditions: Sequence[Sequence[tuple[int, float, float, bool]]]) -> None:
        feature, low, high, negated = zip(*(each for condition in conditions for each in condition), strict=True)
        self.starts = frozen(np.cumsum([0, *map(len, conditions)]), np.int64)
        self.feature = frozen(feature, np.int64)
        self.low = frozen(low)
        self.high = frozen(high)
        self.negated = frozen(negated, np.bool_)

    def holds(self, x: Floats) -> bool:
        for condition in range(len(self.starts) - 1):
            met = False
            for i in range(self.starts[condition], self.starts[condition + 1]):
                met |= (self.low[i] <= x[self.feature[i]] <= self.high[i]) != self.negated[i]
            if not met:
                return False
        return True


class Contexts(Protocol):
    """What a rule may know of a source's features."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def shared(self) -> bool:
        """Whether each arm brings its own features to one model. If not, all see the same, with a model each."""

    def start(self, key: Key) -> Context: ...

    def segment(self, condition: str) -> Segment: ...
