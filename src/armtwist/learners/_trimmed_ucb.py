"""UCB on trimmed means, which a few wild rewards cannot move."""

from math import ceil, log, sqrt
from typing import Annotated

from pydantic import Field

from .._base.errors import BadInput
from .._base.parameters import AUTO, Finite, Positive
from .._rules import Setting
from ._index import IndexLearner
from ._trimmed_sums import MAX_VALUES, TrimmedSums


class TrimmedUCB(IndexLearner):
    """Cuts the share `h` of rewards from each end. It keeps them all, at 32 bytes a round."""

    name = "trimmed-ucb"
    rule = "largest trimmed mean + sigma / (1 - 2 h) sqrt(4 log t / n)"
    source = "Niss and Tewari, UAI 2020"

    h: Annotated[Finite, Field(ge=0, lt=0.5)] = 0.05
    sigma: Positive = AUTO

    def setup(self) -> None:
        self.history = TrimmedSums(self.n_arms, self._setting.horizon + self._setting.fakes)

    def bonus(self, n: int, t: int) -> float:
        return self.sigma / (1 - 2 * self.h) * sqrt(4 * log(t) / n)

    def update(self, arm: int, reward: float) -> None:
        n = self.seen.count[arm]
        cut = min(ceil(self.h * n), (n - 1) // 2)
        self.seen.mean[arm] = self.history.add(arm, reward, cut) / (n - 2 * cut)

    def _check_fit(self, setting: Setting) -> None:
        if setting.horizon + setting.fakes > MAX_VALUES:
            raise BadInput(f"trimmed-ucb keeps every reward. Use a horizon of at most {MAX_VALUES:,}, fakes included.")
