"""Notes on what is missing from a log, which no test of its rates can find."""

import numpy as np

from ..._base.errors import listing
from ..log import Log
from ..times import iso
from .shifts import FEWEST_PERIODS
from .timeline import Timeline

# An arm with no reward at all is suspect if the others' rate would have given it this many.
_MISSED = 20


def silent_arms(log: Log) -> list[str]:
    """An arm whose tracker never worked shows no drop."""
    paying = log.means != 0
    if log.histograms is None or not paying.any():
        return []
    rate = np.median(
        [1 - counts[values == 0].sum() / counts.sum() for values, counts in log.histograms if values.any()]
    )
    silent = [repr(log.names[arm]) for arm in np.flatnonzero(~paying & (log.sds == 0) & (log.counts * rate > _MISSED))]
    return [f"Every reward of {listing(silent, most=5)} is 0. Check that its rewards are tracked at all."] * bool(
        silent
    )


def gap(timeline: Timeline | None) -> list[str]:
    """Rows that were never logged lower no rate."""
    if timeline is None or len(timeline.starts) < 2 * FEWEST_PERIODS:
        return []
    gaps = np.diff(timeline.starts) - timeline.width
    *_, second, longest = np.argsort(gaps)
    if gaps[longest] < 3 * (gaps[second] + timeline.width):
        return []
    start, end = timeline.starts[longest] + timeline.width, timeline.starts[longest + 1]
    return [f"The log has no rows from {iso(start)} to {iso(end)}. If the bandit was running, they were lost."]
