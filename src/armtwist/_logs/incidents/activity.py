"""Sums a log by arm, time and user, which is all that the checks for incidents look at.

`Activity` holds the sums in the database, and `ScanTimeline` holds the main arms' by period in arrays. `Scale` turns
any reward into a count of events, so that one Poisson model serves clicks and amounts alike.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from ..._base.arrays import Floats, Ints
from ..._base.errors import BadInput
from ..log import Log
from ..reading import Reading, user_sql
from ..timeline import DAY, HOUR, WEEK, Timeline
from ..times import Times

# The number of quantiles that stand for a large log's rewards.
_POINTS = 200_000
# Past this rate it is the failures that are rare.
_COMMON = 0.7

#: Up to this many rewards every user is counted, and time is kept to the minute.
MAX_SMALL_LOG = 1_000_000
# In a larger log users are hashed into buckets. A heavy one makes its bucket one of the fullest.
_BUCKETS = 2**16
_BUCKETS_COUNTED = 1000
# How far above the median bucket the fullest must be, in standard deviations, for users to be counted.
_STANDS_OUT = 6

_WIDTHS = (60, 300, 900, HOUR, 3 * HOUR, 6 * HOUR, DAY, WEEK, 28 * DAY, 364 * DAY)
_MAX_PERIODS = 2400
# A large log's times are kept to this many seconds, and so are those of any log's `Timeline`.
_COARSE_STEP = 900
_MAX_TIMELINE_CELLS = 10**6
#: Arms with less data than this many others are taken together.
MAX_SEARCHED_ARMS = 50


@dataclass(frozen=True, eq=False)
class Scale:
    """Turns rewards into amounts whose sums vary as counts of rare events do.

    A reward r counts as `sign * r - low`, cut to [0, `span`] so that a few large amounts cannot pass for a surge.
    """

    sign: int
    low: float
    span: float
    #: For each arm, the amount that counts as one event: the variance of a sum over its mean.
    units: Floats
    #: The relative change on this scale for each relative change in the mean reward.
    relative_scale: float = 1.0

    @classmethod
    def of(cls, log: Log) -> Self:
        mean = float(np.average(log.means, weights=log.counts))
        if log.is_binary:
            return cls(*((-1, -1.0) if mean > _COMMON else (1, 0.0)), 1.0, np.ones(len(log.names)))
        sign = -1 if mean < 0 else 1
        if log.histograms is None:
            means = sign * log.means
            low = 0.0 if (means > 0).all() else float((means - 3 * log.sds).min()) - 1e-12
            return cls._with(sign, low, np.inf, log.sds**2 / (means - low), abs(mean), float(log.sds.mean()))
        samples = [sign * _quantiles(*histogram, _POINTS / log.counts.sum(dtype=float)) for histogram in log.histograms]
        pooled = np.concatenate(samples)
        low = min(float(np.quantile(pooled, 0.002)), 0.0)
        above = pooled[pooled > low] - low
        span = float(np.quantile(above, 0.99)) if len(above) else 1.0
        samples = [np.clip(each - low, 0, span) for each in samples]
        level = float(np.concatenate(samples).mean())
        common = _unit(np.concatenate([each - each.mean() for each in samples]), level)
        units = [max(common, _unit(each - each.mean(), each.mean())) if len(each) > 30 else common for each in samples]
        return cls._with(sign, low, span, np.array(units), abs(mean), float(pooled.std()))

    @classmethod
    def _with(cls, sign: int, low: float, span: float, units: Floats, mean: float, sd: float) -> Self:
        level = max(mean - low, 1e-300)
        # Even rewards that never vary are taken to vary by a hundredth.
        return cls(sign, low, span, np.maximum(units, 1e-4 * level), float(np.clip(max(mean, sd / 2) / level, 0.01, 1)))

    def sql(self, reward: str) -> str:
        return f"least(greatest({self.sign} * {reward} - '{self.low!r}'::DOUBLE, 0), '{self.span!r}'::DOUBLE)"

    def reward(self, scaled: float) -> float:
        return self.sign * (min(scaled, self.span) + self.low) + 0.0


def _quantiles(values: Floats, counts: np.ndarray, share: float) -> Floats:
    """Evenly spaced quantiles of a histogram, as many as this share of its rewards."""
    ends = np.cumsum(counts)
    points = max(int(ends[-1] * min(share, 1)), 1)
    return values[np.searchsorted(ends, (np.arange(points) + 0.5) * ends[-1] / points)]


def _unit(deviations: Floats, mean: float) -> float:
    """The size of the events whose sum would have as much spread as these rewards, and as much skew."""
    variance = float(np.mean(deviations**2))
    return max(variance / mean, abs(float(np.mean(deviations**3))) / variance) if variance > 0 < mean else 0.0


class Activity:
    """A log summed by arm, time and user, in at most two passes over its rows.

    The sums are in the table `cells`, with the columns `arm` (its position), `time`, `who`, `size`, `total` and
    `scaled`.
    """

    def __init__(self, reading: Reading) -> None:
        self.reading, self.log, self.scale = reading, reading.log, Scale.of(reading.log)
        self.query = reading.table.query
        self.large = reading.log.has_events and bool(reading.log.counts.sum() > MAX_SMALL_LOG)
        #: The step of `time`, in seconds.
        self.step = _COARSE_STEP if self.large else 60
        self.user = reading.user_column
        self.time = reading.column_for("time")
        #: Why a column that seemed to hold times could not be read.
        self.unread = ""
        who = self._who()
        if self.time is not None:
            try:
                self._sum_with_times(Times(reading.table, self.time, reading.options.date_order), who)
            except BadInput as error:
                if reading.options.time is not None:
                    raise
                self.time, self.unread = None, str(error)
        if self.time is None:
            self._sum("NULL::DOUBLE", "false", who)

    def totals(self, cells: str = "true") -> tuple[Floats, Floats, Floats]:
        """Each arm's number of rewards in some cells, their sum, and their sum on the scale."""
        sums = np.zeros((3, len(self.log.names)))
        sql = f"SELECT arm, sum(size)::DOUBLE, sum(total), sum(scaled) FROM cells WHERE {cells} GROUP BY arm"
        for arm, *figures in self.query(sql):
            sums[:, arm] = figures
        return sums[0], sums[1], sums[2]

    def timeline(self, log: Log, kept: str = "true", sound: str = "true") -> Timeline | None:
        """The timeline of a log that holds the `kept` cells. Its levels are to be fitted to the `sound` ones.

        Its periods are as short as the number of arms allows.
        """
        table = self.reading.table
        times = self.times()
        if self.time is None or not len(times):
            return None
        most = _MAX_TIMELINE_CELLS // len(log.names)
        widths = [width for width in _WIDTHS if width >= _COARSE_STEP]
        width = next((width for width in widths if len(np.unique(times // width)) <= most), widths[-1])
        found = table.arrays(
            f"SELECT arm, floor(time / {width}) * {width} AS start, sum(size * is_kept)::DOUBLE AS size, "
            "sum(total * is_kept) AS total, sum(size * is_sound)::DOUBLE AS sound, sum(scaled * is_sound) AS scaled "
            f"FROM (SELECT *, ({kept})::INT AS is_kept, ({kept} AND {sound})::INT AS is_sound FROM cells) "
            "WHERE time NOTNULL GROUP BY ALL"
        )
        starts, period = np.unique(found["start"], return_inverse=True)
        sums = np.zeros((4, len(starts), len(log.names)))
        sums[:, period, found["arm"]] = [found[name] for name in ("size", "total", "sound", "scaled")]
        whole = log.counts, log.counts * log.means, log.is_binary
        return Timeline.of(table.header[self.time], starts, width, sums, *whole)

    def times(self) -> Floats:
        """The distinct times, in order."""
        return self.reading.table.arrays("SELECT DISTINCT time FROM cells WHERE time NOTNULL ORDER BY 1")["time"]

    def _who(self) -> str:
        """SQL for a row's user, if that user is among those counted."""
        if self.user is None:
            return "NULL::VARCHAR"
        if not self.large:
            return user_sql(self.user)
        bucket = f"(hash(c{self.user}) & {_BUCKETS - 1})::USMALLINT"
        self.query("SET perfect_ht_threshold = 17")  # So that the buckets are counted in a plain array.
        table = self.reading.table
        sql = f"SELECT {bucket} AS bucket, count(*) AS size FROM {table.rows} GROUP BY 1 ORDER BY 2 DESC, 1"
        buckets, sizes = table.arrays(sql).values()
        usual, high = np.quantile(sizes, [0.5, 0.84])
        if sizes[0] <= usual + _STANDS_OUT * (high - usual):  # That spares reading the users again.
            return "NULL::VARCHAR"
        marks = np.full(_BUCKETS, "0")
        marks[buckets[:_BUCKETS_COUNTED]] = "1"
        return f"CASE WHEN get_bit('{''.join(marks)}'::BIT, {bucket}) = 1 THEN {user_sql(self.user)} END"

    def _sum_with_times(self, times: Times, who: str) -> None:
        if times.quick_reads_first_rows:
            self._sum(times.quick, times.filled, who)
            if not self.query("SELECT 1 FROM cells WHERE unread LIMIT 1"):
                return
        self._sum(times.seconds(), "false", who)

    def _sum(self, seconds: str, filled: str, who: str) -> None:
        reading = self.reading
        rows = f"(SELECT *, {seconds} AS seconds FROM {reading.table.rows})"
        start = f"coalesce(floor(seconds / {self.step}) * {self.step}, CASE WHEN {filled} THEN 'inf'::DOUBLE END)"
        records = reading.records(rows, f"{start} AS time", f"{who} AS who")
        sums = f"sum(size) AS size, sum(size * mean) AS total, sum(size * {self.scale.sql('mean')}) AS scaled"
        # Programs write a time that they lack as the first or the last that there is.
        time = "CASE WHEN abs(time) > 86400 AND time BETWEEN -3e9 AND 8e9 THEN time END AS time"
        reading.table.query(
            f"CREATE OR REPLACE TABLE cells AS FROM (SELECT * REPLACE ({reading.arm_number('arm')} AS arm, {time}), "
            f"isinf(time) AS unread FROM (SELECT arm, time, who, {sums} FROM {records} GROUP BY ALL)) "
            "WHERE arm IS NOT NULL"
        )


@dataclass(frozen=True, eq=False)
class ScanTimeline:
    """Each arm's rewards in each period of time.

    The arrays have a row for each of `arms`, one more for any others, and a column for each period with data.
    """

    arms: Ints
    starts: Floats
    width: float
    sizes: Floats
    totals: Floats
    #: The sums on the scale, and what one of those stands for in each row.
    events: Floats
    units: Floats

    @classmethod
    def of(cls, activity: Activity, cells: str = "true") -> Self | None:
        """Sum the cells that meet an SQL condition by period. None if no row has a time."""
        if not len(times := activity.times()):
            return None
        width, origin = _periods(times, activity.step)
        starts = np.unique((times - origin) // width) * width + origin
        arms = np.sort(np.argsort(-activity.log.counts, kind="stable")[:MAX_SEARCHED_ARMS])
        row = f"coalesce(list_position({arms.tolist()}, arm) - 1, {len(arms)})"
        found = activity.reading.table.arrays(
            f"SELECT {row} AS row, floor((time - {origin}) / {width}) * {width} + {origin} AS start, "
            "sum(size)::DOUBLE AS size, sum(total) AS total, sum(scaled) AS scaled "
            f"FROM cells WHERE time NOTNULL AND {cells} GROUP BY ALL"
        )
        units = activity.scale.units[arms]
        if len(arms) < len(activity.log.names):
            units = np.append(units, np.delete(activity.scale.units, arms).max())
        sums = np.zeros((3, len(units), len(starts)))
        sums[:, found["row"], np.searchsorted(starts, found["start"])] = found["size"], found["total"], found["scaled"]
        return cls(arms, starts, width, sums[0], sums[1], sums[2] / units[:, None], units)

    def span(self, first: int, stop: int) -> tuple[float, float]:
        """The start of period `first` and the end of the period before `stop`, in seconds since 1970."""
        return float(self.starts[first]), float(self.starts[stop - 1] + self.width)

    def window_lengths(self, share: float) -> Ints:
        """The lengths to try, 1, 2, 3, 4, 5, 8 and so on, up to this share of the periods."""
        lengths = np.unique(np.round(1.4 ** np.arange(30)).astype(int))
        return lengths[lengths <= share * len(self.starts)]

    def windows(self) -> tuple[Ints, Ints]:
        """The first period of each window to search, and the one after its last. Longer ones lie further apart."""
        periods = len(self.starts)
        pairs = [
            (first, first + length)
            for length in self.window_lengths(0.9)
            for first in {*range(0, periods - length, max(length // 4, 1)), periods - length}
        ]
        firsts, stops = np.array(sorted(pairs)).T
        return firsts, stops


def _periods(times: Floats, step: int) -> tuple[int, int]:
    """The width and the offset of the periods: hours, unless the log is too short, too long or too coarse."""
    least = HOUR if times[-1] - times[0] >= 2 * DAY else max(step, (times[-1] - times[0]) / 200)
    width = next(w for w in _WIDTHS if w >= least and len(np.unique(times // w)) <= _MAX_PERIODS)
    spacing = int(np.gcd.reduce(np.diff(times).astype(np.int64)))
    return (spacing, int(times[0] % spacing)) if spacing >= width else (width, 0)


@dataclass(frozen=True)
class Incident:
    """A drop, a surge, a heavy user or a sample-ratio mismatch, with the rows that it covers."""

    kind: Literal["drop", "surge", "heavy_user", "sample_ratio"]
    #: How many rewards it covers.
    rows: int
    #: None where all arms are hit.
    arm: str | None = None
    user: str | None = None
    #: In seconds since 1970. The end is the first moment after it.
    start: float | None = None
    end: float | None = None
    #: The mean reward of its rows, and what that should have been.
    mean: float | None = None
    expected: float | None = None
    #: Adjusted for all the windows and arms that were searched.
    p_value: float | None = None
    #: The condition of --where that leaves its rows out.
    where: str | None = None
    #: SQL for those rows in the table of `Activity`.
    cells: str = "false"
