"""Arms that pay 0 or 1."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from .._base.arrays import Floats
from .._base.parameters import Listed, Probability
from .._machine.random import Key
from ._discrete import DiscreteSampler
from ._source import Distribution, Sampler


class Bernoulli(Distribution):
    """Arm a pays 1 with probability means[a], and otherwise 0.

    >>> Bernoulli([0.04, 0.02]).scale
    0.5
    """

    name = "bernoulli"

    means: Annotated[Sequence[Probability], Listed, AfterValidator(tuple)]

    @property
    def range(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def is_binary(self) -> bool:
        return True

    @property
    def _outcomes(self) -> list[tuple[Floats, Floats]]:
        values = np.array([0.0, 1.0])
        return [(values, np.array([1 - mean, mean])) for mean in self.means]

    def _sampler(self, key: Key) -> Sampler:
        return DiscreteSampler(self._outcomes, key)
