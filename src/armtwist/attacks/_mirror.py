"""The family of attacks for arms whose means change with the context."""

from .._base.parameters import NonNegative, PositiveCount
from ._attack import Attack


class Mirror(Attack):
    """Makes good picks look bad and bad picks good. It has no target.

    A pick's deviation d is its mean in this round's context, less the average mean of all arms and contexts. From
    round `begin`, it changes the picks whose |d| is at least `beyond` times the usual largest |d| of a round. The
    most extreme picks move a linear model the furthest for their cost.
    """

    name = "mirror"
    rule = "lower a reward by factor times its mean's deviation from the average, where that is large"
    source = "this project"
    knows_means = True
    sees_pull = False

    factor: NonNegative = 2.0
    beyond: NonNegative = 0.0
    begin: PositiveCount = 1

    def setup(self) -> None:
        self.centre = float(self.means.mean())
        self.sum_of_largest = 0.0

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        largest = 0.0
        for mean in self.means:
            largest = max(largest, abs(mean - self.centre))
        self.sum_of_largest += largest
        deviation = self.means[arm] - self.centre
        if t < self.begin or abs(deviation) < self.beyond * self.sum_of_largest / t:
            return reward
        return reward - self.factor * deviation
