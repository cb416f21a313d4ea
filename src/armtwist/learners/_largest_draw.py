"""The chance that each of several independent draws is the largest, to better than 1e-6.

That is the integral of f_i times the product of the other F_j. We march from right to left in
Gauss-Legendre panels, and integrate each density f as we go to get its distribution function F.
So no incomplete beta function is needed, panels are narrow only where some density is, and arms
that lie far behind cost nothing. Two arms have closed forms, which proofs need since they ask in every state.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from math import erfc, hypot, inf, log, pi, sqrt

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from .._base.arrays import Floats
from .._machine.compiled import Struct, Twin, formula
from .._machine.lanes import LANES, Lanes, exp, expm1, load, log1p, spread, store, where
from .._machine.random import stirling_error

_ORDER = LANES
#: An arm's density is ignored where it is under e^-17 of its peak.
_DEPTH = 17.0
_NEGLIGIBLE = 1e-8
#: The most steps between two Beta distributions for which a walk beats the integral, and between two walks.
_LONG_WALK, _SHORT_WALK = 256, 4


def _panel_rule() -> tuple[Floats, Floats, Floats]:
    """Nodes and weights on [0, 1], and the matrix whose row j integrates node j's polynomial to each node."""
    nodes, weights = legendre.leggauss(_ORDER)
    polynomials = np.linalg.inv(legendre.legvander(nodes, _ORDER - 1))
    partial = legendre.legval(nodes, legendre.legint(polynomials, lbnd=-1))
    return (nodes + 1) / 2, weights / 2, np.ascontiguousarray(partial / 2)


_NODES, _WEIGHTS, _PARTIAL = _panel_rule()


class _LargestDraw(Struct):
    """For smooth, log-concave densities. A subclass describes them."""

    _kept = ("arms", "density", "hazard")

    def __init__(self, n_arms: int) -> None:
        self.mode, self.log_peak, self.detail = np.zeros((3, n_arms))
        self.left, self.right, self.cdf = np.zeros((3, n_arms))
        self.arms = np.empty(n_arms, np.int64)
        self.density, self.hazard = np.empty((2, n_arms, _ORDER))
        self.steepness = 1 + log(n_arms) / 6

    def log_height(self, arm: int, offset: Lanes) -> Lanes:
        """The log of the density at these distances from the mode, less the log at the mode."""
        raise NotImplementedError

    def first_of_two(self) -> float:
        """The chance that arm 0 beats arm 1, or -1 if no closed form gives it."""
        raise NotImplementedError

    def decide(self, chances: Floats) -> None:
        """Write each arm's chance of being the largest."""
        first = self.first_of_two() if len(chances) == 2 else -1.0
        if first >= 0:
            chances[0], chances[1] = first, 1 - first
        else:
            self.integrate(chances)

    def decide_among(self, available: NDArray[np.bool_], chances: Floats) -> None:
        """As `decide`, where only these arms draw."""
        left_out = 0
        for arm in range(len(chances)):
            if not available[arm]:
                self.mode[arm], left_out = -inf, left_out + 1
        if left_out:
            self.integrate(chances)
        else:
            self.decide(chances)

    def integrate(self, chances: Floats) -> None:
        # Measuring from the largest mode keeps narrow densities resolved, however far from 0 they lie.
        origin, x = -inf, -inf
        for arm in range(len(chances)):
            origin = max(origin, self.mode[arm])
        for arm in range(len(chances)):
            self.mode[arm] -= origin
            x = max(x, self.mode[arm] + self.right[arm])
            self.cdf[arm], chances[arm] = 1.0, 0.0
        undecided = 1.0
        while undecided > _NEGLIGIBLE:
            width = self.panel_width(x)
            undecided = self.integrate_panel(x, width, chances)
            x -= width
        total = 0.0
        for arm in range(len(chances)):
            total += chances[arm]
        for arm in range(len(chances)):
            chances[arm] /= total

    def panel_width(self, x: float) -> float:
        """Narrow enough for each density that it reaches, and for the product of many, which is steeper."""
        width = inf
        for arm in range(len(self.mode)):
            width = min(width, max(x - self.mode[arm] - self.right[arm], 3 * self.detail[arm]))
        return max(width / self.steepness, abs(x) * 1e-15)

    def integrate_panel(self, x: float, width: float, chances: Floats) -> float:
        """Cover x - width to x. Return the chance that all draws lie further left."""
        reached = 0
        for arm in range(len(chances)):
            self.arms[reached] = arm
            reached += self.mode[arm] + self.right[arm] > x - width
        arms, remaining, all_below = self.arms[:reached], 1.0, spread(1.0)
        # Short loops, so that the processor can work on several arms at once.
        for arm in arms:
            store(self.density[arm], self.log_height(arm, x - self.mode[arm] - width * load(_NODES)))
        for arm in arms:
            store(self.density[arm], width * exp(self.log_peak[arm] + load(self.density[arm])))
        for arm in arms:
            all_below = all_below * self.advance_arm(arm)
            remaining *= self.cdf[arm] if x - width > self.mode[arm] - self.left[arm] else 0.0
        for arm in arms:
            wins, chance = load(_WEIGHTS) * load(self.hazard[arm]) * all_below, chances[arm]
            for node in range(_ORDER):
                chance += wins[node]
            chances[arm] = chance
        return remaining

    def advance_arm(self, arm: int) -> Lanes:
        """From f at the panel's nodes, find F at its left end. Return F at the nodes."""
        cdf = self.cdf[arm]
        below = spread(cdf)
        for node in range(_ORDER):
            cdf -= _WEIGHTS[node] * self.density[arm, node]
            below = below - load(_PARTIAL[node]) * self.density[arm, node]
        below = where(below * below > 1e-60, below, 1e-30)
        self.cdf[arm] = cdf
        store(self.hazard[arm], load(self.density[arm]) / below)
        return below


