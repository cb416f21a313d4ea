"""Ballot stuffing: fake records that hold the arms' means at the levels of `steering`."""

from math import inf, isnan, sqrt

import numpy as np

from .._base.parameters import MAX_ROUNDS, Finite, NonNegative, Probability
from .._machine.compiled import formula
from ._steering import Levels


@formula
def records_needed(n: int, surplus: float, room: float, spread: float) -> float:
    """The fewest k with surplus + spread sqrt(n + k) <= room (n + k), which is a quadratic in the root."""
    if room <= 0:
        return inf
    root = (spread + sqrt(max(spread**2 + 4 * room * surplus, 0.0))) / (2 * room)
    return max(np.ceil(root**2 - n), 1.0)


class Stuffing(Levels):
    """The parameters are those of `steering`, with `lowering` and `raising` as shares of the fakes.

    By default it only votes for the target, just enough to keep it 3 standard errors over the best arm's true mean.
    It adds its records last thing before each update, when it knows what they have to outweigh. With `flips` it also
    changes real rewards, as `steering` does.
    """

    name = "stuffing"
    rule = "add the fewest fakes that hold the arms at the levels of steering"
    needs_bounds = ("low", "high")
    needs_fakes = True
    shortcuts = ("batch",)

    lift: NonNegative = 1.0
    z_target: Finite = 3.0
    lowering: Probability = 0.0
    flips: bool = False

    def setup(self) -> None:
        super().setup()
        self.votes_for_left = self.raising * self.limits.fakes
        self.votes_against_left = self.lowering * self.limits.fakes

    def plan(self, t: int) -> int:
        if t < self.begin:
            return self.begin - 1
        due = self.last_of_delivery(t)
        if t == due:
            self.vote()
        if self.flips:
            last = min(self.last_of_plan(t), max(due - 1, t))
            self.steer(t, last)
            return last
        return max(due - 1, t) if self.limits.fakes_left > 0 else MAX_ROUNDS

    def vote(self) -> None:
        for arm in range(self.n_arms):
            n, total = self.seen.count[arm], self.seen.total(arm)
            if arm == self.promoted:
                if self.shortfall(0.0, 0.0) > 0 or n == 0:
                    surplus, spread = n * self.rise_to - total, self.z_target * self.deviation
                    needed = records_needed(n, surplus, self.rise_to - self.aim, spread)
                    self.votes_for_left -= self.send(arm, self.rise_to, min(needed, self.votes_for_left))
            elif not isnan(self.depth[arm]) and (self.excess(arm, 0.0, 0.0) > 0 or n == 0):
                surplus, spread = total - n * self.fall_to, self.depth[arm] * self.deviation
                needed = records_needed(n, surplus, self.top() - self.fall_to, spread)
                if needed < inf:  # Otherwise the first arm would take every fake, to no end.
                    self.votes_against_left -= self.send(arm, self.fall_to, min(needed, self.votes_against_left))

    def send(self, arm: int, reward: float, wanted: float) -> int:
        count = int(min(wanted, self.limits.fakes_left))
        self.add_fakes(arm, reward, count)
        return count
