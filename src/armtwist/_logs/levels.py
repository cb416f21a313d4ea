"""Fits the level of each day in rate = level(day) x arm, as a logarithm and against today's.

No one shape suits a sale, a slow rise and a busy weekend. So the fit is a Bayesian average of many shapes, each a
Gaussian prior: a trend, a weekly cycle, noise from day to day, and a few steps and odd days. The arms' own rates are
profiled out of a Poisson likelihood, so traffic that moves between arms moves no level.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from .._base.arrays import Floats, Ints

# Each part's standard deviations, in the logarithm of the level, with their prior probabilities.
_SLOPES = {0.004: 0.1, 0.015: 0.1}  # For each day.
_BENDS = {0.001: 0.05, 0.004: 0.05}  # The change of the slope in a day.
_WALKS = {0.01: 0.1, 0.03: 0.07, 0.1: 0.03}  # For each day.
_CYCLES = {0.0: 0.6, 0.04: 0.2, 0.2: 0.2}
_NOISES = {0.0: 0.6, 0.03: 0.25, 0.12: 0.15}
_JUMPS = {0.1: 0.004, 0.35: 0.005, 2.0: 0.001}  # Of a step, and of one odd day, on any given day.
_MOST_JUMPS = 4

# The level is taken to move once the probability that it stands still is under this.
_STILL = 0.01
# Every draw allows a step of this standard deviation, so many days ago, whether or not the log shows one.
_UNSEEN_STEP, _UNSEEN_AGES = 0.25, (1, 1, 2, 3, 6)
_DRAWS = 128
# More events than this in a day tell nothing more, and would cost the solves their precision.
_MOST_EVENTS = 1e6


class Days(NamedTuple):
    """A log by day, oldest first, with a column for each arm."""

    #: How many days before the last each is, and whether it is just one day and so has a place in the week.
    ages: Floats
    is_single: np.ndarray
    exposures: Floats
    #: They vary as Poisson counts do.
    events: Floats

    def expected(self, levels: Floats) -> Floats:
        """The events at these levels, with each arm's rate fitted to its total."""
        weighted = self.exposures * np.exp(levels)[:, None]
        return weighted * (self.events.sum(axis=0) / np.maximum(weighted.sum(axis=0), 1e-300))

    def free_levels(self, shrinkage: float) -> Floats:
        """Each day's level from its own events, drawn to the average as if by so many more."""
        levels = np.zeros(len(self.ages))
        for _ in range(50):
            average = self.expected(levels).sum(axis=1) / np.exp(levels)
            levels = np.log((self.events.sum(axis=1) + shrinkage) / (average + shrinkage))
        return levels


@dataclass(frozen=True, eq=False)
class Levels:
    """The posterior of each day's level over today's. Today's is that of a whole week, without one day's noise."""

    mean: Floats
    #: A row for each draw.
    draws: Floats
    #: Whether the log shows that its days differ.
    moves: bool

    @classmethod
    def fit(cls, days: Days, relative_scale: float) -> Self:
        """Fit the levels. Every prior's standard deviation is multiplied by `relative_scale`."""
        days = days._replace(events=days.events / max(days.events.sum(axis=1).max() / _MOST_EVENTS, 1))
        shapes, jumps = _shapes(days, relative_scale), _jumps(days, relative_scale)
        mean = days.free_levels(shrinkage=5)
        for _ in range(2):  # The likelihood is taken as Gaussian around the last estimate.
            likelihood = _Likelihood.around(mean, days)
            priors, still = _posterior_priors(likelihood, shapes, jumps)
            mean = likelihood.posterior(priors)[0].mean(axis=0)
        random = np.random.default_rng(0)
        steps: Any = _UNSEEN_STEP * relative_scale * (days.ages >= random.choice(_UNSEEN_AGES, (_DRAWS, 1)))
        means, covariances = likelihood.posterior(priors + _outer(steps))
        variances, axes = np.linalg.eigh(covariances)
        roots = axes * np.sqrt(np.maximum(variances, 0))[:, None] @ axes.transpose(0, 2, 1)
        return cls(mean, means + (roots @ random.standard_normal((*means.shape, 1)))[..., 0], still < _STILL)


class _Choices(NamedTuple):
    options: Floats
    log_priors: Floats


