"""What a log holds, as a few distinct records that teach a policy the same."""

from collections.abc import Iterator
from math import sqrt
from typing import Any

import numpy as np

from .._base.arrays import Floats, Ints
from .._rules import History
from ._shared import rows

_FEW_VALUES = 32


def as_records(history: History, every_value: bool = False) -> tuple[Ints, Floats, Ints]:
    """Arms, rewards and counts.

    An arm with many different rewards gets three that have its mean and variance, unless `every_value` is set.
    """
    records = []
    for arm, moments in enumerate(rows(history.counts, history.totals, history.variances)):
        logged = history._outcomes[arm] if history._outcomes else None
        rewards = rows(*logged) if logged and (every_value or len(logged[0]) <= _FEW_VALUES) else _alike(*moments)
        records += [(arm, reward, count) for reward, count in rewards if count > 0]
    arms, values, counts = zip(*records, strict=True)
    return np.array(arms), np.array(values, float), np.array(counts, np.int64)


def _alike(count: int, total: float, variance: float) -> list[tuple[float, int]]:
    mean, pairs = total / max(count, 1), count // 2
    distance = sqrt(variance * count / (2 * pairs)) if pairs else 0.0
    return [(mean - distance, pairs), (mean, count % 2), (mean + distance, pairs)]


def as_contextual_records(history: Any) -> Iterator[tuple[int, float, Floats]]:
    """An arm, a reward and a context each. Their sums of x x' and of reward times x are those of the log."""
    for arm, (scatter, moment) in enumerate(zip(history.scatters, history.moments, strict=True)):
        squares, directions = np.linalg.eigh(scatter)
        for square, direction in zip(squares, directions.T, strict=True):
            if square > len(squares) * np.finfo(float).eps * squares[-1]:
                yield arm, float(direction @ moment) / sqrt(square), direction * sqrt(square)
