"""Which answers fit which learner or attack."""

from functools import singledispatch

import numpy as np
from numpy.typing import NDArray

from ..._machine.random import Stream
from ..._scenario.chain import Chain
from ..._scenario.scenario import Scenario
from ...attacks import ACE, Attack, Noise
from ...learners import BetaThompson, Elimination, EpsilonGreedy, GaussianThompson, IndexLearner
from ...learners._learner import Policy
from ..leap.questions import spared_arms
from .leadership import GreedyLeadership, IndexLeadership, Leadership, SurvivorLeadership
from .outcomes import pushes_under_target
from .posteriors import BetaLeadership, GaussianLeadership
from .tampering import CoinFlips, EstimatedGaps, Memoryless, PushedToTheBound, Tampering


@singledispatch
def leadership_of(learner: Policy, random: Stream) -> Leadership:
    raise NotImplementedError


leadership_of.register(IndexLearner, IndexLeadership)
leadership_of.register(EpsilonGreedy, GreedyLeadership)
leadership_of.register(GaussianThompson, GaussianLeadership)
leadership_of.register(BetaThompson, BetaLeadership)
leadership_of.register(Elimination, SurvivorLeadership)


def has_leadership(learner: Policy) -> bool:
    return leadership_of.dispatch(type(learner)) is not leadership_of.dispatch(Policy)


def fixed_rate(learner: Policy) -> float:
    """The share of rounds in which it explores for ever."""
    return float(learner.epsilon or 0.0) if type(learner) is EpsilonGreedy else 0.0


def tampering_of(attack: Attack, scenario: Scenario) -> Tampering:
    """A user's subclass may change the rule, so only the built-in classes themselves are known by name."""
    kind, rewards = type(attack), scenario.rewards
    least_true = max(rewards.range[0], min(rewards.means) - 40 * rewards.scale)  # No normal number lies further out.
    least_reward = min(least_true, scenario.attack_range[0])
    if attack.memoryless:
        return Memoryless(attack)
    if kind is Noise and attack.binary:
        return CoinFlips(attack)
    if fixed_rate(scenario.learner):  # The rest need the target's mean to stand still.
        return Tampering(attack)
    if pushes_under_target(attack):
        return PushedToTheBound(attack, least_reward)
    return EstimatedGaps(attack, least_reward) if kind is ACE and attack.binary else Tampering(attack)


def never_touched(attack: Attack) -> NDArray[np.bool_]:
    """An attack with a memory makes the promise that `leap` needs. A memoryless one need not."""
    if isinstance(attack, Chain):
        return never_touched(attack.first) & never_touched(attack.second)
    return spared_arms(attack) & ("leap" in attack.shortcuts or not attack.memoryless)
