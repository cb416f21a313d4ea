"""What can be told before a run: whether `stride` can play a scenario, and from when it can skip."""

from collections.abc import Iterator
from math import inf

import numpy as np

from ..._scenario.scenario import Scenario
from ...learners import Learner
from ...learners._learner import Leader
from ..engine import shape_of

MAX_REWARD_VALUES = 256


def obstacles(scenario: Scenario) -> Iterator[str]:
    rewards = scenario.rewards
    if not scenario.updates_every_round:
        yield "it allows no guard, batch, delay, window or lag"
    if reason := why_not_the_learner(scenario.learner):
        yield reason
    if rewards._deviations is None and max(len(values) for values, _ in rewards._outcomes or ()) > MAX_REWARD_VALUES:
        yield f"it needs Gaussian arms, or arms with at most {MAX_REWARD_VALUES} different rewards"


def why_not_the_learner(learner: Learner) -> str | None:
    if learner._leads_by is None:
        return f"{learner.name} is neither an index learner nor a Thompson sampler"
    if learner._forgets:
        return "a learner with a discount never settles on one arm"
    return None


def settling_rounds(scenario: Scenario) -> float:
    """A generous guess at how long the learner takes, unattacked, to leave the other arms behind."""
    means = np.sort(scenario.rewards.means)
    if not (scale := scenario.learner._separable_gap(scenario.policy_settings[-1], means[-1], means[-2])):
        return 0.0
    with np.errstate(all="ignore"):
        return inf if means[-1] == means[-2] else float(((scale / (means[-1] - means[:-1])) ** 2).sum())


def why_futile(scenario: Scenario) -> str | None:
    """The reason, if it is plain that `stride` would step nearly every round."""
    samples = scenario.learner._leads_by in (Leader.LARGEST_BETA_DRAW, Leader.LARGEST_NORMAL_DRAW)
    if samples and shape_of(scenario).is_idle and not scenario.warm_start:
        best, second = np.sort(scenario.rewards.means)[:-3:-1]
        if settling_rounds(scenario) > 10 * scenario.n_arms * scenario.horizon:
            level = "equal means" if best == second else f"means only {best - second:.2g} apart"
            return f"the best two arms have {level}, so the lead keeps changing"
    return None
