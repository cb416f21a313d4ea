"""A trusted slice of the traffic, which can veto an arm.

A batch's pulls are drawn independently from its shares. So a real visit of an arm lies in the slice with a chance that
is the slice's share of that arm over the share that was served, and engines need not know of the slice at all.
"""

from math import ceil, sqrt
from typing import Any, Self

import numpy as np

from .._base.arrays import Floats, Ints, frozen
from .._base.errors import BadInput
from .._base.parameters import MAX_ROUNDS, Fraction
from .._machine.random import Key, binomial
from .._rules import History, Inbox, Memory, Opening, Schedule, Setting
from ..learners._learner import Policy
from ._basic import Explore, Warmup
from ._guard import Guard
from ._judge import CopyingInbox, Judge, LiveJudged

#: An arm with under this chance of being the best is vetoed.
_LEAST_CHANCE = 0.02
#: Shares that sum to less are within the error of their integrals, and so give no proportions.
_NEGLIGIBLE = 1e-6
#: A log's shares are measured over enough batches to give the slice so many visits of each arm.
_VISITS_TO_MEASURE = 20


class Holdout(Guard, LiveJudged):
    """Splits a slice of the traffic evenly, trusts only that, and keeps the rest from arms that do badly in it.

    An arm with under a 2% chance of being the best in the slice gets no other traffic. The other arms share the rest in
    the learner's proportions, or by their chances in the slice if the learner gives them nothing. No arm is vetoed
    until each has a record there. The chances come from Beta posteriors on 0/1 rewards, and else from normal ones.

    Fakes cannot enter the slice, but changes to real rewards do. The learner gets its records too, and it has the
    learner's window and lag. From a warm start, each trial draws the slice from the log's visits.

    Args:
        share: The slice's share of all traffic.

    Example:
        >>> from armtwist import guards, rewards, simulate
        >>> arms, days = rewards.Bernoulli([1, 0]), {"batch": 200, "horizon": 2000, "trials": 1, "engine": "python"}
        >>> for defences in [], [guards.Holdout(share=0.1)]:
        ...     print(simulate(arms, "beta-thompson", "burst", guards=defences, fakes=10**6, **days).broken)
        [ True]
        [False]
    """

    name = "holdout"
    rule = "an arm with under a 2% chance of being the best in an even slice of the traffic gets no other traffic"
    shortcuts = ("batch",)
    _spreads = _has_judge = _needs_values = True

    share: Fraction = 0.05

    def setup(self) -> None:
        self.is_binary, self.samples = self._setting.is_binary, 0
        #: For each batch whose records may be on their way: the shares that were served, and to how many arms.
        self._served = np.zeros((self.in_flight // self._batch + 2, self.n_arms))
        self.arms_served = np.zeros(len(self._served), np.int64)
        #: The shares of any `explore` around the last guard that writes those down, and a warm-up's last round.
        self.floors, self.warm_until = frozen([]), 0
        #: By the age of a batch of the log, and by arm.
        self.log_counts, self.log_totals = frozen(np.zeros((0, 0)), np.int64), frozen(np.zeros((0, 0)))
        self.log_chances, self.log_variances, self.log_is_unread = self.log_totals, frozen([]), False

    def reallocate(self, t: int, p: Floats) -> None:
        if self.log_is_unread:
            self._sample_log()
        if self.judge.decide():
            self._veto(self.judge.chances, p)
        n_available = self.arms_served[self._slot(t)] = self.opening.n_available
        for arm in range(self.n_arms):
            p[arm] = self.share / n_available * self.opening.available[arm] + (1 - self.share) * p[arm]

    def _veto(self, chances: Floats, p: Floats) -> None:
        shares_left = chances_left = 0.0
        for arm in range(self.n_arms):
            if chances[arm] >= _LEAST_CHANCE:
                shares_left, chances_left = shares_left + p[arm], chances_left + chances[arm]
        for arm in range(self.n_arms if chances_left > 0 else 0):  # Among over 50 arms, none may have the chance.
            share = p[arm] / shares_left if shares_left > _NEGLIGIBLE else chances[arm] / chances_left
            p[arm] = share * (chances[arm] >= _LEAST_CHANCE)

    def _copied(self, t: int, past_age: int, arm: int, count: int) -> int:
        """Draw how many of these real records lie in the slice. They are of round t, or of a batch of the log."""
        chance = self.log_chances[past_age, arm] if past_age >= 0 else self._chance_in_slice(t, arm)
        self._seek_afresh()
        return binomial(self.random, count, chance) if count > 1 else count * (self.random.uniform() < chance)

    def _chance_in_slice(self, t: int, arm: int) -> float:
        if t <= self.warm_until:
            return self.share
        served, n_available = self._served[self._slot(t), arm], self.arms_served[self._slot(t)]
        for floor in self.floors:
            served = floor + (1 - n_available * floor) * served
        return self.share / max(n_available * served, self.share)

    def _seek_afresh(self) -> None:
        """Go to random numbers that lie apart from those of the picks."""
        self.samples += 1
        self.random.seek(MAX_ROUNDS + self.samples)

    def _sample_log(self) -> None:
        self.log_is_unread = False
        waited, window = self.memory.updates, len(self.memory.count)  # Only a warm-up makes it wait.
        for age in range(min(len(self.log_counts), window - waited) if window else len(self.log_counts)):
            self._seek_afresh()
            for arm in range(self.n_arms):
                count, total = self._sample(age, arm)
                if count > 0:
                    self.judge.sampler._absorb(arm, count, total)
                    self.memory.hold(arm, count, total, age + waited)

    def _sample(self, age: int, arm: int) -> tuple[int, float]:
        """Draw the slice's count and total from a batch of the log. A total of amounts is drawn as a normal one."""
        visits, total, chance = self.log_counts[age, arm], self.log_totals[age, arm], self.log_chances[age, arm]
        if self.is_binary:
            successes = (total - visits * self.low) / (self.high - self.low)
            successes = min(max(int(successes + self.random.uniform()), 0), visits)  # It may be a fraction.
            highs, lows = binomial(self.random, successes, chance), binomial(self.random, visits - successes, chance)
            return highs + lows, highs * self.high + lows * self.low
        count = binomial(self.random, visits, chance)
        part = count / max(visits, 1)
        return count, part * total + sqrt(self.log_variances[arm] * count * (1 - part)) * self.random.normal()

    def _receive(self, arm: int, reward: float) -> None:
        if self._copied(self._feedback.round, -1, arm, 1) > 0:
            self.judge.sampler._absorb(arm, 1, reward)
        self.inner._receive(arm, reward)

    def _before(self, inner: Inbox, schedule: Schedule, unrewarded: float) -> Inbox:
        inbox: Any = CopyingInbox(self, schedule, inner, unrewarded)
        self.memory = inbox.copies.memory
        return inbox

    def _restore(self, history: History) -> None:
        super()._restore(history)
        counts, totals = history.batches or (history.counts[None], history.totals[None])
        counts, totals, held = counts[::-1], totals[::-1], self._setting.window or None
        self.log_chances = frozen(_chances_in_log(counts, self.share / self.n_arms, self._batch))
        self.log_counts, self.log_totals = frozen(counts[:held], np.int64), frozen(totals[:held])
        self.log_variances, self.log_is_unread = history.variances, True

    def _wrapped_by(self, outer: Guard) -> None:
        """A guard further out changes the shares that are served."""
        if outer._plans_batches:
            outer._served, self.floors = self._served, frozen([])
        elif type(outer) is Explore:
            self.floors = frozen([*self.floors, outer.share])
        elif type(outer) is Warmup:
            self.warm_until = max(self.warm_until, min(outer.pulls * self.n_arms, MAX_ROUNDS))
        elif outer.overrides_picks:
            raise BadInput(
                f"holdout must know each arm's share of the traffic, and {outer.name} changes single picks. "
                "Give that guard a reallocate() in place of its select(), or drop one of the two."
            )

    def _start(self, setting: Setting, key: Key, opening: Opening, inner: Policy, depth: int) -> Self:
        live = super()._start(setting, key, opening, inner, depth)
        live.judge, live.copies_fakes = Judge.start(setting, key, opening), False
        #: What will take the log's records back. Only an inbox has one that does.
        live.memory = Memory(live.judge.sampler, setting.n_arms, Schedule(1, 0, 1, 0), 0, None)
        return live


def _chances_in_log(counts: Ints, share_of_each: float, batch: int) -> Floats:
    """The chance that a visit lies in the slice. An arm with too few visits to fill it gives them all."""
    span = min(ceil(_VISITS_TO_MEASURE / (share_of_each * batch)), len(counts))
    visits = np.add.reduceat(counts, np.arange(0, len(counts), span))
    chance = np.minimum(share_of_each * visits.sum(axis=1, keepdims=True) / np.maximum(visits, 1), 1.0)
    return np.repeat(chance, span, axis=0)[: len(counts)]
