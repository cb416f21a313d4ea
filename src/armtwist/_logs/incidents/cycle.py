"""The usual rate of each arm at each time.

An arm's rate is its own level times a cycle that all arms share: of the day, of the week, and a slow trend.
Since it is a model of rates, neither the traffic nor the shares that a bandit gives the arms can move it.
Each term has a prior, so what a short log cannot tell, such as whether its one weekend was usual, stays uncertain.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._base.arrays import Floats
from .timeline import DAY, HOUR, Timeline

# How much of a rate may come and go from day to day for no reason: for all arms together, and for one against
# the rest. A log that shows more is given more.
_LEAST_WOBBLE = 0.06
_LEAST_ARM_WOBBLE = 0.04
_ITERATIONS = 12


@dataclass(frozen=True, eq=False)
class Usual:
    #: Events, seen and expected, on a scale at which they vary as Poisson counts do. Both are 0 in known incidents.
    seen: Floats
    expected: Floats
    #: What they were divided by to that end.
    dispersion: float
    #: Relative variances from day to day.
    wobble: float
    arm_wobble: float
    _terms: Floats
    _covariance: Floats

    def variance(self, periods: slice, weights: Floats) -> float:
        """Of the cycle's level in some periods, relative to what is expected there."""
        terms = weights @ self._terms[periods] / max(weights.sum(), 1e-300)
        return float(terms @ self._covariance @ terms) + self.wobble


class Cycle:
    def __init__(self, timeline: Timeline, sway: float, trend: bool = True) -> None:
        self._timeline, self._sway = timeline, sway
        self._terms = _terms(timeline, sway, trend)
        self._days = np.unique(timeline.starts // DAY, return_index=True)[1]

    def fit(self, known: NDArray[np.bool_], held_out: slice = slice(0)) -> Usual:
        """From the cells that are in no `known` incident, and not in the periods that are `held_out`."""
        timeline, terms = self._timeline, self._terms
        used = ~known
        used[:, held_out] = False
        sizes = timeline.sizes / timeline.units[:, None]
        exposure, events = sizes * used, timeline.events * used
        # A day's wobble, spread over its periods, keeps any one day from bending the cycle to itself.
        shape = 1 / ((_LEAST_WOBBLE * self._sway) ** 2 * max(DAY / timeline.width, 1))
        overall = (events.sum() + 0.5) / max(exposure.sum(), 1e-300)
        weights, local, seen = np.zeros(terms.shape[1]), np.ones(len(terms)), events.sum(axis=0)
        for _ in range(_ITERATIONS):
            levels = (events.sum(axis=1) + 0.5) / (exposure @ local + 0.5 / overall)
            expected = levels @ exposure * np.exp(terms @ weights)
            trust = shape / (shape + expected)
            precision = terms.T @ (terms * (expected * trust)[:, None]) + np.eye(len(weights))
            step = np.linalg.solve(precision, terms.T @ ((seen - expected) * trust) - weights)
            weights += step / max(np.abs(terms @ step).max(), 1)
            cycle = np.exp(terms @ weights)
            local = cycle * (seen + shape) / (levels @ exposure * cycle + shape)
        usual = levels[:, None] * sizes * cycle * ~known
        dispersion = _dispersion(events, usual * used)
        wobbles = self._wobbles(events / dispersion, usual * used / dispersion)
        seen = timeline.events * ~known
        return Usual(seen / dispersion, usual / dispersion, dispersion, *wobbles, terms, np.linalg.inv(precision))

    def _wobbles(self, seen: Floats, expected: Floats) -> tuple[float, float]:
        seen, expected = (np.add.reduceat(each, self._days, axis=1) for each in (seen, expected))
        all_seen, all_expected = seen.sum(axis=0), expected.sum(axis=0)
        rest_seen, rest_expected = all_seen - seen + 0.5, all_expected - expected + 0.5
        against_rest = _excess(seen, expected * rest_seen / rest_expected, 1 / rest_expected)
        # The fit has taken up part of each day's wobble.
        return (
            max((_LEAST_WOBBLE * self._sway) ** 2, 2 * _excess(all_seen, all_expected, np.zeros(len(all_seen)))),
            max((_LEAST_ARM_WOBBLE * self._sway) ** 2, against_rest),
        )


def _terms(timeline: Timeline, sway: float, trend: bool) -> Floats:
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
    return np.column_stack([np.ones(len(days)), *(sway * term for term in terms)])


def _dispersion(seen: Floats, expected: Floats) -> float:
    """How much more than Poisson counts the cells vary, as when a visit brings several clicks.

    Steps between neighbouring periods are used, and the largest are cut, so that an incident adds little.
    """
    residuals = (seen - expected) / np.sqrt(np.maximum(expected, 1e-12))
    steps = (np.diff(residuals) ** 2 / 2)[(expected[:, 1:] > 0.5) & (expected[:, :-1] > 0.5)]
    if len(steps) < 10:
        return 1.0
    typical = max(float(np.median(steps)) / 0.455, 1)  # The median of a chi-square.
    return max(float(np.minimum(steps, 9 * typical).mean()), 1.0)


def _excess(seen: Floats, expected: Floats, noise: Floats) -> float:
    """The variance of log(seen / expected) that is clearly more than chance, by its median."""
    telling = expected > 10
    if telling.sum() < 5:
        return 0.0
    squares = np.log((seen[telling] + 0.5) / (expected[telling] + 0.5)) ** 2
    return float(np.median(squares / 0.455 - 2 * (1 / expected[telling] + noise[telling])))
