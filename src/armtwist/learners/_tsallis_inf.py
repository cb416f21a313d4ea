"""Mirror descent with the 1/2-Tsallis entropy."""

from math import inf, sqrt

import numpy as np

from .._base.arrays import Floats
from ._randomized import RandomizedLearner


class TsallisINF(RandomizedLearner):
    """With reduced-variance loss estimates.

    Its guarantee against corruption assumes an adversary who acts before seeing the pull. Most
    attacks here see it, and the guarantee says nothing of them.
    """

    name = "tsallis-inf"
    rule = "p = 4 / (eta (L - x))^2, with eta = 4 / sqrt(t) and x such that p sums to 1"
    source = "Zimmert and Seldin, JMLR 2021, as restated by Masoudian and Seldin, 2021"
    needs_range = True
    weighs_by_probability = True
    shortcuts = ("batch",)

    def setup(self) -> None:
        super().setup()
        self.loss = np.zeros(self.n_arms)
        self.x = 0.0  # Counted from the least loss.
        # For each pick not yet updated, the arms whose baseline was 1/2 and not 0.
        picks = self._setting.in_flight if self._setting.single_rewards else 1
        self.centred = np.zeros((picks, self.n_arms), np.bool_)

    def probabilities(self, t: int, p: Floats) -> None:
        eta = 4 / sqrt(t)
        least = inf
        for arm in range(self.n_arms):
            least = min(least, self.loss[arm])
        while True:
            # Newton's method, from the last round's x. The root lies at or under -2 / eta, short of the pole.
            x = self.x = min(self.x, -2 / eta)
            total = slope = 0.0
            for arm in range(self.n_arms):
                root = 2 / (eta * (self.loss[arm] - least - x))
                p[arm] = root * root
                total += p[arm]
                slope += eta * p[arm] * root
            if not abs(total - 1) > 1e-10:
                break
            self.x -= (total - 1) / slope
        for arm in range(self.n_arms):
            self.centred[t % len(self.centred), arm] = p[arm] >= eta * eta

    def update(self, arm: int, reward: float) -> None:
        pick = self._feedback.round % len(self.centred)
        for other in range(self.n_arms):
            self.loss[other] += 0.5 * self.centred[pick, other]
        self.loss[arm] += (1 - self.unit(reward) - 0.5 * self.centred[pick, arm]) / self.picked_with()
