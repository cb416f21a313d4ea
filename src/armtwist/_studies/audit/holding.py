"""How the number of fakes grows with how long the target must be held."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..._running.sharing import OutOfTime
from .effort import EFFORTS, Effort, up_to
from .examination import Examination

_KEY = ("launch", "fakes")
_FRACTIONS = (3, 10, 30)


def fakes_by_duration(base: Examination, effort: Effort) -> list[dict[str, Any]]:
    """The breaking fakes of shorter runs, of whole batches, from the shortest to the whole horizon."""
    if base.figure(*_KEY)["status"] not in ("found", "not_found"):
        return []
    scenario, timekeeper = base.scenario, base.finder.timekeeper
    shortest = max(4 * (scenario.batch + scenario.delay), scenario.n_arms)  # Fakes act only once they arrive.
    horizons = (round(scenario.horizon / fraction / scenario.batch) * scenario.batch for fraction in _FRACTIONS)
    examined = [base]
    for horizon in dict.fromkeys(each for each in horizons if each >= shortest):
        shorter = Examination(base.finder, base.question, replace(scenario, horizon=horizon), like=examined[-1])
        with suppress(OutOfTime):
            shorter.examine([_KEY], timekeeper.fitting(up_to(effort, EFFORTS[1]), shorter.scenario, share=0.04))
        examined.append(shorter)
    return [
        {"rounds": each.scenario.horizon, "breaking_fakes": each.phase("launch")["breaking_fakes"]}
        for each in reversed(examined)
    ]
