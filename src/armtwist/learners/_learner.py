"""What a learner is: two verbs, and the questions that the faster engines ask."""

from math import inf, isfinite
from typing import ClassVar, Self

import numpy as np

from .._base.arrays import Floats
from .._base.errors import BadInput
from .._base.parameters import MAX_ROUNDS
from .._machine.compiled import Struct
from .._machine.random import Key, Purpose, Stream
from .._rules import Component, Opening, Setting, Tally

#: Indices this close, in units of sigma, are tied. Pushing several arms down to one level ties
#: them, and rounding would otherwise decide.
TIE_WIDTH = 1e-9


class Policy(Struct):
    """What an engine talks to: a learner, or a guard around one."""

    _interface = ("select", "_receive", "_age", "_absorb", "_hurdle", "_steady_until", "_allocate", "_admit")

    def select(self, t: int) -> int:
        """The arm to pull in round t. Rounds count from 1 and arms from 0."""
        raise NotImplementedError

    def _receive(self, arm: int, reward: float) -> None:
        """Take one reward."""
        raise NotImplementedError

    def _age(self, rounds: int) -> None:
        """Rewards are about to arrive, this many rounds after the last did."""

    def _absorb(self, arm: int, count: int, total: float) -> None:
        """For `leap` and `batch`: learn from `count` rewards that sum to `total`."""
        raise NotImplementedError

    def _hurdle(self, arm: int, most_pulls: int, first: int, last: int) -> float:
        """For `leap`: a mean above which the arm, pulled alone, leads in rounds first to last."""
        return inf

    def _steady_until(self, t: int) -> int:
        """For `leap`: the last round, from t on, in which the learner is sure to pull its leader."""
        return MAX_ROUNDS

    def _allocate(self, t: int, chances: Floats) -> int:
        """For `batch`: write each arm's chance in round t. Return the last round they hold for."""
        raise NotImplementedError

    def _admit(self, reward: float) -> float:
        """For `batch`: what is left of a reward after the guards."""
        return reward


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


class Learner(Component, LiveLearner):
    """Define `select`, and `update` unless the counts and means in `self.seen` are all you need."""

    #: Whether it is made for rewards in [0, 1]. It then needs a bounded range, which `unit` maps there.
    needs_range: ClassVar[bool] = False
    #: Whether it relies on the probabilities of its own picks, which a guard must then not override.
    weighs_by_probability: ClassVar[bool] = False

    def update(self, arm: int, reward: float) -> None:
        """Learn from a reward that `seen` already holds. Rewards come in the order of their pulls, maybe late."""

    def _receive(self, arm: int, reward: float) -> None:
        self._absorb(arm, 1, reward)
        self.update(arm, reward)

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
        return -1  # Every score is NaN, which the engine reports.

    def _tie_threshold(self) -> float:
        best = -inf
        for arm in range(self.n_arms):
            best = self.score[arm] if self.score[arm] > best else best
        return best - self._tie_width

    def _count_tied(self, threshold: float) -> int:
        tied = 0
        for arm in range(self.n_arms):
            tied += self.score[arm] >= threshold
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
    def _rounds_per_batch(self) -> float:
        """How many stepped rounds cost as much as a batch on the `batch` engine, with three 0/1 arms."""
        return 10.0

    @property
    def _forgets(self) -> bool:
        """Whether engines must call `_age`."""
        return False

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
        live.setup()
        return live
