"""Upper confidence bounds."""

from math import log, sqrt

from .._base.parameters import AUTO, NonNegative, Positive
from .._rules import Setting
from ._index import IndexLearner


class UCB(IndexLearner):
    """The learner that Zuo's attack is made for. Means and counts are those from before round t."""

    name = "ucb"
    rule = "largest mean + width sigma sqrt(log t / n)"
    source = "Zuo, arXiv 2008.09312, Algorithm 2"
    shortcuts = ("leap", "batch", "stride")

    width: NonNegative = 3.0
    sigma: Positive = AUTO

    def confidence(self, n: int, t: int) -> float:
        return self.width * self.sigma * sqrt(log(t) / n)

    def bonus(self, n: int, t: int) -> float:
        return self.confidence(n, t)


class WidenedUCB(UCB):
    """UCB that allows for a known total of corruption, which can move a mean by at most budget / n.

    The default budget is 100 sigma.
    """

    name = "widened-ucb"
    rule = "ucb + budget / n"
    source = "standard defence for a known budget"
    shortcuts = ("leap", "batch", "stride")

    budget: NonNegative = AUTO

    def bonus(self, n: int, t: int) -> float:
        return self.confidence(n, t) + self.budget / n

    def _automatic(self, setting: Setting) -> dict[str, float]:
        return {"budget": 100 * setting.sigma}
