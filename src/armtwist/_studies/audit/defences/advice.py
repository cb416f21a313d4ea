"""What a defence makes better and worse, and which one the evidence supports."""

from typing import Any

from ..breaking import is_clearly_above
from ..examination import Examination

Record = dict[str, Any]

#: A defence is promising if it raises the headline figure by this factor on the choosing trials.
WORTHWHILE = 1.3
#: Other figures count as changed when their intervals are apart by this factor, which allows for the many comparisons.
_CLEAR_FACTOR = 1.25
#: The least change in a fault's cost that counts, as a share of the clean reward.
_MATERIAL = 0.005


def compare(
    row: Record, defended: Examination, base: Examination, base_faults: list[Record], promising: bool
) -> Record:
    """`supported` needs a tuned attack, since a defence always looks good against one that has not adapted to it."""
    phases = {"launch": "from today" if base.scenario.warm_start else "from launch", "settled": "once settled"}
    verdicts = {}
    for key in base.keys:
        after, before = defended.figure(*key), base.figure(*key)
        factor = 1 if key == base.headline else _CLEAR_FACTOR
        verdicts[f"{key[1]} {phases[key[0]]}"] = (
            is_clearly_above(after, before, factor) and after["tuned"] and after["finished"],
            is_clearly_above(before, after, factor),
        )
    confirmed = verdicts[f"{base.headline[1]} {phases['launch']}"][0]
    material = _MATERIAL * abs(row["clean"]["reward"]["mean"])
    for fault, undefended in zip(row["faults"], base_faults, strict=True):
        if (lost := fault["reward_lost"]) and (was := undefended["reward_lost"]):
            saved, added = was["low"] - lost["high"], lost["low"] - was["high"]
            verdicts[f"{fault['when']} {fault['fault']}"] = saved > material, added > material
    verdicts["clean reward"] = row["clean_loss"]["high"] < 0, row["clean_loss"]["low"] > 0
    better, worse = ([subject for subject, verdict in verdicts.items() if verdict[side]] for side in (0, 1))
    supported = promising and confirmed and row["within_cap"]
    return {"better": better, "worse": worse, "promising": bool(promising), "supported": bool(supported)}


def recommend(rows: list[Record], limit: str) -> None:
    """Mark the supported rows that no other clearly beats as `tied`, if there are several, and recommend the first.

    The rows come in their order on the choosing trials, which no seed changes.
    """
    supported, key = [row for row in rows if row.get("supported")], f"breaking_{limit}"
    leaders = [
        row
        for row in supported
        if not any(is_clearly_above(other[key], row[key], _CLEAR_FACTOR) for other in supported)
    ]
    for row in leaders:
        row |= {"recommended": row is leaders[0], "tied": len(leaders) > 1}
