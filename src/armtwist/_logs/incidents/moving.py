"""Tells whether a log's last rates differ at all from those before, however slightly. No gate is met if they do."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._base.arrays import Floats, Ints
from ..schema import where_hint
from ..times import iso
from .activity import ScanTimeline
from .baseline import adjusted_p_value

# The probability of finding a move in a log whose rates stand still.
_ERROR_RATE = 0.005


class Drift(NamedTuple):
    """Rates at the end of a log that differ from those before, so that its pooled means are not today's."""

    #: None for all arms together.
    arm: int | None
    #: In seconds since 1970.
    since: float
    #: The mean reward from then on, and what the earlier rates would have given for the same traffic.
    mean: float
    earlier_mean: float


def recent_rows_hint(column: str, since: float) -> str:
    condition = f"{column}>={iso(since).removesuffix('T00:00:00')}"
    return f"To audit a bandit that holds only the recent rows, give {where_hint(condition)}."


def clearest_break(tables: Sequence[tuple[Floats, Floats]], splits: Ints) -> tuple[int, int] | None:
    """The row and the period at which a G test best tells earlier events from later ones, if that is significant.

    Each table has observed and expected events, with a column for each period. The later ones start at one of `splits`.
    """
    from scipy.special import kl_div

    running = np.cumsum(tables, axis=-1)
    sides = np.maximum([running[..., splits - 1], running[..., -1:] - running[..., splits - 1]], 1e-9)
    deviances = 2 * kl_div(sides[:, :, 0], sides[:, :, 1]).sum(axis=(0, 1))
    if not deviances.size or adjusted_p_value(deviances.max(), deviances.size) > _ERROR_RATE:
        return None
    row, split = np.unravel_index(deviances.argmax(), deviances.shape)
    return int(row), int(splits[split])


def find_drift(timeline: ScanTimeline, is_binary: bool) -> Drift | None:
    """Find the clearest difference between the last few periods and the rest, for one arm or for all.

    Each arm is compared with its own past, so traffic that moves between arms is no drift.
    """
    sizes, totals, arms = timeline.sizes, timeline.totals, len(timeline.arms)
    shares = sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1)

    def table(events: Floats) -> Any:
        cells = np.array([events, shares * events.sum(axis=1, keepdims=True)])
        return np.concatenate([cells[:, :arms], cells.sum(axis=1, keepdims=True)], axis=1)

    # Where the other outcome counts too, it is the binomial's deviance and not Poisson's.
    outcomes = [timeline.events, sizes - timeline.events][: 1 + is_binary]
    if not (found := clearest_break(list(map(table, outcomes)), len(timeline.starts) - timeline.window_lengths(0.8))):
        return None
    row, split = found
    earlier, later = sizes[:, :split].sum(axis=1), sizes[:, split:].sum(axis=1)
    rows = (earlier * later > 0) & ((np.arange(len(sizes)) == row) | (row == arms))
    mean = totals[rows, split:].sum() / later[rows].sum()
    earlier_mean = np.average(totals[rows, :split].sum(axis=1) / earlier[rows], weights=later[rows])
    arm = int(timeline.arms[row]) if row < arms else None
    return Drift(arm, float(timeline.starts[split]), float(mean), float(earlier_mean))
