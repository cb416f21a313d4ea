"""Learners that draw their arm from a distribution which they write down."""

from math import nan

import numpy as np

from .._base.arrays import Floats
from .._base.errors import RuleFailed
from .._machine.compiled import is_ours
from ._learner import Learner


class RandomizedLearner(Learner):
    """Define `probabilities`. In `update`, `picked_with()` is the probability that the pull had."""

    def setup(self) -> None:
        self._chances = np.zeros(self.n_arms)
        self._chances_round = 0
        self._checks_chances = not is_ours(type(self))

    def probabilities(self, t: int, p: Floats) -> None:
        """Write each arm's probability in round t into p."""
        raise NotImplementedError

    def select(self, t: int) -> int:
        self._update_chances(t)
        self.random.seek(t)
        arm, left = -1, self.random.uniform()
        for candidate in range(self.n_arms):
            if self._chances[candidate] > 0:
                arm, left = candidate, left - self._chances[candidate]
                if left < 0:
                    break
        return arm

    def picked_with(self) -> float:
        """The probability in force when the arm now being updated was picked.

        Declare `weighs_by_probability` too, so that no guard overrides the picks.
        """
        return self._feedback.probability

    def _probability(self, t: int, arm: int) -> float:
        self._update_chances(t)
        return self._chances[arm]

    def _update_chances(self, t: int) -> None:
        if t != self._chances_round:
            self._chances_round = t
            self.probabilities(t, self._chances)
            if self._checks_chances and not self._is_distribution():
                raise RuleFailed("probabilities() wrote numbers that are negative or NaN, or do not sum to 1")

    def _is_distribution(self) -> bool:
        total = 0.0
        for arm in range(self.n_arms):
            total += self._chances[arm] if self._chances[arm] >= -1e-9 else nan
        return abs(total - 1) < 1e-6

    @property
    def _needs_probabilities(self) -> bool:
        return type(self).update is not Learner.update