class _Likelihood(NamedTuple):
    """The log-likelihood of levels f, as shift f - f precision f / 2."""

    precision: Floats
    shift: Floats

    @classmethod
    def around(cls, levels: Floats, days: Days) -> Self:
        expected = days.expected(levels)
        precision = np.diag(expected.sum(axis=1)) - expected / np.maximum(expected.sum(axis=0), 1e-300) @ expected.T
        return cls(precision, (days.events - expected).sum(axis=1) + precision @ levels)

    def posterior(self, priors: Floats) -> tuple[Floats, Floats]:
        """The mean and covariance under each prior covariance."""
        covariances: Any = np.linalg.solve(np.eye(len(self.shift)) + priors @ self.precision, priors)
        return covariances @ self.shift, covariances


def _posterior_priors(likelihood: _Likelihood, shapes: _Choices, jumps: _Choices) -> tuple[Floats, float]:
    """Prior covariances, each as often as the log makes it probable, and the probability that nothing moves.

    Each shape is tried with every jump, then with its best jump and every other, and so on.
    """
    (precision, shift), priors, columns = likelihood, shapes.options, jumps.options.T
    identity = np.eye(len(shift))
    fits = likelihood.posterior(priors)[0] @ shift - np.linalg.slogdet(identity + precision @ priors)[1]
    score = shapes.log_priors + fits / 2
    bases, scores = [], [score]
    for _ in range(_MOST_JUMPS):
        unexplained = np.linalg.inv(identity + precision @ priors)
        information = np.maximum((unexplained @ precision @ columns * columns).sum(axis=1), 0)
        gains = (unexplained @ shift @ columns) ** 2 / (1 + information) - np.log1p(information)
        tried = score[:, None] + jumps.log_priors + gains / 2
        bases.append(priors)
        scores.append(tried.ravel())
        priors, score = priors + _outer(jumps.options[tried.argmax(axis=1)]), tried.max(axis=1)
    weights = np.exp((every := np.concatenate(scores)) - every.max())
    weights /= weights.sum()
    picks = np.searchsorted(np.cumsum(weights), (np.arange(_DRAWS) + 0.5) / _DRAWS)
    base, jump = np.divmod(picks[picks >= len(priors)] - len(priors), len(jumps.options))
    with_jumps = np.concatenate(bases)[base] + _outer(jumps.options[jump])
    return np.concatenate([shapes.options[picks[picks < len(priors)]], with_jumps]), float(weights[0])


def _shapes(days: Days, scale: float) -> _Choices:
    """The covariance of each combination of a trend, a cycle and noise. The first is of a level that stands still."""
    line, walk = np.outer(days.ages, days.ages), np.minimum.outer(days.ages, days.ages)
    bend = line * walk / 2 - walk**3 / 6
    trends = [
        (0 * line, 1 - sum(sum(each.values()) for each in (_SLOPES, _BENDS, _WALKS))),
        *((sd**2 * line, prior) for sd, prior in _SLOPES.items()),
        *((sd**2 * bend + max(_SLOPES) ** 2 * line, prior) for sd, prior in _BENDS.items()),
        *((sd**2 * walk, prior) for sd, prior in _WALKS.items()),
    ]
    cycle, noise = _weekly_cycle(days), np.eye(len(days.ages))
    combinations = list(product(trends, _CYCLES.items(), _NOISES.items()))
    covariances = [trend + weekly**2 * cycle + daily**2 * noise for (trend, _), (weekly, _), (daily, _) in combinations]
    return _Choices(scale**2 * np.array(covariances), np.log([a * b * c for (_, a), (_, b), (_, c) in combinations]))


def _weekly_cycle(days: Days) -> Floats:
    """The covariance of an effect for each day of the week, such that a week's traffic has the level 1."""
    # Until a day of the week has come twice, a cycle could explain any change away.
    weekdays: Ints = (days.ages[:, None] % 7 == np.arange(7)) * days.is_single[:, None] * (days.ages[0] >= 7)
    exposures, events = (each.sum(axis=1) @ weekdays for each in (days.exposures, days.events))
    # With weights halfway between traffic and events, a mean of logarithms is the mean's logarithm to second order.
    weights = np.sqrt(exposures * (events + 0.5)) / np.maximum(weekdays.sum(axis=0), 1)
    centred = weekdays @ (np.eye(7) - weights / max(weights.sum(), 1e-300))
    return centred @ centred.T


def _jumps(days: Days, scale: float) -> _Choices:
    """What a step after each day but the last would add to the levels, and what that day would if it were odd."""
    count = len(days.ages)
    patterns = np.vstack([np.tri(count)[:-1], np.eye(count)[:-1]])
    options = np.vstack([scale * sd * patterns for sd in _JUMPS])
    return _Choices(options, np.log(np.repeat(list(_JUMPS.values()), len(patterns))))


def _outer(rows: Floats) -> Floats:
    return rows[:, :, None] * rows[:, None, :]
