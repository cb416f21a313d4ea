"""What `leap` asks of a learner and an attack, and how the built-in kinds answer."""

from functools import singledispatch
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base.parameters import MAX_ROUNDS
from ..._machine.compiled import Struct
from ..._scenario.chain import Chain
from ...attacks import Attack, NoAttack
from ...attacks._faults import Fault
from ...learners import EpsilonGreedy, IndexLearner
from ...learners._learner import Policy


class Lead(Struct):
    """How long a learner keeps to one arm. These answers fit any learner, and never allow a leap."""

    _interface = ("hurdle", "greedy_until")
    _inlined = ("learner",)

    def __init__(self, learner: Any) -> None:
        self.learner = learner

    def hurdle(self, arm: int, most_pulls: int, first: int, last: int) -> float:
        """A mean above which the arm, pulled alone, leads in rounds first to last."""
        return inf

    def greedy_until(self, t: int) -> int:
        """The last round, from t on, in which the learner is sure to pull its leader."""
        return MAX_ROUNDS


class IndexLead(Lead):
    def hurdle(self, arm: int, most_pulls: int, first: int, last: int) -> float:
        learner, rival = self.learner, -inf
        for other in range(learner.n_arms):
            if other != arm:
                rival = max(rival, learner.index(other, last) if learner.seen.count[other] > 0 else inf)
        return rival + learner._tie_width - learner.bonus(most_pulls, first)


class GreedyLead(IndexLead):
    def greedy_until(self, t: int) -> int:
        return self.learner.next_exploration(t) - 1


@singledispatch
def lead_of(learner: Policy) -> Lead:
    return Lead(learner)


lead_of.register(IndexLearner, IndexLead)
lead_of.register(EpsilonGreedy, GreedyLead)


def spared_arms(attack: Attack) -> NDArray[np.bool_]:
    """The arms that a started attack never touches."""
    if isinstance(attack, Chain):
        return spared_arms(attack.first) & spared_arms(attack.second)
    arms = np.arange(attack.n_arms)
    if isinstance(attack, Fault):
        return (attack.struck >= 0) & (arms != attack.struck)
    return (arms == attack.target) | (type(attack) is NoAttack)
