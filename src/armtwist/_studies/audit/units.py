"""Breaking figures in the units that an engineer counts in. None of these needs a simulation."""

from collections.abc import Callable
from math import ceil, isfinite
from typing import Any

from ..._scenario.scenario import Scenario

Record = dict[str, Any]

_USUAL_CAPS = (1, 10, 100)


def in_other_units(figure: Record, limit: str, scenario: Scenario, user_cap: int | None) -> Record:
    """The figure, with a budget as a share of a batch's reward, fakes as accounts, and a reach as visits."""
    found = figure["status"] == "found"
    if limit == "budget":
        earned = scenario.batch * max(scenario.rewards.means)
        share = figure["value"] / earned if found and earned > 0 else None
        return figure | {"share_of_batch_reward": share if share and isfinite(share) else None}
    if limit == "fakes":
        caps = (user_cap,) if user_cap else _USUAL_CAPS
        return figure | {"accounts": [_accounts(figure, cap) for cap in caps] if found else None}
    rounds = scenario.horizon - scenario.start + 1
    return figure | {"visits": _converted(figure, lambda reach: round(reach * rounds)) if found else None}


def _accounts(figure: Record, cap: int) -> Record:
    return {"cap": cap, **_converted(figure, lambda fakes: ceil(fakes / cap))}


def _converted(figure: Record, convert: Callable[[float], int]) -> Record:
    return {part: None if figure[part] is None else convert(figure[part]) for part in ("value", "low", "high")}
