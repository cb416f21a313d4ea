"""Measures a chosen attack on fresh trials."""

from contextlib import suppress
from dataclasses import replace
from functools import cache
from math import inf

import numpy as np

from ...._base.intervals import rate_of
from ...._engines import approximations
from ...._running.result import Result
from ...._running.sharing import OutOfTime
from ...search import in_words
from ..effort import Effort
from ..timekeeper import Timekeeper
from .axes import Axis
from .curve import Curve, Point
from .descent import Lead
from .figure import Breaking, Record, missing, record


def measure(timekeeper: Timekeeper, clean: Result, axis: Axis, lead: Lead, effort: Effort) -> Record:
    """For the scenario and the trials of the clean run. When time runs out, it returns what is known by then."""
    scenario, trials = clean._scenario, len(clean.regret)
    fresh = Curve(timekeeper, scenario, axis, lead.attack, range(trials))
    fresh.points[0] = Point.of(clean)
    maybe_half, surely_half = counts_around_half(trials)
    finished = False
    with suppress(OutOfTime):
        for needed in (fresh.half, maybe_half, surely_half):
            fresh.narrow(needed, lead.level, effort.resolution**2, effort.resolution)
        finished = True
    curves = [*(curve.to_dict(False) for curve in lead.curves), fresh.to_dict(True)]
    details = {"trials": trials, "finished": finished, "tuned": lead.tuned, "still_improving": lead.still_improving}
    surely_under, doubtful = fresh.bracket(maybe_half)
    if (value := fresh.level) < inf:
        point, high = fresh.points[value], fresh.bracket(surely_half)[1]
        attacked = replace(scenario, attack=lead.attack, **axis.options(value))
        low = surely_under + axis.whole if doubtful else 0
        return record(
            Breaking("found", value, low, high if high < inf else None, str(lead.attack), curves=curves),
            **details,
            engine=point.engine,
            broken=point.broken / trials,
            attack_in_words=in_words(lead.attack, attacked),
            blind_won=lead.blind_won,
            approximations=[each.message for each in approximations(attacked, point.engine)],
            records=point.records,
            reward_lost=point.regret - float(clean.regret.mean()),
        )
    if not finished:
        return missing() | {"curves": curves}
    if any(point.diverged for point in fresh.points.values()):
        reason = "the attack asked for changes beyond the floating-point range"
        return record(Breaking("inconclusive", curves=curves), **details, reason=reason)
    if doubtful < inf or lead.level < inf:
        floor = lead.floor or lead.level
        reason = "even the strongest attack broke only about half of the trials"
        return record(
            Breaking("inconclusive", low=min(floor, surely_under) if floor < inf else None, curves=curves),
            **details,
            reason=reason,
        )
    return record(Breaking("not_found", searched_up_to=axis.most, curves=curves), **details)


@cache
def counts_around_half(trials: int) -> tuple[int, int]:
    """The fewest broken trials whose 95% interval reaches a half, and the fewest whose interval is above it."""
    maybe = next(count for count in range(trials) if (rate_of(np.arange(trials) < count).high or 0) >= 0.5)
    return maybe, trials - maybe + 1
