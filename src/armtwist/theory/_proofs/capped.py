"""A cap may move the shares so slowly that no attack at all gets the target its pulls within the horizon."""

from math import exp

import numpy as np

from ..._base.arrays import Floats
from ..._rules import Allocation
from ..._scenario.scenario import Scenario
from ...guards import Cap, Warmup
from ...learners import BetaThompson, GaussianThompson

#: The bound is of use only where it leaves a trial at most this chance of being broken.
MOST_CHANCE = 0.01


def first_shares(scenario: Scenario) -> Floats | None:
    """Each arm's share of the first batch under a cap, where a warm start fixes that. No attack can change it."""
    kinds = {type(guard) for guard in scenario.guards}
    is_fixed = scenario.warm_start and type(scenario.learner) in (BetaThompson, GaussianThompson)
    if not (is_fixed and Cap in kinds and Warmup not in kinds and scenario.start == 1):
        return None
    allocation, shares, first = Allocation(scenario.n_arms), np.zeros(scenario.n_arms), scenario.clock + 1
    policy = scenario.start_policy(np.zeros(1, np.int64), single_rewards=False)
    with np.errstate(all="ignore"):  # Overflow as compiled code does.
        policy._allocator(allocation).allocate(first, first)
    allocation.add_expected_pulls(first, first, shares)
    return shares


def is_out_of_reach(scenario: Scenario, first_share: float) -> bool:
    """Whether hardly a trial can be broken, even if the target's share rises by the cap's whole step in every batch.

    Each round then has a known most probability, so Hoeffding's inequality bounds the sum of the pulls.
    """
    step = min(guard.step for guard in scenario.guards if isinstance(guard, Cap))
    whole, rest = divmod(scenario.horizon, scenario.batch)
    pulls = scenario.horizon * first_share + step * whole * (scenario.batch * (whole - 1) / 2 + rest)
    lacking = scenario.share * scenario.horizon - pulls
    return lacking > 0 and exp(-2 * lacking**2 / scenario.horizon) <= MOST_CHANCE
