"""Whether the arms got the shares of traffic that they were meant to: the sample-ratio check."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from ..._base.arrays import Floats
from ..._base.errors import BadInput, listing, unknown
from ..._base.parameters import Positive, checked
from ..log import clean_name
from .activity import ScanTimeline

Split: TypeAlias = str | Mapping[Any, float] | Sequence[float]

#: The level at which testing platforms raise this alarm.
SPLIT_ERROR_RATE = 0.001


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

    return float(chdtrc(len(shares) - 1, _chi_square(counts[:, None], shares)[0]))


def mismatched_periods(timeline: ScanTimeline, shares: Floats) -> tuple[int, int] | None:
    """The first period of the mismatch and the one after its last, if the rest of the log has none."""
    running = np.cumsum(np.pad(timeline.sizes, ((0, 0), (1, 0))), axis=1)
    firsts, stops = timeline.windows()
    best = _chi_square(running[:, stops] - running[:, firsts], shares).argmax()
    first, stop = int(firsts[best]), int(stops[best])
    for _ in range(2):
        first = int(_chi_square(running[:, [stop]] - running[:, :stop], shares).argmax())
        stop = first + 1 + int(_chi_square(running[:, first + 1 :] - running[:, [first]], shares).argmax())
    rest = running[:, -1] - running[:, stop] + running[:, first]
    # A small rest would pass whatever its split.
    return (first, stop) if rest.sum() > 0.25 * running[:, -1].sum() and split_p_value(rest, shares) > 0.05 else None


def _chi_square(counts: Floats, shares: Floats) -> Floats:
    expected = shares[:, None] * counts.sum(axis=0)
    return ((counts - expected) ** 2 / np.maximum(expected, 1e-12)).sum(axis=0)
