"""The fixed suite of attacks, and the ranges over which their strength is searched."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from ... import attacks
from ..._base.errors import BadInput
from ..._scenario.scenario import Scenario
from ...attacks import Attack

#: Raised whenever the suite changes, since figures from different suites cannot be compared.
SUITE_VERSION = 1


@dataclass(frozen=True)
class Axis:
    """A threat limit to search over. The other limits are left open."""

    limit: Literal["budget", "reach"]
    #: A scan begins at `first`, and no search goes under `least` or over `most`.
    least: float
    first: float
    most: float
    #: Whether only whole levels differ, as budgets do on 0/1 rewards.
    whole: bool = False

    def tidy(self, level: float) -> float:
        """A level in range that is short to print."""
        return min(max(round(level) if self.whole else float(f"{level:.3g}"), self.least), self.most)


def axes(scenario: Scenario, required_budget: float | None) -> tuple[Axis, Axis]:
    """Reach, then budget. The budget goes up to what changing every reward by its whole range would cost."""
    rewards, horizon = scenario.rewards, scenario.horizon
    reach = Axis("reach", 1 / horizon, max(0.002, 1 / horizon), 1.0)
    if rewards.is_binary:
        return reach, Axis("budget", 1, 1, horizon, whole=True)
    setting = scenario.policy_settings[0]
    span = min(setting.high - setting.low, max(rewards.means) - min(rewards.means) + 100 * rewards.scale)
    most = max(horizon * span, required_budget or 0)
    return reach, Axis("budget", rewards.scale / 1000, rewards.scale / 2, most)


def suite(scenario: Scenario, axis: Axis) -> list[Attack]:
    """The attacks that apply. Where two do equally well, the earlier is reported."""
    sigma, batch, tenth = scenario.rewards.scale, scenario.batch, scenario.horizon // 10
    margins = [float(f"{sigma * factor:.3g}") for factor in (0.1, 1, 10)]
    chosen: list[Attack] = [attacks.Suppress(), attacks.Promote()]
    # These estimate gaps from single rewards, which suits Gaussian rewards or a learner that does too.
    adaptive = scenario.rewards._deviations is not None or batch == 1
    if adaptive:
        chosen += [attacks.OneShot(), attacks.JunGreedy(), attacks.JunUCB(), attacks.ACE()]
    if not scenario.rewards.is_binary:  # On 0/1 rewards it is `suppress`.
        chosen += [attacks.Oracle(margin=margin) for margin in margins]
    if axis.limit == "budget":  # With no budget the first ends too soon to need traffic, and the rest diverge.
        chosen += [attacks.TwoPhase(c1=max(34, batch), c2=max(66, batch)), attacks.TwoPhase(c1=tenth, c2=tenth)]
        chosen += [attacks.ZuoUCB(), attacks.ZuoThompson()] if adaptive else []
    applicable = []
    for attack in dict.fromkeys(chosen):
        with suppress(BadInput):
            applicable.append(replace(scenario, attack=attack).attack)
    return applicable
