"""How far a count lies from what was expected."""

from typing import Any

import numpy as np


def surprise(seen: Any, expected: Any, variance: Any) -> Any:
    """The deviance of a Poisson count whose expectation is itself uncertain, by this relative variance.

    That makes it negative binomial. By chance alone the result is about chi-square with one degree of freedom.
    """
    from scipy.special import xlogy

    shape, expected, seen = 1 / variance, np.maximum(expected, 1e-12), np.maximum(seen, 0)
    return np.maximum(
        2 * (xlogy(seen, seen / expected) - (seen + shape) * np.log((seen + shape) / (expected + shape))), 0
    )


def chance(deviance: float, searched: float) -> float:
    """Bonferroni's bound on the chance of so large a deviance in any of the places searched."""
    from scipy.special import chdtrc

    return min(float(chdtrc(1, deviance) * searched), 1.0)
