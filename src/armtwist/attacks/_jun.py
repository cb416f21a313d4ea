"""The first attacks on stochastic bandits, and the baseline of Zuo's paper."""

from .._base.parameters import AUTO, Fraction, NonNegative, Positive
from .._rules import Setting
from ._push_down import PushDown

_SOURCE = "Jun, Li, Ma and Zhu, NeurIPS 2018, as in two implementations"


class JunUCB(PushDown):
    """Holds `ucb` to about log T non-target pulls, at a cost of order log T."""

    name = "jun-ucb"
    rule = "push down to m* - 2 beta(N*) - margin"
    source = _SOURCE
    shortcuts = ("leap", "stride")

    margin: NonNegative = AUTO
    sigma: Positive = AUTO
    delta: Fraction = AUTO

    def level(self, n: int, target_mean: float, target_pulls: int) -> float:
        return target_mean - 2 * self.beta(target_pulls) - self.margin

    def _automatic(self, setting: Setting) -> dict[str, float]:
        return {"margin": self._sigma(setting)}


class JunGreedy(PushDown):
    """Makes the target the choice of `epsilon-greedy` in every round that it does not explore."""

    name = "jun-greedy"
    rule = "push down to m* - 2 beta(N*)"
    source = _SOURCE
    shortcuts = ("leap", "stride")

    sigma: Positive = AUTO
    delta: Fraction = AUTO

    def level(self, n: int, target_mean: float, target_pulls: int) -> float:
        return target_mean - 2 * self.beta(target_pulls)
