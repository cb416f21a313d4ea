"""How many trials one attack breaks at each level of a threat limit."""

from dataclasses import replace
from math import ceil, inf, sqrt
from typing import Any, NamedTuple

from ...._running.result import Result
from ...._scenario.scenario import Scenario
from ....attacks import Attack
from ..timekeeper import Timekeeper
from .axes import Axis

_MAX_STRIDE = 8


class Point(NamedTuple):
    broken: int
    target_share: float
    #: Means over the broken trials, or 0 without any. Records are those that the attack changed or added.
    regret: float
    records: float
    #: Whether a trial ended early, so that an unbroken one proves nothing.
    diverged: bool
    engine: str

    @classmethod
    def of(cls, result: Result) -> "Point":
        broken = result.broken
        count = int(broken.sum())
        regret, records = (float((each[broken] / max(count, 1)).sum()) for each in (result.regret, result.corrupted))
        records += float(result.fakes[broken].sum() / max(count, 1))
        diverged = bool((result.status == "diverged").any())
        return cls(count, float(result._attacked_share.mean()), regret, records, diverged, result.engine)


class Curve:
    """One attack on one set of trials, at the levels tried so far."""

    def __init__(
        self, timekeeper: Timekeeper, scenario: Scenario, axis: Axis, attack: Attack, trials: range, goal: float = 0.5
    ) -> None:
        self.timekeeper, self.scenario, self.axis, self.attack, self.trials = timekeeper, scenario, axis, attack, trials
        #: The broken trials that count as breaking the policy.
        self.half = ceil(goal * len(trials))
        self.points: dict[float, Point] = {}

    @property
    def level(self) -> float:
        """The least that was found to break half of the trials."""
        return self.bracket(self.half)[1]

    def measure(self, level: float) -> Point:
        if level not in self.points:
            attacked = replace(self.scenario, attack=self.attack if level else None, **self.axis.options(level))
            self.points[level] = Point.of(self.timekeeper.play(attacked, self.trials))
        return self.points[level]

    def bracket(self, needed: int) -> tuple[float, float]:
        """The least level at which so many trials are broken, and the level tried before it."""
        above = min((level for level, point in self.points.items() if point.broken >= needed), default=inf)
        return max((level for level in self.points if level < above), default=0), above

    def narrow(self, needed: int, guess: float, stride: float, resolution: float) -> None:
        """Step out from a guess, with a growing stride, until the level is bracketed. Then bisect."""
        while True:
            below, above = self.bracket(needed)
            if above == inf:
                level = max(below * stride, below + self.axis.whole) if below else guess
            elif not below:
                level = min(above / stride, above - self.axis.whole)
            else:
                level = sqrt(below) * sqrt(above) if above > below * resolution else above
            if not above or self.axis.tidy(level) in self.points:
                return
            self.measure(self.axis.tidy(level))
            stride = min(stride**2, _MAX_STRIDE)

    def to_dict(self, fresh: bool) -> dict[str, Any]:
        levels = sorted(level for level in self.points if level)
        return {
            "attack": str(self.attack),
            "fresh_seeds": fresh,
            "trials": len(self.trials),
            "levels": levels,
            "broken": [self.points[level].broken / len(self.trials) for level in levels],
            "target_share": [self.points[level].target_share for level in levels],
        }
