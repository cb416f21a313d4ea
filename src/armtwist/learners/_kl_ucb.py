"""Upper confidence bounds that follow the shape of 0/1 rewards."""

from math import exp, expm1, log, log1p, sqrt

from .._machine.compiled import formula
from ._index import IndexLearner


@formula
def kl_upper_bound(mean: float, divergence: float) -> float:
    """The largest q with KL(mean, q) <= divergence, between two coins."""
    if mean <= 0:
        return -expm1(-divergence)
    if mean >= 1 or divergence <= 0:
        return min(mean, 1.0)
    # Three lower bounds on KL each give a start above the root, from which Newton's method falls to it.
    rest = 1 - mean
    gap = min(
        divergence + sqrt(divergence * (divergence + 2 * mean)),
        sqrt(2 * rest * divergence),
        rest - rest * exp((mean * log(mean) - divergence) / rest),
    )
    while rest - gap > 1e-14:
        excess = -mean * log1p(gap / mean) - rest * log1p(-gap / rest) - divergence
        step = excess * (mean + gap) * (rest - gap) / gap
        gap -= step
        if not step > 1e-7 * min(gap, rest - gap) + 1e-15:  # The next would be about its square.
            break
    return mean + gap


class KLUCB(IndexLearner):
    """Far tighter than `ucb` at low click rates. A reward inside the range counts as a fraction of a success."""

    name = "kl-ucb"
    rule = "largest q such that n KL(mean, q) <= log t"
    source = "KL-UCB as commonly stated; not checked against its paper"
    shortcuts = ("batch", "stride")
    needs_range = True

    def index(self, arm: int, t: int) -> float:
        return kl_upper_bound(self.unit(self.seen.mean[arm]), log(t) / self.seen.count[arm])
