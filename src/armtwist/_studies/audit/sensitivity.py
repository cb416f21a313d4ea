"""How far the breaking figures move across the means that a log leaves plausible."""

from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from ..._scenario.catalogue import component
from ..._scenario.scenario import Scenario
from .breaking import Curve
from .examination import Examination, Protocol
from .timekeeper import BRIEF_PLANS, OutOfTime, Timekeeper

_DRAWS = 12


def sensitivity(timekeeper: Timekeeper, scenario: Scenario, protocol: Protocol, base: Examination) -> dict[str, Any]:
    """The attacks chosen from launch, searched again on each of a few draws of the means.

    A value is 0 where the target wins uncorrupted, and None where the attack never broke the policy.
    """
    found = [(axis, figure) for axis in protocol.axes if (figure := base.figures["launch", axis.limit]).attack]
    if not found:
        return {"status": "not_run", "reason": "no attack was found on the log's own means"}
    random = np.random.default_rng(scenario.seed)
    values: dict[str, list[float | None]] = {f"breaking_{axis.limit}": [] for axis, _ in found}
    try:
        if not (plan := timekeeper.fitting_plan(BRIEF_PLANS, scenario, share=0.25)):
            raise OutOfTime
        trials = range(2 * plan.choosing_trials)
        for _ in range(_DRAWS):
            plausible = replace(scenario, rewards=scenario.rewards._plausible(random))
            for axis, figure in found:
                curve = Curve(timekeeper, plausible, axis, component("attack", figure.attack or ""), trials)
                curve.measure(0)
                curve.narrow(curve.half, figure.value or axis.first, 1.5, plan)
                level = curve.bracket(curve.half)[1]
                values[f"breaking_{axis.limit}"].append(level if level < inf else None)
    except OutOfTime:
        return {"status": "not_run", "reason": "it does not fit in the time limit"}
    return {"status": "run", "draws": _DRAWS, "trials": len(trials), **values}
