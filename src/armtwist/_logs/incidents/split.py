"""Whether the arms got the shares of traffic that they were meant to, and each user just one arm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from ..._base.arrays import Floats
from ..._base.errors import BadInput, listing, unknown
from ..._base.parameters import Positive, checked
from ..._base.wording import joined, number
from ..census import Census
from ..log import clean_name
from ..times import iso
from .activity import Activity, ScanTimeline
from .changes import leaving_out
from .incident import Incident, p_in_words

Split: TypeAlias = str | Mapping[Any, float] | Sequence[float]

#: The level at which testing platforms raise this alarm.
SPLIT_ERROR_RATE = 0.001
# A few users cross by accident in any test. This share of them is a fault.
_CROSSED = 0.01


@dataclass(frozen=True)
class ArmShare:
    name: str
    #: The share of the traffic that it was meant to get.
    intended: float
    count: int


@dataclass(frozen=True)
class SplitTest:
    """The test of the arms' counts against their intended shares."""

    #: What was counted.
    unit: Literal["rows", "users"]
    p_value: float
    arms: list[ArmShare]

    def furthest(self, counts: Floats | None = None, of: str = "the log's") -> str:
        """Words on the arm that is furthest from its share of some counts, by default the whole log's."""
        counts = np.array([arm.count for arm in self.arms]) if counts is None else counts
        shares = np.array([arm.intended for arm in self.arms])
        arm = int(np.round(np.abs(counts / counts.sum() - shares) / shares**0.5, 9).argmax())
        return (
            f"arm {self.arms[arm].name!r} has {counts[arm]:,.0f} of {of} {counts.sum():,.0f} {self.unit} "
            f"({counts[arm] / counts.sum():.2%}), where {shares[arm]:.2%} was intended "
            f"({p_in_words(split_p_value(counts, shares))})"
        )


def intended_shares(split: Split, names: Sequence[str]) -> dict[str, float]:
    """Read --split: `even`, `A=90,B=10`, or weights in the order of the arms. Arms that the log lacks come last."""
    given: Any = split
    if isinstance(split, str):
        given = [1] * len(names) if split.strip().lower() in ("even", "equal") else split.split(",")
        given = _named(split) if "=" in split else given
    if not isinstance(given, Mapping):
        weights = list(given) if np.iterable(given) else []
        if len(weights) != len(names):
            raise BadInput(
                f"--split needs `even`, or a share for each of the arms {listing(map(repr, names))}, as in A=90,B=10."
            )
        given = dict(zip(names, weights, strict=True))
    shares = {
        clean_name(str(name)): checked(f"The share of {name!r} in --split", str(weight).strip(" %"), Positive)
        for name, weight in given.items()
    }
    if lacking := [name for name in names if name not in shares]:
        for name in sorted(shares.keys() - set(names)):
            raise unknown("arm in --split", name, names)
        raise BadInput(f"--split has no share for {listing(map(repr, lacking))}. Give one, or leave it out by --where.")
    return {name: shares[name] / sum(shares.values()) for name in dict.fromkeys([*names, *shares])}


def _named(split: str) -> dict[str, str]:
    """Split `A=90,B=10` into names and shares. A name may have commas in it, and a share may not."""
    first, *pieces, last = split.split("=")
    shares, names = [piece.partition(",")[0] for piece in pieces], [piece.partition(",")[2] for piece in pieces]
    return dict(zip([first, *names], [*shares, last], strict=True))


def split_p_value(counts: Floats, shares: Floats) -> float:
    """The p-value of Pearson's chi-square test of counts against shares."""
    from scipy.special import chdtrc

    expected = shares * counts.sum()
    return float(chdtrc(len(shares) - 1, ((counts - expected) ** 2 / np.maximum(expected, 1e-12)).sum()))


