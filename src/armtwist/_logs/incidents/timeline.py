"""Each arm's rewards in each period of time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._base.arrays import Floats, Ints
from .activity import Activity

HOUR, DAY = 3600, 86_400
_WIDTHS = (60, 300, 900, HOUR, 3 * HOUR, 6 * HOUR, DAY, 7 * DAY, 28 * DAY, 364 * DAY)
_MAX_PERIODS = 2400
#: Arms with less data than this many others are taken together.
MAX_ARMS = 50


@dataclass(frozen=True, eq=False)
class Timeline:
    """The arrays have a row for each of `arms`, one more for any others, and a column for each period with data."""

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
        """Of the cells that meet an SQL condition. None if no row has a time."""
        times = np.array(
            [t for (t,) in activity.query("SELECT DISTINCT time FROM cells WHERE time NOTNULL ORDER BY 1")]
        )
        if not len(times):
            return None
        width, origin = _periods(times, activity.step)
        starts = np.unique((times - origin) // width) * width + origin
        arms = np.sort(np.argsort(-activity.log.counts, kind="stable")[:MAX_ARMS])
        row = f"coalesce(list_position({arms.tolist()}, arm) - 1, {len(arms)})"
        found = activity.reading.table.database.execute(
            f"SELECT {row} AS row, floor((time - {origin}) / {width}) * {width} + {origin} AS start, "
            "sum(size)::DOUBLE AS size, sum(total) AS total, sum(scaled) AS scaled "
            f"FROM cells WHERE time NOTNULL AND {cells} GROUP BY ALL"
        ).fetchnumpy()
        units = activity.scale.units[arms]
        if len(arms) < len(activity.log.names):
            units = np.append(units, np.delete(activity.scale.units, arms).max())
        sums = np.zeros((3, len(units), len(starts)))
        sums[:, found["row"], np.searchsorted(starts, found["start"])] = found["size"], found["total"], found["scaled"]
        return cls(arms, starts, width, sums[0], sums[1], sums[2] / units[:, None], units)

    def span(self, first: int, stop: int) -> tuple[float, float]:
        """When some periods begin and end."""
        return float(self.starts[first]), float(self.starts[stop - 1] + self.width)

    def windows(self) -> tuple[Ints, Ints]:
        """The first period of each window to search, and the one after its last. Longer ones lie further apart."""
        periods = len(self.starts)
        lengths = np.unique(np.round(1.4 ** np.arange(30)).astype(int))
        pairs = [
            (first, first + length)
            for length in lengths[lengths <= 0.9 * periods]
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