class LargestNormal(_LargestDraw):
    def enter(self, arm: int, mean: float, deviation: float) -> None:
        self.mode[arm], self.detail[arm] = mean, deviation
        self.log_peak[arm] = -log(deviation * sqrt(2 * pi))
        self.left[arm] = self.right[arm] = sqrt(2 * _DEPTH) * deviation

    def log_height(self, arm: int, offset: Lanes) -> Lanes:
        z = offset / self.detail[arm]
        return z * z / -2

    def first_of_two(self) -> float:
        return erfc((self.mode[1] - self.mode[0]) / hypot(self.detail[0], self.detail[1]) / sqrt(2)) / 2


@formula
def _log_peak(a: float, b: float) -> float:
    """The log of the largest density that the log-odds of Beta(a, b) have."""
    return stirling_error(a + b) - stirling_error(a) - stirling_error(b) - log(sqrt(2 * pi * (1 / a + 1 / b)))


@formula
def _whole_steps(distance: float) -> float:
    """Count the steps of 1 that cover a distance. It is infinite if no number of them does."""
    steps = np.rint(abs(distance))
    return steps if abs(abs(distance) - steps) < 1e-9 else inf


class _BetaWalk(Struct):
    """Finds P(X > Y), for X ~ Beta(a, b) and Y ~ Beta(c, d), in steps of 1 from a state where it is known.

    With h = B(a + c, b + d) / (B(a, b) B(c, d)), one more in a raises it by h / a and one more in d by h / d. One more
    in b or c lowers it likewise. A walk starts where the last one ended, or else from two equal distributions.
    """

    def __init__(self) -> None:
        self.at = np.ones(4)
        self.chance, self.h = 0.5, 1 / 6

    def chance_at(self, a: float, b: float, c: float, d: float) -> float:
        """It is -1 if the two distributions are not a modest, whole number of steps apart."""
        if not _whole_steps(c - a) + _whole_steps(d - b) <= _LONG_WALK:
            return -1.0
        at, goal, distance = self.at, (a, b, c, d), 0.0
        for i in range(4):
            distance += _whole_steps(goal[i] - at[i])
        if distance > _SHORT_WALK:
            at[0], at[1], at[2], at[3] = a, b, a, b
            self.chance, self.h = 0.5, math.exp(2 * _log_peak(a, b) - _log_peak(2 * a, 2 * b))
        for i in range(4):
            self.move(i, goal[i])
        return min(max(self.chance, 0.0), 1.0)

    def move(self, i: int, goal: float) -> None:
        at, rises = self.at, goal > self.at[i]
        same_arm, same_kind, neither = at[i ^ 1], at[i ^ 2], at[i ^ 3]
        sign, lowest, steps = 1.0 if i % 3 == 0 else -1.0, min(goal, at[i]), int(_whole_steps(goal - at[i]))
        for step in range(steps):
            x = lowest + (step if rises else steps - 1 - step)
            growth = (x + same_kind) / (x + same_kind + same_arm + neither) * (x + same_arm) / x
            lower_h = self.h if rises else self.h / growth
            self.chance += (sign if rises else -sign) * lower_h / x
            self.h = lower_h * growth if rises else lower_h
        at[i] = goal


