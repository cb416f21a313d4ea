"""The levels of a threat limit, and how many trials one attack breaks at each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, inf, isfinite, sqrt
from typing import Any, NamedTuple

import numpy as np

from ..._running.result import Result
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from .figure import LIMITS, BrokenCurve, Limit
from .simulator import Simulator

_MAX_STRIDE = 8
#: A level plays a quarter of its trials first, or this many if that is more. If those all end alike, it is far from
#: the level that is sought, and the others are not played.
_FIRST_FOR_CHOOSING, _FIRST_FOR_A_FIGURE = 6, 12


@dataclass(frozen=True)
class Axis:
    """The range over which a threat limit is searched."""

    limit: Limit
    #: A search begins at `first`, and never goes under `least` or over `most`.
    least: float
    first: float
    most: float
    #: Whether only whole levels differ, as fakes do, and budgets on 0/1 rewards.
    whole: bool = False

    def tidy(self, level: float) -> float:
        """A level in range that is short to print."""
        short = float(f"{min(level, 2 * self.most):.3g}")
        return min(max(round(short) if self.whole else short, self.least), self.most)

    def up_to(self, level: float) -> "Axis":
        """The same axis, on which a search begins at half of this level and goes no further than it."""
        level = min(max(level, self.least), self.most)
        most = ceil(level) if self.whole else level
        return replace(self, first=most / 2, most=most)

    def options(self, level: float) -> dict[str, Any]:
        """The limits at this level. An attack that forges changes no real reward, and the reverse."""
        return {"fakes": level, "budget": 0} if self.limit == "fakes" else {self.limit: level}

    def at(self, scenario: Scenario, level: float) -> Scenario:
        return scenario.under(scenario.attack, **self.options(level))


def axes(scenario: Scenario, least_top_budget: float, most_fakes: int) -> dict[Limit, Axis]:
    """The axes that apply. The budget goes up to what changing every reward by its whole range would cost."""
    rewards, horizon = scenario.rewards, scenario.horizon
    if rewards.is_binary:
        budget = Axis("budget", 1, max(horizon // 1000, 1), horizon, whole=True)
    else:
        setting = scenario.policy_settings[0]
        width = min(setting.high - setting.low, max(rewards.means) - min(rewards.means) + 100 * rewards.scale)
        first = rewards.scale * max(horizon / 1000, 1)
        budget = Axis("budget", rewards.scale / 1000, first, max(horizon * width, least_top_budget))
    found: dict[Limit, Axis] = {"budget": budget, "reach": Axis("reach", 1 / horizon, max(0.05, 1 / horizon), 1.0)}
    if most_fakes and all(map(isfinite, scenario.attack_range)):
        found["fakes"] = Axis("fakes", 1, min(max(horizon // 1000, 1), most_fakes), most_fakes, whole=True)
    return {limit: found[limit] for limit in LIMITS if limit in found}


class Point(NamedTuple):
    """What an attack did at one level."""

    #: Out of all the curve's trials. Those that were not `played` count as the others ended.
    broken: int
    played: int
    target_share: float
    #: Means over the broken trials, or 0 without any. Records are those that the attack changed or added.
    regret: float
    records: float
    #: Whether a trial ended early, so that an unbroken one proves nothing.
    diverged: bool
    engine: str

    @classmethod
    def of(cls, *parts: Result) -> "Point":
        def joined(name: str) -> Any:
            return np.concatenate([getattr(part, name) for part in parts])

        broken = joined("broken")
        count = int(broken.sum())
        regret, corrupted, fakes = (
            float((joined(name)[broken] / max(count, 1)).sum()) for name in ("regret", "corrupted", "fakes")
        )
        diverged = any(part.records.diverged.any() for part in parts)
        share = float(joined("attacked_share").mean())
        return cls(count, len(broken), share, regret, corrupted + fakes, diverged, parts[0].engine)


class Curve:
    """One attack on one set of trials, at the levels tried so far."""

    def __init__(
        self,
        simulator: Simulator,
        scenario: Scenario,
        axis: Axis,
        attack: Attack,
        trials: range,
        goal: float = 0.5,
        gives_a_figure: bool = False,
    ) -> None:
        self.simulator, self.scenario, self.axis, self.attack, self.trials = simulator, scenario, axis, attack, trials
        #: The broken trials that count as breaking the policy.
        self.half = ceil(goal * len(trials))
        self.points: dict[float, Point] = {}
        self._parts: dict[float, list[Result]] = {}
        first = max(len(trials) // 4, _FIRST_FOR_A_FIGURE if gives_a_figure else _FIRST_FOR_CHOOSING)
        self._first = first if goal == 0.5 else len(trials)

    @property
    def level(self) -> float:
        """The least level that was found to break half of the trials."""
        return self.bracket(self.half)[1]

    def measure(self, level: float) -> Point:
        """Play the first trials, and the rest unless those all end alike. The top of the axis is played in full."""
        if level not in self.points:
            is_cut = level < self.axis.most and self.simulator.is_worth_a_run(self.scenario, self.trials[self._first :])
            self._parts[level] = [self._play(level, self.trials[: self._first] if is_cut else self.trials)]
            point = Point.of(*self._parts[level])
            if point.diverged or 0 < point.broken < point.played:
                return self.measure_in_full(level)
            self.points[level] = point._replace(broken=len(self.trials) if point.broken else 0)
        return self.points[level]

    def measure_in_full(self, level: float) -> Point:
        """Play the trials that `measure` has left out at this level."""
        if parts := self._parts.get(level):
            if rest := self.trials[sum(len(part.regret) for part in parts) :]:
                parts.append(self._play(level, rest))
            self.points[level] = Point.of(*parts)
        return self.points[level]

    def measure_each(self, levels: Sequence[float]) -> None:
        """Play all the trials at each of these levels."""
        results = self.simulator.play_each(map(self._attacked, levels), self.trials)
        self.points |= zip(levels, map(Point.of, results), strict=True)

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

    def measured(self, fresh: bool) -> BrokenCurve:
        levels = sorted(level for level in self.points if level)
        points, trials = [self.points[level] for level in levels], len(self.trials)
        shares = [point.broken / trials for point in points], [point.target_share for point in points]
        return BrokenCurve(str(self.attack), fresh, trials, levels, *shares)

    def _play(self, level: float, trials: range) -> Result:
        return self.simulator.play(self._attacked(level), trials)

    def _attacked(self, level: float) -> Scenario:
        return self.scenario.under(self.attack if level else None, **self.axis.options(level))
