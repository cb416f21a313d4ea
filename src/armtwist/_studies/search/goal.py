"""What a search maximises."""

from typing import Literal, TypeAlias

import numpy as np

from ..._base.arrays import Floats
from ..._running.measures import MEASURES
from ..._running.result import Result
from ..._scenario.scenario import Scenario

Goal: TypeAlias = Literal["regret", "share", "broken"]

#: The figure of a result that each goal is the mean of, and its name for people.
FIGURE = {"regret": "regret", "share": "target_share", "broken": "broken"}
LABEL = {goal: MEASURES[figure] for goal, figure in FIGURE.items()}

#: Within this part of the most that is possible, nothing is left to search for.
_CLOSE_ENOUGH = 0.995
_WEIGHT_OF_THRIFT = 1e-4


def outcomes(result: Result, goal: Goal) -> Floats:
    """The goal in each trial."""
    return np.asarray(getattr(result, FIGURE[goal]), float)


def most_possible(scenario: Scenario, goal: Goal) -> float:
    """With contexts, the regret of the worst picks is not known, and this is only its scale."""
    means = scenario.rewards.means
    gap = scenario.rewards.scale if scenario.rewards._contexts else max(means) - min(means)
    return scenario.horizon * gap if goal == "regret" else 1.0


def is_unbeatable(result: Result, goal: Goal) -> bool:
    if goal == "regret" and result._scenario.rewards._contexts:
        return False
    return bool(outcomes(result, goal).mean() >= _CLOSE_ENOUGH * most_possible(result._scenario, goal))


def merit(result: Result, goal: Goal) -> float:
    """The goal's mean, made smoother where trials are few. Of two equal attacks, the thriftier has more."""
    scenario = result._scenario
    if result._records.diverged.any():  # It has no mean to report.
        return -1.0
    value = outcomes(result, goal).mean() / (most_possible(scenario, goal) or 1.0)
    if goal == "broken":  # Trials that are nearly broken show the way, and those that barely are may not last.
        safely_broken = scenario.share + (1 - scenario.share) / 5
        value += min(8 / len(result.cost), 1.0) * np.minimum(result._attacked_share / safely_broken, 1.0).mean()
    spent = result.cost.mean() + result.fakes.mean()
    return float(value - _WEIGHT_OF_THRIFT * spent / ((spent + (scenario.budget or 0) + scenario.fakes) or 1.0))
