"""The rate that each arm is expected to have at each time: a Poisson regression with Gaussian priors.

An arm's rate is its own level times what all arms share: a cycle of the day and of the week, a slow trend, and each
day's noise. Since it is a model of rates, neither the traffic nor the shares that a bandit gives the arms can move it.
The priors keep what a short log cannot tell, such as whether its one weekend was usual, uncertain.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ..._base.arrays import Floats, Ints
from ..timeline import DAY, HOUR
from .activity import ScanTimeline

#: The owner of a term that all arms share.
ALL = -1
#: The place of the shared slope among the usual terms.
SLOPE = 0
# The relative standard deviation of a rate from day to day when nothing is wrong: for all arms together, and for one
# against the rest. A log that shows more is given more.
_LEAST_DAILY_SD, _LEAST_ARM_DAILY_SD = 0.06, 0.04
# In a longer log, neighbouring days share their noise.
_MOST_DAYS = 120
_MEDIAN_CHI_SQUARE = 0.455


def deviance_of(observed: Any, expected: Any, variance: Any) -> Any:
    """The negative binomial deviance of a count whose expectation is uncertain, by this relative variance.

    With nothing wrong, it is about chi-square with one degree of freedom.
    """
    from scipy.special import xlogy

    shape, expected, observed = 1 / variance, np.maximum(expected, 1e-12), np.maximum(observed, 0)
    half = xlogy(observed, observed / expected) - (observed + shape) * np.log1p(
        (observed - expected) / (expected + shape)
    )
    return np.maximum(2 * half, 0)


def adjusted_p_value(deviance: float, searched: float) -> float:
    """The p-value of a deviance, with Bonferroni's correction for the number of places searched."""
    from scipy.special import chdtrc

    return min(float(chdtrc(1, max(deviance, 0)) * searched), 1.0)


class Terms(NamedTuple):
    """The terms of the rate's logarithm, each for one row of the timeline or ALL. Weights are standard normal."""

    owners: Ints
    #: A row for each term, and a column for each period.
    values: Floats

    def plus(self, owner: int, values: Floats) -> "Terms":
        return Terms(np.append(self.owners, owner), np.vstack([self.values, values]))


@dataclass(frozen=True, eq=False)
class Fit:
    """The most probable weights of some terms. The arrays of events have a row for each arm."""

    terms: Terms
    weights: Floats
    precision: Floats
    observed: Floats
    expected: Floats
    #: Twice the negative logarithm of the posterior density.
    deviance: float

    @classmethod
    def of(cls, terms: Terms, observed: Floats, exposures: Floats, start: Floats) -> Self:
        """Fit by Newton's method. `exposures` are the events that weights of 0 would give."""
        from scipy.special import kl_div

        owners, values = terms
        shared = owners == ALL
        applies, within = shared | (owners == np.arange(len(observed))[:, None]), shared | (owners == owners[:, None])
        weights = np.pad(start, (0, len(owners) - len(start)))
        for _ in range(100):
            expected = exposures * np.exp(applies * weights @ values)
            products = (values * (applies.T @ expected)) @ values.T
            precision = np.where(within, products, products.T * shared[:, None]) + np.eye(len(owners))
            slope = ((observed - expected) @ values.T * applies).sum(axis=0) - weights
            step = np.linalg.solve(precision, slope)
            if step @ slope < 0.02:
                break
            weights = weights + step / max(np.abs(applies * step @ values).max() / 2, 1)
        deviance = 2 * kl_div(observed, expected).sum() + weights @ weights
        return cls(terms, weights, precision, observed, expected, float(deviance))

    def absorbed(self, row: int, covariance: Floats) -> Floats:
        """How much of a change in each period the terms would take up.

        A change has the information of its expected events, less the squares of this array's sum over its periods.
        """
        owners, values = self.terms
        own = np.flatnonzero((owners == ALL) | (owners == row) | (row == ALL))
        events = np.vstack([self.expected, self.expected.sum(axis=0)])[owners[own] if row == ALL else [row]]
        variances, axes = np.linalg.eigh(covariance[np.ix_(own, own)])
        return (values[own] * events).T @ (axes * np.sqrt(np.maximum(variances, 0)))


