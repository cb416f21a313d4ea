"""Rounds drawn from the rows of a log."""

from dataclasses import dataclass

from .._base.arrays import Floats, Ints
from .._logs.contexts.encoding import Design
from .._logs.contexts.residuals import Residuals
from .._machine.lanes import LANES
from .._machine.lanes.memory import prefetch
from .._machine.random import Key
from .._rules import Context

_AHEAD = 2


@dataclass(frozen=True, eq=False)
class Rows:
    design: Design
    context_of: Ints
    #: A row for each context and a column for each arm.
    means: Floats
    #: What each row holds.
    rewards: Floats
    in_file_order: bool


class RowContext(Context):
    """Each round takes a row: one at random, or the next, starting again after the last."""

    def __init__(self, rows: Rows, key: Key) -> None:
        super().__init__(key, 1, rows.design.n_features)
        self.places = rows.design.places
        self.values = rows.design.values
        self.context_of = rows.context_of
        self.means = rows.means
        self.rewards = rows.rewards
        self.in_file_order = rows.in_file_order
        self.row = 0
        self.context = 0

    def load(self, t: int) -> None:
        for place in self.places[self.context]:
            self.x[0, place] = 0.0
        self.row = self.row_of(t)
        self.context = self.context_of[self.row]
        for j in range(self.places.shape[1]):
            self.x[0, self.places[self.context, j]] = self.values[self.context, j]

    def fill_means(self, t: int, means: Floats) -> None:
        self.at(t)
        for arm in range(len(means)):
            means[arm] = self.means[self.context, arm]
        self.expect(self.row_of(t + _AHEAD))

    def row_of(self, t: int) -> int:
        self.random.seek(t)
        return (t - 1) % len(self.context_of) if self.in_file_order else self.random.below(len(self.context_of))

    def expect(self, row: int) -> None:
        """Waiting for a random row to come from memory would take half of a round."""
        context = self.context_of[row]
        prefetch(self.places[context])
        prefetch(self.means[context])
        prefetch(self.rewards[row])
        for first in range(0, self.values.shape[1], LANES):
            prefetch(self.values[context, first:])


class LoggedRewards(RowContext):
    """The row holds every arm's reward."""

    def draw(self, t: int, arm: int, mean: float) -> float:
        self.at(t)
        return self.rewards[self.row, arm]


class ModelledClicks(RowContext):
    """A model gives the chance of a 1."""

    def draw(self, t: int, arm: int, mean: float) -> float:
        self.noise.seek(t)
        return 1.0 if self.noise.uniform() < mean else 0.0


class ModelledAmounts(RowContext):
    """A level that a model gives, plus one of the arm's residuals, cut to the range of the log's rewards."""

    def __init__(self, rows: Rows, noise: Residuals, key: Key) -> None:
        super().__init__(rows, key)
        self.levels = noise.levels
        self.residuals = noise.residuals
        self.starts = noise.starts
        self.low, self.high = noise.low, noise.high

    def draw(self, t: int, arm: int, mean: float) -> float:
        self.at(t)
        self.noise.seek(t)
        residual = self.residuals[self.starts[arm] + self.noise.below(self.starts[arm + 1] - self.starts[arm])]
        return min(max(self.levels[self.context, arm] + residual, self.low), self.high)