class LargestBeta(_LargestDraw):
    """Compares log-odds, whose density is smooth for every Beta distribution."""

    def __init__(self, n_arms: int) -> None:
        super().__init__(n_arms)
        self.a, self.b = np.zeros((2, n_arms))
        self.walk = _BetaWalk()

    def first_of_two(self) -> float:
        return self.walk.chance_at(self.a[0], self.b[0], self.a[1], self.b[1])

    def enter(self, arm: int, a: float, b: float) -> None:
        if a == self.a[arm] and b == self.b[arm]:
            self.mode[arm] = log(a / b)  # The integral moves it.
            return
        self.a[arm], self.b[arm] = a, b
        deviation = sqrt(1 / a + 1 / b)
        self.mode[arm], self.detail[arm] = log(a / b), 1 / (1 / deviation + 0.7)
        self.log_peak[arm] = _log_peak(a, b)
        # The Gaussian reach, and what the tails add by being exponential at rates a and b.
        self.left[arm] = sqrt(2 * _DEPTH) * deviation + _DEPTH / a
        self.right[arm] = sqrt(2 * _DEPTH) * deviation + _DEPTH / b

    def log_height(self, arm: int, offset: Lanes) -> Lanes:
        a, b = self.a[arm], self.b[arm]
        if a > b:  # By symmetry. The smaller count leads, so that nothing large cancels.
            a, b, offset = b, a, offset * -1
        near = a * offset - (a + b) * log1p(a / (a + b) * expm1(offset))
        if max(offset[0], offset[_ORDER - 1]) <= 700:
            return near
        return where(offset > 700, -b * offset - (a + b) * log(a / (a + b)), near)


class _Largest(Struct):
    def __init__(self, draws: LargestBeta | LargestNormal, parameters: Floats, chances: Floats) -> None:
        self.draws = draws
        self.parameters = parameters
        self.chances = chances

    def decide(self) -> None:
        for arm in range(len(self.chances)):
            self.draws.enter(arm, self.parameters[0, arm], self.parameters[1, arm])
        self.draws.decide(self.chances)


class Posteriors:
    """Gives plain Python each arm's chance of the largest draw. Nothing is compiled until it is asked for."""

    def __init__(self, n_arms: int) -> None:
        self._parameters = np.zeros((2, n_arms))
        self._chances = np.zeros(n_arms)

    def largest_beta(self, alphas: Sequence[float], betas: Sequence[float]) -> Floats:
        return self._decide(self._beta, alphas, betas)

    def largest_normal(self, means: Sequence[float], deviations: Sequence[float]) -> Floats:
        return self._decide(self._normal, means, deviations)

    @cached_property
    def _beta(self) -> Twin:
        return Twin(_Largest(LargestBeta(len(self._chances)), self._parameters, self._chances))

    @cached_property
    def _normal(self) -> Twin:
        return Twin(_Largest(LargestNormal(len(self._chances)), self._parameters, self._chances))

    def _decide(self, largest: Twin, first: Sequence[float], second: Sequence[float]) -> Floats:
        self._parameters[0], self._parameters[1] = first, second
        largest.decide()
        return self._chances.copy()
