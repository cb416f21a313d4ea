"""Limits how far one reward can move the learner."""

from dataclasses import replace

from .._base.errors import BadInput
from .._base.parameters import Finite
from .._rules import Setting
from ._guard import Guard


class Clip(Guard):
    """It also gives unbounded rewards the range that learners made for [0, 1] need."""

    name = "clip"
    rule = "rewards are held between low and high"
    shortcuts = ("batch",)

    low: Finite = 0.0
    high: Finite = 1.0

    def alter(self, reward: float) -> float:
        return min(max(reward, self.low), self.high)

    def _inner_setting(self, setting: Setting) -> Setting:
        return replace(setting, low=self.alter(setting.low), high=self.alter(setting.high))

    def _check(self) -> None:
        if self.low >= self.high:
            raise BadInput(f"clip needs low under high, not low={self.low:g} and high={self.high:g}.")
