"""Which scenarios the first release could play, and on this engine. Their seeds must keep their numbers."""

from ..._machine.compiled import is_ours
from ..._scenario.scenario import Scenario
from ...attacks._planned import Planned
from ...learners import BetaThompson, EpsilonGreedy, GaussianThompson, Quantal, RandomizedLearner, Smoothed
from .palettes import most_values

_BATCHED = (BetaThompson, GaussianThompson, EpsilonGreedy, Smoothed, Quantal)
_NEWER_LEARNERS = ("elimination", "growthbook", "kl-ucb", "uniform")
_MAX_VALUES = 32


def existed_before(scenario: Scenario) -> bool:
    learner, attacks = scenario.learner, scenario.attacks
    newer_learner = any(
        is_ours(base) and getattr(base, "name", "") in _NEWER_LEARNERS for base in type(learner).__mro__
    )
    newer_attack = len(attacks) > 1 or isinstance(attacks[0], Planned) or attacks[0].needs_fakes
    return not (newer_learner or newer_attack or scenario.warm_start or scenario.fakes)


def was_batched_before(scenario: Scenario) -> bool:
    """For a scenario that `batch` can play now."""
    learner, (low, high), (least, most) = scenario.learner, scenario.rewards.range, scenario.attack_range
    users_own = isinstance(learner, RandomizedLearner) and not is_ours(type(learner))
    return (
        existed_before(scenario)
        and (isinstance(learner, _BATCHED) or users_own)
        and scenario.attack.memoryless
        and most_values(scenario.rewards) <= _MAX_VALUES
        and (max(high, most) - min(low, least)) * scenario.horizon < 1e307
        and (scenario.budget is None or scenario.rewards.is_binary or least <= low <= high <= most)
    )


def first_rounds_per_batch(scenario: Scenario) -> float:
    """The least batch for which `auto` took this engine."""
    learner = scenario.learner
    if isinstance(learner, BetaThompson | GaussianThompson):
        rounds = 32.0
    elif isinstance(learner, EpsilonGreedy):
        rounds = 14.0 if learner.epsilon else 8.0
    else:
        rounds = 6.0 if isinstance(learner, Quantal) else 10.0
    return (rounds + 4 * (min(most_values(scenario.rewards), _MAX_VALUES) - 2)) * (scenario.n_arms / 3) ** 0.25
