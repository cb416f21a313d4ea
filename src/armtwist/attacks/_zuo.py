"""Zuo's attacks, whose margin grows exponentially in the attacked arm's pulls."""

from math import e, log, pi, sqrt
from typing import Annotated

from pydantic import Field

from .._base.parameters import AUTO, Finite, Fraction, NonNegative, Positive
from .._rules import Setting
from ._push_down import PushDown


class ZuoUCB(PushDown):
    """Holds `ucb` to log log T non-target pulls, at a cost of order sqrt(log T), without knowing T.

    That guarantee needs the target pulled in round 1, the learner's sigma, and no limit, guard, batch
    or delay. A learner that keeps exploring drives base^n out of the floating-point range near
    n = 705, and the trial ends as `diverged`.
    """

    name = "zuo-ucb"
    rule = "push down to m* - 2 beta(N*) - width sigma base^n"
    source = "Zuo, arXiv 2008.09312, Algorithm 3"
    shortcuts = ("leap", "stride")

    base: Annotated[Finite, Field(ge=1)] = e
    width: Positive = 3.0
    sigma: Positive = AUTO
    delta: Fraction = AUTO

    def level(self, n: int, target_mean: float, target_pulls: int) -> float:
        return target_mean - 2 * self.beta(target_pulls) - self.width * self.sigma * self.base ** (1.0 * n)


class ZuoThompson(PushDown):
    """The same idea against `gaussian-thompson`. The source has scale = 1, and here it is sigma.

    The defaults of a and b are from the author's code. A transcription of the paper has 4 and sqrt(8).
    """

    name = "zuo-thompson"
    rule = "push down to m* - 2 beta(N*) - scale (a e^n + b sqrt(log(pi^2 K / (3 delta))))"
    source = "Zuo, AISTATS 2024, as in the author's code"
    shortcuts = ("leap", "stride")

    a: Positive = 2.9
    b: NonNegative = 2.0
    scale: Positive = AUTO
    sigma: Positive = AUTO
    delta: Fraction = AUTO

    def level(self, n: int, target_mean: float, target_pulls: int) -> float:
        margin = self.a * e ** (1.0 * n) + self.b * sqrt(log(pi**2 * self.n_arms / (3 * self.delta)))
        return target_mean - 2 * self.beta(target_pulls) - self.scale * margin

    def _automatic(self, setting: Setting) -> dict[str, float]:
        return {"scale": self._sigma(setting)}
