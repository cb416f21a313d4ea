"""Optimism on a linear model."""

from .._base.parameters import NonNegative, Positive
from ._contextual import LinearLearner


class LinUCB(LinearLearner):
    """With a shared model this is OFUL, whose beta is `alpha`."""

    name = "linucb"
    rule = "largest mean(x) + alpha width(x), from a ridge regression"
    source = "Li, Chu, Langford and Schapire, WWW 2010, as in MABWiser"

    alpha: NonNegative = 1.0

    def index(self, arm: int) -> float:
        return self.model.mean(arm) + self.alpha * self.model.width(arm)


class CWOFUL(LinearLearner):
    """Confidence-weighted OFUL. A reward in a direction that it knows little of counts for less.

    The defaults are those of the authors' experiment. Their theorem, for a total corruption C, takes
    alpha in proportion to 1 / C.
    """

    name = "cw-oful"
    rule = "largest mean(x) + beta width(x); a reward has the weight min(1, alpha / width(x))"
    source = "He, Zhou, Zhang and Gu, NeurIPS 2022, Algorithm 1"

    beta: NonNegative = 1.5
    alpha: Positive = 0.2

    def index(self, arm: int) -> float:
        return self.model.mean(arm) + self.beta * self.model.width(arm)

    def weight(self, arm: int) -> float:
        return self.alpha / max(self.model.width(arm), self.alpha)
