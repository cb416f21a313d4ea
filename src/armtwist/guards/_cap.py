"""A limit on how fast the shares of the traffic move."""

from typing import Annotated

import numpy as np
from pydantic import Field

from .._base.arrays import Floats
from .._base.parameters import Finite
from .._rules import History
from ._guard import Guard


class Cap(Guard):
    """Limits how far any arm's share of the traffic moves from one batch to the next.

    With the last batch's shares q and the learner's p, it serves q + (p - q) min(1, step / max |p - q|). It starts from
    even shares. From a warm start it goes on from the log's last batch, or from p if the log has no dates.

    Args:
        step: The most that an arm's share moves in one batch.

    Example:
        >>> from armtwist import guards, rewards, simulate
        >>> arms, days = rewards.Bernoulli([0.9, 0.1]), {"batch": 10**9, "horizon": 4 * 10**9, "trials": 1}
        >>> run = simulate(arms, "beta-thompson", guards=[guards.Cap(step=0.1)], **days)
        >>> print(run.target_share.round(3))  # The worse arm gets 0.5, 0.4, 0.3 and 0.2.
        [0.35]
    """

    name = "cap"
    rule = "no arm's share moves by more than step from one batch to the next"
    shortcuts = ("batch",)

    step: Annotated[Finite, Field(gt=0, le=1)] = 0.2

    def setup(self) -> None:
        self.last = np.full(self.n_arms, 1 / self.n_arms)
        self.has_last = True

    def reallocate(self, t: int, p: Floats) -> None:
        self.opening.mask(self.last)
        largest = self.step
        for arm in range(self.n_arms if self.has_last else 0):
            largest = max(largest, abs(p[arm] - self.last[arm]))
        part = self.step / largest
        for arm in range(self.n_arms):
            p[arm] = self.last[arm] = (1 - part) * self.last[arm] + part * p[arm]
        self.has_last = True

    def _restore(self, history: History) -> None:
        super()._restore(history)
        self.has_last = history.batches is not None
        if history.batches:
            visits = next(counts for counts in history.batches.counts[::-1] if counts.any())
            self.last[:] = visits / visits.sum()
