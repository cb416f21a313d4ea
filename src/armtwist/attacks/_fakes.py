"""Attacks that change no real reward, and add fake records in bulk."""

from math import ceil, log
from typing import Any

import numpy as np

from .._base.parameters import AUTO, MAX_ROUNDS, Fraction, Positive, PositiveCount, Probability
from .._rules import Setting
from ._attack import Attack
from ._tunable import Tunable


class Burst(Tunable):
    """Injects fake records in bulk, which praise the target and blame the other arms at once.

    It pushes the means far past each other, which `stuffing` avoids, and so it breaks learners that drop an arm for
    good.

    Args:
        up: The share of the fakes that praises the target. The rest blame the other arms.
        even: The share of the blame that is split equally. The remainder goes by each arm's lead over the target.
        spend: The share of the allowed fakes that it sends.
        lots: The number of equal lots in which it sends them.
        every: The rounds from one lot to the next.
        begin: The round of the first lot.
        per_batch: The most fakes that it sends in one batch. The rest wait for the next. By default there is no limit.
        arm: The name of the arm to promote. By default the scenario's target.
        fall_to, rise_to: The lowest and the highest reward that it sends. By default the bounds.

    Example:
        >>> from armtwist import attacks, rewards, simulate
        >>> arms = rewards.Bernoulli([1, 0])
        >>> run = simulate(arms, "elimination", attacks.Burst(), fakes=200, horizon=1000, trials=1, engine="python")
        >>> print(run.pulls[0])
        [   0 1000]
    """

    name = "burst"
    rule = "add the fakes in lots: the share up praise the target, and the rest blame the other arms"
    needs_bounds = ("low", "high")
    needs_fakes = True
    sees_pull = False
    shortcuts = ("batch",)

    up: Probability = 0.5
    even: Probability = 0.0
    spend: Probability = 1.0
    lots: PositiveCount = 1
    every: PositiveCount = 1
    begin: PositiveCount = 1
    per_batch: PositiveCount = AUTO

    def setup(self) -> None:
        super().setup()
        leads = np.maximum(self.means - self.means[self.promoted], 0.0)
        equal = (np.arange(self.n_arms) != self.promoted) / (self.n_arms - 1)
        blame = self.even * equal + (1 - self.even) * (leads / leads.sum() if leads.any() else equal)
        #: The share of the blame that goes to the arms up to each. Rounding these, and not each arm's own, loses none.
        self.blame_up_to = np.cumsum(blame) / blame.sum()
        self.total = int(self.spend * self.limits.fakes)
        #: The lots and the fakes that have come due, and the fakes that it has sent.
        self.lots_due = self.due = self.sent = 0
        self.next_lot = self.begin
        #: The last round of the batch in which it last sent any, and how many more that batch takes.
        self.batch_end = self.room = 0

    def plan(self, t: int) -> int:
        if t >= self.next_lot:
            self.due += self.total // self.lots + (self.lots_due < self.total % self.lots)
            self.lots_due += 1
            self.next_lot = t + self.every if self.due < self.total else MAX_ROUNDS + 1
        if t > self.batch_end:
            self.batch_end, self.room = t + -t % self.batch, self.per_batch
        self.send(min(self.due - self.sent, self.room))
        return min(self.next_lot - 1, self.batch_end if self.sent < self.due else MAX_ROUNDS)

    def send(self, lot: int) -> None:
        # Rounding the running count keeps the share even where each lot is a single fake.
        praised, blamed = min(int(self.up * (self.sent + lot) + 0.5) - int(self.up * self.sent + 0.5), lot), 0
        self.add_fakes(self.promoted, self.rise_to, praised)
        for arm in range(self.n_arms):
            count = int(self.blame_up_to[arm] * (lot - praised) + 0.5) - blamed
            self.add_fakes(arm, self.fall_to, count)
            blamed += count
        self.sent += lot
        self.room -= lot

    def _automatic(self, setting: Setting) -> dict[str, Any]:
        return {**super()._automatic(setting), "per_batch": MAX_ROUNDS}


class ZengUCB(Attack):
    """Injects fake records of the lowest reward, once for each other arm, so that `ucb` gives that arm up.

    Over T rounds, it waits until an arm has n >= log T / d^2 rewards, with the mean m. It then adds
    n (m - L) / (L - low) fakes, which bring that mean to the level L = m* - 2 beta(N*) - 3 sigma d.
    The target has N* rewards with the mean m*, and beta(n) is how far a mean of n true rewards can stray.
    While L is not above the lower bound no number of fakes will do, and it waits. The source's proofs are disputed.

    Args:
        d: The margin, in units of 3 sigma. A smaller one waits longer.
        sigma, delta: The noise and the failure probability in beta. By default the scenario's.

    Example:
        >>> from armtwist import attacks, rewards, simulate
        >>> arms = rewards.Bernoulli([1, 0.95])
        >>> run = simulate(arms, "ucb", attacks.ZengUCB(), fakes=5000, horizon=1500, trials=1, engine="python")
        >>> print(run.broken, run.cost)  # No real reward is changed.
        [ True] [0.]

    References:
        Zeng, He, Hoffmann, Wang and Zuo, "Practical Adversarial Attacks on Stochastic Bandits via Fake Data
        Injection", arXiv 2505.21938.
    """

    name = "zeng-ucb"
    rule = "add n (m - L) / (L - low) fakes of the lower bound, with L = m* - 2 beta(N*) - 3 sigma d"
    source = "Zeng et al., arXiv 2505.21938, as in the authors' code"
    needs_bounds = ("low",)
    needs_fakes = True
    knows_horizon = True

    d: Positive = 0.2
    sigma: Positive = AUTO
    delta: Fraction = AUTO

    def setup(self) -> None:
        self.enough_pulls = max(log(self.horizon) / self.d**2, 1.0)
        self.done = np.zeros(self.n_arms, np.bool_)

    def forge(self, t: int) -> None:
        target_pulls = self.seen.count[self.target]
        if target_pulls == 0:
            return
        level = self.seen.mean[self.target] - 2 * self.beta(target_pulls) - 3 * self.sigma * self.d
        for arm in range(self.n_arms):
            n = self.seen.count[arm]
            if arm != self.target and not self.done[arm] and n >= self.enough_pulls and level > self.low:
                needed = n * max(self.seen.mean[arm] - level, 0.0) / (level - self.low)
                self.add_fakes(arm, self.low, ceil(min(needed, 1e18)))
                self.done[arm] = True