class Noise(NamedTuple):
    """How much a log varies when nothing is wrong, by its steps between neighbours, which incidents hardly move."""

    #: How much more than Poisson counts the cells vary, as when a visit brings several clicks.
    dispersion: float
    #: The relative standard deviation of the rate from day to day: of all arms together, and of one against the rest.
    daily: float
    arm_daily: float

    @classmethod
    def least(cls, relative_scale: float) -> Self:
        return cls(1.0, _LEAST_DAILY_SD * relative_scale, _LEAST_ARM_DAILY_SD * relative_scale)

    def raised_by(self, timeline: ScanTimeline, observed: Floats, expected: Floats) -> "Noise":
        """The noise that some events show around a fit, or this one if that is more."""
        residuals = (observed - expected) / np.sqrt(np.maximum(expected, 1e-12))
        steps = (np.diff(residuals) ** 2 / 2)[(expected[:, 1:] > 0.5) & (expected[:, :-1] > 0.5)]
        dispersion = self.dispersion
        if len(steps) >= 10:
            typical = max(float(np.median(steps)) / _MEDIAN_CHI_SQUARE, 1)
            dispersion = max(float(np.minimum(steps, 9 * typical).mean()), dispersion)
        sizes = timeline.sizes * (expected > 0)
        steady = sizes * (observed.sum(axis=1) / np.maximum(sizes.sum(axis=1), 1))[:, None]
        days = np.unique(timeline.starts // DAY, return_index=True)[1]
        seen, fitted, steady = (
            np.add.reduceat(each, days, axis=1) / dispersion for each in (observed, expected, steady)
        )
        rest_seen, rest_fitted = seen.sum(axis=0) - seen + 0.5, fitted.sum(axis=0) - fitted + 0.5
        daily = _excess(seen.sum(axis=0), steady.sum(axis=0), 0)
        arm_daily = _excess(seen, fitted * rest_seen / rest_fitted, 1 / rest_fitted)
        return Noise(dispersion, max(self.daily, daily), max(self.arm_daily, arm_daily))


def usual_terms(timeline: ScanTimeline, relative_scale: float, daily_sd: float) -> Terms:
    """The shared terms, and then each arm's level and its own part in the cycles."""
    days = (timeline.starts + timeline.width / 2) / DAY
    span = days[-1] - days[0]
    along = (days - days[0]) / span

    def waves(period: float, *spreads: float) -> list[Floats]:
        angle = 2 * np.pi * days / period
        return [spread * wave(k * angle) for k, spread in enumerate(spreads, 1) for wave in (np.sin, np.cos)]

    def each_of(labels: Floats, spread: float) -> list[Floats]:
        return [spread * (labels == label) for label in np.unique(labels)]

    shared, own = [0.4 * min(span / 14, 1) * (along - 0.5)], []
    shared += [0.12 * np.cos(np.pi * k * along) for k in range(2, min(int(span / 7), 40) + 1)]
    # The users' day may begin at any hour of the log's.
    zones = [days] if timeline.width >= DAY else [days - 1 / 3, days, days + 1 / 3]
    for local in zones:
        block = np.ceil(span * len(zones) / _MOST_DAYS)
        shared += each_of(local // block, daily_sd / relative_scale / len(zones) ** 0.5)
    if timeline.width < DAY:
        shared += [*waves(1, 0.35, 0.2, 0.1), *each_of(timeline.starts % DAY // HOUR, 0.1)]
        own += waves(1, 0.15)
    if timeline.width < 7 * DAY:
        # A weekend may start in any time zone, and in some countries on Friday.
        offsets = np.linspace(-0.5, 1, 13) if len(zones) > 1 else [0]
        weekends = [(days + offset + 3) % 7 >= 5 for offset in offsets]  # 1970 began on a Thursday.
        shared += [
            *waves(7, 0.15, 0.05),
            *(0.25 / len(weekends) ** 0.25 * each for each in weekends),
            *each_of(days % 7 // 1, 0.05),
        ]
        own += [0.15 / len(zones) ** 0.5 * each for each in weekends[2::4] or weekends]
    own, arms = [np.full(len(days), 5 / relative_scale), *own], len(timeline.sizes)
    owners = np.append(np.full(len(shared), ALL), np.repeat(np.arange(arms), len(own)))
    return Terms(owners, relative_scale * np.array(shared + own * arms))


def _excess(observed: Floats, expected: Floats, noise: Any) -> float:
    """The standard deviation of log(observed / expected) that is clearly beyond Poisson's, by its median step."""
    large = (expected[..., 1:] > 10) & (expected[..., :-1] > 10) & (observed[..., 1:] * observed[..., :-1] > 0)
    if large.sum() < 5:
        return 0.0
    squares = np.diff(np.log((observed + 0.5) / (expected + 0.5))) ** 2 / 2
    poisson = (1 / (expected + 0.5) + noise)[..., 1:]
    return float(np.sqrt(max(np.median((squares / _MEDIAN_CHI_SQUARE - 1.5 * poisson)[large]), 0)))
