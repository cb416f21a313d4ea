"""When a log's rewards came: its traffic, and its rewards by batch."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._base.arrays import Floats, Ints
from .._base.errors import BadInput

HOUR = 3600
DAY = 24 * HOUR
WEEK = 7 * DAY

MAX_BATCH_CELLS = 10**7
# Rows at either end that lie far from the rest are taken to have wrong clocks, if they are at most this share of all.
_STRAY_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Timeline:
    """Each arm's rewards in each period that has any. The arrays have a row for each, oldest first."""

    #: The name of the column of times.
    column: str
    #: The length of a period in seconds, and the end of the last in seconds since 1970.
    width: float
    end: float
    #: How many periods lie between each and the end.
    ages: Ints
    counts: Ints
    totals: Floats
    #: What the days' levels are fitted to: the counts outside one arm's or user's incidents, and their sums on the
    #: log's `Scale`.
    sound_counts: Floats
    scaled: Floats
    #: Each arm's count and total in the rows with no usable time.
    undated_counts: Ints
    undated_totals: Floats
    is_binary: bool
    #: The rounds in a period of late.
    traffic: float
    #: If an arm moves by itself, each one's own factor today over its average. `sound_counts` are weighed by it.
    own_growths: Floats | None = None

    @classmethod
    def of(
        cls, column: str, starts: Floats, width: float, sums: Floats, counts: Ints, totals: Floats, binary: bool
    ) -> Self | None:
        """Make it from the four arrays of `sums` for the periods at `starts`, and the whole log's counts and totals.

        None unless some arm has data in two periods. None has where the time is that of an export, or of an arm.
        """
        kept = _without_strays(starts, sums[0].sum(axis=1))
        starts, (sizes, paid, sound, scaled) = starts[kept], sums[:, kept]
        if not ((sizes > 0).sum(axis=0) > 1).any():
            return None
        gaps = np.diff(starts)
        if gaps.min() >= 0.8 * np.median(gaps):  # A row a day, or a month. Those are not all equally long.
            width = float(np.median(gaps))
        ages = np.append(np.cumsum(np.rint(gaps / width)[::-1])[::-1], 0).astype(np.int64)
        sizes = np.vstack([counts - sizes.sum(axis=0), sizes]).astype(np.int64)
        paid = np.vstack([(totals - paid.sum(axis=0)) * (sizes[0] > 0), paid])
        if binary:
            paid = _whole(paid, sizes, np.rint(totals))
        dated, undated = (sizes[1:], paid[1:], sound, scaled), (sizes[0], paid[0])
        traffic = _recent_traffic(ages, sizes[1:].sum(axis=1), width)
        return cls(column, width, starts[-1] + width, ages, *dated, *undated, binary, traffic)

    @property
    def seconds(self) -> float:
        """The time from the start of the first period to the end of the last."""
        return float(self.ages[0] + 1) * self.width

    def flipped(self) -> Self:
        """Turn costs into rewards, as `Log.flipped` does."""
        totals = self.is_binary * self.counts - self.totals
        return replace(self, totals=totals, undated_totals=self.is_binary * self.undated_counts - self.undated_totals)

    def rounds_in(self, seconds: float) -> float:
        """The rounds that this time holds at the log's recent traffic."""
        return self.traffic * (seconds / self.width)

    def periods_in(self, batch: int) -> float:
        """The periods that a batch takes.

        Within a round of whole days, hours or periods, or of a whole fraction of one, it is exactly that.
        """
        for seconds in (DAY, HOUR, self.width):
            if seconds % self.width == 0:
                ratio = batch / self.rounds_in(seconds)
                for units in (round(ratio), 1 / max(round(1 / ratio), 1)):
                    if units and abs(self.rounds_in(units * seconds) - batch) <= 1:
                        return units * (seconds / self.width)
        return batch / self.traffic

    def in_batches(self, batch: int) -> tuple[Ints, Floats]:
        """The counts and totals in each span of time that a batch takes, cut back from the end, and oldest first.

        A period that spans several batches is spread evenly. Rows with no time go to the oldest.
        """
        span, arms = self.periods_in(batch), self.counts.shape[1]
        batches = max(int(np.ceil((self.ages[0] + 1) / span - 1e-9)), 1)
        if batches * arms > MAX_BATCH_CELLS:
            raise BadInput(
                f"The log would be cut into {batches:,} batches of {arms:,} arms, and the limit is "
                f"{MAX_BATCH_CELLS:,} cells. Use a larger batch."
            )
        cuts = np.round(np.arange(batches - 1, -1, -1) * span, 9)
        # The period in which each cut lies, or the last before it, and the part of it that comes before the cut.
        period = np.maximum(np.searchsorted(-(self.ages + 1), -cuts, side="right") - 1, 0)
        part = np.clip(self.ages[period] + 1 - cuts, 0, 1)[:, None]
        counts = np.floor(part * self.counts[period] + 0.5)
        totals = counts / np.maximum(self.counts[period], 1) * self.totals[period]
        if self.is_binary:
            totals = np.floor(counts * self.totals[period] / np.maximum(self.counts[period], 1) + 0.5)

        def by_batch(periods: np.ndarray, parts: np.ndarray, undated: np.ndarray) -> np.ndarray:
            before = np.vstack([0 * undated, np.cumsum(periods, axis=0)])
            return np.diff(undated + before[period] + parts, axis=0, prepend=0)

        sizes = by_batch(self.counts, counts.astype(np.int64), self.undated_counts)
        return sizes, by_batch(self.totals, totals, self.undated_totals) * (sizes > 0)

    def arrived(self, lag: tuple[float, ...], batch: int) -> Floats:
        """The share of each period's rewards that the log holds, if `lag` has those 0, 1, 2... batches late."""
        span = self.periods_in(batch)
        if len(lag) * span >= self.ages[0] + 1:
            raise BadInput(
                f"The log has too few days to fit today's rates: it covers {self.seconds / DAY:.3g} days, and a reward "
                f"may take {len(lag) * span * self.width / DAY:.3g} to arrive. Give a longer log or a shorter --lag."
            )
        edges, awaited = span * np.arange(len(lag) + 1), np.cumsum([0, *(span * (1 - np.cumsum(lag)))])
        return np.clip(1 - np.interp(self.ages + 1, edges, awaited) + np.interp(self.ages, edges, awaited), 0, 1)


