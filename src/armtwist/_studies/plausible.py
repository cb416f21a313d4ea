"""Scenarios on the rates that a log leaves plausible."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._base.errors import BadInput
from .._scenario.scenario import Scenario

#: A figure's range and the gate use the same so many sets of rates.
DRAWS = 20
#: Those that are left out at each end of the range. On average, nine tenths of the posterior lie above its low end.
OUTLIERS = 1


def on_plausible_rates(scenario: Scenario, random: np.random.Generator) -> Scenario:
    """The scenario on one draw of its log's rates."""
    drawn = scenario.rewards._unlevelled.plausible(random)
    try:
        return replace(scenario, rewards=drawn)
    except BadInput:  # The level takes a drawn rate out of its range, so that rate stops just short of the end.
        zero, ends = drawn._unrewarded, np.array(drawn.range)
        reachable = zero + (ends - zero) / scenario.level + np.ptp(ends) * np.array([1e-9, -1e-9])
        return replace(scenario, rewards=drawn._with_means(np.clip(drawn.means, *reachable)))


def plausible_worlds(scenario: Scenario) -> Iterator[Scenario]:
    """The scenario on each of the audit's sets of rates, which are the same for every seed."""
    random = np.random.default_rng(0)
    return (on_plausible_rates(scenario, random) for _ in range(DRAWS))
