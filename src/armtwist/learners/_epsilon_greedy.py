"""Greedy, with rounds of uniform exploration."""

from math import log, log1p

from .._base.errors import BadInput
from .._base.parameters import AUTO, MAX_ROUNDS, NonNegative, Probability
from .._rules import Setting
from ._index import IndexLearner


class EpsilonGreedy(IndexLearner):
    """Explores with probability min(1, c K / t), or with a fixed `epsilon`. The default is c = 1.

    Unlike the paper's Algorithm 4, it opens with one pull of each arm. The gaps between exploration
    rounds are drawn, not a coin for each round, so that `leap` can cross them.
    """

    name = "epsilon-greedy"
    rule = "a uniform arm with probability min(1, c K / t) or epsilon, else the largest mean"
    source = "Zuo, arXiv 2008.09312, Algorithm 4"
    shortcuts = ("leap", "batch", "stride")

    c: NonNegative = AUTO
    epsilon: Probability = AUTO

    def setup(self) -> None:
        self.exploration_round = 0
        self.exploration_arm = 0

    def exploration_rate(self, t: int) -> float:
        return min(1.0, self.epsilon + self.c * self.n_arms / t)

    def select(self, t: int) -> int:
        if t <= self.n_arms:
            return self.opening.arm(t)
        if t == self.next_exploration(t):
            return self.exploration_arm
        self._score_arms(t)
        return self.leader(t)

    def next_exploration(self, t: int) -> int:
        while self.exploration_round < t:
            self.draw_exploration(max(self.exploration_round + 1, t))
        return self.exploration_round

    def draw_exploration(self, t: int) -> None:
        """Find the first exploration from round t on, by thinning: the rate never rises."""
        self.random.seek(t)
        while t <= MAX_ROUNDS:
            rate = self.exploration_rate(t)
            if rate < 1:
                gap = log(self.random.uniform()) / log1p(-max(rate, 1e-300))
                t += int(min(gap, MAX_ROUNDS))
            if self.random.uniform() * rate < self.exploration_rate(t):
                break
            t += 1
        self.exploration_round = t
        self.exploration_arm = self.random.below(self.n_arms)

    def _automatic(self, setting: Setting) -> dict[str, float]:
        return {"c": 1.0 if self.epsilon is None else 0.0, "epsilon": 0.0}

    def _check(self) -> None:
        if self.c is not None and self.epsilon is not None:
            raise BadInput("epsilon-greedy takes c for a decaying rate or epsilon for a fixed one: drop one.")
