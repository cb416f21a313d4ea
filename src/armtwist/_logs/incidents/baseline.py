"""The rate that each arm is expected to have at each time, and the test of a count against it.

An arm's rate is its own level times a cycle that all arms share: of the day, of the week, and a slow trend.
Since it is a model of rates, neither the traffic nor the shares that a bandit gives the arms can move it.
Each term has a prior, so what a short log cannot tell, such as whether its one weekend was usual, stays uncertain.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._base.arrays import Floats
from ..timeline import DAY, HOUR
from .activity import ScanTimeline

# The relative standard deviation of a rate from day to day when nothing is wrong: for all arms together, and for one
# against the rest. A log that shows more is given more.
_LEAST_DAILY_SD = 0.06
_LEAST_ARM_DAILY_SD = 0.04
_ITERATIONS = 12


def deviance_of(observed: Any, expected: Any, variance: Any) -> Any:
    """The negative binomial deviance of a count whose expectation is uncertain, by this relative variance.

    With nothing wrong, it is about chi-square with one degree of freedom.
    """
    from scipy.special import xlogy

    shape, expected, observed = 1 / variance, np.maximum(expected, 1e-12), np.maximum(observed, 0)
    half = xlogy(observed, observed / expected) - (observed + shape) * np.log((observed + shape) / (expected + shape))
    return np.maximum(2 * half, 0)


def adjusted_p_value(deviance: float, searched: float) -> float:
    """The p-value of a deviance, with Bonferroni's correction for the number of places searched."""
    from scipy.special import chdtrc

    return min(float(chdtrc(1, deviance) * searched), 1.0)


@dataclass(frozen=True, eq=False)
class Baseline:
    """A fit of the seasonal model: the events in each arm and period, and how much they may vary."""

    #: Events, observed and expected, on a scale at which they vary as Poisson counts do. Both are 0 in known incidents.
    observed: Floats
    expected: Floats
    #: The quasi-Poisson dispersion, which both were divided by.
    dispersion: float
    #: The relative variance of the rate from day to day: of all arms together, and of one against the rest.
    overdispersion: float
    arm_overdispersion: float
    _terms: Floats
    _covariance: Floats

    def variance(self, periods: slice, weights: Floats) -> float:
        """The relative variance of the cycle's level in some periods, which are averaged with these weights."""
        terms = weights @ self._terms[periods] / max(weights.sum(), 1e-300)
        return float(terms @ self._covariance @ terms) + self.overdispersion


