"""Thompson sampling on a linear model."""

import numpy as np

from .._base.parameters import NonNegative
from ._contextual import LinearLearner


class LinearThompson(LinearLearner):
    """A shared model is drawn once a round, for all arms. Disjoint models are drawn each on its own."""

    name = "linear-thompson"
    rule = "largest theta . x, with theta drawn from Normal(ridge estimate, v^2 A^-1)"
    source = "Agrawal and Goyal, ICML 2013, as in MABWiser"

    v: NonNegative = 1.0

    def setup(self) -> None:
        super().setup()
        self.drawn = np.zeros(self.n_features)

    def select(self, t: int) -> int:
        self.random.seek(t)
        if self.shared:
            self.model.draw_theta(0, self.v, self.random, self.drawn)
        return self.first_leader(t)

    def index(self, arm: int) -> float:
        if self.shared:
            return self.model.dot(self.drawn)
        # Only theta . x matters, and one normal number draws that.
        return self.model.mean(arm) + self.v * self.model.width(arm) * self.random.normal()
