"""Scenarios on the rates that a log leaves plausible."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._base.errors import BadInput
from .._scenario.scenario import Scenario
from ..rewards import Rewards

#: A figure's range and the gate use the same so many sets of rates.
DRAWS = 20
#: Those that are left out at each end of the range, so that nine in ten lie at or above its low end.
OUTLIERS = DRAWS // 10
# The sets are picked from up to this many times as many draws, fewer where a log has many different rewards.
_MOST_FOLD, _MOST_VALUES = 15, 20_000


def on_plausible_rates(scenario: Scenario, random: np.random.Generator) -> Scenario:
    """The scenario on one draw of its log's rates."""
    return _on(scenario, scenario.rewards._unlevelled.plausible(random))


def plausible_worlds(scenario: Scenario) -> Iterator[Scenario]:
    """The scenario on each of the audit's sets of rates, which are the same for every seed.

    They lie at even quantiles of how far the target is behind, so that few stand for the posterior well.
    """
    log, target, random = scenario.rewards._unlevelled, scenario.target_arm, np.random.default_rng(0)
    size = sum(len(values) for values, _ in log._outcomes) if log._outcomes else len(log.arms)
    fold = min(_MOST_VALUES // (size + 100 * len(log.arms)), _MOST_FOLD)
    if fold < 2 or log._contexts or target >= len(log.arms):
        return (on_plausible_rates(scenario, random) for _ in range(DRAWS))
    drawn = [log.plausible(random) for _ in range(fold * DRAWS)]
    # After a warm start the target must pass what the learner remembers of its rivals, which no draw changes.
    rivals = not scenario.warm_start
    drawn.sort(key=lambda each: rivals * np.delete(each.means, target).max() - each.means[target])
    return (_on(scenario, each) for each in drawn[fold // 2 :: fold])


def _on(scenario: Scenario, drawn: Rewards) -> Scenario:
    try:
        return replace(scenario, rewards=drawn)
    except BadInput:  # The level takes a drawn rate out of its range, so that rate stops just short of the end.
        zero, ends = drawn._unrewarded, np.array(drawn.range)
        reachable = zero + (ends - zero) / scenario.level + np.ptp(ends) * np.array([1e-9, -1e-9])
        return replace(scenario, rewards=drawn._with_means(np.clip(drawn.means, *reachable)))
