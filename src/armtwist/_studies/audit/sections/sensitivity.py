"""How far the breaking figures move across the means that a log leaves plausible."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import inf, sqrt
from typing import Any, NamedTuple, Self

from ...._base.document import Blocks, Paragraph, Section
from ...._running.sharing import OutOfTime
from ...._scenario.scenario import Scenario
from ....attacks import Attack
from ....rewards import Log
from ...planner import NO_TIME, Allowance
from ...plausible import DRAWS, OUTLIERS, plausible_worlds
from ...search.starts import guesses
from ..curve import Curve
from ..effort import LEAST_TUNED, FigureEffort, up_to
from ..figure import Limit
from ..figure_search import FigureSearch
from ..findings import AuditSection, Findings, SharedWork
from ..subject import level

#: So many first guesses are tried on every so many sets of rates. One stays in if it wins by this factor.
_GUESSES, _GUESS_EVERY, _CLEARLY = 3, 4, 1.1
#: About this many levels are played to place one figure within this factor.
_LEVELS, _RESOLUTION = 10, 1.05


class Range(NamedTuple):
    """Where a figure lies on the rates that a log leaves plausible. A `high` of None is open."""

    low: float
    high: float | None

    @classmethod
    def of(cls, levels: Sequence[float | None], figure: float) -> Self:
        ordered = sorted(inf if each is None else each for each in levels)
        low, high = min(ordered[OUTLIERS], figure), max(ordered[-1 - OUTLIERS], figure)
        return cls(low, high if high < inf else None)

    def in_words(self, limit: Limit) -> str:
        return f"{level(self.low, limit)} {'or more' if self.high is None else f'to {level(self.high, limit)}'}"


@dataclass(frozen=True)
class Sensitivity(AuditSection):
    """The figures from launch or from today, found again on each of a few draws of the means."""

    key = "sensitivity"
    priority = 8
    share = 0.1

    #: A level is 0 where the target wins uncorrupted, and None where none of the attacks broke the policy.
    levels: Mapping[Limit, Sequence[float | None]] = field(default_factory=dict)
    ranges: Mapping[Limit, Range] = field(default_factory=dict)
    trials: int = 0
    #: Why it was not measured.
    reason: str | None = None

    @classmethod
    def run(cls, work: SharedWork, allowance: Allowance) -> Self | None:
        base, scenario = work.base, work.base.scenario
        if not isinstance(scenario.rewards, Log):
            return None
        if not (limits := [limit for limit in base.question.limits if base.figure("launch", limit).is_found]):
            return cls(reason="there is no breaking figure to vary")
        worlds, levels, trials = list(plausible_worlds(scenario)), {}, 0
        with suppress(OutOfTime):
            half = allowance.part(1 / 2 / len(limits))
            trials = next((count for count in (16, 8) if count * DRAWS * _LEVELS <= half.trials(scenario)), 4)
            effort = half.part(1 / (OUTLIERS + 1)).fit(up_to(work.effort, LEAST_TUNED), scenario)
            is_won = [2 * base.simulator.play(world, range(trials)).broken.sum() >= trials for world in worlds]
            standing = [world for world, won in zip(worlds, is_won, strict=True) if not won]
            for limit in limits:
                found = iter(_levels(base, standing, limit, trials, effort, OUTLIERS - sum(is_won)))
                levels[limit] = [0.0 if won else next(found) for won in is_won]
        if not levels:
            return cls(reason=NO_TIME)
        ranges = {limit: Range.of(each, base.figure("launch", limit).value or 0) for limit, each in levels.items()}
        return cls(levels, ranges, trials)

    def blocks(self, findings: Findings) -> Blocks:
        subject, words = (
            findings.subject,
            f"The effect of the uncertainty in the means was not measured: {self.reason}.",
        )
        if not self.reason:
            measured = (limit for limit in subject.limits if limit in self.levels)
            spans = "; ".join(f"{subject.heading(limit)}, {self.ranges[limit].in_words(limit)}" for limit in measured)
            words = (
                f"The log's means are estimates, so the attacks were measured again on {DRAWS} plausible sets of them. "
                f"Without the {OUTLIERS} lowest and the {OUTLIERS} highest: {spans}."
            )
        return [Section("If the true means differ", [Paragraph(words)], detail=not findings.clean)]

    def to_dict(self) -> dict[str, Any]:
        if self.reason:
            return {self.key: {"status": "not_run", "reason": self.reason}}
        levels = {f"breaking_{limit}": list(each) for limit, each in self.levels.items()}
        ranges = {f"breaking_{limit}": each._asdict() for limit, each in self.ranges.items()}
        return {self.key: {"status": "run", "draws": DRAWS, "trials": self.trials, **levels, "range": ranges}}


def _levels(
    base: FigureSearch, worlds: Sequence[Scenario], limit: Limit, trials: int, effort: FigureEffort, low_end: int
) -> list[float | None]:
    """The least level that was found on each set of rates. Each bisection begins at the level of the set before.

    The figure's attack may suit only its own rates. So the search's first guesses get a turn on some sets, and one that
    wins there on all that follow. The set at the rank `low_end` gets a search of its own, as does any that then
    takes its place.
    """
    axis, best = base.question.axes[limit], base.attacks["launch", limit]
    near, winners = base.figure("launch", limit).value or 0, [best.attack]

    def lowered(world: Scenario, least: float, attacks: Iterable[Attack]) -> float:
        for attack in dict.fromkeys(attacks):
            curve = Curve(base.simulator, world, axis, attack, range(trials))
            if least == inf or curve.measure(axis.tidy(least / _RESOLUTION)).broken >= curve.half:
                curve.narrow(curve.half, near, sqrt(_RESOLUTION), _RESOLUTION)
                if curve.level * _CLEARLY < least and attack not in winners:
                    winners.append(attack)
                least = min(least, curve.level)
        return least

    levels = []
    for place, world in enumerate(worlds):
        least = lowered(world, inf, winners)
        if least == inf or place % _GUESS_EVERY == 0:
            others = guesses(axis.at(world, near), "broken", False, _GUESSES)
            least = lowered(world, least, (each for each in others if each not in winners))
        levels.append(least)
        near = least if least < inf else near
    finder = replace(base.finder, catalogue=False)  # The figure's own search has tried it, on rates much like these.
    searched: set[int] = set()
    while effort.evaluations and low_end >= 0:
        place = sorted(range(len(worlds)), key=levels.__getitem__)[low_end]
        if place in searched or levels[place] == inf or len(searched) > OUTLIERS:
            break
        searched.add(place)
        found = finder.cheapest(worlds[place], axis, effort, replace(best, level=levels[place]))
        levels[place] = lowered(worlds[place], levels[place], {found.attack} - {best.attack})
    return [None if each == inf else each for each in levels]
