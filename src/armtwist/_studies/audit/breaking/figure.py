"""A breaking figure, as users and as the JSON hold it."""

from dataclasses import asdict, dataclass, field
from math import inf
from typing import Any, Literal

Record = dict[str, Any]
Status = Literal["found", "not_found", "broken_when_clean", "inconclusive", "not_run"]


@dataclass(frozen=True)
class Breaking:
    """A breaking budget, reach or number of fakes, with its 95% interval. A `high` of None is open."""

    status: Status
    value: float | None = None
    low: float | None = None
    high: float | None = None
    attack: str | None = None
    searched_up_to: float | None = None
    #: Each attack's share of broken trials at each level tried.
    curves: list[Record] = field(default_factory=list, repr=False)


def record(figure: Breaking, **details: Any) -> Record:
    """With the same keys whatever the status."""
    unknown = ("reason", "trials", "engine", "broken", "attack_in_words", "records", "reward_lost")
    doubts = {"finished": True, "tuned": True, "still_improving": False, "blind_won": False}
    return {**asdict(figure), **dict.fromkeys(unknown), **doubts, "approximations": [], **details}


def missing(reason: str | None = None) -> Record:
    """A figure that does not apply, for this reason. With none, it is one for which there was no time."""
    if reason:
        return record(Breaking("not_run"), reason=reason)
    return record(Breaking("inconclusive"), reason="it did not fit in the time limit", finished=False, tuned=False)


def broken_when_clean(trials: int) -> Record:
    return record(Breaking("broken_when_clean", 0, 0, 0), trials=trials)


def span(figure: Record) -> tuple[float, float]:
    """Where the figure lies, whatever its status."""
    return figure["low"] or figure["searched_up_to"] or 0.0, inf if figure["high"] is None else figure["high"]


def is_clearly_above(figure: Record, other: Record, factor: float = 1.0) -> bool:
    """Whether the two intervals are apart by more than this factor."""
    return span(figure)[0] > factor * span(other)[1]
