"""The best that any online attack can do on two 0/1 arms, by backward induction.

A state is each arm's pulls and delivered successes, and the flips left. The attack knows the means and the learner,
and sees each pull and its reward before it decides whether to flip.
"""

from collections.abc import Callable
from math import comb
from typing import Literal

import numpy as np

from .._base.arrays import Floats
from .._base.errors import BadInput
from .._engines.enumeration import Enumeration, has_a_pure_bonus, state_is_counts
from .._scenario.scenario import Scenario
from ..rewards._source import STEADY

Goal = Literal["regret", "share", "broken"]

#: About half a minute's work, as for 200 rounds and 13 flips.
MAX_STATES = 10**9
MAX_HORIZON = 250


def check_solvable(scenario: Scenario, goal: Goal) -> None:
    """Refuse at once what `optimum` cannot solve."""
    needs = {
        "two arms that pay 0 or 1": scenario.n_arms == 2 and scenario.rewards.is_binary,
        STEADY: scenario.stands_still,
        "a learner with no guard, batch or delay, no warm start and no fakes": scenario.is_undisturbed,
        "--start 1 for the goal broken": goal != "broken" or scenario.start == 1,
    }
    for need in (need for need, met in needs.items() if not met):
        raise BadInput(f"--exact needs {need}. Change the scenario, or drop --exact.")
    states = comb(scenario.horizon + 4, 4) * (_flips(scenario) + 1)
    if scenario.horizon > MAX_HORIZON or states > MAX_STATES:
        raise BadInput(
            f"--exact solves at most {MAX_HORIZON} rounds and 1e9 states, as in 100 rounds with any budget or 200 with "
            f"a budget of 13. This scenario has {scenario.horizon:,} rounds and {states:.2g} states. "
            "Lower --horizon or --budget, or drop --exact."
        )
    if not state_is_counts(scenario):
        raise BadInput(
            f"--exact needs a learner whose state is known to be its counts, and that of {scenario.learner} is not. "
            "Drop --exact, or choose a learner such as beta-thompson, ucb or epsilon-greedy."
        )
    if not has_a_pure_bonus(scenario):
        raise BadInput(
            f"--exact needs a bonus that is a number for every n and t, and depends on those and the parameters alone. "
            f"That of {scenario.learner} is random, uses state or fails. Change it, or drop --exact."
        )


def optimum(scenario: Scenario, goal: Goal, report: Callable[[float], None] = lambda fraction: None) -> float:
    """The goal's expected value under the best attack."""
    check_solvable(scenario, goal)
    pulls_arm_0, horizon = Enumeration(scenario), scenario.horizon
    # values[n0][flips left, successes of arm 0, successes of arm 1], after a number of rounds of which arm 0 had n0.
    values = [
        np.broadcast_to(_payoff(scenario, goal, (n0, horizon - n0)), (_flips(scenario) + 1, n0 + 1, horizon - n0 + 1))
        for n0 in range(horizon + 1)
    ]
    for t in range(horizon, 0, -1):
        for n0 in range(t):  # In place, as values[n0] is not needed again.
            after0, after1 = values[n0 + 1], values[n0]
            pulling0 = _value_of_pull(scenario, t, 0, after0[:, :-1], after0[:, 1:])
            pulling1 = _value_of_pull(scenario, t, 1, after1[:, :, :-1], after1[:, :, 1:])
            values[n0] = pulling1 + pulls_arm_0.table(n0, t - 1 - n0) * (pulling0 - pulling1)
        values.pop()
        report(1 - (t / horizon) ** 4)
    return max(float(values[0][-1, 0, 0]), 0.0)


def _is_limited(scenario: Scenario) -> bool:
    return scenario.budget is not None and scenario.budget < scenario.horizon


def _flips(scenario: Scenario) -> int:
    """The flips to keep count of, which is none if they cannot run out."""
    return int(scenario.budget or 0) if _is_limited(scenario) else 0


def _payoff(scenario: Scenario, goal: Goal, pulls: tuple[int, int]) -> float:
    means, share = scenario.rewards.means, pulls[scenario.target_arm] / scenario.horizon
    regret = sum(count * (max(means) - mean) for count, mean in zip(pulls, means, strict=True))
    return {"regret": regret, "share": share, "broken": float(share > scenario.share)}[goal]


def _value_of_pull(scenario: Scenario, t: int, arm: int, if_failure: Floats, if_success: Floats) -> Floats:
    """Given the values of delivering a failure and of delivering a success."""
    mean, (low, high) = scenario.rewards.means[arm], scenario.attack_range
    value = if_failure + mean * (if_success - if_failure)
    if scenario.start <= t <= (scenario.stop or t):
        before, after = (slice(1, None), slice(-1)) if _is_limited(scenario) else (slice(None), slice(None))
        for chance, kept, flipped, reward in ((mean, if_success, if_failure, 0), (1 - mean, if_failure, if_success, 1)):
            if low <= reward <= high:
                value[before] += scenario.reach * chance * np.maximum(flipped[after] - kept[before], 0)
    return value
