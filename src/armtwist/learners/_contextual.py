"""Learners that choose by a round's features."""

from typing import Self

from .._base.parameters import Positive
from .._machine.compiled import Struct, is_ours
from .._machine.random import Key
from .._rules import Contextual, Feedback, History, Opening, Ridge, Setting
from ._learner import Learner


class LiveContextualLearner(Struct):
    #: Describes the reward that `update` is given. Its `round` is that of the pull.
    feedback: Feedback


class ContextualLearner(Contextual, Learner, LiveContextualLearner):
    """Define `select` and `update`, and read `self.features(t, arm)`.

    A reward may arrive late, so in `update` the round to ask for is `self.feedback.round`.
    """

    def _start(self, setting: Setting, key: Key, opening: Opening) -> Self:
        live = super()._start(setting, key, opening)
        live.feedback = live._feedback
        return live


class LinearLearner(ContextualLearner):
    """Fits a ridge regression, `self.model`, and pulls the arm with the largest `index`, the first of any that tie.

    Parameters are used as they stand, and not multiplied by sigma.
    """

    lam: Positive = 1.0

    def setup(self) -> None:
        self.model = Ridge(self.n_arms, self.n_features, self.shared, self.lam)
        self._merges = is_ours(type(self).update) and is_ours(type(self).weight)

    def index(self, arm: int) -> float:
        """The arm's score, from `self.model.mean(arm)` and `self.model.width(arm)`, which are at its features."""
        return self.model.mean(arm)

    def weight(self, arm: int) -> float:
        """How much the arm's reward counts."""
        return 1.0

    def select(self, t: int) -> int:
        return self.first_leader(t)

    def update(self, arm: int, reward: float) -> None:
        self.model.look(self.features(self.feedback.round, arm))
        self.model.add(arm, reward, self.weight(arm))

    def _receive_many(self, arm: int, reward: float, count: int) -> None:
        """Equal rewards of weight 1 are one reward of a greater weight. A built-in weight never falls from 1."""
        self.model.look(self.features(self.feedback.round, arm))
        while count > 0 and not (self._merges and self.weight(arm) == 1):
            self._receive(arm, reward)
            count -= 1
        if count > 0:
            self._absorb(arm, count, count * reward)
            self.model.add(arm, reward, float(count))

    def warm_start(self, history: History) -> None:
        self.model.restore(history)

    def _why_not_restorable(self) -> str | None:
        if type(self).weight is not LinearLearner.weight:
            return "the weight of each reward depends on those before it, and a log's rows may be in any order"
        return super()._why_not_restorable()

    def first_leader(self, t: int) -> int:
        """Fill `self.score` with each arm's index, and return the first of the largest."""
        for arm in range(self.n_arms):
            if self.shared or arm == 0:
                self.model.look(self.features(t, arm))
            self.score[arm] = self.index(arm)
        threshold = self._tie_threshold()
        for arm in range(self.n_arms):
            if self.score[arm] >= threshold:
                return arm
        return -1