def _recent_traffic(ages: Ints, counts: Ints, width: float) -> float:
    """The rounds in a period, over the last whole week, or else whole days. The last period may be cut short."""
    ages, day = ages[:-1], max(DAY / width, 1)
    known = ages[0] - (len(ages) > 1)  # So may the first.
    span = min(max(WEEK // width, 1), known // day * day) or known
    # Periods with no rows count as time. If there are only such, the span reaches back to one that has rows.
    span = max(span, ages[-1])
    return float(counts[:-1][ages <= span].sum() / span)


def _without_strays(starts: Floats, sizes: Floats) -> slice:
    """The periods that are left without the few rows that lie over a week before or after all others."""
    gaps, before = np.diff(starts), np.cumsum(sizes)[:-1] / max(sizes.sum(), 1)
    is_far = gaps > max(WEEK, 3 * np.median(gaps) if len(gaps) else 0)
    early, late = (np.flatnonzero(is_far & (share <= _STRAY_SHARE)) + 1 for share in (before, 1 - before))
    return slice(early.max(initial=0), late.min(initial=len(starts)))


def _whole(successes: Floats, counts: Ints, totals: Floats) -> Floats:
    """Whole successes that are at most the counts, with these column totals.

    A row may hold fractions of a success, or more clicks than impressions. What is over goes where there is room.
    """
    successes = np.clip(np.round(successes, 6), 0, counts)
    lacking, room = totals - successes.sum(axis=0), counts - successes
    successes += np.where(lacking > 0, room / np.maximum(room.sum(axis=0), 1e-9), 0) * lacking
    running = np.minimum(np.floor(np.cumsum(successes, axis=0) + 0.5), totals)
    return np.diff(running, axis=0, prepend=0)
