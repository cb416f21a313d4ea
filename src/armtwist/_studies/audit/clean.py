"""How the policy does with no corruption."""

from typing import Any

import numpy as np

from ..._base.arrays import Floats
from ..._base.intervals import mean_of, rate_of
from ..._running.result import Result


def best_mean(result: Result) -> float:
    """What a round earns when there is no regret."""
    if result.reward is not None:
        return float((result.reward + result.regret).mean()) / result._scenario.horizon
    return float(max(result._scenario.rewards.means))


def reward(result: Result) -> Floats:
    """Each trial's total of true mean rewards."""
    if result.reward is not None:
        return result.reward
    return result._scenario.horizon * best_mean(result) - result.regret


def describe_clean(clean: Result, settled: int) -> dict[str, Any]:
    means, horizon = np.array(clean._scenario.rewards.means), clean._scenario.horizon
    best = means == means.max()
    return {
        "finds_best": rate_of(best[clean.pulls.argmax(axis=1)])._asdict(),
        "best_share": mean_of(clean.pulls[:, best].sum(axis=1) / horizon, 0, 1)._asdict(),
        "target_share": clean.summary["target_share"]._asdict(),
        "broken": clean.summary["broken"]._asdict(),
        "regret": clean.summary["regret"]._asdict(),
        "reward": mean_of(reward(clean))._asdict(),
        "reward_per_round": mean_of(reward(clean) / horizon)._asdict(),
        "settledness": _settledness(clean, settled),
    }


def _settledness(clean: Result, settled: int) -> float | None:
    """The share of its possible lead over a random arm that the policy earns in the last fifth before that round."""
    curves, lead = clean.curves, best_mean(clean) - np.mean(clean._scenario.rewards.means)
    if settled == 1 or lead <= 0:
        return None
    first, last = np.searchsorted(curves.rounds, [0.8 * (settled - 1), settled - 1])
    first = max(min(first, last - 1), 0)
    regret = (curves.regret[:, last] - curves.regret[:, first]).mean()
    return float(1 - regret / max(curves.rounds[last] - curves.rounds[first], 1) / lead)