class SeasonalModel:
    """A Poisson regression of each arm's rate on its level and the shared cycle."""

    def __init__(self, timeline: ScanTimeline, relative_scale: float, trend: bool = True) -> None:
        self._timeline, self._relative_scale = timeline, relative_scale
        self._terms = _terms(timeline, relative_scale, trend)
        self._days = np.unique(timeline.starts // DAY, return_index=True)[1]

    def fit(self, known: NDArray[np.bool_], held_out: slice = slice(0)) -> Baseline:
        """Fit the cells that are in no `known` incident, and not in the periods that are `held_out`."""
        timeline, terms = self._timeline, self._terms
        used = ~known
        used[:, held_out] = False
        sizes = timeline.sizes / timeline.units[:, None]
        exposure, events = sizes * used, timeline.events * used
        # A day's overdispersion, spread over its periods, keeps any one day from bending the cycle to itself.
        shape = 1 / ((_LEAST_DAILY_SD * self._relative_scale) ** 2 * max(DAY / timeline.width, 1))
        overall = (events.sum() + 0.5) / max(exposure.sum(), 1e-300)
        weights, local, observed = np.zeros(terms.shape[1]), np.ones(len(terms)), events.sum(axis=0)
        for _ in range(_ITERATIONS):
            levels = (events.sum(axis=1) + 0.5) / (exposure @ local + 0.5 / overall)
            expected = levels @ exposure * np.exp(terms @ weights)
            shrinkage = shape / (shape + expected)
            precision = terms.T @ (terms * (expected * shrinkage)[:, None]) + np.eye(len(weights))
            step = np.linalg.solve(precision, terms.T @ ((observed - expected) * shrinkage) - weights)
            weights += step / max(np.abs(terms @ step).max(), 1)
            cycle = np.exp(terms @ weights)
            local = cycle * (observed + shape) / (levels @ exposure * cycle + shape)
        fitted = levels[:, None] * sizes * cycle * ~known
        dispersion = _dispersion(events, fitted * used)
        overdispersions = self._overdispersions(events / dispersion, fitted * used / dispersion)
        observed, covariance = timeline.events * ~known, np.linalg.inv(precision)
        return Baseline(observed / dispersion, fitted / dispersion, dispersion, *overdispersions, terms, covariance)

    def _overdispersions(self, observed: Floats, expected: Floats) -> tuple[float, float]:
        observed, expected = (np.add.reduceat(each, self._days, axis=1) for each in (observed, expected))
        all_observed, all_expected = observed.sum(axis=0), expected.sum(axis=0)
        rest_observed, rest_expected = all_observed - observed + 0.5, all_expected - expected + 0.5
        against_rest = _excess(observed, expected * rest_observed / rest_expected, 1 / rest_expected)
        # It is doubled, since the fit has taken up part of each day's overdispersion.
        together = 2 * _excess(all_observed, all_expected, np.zeros(len(all_observed)))
        return (
            max((_LEAST_DAILY_SD * self._relative_scale) ** 2, together),
            max((_LEAST_ARM_DAILY_SD * self._relative_scale) ** 2, against_rest),
        )


def _terms(timeline: ScanTimeline, relative_scale: float, trend: bool) -> Floats:
    """A column for each term of the cycle's logarithm, scaled so that its weight has a standard normal prior."""
    days = (timeline.starts + timeline.width / 2) / DAY
    span = days[-1] - days[0]
    along = (days - days[0]) / span

    def waves(period: float, *spreads: float) -> list[Floats]:
        angle = 2 * np.pi * days / period
        return [spread * wave(k * angle) for k, spread in enumerate(spreads, 1) for wave in (np.sin, np.cos)]

    terms = []
    if trend:
        terms += [0.4 * min(span / 14, 1) * (along - 0.5)]
        terms += [0.12 * np.cos(np.pi * k * along) for k in range(1, min(int(span / 7), 40) + 1)]
    if timeline.width < DAY:
        hours = timeline.starts % DAY // HOUR
        terms += [*waves(1, 0.35, 0.2, 0.1), *(0.1 * (hours == hour) for hour in np.unique(hours))]
    if timeline.width < 7 * DAY:
        weekdays = (timeline.starts // DAY + 3) % 7  # 1970 began on a Thursday.
        terms += [*waves(7, 0.15, 0.05), 0.25 * (weekdays >= 5), *(0.05 * (weekdays == day) for day in range(7))]
    return np.column_stack([np.ones(len(days)), *(relative_scale * term for term in terms)])


def _dispersion(observed: Floats, expected: Floats) -> float:
    """How much more than Poisson counts the cells vary, as when a visit brings several clicks.

    Steps between neighbouring periods are used, and the largest are cut, so that an incident adds little.
    """
    residuals = (observed - expected) / np.sqrt(np.maximum(expected, 1e-12))
    steps = (np.diff(residuals) ** 2 / 2)[(expected[:, 1:] > 0.5) & (expected[:, :-1] > 0.5)]
    if len(steps) < 10:
        return 1.0
    typical = max(float(np.median(steps)) / 0.455, 1)  # The median of a chi-square.
    return max(float(np.minimum(steps, 9 * typical).mean()), 1.0)


def _excess(observed: Floats, expected: Floats, noise: Floats) -> float:
    """The overdispersion: the variance of log(observed / expected) that is clearly beyond Poisson's, by its median."""
    large = expected > 10
    if large.sum() < 5:
        return 0.0
    squares = np.log((observed[large] + 0.5) / (expected[large] + 0.5)) ** 2
    return float(np.median(squares / 0.455 - 2 * (1 / expected[large] + noise[large])))
