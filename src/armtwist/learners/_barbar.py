"""Epochs whose sampling rates follow the gaps measured in the epoch before."""

from math import ceil, inf, log, log2

import numpy as np

from .._base.arrays import Floats
from .._base.parameters import AUTO, MAX_ROUNDS, Positive
from .._rules import Allocation, Inbox, Schedule, Setting
from ._learner import Cost
from ._randomized import RandomizedLearner


class Barbar(RandomizedLearner):
    """Plays in growing epochs, each of which samples the arms by the gaps that only the epoch before it measured.

    Every gap D starts at 1. Epoch m plans lam / D^2 pulls for each arm, and draws arms in that proportion. With r an
    arm's total reward in the epoch over its planned pulls, its next gap is max(2^-m, max(r - D / 16) - r).

    The guarantee assumes an adversary who acts before seeing the pull. With batches or a delay, an epoch's rates stay
    in force until its last reward arrives, and the surplus pulls are not counted.

    Args:
        lam: The pulls of each arm in the first epoch. For K arms and T rounds, 1024 log(8 K / delta * log2 T) by
            default. A lower value learns sooner, and voids the guarantee.

    Example:
        >>> from armtwist import learners, rewards, simulate
        >>> for learner in learners.Barbar(), learners.Barbar(lam=5):
        ...     run = simulate(rewards.Bernoulli([1, 0]), learner, horizon=2000, trials=1, engine="python")
        ...     print(run.target_share < 0.25)  # The default is still in its first epoch.
        [False]
        [ True]

    References:
        Gupta, Koren and Talwar, "Better Algorithms for Stochastic Bandits with Adversarial Corruptions", COLT 2019.
    """

    name = "barbar"
    rule = "in epoch m, draw in proportion to lam / D^2; then D = max(2^-m, max(r - D / 16) - r)"
    source = "Gupta, Koren and Talwar, COLT 2019"
    needs_range = True
    knows_horizon = True
    weighs_by_probability = True
    shortcuts = ("batch",)
    _needs_every_arm = True
    _cost = Cost(1, 5, spreads=True)

    lam: Positive = AUTO

    def setup(self) -> None:
        super().setup()
        self.gap = np.ones(self.n_arms)
        self.earned = np.zeros(self.n_arms)
        self.epoch = 1
        self.planned = self.lam * self.n_arms
        #: The epoch's rounds are those after the first of these, up to the second.
        self.epoch_start, self.epoch_end = 0, ceil(min(self.planned, MAX_ROUNDS))
        self.epoch_arrived = False

    def quota(self, arm: int) -> float:
        return self.lam / self.gap[arm] ** 2

    def probabilities(self, t: int, p: Floats) -> None:
        if self.epoch_arrived:
            self.begin_epoch(t)
        for arm in range(self.n_arms):
            p[arm] = self.quota(arm) / self.planned

    def update(self, arm: int, reward: float) -> None:
        if self.epoch_start < self._feedback.round <= self.epoch_end:
            self.earned[arm] += self.unit(reward)
        self.epoch_arrived = self._feedback.round >= self.epoch_end

    def begin_epoch(self, t: int) -> None:
        best = -inf
        for arm in range(self.n_arms):
            self.score[arm] = self.earned[arm] / self.quota(arm)
            best = max(best, self.score[arm] - self.gap[arm] / 16)
        self.planned = 0.0
        for arm in range(self.n_arms):
            self.gap[arm] = max(0.5**self.epoch, best - self.score[arm])
            self.earned[arm] = 0.0
            self.planned += self.quota(arm)
        self.epoch += 1
        self.epoch_start, self.epoch_end = t - 1, t - 1 + ceil(min(self.planned, MAX_ROUNDS))
        self.epoch_arrived = False

    def _share_out(self, t: int, last: int, allocation: Allocation) -> int:
        self._copy_probabilities(t, allocation.p)
        return min(last, self.epoch_end) if t <= self.epoch_end else last

    def _inbox(self, schedule: Schedule, allocation: Allocation) -> Inbox:
        return _EpochInbox(self, schedule)

    def _automatic(self, setting: Setting) -> dict[str, float]:
        return {"lam": 1024 * log(8 * setting.n_arms / setting.delta * log2(setting.horizon))}


class _EpochInbox(Inbox):
    """Adds an epoch's rewards as they are posted, since they are read only once the last has arrived."""

    def post(self, arm: int, reward: float, count: int) -> None:
        if self.schedule.round <= self.rule.epoch_end:
            self.rule.earned[arm] += count * self.rule.unit(reward)

    def deliver(self, t: int) -> None:
        self.rule.epoch_arrived = self.schedule.last_arrived(t) >= self.rule.epoch_end
