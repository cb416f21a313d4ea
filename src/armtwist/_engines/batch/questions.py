"""What `batch` asks of a policy and an attack, and how the built-in kinds answer."""

from functools import singledispatch
from math import inf
from typing import Any

from ..._base.arrays import Floats
from ..._base.errors import RuleFailed
from ..._base.parameters import MAX_ROUNDS
from ..._machine.compiled import Struct, formula
from ..._scenario.chain import Chain
from ...attacks import Attack, TwoPhase
from ...attacks._planned import Planned
from ...guards import Explore, Guard, Warmup
from ...learners import BetaThompson, EpsilonGreedy, GaussianThompson, Learner, Quantal, RandomizedLearner
from ...learners._largest_draw import LargestBeta, LargestNormal
from ...learners._learner import Policy


class Allocator(Struct):
    """How a policy shares out the rounds while it learns nothing."""

    _interface = ("allocate", "admit")
    _inlined = ("rule",)

    def __init__(self, rule: Any) -> None:
        self.rule = rule

    def allocate(self, t: int, chances: Floats) -> int:
        """Write each arm's chance in round t. Return the last round that they hold for."""
        raise RuleFailed("the learner declares the shortcut batch, but has no probabilities to share a batch by")

    def admit(self, reward: float) -> float:
        """What is left of a reward after the guards."""
        return reward


@singledispatch
def allocator_of(policy: Policy) -> Allocator:
    return Allocator(policy)


@formula
def give_round(arm: int, t: int, chances: Floats) -> int:
    """Give round t, and that round alone, to one arm."""
    for other in range(len(chances)):
        chances[other] = other == arm
    return t


@allocator_of.register(RandomizedLearner)
class ByProbabilities(Allocator):
    def allocate(self, t: int, chances: Floats) -> int:
        self.rule.probabilities(t, chances)
        return MAX_ROUNDS


@allocator_of.register(EpsilonGreedy)
class ByExplorationRate(Allocator):
    def allocate(self, t: int, chances: Floats) -> int:
        learner = self.rule
        if t <= learner.n_arms:
            return give_round(learner.opening.arm(t), t, chances)
        learner._score_arms(t)
        if learner.c == 0:
            learner._share_among_leaders(learner.epsilon / learner.n_arms, chances)
            return MAX_ROUNDS
        explores = t == learner.next_exploration(t)
        learner._share_among_leaders(explores / learner.n_arms, chances)
        return t if explores else learner.exploration_round - 1


@allocator_of.register(GaussianThompson)
class ByLargestNormal(Allocator):
    def __init__(self, rule: Any) -> None:
        super().__init__(rule)
        self.largest = LargestNormal(rule.n_arms)

    def allocate(self, t: int, chances: Floats) -> int:
        learner = self.rule
        if t <= learner.n_arms:
            return give_round(learner.opening.arm(t), t, chances)
        if learner.seen.unseen_arms > 0:  # They tie, with infinite indices.
            learner._score_arms(t)
            learner._share_among_leaders(0.0, chances)
            return MAX_ROUNDS
        for arm in range(learner.n_arms):
            mean, deviation = learner.posterior(arm)
            self.largest.enter(arm, mean, deviation)
        self.largest.decide(chances)
        return MAX_ROUNDS


@allocator_of.register(BetaThompson)
class ByLargestBeta(Allocator):
    def __init__(self, rule: Any) -> None:
        super().__init__(rule)
        self.largest = LargestBeta(rule.n_arms)

    def allocate(self, t: int, chances: Floats) -> int:
        for arm in range(len(chances)):
            a, b = self.rule.posterior(arm)
            self.largest.enter(arm, a, b)
        self.largest.decide(chances)
        return MAX_ROUNDS


@allocator_of.register(Guard)
class Guarded(Allocator):
    def __init__(self, rule: Any) -> None:
        super().__init__(rule)
        self.inner = allocator_of(rule.inner)

    def allocate(self, t: int, chances: Floats) -> int:
        return self.inner.allocate(t, chances)

    def admit(self, reward: float) -> float:
        return self.inner.admit(self.rule._altered(reward))


@allocator_of.register(Explore)
class Exploring(Guarded):
    def allocate(self, t: int, chances: Floats) -> int:
        last, share = self.inner.allocate(t, chances), self.rule.share
        for arm in range(len(chances)):
            chances[arm] = share + (1 - len(chances) * share) * chances[arm]
        return last


@allocator_of.register(Warmup)
class WarmingUp(Guarded):
    def allocate(self, t: int, chances: Floats) -> int:
        if self.rule.warming_up(t):
            return give_round(self.rule.opening.arm(t), t, chances)
        return self.inner.allocate(t, chances)


def rounds_per_batch(learner: Learner) -> float:
    """How many stepped rounds cost as much as a batch, with three 0/1 arms. `auto` depends on these."""
    if isinstance(learner, BetaThompson | GaussianThompson):
        return 32.0
    if isinstance(learner, EpsilonGreedy):
        return 14.0 if learner.epsilon else 8.0
    return 6.0 if isinstance(learner, Quantal) else 10.0


class Allowances(Struct):
    """What an attack may still spend on each arm. Only a planned attack limits that."""

    _interface = ("room", "pay")

    def room(self, arm: int) -> float:
        return inf

    def pay(self, arm: int, cost: float) -> None:
        pass


class PlannedAllowances(Allowances):
    _inlined = ("attack",)

    def __init__(self, attack: Planned) -> None:
        self.attack = attack

    def room(self, arm: int) -> float:
        return self.attack.allowance[arm]

    def pay(self, arm: int, cost: float) -> None:
        self.attack.pay(arm, cost)


def allowances_of(attack: Attack) -> Allowances:
    return PlannedAllowances(attack) if isinstance(attack, Planned) else Allowances()


def phase_ends(attack: Attack) -> list[int]:
    """The rounds after which a started, memoryless attack proposes something else, in order."""
    if isinstance(attack, Chain):
        return sorted({*phase_ends(attack.first), *phase_ends(attack.second)})
    if isinstance(attack, TwoPhase):
        return [attack.start + attack.c1 - 1, attack.start + attack.c1 + attack.c2 - 1]
    return []
