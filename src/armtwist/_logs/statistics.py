"""A test for two arms' means, and an interval for each, that hold up with rare clicks and few rows."""

import math
from collections.abc import Callable

import numpy as np

from .._base.arrays import Floats, Ints
from .._base.intervals import beta_quantile
from .log import Log

ERROR_RATE = 0.05
# That of one test among four arms.
_TYPICAL_LEVEL = ERROR_RATE / 12
# With fewer rewards in all, the range of a log says too little of the range that rewards can have.
_FEWEST_FOR_RANGE = 40
# Past this spread the hypergeometric distribution is as good as normal.
_WIDEST_EXACT = 1000


def reward_range(log: Log) -> tuple[float, float] | None:
    """The least and greatest reward: 0 and 1 for clicks, even if one never occurs. None for summaries."""
    if log.histograms is None:
        return None
    if log.is_binary:
        return 0.0, 1.0
    return min(values[0] for values, _ in log.histograms), max(values[-1] for values, _ in log.histograms)


def few_units_factor(units: Ints) -> Floats:
    """The factor on a variance that makes a normal test as cautious as Student's, where so few units gave it."""
    from scipy.special import ndtri, stdtrit

    return np.asarray(stdtrit(np.maximum(units - 1, 1), _TYPICAL_LEVEL) / ndtri(_TYPICAL_LEVEL)) ** 2


def fisher_p(log: Log, higher: int, lower: int) -> float:
    """Fisher's exact one-sided p-value: the probability that shuffling two arms' clicks gives `higher` as many."""
    trials, others = int(log.effective_counts[higher]), int(log.effective_counts[lower])
    seen = round(trials * log.means[higher])
    clicks, total = seen + round(others * log.means[lower]), trials + others
    centre = clicks * trials / total
    spread = math.sqrt(centre * (total - clicks) / total * others / (total - 1))
    if spread > _WIDEST_EXACT:
        return math.erfc((seen - 0.5 - centre) / spread / math.sqrt(2)) / 2
    # Only the terms near the centre matter, which keeps the work small whatever the counts.
    reach = 12 * spread + 40
    first = max(0, clicks - others, int(centre - reach))
    k = np.arange(first, min(trials, clicks, int(centre + reach)), dtype=np.float64)
    ratios = (trials - k) * (clicks - k) / ((k + 1) * (others - clicks + k + 1))
    logs = np.concatenate([[0.0], np.cumsum(np.log(ratios))])
    probabilities = np.exp(logs - logs.max())
    return float(probabilities[seen - first :].sum() / probabilities.sum())


def significance_test(log: Log, higher: int, level: float) -> Callable[[int], bool]:
    """Make a test of whether an arm is significantly worse than `higher`. It is quick over many arms."""
    from scipy.special import rel_entr

    surely = np.zeros(len(log.names), bool)
    if log.is_binary:  # Hoeffding's bound on Fisher's p-value settles the arms that are far behind.
        counts, rates = log.effective_counts.astype(float), log.means
        pooled = (counts * rates + counts[higher] * rates[higher]) / (counts + counts[higher])
        divergence = counts * (rel_entr(rates, pooled) + rel_entr(1 - rates, 1 - pooled))
        surely = (rates < rates[higher]) & (divergence > 1 - math.log(level))
    p_value = fisher_p if log.is_binary else welch_p
    known: dict[tuple[int, float, float], bool] = {}

    def told(arm: int) -> bool:
        figures = log.effective_counts[arm], log.means[arm], log.sds[arm]
        if figures not in known:
            known[figures] = bool(surely[arm] or p_value(log, higher, arm) <= level)
        return known[figures]

    return told


def welch_p(log: Log, higher: int, lower: int) -> float:
    """Welch's one-sided test, with each variance raised to at least that of both arms' rewards together.

    An arm whose few rewards happen to agree, or to lack the rare large ones, shows too little variance,
    which fools the plain test.
    """
    from scipy.special import stdtr

    counts, variances = log.effective_counts[[higher, lower]].astype(float), log.sds[[higher, lower]] ** 2
    gap = log.means[higher] - log.means[lower]
    together = ((counts - 1) @ variances + gap**2 * counts.prod() / counts.sum()) / (counts.sum() - 1)
    if counts.min() < 2 or together == 0:
        return 1.0
    errors = np.maximum(variances, together) / counts
    freedom = 1 / ((errors / errors.sum()) ** 2 / (counts - 1)).sum()
    return float(stdtr(freedom, -gap / math.sqrt(errors.sum())))


def intervals(log: Log) -> tuple[Floats, Floats]:
    """The 95% interval of each arm's mean; NaN where there is nothing to base one on."""
    from scipy.special import stdtrit

    bounds = reward_range(log)
    if bounds and (log.is_binary or (log.counts.sum(dtype=float) >= _FEWEST_FOR_RANGE and np.ptp(bounds))):
        least, span = bounds[0], bounds[1] - bounds[0]
        means, sds = (log.means - least) / span, log.sds / span
        low = least + span * _lower_bound(log, means, sds)
        high = least + span * (1 - _lower_bound(log, 1 - means, sds))
        return np.minimum(low, log.means), np.maximum(high, log.means)
    margins = stdtrit(log.effective_counts - 1.0, 1 - ERROR_RATE / 2) * log.sds / np.sqrt(log.effective_counts)
    margins[log.sds == 0] = np.nan
    return log.means - margins, log.means + margins


def _lower_bound(log: Log, means: Floats, sds: Floats) -> Floats:
    """The lower end of the interval for rewards in [0, 1].

    It is a low quantile of the Bayesian bootstrap with one more reward of 0 added. The bootstrap's mean is taken to
    have a beta distribution with the same first two moments. For 0/1 rewards that is exact, and gives the Clopper-
    Pearson bound.
    """
    n = log.effective_counts.astype(float)
    mean = means * n / (n + 1)
    variance = ((n - 1) * sds**2 + means**2 * n / (n + 1)) / (n + 1) / (n + 2)
    bound = np.zeros(len(n))
    known = (mean > 0) & (variance > 0)
    size = (mean * (1 - mean))[known] / variance[known] - 1
    bound[known] = beta_quantile(mean[known] * size, (1 - mean[known]) * size, ERROR_RATE / 2)
    return bound
