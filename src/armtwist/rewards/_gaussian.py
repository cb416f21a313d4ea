"""Gaussian arms, whose running sums can be read at any count without drawing those before."""

from collections.abc import Sequence
from functools import cached_property
from math import sqrt
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from .._base.arrays import Floats, frozen
from .._base.parameters import Finite, Listed, Positive
from .._machine.compiled import formula, trailing_zeros
from .._machine.random import Key, Purpose, bits, normal, normal_from
from ._source import BLOCK, Distribution, Sampler

_LEVELS = 64


class Gaussian(Distribution):
    """Arm a pays Normal(means[a], sigma^2).

    >>> Gaussian([1, 0], sigma=0.1).arms
    ('0', '1')
    """

    name = "gaussian"

    means: Annotated[Sequence[Finite], Listed, AfterValidator(tuple)]
    sigma: Positive = 1.0

    @property
    def scale(self) -> float:
        return self.sigma

    @cached_property
    def _deviations(self) -> Floats:
        return frozen([self.sigma] * len(self.means))

    def _sampler(self, key: Key) -> Sampler:
        return GaussianSampler(self.means, self._deviations, key)


@formula(inline=True)
def _doubled(half: float, n: int, z: float) -> float:
    """W(n) at a power of two, from W(n // 2)."""
    return half + sqrt(n - n // 2) * z


@formula(inline=True)
def _halved(left: float, right: float, reach: int, z: float) -> float:
    """W(n) from W(n - reach) and W(n + reach): the middle of a Brownian bridge."""
    return (left + right) / 2 + sqrt(reach / 2) * z


class GaussianSampler(Sampler):
    """Reward n is mean + deviation * (W(n) - W(n - 1)), where W is a Gaussian random walk.

    W is defined at the powers of two, then by halving, with one normal number for each n.
    """

    _kept = ("words", "walk", "known", "wanted")

    def __init__(self, means: Sequence[float], deviations: Floats, key: Key) -> None:
        self.means = frozen(means)
        self.deviations = frozen(deviations)
        self.key = key
        self.words = np.empty(BLOCK, np.int64)
        self.walk = np.empty(BLOCK + 1)
        # For each arm, the last W found at each level of halving. Nearby counts share most of them.
        self.known_at = np.zeros((len(means), _LEVELS), np.int64)
        self.known = np.empty((len(means), _LEVELS))
        self.wanted = np.empty(2 * _LEVELS, np.int64)

    def fill(self, arm: int, done: int, block: Floats) -> None:
        key, stream, words, walk = self.key[0], Purpose.ARMS + arm, self.words, self.walk
        for i in range(BLOCK):  # A loop of its own, which the compiler vectorises.
            words[i] = bits(key, stream, done + i, 0)
        walk[0] = self.noise_sum(arm, done)
        walk[BLOCK] = self.noise_sum(arm, done + BLOCK)
        reach = BLOCK // 2
        while reach > 0:
            i = reach
            if done == 0:
                walk[i] = self.noise_sum(arm, i)
                i += 2 * reach
            while i < BLOCK:
                walk[i] = _halved(walk[i - reach], walk[i + reach], reach, normal_from(words[i]))
                i += 2 * reach
            reach //= 2
        mean, deviation = self.means[arm], self.deviations[arm]
        for i in range(BLOCK):
            block[i] = mean + deviation * (walk[i + 1] - walk[i])

    def noise_sum(self, arm: int, n: int) -> float:
        depth = 0
        self.wanted[0] = n
        while not self.knows(arm, n):
            at = self.wanted[depth]
            reach = at & -at
            left, right = (at // 2, 0) if reach == at else (at - reach, at + reach)
            if self.knows(arm, left) and self.knows(arm, right):
                z = normal(self.key[0], Purpose.ARMS + arm, at, 0)
                if reach == at:
                    value = _doubled(self.recall(arm, left), at, z)
                else:
                    value = _halved(self.recall(arm, left), self.recall(arm, right), reach, z)
                self.known_at[arm, trailing_zeros(at)] = at
                self.known[arm, trailing_zeros(at)] = value
                depth -= 1
            else:
                depth += 1
                self.wanted[depth] = right if self.knows(arm, left) else left
        return self.recall(arm, n)

    def knows(self, arm: int, n: int) -> bool:
        return n == 0 or self.known_at[arm, trailing_zeros(n)] == n

    def recall(self, arm: int, n: int) -> float:
        return self.known[arm, trailing_zeros(n)] if n else 0.0
