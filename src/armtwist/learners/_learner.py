"""What a learner is: it picks an arm, and learns from rewards."""

from math import inf, isfinite, isnan
from typing import ClassVar, Self

import numpy as np

from .._base.arrays import Floats
from .._base.errors import BadInput, RuleFailed
from .._machine.compiled import Struct, is_ours
from .._machine.random import Key, Purpose, Stream
from .._rules import Component, Feedback, History, Opening, Setting, Tally

#: Indices this close, in units of sigma, are tied. Pushing several arms down to one level ties
#: them, and rounding would otherwise decide.
TIE_WIDTH = 1e-9


class Policy(Struct):
    """What an engine talks to: a learner, or a guard around one."""

    _interface = ("select", "_probability", "_receive", "_receive_many", "_absorb", "_age")

    #: Describes the reward that it is given.
    _feedback: Feedback

    def select(self, t: int) -> int:
        """The arm to pull in round t. Rounds count from 1 and arms from 0."""
        raise NotImplementedError

    def _probability(self, t: int, arm: int) -> float:
        """The arm's probability in round t, for a learner that needs it back with the reward."""
        return 1.0

    def _receive(self, arm: int, reward: float) -> None:
        """Take one reward."""
        raise NotImplementedError

    def _receive_many(self, arm: int, reward: float, count: int) -> None:
        """Take the same reward so many times."""
        raise NotImplementedError

    def _absorb(self, arm: int, count: int, total: float) -> None:
        """Add `count` rewards that sum to `total`, and that no guard has yet to alter, to its counts and sums."""
        raise NotImplementedError

    def _age(self, rounds: int) -> None:
        """Rewards are about to arrive, this many rounds after the last did."""

    def _restore(self, history: History) -> None:
        """Begin with what a log holds. It runs as plain Python, before round 1."""
        raise NotImplementedError


class LiveLearner(Policy):
    """What a trial's copy of a learner holds."""

    #: The counts and means of the rewards delivered so far.
    seen: Tally
    #: A number for each arm, among which `leader` chooses.
    score: Floats
    opening: Opening
    _leader: int
    _ties: Stream
    _tie_width: float
    _has_update: bool


class Learner(Component, LiveLearner):
    """Define `select`, and `update` unless the counts and means in `self.seen` are all you need."""

    #: Whether it is made for rewards in [0, 1]. It then needs a bounded range, which `unit` maps there.
    needs_range: ClassVar[bool] = False
    #: Whether it relies on the probabilities of its own picks, which a guard must then not override.
    weighs_by_probability: ClassVar[bool] = False
    _hooks = ("warm_start",)

    def update(self, arm: int, reward: float) -> None:
        """Learn from a reward that `seen` already holds. Rewards come in the order of their pulls, maybe late."""

    def _receive(self, arm: int, reward: float) -> None:
        self._absorb(arm, 1, reward)
        self.update(arm, reward)

    def _receive_many(self, arm: int, reward: float, count: int) -> None:
        if self._has_update:
            for _ in range(count):
                self._receive(arm, reward)
        else:
            self._absorb(arm, count, count * reward)

    def warm_start(self, history: History) -> None:
        """Set the state that `update` keeps, as if it had seen a log's rewards. `seen` already holds them."""

    def _restore(self, history: History) -> None:
        for arm in np.flatnonzero(history.counts):
            self._absorb(int(arm), int(history.counts[arm]), float(history.totals[arm]))
        self.warm_start(history)

    def unit(self, reward: float) -> float:
        """The reward on a scale where its range is [0, 1]."""
        return (reward - self.low) / (self.high - self.low)

    def leader(self, t: int) -> int:
        """The arm with the largest `self.score`. Ties are broken at random."""
        # Asking whether the last leader still leads lets the processor run ahead into the next round.
        if self._count_tied(self.score[self._leader] - self._tie_width) != 1:
            self._leader = self._elect(t)
        return self._leader

    def _elect(self, t: int) -> int:
        threshold = self._tie_threshold()
        tied = self._count_tied(threshold)
        self._ties.seek(t)
        skipped = self._ties.below(tied) if tied > 1 else 0
        for arm in range(self.n_arms):
            if self.score[arm] >= threshold:
                if skipped == 0:
                    return arm
                skipped -= 1
        return -1

    def _tie_threshold(self) -> float:
        best = -inf
        for arm in range(self.n_arms):
            if isnan(self.score[arm]):
                raise RuleFailed(
                    "the learner gave an arm an index of NaN. Look for a root or logarithm of a negative number"
                )
            best = self.score[arm] if self.score[arm] > best else best
        return best - self._tie_width

    def _count_tied(self, threshold: float) -> int:
        """A NaN counts too, so that it forces the election that reports it."""
        tied = 0
        for arm in range(self.n_arms):
            tied += not self.score[arm] < threshold
        return tied

    def _share_among_leaders(self, least: float, chances: Floats) -> None:
        """Give every arm the chance `least`, and share what is left among the largest scores."""
        threshold = self._tie_threshold()
        share = (1 - self.n_arms * least) / self._count_tied(threshold)
        for arm in range(self.n_arms):
            chances[arm] = least + share * (self.score[arm] >= threshold)

    def _absorb(self, arm: int, count: int, total: float) -> None:
        self.seen.add(arm, count, total)

    @property
    def _needs_probabilities(self) -> bool:
        """Whether each reward must come with the probability that its pull had."""
        return False

    @property
    def _forgets(self) -> bool:
        """Whether engines must call `_age`."""
        return False

    def _why_not_restorable(self) -> str | None:
        """What keeps a log's counts and totals from giving its state."""
        if self._forgets:
            return "it forgets old rewards, and a log's totals do not say which are old. Drop its discount"
        if self._definer("update") >= self._definer("warm_start"):
            return None
        if self.weighs_by_probability:
            return "it weighs each reward by the probability of its pull, which a log's totals do not hold"
        if is_ours(type(self)):
            return "it needs each single reward, and not only their counts and totals"
        return "its update() keeps state of its own. Give it a method warm_start(self, history) that sets that state"

    def _definer(self, method: str) -> int:
        """How far up its ancestors the method is defined."""
        return next(depth for depth, base in enumerate(type(self).__mro__) if method in vars(base))

    def _check_fit(self, setting: Setting) -> None:
        if self.needs_range and not (isfinite(setting.high - setting.low) and setting.low < setting.high):
            raise BadInput(
                f"{self.name} needs rewards in a bounded range, and these run from {setting.low:g} to "
                f"{setting.high:g}. Add --guard clip:low=LO,high=HI, or choose a learner such as "
                "gaussian-thompson or ucb."
            )

    def _start(self, setting: Setting, key: Key, opening: Opening) -> Self:
        """A copy that is ready for round 1."""
        live = self._copy_for(setting, key, Purpose.LEARNER)
        live.seen = Tally(setting.n_arms)
        live.score = np.zeros(setting.n_arms)
        live.opening = opening
        live._leader = 0
        live._ties = Stream(key, Purpose.TIES)
        live._tie_width = TIE_WIDTH * (1.0 if self.needs_range else live.sigma)
        live._has_update = type(self).update is not Learner.update
        live._feedback = Feedback()
        live.setup()
        return live
