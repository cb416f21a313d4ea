"""Catching the row of totals under a spreadsheet's table, which would pass for an arm or a reward."""

import math
import re
from collections.abc import Mapping

from .._base.errors import BadInput
from .log import Arm

_LABEL = re.compile(r"((grand|sub)\W?)?totals?\W*|sum\W*", re.IGNORECASE)


def check_no_totals_event(arms: Mapping[str, Arm]) -> None:
    """Refuse an arm with a label such as `Total` and one reward, among arms that have more."""
    for name, arm in arms.items():
        if arm.count == 1 and _LABEL.fullmatch(name) and any(other.count > 1 for other in arms.values()):
            raise _totals_row(name)


def check_no_totals_arm(arms: Mapping[str, Arm]) -> list[str]:
    """Refuse an arm labelled as the total of the counts, and warn of one that only adds up as if it were."""
    trials = sum(arm.count for arm in arms.values())
    reward = sum(arm.count * arm.mean for arm in arms.values())
    for name, arm in arms.items():
        if len(arms) > 2 and _LABEL.fullmatch(name) and all(arm.count >= a.count for a in arms.values()):
            raise _totals_row(name)
        if len(arms) > 2 and 2 * arm.count == trials and math.isclose(2 * arm.count * arm.mean, reward):
            return [f"Arm {name!r} equals the sum of the others. If it is a row of totals, remove it."]
    return []


def check_no_totals_column_wise(arms: Mapping[str, Arm]) -> None:
    """Refuse a wide log in which every column holds the sum of its other cells."""
    filled = [arm for arm in arms.values() if arm.count]
    if len(filled) > 1 and all(map(_holds_own_sum, filled)) and any(map(_stands_out, filled)):
        raise BadInput("Each column holds the sum of its other cells. Remove the row of totals.")


def _holds_own_sum(arm: Arm) -> bool:
    assert arm.histogram
    half = arm.count * arm.mean / 2
    return arm.count > 3 and bool((abs(arm.histogram[0] - half) <= 1e-6 * abs(half)).any())


def _stands_out(arm: Arm) -> bool:
    """Whether the sum is of several rewards. Two clicks alone are each the sum of the rest."""
    assert arm.histogram
    values, counts = arm.histogram
    return arm.mean != 0 and counts[values != 0].sum() > 2


def _totals_row(name: str) -> BadInput:
    return BadInput(f"The arm {name!r} looks like a row of totals. Remove that row, or rename the arm.")
