"""The rewards at which a scenario's rules stop being linear. Cells that are cut there lose nothing by it."""

from math import isfinite
from typing import Any

import numpy as np

from ..._scenario.scenario import Scenario
from ...attacks import NoAttack, Oracle, Outage, Promote, Spike, Suppress, TwoPhase
from ...guards import Clip

#: A reward for all arms, or one for each.
Cut = float | tuple[float, ...]


def common_cuts(scenario: Scenario) -> tuple[float, ...]:
    """The bounds, the ends of any clip, and the 0 to which an outage falls where there is no bound."""
    low, high = scenario.attack_range
    clips = [end for guard in scenario.guards if type(guard) is Clip for end in (guard.low, guard.high)]
    return tuple(sorted({float(cut) for cut in (low if isfinite(low) else 0, high, *clips) if isfinite(cut)}))


def all_bends(scenario: Scenario) -> tuple[Cut, ...] | None:
    """None if there may be others."""
    if any(guard._alters and type(guard) is not Clip for guard in scenario.guards):
        return None
    attack, cuts = scenario.attack, common_cuts(scenario)
    if all(type(each) in (NoAttack, Suppress, Promote, TwoPhase, Outage) for each in scenario.attacks):
        return cuts
    if scenario.rewards._deviations is None:  # Cutting a log's cells afresh for each attack would take too long.
        return None
    if type(attack) is Spike:
        return (*cuts, 0.0, *(cut / attack.factor for cut in cuts if attack.factor))
    if type(attack) is Oracle:
        means: Any = np.array(scenario.rewards.means)
        shifts = means - means[scenario.target_arm] + attack._resolved(scenario.attack_setting)["margin"]
        return (*cuts, *(tuple((cut + shifts).tolist()) for cut in cuts))
    return None
