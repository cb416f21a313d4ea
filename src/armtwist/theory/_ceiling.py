"""A ceiling over a goal: no attack within the scenario's limits brings its expectation higher."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np

from .._base.intervals import least_expectation
from .._rules.names import is_built_in
from .._running.sharing import Runner
from .._scenario.scenario import Scenario
from ..learners import Uniform
from ._optimum import Goal
from ._proofs.conditions import NoProof, most_admitted
from ._proofs.race import EXCEPTIONS, Limit
from ._proofs.trials import Trials
from ._proven import RISK, Proven, most_chance, tidied

#: For regret, the pulls of at most so many of the worst arms are bounded. The next worst is given all that are left.
_MAX_ARMS = 12
#: So many trials tell whether an arm's pulls are worth bounding, and at which counts the other trials are tested.
_FIRST_TRIALS = 8
_LEAST_TRIALS = 40


def ceiling(scenario: Scenario, goal: Goal, trials: int = 1000, runner: Runner | None = None) -> Proven:
    """Prove a ceiling over the expected regret, the target's expected share, or the probability of a broken trial.

    More trials give a closer one. With over four arms it takes fewer than are asked for, since each costs more.
    """
    if goal == "regret" and _is_uniform(scenario):
        means = scenario.rewards.means
        return Proven(tidied(scenario.horizon * (max(means) - float(np.mean(means))), ceil))
    trials = max(round(trials * min(4 / scenario.n_arms, 1)), _LEAST_TRIALS)
    try:
        bounds = _Bounds(replace(scenario, attack=None), trials, runner or Runner())
        value = {"regret": bounds.regret, "share": bounds.share, "broken": bounds.broken}[goal]()
    except NoProof as reason:
        return Proven(None, str(reason))
    return Proven(tidied(value, ceil), assumes_monotone=bounds.races.is_checked)


def compile_ceiling(scenario: Scenario, goal: Goal, runner: Runner) -> None:
    """Run each part of `ceiling` on one trial."""
    with suppress(NoProof):
        bounds = _Bounds(replace(scenario, attack=None), 1, runner)
        if goal == "broken":
            bounds.broken()
        else:
            bounds.races.most_pulls(bounds.limit, bounds.level, scenario.target_arm, 1, np.zeros(0))


def _is_uniform(scenario: Scenario) -> bool:
    """Whether every arm has the same probability in every round, so that no attack changes the regret."""
    is_plain = type(scenario.learner) is Uniform and is_built_in(scenario.learner)
    return is_plain and not scenario.guards and scenario.stands_still


class _Bounds:
    def __init__(self, scenario: Scenario, trials: int, runner: Runner) -> None:
        self.scenario, self.trials, self.races = scenario, trials, Trials(scenario, runner)
        budget = min(np.inf if scenario.budget is None else scenario.budget / self.races.width, scenario.open_rounds)
        budget = int(budget) if scenario.rewards.is_binary else budget
        self.limit: Limit = "budget" if budget and scenario.reach else "fakes"
        self.level = budget if self.limit == "budget" else min(scenario.fakes, most_admitted(scenario))

    def broken(self) -> float:
        scenario, level = self.scenario, self.level
        costs = self.races.least_costs(scenario, self.limit, self.trials, level, level)
        return float(most_chance(np.count_nonzero(costs <= level), self.trials, RISK))

    def share(self) -> float:
        return self._pulls(self.scenario.target_arm, self.scenario.horizon, RISK) / self.scenario.horizon

    def regret(self) -> float:
        """Give the worst arm the most pulls that it can get, then the next worst, until none are left."""
        rewards, left, regret = self.scenario.rewards, float(self.scenario.horizon), 0.0
        gaps = max(rewards.means) - np.array(rewards.means)
        for place, arm in enumerate(np.argsort(-gaps, kind="stable")):
            if left > 0 and gaps[arm] > 0:
                risk = RISK / min(len(gaps) - 1, _MAX_ARMS)
                pulls = self._pulls(int(arm), left, risk) if place < _MAX_ARMS else left
                regret, left = regret + float(gaps[arm]) * pulls, left - pulls
        return regret

    def _pulls(self, arm: int, enough: float, risk: float) -> float:
        """A bound on the arm's expected pulls, or `enough` if that is less."""
        horizon, most_pulls = self.scenario.horizon, partial(self.races.most_pulls, self.limit, self.level, arm)
        first = np.sort(most_pulls(_FIRST_TRIALS, horizon * np.linspace(0, 1, 256) ** 2))
        if first.mean() >= 0.97 * enough:
            return enough
        rungs = np.array([first[1], first[4], *(first[-1] * np.array([1, 1.03, 1.15, 1.6, 4]))])
        others = horizon - most_pulls(_FIRST_TRIALS + self.trials, rungs)[_FIRST_TRIALS:]
        return min(horizon - least_expectation(others, risk) + EXCEPTIONS * horizon, enough)
