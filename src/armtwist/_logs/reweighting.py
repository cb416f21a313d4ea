"""Makes the arms of a log pay other means, with the rewards that they have."""

from dataclasses import replace

import numpy as np

from .._base.arrays import Floats
from .log import Log
from .statistics import reward_range

# The steepest tilt, at which the weight at one end of an arm's rewards is e to this power times that at the other.
_STEEPEST = 8.0


def with_means(log: Log, means: Floats, bounds: tuple[float, float] | None = None) -> Log:
    """The log with these means, which must lie in `bounds`, by default its range. Summaries are shifted."""
    if log.histograms is None:
        return replace(log, means=means)
    if log.is_binary:
        values = np.array([0.0, 1.0])
        histograms = [(values, np.array([1 - mean, mean])) for mean in means]
        variances = means * (1 - means)
    else:
        ends = bounds or reward_range(log)
        assert ends
        histograms = [_with_mean(*each, mean, ends) for each, mean in zip(log.histograms, means, strict=True)]
        variances = np.array([(v - mean) ** 2 @ w for (v, w), mean in zip(histograms, means, strict=True)])
    return replace(log, means=means, sds=np.sqrt(variances), histograms=tuple(histograms))


def _with_mean(values: Floats, counts: np.ndarray, mean: float, ends: tuple[float, float]) -> tuple[Floats, Floats]:
    """One arm's rewards and their new probabilities.

    Where some are 0, the chance of the others changes. Otherwise the weights are tilted by rank, which unlike a tilt
    by value does not load a few huge rewards. What that cannot reach comes from the end of the log's range.
    """
    from scipy.optimize import brentq

    weights, is_zero = counts / counts.sum(), values == 0
    factor = mean / old if (old := values @ weights) else -1
    if is_zero.any() and 0 <= (paying := factor * weights[~is_zero].sum()) <= 1:
        return values, np.where(is_zero, 1 - paying, factor * weights)
    ranks = np.cumsum(weights) - weights / 2

    def tilted(slope: float) -> Floats:
        raised = weights * np.exp(slope * ranks)
        return raised / raised.sum()

    if values @ tilted(-_STEEPEST) < mean < values @ tilted(_STEEPEST):
        return values, tilted(brentq(lambda slope: values @ tilted(slope) - mean, -_STEEPEST, _STEEPEST))
    weights, end = (tilted(_STEEPEST), ends[1]) if mean > old else (tilted(-_STEEPEST), ends[0])
    reached = values @ weights
    share = np.clip((mean - reached) / (end - reached), 0, 1) if end != reached else 0.0
    distinct, where = np.unique([*values, end], return_inverse=True)
    return distinct, np.bincount(where, np.append(weights * (1 - share), share)).astype(float)
