"""Puts the proven floor under a figure that was found, once the figure's own trials have failed to contradict it."""

from dataclasses import replace

import numpy as np

from ..._base.contradiction import Contradiction, check_mean_at_most
from ..._running.sharing import OutOfTime
from ..._scenario.scenario import Scenario
from ...theory._floor import Floor
from ...theory._proven import BEATEN
from ..planner import NO_TIME
from .figure import Breaking
from .question import MARGIN
from .simulator import Simulator

NO_BOUND_ON_REACH = "no bound is known for it"


def with_floor(figure: Breaking, simulator: Simulator, scenario: Scenario, most: float, trials: int) -> Breaking:
    if figure.limit == "reach":
        return figure.unproven(NO_BOUND_ON_REACH)
    try:
        floor = simulator.floor(scenario, figure.limit, most, trials)
    except OutOfTime:
        return figure.unproven(NO_TIME)
    if floor.value is None:
        return figure.unproven(floor.reason)
    if _is_beaten(figure, floor):
        simulator.beaten.add(scenario.learner)
        return figure.unproven(BEATEN)
    if floor.loosened_by and floor.value < (most if figure.value is None else figure.value / MARGIN):
        # A gate passes only by proof where there is one, so a loose one would keep a good defence from passing.
        return figure.unproven(f"no bound comes close behind the guard {floor.loosened_by}")
    # A figure is a median of few trials, which chance can put a little under a close floor.
    value = floor.value if figure.value is None else min(floor.value, figure.value)
    proof = replace(figure.unproven(None), proven=value, proven_curve=floor.curve)
    return replace(proof, assumes_monotone=floor.assumes_monotone)


def _is_beaten(figure: Breaking, floor: Floor) -> bool:
    """Whether the figure's interval lies under the floor. Beyond all chance, only a user's learner can excuse that."""
    try:
        _check_fresh_trials(figure, floor.value or 0)
    except Contradiction:
        if not floor.assumes_monotone:
            raise
        return True
    return figure.span[1] < (floor.value or 0)


def _check_fresh_trials(figure: Breaking, floor: float) -> None:
    for curve in (each for each in figure.curves if each.fresh_seeds):
        shares = (share for level, share in zip(curve.levels, curve.broken, strict=True) if level < floor)
        broken = np.arange(curve.trials) < round(curve.trials * max(shares, default=0))
        check_mean_at_most(0.5, broken, "the share of trials broken under the proven floor")
