"""Uniform and normal numbers from random bits."""

from math import erfc, exp, log, pi, sqrt

import numpy as np

from ..compiled import formula, kernel
from .philox import bits, philox

_LAYERS = 256
_TAIL = 3.6541528853610088  # Where the tail must begin for 256 layers of equal area to reach the mode.


def _layer_edges() -> list[float]:
    """Right edges of the ziggurat's layers, from the bottom one, which stands in for the tail too."""
    area = _TAIL * exp(-(_TAIL**2) / 2) + sqrt(pi / 2) * erfc(_TAIL / sqrt(2))
    edges = [area / exp(-(_TAIL**2) / 2), _TAIL]
    while len(edges) < _LAYERS:
        edges.append(sqrt(-2 * log(area / edges[-1] + exp(-(edges[-1] ** 2) / 2))))
    return [*edges, 0.0]


_EDGES = np.array(_layer_edges())
_HEIGHTS = np.array([exp(-(edge**2) / 2) for edge in _EDGES])


@formula(inline=True)
def uniform_from(word: int) -> float:
    """Strictly between 0 and 1, from the top 52 bits."""
    return ((word >> 12) + 0.5) * 2.0**-52 + 0.5


@formula(inline=True)
def normal_from(word: int) -> float:
    """Standard normal, by the ziggurat method. 98.5% of words fall in a layer's core."""
    x = _across_layer(word)
    return x if abs(x) < _EDGES[(word & _LAYERS - 1) + 1] else _beyond_core(word)


@formula(inline=True)
def _across_layer(word: int) -> float:
    return ((word >> 12) + 0.5) * 2.0**-51 * _EDGES[word & _LAYERS - 1]


@formula(inline=False)
def _beyond_core(word: int) -> float:
    """Rejection sampling, on further bits that are keyed by the first word and so share its address."""
    key, attempt = word, 0
    while True:
        layer, x = word & _LAYERS - 1, _across_layer(word)
        if abs(x) < _EDGES[layer + 1]:
            return x
        attempt += 1
        test, fresh = philox(key, attempt, 0)
        if layer == 0:
            excess = -log(uniform_from(fresh)) / _TAIL
            if -2 * log(uniform_from(test)) > excess**2:
                return _TAIL + excess if x > 0 else -_TAIL - excess
        elif _HEIGHTS[layer] + uniform_from(test) * (_HEIGHTS[layer + 1] - _HEIGHTS[layer]) < exp(-x * x / 2):
            return x
        else:
            word = fresh


@kernel
def uniform(key: int, stream: int, position: int, draw: int) -> float:
    return uniform_from(bits(key, stream, position, draw))


@kernel
def normal(key: int, stream: int, position: int, draw: int) -> float:
    return normal_from(bits(key, stream, position, draw))
