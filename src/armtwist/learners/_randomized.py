"""Learners that draw their arm from a distribution which they write down."""

import numpy as np

from .._base.arrays import Floats
from .._base.parameters import MAX_ROUNDS
from .._rules import next_slot
from ._learner import Learner


class RandomizedLearner(Learner):
    """Define `probabilities`. In `update`, `picked_with()` is the probability that the pull had."""

    def setup(self) -> None:
        self._chances = np.zeros(self.n_arms)
        self._picked_with = np.zeros(1 if "batch" in self.shortcuts else self.in_flight)
        # Places in the ring above.
        self._next_pick = 0
        self._next_update = 0

    def probabilities(self, t: int, p: Floats) -> None:
        """Write each arm's probability in round t into p."""
        raise NotImplementedError

    def select(self, t: int) -> int:
        self.probabilities(t, self._chances)
        self.random.seek(t)
        arm, left = -1, self.random.uniform()
        for candidate in range(self.n_arms):
            if self._chances[candidate] > 0:
                arm, left = candidate, left - self._chances[candidate]
                if left < 0:
                    break
        self._picked_with[self._next_pick] = self._chances[arm]
        self._next_pick = next_slot(self._next_pick, len(self._picked_with))
        return arm

    def picked_with(self) -> float:
        """The probability in force when the arm now being updated was picked. Call it once an update.

        Declare `weighs_by_probability` too, so that no guard overrides the picks.
        """
        probability = self._picked_with[self._next_update]
        self._next_update = next_slot(self._next_update, len(self._picked_with))
        return probability

    def _allocate(self, t: int, chances: Floats) -> int:
        self.probabilities(t, chances)
        return MAX_ROUNDS
