"""Learners that pull the arm with the largest index."""

from math import inf

from ._learner import Learner


class IndexLearner(Learner):
    """Pulls each arm once, then the largest index. Define `index`, or just its `bonus`.

    An arm with no delivered reward has an infinite index. The shortcut `stride` declares that an arm's index depends
    only on the round and its own mean and count: it never falls in the first two, and never rises in the count.
    """

    def bonus(self, n: int, t: int) -> float:
        """What is added to a mean of n rewards in round t. `leap` needs it to fall in n and rise in t."""
        return 0.0

    def index(self, arm: int, t: int) -> float:
        return self.seen.mean[arm] + self.bonus(self.seen.count[arm], t)

    def select(self, t: int) -> int:
        if t <= self.n_arms:
            return self.opening.arm(t)
        self._score_arms(t)
        return self.leader(t)

    def _score_arms(self, t: int) -> None:
        self.random.seek(t)
        if self.seen.unseen_arms == 0:  # The usual case, in a loop that the compiler can vectorise.
            for arm in range(self.n_arms):
                self.score[arm] = self.index(arm, t)
        else:
            for arm in range(self.n_arms):
                self.score[arm] = self.index(arm, t) if self.seen.count[arm] > 0 else inf
