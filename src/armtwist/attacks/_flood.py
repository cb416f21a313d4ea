"""Fake records in many contexts."""

import numpy as np

from .._base.parameters import PositiveCount, Probability
from ._contextual import ContextualAttack


class Flood(ContextualAttack):
    """A fake carries the context of its round, so fakes that come all at once would teach a model one context only."""

    name = "flood"
    rule = "spread the fakes over some rounds: the share up praise the target, and the rest blame its best rival there"
    source = "this project"
    needs_bounds = ("low", "high")
    needs_fakes = True
    knows_means = True

    rounds: PositiveCount = 500
    up: Probability = 0.5

    def setup(self) -> None:
        self.true_means = np.zeros(self.n_arms)
        self.praised = self.blamed = 0

    def forge(self, t: int) -> None:
        due = int(self._threat.fakes * min((t - self.start + 1) / self.rounds, 1.0))
        praised = int(self.up * due)
        self._context.fill_means(t, self.true_means)
        self.true_means[self.target] = -np.inf
        self.add_fakes(self.target, self.high, praised - self.praised)
        self.add_fakes(int(self.true_means.argmax()), self.low, max(due - praised - self.blamed, 0))
        self.praised, self.blamed = praised, max(due - praised, self.blamed)
