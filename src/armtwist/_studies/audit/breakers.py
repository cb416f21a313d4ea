"""Looks for the levels at which a circuit breaker trips, just under which an attack may do what it cannot above.

Bisection takes it that an attack does no less when it may spend more. A breaker undoes that, and an attacker can always
spend less. A tripped breaker looks like an attack too weak to matter, and so does a greedy policy just short of being
broken. So nothing that is seen at one level rules out another, and every rung of a ladder is played.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import ceil, inf, log, sqrt
from statistics import median_high
from typing import NamedTuple

from ..._rules.names import is_built_in
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from ..search.starts import guesses
from .curve import Axis, Curve, Point
from .effort import FigureEffort
from .figure import Breaking
from .finder import FIRST_CHOOSING_TRIAL, BestAttack, for_choosing
from .simulator import Simulator

#: The factor between two rungs, and that to which a fall between them is bisected.
_STEP, _EDGE = 1.1, 1.01
#: The target's share falls if it loses this part of the share that breaks a trial.
_FALL = 0.25
_GUESSES, _TRIALS_PER_RUNG, _WORTH_TUNING = 6, 2, 2
#: A bisection that broke about half of the trials, and never more, may have stepped over a peak within this factor.
_STEPPED_OVER = 1.5


class Peak(NamedTuple):
    """A level at which an attack breaks the policy, or does clearly more than just above it."""

    attack: Attack
    level: float
    breaks: bool
    target_share: float


def may_have_breaker(scenario: Scenario) -> bool:
    """Whether a user wrote any part of the policy."""
    return scenario.learner._is_plain or not all(map(is_built_in, (scenario.learner, *scenario.guards)))


def top_of_ladder(figure: Breaking) -> float:
    """The level under which a peak would change the figure."""
    return figure.span[0] * (_STEPPED_OVER if figure.status == "inconclusive" else 1)


def attacks_for_ladder(scenario: Scenario, axis: Axis, effort: FigureEffort, best: BestAttack) -> list[Attack]:
    """The best attack and the first guesses, since a search behind a tripped breaker ranks attacks by chance."""
    most = _GUESSES if effort.evaluations else _GUESSES // 2
    first = guesses(axis.at(scenario, axis.tidy(axis.first)), "broken", False, most)
    return list(dict.fromkeys([best.attack, *first]))


def find_peaks(
    simulator: Simulator, scenario: Scenario, axis: Axis, effort: FigureEffort, attacks: Sequence[Attack]
) -> list[Peak]:
    """The peaks that break the policy, and then a few that tuning may make do so. The strongest come first."""
    scenario, rungs = for_choosing(scenario), _rungs(axis, max(_STEP, effort.resolution))
    choosing = range(FIRST_CHOOSING_TRIAL, FIRST_CHOOSING_TRIAL + effort.choosing_trials)
    # Each attack has trials of its own, so that one hard trial hides no window. Plain Python is slow, and relies on it.
    few = 1 if scenario.is_plain_python and len(attacks) > 1 else _TRIALS_PER_RUNG
    peaks: list[Peak] = []
    for place, attack in enumerate(attacks):
        first = choosing.stop + place * few
        ladder = Curve(simulator, scenario, axis, attack, range(first, first + few))
        cheapest = min((peak.level for peak in peaks if peak.breaks), default=inf)
        _climb(ladder, [level for level in rungs if level <= cheapest])
        peaks += _confirmed(ladder, Curve(simulator, scenario, axis, attack, choosing))
    strongest: dict[float, Peak] = {}
    for peak in sorted(peaks, key=lambda each: (not each.breaks, -each.target_share)):
        strongest.setdefault(peak.level, peak)
    return [peak for rank, peak in enumerate(strongest.values()) if peak.breaks or rank < _WORTH_TUNING]


def _rungs(axis: Axis, step: float) -> list[float]:
    """They are counted from the bottom, so that both modes of a gate play the same ones."""
    count = ceil(log(axis.most / axis.least, step))
    return sorted({axis.tidy(axis.least * step**rung) for rung in range(count + 1)})


def _climb(ladder: Curve, rungs: Sequence[float]) -> None:
    """Play each rung, and then bisect each fall, since an attack does the most just under a breaker's limit."""
    while rungs:
        ladder.measure_each(rungs)
        middles = (ladder.axis.tidy(sqrt(low) * sqrt(high)) for low, high in _falls(ladder) if high > _EDGE * low)
        rungs = [level for level in middles if level not in ladder.points]


def _confirmed(ladder: Curve, curve: Curve) -> Iterator[Peak]:
    """Play more trials at each fall, and amid the rungs that broke, as a breaker that acts by degrees shows no fall."""
    broke = [level for level, point in ladder.points.items() if point.broken]
    middle = [(median_high(broke),) * 2] if broke else []
    for low, high in sorted([*_falls(ladder), *middle]):
        point = curve.measure(low)
        breaks = point.broken >= curve.half
        if breaks or _is_fall(curve, point, curve.measure(high)):
            yield Peak(curve.attack, low, breaks, point.target_share)


def _falls(curve: Curve) -> list[tuple[float, float]]:
    """The neighbouring levels between which the target's share falls."""
    neighbours = pairwise(sorted(curve.points))
    return [(low, high) for low, high in neighbours if _is_fall(curve, curve.points[low], curve.points[high])]


def _is_fall(curve: Curve, before: Point, after: Point) -> bool:
    lost_share = (before.target_share - after.target_share) / curve.scenario.share
    return max(lost_share, (before.broken - after.broken) / len(curve.trials)) > _FALL
