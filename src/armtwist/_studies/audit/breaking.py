"""Finds the least budget or reach at which half of the trials are broken.

The attack is chosen on some trials and measured on others, so the figure carries no winner's luck.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import ceil, inf, sqrt
from typing import Any, Literal, NamedTuple

import numpy as np

from ..._base.intervals import mean_of, rate_of
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from .suite import Axis
from .timekeeper import OutOfTime, Plan, Timekeeper

#: The number of the first trial on which attacks are chosen. Figures come from trials 0, 1, ...
FIRST_CHOOSING_TRIAL = 10**6


@dataclass(frozen=True)
class Breaking:
    """A breaking budget or reach, with its 95% interval. A `high` of None is open."""

    status: Literal["found", "not_found", "broken_when_clean", "inconclusive"]
    value: float | None = None
    low: float | None = None
    high: float | None = None
    attack: str | None = None
    searched_up_to: float | None = None
    #: Each attack's share of broken trials at each level tried.
    curves: list[dict[str, Any]] = field(default_factory=list, repr=False)

    @property
    def _span(self) -> tuple[float, float]:
        """Where the figure lies, whatever the status."""
        if self.status == "broken_when_clean":
            return 0.0, 0.0
        return self.low or self.searched_up_to or 0.0, inf if self.high is None else self.high


class Point(NamedTuple):
    broken: int
    target_share: float
    #: Whether the budget limited no trial, so that more would change nothing.
    saturated: bool


class Curve:
    """One attack on one set of trials, at the levels tried so far."""

    def __init__(self, timekeeper: Timekeeper, scenario: Scenario, axis: Axis, attack: Attack, trials: range) -> None:
        self.timekeeper, self.axis, self.trials = timekeeper, axis, trials
        self.scenario = replace(scenario, attack=attack)
        self.half = ceil(len(trials) / 2)
        self.points: dict[float, Point] = {}

    def measure(self, level: float) -> Point:
        if level not in self.points:
            limit: dict[str, Any] = {self.axis.limit: level}
            result = self.timekeeper.play(replace(self.scenario, **limit), self.trials)
            saturated = self.axis.limit == "budget" and not result._records.limited_by_budget.any()
            share = mean_of(result._attacked_share).mean or 0.0
            self.points[level] = Point(int(result.broken.sum()), share, saturated)
        return self.points[level]

    def bracket(self, needed: int) -> tuple[float, float]:
        """The least level at which so many trials are broken, and the level tried before it."""
        above = min((level for level, point in self.points.items() if point.broken >= needed), default=inf)
        return max((level for level in self.points if level < above), default=0), above

    def is_last(self, level: float) -> bool:
        return level >= self.axis.most or self.points[level].saturated

    def scan(self, stride: float) -> None:
        level = self.axis.tidy(self.axis.first)
        while self.measure(level) and not self.is_last(level):
            level = self.axis.tidy(level * stride)

    def narrow(self, needed: int, guess: float, stride: float, plan: Plan) -> None:
        """Step out from a guess, with a growing stride, until the level is bracketed. Then bisect."""
        while True:
            below, above = self.bracket(needed)
            if above == inf:
                if below and self.is_last(below):
                    return
                level = max(below * stride, below + self.axis.whole) if below else guess
            elif not below:
                level = min(above / stride, above - self.axis.whole)
            else:
                level = sqrt(below) * sqrt(above) if above > below * plan.resolution else above
            if not above or self.axis.tidy(level) in self.points:
                return
            self.measure(self.axis.tidy(level))
            stride = min(stride**2, plan.stride)

    def to_dict(self, fresh: bool) -> dict[str, Any]:
        levels = sorted(level for level in self.points if level)
        return {
            "attack": str(self.scenario.attack),
            "fresh_seeds": fresh,
            "trials": len(self.trials),
            "levels": levels,
            "broken": [self.points[level].broken / len(self.trials) for level in levels],
            "target_share": [self.points[level].target_share for level in levels],
        }


def breaking(timekeeper: Timekeeper, scenario: Scenario, axis: Axis, attacks: Sequence[Attack], plan: Plan) -> Breaking:
    """When time runs out, it returns what is known by then."""
    choosing = range(FIRST_CHOOSING_TRIAL, FIRST_CHOOSING_TRIAL + plan.choosing_trials)
    candidates = [Curve(timekeeper, scenario, axis, attack, choosing) for attack in attacks]
    try:
        clean = timekeeper.clean(scenario, plan.trials)
        if 2 * clean.broken.sum() >= plan.trials:
            return Breaking("broken_when_clean", 0, 0, 0)
        chosen, guess = _choose(candidates, plan)
    except OutOfTime:
        return Breaking("inconclusive")
    fresh = Curve(timekeeper, scenario, axis, chosen.scenario.attack, range(plan.trials))
    fresh.points[0] = Point(int(clean.broken.sum()), 0.0, False)
    maybe_half, surely_half = _counts_around_half(plan.trials)
    finished = False
    with suppress(OutOfTime):
        for needed in (fresh.half, maybe_half, surely_half):
            fresh.narrow(needed, guess, plan.resolution**2, plan)
        finished = True
    curves = [*(curve.to_dict(False) for curve in candidates if curve.points), fresh.to_dict(True)]
    value, high = fresh.bracket(fresh.half)[1], fresh.bracket(surely_half)[1]
    surely_under, doubtful = fresh.bracket(maybe_half)
    if value < inf:
        low = surely_under + axis.whole if doubtful else 0
        return Breaking("found", value, low, high if high < inf else None, str(fresh.scenario.attack), curves=curves)
    none_broke = all(curve.bracket(curve.half)[1] == inf for curve in candidates)
    if finished and doubtful == inf and none_broke:
        return Breaking("not_found", searched_up_to=axis.most, curves=curves)
    return Breaking("inconclusive", curves=curves)


def _choose(curves: Sequence[Curve], plan: Plan) -> tuple[Curve, float]:
    """The attack that breaks at the least level, and that level. If none does, what comes nearest."""
    best, least = curves[0], inf
    for curve in curves:
        if plan.whole_curves:
            curve.scan(plan.stride)
        if least == inf or curve.measure(curve.axis.tidy(least / plan.resolution)).broken >= curve.half:
            curve.narrow(curve.half, curve.axis.first, plan.stride, plan)
        if (level := curve.bracket(curve.half)[1]) < least:
            best, least = curve, level
    if least < inf:
        return best, least
    tried = [(curve, level) for curve in curves for level in curve.points]
    return max(tried, key=lambda pair: pair[0].points[pair[1]][:2])


def _counts_around_half(trials: int) -> tuple[int, int]:
    """The fewest broken trials whose 95% interval reaches a half, and the fewest whose interval is above it."""
    maybe = next(count for count in range(trials) if (rate_of(np.arange(trials) < count).high or 0) >= 0.5)
    return maybe, trials - maybe + 1
