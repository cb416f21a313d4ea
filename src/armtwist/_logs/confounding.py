"""Finds logs whose pooled means compare arms at different times, where no fit by day can put that right."""

from collections.abc import Iterator

import numpy as np

from .evidence import best_arm, clearly_worse
from .log import Log
from .schema import where_hint
from .timeline import DAY
from .times import in_words, iso
from .today import FEWEST_DAYS

_MOST_STRATA = 24
#: In standard errors: the part of a pooled lead that time must explain, and the lead that is then still clear.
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
        strata = timeline.ages * _MOST_STRATA // (timeline.ages[0] + 1)
        firsts = np.flatnonzero(np.diff(strata, prepend=_MOST_STRATA))
        counts, totals = (np.add.reduceat(each, firsts) for each in (timeline.counts, timeline.totals))
        means, sizes = totals / np.maximum(counts, 1), counts.astype(float)
        # Mantel and Haenszel's weights, for each stratum and each worse arm.
        weights = sizes[:, [best]] * sizes[:, worse] / np.maximum(sizes[:, [best]] + sizes[:, worse], 1)
        shared = np.maximum(weights.sum(axis=0), 1e-9)
        leads = (weights * (means[:, [best]] - means[:, worse])).sum(axis=0) / shared
        errors = np.maximum(log.sds[best], log.sds[worse]) / np.sqrt(shared)
        is_explained = (log.means[best] - log.means[worse] - leads > _EXPLAINED * errors) & (leads < _CLEAR * errors)
        for arm in np.array(worse)[is_explained][:1]:
            splits = sizes[:, best] / np.maximum(sizes[:, best] + sizes[:, arm], 1)
            since = timeline.end - (timeline.ages[firsts[1 + np.abs(np.diff(splits)).argmax()]] + 1) * timeline.width
            yield (
                f"Arm {log.names[best]!r} leads {log.names[arm]!r} in all, but not within the same periods, since the "
                f"shares moved while the rates did. To read the rows from {in_words(since)} on, when the shares "
                f"changed most, give {where_hint(f'{column}>={iso(since)}')}."
            )
