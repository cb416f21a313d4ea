"""Mirror descent with the 1/2-Tsallis entropy."""

from math import inf, log, sqrt

import numpy as np

from .._base.arrays import Floats
from .._rules import Allocation, Inbox, Schedule, Setting
from ._learner import Cost
from ._randomized import RandomizedLearner

#: A batch's rounds are played with the probabilities of a round that is at most t / this away.
_STEPS_PER_E = 200


class TsallisINF(RandomizedLearner):
    """Draws arms by mirror descent with the 1/2-Tsallis entropy, which suits both random and adversarial rewards.

    In round t, an arm has the probability p = 4 / (eta (L - x))^2, with eta = 4 / sqrt(t) and x such that these sum
    to 1. A loss is 1 - reward, on the scale [0, 1]. Each round adds a baseline B to every arm's L, and (loss - B) / p
    to the pulled arm's. B is 1/2 where p >= eta^2, and otherwise 0.

    Its guarantee against corruption assumes an adversary who acts before seeing the pull. Most attacks here see it.

    Example:
        >>> from armtwist import learners, rewards, simulate
        >>> arms, learner = rewards.Bernoulli([1, 0]), learners.TsallisINF()
        >>> run = simulate(arms, learner, "promote", stop=20, horizon=1000, trials=1, engine="python")
        >>> print(run.broken)  # It recovers once the attack stops.
        [False]

    References:
        Zimmert and Seldin, "Tsallis-INF: An Optimal Algorithm for Stochastic and Adversarial Bandits", JMLR 2021.
    """

    name = "tsallis-inf"
    rule = "p = 4 / (eta (L - x))^2, with eta = 4 / sqrt(t) and x such that p sums to 1"
    source = "Zimmert and Seldin, JMLR 2021, as restated by Masoudian and Seldin, 2021"
    needs_range = True
    weighs_by_probability = True
    shortcuts = ("batch",)
    _needs_every_arm = True
    _cost = Cost(6, 20)

    def setup(self) -> None:
        super().setup()
        self.loss = np.zeros(self.n_arms)
        self.x = 0.0  # Counted from the least loss.
        # For each pick not yet updated, the arms whose baseline was 1/2 and not 0.
        picks = self._setting.in_flight if self._setting.single_rewards else 1
        self.centred = np.zeros((picks, self.n_arms), np.bool_)

    def probabilities(self, t: int, p: Floats) -> None:
        eta = 4 / sqrt(t)
        least = inf
        for arm in range(self.n_arms):
            least = min(least, self.loss[arm])
        while True:
            # Newton's method, from the last round's x. The root lies at or under -2 / eta, short of the pole.
            x = self.x = min(self.x, -2 / eta)
            total = slope = 0.0
            for arm in range(self.n_arms):
                root = 2 / (eta * (self.loss[arm] - least - x))
                p[arm] = root * root
                total += p[arm]
                slope += eta * p[arm] * root
            if not abs(total - 1) > 1e-10:
                break
            self.x -= (total - 1) / slope
        for arm in range(self.n_arms):
            self.centred[t % len(self.centred), arm] = p[arm] >= eta * eta

    def update(self, arm: int, reward: float) -> None:
        pick = self._feedback.round % len(self.centred)
        for other in range(self.n_arms):
            self.loss[other] += 0.5 * self.centred[pick, other]
        self.loss[arm] += (1 - self.unit(reward) - 0.5 * self.centred[pick, arm]) / self.picked_with()

    def _share_out(self, t: int, last: int, allocation: Allocation) -> int:
        """Give a short stretch the probabilities of its middle round, since the learning rate falls in every round.

        As log t grows by x, no arm's log probability grows by more. That bounds the error of this approximation.
        """
        centred_from = 16 * self.n_arms
        if self.loss.min() < self.loss.max():
            last = min(last, t + 2 * (t // _STEPS_PER_E))
        elif t <= centred_from:  # With equal losses only the baselines change.
            last = min(last, max(t, centred_from - 1))
        self._copy_probabilities((t + last) // 2, allocation.p)
        return last

    def _allocation_error(self) -> float:
        return 1 / _STEPS_PER_E

    def _extra_allocations(self, setting: Setting) -> float:
        return _STEPS_PER_E / 2 * log(setting.horizon / setting.update_every + 1)

    def _inbox(self, schedule: Schedule, allocation: Allocation) -> Inbox:
        return _LossesInbox(self, schedule, allocation)


class _LossesInbox(Inbox):
    """Sums the loss estimates as the records are posted, with the probabilities and baselines that were used."""

    def __init__(self, rule: TsallisINF, schedule: Schedule, allocation: Allocation) -> None:
        super().__init__(rule, schedule)
        self.allocation = allocation
        self.losses = np.zeros((schedule.n_slots, rule.n_arms))
        #: Every record adds the baselines to every arm's loss. That is done once for all records of a stretch.
        self.baselines = np.zeros(rule.n_arms)
        self.round = self.slot = self.records = 0

    def post(self, arm: int, reward: float, count: int) -> None:
        if self.round != self.schedule.round:
            self.add_baselines()
            self.round, self.slot = self.schedule.round, self.schedule.slot
        self.records += count
        self.losses[self.slot, arm] += (
            count * (1 - self.rule.unit(reward) - self.baselines[arm]) / self.allocation.p[arm]
        )

    def add_baselines(self) -> None:
        for arm in range(len(self.baselines)):
            self.losses[self.slot, arm] += self.baselines[arm] * self.records
            self.baselines[arm] = 0.5 * self.rule.centred[0, arm]
        self.records = 0

    def deliver(self, t: int) -> None:
        self.add_baselines()
        losses = self.losses[self.schedule.slot_of(t)]
        for arm in range(len(losses)):
            self.rule.loss[arm] += losses[arm]
            losses[arm] = 0.0
