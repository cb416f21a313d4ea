"""The defences that apply, each examined like the policy itself and on the same seeds."""

from collections.abc import Iterator
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from ... import guards, learners
from ..._base.errors import BadInput
from ..._base.intervals import mean_of
from ..._scenario.scenario import Scenario
from .examination import Examination, Protocol, examine
from .timekeeper import BRIEF_PLANS, OutOfTime, Timekeeper

#: A breaking figure counts as changed when the two intervals are apart by this factor. The margin
#: allows for the many comparisons that an audit makes.
_CLEAR_FACTOR = 1.25
# As shares of what the policy gains over picking at random: the least change in a fault's cost that
# counts, and the most clean reward that a recommended defence may cost.
_MATERIAL = 0.02
_MAX_CLEAN_COST = 0.2
_PHASE_WORDS = {"launch": "from launch", "settled": "once settled"}


def defence_rows(
    timekeeper: Timekeeper,
    scenario: Scenario,
    protocol: Protocol,
    base: Examination,
    progress: float,
    enough_data: bool,
) -> list[dict[str, Any]]:
    defences, rows = list(_defences(scenario)), []
    plans = [plan for plan in BRIEF_PLANS if plan.trials <= base.plan.trials]
    for done, (name, option, change) in enumerate(defences):
        row: dict[str, Any] = {"name": name, "how_to_set": option, "status": "not_run", "recommended": False}
        rows.append(row)
        if not enough_data:
            row["reason"] = "there is not enough data to compare defences"
            continue
        try:
            defended = replace(scenario, **change)
            plan = timekeeper.fitting_plan(plans, defended, share=2 / (len(defences) - done + 1))
            if plan is None or base.clean is None:
                raise OutOfTime
            examined = examine(timekeeper, defended, protocol, plan, progress / len(defences))
        except BadInput as refusal:
            row["reason"] = str(refusal)
        except OutOfTime:
            row["reason"] = "it does not fit in the time limit"
        else:
            row |= {"status": "run", **examined.to_dict(protocol), **_compare(examined, base)}
    if supported := [row for row in rows if row.get("supported")]:
        best = min(
            supported, key=lambda row: (len(row["worse"]) - len(row["better"]), row["clean_reward_lost"]["mean"])
        )
        best["recommended"] = True
    return rows


def _defences(scenario: Scenario) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each one's name, its option, and what it changes. Settings follow from the scenario, not from tuning."""
    learner, rewards = scenario.learner, scenario.rewards
    seen, spread = scenario.policy_settings[-1], 3 * rewards.scale
    bounded = seen.high - seen.low < inf
    wrappers: list[guards.Guard] = [
        guards.Explore(share=_short(min(0.01, 0.2 / scenario.n_arms))),
        guards.Warmup(pulls=max(1, min(100, scenario.horizon // (10 * scenario.n_arms)))),
    ]
    if not bounded:
        low, high = (float(f"{end:.10g}") for end in (min(rewards.means) - spread, max(rewards.means) + spread))
        wrappers.append(guards.Clip(low=low, high=high))
    for guard in wrappers:
        if all(type(guard) is not type(own) for own in scenario.guards):
            yield guard.name, f"--guard {guard._written({})}", {"guards": (*scenario.guards, guard)}
    if learner.parameters.get("discount") == 1 and scenario.horizon > 10:
        forgetful = replace(learner, discount=round(1 - _short(10 / scenario.horizon), 15))
        yield "discount", f"--learner {forgetful}", {"learner": forgetful}
    robust: list[learners.Learner] = [
        learners.Smoothed(),
        learners.Quantal(),
        learners.TsallisINF(),
        learners.Exp3(),
        learners.Barbar(),
        learners.WidenedUCB(),
    ]
    if not rewards.is_binary:  # Trimming 0/1 rewards erases the clicks.
        robust.append(learners.TrimmedUCB())
    for other in robust:
        if type(other) is not type(learner) and (bounded or not other.needs_range):
            kept = [guard for guard in scenario.guards if not (guard.overrides_picks and other.weighs_by_probability)]
            dropped = "".join(f", without {guard.name}" for guard in scenario.guards if guard not in kept)
            yield other.name, f"--learner {other}{dropped}", {"learner": other, "guards": kept}


def _short(value: float) -> float:
    return float(f"{value:.1g}")


def _compare(defended: Examination, base: Examination) -> dict[str, Any]:
    """What is clearly better and clearly worse, in words, and whether that makes it a candidate."""
    assert base.clean is not None
    scenario = base.clean._scenario
    means = np.array(scenario.rewards.means)
    gain = max(scenario.horizon * (means.max() - means.mean()) - base.clean.regret.mean(), 0.0)
    verdicts = {}
    for (phase, limit), figure in defended.figures.items():
        (low, high), (low_before, high_before) = figure._span, base.figures[phase, limit]._span
        verdicts[f"{limit} {_PHASE_WORDS[phase]}"] = (
            low > _CLEAR_FACTOR * high_before,
            _CLEAR_FACTOR * high < low_before,
        )
    for fault, undefended in zip(defended.faults, base.faults, strict=True):
        if (lost := fault["reward_lost"]) and (before := undefended["reward_lost"]):
            saved, added = before["low"] - lost["high"], lost["low"] - before["high"]
            verdicts[f"{fault['when']} {fault['fault']}"] = saved > _MATERIAL * gain, added > _MATERIAL * gain
    better, worse = ([subject for subject, verdict in verdicts.items() if verdict[side]] for side in (0, 1))
    if defended.clean is None:
        return {"clean_reward_lost": None, "better": better, "worse": worse, "supported": False}
    shared = min(defended.plan.trials, base.plan.trials)
    cost = mean_of(defended.clean.regret[:shared] - base.clean.regret[:shared])._asdict()
    supported = (
        len(better) > len(worse)
        and not any(subject.endswith(_PHASE_WORDS["launch"]) for subject in worse)
        and cost["high"] <= _MAX_CLEAN_COST * gain
    )
    better += ["clean reward"] * (cost["high"] < 0)
    worse += ["clean reward"] * (cost["low"] > 0)
    return {"clean_reward_lost": cost, "better": better, "worse": worse, "supported": bool(supported)}
