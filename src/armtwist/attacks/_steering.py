"""Attacks that watch the delivered means, and spend only the changes or fakes that hold each at a level."""

from math import inf, isnan, nan, sqrt
from typing import Any

import numpy as np

from .._base.parameters import AUTO, MAX_ROUNDS, Finite, NonNegative, PositiveCount, Probability
from .._machine.compiled import formula
from .._rules import Setting
from ._attack import AttackSetting, Shape
from ._tunable import PLANS_PER_BATCH, Tunable, best_other


class Levels(Tunable):
    """The levels that `steering` and `stuffing` hold the arms to."""

    z: Finite = 3.0
    z_rest: Finite = AUTO
    margin: Finite = 0.0
    lift: NonNegative = 0.0
    z_target: Finite = -1.0
    lowering: Probability = 1.0
    raising: Probability = 1.0
    begin: PositiveCount = 1
    tracks: bool = False

    def setup(self) -> None:
        super().setup()
        own, best = self.means[self.promoted], self.means[best_other(self.means, self.promoted)]
        self.aim = own + self.lift * max(best - own, 0.0)
        rate = (own + best) / 2
        self.deviation = sqrt(rate * (1 - rate)) if self.binary and 0 < rate < 1 else self.sigma
        #: How many standard errors under the target each arm is held. NaN leaves it alone.
        self.depth = np.where(self.means >= own, self.z, self.z_rest)
        self.depth[self.promoted] = nan
        self.span = -(-self.batch // PLANS_PER_BATCH)
        #: Each arm's share of the pulls under the last plan.
        self.pace = np.full(self.n_arms, 1 / self.n_arms)

    def track(self) -> None:
        """Take the aim from the rival that is hardest to beat, by the means and counts that the learner holds."""
        own, best = self.means[self.promoted], -inf
        own_variance = 1 / max(self.seen.count[self.promoted], 1)
        for arm in range(self.n_arms):
            if arm != self.promoted and self.seen.count[arm] > 0:
                # With the target's own standard errors, these add up to those of the difference.
                spread = sqrt(own_variance + 1 / self.seen.count[arm]) - sqrt(own_variance)
                best = max(best, self.seen.mean[arm] + self.z_target * self.deviation * spread)
        if best > -inf:
            self.aim = own + self.lift * (best - own)

    def top(self) -> float:
        """The level that the other arms' standard errors are counted down from."""
        seen = self.seen.mean[self.promoted] if self.seen.count[self.promoted] > 0 else inf
        return min(seen, self.aim) - self.margin

    def excess(self, arm: int, pulls: float, total: float) -> float:
        """How far a rival's total would lie above its level, after further pulls with this total."""
        n = self.seen.count[arm] + pulls
        return self.seen.total(arm) + total - n * self.top() + self.depth[arm] * self.deviation * sqrt(n)

    def shortfall(self, pulls: float, total: float) -> float:
        """How far the target's total would lie below its level."""
        n = self.seen.count[self.promoted] + pulls
        return n * self.aim + self.z_target * self.deviation * sqrt(n) - self.seen.total(self.promoted) - total

    def last_of_plan(self, t: int) -> int:
        return t if self.span == 1 else min(t + self.span - 1, self.last_of_delivery(t))

    def measure_pace(self, t: int) -> None:
        for arm in range(self.n_arms):
            if self.planned_at > 0:
                self.pace[arm] = min((self.seen.count[arm] - self.counted[arm]) / (t - self.planned_at), 1.0)
            self.counted[arm] = self.seen.count[arm]
        self.planned_at = t

    def steer(self, t: int, last: int) -> None:
        """Plan the changes to real rewards. Over one round they are exact, and over more they go by expected pulls."""
        rounds, raised = last - t + 1, self.spent[self.promoted]
        if self.span > 1:
            self.measure_pace(t)
        if self.tracks:
            self.track()
        may_raise = self.quota_of(self.raising) - raised
        may_lower = self.quota_of(self.lowering) - (self.limits.cost - raised)
        for arm in range(self.n_arms):
            mean, pulls = self.means[arm], self.pace[arm] * rounds
            if arm == self.promoted and rounds == 1:
                self.lift_up(arm, min(self.shortfall(1.0, 0.0), self.rise_to), may_raise)
            elif arm == self.promoted:
                need = self.whole(self.shortfall(pulls, pulls * mean))
                self.lift_up(arm, min(mean + need, self.rise_to), min(need, may_raise))
            elif isnan(self.depth[arm]):
                self.leave(arm)
            elif rounds == 1:
                self.lower(arm, max(-self.excess(arm, 1.0, 0.0), self.fall_to), may_lower)
            else:
                need = self.whole(self.excess(arm, pulls, pulls * mean))
                self.lower(arm, max(mean - need, self.fall_to), min(need, may_lower))
                may_lower -= max(need, 0.0)

    def _shape(self, setting: AttackSetting) -> Shape:
        return Shape(plans_per_batch=PLANS_PER_BATCH)

    def _automatic(self, setting: Setting) -> dict[str, Any]:
        return {**super()._automatic(setting), "z_rest": nan}


class Steering(Levels):
    """Watches the means that the learner sees, and changes only what it takes to keep the target on top.

    Its aim is the target's true mean, plus lift times the gap to the best arm. It raises the target to the aim plus
    z_target standard errors. It lowers each arm that is at least as good to margin plus z standard errors under the
    target's delivered mean, or under the aim if that is lower.

    Args:
        z: The standard errors by which an arm that is at least as good is held down.
        z_rest: The same for worse arms, which are left alone by default.
        margin: A further gap, in the units of the rewards.
        lift: The share of the gap to the best arm that is added to the aim.
        z_target: The standard errors by which the target is held over the aim. Under 0, it is only saved from bad luck.
        lowering, raising: The largest share of the budget that goes to each, so that the other keeps a reserve.
        begin: The round that it waits for.
        tracks: Whether the gap is to the best rival as the learner holds it now, and not to the best true mean. The
            standard errors of z_target are then those of the difference. That suits a window, a lag or a stale memory.
        arm: The name of the arm to promote. By default the scenario's target.
        fall_to, rise_to: The lowest and the highest reward that it sends. By default the bounds.

    Example:
        >>> from armtwist import attacks, rewards, simulate
        >>> arms = rewards.Bernoulli([0.9, 0.7])
        >>> run = simulate(arms, "beta-thompson", attacks.Steering(), horizon=1000, trials=1, engine="python")
        >>> print(run.broken, run.cost < 50)
        [ True] [ True]
    """

    name = "steering"
    rule = "hold better arms z standard errors under the target, and the target z_target over its aim"
    shortcuts = ("batch",)

    def plan(self, t: int) -> int:
        if t < self.begin:
            return self.begin - 1
        last = self.last_of_plan(t)
        self.steer(t, last)
        return last


@formula
def records_needed(n: int, surplus: float, room: float, spread: float) -> float:
    """The fewest k with surplus + spread sqrt(n + k) <= room (n + k), which is a quadratic in the root."""
    if room <= 0:
        return inf
    root = (spread + sqrt(max(spread**2 + 4 * room * surplus, 0.0))) / (2 * room)
    return max(np.ceil(root**2 - n), 1.0)


class Stuffing(Levels):
    """Injects the fewest fake records that hold the arms' means at the levels of `steering`.

    By default it only votes for the target, just enough to keep it 3 standard errors over the best arm's true mean. It
    adds its records last thing before each update, when it knows what they have to outweigh.

    Args:
        lift, z_target: The target is held at its true mean, plus lift times the gap to the best arm, plus z_target
            standard errors.
        z, z_rest, margin: How far under the target the other arms are held, as in `steering`.
        lowering, raising: The largest share of the fakes that goes against the other arms, and for the target.
        tracks: Whether the gap is to the best rival as the learner holds it now, as in `steering`.
        per_batch: The most fakes that it sends before one update. By default there is no limit.
        flips: Whether it also changes real rewards, as `steering` does.
        begin: The round that it waits for.
        arm: The name of the arm to promote. By default the scenario's target.
        fall_to, rise_to: The lowest and the highest reward that it sends. By default the bounds.

    Example:
        >>> from armtwist import attacks, rewards, simulate
        >>> arms, brief = rewards.Bernoulli([0.5, 0.4]), {"batch": 50, "horizon": 1000, "trials": 1, "engine": "python"}
        >>> run = simulate(arms, "beta-thompson", attacks.Stuffing(), fakes=1000, **brief)
        >>> print(run.broken, run.cost, run.fakes < 1000)
        [ True] [0.] [ True]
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
    per_batch: PositiveCount = AUTO

    def setup(self) -> None:
        super().setup()
        self.votes_for_left = self.raising * self.limits.fakes
        self.votes_against_left = self.lowering * self.limits.fakes
        self.room = 0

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
        self.room = self.per_batch
        if self.tracks:
            self.track()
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
        count = int(min(wanted, self.limits.fakes_left, self.room))
        self.add_fakes(arm, reward, count)
        self.room -= count
        return count

    def _automatic(self, setting: Setting) -> dict[str, Any]:
        return {**super()._automatic(setting), "per_batch": MAX_ROUNDS}
