"""Each arm's chance of being picked, under the ways of picking that the libraries share."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import special

from .._base.arrays import Floats
from .._engines.posteriors import Posteriors

Chances = Sequence[float] | Floats


def evenly_among(arms: Sequence[int], n_arms: int) -> list[float]:
    chances = [0.0] * n_arms
    for arm in arms:
        chances[arm] = 1 / len(arms)
    return chances


def any_largest(scores: list[float]) -> list[float]:
    """Ties are broken at random."""
    best = max(scores)
    return evenly_among([arm for arm, score in enumerate(scores) if score == best], len(scores))


def first_largest(scores: list[float], epsilon: float = 0.0) -> list[float]:
    """Ties go to the first arm. With probability `epsilon`, any arm is picked."""
    chances = [epsilon / len(scores)] * len(scores)
    chances[scores.index(max(scores))] += 1 - epsilon
    return chances


def largest_normal(posteriors: Posteriors, means: list[float], deviations: list[float]) -> Chances:
    """Arms with no deviation draw their mean, and the first of them wins a tie."""
    if (widest := max(deviations)) == 0:
        return first_largest(means)
    if certain := [arm for arm, deviation in enumerate(deviations) if deviation == 0]:
        best = max(certain, key=means.__getitem__)
        means = [mean - widest * (arm != best and deviations[arm] == 0) for arm, mean in enumerate(means)]
        narrow = 1e-7 * min(filter(None, deviations))
        deviations = [deviation or narrow for deviation in deviations]
    return posteriors.largest_normal(means, deviations)


def largest_of_dirichlet(shares: list[float]) -> Floats:
    """For parameters that sum to 1.

    A Dirichlet draw is ordered as independent gamma draws are. With such parameters, one's density
    times the others' distribution functions is smooth at 0, and Gauss-Laguerre quadrature suits it.
    """
    nodes, weights = _laguerre()
    shapes = np.array(shares)[:, None] + np.finfo(float).eps
    below = special.gammainc(shapes, nodes)
    chances = (nodes ** (shapes - 1) * special.rgamma(shapes) / below) @ (weights * below.prod(axis=0))
    return np.asarray(chances / chances.sum())


@cache
def _laguerre() -> tuple[Floats, Floats]:
    nodes, weights = special.roots_laguerre(24)
    return nodes, weights
