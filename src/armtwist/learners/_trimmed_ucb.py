"""UCB on trimmed means, which a few wild rewards cannot move."""

from math import ceil, log, sqrt
from typing import Annotated

from pydantic import Field

from .._base.parameters import AUTO, Finite, Positive
from ._index import IndexLearner
from ._trimmed_sums import TrimmedSums


class TrimmedUCB(IndexLearner):
    """Cuts the share `h` of rewards from each end. Stepped, it keeps them all, at 32 bytes a round."""

    name = "trimmed-ucb"
    rule = "largest trimmed mean + sigma / (1 - 2 h) sqrt(4 log t / n)"
    source = "Niss and Tewari, UAI 2020"
    shortcuts = ("batch",)

    h: Annotated[Finite, Field(ge=0, lt=0.5)] = 0.05
    sigma: Positive = AUTO

    def setup(self) -> None:
        setting = self._setting
        self.history = TrimmedSums(self.n_arms, setting.horizon + setting.fakes if setting.single_rewards else 0)

    def bonus(self, n: int, t: int) -> float:
        return self.sigma / (1 - 2 * self.h) * sqrt(4 * log(t) / n)

    def cut(self, n: int) -> int:
        """How many of n rewards are cut from each end."""
        return min(ceil(self.h * n), (n - 1) // 2)

    def update(self, arm: int, reward: float) -> None:
        n = self.seen.count[arm]
        cut = self.cut(n)
        self.seen.mean[arm] = self.history.add(arm, reward, cut) / (n - 2 * cut)
