"""Finds logs whose pooled means compare arms in different tests, or at times that no fit by day allows for."""

from collections.abc import Iterator

import numpy as np

from .._base.arrays import Floats, Ints
from .._base.errors import listing
from .evidence import best_arm, clearly_worse
from .log import Log
from .reading import Reading
from .schema import fold, matching, where_hint, words_in
from .table import as_text
from .timeline import DAY, Timeline
from .times import in_words, iso
from .today import FEWEST_DAYS

_MOST_STRATA, _MOST_CELLS = 24, 10**6
#: Columns that may part a log into separate tests. One that an arm may cause, such as `added_to_cart`, must not count.
_PARTS = {"file", "sheet", "campaign", "placement", "surface", "phase", "wave"}
#: In standard errors: the part of a pooled lead that the strata must explain, and the lead that is then still clear.
_EXPLAINED, _CLEAR = 3, 2


def confounded(log: Log) -> Iterator[str]:
    """Say why the best arm of a log in rewards may only have had the better times."""
    if not (timeline := log.timeline) or not (worse := clearly_worse(log)):
        return
    best, column = best_arm(log), timeline.column
    shown = np.flatnonzero(timeline.counts[:, best])
    others = np.flatnonzero(timeline.counts.sum(axis=1) > timeline.counts[:, best])
    if len(shown) and len(others) and (shown[0] > others[-1] or shown[-1] < others[0]):
        yield (
            f"Arm {log.names[best]!r} never ran beside another, so its lead may be that of its days. Log them side by "
            f"side. If the rates are known to stand still, remove the column {column!r}."
        )
    elif timeline.seconds < FEWEST_DAYS * DAY:
        firsts, sizes, totals = _by_time(timeline)
        for arm in _only_behind_in_all(log, worse, sizes, totals)[:1]:
            splits = sizes[:, best] / np.maximum(sizes[:, best] + sizes[:, arm], 1)
            since = timeline.end - (timeline.ages[firsts[1 + np.abs(np.diff(splits)).argmax()]] + 1) * timeline.width
            yield (
                f"Arm {log.names[best]!r} leads {log.names[arm]!r} in all, but not within the same periods, since the "
                f"shares moved while the rates did. To read the rows from {in_words(since)} on, when the shares "
                f"changed most, give {where_hint(f'{column}>={iso(since)}')}."
            )


def pooled_tests(reading: Reading) -> Iterator[str]:
    """Say so if the best arm's lead comes from pooling files, sheets or campaigns."""
    table, features = reading.table, set(map(fold, matching(reading.options.features or (), reading.table.header)))
    for column, name in enumerate(table.header):
        is_free = column not in {*reading.schema.columns.values(), *table.filter_columns} and fold(name) not in features
        words, cell = words_in(name) - {"id", "name"}, f"trim({as_text(column)})"
        if is_free and words and words <= _PARTS and (lead := lead_within(reading, column)):
            found = table.query(f"SELECT {cell} AS part FROM {table.rows} GROUP BY part ORDER BY count(*) DESC, part")
            parts = [part for (part,) in found]
            yield (
                f"{lead} That is {listing(map(repr, parts), most=5)}. To read one, give "
                f"{where_hint(f'{name}={parts[0]}')}. To pool them, give {where_hint(f'{name}!=none')}."
            )


def lead_within(reading: Reading, column: int) -> str | None:
    """Say so if the best arm leads in all, but not among the rows with one value of a column."""
    table, log = reading.table, reading.in_rewards
    if log.shape == "wide" or not (worse := clearly_worse(log)):
        return None
    records = reading.records(table.rows, f"hash(trim({as_text(column)})) AS stratum")
    sums = f"SELECT arm, stratum, sum(size)::DOUBLE AS size, sum(size * mean) AS total FROM {records} GROUP BY ALL"
    numbered = f"SELECT * REPLACE ({reading.arm_number('arm')} AS arm) FROM ({sums})"
    found = table.arrays(f"FROM ({numbered}) WHERE arm NOTNULL LIMIT {_MOST_CELLS + 1}")
    strata, stratum = np.unique(found["stratum"], return_inverse=True)
    if len(strata) * len(log.names) > _MOST_CELLS:
        return None
    sizes, totals = np.zeros((2, len(strata), len(log.names)))
    np.add.at(sizes, (stratum, found["arm"]), found["size"])
    np.add.at(totals, (stratum, found["arm"]), found["total"])
    totals = reading.log.is_binary * sizes - totals if reading.options.lower_is_better else totals
    behind = _only_behind_in_all(log, worse, sizes, totals)
    # Where the times explain it too, as with a file for each week, the fit by day has allowed for it.
    allowed_for = _only_behind_in_all(log, worse, *_by_time(log.timeline)[1:]) if log.timeline else []
    for arm in (arm for arm in behind if arm not in allowed_for):
        best, name = log.names[best_arm(log)], table.header[column]
        return f"Arm {best!r} leads {log.names[arm]!r} in all, but not among rows with the same {name!r}."
    return None


def _by_time(timeline: Timeline) -> tuple[Ints, Floats, Floats]:
    """Each stratum's first period, and its counts and totals."""
    strata = timeline.ages * _MOST_STRATA // (timeline.ages[0] + 1)
    firsts = np.flatnonzero(np.diff(strata, prepend=_MOST_STRATA))
    return firsts, np.add.reduceat(timeline.counts, firsts).astype(float), np.add.reduceat(timeline.totals, firsts)


def _only_behind_in_all(log: Log, worse: list[int], sizes: Floats, totals: Floats) -> list[int]:
    """The `worse` arms that the best does not lead within some strata, which are the arrays' rows."""
    best, means = best_arm(log), totals / np.maximum(sizes, 1)
    # Mantel and Haenszel's weights, for each stratum and each worse arm.
    weights = sizes[:, [best]] * sizes[:, worse] / np.maximum(sizes[:, [best]] + sizes[:, worse], 1)
    shared = np.maximum(weights.sum(axis=0), 1e-9)
    leads = (weights * (means[:, [best]] - means[:, worse])).sum(axis=0) / shared
    errors = np.maximum(log.sds[best], log.sds[worse]) / np.sqrt(shared)
    is_explained = (log.means[best] - log.means[worse] - leads > _EXPLAINED * errors) & (leads < _CLEAR * errors)
    return [arm for arm, explained in zip(worse, is_explained, strict=True) if explained]
