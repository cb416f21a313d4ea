"""The attack of one who knows the true means."""

from .._base.parameters import AUTO, NonNegative
from .._rules import Setting
from ._attack import Attack


class Oracle(Attack):
    """Shifts every other arm to lie `margin` under the target."""

    name = "oracle"
    rule = "lower each non-target reward by [mu - mu* + margin]+"
    source = "a common baseline; not checked against a paper"
    knows_means = True
    shortcuts = ("leap", "batch", "stride")

    margin: NonNegative = AUTO

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        if arm == self.target:
            return reward
        return reward - max(self.means[arm] - self.means[self.target] + self.margin, 0.0)

    def _automatic(self, setting: Setting) -> dict[str, float]:
        return {"margin": self._sigma(setting)}
