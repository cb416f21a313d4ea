"""The learner that does not learn."""

from .._base.arrays import Floats
from ._randomized import RandomizedLearner


class Uniform(RandomizedLearner):
    """An A/B test that never ends. No corruption moves it, so its regret is what a defence has to beat."""

    name = "uniform"
    rule = "every arm has probability 1 / K"
    source = "standard"
    shortcuts = ("batch",)

    def probabilities(self, t: int, p: Floats) -> None:
        for arm in range(self.n_arms):
            p[arm] = 1 / self.n_arms
