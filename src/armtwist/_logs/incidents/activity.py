"""A log summed by arm, time and user, in at most two passes over its rows."""

import numpy as np

from ..._base.arrays import Floats
from ..._base.errors import BadInput
from ..per_user import user_sql
from ..reading import Reading
from ..times import Times
from .scale import Scale

#: Up to here every user is counted, and time is kept to the minute.
SMALL = 1_000_000
# In a larger log users are hashed into buckets. A heavy one makes its bucket one of the fullest.
_BUCKETS = 2**16
_BUCKETS_COUNTED = 1000
# In standard deviations of a bucket's size.
_STANDS_OUT = 6


class Activity:
    """Holds the table `cells`, whose columns are `arm` (its position), `time`, `who`, `size`, `total` and `scaled`."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.log, self.scale = reading, reading.log, Scale.of(reading.log)
        self.query = reading.table.query
        single = reading.log.shape in ("events", "wide")
        self.large = single and reading.log.counts.sum() > SMALL
        #: The step of `time`, in seconds.
        self.step = 900 if self.large else 60
        self.user = reading.column_for("user") if single else None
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
        buckets, sizes = table.database.execute(sql).fetchnumpy().values()
        usual, high = np.quantile(sizes, [0.5, 0.84])
        if sizes[0] <= usual + _STANDS_OUT * (high - usual):  # That spares reading the users again.
            return "NULL::VARCHAR"
        marks = np.full(_BUCKETS, "0")
        marks[buckets[:_BUCKETS_COUNTED]] = "1"
        return f"CASE WHEN get_bit('{''.join(marks)}'::BIT, {bucket}) = 1 THEN {user_sql(self.user)} END"

    def _sum_with_times(self, times: Times, who: str) -> None:
        if times.quick_will_do:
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
        reading.table.database.execute(
            f"CREATE OR REPLACE TABLE cells AS FROM (SELECT * REPLACE ({reading.arm_number('arm')} AS arm, {time}), "
            f"isinf(time) AS unread FROM (SELECT arm, time, who, {sums} FROM {records} GROUP BY ALL)) "
            "WHERE arm IS NOT NULL"
        )