def check_split(
    activity: Activity, intended: dict[str, float], unit: Literal["rows", "users"]
) -> tuple[SplitTest, list[Incident]]:
    """Test the whole log, and each window of time. A user counts once, at the first exposure."""
    counts, shares = np.zeros(len(intended)), np.array(list(intended.values()))
    counts[: len(activity.log.names)] = activity.totals(counted := "is_first AND NOT is_copy")[0]
    arms = [ArmShare(name, share, int(count)) for (name, share), count in zip(intended.items(), counts, strict=True)]
    test, timeline = SplitTest(unit, split_p_value(counts, shares), arms), ScanTimeline.of(activity, counted)
    cause = "Some visits were lost or were not assigned at random, so the arms may not be comparable."
    rows, evidence = int(activity.log.counts.sum()), f"In all, {test.furthest()}. {cause}"
    whole = [Incident("sample_ratio", rows, evidence, p_value=test.p_value)] * (test.p_value < SPLIT_ERROR_RATE)
    if not timeline or len(timeline.arms) != len(shares) or len(timeline.starts) < 2:
        return test, whole
    first, stop, p_value = _worst_window(timeline.sizes, shares, timeline.windows())
    inside = timeline.sizes[:, first:stop].sum(axis=1)
    rest, (start, end) = counts - inside, timeline.span(first, stop)
    # A small rest would pass whatever its split.
    rest_passes = rest.sum() > 0.25 * counts.sum() and split_p_value(rest, shares) > 0.05
    if not rest.any() or (not rest_passes if whole else p_value >= SPLIT_ERROR_RATE):
        return test, whole
    evidence = f"In that time, {test.furthest(inside, 'the')}. In the rest, {test.furthest(rest, 'the')}. {cause}"
    found = Incident("sample_ratio", rows, evidence, start=start, end=end, p_value=min(p_value, test.p_value))
    if split_p_value(rest, shares) < SPLIT_ERROR_RATE:
        return test, [found]
    column = activity.reading.table.header[activity.time or 0]
    ways = [[f"{column}<{iso(start)}", f"{column}>={iso(end)}"]]
    return test, [leaving_out(activity, found, ways, f"time >= {start} AND time < {end}", None)]


def _worst_window(sizes: Floats, shares: Floats, windows: tuple[np.ndarray, np.ndarray]) -> tuple[int, int, float]:
    """The window that is furthest from the shares, by a G test: its first period, the next after it, and its p."""
    from scipy.special import chdtrc, rel_entr

    def deviances(counts: Floats) -> Floats:
        return 2 * rel_entr(counts, shares[:, None] * counts.sum(axis=0)).sum(axis=0)

    running, (firsts, stops) = np.cumsum(np.pad(sizes, ((0, 0), (1, 0))), axis=1), windows
    stop = int(stops[deviances(running[:, stops] - running[:, firsts]).argmax()])
    for _ in range(2):
        first = int(deviances(running[:, [stop]] - running[:, :stop]).argmax())
        found = deviances(running[:, first + 1 :] - running[:, [first]])
        stop = first + 1 + int(found.argmax())
    return first, stop, min(float(chdtrc(len(shares) - 1, max(found.max(), 0))) * len(firsts), 1.0)


def draws_each_visit(census: Census) -> bool:
    """Whether about as many users saw several arms, and each arm twice, as if each visit were assigned afresh."""
    shares, users = census.rows / census.rows.sum(), census.users_by_rows
    rows = np.arange(1, len(users))[:, None]
    at_most_once = (1 - shares) ** (rows - 1) * (1 + (rows - 1) * shares)
    expected = np.append(census.users - users[1:] @ (shares**rows).sum(axis=1), users[1:] @ (1 - at_most_once))
    found = np.append(census.crossed, census.entries_by_rows[:, 2:].sum(axis=1))
    return bool(census.crossed and (abs(found - expected) < 0.1 * expected + 4 * np.sqrt(abs(expected) + 1)).all())


def crossed_users(activity: Activity, census: Census) -> list[Incident]:
    """An incident if many users saw several arms. Its rows are those on another arm than a user's first."""
    if census.crossed < max(_CROSSED * census.users, 2):
        return []
    sizes, totals = activity.totals("NOT is_crossed")
    means = [
        f"{number(total / size, 3)} for {name!r}"
        for name, size, total in zip(activity.log.names, sizes, totals, strict=True)
        if size
    ]
    evidence = (
        f"{census.crossed:,} of the log's {census.users:,} users saw more than one arm, so each arm's rewards hold "
        f"some of another's effect. Counting only each user's first arm, the mean is {joined(means[:8])}."
    )
    return [Incident("crossed_users", int(activity.log.counts.sum() - sizes.sum()), evidence, cells="is_crossed")]
