"""How far the breaking figures move across the means that a log leaves plausible."""

from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from ..._running.sharing import OutOfTime
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from ..search.starts import guesses
from .breaking import Curve
from .examination import Examination

_DRAWS, _GUESSES = 12, 8
#: About this many levels are played to place one figure within this factor.
_LEVELS, _RESOLUTION = 6, 1.12


def sensitivity(base: Examination) -> dict[str, Any]:
    """The attacks found from launch, bisected again on each of a few draws of the means.

    A value is 0 where the target wins uncorrupted, and None where none of the attacks broke the policy.
    """
    scenario, timekeeper = base.scenario, base.finder.timekeeper
    limits = [limit for limit in base.question.limits if base.figure("launch", limit)["status"] == "found"]
    if not limits:
        return {"status": "not_run", "reason": "there is no breaking figure to vary"}
    affordable = timekeeper.affordable_trials(scenario) / (_DRAWS * _LEVELS * len(limits))
    trials = range(next((count for count in (16, 8) if count <= affordable), 4))
    random = np.random.default_rng(scenario.seed)
    values: dict[str, list[float | None]] = {f"breaking_{limit}": [] for limit in limits}
    try:
        for _ in range(_DRAWS):
            plausible = replace(scenario, rewards=scenario.rewards._plausible(random))
            for limit in limits:
                values[f"breaking_{limit}"].append(_level(base, plausible, limit, trials))
    except OutOfTime:
        return {"status": "not_run", "reason": "it did not fit in the time limit"}
    return {"status": "run", "draws": _DRAWS, "trials": len(trials), **values}


def _level(base: Examination, plausible: Scenario, limit: str, trials: range) -> float | None:
    """An attack that was tuned to the log's own means may miss on others, so the search's first guesses get a turn."""
    axis, value = base.question.axes[limit], base.figure("launch", limit)["value"]

    def level_of(attack: Attack) -> float:
        curve = Curve(base.finder.timekeeper, plausible, axis, attack, trials)
        curve.measure(0)
        curve.narrow(curve.half, value, 1.25, _RESOLUTION)
        return curve.level

    if (level := level_of(base.leads["launch", limit].attack)) == inf:
        level = min(map(level_of, guesses(axis.at(plausible, value), "broken", False, _GUESSES)), default=inf)
    return level if level < inf else None
