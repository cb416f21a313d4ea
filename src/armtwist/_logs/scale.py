"""Turns any reward into a count of events, so that one Poisson model serves clicks and amounts alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._base.arrays import Floats
from .log import Log

# The number of quantiles that stand for a large log's rewards.
_POINTS = 200_000
# Past this rate it is the failures that are rare.
_COMMON = 0.7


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

    @property
    def counts_up(self) -> bool:
        """Whether a reward of 0 is no event, and others are more."""
        return self.sign > 0 and self.low == 0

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
