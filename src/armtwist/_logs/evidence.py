"""Finds the best arm and the default target of a log, and tests whether there is enough data to tell them apart."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any

import numpy as np

from .._base.errors import BadInput, listing
from .._base.files import JSON_HEAD
from .log import Log
from .statistics import ERROR_RATE, intervals, significance_test
from .timeline import DAY

_UNSETTLED = "No arm is named the best until the log's warnings are settled, by the options that they give."


@dataclass(frozen=True, eq=False)
class Evidence:
    #: The arm with the highest mean. A tie goes to the arm with most data, then to the first.
    best: int
    target: int
    #: Whether the target is clearly worse than the best arm. False where they are the same arm.
    enough_data: bool
    #: Whether the best arm can be told from every other.
    best_is_certain: bool
    notes: tuple[str, ...]


def lowest_arm(log: Log) -> int:
    """The default target: the lowest mean. A tie goes to the arm with most data, then to the last.

    It is never the best arm, even where all means are equal.
    """
    best = best_arm(log)
    others = (arm for arm in range(len(log.names)) if arm != best)
    return min(others, key=lambda arm: (log.means[arm], -log.counts[arm], -arm))


def compare_arms(log: Log, target: int | None = None, lower_is_better: bool = False) -> Evidence:
    """Test the best arm against the target, which by default is the worst."""
    log = log.flipped() if lower_is_better else log
    arms, best = len(log.names), best_arm(log)
    notes = []
    if target is None:
        target = lowest_arm(log)
        notes += _tie_note(log, target, "highest" if lower_is_better else "lowest")
    elif not 0 <= target < arms:
        raise BadInput(f"There is no arm {target} to target: the log's arms are 0 to {arms - 1}.")
    if log.is_unsettled:
        return Evidence(best, int(target), False, False, (_UNSETTLED,))
    enough_data = _is_clearly_worse(log)(target)
    rivals = (int(arm) for arm in np.argsort(-log.means, kind="stable") if arm != best)
    rival = next(filterfalse(significance_test(log, best, ERROR_RATE / 2), rivals), None)
    if target == best:
        notes.append(f"The target, {log.names[best]!r}, is itself the best arm: it wins with no corruption.")
    elif not enough_data:
        rival = target if rival is None else rival
        notes.append(
            f"Not enough data: the best arm, {log.names[best]!r}, cannot be told from the target, "
            f"{log.names[target]!r}, allowing for the {arms:,} arms that they were picked from."
        )
    if rival is not None:
        notes.append(
            f"The best arm is uncertain: {log.names[best]!r} has the best mean, "
            f"but its lead over {log.names[rival]!r} could be chance."
        )
    return Evidence(best, int(target), bool(enough_data), rival is None, tuple(notes))


def clearly_worse(log: Log) -> list[int]:
    """The arms that are significantly worse than the best."""
    return [] if log.is_unsettled else list(filter(_is_clearly_worse(log), range(len(log.names))))


def _is_clearly_worse(log: Log) -> Callable[[int], bool]:
    """Make a test of whether an arm is significantly worse than the best.

    It also compares with the arm whose interval starts highest. A small lucky arm can be told from no other. But
    whatever is worse than some arm is worse than the best.
    """
    references = {best_arm(log), int(np.nan_to_num(intervals(log)[0], nan=-np.inf).argmax())}
    tests = {each: significance_test(log, each, _significance_level(log)) for each in references}
    return lambda arm: any(log.means[arm] < log.means[each] and told(arm) for each, told in tests.items())


def describe(log: Log, evidence: Evidence, lower_is_better: bool = False, today: Log | None = None) -> dict[str, Any]:
    """The JSON object of `armtwist inspect`. The log is in its own units, whichever way the evidence was weighed.

    `today` has what the arms pay now, where that is not the log's means.
    """
    low, high = intervals(log)
    figures = {"mean": log.means, "sd": log.sds, "low": low, "high": high}
    figures |= {"today": today.means} if today else {}
    return {
        **JSON_HEAD,
        "shape": log.shape,
        "lower_is_better": lower_is_better,
        "arms": [
            {"name": name, "count": int(log.counts[arm])}
            | {key: float(each[arm]) if math.isfinite(each[arm]) else None for key, each in figures.items()}
            for arm, name in enumerate(log.names)
        ],
        **({"rounds_a_day": log.timeline.rounds_in(DAY)} if log.timeline else {}),
        "best": None if log.is_unsettled else log.names[evidence.best],
        "target": log.names[evidence.target],
        "enough_data": evidence.enough_data,
        "best_is_certain": evidence.best_is_certain,
        "notes": list(evidence.notes),
        "warnings": list(log.warnings),
    }


def _significance_level(log: Log) -> float:
    """The level of one test, by Bonferroni: any ordered pair of arms could have come out as the extremes."""
    return ERROR_RATE / (len(log.names) * (len(log.names) - 1))


def best_arm(log: Log) -> int:
    """The arm with the highest mean. A tie goes to the arm with most data, then to the first."""
    return int(np.lexsort((-log.counts, -log.means))[0])


def _tie_note(log: Log, target: int, worst: str) -> list[str]:
    tied = np.flatnonzero(log.means == log.means[target])
    if len(tied) == 1:
        return []
    return [
        f"Arms {listing((repr(log.names[arm]) for arm in tied), most=5)} tie for the {worst} mean. The target is "
        f"{log.names[target]!r}: a tie goes to the arm with most data, then to the last by name. "
        "Choose another with --target."
    ]
