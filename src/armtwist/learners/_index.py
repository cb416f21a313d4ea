"""Learners that pull the arm with the largest index."""

from math import inf
from typing import ClassVar

from .._base.arrays import Floats
from .._rules import Allocation, Bypassed
from ._learner import Leader, Learner


class IndexLearner(Learner):
    """Pulls each arm once, then the largest index. Define `index`, or just its `bonus`.

    An arm with no delivered reward has an infinite index. The shortcut `stride` declares that an arm's index depends
    only on the round and its own mean and count: it never falls in the first two, and never rises in the count.
    """

    _opens = _state_is_counts = True
    _leads_by = Leader.LARGEST_INDEX
    _bypassed = Bypassed(leap=("index",), batch=("probabilities",))
    _asked_once: ClassVar[tuple[str, ...]] = ("index",)

    def bonus(self, n: int, t: int) -> float:
        """What is added to a mean of n rewards in round t. `leap` needs it to fall in n and rise in t."""
        return 0.0

    def index(self, arm: int, t: int) -> float:
        return self.seen.mean[arm] + self.bonus(self.seen.count[arm], t)

    def probabilities(self, t: int, p: Floats) -> None:
        self._score_arms(t)
        self._share_among_leaders(0.0, p)

    def _draw(self, t: int) -> int:
        self._score_arms(t)
        return self.leader(t)

    def _share_out(self, t: int, last: int, allocation: Allocation) -> int:
        """Bisect for the round in which the lead changes, since no two indices cross twice as t grows.

        The UCBs' indices are straight lines in sqrt(log t). For `kl-ucb`, the difference between two arms'
        n KL(mean, q) starts on one side of 0, moves away from it as q rises, and turns at most once.
        """
        self.probabilities(t, allocation.p)
        same, changed, tried = t, last + 1, last
        while same < tried:
            same, changed = (tried, changed) if self._still_lead(tried, allocation.p) else (same, tried)
            tried = (same + changed) // 2
        return same

    def _still_lead(self, t: int, p: Floats) -> bool:
        self._score_arms(t)
        threshold, differing = self._tie_threshold(), 0
        for arm in range(self.n_arms):
            differing += (self.score[arm] >= threshold) != (p[arm] > 0)
        return differing == 0

    def _score_arms(self, t: int) -> None:
        self.random.seek(t)
        if self.seen.unseen_arms == 0 and self.opening.n_available == self.n_arms:  # A loop that can be vectorised.
            for arm in range(self.n_arms):
                self.score[arm] = self.index(arm, t)
        else:
            for arm in range(self.n_arms):
                self.score[arm] = self.index(arm, t) if self.seen.count[arm] > 0 else inf
                self.score[arm] = self.score[arm] if self.opening.available[arm] else -inf
