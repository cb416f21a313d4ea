"""Stands a few weighted values in for a distribution with very many.

The distribution is cut into cells, and each cell becomes the two values that have its chance, mean, variance and
skew. A rule that is linear inside every cell then gives rewards with exactly the right mean, variance and skew.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from .._base.arrays import Floats

#: No normal number lies further out.
_FAR = 38.0


class Cells(NamedTuple):
    """The last axis runs over the cells. `third` is the third central moment over the variance."""

    chance: Floats
    mean: Floats
    deviation: Floats
    third: Floats
    low: Floats
    high: Floats

    def outcomes(self) -> tuple[Floats, Floats]:
        """The values, and their chances."""
        half_gap = np.hypot(self.deviation, self.third / 2)
        lean = np.divide(self.third / 2, half_gap, out=np.zeros_like(half_gap), where=half_gap > 0)
        values = [np.clip(self.mean + self.third / 2 + side * half_gap, self.low, self.high) for side in (-1, 1)]
        chances = [self.chance * (1 - side * lean) / 2 for side in (-1, 1)]
        return np.concatenate(values, axis=-1), np.concatenate(chances, axis=-1)

    @property
    def bias(self) -> float:
        """The most by which the mean of min(reward, level) is wrong, at any level."""
        return float((self.chance * self.deviation).max() / 2)


def normal_cells(means: Floats, deviations: Floats, n_cells: int, cuts: Sequence[Any]) -> Cells:
    """A row for each normal distribution. Each of `cuts` is a further edge, or one for each arm."""
    mean, deviation = means[:, None], deviations[:, None]
    grid = np.sqrt(2) * ndtri(np.linspace(0, 1, n_cells + 1))  # As dense as the density's square root.
    with np.errstate(all="ignore"):
        offsets = ((np.resize(cut, len(means)) - means) / deviations for cut in cuts)
        edges = np.column_stack([np.tile(grid, (len(means), 1)), *offsets])
        edges = np.sort(np.clip(np.nan_to_num(edges), -_FAR, _FAR))
        low, high = edges[:, :-1], edges[:, 1:]
        chance = np.where(low > 0, ndtr(-low) - ndtr(-high), ndtr(high) - ndtr(low))
        density = np.exp(-(edges**2) / 2) / np.sqrt(2 * np.pi)
        first, second, third = (-np.diff(edges**power * density) / chance for power in range(3))
        second, third = 1 + second, 2 * first + third
        variance = np.maximum(second - first**2, 0)
        third = (third - 3 * first * second + 2 * first**3) / variance
        first, variance, third = (np.nan_to_num(each, posinf=0, neginf=0) for each in (first, variance, third))
    centre, low, high = (mean + deviation * each for each in (first, low, high))
    return Cells(chance, centre, deviation * np.sqrt(variance), deviation * third, low, high)


def uniform_cells(low: float, high: float, n_cells: int) -> Cells:
    edges, each = np.linspace(low, high, n_cells + 1), np.ones(n_cells)
    width = np.diff(edges)
    return Cells(each / n_cells, edges[:-1] + width / 2, width / np.sqrt(12), 0 * each, edges[:-1], edges[1:])


def listed_cells(values: Floats, weights: Floats, n_cells: int, cuts: Sequence[float]) -> Cells:
    """For values in rising order. One that equals a cut has a cell to itself."""
    values, chances = values[weights > 0], weights[weights > 0] / weights.sum()
    spacing = np.cumsum(np.sqrt(np.minimum(chances[1:], chances[:-1]) * np.diff(values)))
    even = 1 + np.searchsorted(spacing, spacing[-1:] * np.arange(1, n_cells) / n_cells) if len(spacing) else []
    starts = np.unique([0, *even, *np.searchsorted(values, cuts), *np.searchsorted(values, cuts, "right")])
    starts = starts[starts < len(values)]
    sizes, chance = np.diff(starts, append=len(values)), np.add.reduceat(chances, starts)
    low, high = values[starts], values[starts + sizes - 1]
    unit = np.where(high > low, high - low, 1.0)  # Cubes in the rewards' own unit could overflow.
    offsets = (values - low.repeat(sizes)) / unit.repeat(sizes)
    first = np.add.reduceat(chances * offsets, starts) / chance
    offsets -= first.repeat(sizes)
    variance, third = (np.add.reduceat(chances * offsets**power, starts) / chance for power in (2, 3))
    third = np.divide(third, variance, out=np.zeros_like(third), where=variance > 0)
    return Cells(chance, low + unit * first, unit * np.sqrt(variance), unit * third, low, high)
