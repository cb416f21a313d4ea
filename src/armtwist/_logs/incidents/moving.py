"""Tells whether a log's last rates differ at all from those before, where no fit of today's rates is made."""

from typing import NamedTuple

import numpy as np

from .activity import ScanTimeline
from .baseline import adjusted_p_value

#: The probability of finding a move in a log whose rates stand still.
DRIFT_ERROR_RATE = 0.005


class Drift(NamedTuple):
    """Rates at the end of a log that differ from those before, so that its pooled means are not today's."""

    #: None for all arms together.
    arm: int | None
    #: In seconds since 1970.
    since: float
    #: The mean reward from then on, and what the earlier rates would have given for the same traffic.
    mean: float
    earlier_mean: float


def find_drift(timeline: ScanTimeline, is_binary: bool) -> Drift | None:
    """Find the clearest difference between the last few periods and the rest, for one arm or for all, by a G test.

    Each arm is compared with its own past, so traffic that moves between arms is no drift.
    """
    from scipy.special import xlogy

    lengths = timeline.window_lengths(0.8)
    if not len(lengths):
        return None
    all_sizes, all_events, all_totals = (
        each.sum(axis=1, keepdims=True) for each in (timeline.sizes, timeline.events, timeline.totals)
    )
    sizes, events, totals = (
        np.cumsum(each[:, ::-1], axis=1)[:, lengths - 1] for each in (timeline.sizes, timeline.events, timeline.totals)
    )
    rates, recent = all_events / np.maximum(all_sizes, 1), sizes / np.maximum(all_sizes, 1)
    has_both = (sizes > 0) & (sizes < all_sizes)

    def with_all_arms(cells: np.ndarray) -> np.ndarray:
        return np.vstack([(cells * has_both)[: len(timeline.arms)], (cells * has_both).sum(axis=0)])

    parts = [(events, all_events * recent), (np.maximum(all_events - events, 0), all_events * (1 - recent))]
    if is_binary:  # The other outcome counts too, which makes it the binomial's deviance and not Poisson's.
        earlier = all_sizes - sizes
        parts += [(sizes - events, sizes * (1 - rates)), (earlier - parts[1][0], earlier * (1 - rates))]
    counts = [
        (np.maximum(with_all_arms(observed), 0), np.maximum(with_all_arms(null), 1e-12)) for observed, null in parts
    ]
    deviances = 2 * np.sum([xlogy(observed, observed / null) - observed + null for observed, null in counts], axis=0)
    row, window = map(int, np.unravel_index(deviances.argmax(), deviances.shape))
    if adjusted_p_value(max(deviances[row, window], 0), deviances.size) > DRIFT_ERROR_RATE:
        return None
    expected = sizes * (all_totals - totals) / np.maximum(all_sizes - sizes, 1)
    size, total, null = (float(with_all_arms(each)[row, window]) for each in (sizes, totals, expected))
    arm = int(timeline.arms[row]) if row < len(timeline.arms) else None
    return Drift(arm, float(timeline.starts[-lengths[window]]), total / size, null / size)
