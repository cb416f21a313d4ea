"""The figures of a result, as they are named and written for people."""

from typing import TYPE_CHECKING

from .._base.wording import number, rounds

if TYPE_CHECKING:
    from .result import Result

MEASURES = {
    "cost": "cost",
    "corrupted": "corrupted rounds",
    "fakes": "fake records",
    "target_share": "target's share of pulls",
    "other_pulls": "pulls of other arms",
    "regret": "regret",
    "reward": "total true reward",
    "segment_share": "target's share inside the segment",
    "outside_share": "target's share outside the segment",
    "broken": "share of trials broken",
    "floor": "floor under any attack's cost",
    "cost_over_floor": "cost over floor",
    "detected": "share of trials with an alarm",
}
#: Those that lie between 0 and 1.
SHARES = ("target_share", "segment_share", "outside_share", "broken", "detected")


def written_method(result: "Result") -> str:
    scenario = result._scenario
    length = f"{len(result.cost):,} trials of {rounds(scenario.horizon)} rounds"
    return f"{length}, seed {scenario.seed}, {result.engine} engine"


def written_summary(result: "Result") -> list[tuple[str, str, str]]:
    """Each figure's name, mean and interval."""
    return [
        (MEASURES[name], number(mean), "" if low is None else f"{number(low)} to {number(high)}")
        for name, (mean, low, high) in result.summary.items()
        if mean is not None or "floor" not in name
    ]
