"""Gathers evidence on every arm before the learner decides anything."""

from .._base.parameters import PositiveCount
from ._guard import Guard


class Warmup(Guard):
    """Cycles through the arms from the `first` one. No other guard overrides these pulls."""

    name = "warmup"
    rule = "each arm is pulled this many times first"
    shortcuts = ("batch",)

    pulls: PositiveCount = 100

    def warming_up(self, t: int) -> bool:
        return (t - 1) // self.n_arms < self.pulls

    def select(self, t: int) -> int:
        return self.opening.arm(t) if self.warming_up(t) else self.inner.select(t)
