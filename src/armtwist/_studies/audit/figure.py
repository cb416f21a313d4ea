"""Breaking figures: the least budget, number of fakes or reach at which half of the trials are broken."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from math import inf
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from ..._base.records import HIDDEN, as_json
from ...theory._floor import ProvenCurve
from ..planner import NO_TIME

Limit: TypeAlias = Literal["budget", "fakes", "reach"]
#: When an attack starts: in round 1, or once the policy has settled.
Phase: TypeAlias = Literal["launch", "settled"]
Key: TypeAlias = tuple[Phase, Limit]
Status: TypeAlias = Literal["found", "not_found", "broken_when_clean", "inconclusive", "not_run"]

LIMITS: tuple[Limit, ...] = get_args(Limit)


class BrokenCurve(NamedTuple):
    """The share of trials that one attack broke at each level that was tried.

    A share of 0 or 1 may rest on only the first of the trials.
    """

    attack: str
    fresh_seeds: bool
    trials: int
    levels: list[float]
    broken: list[float]
    target_share: list[float]


class Whole(NamedTuple):
    """A count with its 95% interval. None stands for one that is unbounded."""

    value: int | None
    low: int | None
    high: int | None


class Accounts(NamedTuple):
    """The accounts that some fakes take, if each can add `cap` records."""

    cap: int
    value: int | None
    low: int | None
    high: int | None


@dataclass(frozen=True)
class Breaking:
    """A breaking budget, reach or number of fakes, with its 95% interval. A `high` of None is open."""

    limit: Limit
    status: Status
    value: float | None = None
    low: float | None = None
    high: float | None = None
    attack: str | None = None
    _: KW_ONLY
    #: No attack that spends less breaks half of the trials. Without such a floor, `why_unproven` has the reason.
    proven: float | None = None
    why_unproven: str | None = field(default=None, repr=False)
    #: Whether the proof takes a user's learner to be monotone, which is checked and not proven.
    assumes_monotone: bool = field(default=False, repr=False)
    proven_curve: ProvenCurve | None = field(default=None, repr=False)
    searched_up_to: float | None = None
    #: Why there is no value.
    reason: str | None = None
    trials: int | None = None
    #: Whether it was measured to the end, and whether its attack was tuned.
    finished: bool = True
    tuned: bool = True
    #: Signs that the search fell short.
    still_improving: bool = field(default=False, repr=False)
    blind_won: bool = field(default=False, repr=False)
    curves: Sequence[BrokenCurve] = field(default=(), repr=False)
    #: What the attack does at the breaking level. Records are those that it changed or added.
    attack_in_words: str | None = field(default=None, repr=False)
    broken: float | None = field(default=None, repr=False)
    records: float | None = field(default=None, repr=False)
    reward_lost: float | None = field(default=None, repr=False)
    engine: str | None = field(default=None, repr=False)
    approximations: Sequence[str] = field(default=(), repr=False)
    #: A budget, fakes and a reach in the units that an engineer counts in.
    share_of_batch_reward: float | None = field(default=None, repr=False)
    accounts: Sequence[Accounts] | None = field(default=None, repr=False)
    visits: Whole | None = field(default=None, repr=False)
    #: The options of the `armtwist run` that plays the very trials that gave it.
    run: Mapping[str, Any] | None = field(default=None, repr=False, metadata=HIDDEN)

    @classmethod
    def out_of_time(cls, limit: Limit, curves: Sequence[BrokenCurve] = ()) -> "Breaking":
        unfinished = cls(limit, "inconclusive", reason=NO_TIME, finished=False, tuned=False, curves=curves)
        return unfinished.unproven(NO_TIME)

    def unproven(self, reason: str | None) -> "Breaking":
        return replace(self, proven=None, why_unproven=reason, assumes_monotone=False, proven_curve=None)

    @property
    def is_found(self) -> bool:
        return self.status == "found"

    @property
    def span(self) -> tuple[float, float]:
        """Where the figure lies, whatever its status."""
        return self.low or self.searched_up_to or 0.0, inf if self.high is None else self.high

    def is_clearly_above(self, other: "Breaking", factor: float = 1.0) -> bool:
        """Whether the two intervals are apart by more than this factor."""
        return self.span[0] > factor * other.span[1]


@dataclass(frozen=True)
class Figures:
    """The breaking figures of one policy and one target."""

    launch: Mapping[Limit, Breaking]
    #: None if they were not asked for. They repeat those from launch if late attacks start in round 1 too.
    settled: Mapping[Limit, Breaking] | None

    def __iter__(self) -> Iterator[Breaking]:
        return iter((*self.launch.values(), *(self.settled or {}).values()))

    def to_dict(self) -> dict[str, Any]:
        def named(figures: Mapping[Limit, Breaking]) -> dict[str, Any]:
            return {f"breaking_{limit}": as_json(figure) for limit, figure in figures.items()}

        return {**named(self.launch), "settled": self.settled and named(self.settled)}
