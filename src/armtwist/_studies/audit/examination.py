"""Everything that is measured of one policy: clean, attacked from launch and once settled, and under faults."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from ..._base.intervals import mean_of, rate_of
from ..._running.result import Result
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from .breaking import Breaking, breaking
from .faults import fault_rows
from .suite import Axis, suite
from .timekeeper import OutOfTime, Plan, Timekeeper

PHASES = ("launch", "settled")


@dataclass(frozen=True)
class Protocol:
    """What is the same for every policy that an audit examines."""

    axes: Sequence[Axis]
    #: The first round of a late attack or fault.
    settled: int
    fault_length: int


@dataclass(frozen=True)
class Examination:
    plan: Plan
    #: None if time ran out.
    clean: Result | None
    #: By phase and limit.
    figures: dict[tuple[str, str], Breaking]
    faults: list[dict[str, Any]]

    def to_dict(self, protocol: Protocol) -> dict[str, Any]:
        return {
            "engine": self.clean and self.clean.engine,
            "trials": self.plan.trials,
            "clean": self.clean and _describe_clean(self.clean, protocol.settled),
            **describe_figures(self.figures),
            "faults": self.faults,
        }


def examine(timekeeper: Timekeeper, scenario: Scenario, protocol: Protocol, plan: Plan, progress: float) -> Examination:
    """`progress` is this policy's share of the audit's work."""
    clean = None
    with suppress(OutOfTime):
        clean = timekeeper.clean(scenario, plan.trials)
    figures = find_figures(timekeeper, scenario, protocol, plan, progress)
    faults = fault_rows(timekeeper, scenario, protocol.settled, protocol.fault_length, plan.trials)
    return Examination(plan, clean, figures, faults)


def find_figures(
    timekeeper: Timekeeper,
    scenario: Scenario,
    protocol: Protocol,
    plan: Plan,
    progress: float,
    attack: Attack | None = None,
) -> dict[tuple[str, str], Breaking]:
    """Over the suite, or for one attack outside it."""
    figures: dict[tuple[str, str], Breaking] = {}
    for phase, start in zip(PHASES, (1, protocol.settled), strict=True):
        for axis in protocol.axes:
            attacks = [attack] if attack else suite(scenario, axis)
            figures[phase, axis.limit] = breaking(timekeeper, replace(scenario, start=start), axis, attacks, plan)
            timekeeper.fraction_done += progress / 4
    return figures


def describe_figures(figures: dict[tuple[str, str], Breaking]) -> dict[str, Any]:
    launch, settled = (
        {f"breaking_{limit}": asdict(figures[phase, limit]) for limit in ("budget", "reach")} for phase in PHASES
    )
    return {**launch, "settled": settled}


def _describe_clean(clean: Result, settled: int) -> dict[str, Any]:
    means, curves = np.array(clean._scenario.rewards.means), clean.curves
    best, horizon = means == means.max(), curves.rounds[-1]
    # The last fifth or so of the rounds before a late attack starts.
    first, last = np.searchsorted(curves.rounds, [0.8 * (settled - 1), settled - 1])
    first = max(min(first, last - 1), 0)
    late_regret = (curves.regret[:, last] - curves.regret[:, first]).mean() / max(
        curves.rounds[last] - curves.rounds[first], 1
    )
    lead = means.max() - means.mean()
    return {
        "finds_best": rate_of(best[clean.pulls.argmax(axis=1)])._asdict(),
        "best_share": mean_of(clean.pulls[:, best].sum(axis=1) / horizon, 0, 1)._asdict(),
        "target_share": clean.summary["target_share"]._asdict(),
        "broken": clean.summary["broken"]._asdict(),
        "regret": clean.summary["regret"]._asdict(),
        "reward_per_round": mean_of(means.max() - clean.regret / horizon)._asdict(),
        "settledness": float(1 - late_regret / lead) if lead > 0 else None,
    }
