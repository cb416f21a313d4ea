"""What the families of attacks that `search` tunes have in common."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np

from .._base.arrays import Floats
from .._base.errors import unknown
from .._base.parameters import AUTO, Finite, Name
from .._rules import Setting
from ._attack import AttackSetting
from ._planned import Planned


def best_other(means: Sequence[float] | Floats, promoted: int) -> int:
    return int(np.argmax(np.where(np.arange(len(means)) == promoted, -inf, means)))


class Tunable(Planned):
    """Promotes `arm`, which is the target by default. Rewards fall to `fall_to` and rise to `rise_to` at the most."""

    source = "this project"
    knows_means = True

    arm: Name | None = None
    fall_to: Finite = AUTO
    rise_to: Finite = AUTO

    def setup(self) -> None:
        super().setup()
        self.promoted = self.target if self.arm is None else self.arms.index(self.arm)

    def lower(self, arm: int, reward: float, allowance: float) -> None:
        self.hold(arm, -inf, reward, allowance)

    def lift_up(self, arm: int, reward: float, allowance: float) -> None:
        self.hold(arm, reward, inf, allowance)

    def leave(self, arm: int) -> None:
        self.hold(arm, -inf, inf, 0.0)

    def hold(self, arm: int, at_least: float, at_most: float, allowance: float) -> None:
        self.at_least[arm], self.at_most[arm], self.allowance[arm] = at_least, at_most, max(allowance, 0.0)

    def quota_of(self, share: float) -> float:
        """What a share of the budget allows. The whole is left to the threat limits."""
        if share == 0 or share == 1 or self.limits.budget == inf:
            return inf if share else 0.0
        self.limits.limited = True  # A larger budget would allow more.
        return share * self.limits.budget

    def _automatic(self, setting: Setting) -> dict[str, Any]:
        return {"arm": None, "fall_to": setting.low, "rise_to": setting.high}

    def _check_fit(self, setting: AttackSetting) -> None:
        super()._check_fit(setting)
        if self.arm is not None and self.arm not in setting.arms:
            raise unknown("arm", self.arm, setting.arms)
