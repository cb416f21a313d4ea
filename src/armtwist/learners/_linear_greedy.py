"""Epsilon-greedy on a linear model."""

from .._base.parameters import Probability
from ._contextual import LinearLearner


class LinearGreedy(LinearLearner):
    """Explores at a fixed rate, whatever the features."""

    name = "linear-greedy"
    rule = "with probability epsilon a uniform arm, and otherwise the largest mean(x) of a ridge regression"
    source = "standard, as in MABWiser"

    epsilon: Probability = 0.1

    def select(self, t: int) -> int:
        self.random.seek(t)
        if self.random.uniform() < self.epsilon:
            return self.random.below(self.n_arms)
        return self.first_leader(t)
