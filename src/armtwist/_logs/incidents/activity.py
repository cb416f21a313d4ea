"""Sums a log by arm, time and user, which is all that the checks for incidents look at.

`Activity` holds the sums in the database, and `ScanTimeline` holds the main arms' by period in arrays.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self
from uuid import uuid4

import numpy as np

from ..._base.arrays import Floats, Ints
from ..._base.errors import BadInput
from ..census import USER_BITS
from ..log import Log
from ..reading import Reading, hashed_user_sql, user_sql
from ..scale import Scale
from ..timeline import DAY, HOUR, WEEK, Timeline
from ..times import Times

#: Times are kept to this many seconds.
STEP = 60
_WIDTHS = (STEP, 300, 900, HOUR, 3 * HOUR, 6 * HOUR, DAY, WEEK, 28 * DAY, 364 * DAY)
_MAX_PERIODS, _MAX_CELLS = 2400, 30_000
# Every window between this many evenly spaced times is searched too.
_EDGES = 64
# A `Timeline` has no shorter periods than this many seconds.
_COARSE_STEP = 900
_MAX_TIMELINE_CELLS = 10**6
#: Arms with less data than this many others are taken together.
MAX_SEARCHED_ARMS = 50
# The keys of the cells, where nothing marks them.
_UNMARKED = {
    "suspect": "NULL::UBIGINT",
    "who": "NULL::VARCHAR",
    "is_copy": "false",
    "is_first": "true",
    "is_crossed": "false",
}


class Activity:
    """A log summed by arm and time, in one pass over its rows.

    The sums are `size`, `total`, `scaled` and `paid` (the rewards that are not 0) in the table `summed`. Its cells are
    keyed by `arm` (its position), `time`, and what may be left out: `suspect` for a user's hash if it is among the
    `suspects`, with the name in `who`; `is_copy` if `repeats` are to be marked; and `is_first` and `is_crossed` if
    `exposures` are.
    """

    def __init__(self, reading: Reading, scale: Scale, suspects: list[int], repeats: bool, exposures: bool) -> None:
        self.reading, self.log, self.scale, self.query = reading, reading.log, scale, reading.table.query
        self.user, self.time = reading.user_column, reading.column_for("time")
        self._suspects, self._repeats, self._exposures = suspects, repeats, exposures
        self.summed = f"summed_{uuid4().hex}"
        #: Why a column that seemed to hold times could not be read.
        self.unread = ""
        if self.time is not None:
            try:
                self._sum_with_times(Times(reading.table, self.time, reading.options.date_order))
            except BadInput as error:
                if reading.options.time is not None:
                    raise
                self.time, self.unread = None, str(error)
        if self.time is None:
            self._sum("NULL::DOUBLE", "false")

    def totals(self, cells: str = "true") -> tuple[Floats, Floats]:
        """Each arm's number of rewards in some cells, and their sum."""
        found = self.reading.table.arrays(
            f"SELECT arm, sum(size)::DOUBLE AS size, fsum(total) AS total FROM {self.summed} WHERE {cells} GROUP BY arm"
        )
        sizes, totals = (np.bincount(found["arm"], found[name], len(self.log.names)) for name in ("size", "total"))
        return sizes.astype(float), totals.astype(float)

    def timeline(self, log: Log, kept: str, sound: str, trends: Mapping[int, tuple[Floats, Floats]]) -> Timeline | None:
        """The timeline of a log that holds the `kept` cells. Its levels are to be fitted to the `sound` ones.

        `trends` has, for each arm that moves by itself, some times and the logarithm of its own factor from each on.
        The periods are as short as the number of arms allows.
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
            f"FROM (SELECT *, ({kept})::INT AS is_kept, ({kept} AND {sound})::INT AS is_sound FROM {self.summed}) "
            "WHERE time NOTNULL GROUP BY ALL"
        )
        starts, period = np.unique(found["start"], return_inverse=True)
        sums, growths = np.zeros((4, len(starts), len(log.names))), np.ones(len(log.names))
        sums[:, period, found["arm"]] = [found[name] for name in ("size", "total", "sound", "scaled")]
        for arm, (edges, effect) in trends.items():
            factors = np.exp(effect[np.maximum(np.searchsorted(edges, starts, "right") - 1, 0)] - effect[-1])
            growths[arm] = (sums[2, :, arm].sum() + 1e-9) / (sums[2, :, arm] @ factors + 1e-9)
            sums[2, :, arm] *= factors
        whole = log.counts, log.counts * log.means, log.is_binary
        timeline = Timeline.of(table.header[self.time], starts, width, sums, *whole)
        return timeline and replace(timeline, own_growths=growths if trends else None)

    def times(self) -> Floats:
        """The distinct times, in order."""
        found = self.reading.table.arrays(f"SELECT DISTINCT time FROM {self.summed} WHERE time NOTNULL ORDER BY 1")
        return found["time"]

    def _sum_with_times(self, times: Times) -> None:
        if times.quick_reads_first_rows:
            self._sum(times.quick, times.filled)
            if not self.query(f"SELECT 1 FROM {self.summed} WHERE unread LIMIT 1"):
                return
        self._sum(times.seconds(), "false")

    def _sum(self, seconds: str, filled: str) -> None:
        reading, table = self.reading, self.reading.table
        rows = f"(SELECT *, {seconds} AS seconds FROM {table.numbered_rows if self._exposures else table.rows})"
        start = f"coalesce(floor(seconds / {STEP}) * {STEP}, CASE WHEN {filled} THEN 'inf'::DOUBLE END) AS time"
        marks = self._marks()
        records = reading.records(rows, start, *(f"{sql} AS {name}" for name, sql in marks.items()))
        keys = [name if name in marks else f"{sql} AS {name}" for name, sql in _UNMARKED.items()]
        sums = (
            f"sum(size) AS size, sum(size * mean) AS total, sum(size * {self.scale.sql('mean')}) AS scaled, "
            "sum(size * (mean <> 0)::INT) AS paid"
        )
        if self.log.is_binary and self.log.has_events:  # The same, and quicker.
            scaled = "sum(mean)" if self.scale.sign > 0 else "count(*) - sum(mean)"
            sums = f"count(*) AS size, sum(mean) AS total, {scaled} AS scaled, sum(mean) AS paid"
        # Programs write a time that they lack as the first or the last that there is.
        time = "CASE WHEN abs(time) > 86400 AND time BETWEEN -3e9 AND 8e9 THEN time END AS time"
        self.query(
            f"CREATE OR REPLACE TABLE {self.summed} AS "
            f"FROM (SELECT * REPLACE ({reading.arm_number('arm')} AS arm, {time}), "
            f"isinf(time) AS unread FROM (SELECT arm, time, {', '.join(keys)}, {sums} FROM {records} GROUP BY ALL)) "
            "WHERE arm IS NOT NULL"
        )

    def _marks(self) -> dict[str, str]:
        """SQL for those of the cells' keys that were asked for."""
        reading, marks = self.reading, {}
        user = "NULL" if self.user is None else user_sql(self.user)
        arm = f"trim(c{reading.schema.columns.get('arm', 0)}::VARCHAR)"
        if self._suspects:
            assert self.user is not None
            hashed = f"{hashed_user_sql(reading.table, self.user)} >> {64 - USER_BITS}"
            marks["suspect"] = f"CASE WHEN {hashed} IN {tuple(self._suspects)} THEN {hashed} END"
            marks["who"] = f"CASE WHEN suspect NOTNULL THEN {user} END"
        if self._repeats:
            event, named = reading.column_for("id"), user
            same = ", ".join(f"c{column}" for column in range(reading.table.own_columns))
            if event is not None:
                named = user_sql(event)
                same = same if reading.known.get("only_whole_copies") else f"{named}, {arm}"
            marks["is_copy"] = f"{named} NOTNULL AND row_number() OVER (PARTITION BY hash({same}) ORDER BY seconds) > 1"
        if self._exposures:
            visits = f"OVER (PARTITION BY hash({user}) ORDER BY seconds, n)"
            marks["is_first"] = f"{user} ISNULL OR row_number() {visits} = 1"
            marks["is_crossed"] = f"{user} NOTNULL AND {arm} <> first_value({arm}) {visits}"
        return marks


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
    #: The rewards that are not 0.
    paid: Floats | None = None

    @classmethod
    def of(cls, activity: Activity, cells: str = "true") -> Self | None:
        """Sum the cells that meet an SQL condition by period. None if no row has a time."""
        if not len(times := activity.times()):
            return None
        width, origin = _periods(times, min(len(activity.log.names), MAX_SEARCHED_ARMS))
        starts = np.unique((times - origin) // width) * width + origin
        arms = np.sort(np.argsort(-activity.log.counts, kind="stable")[:MAX_SEARCHED_ARMS])
        row = f"coalesce(list_position({arms.tolist()}, arm) - 1, {len(arms)})"
        found = activity.reading.table.arrays(
            f"SELECT {row} AS row, floor((time - {origin}) / {width}) * {width} + {origin} AS start, "
            "sum(size)::DOUBLE AS size, sum(total) AS total, sum(scaled) AS scaled, sum(paid)::DOUBLE AS paid "
            f"FROM {activity.summed} WHERE time NOTNULL AND {cells} GROUP BY ALL"
        )
        units = activity.scale.units[arms]
        if len(arms) < len(activity.log.names):
            units = np.append(units, np.delete(activity.scale.units, arms).max())
        sums, period = np.zeros((4, len(units), len(starts))), np.searchsorted(starts, found["start"])
        sums[:, found["row"], period] = [found[name] for name in ("size", "total", "scaled", "paid")]
        return cls(arms, starts, width, sums[0], sums[1], sums[2] / units[:, None], units, sums[3])

    def in_parts(self, log: Log, scale: Scale) -> Iterator[Self]:
        """What to search. Where most rewards are 0, their amounts would drown a change in how often one is paid."""
        paid = self.paid
        if (
            paid is None
            or log.is_binary
            or not (log.has_events and scale.counts_up and 2 * paid.sum() < self.sizes.sum())
        ):
            yield self
            return
        usual = (self.totals.sum(axis=1) + 1e-9) / (paid.sum(axis=1) + 1e-9)
        yield replace(self, events=paid, units=usual)
        yield replace(self, sizes=paid)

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
        pairs = {
            (first, first + length)
            for length in self.window_lengths(0.9)
            for first in range(0, periods - length, max(length // 4, 1))
        }
        pairs |= set(combinations(range(0, periods, -(-periods // _EDGES)), 2))
        firsts, stops = np.array(sorted(pairs | {(first, periods) for first in range(1, periods)})).T
        return firsts, stops


def _periods(times: Floats, arms: int) -> tuple[int, int]:
    """The width and the offset of the periods: hours, unless the log is too short, too long or too coarse."""
    least = HOUR if times[-1] - times[0] >= 2 * DAY else max(STEP, (times[-1] - times[0]) / 200)
    width = next(
        w for w in _WIDTHS if w >= least and len(np.unique(times // w)) <= min(_MAX_PERIODS, _MAX_CELLS / arms)
    )
    spacing = int(np.gcd.reduce(np.diff(times).astype(np.int64)))
    return (spacing, int(times[0] % spacing)) if spacing >= width else (width, 0)
