"""Learners that draw their arm from the probabilities that they state, and the one that never learns."""

from collections.abc import Iterator

import numpy as np

from .._base.arrays import Floats
from .._base.errors import RuleFailed
from .._machine.compiled import is_ours
from .._rules import Allocation, draw_arm, is_distribution
from .._rules.names import overrides, reads_round
from ._learner import Cost, Learner


class RandomizedLearner(Learner):
    """A learner that draws its arm from probabilities which it states.

    Define `probabilities`. In `update`, `picked_with()` is the probability that the pull had.
    """

    _asked_once = ("probabilities",)

    def setup(self) -> None:
        self._p = np.zeros(self.n_arms)
        self._p_round = 0
        self._checks_p = not is_ours(type(self))

    def picked_with(self) -> float:
        """The probability in force when the arm now being updated was picked.

        Declare `weighs_by_probability` too, so that no guard overrides the picks.
        """
        return self._feedback.probability

    def _draw(self, t: int) -> int:
        if t != self._p_round:
            self._work_out(t)
        self.random.seek(t)
        return draw_arm(self._p, self.random.uniform())

    def _probability(self, t: int, arm: int) -> float:
        if t != self._p_round:
            self._work_out(t)
        return self._p[arm]

    def _share_out(self, t: int, last: int, allocation: Allocation) -> int:
        self._copy_probabilities(t, allocation.p)
        return last

    def _copy_probabilities(self, t: int, p: Floats) -> None:
        self._work_out(t)
        for arm in range(self.n_arms):
            p[arm] = self._p[arm]

    def _work_out(self, t: int) -> None:
        self._p_round = t
        self.probabilities(t, self._p)
        if self._checks_p and not is_distribution(self._p):
            raise RuleFailed("probabilities() wrote numbers that are negative or NaN, or do not sum to 1")
        self.opening.mask(self._p)

    @property
    def _needs_probabilities(self) -> bool:
        return type(self).update is not Learner.update

    def _shortcut_faults(self, engine: str) -> Iterator[str]:
        yield from super()._shortcut_faults(engine)
        if engine == "batch" and overrides(type(self), "probabilities") and reads_round(type(self).probabilities):
            yield f"probabilities() of {self.name} reads t, and the batch engine would ask it only once a batch"


class Uniform(RandomizedLearner):
    """Pulls each of the K arms with probability 1 / K, like an A/B test that never ends.

    No corruption moves it, so its regret is what a defence has to beat.

    Example:
        >>> from armtwist import learners, rewards, simulate
        >>> arms = rewards.Bernoulli([1, 0])
        >>> run = simulate(arms, learners.Uniform(), "promote", horizon=2000, trials=1, engine="python")
        >>> print(run.target_share.round(1))
        [0.5]
    """

    name = "uniform"
    rule = "every arm has probability 1 / K"
    source = "standard"
    shortcuts = ("batch",)
    _state_is_counts = True
    _cost = Cost(1, 2, spreads=True)

    def probabilities(self, t: int, p: Floats) -> None:
        for arm in range(self.n_arms):
            p[arm] = 1 / self.n_arms
