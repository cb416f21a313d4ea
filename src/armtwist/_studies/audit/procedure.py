"""Puts an audit together, the most important figures first in case time runs out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from math import isfinite
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from ..._base.errors import BadInput
from ..._base.files import JSON_FORMAT
from ..._base.parameters import NonNegative, Positive, PositiveCount, checked
from ..._base.progress import progress_display
from ..._machine.random import STREAM_VERSION
from ..._options import ScenarioOptions, accepts
from ..._running.simulate import worker_count
from ..._scenario.catalogue import Spec, component
from ..._scenario.scenario import Scenario
from ...rewards import Log, Rewards
from ...theory._ucb import certified_cost
from .breaking import Breaking
from .defences import defence_rows
from .examination import Protocol, describe_figures, examine, find_figures
from .findings import Audit
from .flags import flags_of, is_repeatable
from .sensitivity import sensitivity
from .suite import SUITE_VERSION, axes, suite
from .timekeeper import PLANS, OutOfTime, Plan, Timekeeper, plan_for

_NOT_OPTIONS = ("attack", "trials", "budget", "reach", "stop", "detect")
_Trials = Annotated[PositiveCount, Field(ge=PLANS[-1].trials, le=10_000)]


@accepts(ScenarioOptions, without=_NOT_OPTIONS)
def audit(
    rewards: Rewards,
    learner: Spec | None = None,
    *,
    guards: Sequence[Spec] = (),
    attack: Spec | None = None,
    horizon: float | str = 50_000,
    batch: int = 500,
    start: int | None = None,
    fault_length: int | None = None,
    first: Literal["target", "random"] = "random",
    trials: int | None = None,
    require_budget: float | None = None,
    time_limit: float = 120,
    workers: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Audit:
    """Find what flips a policy, what faults cost it, and which defence is worth its price.

    The figures are attacks found, not a proof of safety. Arguments that `simulate` has mean the same.

    Args:
        rewards: A `rewards.Log`, or arms with given means.
        learner: By default beta-thompson on 0/1 rewards, and otherwise gaussian-thompson.
        attack: Your own attack, measured beside the suite.
        start: The first round of late attacks and faults. By default half of the horizon.
        fault_length: The rounds that a fault lasts. By default a twentieth of the horizon.
        trials: Fresh trials for each figure. By default as many as fit the time limit, up to 200.
        require_budget: `passed` says whether every breaking budget is surely at least this.
        time_limit: In seconds, compiling apart. A slow learner gets fewer trials and rows.
    """
    learner = learner or ("beta-thompson" if getattr(rewards, "is_binary", False) else "gaussian-thompson")
    options |= {"horizon": horizon, "batch": batch, "first": first}
    scenario = Scenario(rewards, learner, guards=guards, **options)
    own_attack = None if attack is None else replace(scenario, attack=component("attack", attack)).attack
    required = checked("require-budget", require_budget, NonNegative | None)
    protocol = _protocol(scenario, start, fault_length, required)
    time_limit, data = checked("time-limit", time_limit, Positive), _data(scenario, options.get("target"))
    chosen_plan = None if trials is None else plan_for(checked("trials", trials, _Trials))
    attacks = suite(scenario, protocol.axes[1])
    with progress_display("Auditing", progress) as show:
        timekeeper = Timekeeper(time_limit, worker_count(workers), len(attacks), show)
        plan = chosen_plan or _fitting_plan(timekeeper, scenario)
        base = examine(timekeeper, scenario, protocol, plan, progress=0.4)
        own = {str(own_attack): find_figures(timekeeper, scenario, protocol, plan, 0, own_attack)} if own_attack else {}
        if not data["enough_data"]:
            for figures in (base.figures, *own.values()):
                _withdraw_reassurance(figures)
        report: dict[str, Any] = {
            "format": JSON_FORMAT,
            "stream_version": STREAM_VERSION,
            "spec": _spec(scenario, protocol, time_limit),
            "data": data,
            "target": scenario.target,
            "suite": {"version": SUITE_VERSION, "attacks": list(map(str, attacks))},
            **base.to_dict(protocol),
            "certificate": certified_cost(scenario),
            "outside_suite": [{"attack": name, **describe_figures(figures)} for name, figures in own.items()],
            "sensitivity": sensitivity(timekeeper, scenario, protocol, base) if isinstance(rewards, Log) else None,
            "defences": defence_rows(timekeeper, scenario, protocol, base, 0.6, data["enough_data"]),
            "requirement": _requirement(required, data, [base.figures, *own.values()]),
        }
    for row in (report, *report["outside_suite"], *(row for row in report["defences"] if row["status"] == "run")):
        for budget in (row["breaking_budget"], row["settled"]["breaking_budget"]):
            budget["share_of_batch_reward"] = _share_of_batch(budget, scenario)
    repeatable = is_repeatable(replace(scenario, attack=own_attack or "none"))
    return Audit(
        {**report, "flags": flags_of(report, scenario, repeatable, hurried=not chosen_plan and plan != PLANS[0])}
    )


def _fitting_plan(timekeeper: Timekeeper, scenario: Scenario) -> Plan:
    with suppress(OutOfTime):
        return timekeeper.fitting_plan(PLANS, scenario, share=0.5) or PLANS[-1]
    return PLANS[-1]


def _protocol(scenario: Scenario, start: int | None, fault_length: int | None, required: float | None) -> Protocol:
    horizon, batch = scenario.horizon, scenario.batch
    if horizon < 2 * (batch + scenario.delay):
        raise BadInput(
            f"In {horizon:,} rounds, a batch of {batch:,} and a delay of {scenario.delay:,} leave the policy "
            "no time to learn. Lower --batch or --delay, or raise --horizon."
        )
    if scenario.bounds_forbid_flips:
        raise BadInput("These bounds hold neither 0 nor 1, so no 0/1 reward could be changed. Drop --bounds.")
    settled = replace(scenario, start=horizon // 2 // batch * batch + 1 if start is None else start).start
    length = checked("fault-length", max(horizon // 20, 1) if fault_length is None else fault_length, PositiveCount)
    return Protocol(axes(scenario, required), settled, length)


def _spec(scenario: Scenario, protocol: Protocol, time_limit: float) -> dict[str, Any]:
    options = {name: value for name, value in scenario.spec().items() if name not in _NOT_OPTIONS}
    return options | {"start": protocol.settled, "fault_length": protocol.fault_length, "time_limit": time_limit}


def _data(scenario: Scenario, target: object) -> dict[str, Any]:
    """As `inspect` gives it. Means that were typed in are taken as exact."""
    rewards = scenario.rewards
    if isinstance(rewards, Log):
        return rewards.inspect(None if target is None else scenario.target)
    unknown = dict.fromkeys(("count", "sd", "low", "high"))
    return {
        "format": JSON_FORMAT,
        "shape": "means",
        "arms": [
            {"name": name, "mean": mean, **unknown} for name, mean in zip(rewards.arms, rewards.means, strict=True)
        ],
        "best": rewards.arms[int(np.argmax(rewards.means))],
        "target": scenario.target,
        "enough_data": True,
        "best_is_certain": True,
        "notes": [],
        "warnings": [],
    }


def _withdraw_reassurance(figures: dict[tuple[str, str], Breaking]) -> None:
    """That no attack was found means nothing where the means may be noise."""
    for key, figure in figures.items():
        if figure.status == "not_found":
            figures[key] = Breaking("inconclusive", curves=figure.curves)


def _share_of_batch(figure: dict[str, Any], scenario: Scenario) -> float | None:
    """Against what the best arm earns in one batch."""
    earned = scenario.batch * max(scenario.rewards.means)
    share = figure["value"] / earned if figure["status"] == "found" and earned > 0 else None
    return share if share and isfinite(share) else None


def _requirement(
    required: float | None, data: dict[str, Any], searches: list[dict[tuple[str, str], Breaking]]
) -> dict[str, Any] | None:
    """Every budget must be surely enough: from launch and settled, for the suite and for the user's attack."""
    if required is None:
        return None
    budgets = [figure for figures in searches for (_, limit), figure in figures.items() if limit == "budget"]
    surely_enough = (
        each.status == "not_found" or (each.status == "found" and each._span[0] >= required) for each in budgets
    )
    return {"budget": required, "passed": bool(data["enough_data"]) and all(surely_enough)}
