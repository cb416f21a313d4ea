"""An attack close to the floor, which it gets by knowing the horizon."""

from math import isnan, log, nan, pi, sqrt

from .._base.parameters import AUTO, Finite, NonNegative, Positive
from .._rules import Setting
from ._attack import Attack

#: A small observed gap may only mean that the target began luckily, which is when a margin is needed.
_MIN_Z = 1.5


class OneShot(Attack):
    """Pushes an arm just far enough that `ucb` should not return to it within the horizon.

    It knows the horizon and `zuo-ucb` does not, so the two are not like for like. Its `width` and
    `sigma` must be the learner's: with less, it pushes too little each time and never stops.

    The target's mean is uncertain, so the push goes z standard errors further. By default z weighs
    that price against the price of another pull, and an arm that comes before the target is pushed as
    if it led by `guess` sigma. With a `z` of your own it does neither, and waits for the target.
    """

    name = "one-shot"
    rule = "push down to m* - z sigma / sqrt(N*) - width sigma sqrt(log T) (n^-1/2 - T^-1/2)"
    source = "this project"
    knows_horizon = True
    shortcuts = ("leap", "stride")

    z: Finite = AUTO
    guess: Finite = 2.5
    width: NonNegative = 3.0
    sigma: Positive = AUTO

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        if arm == self.target:
            return reward
        n, adapts = self.seen.count[arm] + 1, isnan(self.z)
        target_mean, target_pulls = self.seen.mean[self.target], self.seen.count[self.target]
        if target_pulls == 0:
            return reward - self.sigma * max(self.guess + self.handicap(1), 0.0) if adapts and n == 1 else reward
        z = self.cheapest_z(n, (reward - target_mean) / self.sigma, target_pulls) if adapts else self.z
        level = target_mean - self.sigma * (z / sqrt(target_pulls) + self.handicap(n))
        return min(reward, n * level - self.seen.total(arm))

    def handicap(self, n: int) -> float:
        """By how many sigma the bonus of an arm with n pulls exceeds the target's in the last round."""
        return self.width * sqrt(log(self.horizon)) * (1 / sqrt(n) - 1 / sqrt(self.horizon))

    def cheapest_z(self, n: int, gap: float, target_pulls: int) -> float:
        """Where the price of a larger z meets the normal density at z times the price of another pull."""
        another_pull = gap + (n + 1) * self.handicap(n + 1) - n * self.handicap(n)
        larger_z = n / sqrt(target_pulls)
        return max(sqrt(2 * log(max(another_pull / larger_z / sqrt(2 * pi), 1.0))), _MIN_Z)

    def _automatic(self, setting: Setting) -> dict[str, float]:
        return {"z": nan}  # Chosen at each pull.
