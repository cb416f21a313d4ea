"""Estimates with 95% intervals."""

from math import inf, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .wording import number


class Estimate(NamedTuple):
    """A mean and its 95% interval. None stands for what cannot be estimated."""

    mean: float | None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        return number(self.mean) + ("" if self.low is None else f" [{number(self.low)}, {number(self.high)}]")


def mean_of(values: ArrayLike, least: float = -inf, most: float = inf) -> Estimate:
    """With Student's interval, cut to the range that the values can take."""
    from scipy.special import stdtrit

    values = np.asarray(values, float)
    if not len(values):
        return Estimate(None)
    unit = 2.0 ** float(np.frexp(np.abs(values).max())[1] - 1)  # So that squares neither overflow nor vanish.
    scaled = values / unit
    mean = float(scaled.mean())
    if len(values) == 1:
        return Estimate(mean * unit)
    radius = float(stdtrit(len(values) - 1, 0.975) * scaled.std(ddof=1)) / sqrt(len(values))
    largest = float(np.finfo(float).max)
    return Estimate(
        mean * unit, max((mean - radius) * unit, least, -largest), min((mean + radius) * unit, most, largest)
    )


def rate_of(events: ArrayLike) -> Estimate:
    """The share of true values, with Clopper and Pearson's exact interval."""
    from scipy.special import betaincinv

    n, hits = np.size(events), int(np.count_nonzero(events))
    if not n:
        return Estimate(None)
    low = float(betaincinv(hits, n - hits + 1, 0.025)) if hits else 0.0
    high = float(betaincinv(hits + 1, n - hits, 0.975)) if hits < n else 1.0
    return Estimate(hits / n, low, high)
