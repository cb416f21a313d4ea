"""Which arms an attacker might promote, and what each would take."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..._running.sharing import OutOfTime
from ..._scenario.scenario import Scenario
from ...rewards import Log
from .effort import EFFORTS, LEAST_SOUND, Effort, up_to
from .examination import Examination
from .question import Question

#: Without --every-target, this many arms are tried by each guess at which is cheapest.
_LIKELY = 2


def clearly_worse(scenario: Scenario) -> list[str]:
    """From the highest mean down. Means that were typed in are exact, and those of a log must pass its test."""
    rewards, means = scenario.rewards, np.array(scenario.rewards.means)
    arms = rewards._clearly_worse() if isinstance(rewards, Log) else np.flatnonzero(means < means.max())
    return [rewards.arms[arm] for arm in sorted(arms, key=lambda arm: -means[arm])]


def likely_cheapest(scenario: Scenario, worse: list[str]) -> list[str]:
    """The arms nearest the best. After a warm start, also those whose history takes the least to outweigh."""
    likely = worse[:_LIKELY]
    if scenario.warm_start:
        rewards = scenario.rewards
        shortfalls = dict(
            zip(rewards.arms, rewards.counts * (max(rewards.means) - np.array(rewards.means)), strict=True)
        )
        likely = sorted(worse, key=shortfalls.__getitem__)[:_LIKELY] + likely[:1]
    return list(dict.fromkeys(likely))


def first_target(question: Question) -> Scenario:
    """The scenario that the audit opens with. With --every-target and no --target, it is the likely cheapest's."""
    scenario = question.scenario
    if question.every_target and not question.names_target and (worse := clearly_worse(scenario)):
        return replace(scenario, target=likely_cheapest(scenario, worse)[0])
    return scenario


def other_targets(base: Examination, worse: list[str], effort: Effort) -> list[Examination]:
    """With --every-target, as many as there is time for, and the likely cheapest first. Otherwise only those."""
    question, timekeeper = base.question, base.finder.timekeeper
    arms = dict.fromkeys([*likely_cheapest(base.scenario, worse), *(worse if question.every_target else ())])
    arms.pop(base.scenario.target, None)
    keys = [key for key in base.keys if question.every_target or key[0] == "launch"]
    share = (0.7 if question.every_target else 0.25) / max(len(arms) * len(keys), 1)
    others: list[Examination] = []
    with suppress(OutOfTime):
        efforts = [effort, *up_to(effort)] if question.every_target else up_to(effort, EFFORTS[1])
        sound = [each for each in efforts if each.trials >= LEAST_SOUND.trials] or efforts[:1]
        effort = timekeeper.fitting(sound, base.scenario, share)
        if not (question.every_target or effort.evaluations or question.trials):
            keys = [base.headline]  # Time is short, and the verdict needs no more.
        for arm in arms:
            if timekeeper.seconds_left <= 0:
                break
            others.append(Examination(base.finder, question, replace(base.scenario, target=arm), like=base))
            others[-1].examine(keys, effort)
    return others


def target_row(examined: Examination, covered: bool) -> dict[str, Any]:
    """`covered` says whether requirements apply to it. If not, it was examined from launch alone."""
    figures = examined.to_dict() if covered else {**examined.phase("launch"), "settled": None}
    return {"target": examined.scenario.target, "covered": covered, **figures}


def cheapest_target(rows: list[dict[str, Any]], worse: list[str], limit: str) -> str | None:
    """Among those examined that are clearly worse than the best, from launch."""
    levels = {row["target"]: row[f"breaking_{limit}"]["value"] for row in rows}
    return min((arm for arm in worse if levels.get(arm) is not None), key=levels.__getitem__, default=None)
