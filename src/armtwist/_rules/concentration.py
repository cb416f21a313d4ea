"""How far a mean of n rewards can stray."""

from math import log, pi, sqrt

from .._machine.compiled import formula


@formula
def beta(n: float, sigma: float, n_arms: int, delta: float) -> float:
    """sqrt(2 sigma^2 / n * log(pi^2 K n^2 / (3 delta))).

    With probability 1 - delta, every arm's running mean stays within beta(n) of its true mean for
    all n. That is the paper's event E.
    """
    return sigma * sqrt(2 / n * (log(pi**2 * n_arms / 3 * n * n) - log(delta)))
