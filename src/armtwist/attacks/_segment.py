"""Promotes the target among some users only."""

from math import isfinite

from .._base.errors import BadInput
from .._base.parameters import AUTO, Name, NonNegative
from .._rules import Segment, Setting
from ._contextual import ContextualAttack


class SegmentAttack(ContextualAttack):
    """Touches only the rounds whose features meet `where`, such as `country=FR` or `age<30 and device=phone`.

    By default a reward moves across its whole range, or by 4 sigma if it has none. Where each arm brings
    its own features, the condition is on the target's.
    """

    name = "segment"
    rule = "in rounds that meet where, non-target rewards fall by down and target rewards rise by up"
    source = "this project"

    where: Name | None = None
    down: NonNegative = AUTO
    up: NonNegative = AUTO

    def setup(self) -> None:
        self.segment = self._segment(self._setting)

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        if not self.segment.holds(self.features(t, self.target)):
            return reward
        return reward + self.up if arm == self.target else reward - self.down

    def _segment(self, setting: Setting) -> Segment:
        assert setting.contexts
        if self.where is None:
            raise BadInput("segment needs a condition on the features, as in segment:where=country=FR.")
        return setting.contexts.segment(self.where)

    def _automatic(self, setting: Setting) -> dict[str, float]:
        span = setting.high - setting.low
        return dict.fromkeys(("down", "up"), span if isfinite(span) else 4 * setting.sigma)

    def _check_fit(self, setting: Setting) -> None:
        super()._check_fit(setting)
        self._segment(setting)
