"""What a learner is: it shares its pulls among the arms, and learns from rewards.

A learner states its allocation once, in `probabilities`, and the base class puts any opening pass before it. The
`batch` engine, the exact optimum and guards that reallocate all read that statement, through `_allocate`. `select`
draws from it, or takes a quicker way to the same distribution in `_draw`, which a test holds against it.
"""

from collections.abc import Iterator
from enum import Enum, auto
from math import inf, isfinite, isnan
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from .._base.arrays import Floats
from .._base.errors import BadInput, RuleFailed
from .._machine.compiled import Struct, is_ours
from .._machine.random import Key, Purpose, Stream
from .._rules import (
    Allocation,
    Allocator,
    Bypassed,
    Component,
    Feedback,
    History,
    Inbox,
    Memory,
    MemoryInbox,
    Opening,
    Schedule,
    Setting,
    Tally,
    TotalsInbox,
)
from .._rules.names import built_in_base

#: Indices this close, in units of sigma, are tied. Pushing several arms down to one level ties
#: them, and rounding would otherwise decide.
TIE_WIDTH = 1e-9
_ROUND_BY_ROUND = ("select", "leader", "update")


class Leader(Enum):
    """How a learner comes to keep to one arm, which tells `leap` and `stride` how to cross such rounds."""

    LARGEST_INDEX = auto()
    #: The largest index, except in the rounds that `next_exploration` gives.
    GREEDY = auto()
    LARGEST_NORMAL_DRAW = auto()
    LARGEST_BETA_DRAW = auto()
    LAST_SURVIVOR = auto()


class Cost(NamedTuple):
    """The nanoseconds that a learner takes for each arm, by a fit to timings."""

    round: float = 2
    allocation: float = 12
    #: Whether it goes on pulling every arm, so that each draws rewards in each batch.
    spreads: bool = False


class Policy(Struct):
    """What an engine talks to: a learner, or a guard around one."""

    _interface = ("select", "_probability", "_receive", "_receive_fakes", "_absorb", "_age")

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

    def _receive_fakes(self, arm: int, reward: float, count: int) -> None:
        """Take so many equal fakes."""
        raise NotImplementedError

    def _absorb(self, arm: int, count: int, total: float) -> None:
        """Add `count` rewards that sum to `total`, and that no guard has yet to alter, to its counts and sums."""
        raise NotImplementedError

    def _age(self, rounds: int) -> None:
        """Rewards are about to arrive, this many rounds after the last did."""

    def _restore(self, history: History) -> None:
        """Begin with what a log holds. It runs as plain Python, before round 1."""
        raise NotImplementedError

    def _allocate(self, t: int, last: int, allocation: Allocation) -> int:
        """Write round t's allocation. Return the last round that it holds for if nothing is learnt, at most `last`."""
        raise NotImplementedError

    def _allocator(self, allocation: Allocation) -> Allocator:
        """Prepare to be asked for allocations, which are to be written there."""
        return Allocator(self, allocation)

    def _layers(self) -> list[Any]:
        """The guards from here inwards, and last the learner."""
        return [self]

    def _why_no_allocation(self) -> str | None:
        """Say why `_allocate` is not known to describe its picks, if it is not."""
        raise NotImplementedError


class LiveLearner(Policy):
    """What a trial's copy of a learner holds."""

    #: The counts and means of the rewards delivered so far.
    seen: Tally
    #: A number for each arm, among which `leader` chooses.
    score: Floats
    opening: Opening
    _opening_rounds: int
    _leader: int
    _ties: Stream
    _tie_width: float
    _has_update: bool
    #: What a warm start gave it.
    _warm_history: History | None


class Learner(Component, LiveLearner):
    """A bandit algorithm, which picks an arm in each round and learns from the rewards.

    Define `select`, and `update` unless the counts and means in `self.seen` are all you need.
    """

    #: Whether it is made for rewards in [0, 1]. It then needs a bounded range, which `unit` maps there.
    needs_range: ClassVar[bool] = False
    #: Whether it relies on the probabilities of its own picks, which a guard must then not override.
    weighs_by_probability: ClassVar[bool] = False
    #: Whether it begins by pulling each arm once.
    _opens: ClassVar[bool] = False
    #: A promise that on 0/1 rewards `_set_counts` gives its whole state, so that proofs can enumerate its allocation.
    _state_is_counts: ClassVar[bool] = False
    #: A promise that its index is mean + width sigma sqrt(log t / n), for which the floor under a cost is proved.
    _has_floor: ClassVar[bool] = False
    #: Whether it needs the values of rewards, and not only their sum.
    _needs_values: ClassVar[bool] = False
    #: Whether it ranks each arm's rewards. Stepping then keeps every one, and `batch` keeps histograms.
    _ranks_rewards: ClassVar[bool] = False
    #: Whether it has no way to leave out an arm that is not available.
    _needs_every_arm: ClassVar[bool] = False
    _leads_by: ClassVar[Leader | None] = None
    _cost: ClassVar[Cost] = Cost()
    _hooks = ("warm_start", "revise")
    _bypassed = Bypassed(leap=_ROUND_BY_ROUND, stride=_ROUND_BY_ROUND, batch=_ROUND_BY_ROUND)

    def probabilities(self, t: int, p: Floats) -> None:
        """Write each arm's probability in round t, which is after any opening pass, into p."""
        raise RuleFailed("the learner has no probabilities() to share its pulls by")

    def select(self, t: int) -> int:
        return self.opening.arm(t) if t <= self._opening_rounds else self._draw(t)

    def _draw(self, t: int) -> int:
        """Draw an arm with the `probabilities` of round t."""
        raise RuleFailed("the learner has no select(). Define it, or build on IndexLearner or RandomizedLearner")

    def _allocate(self, t: int, last: int, allocation: Allocation) -> int:
        if t > self._opening_rounds:
            return self._share_out(t, last, allocation)
        self.opening.take_turns(allocation)
        return min(last, self._opening_rounds)

    def _share_out(self, t: int, last: int, allocation: Allocation) -> int:
        """As `_allocate`, after the opening pass. A learner whose probabilities move with t says how long they hold."""
        self.probabilities(t, allocation.p)
        return last

    def _inbox(self, schedule: Schedule, allocation: Allocation) -> Inbox:
        """Make the inbox that sums a batch's records as this learner needs them."""
        return TotalsInbox(self, schedule)

    def _memory_inbox(self, schedule: Schedule, unrewarded: float) -> Inbox:
        """Make its inbox under a window or a lag."""
        reviser, setting = self._reviser(), self._setting
        memory = Memory(reviser, self.n_arms, schedule, setting.window, self._warm_history)
        return MemoryInbox(reviser, memory, schedule, unrewarded)

    def _reviser(self) -> Any:
        return self

    def _set_counts(self, arm: int, count: int, successes: int) -> None:
        """Give the arm the state that so many 0/1 rewards would."""
        self.seen.set(arm, count, float(successes))

    def update(self, arm: int, reward: float) -> None:
        """Learn from a reward that `seen` already holds. Rewards come in the order of their pulls, maybe late."""

    def _receive(self, arm: int, reward: float) -> None:
        self._absorb(arm, 1, reward)
        self.update(arm, reward)

    def _receive_fakes(self, arm: int, reward: float, count: int) -> None:
        if self._has_update:
            for _ in range(count):
                self._receive(arm, reward)
        else:
            self._absorb(arm, count, count * reward)

    def revise(self, arm: int, count: int, total: float) -> None:
        """Under a window or a lag, learn of a change in an arm's count and total, which `seen` already holds.

        It is then called in place of `update`. Visits that leave the window have a negative count, and late rewards
        have a count of 0.
        """

    def _revise(self, arm: int, count: int, total: float, age: int) -> None:
        """Change the count and the total of visits that were delivered so many rounds ago."""
        self.seen.revise(arm, count, total)
        self.revise(arm, count, total)

    def is_available(self, arm: int) -> bool:
        """Whether the arm can be pulled in this round."""
        return bool(self.opening.available[arm])

    def warm_start(self, history: History) -> None:
        """Set the state that `update` keeps, as if it had seen a log's rewards. `seen` already holds them."""

    def _restore(self, history: History) -> None:
        self._warm_history = history = history._within(self._setting.window)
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

    def _share_among_leaders(self, least: float, p: Floats) -> None:
        """Give every available arm the probability `least`, and share what is left among the largest scores."""
        threshold = self._tie_threshold()
        share = (1 - self.opening.n_available * least) / self._count_tied(threshold)
        for arm in range(self.n_arms):
            p[arm] = least * self.opening.available[arm] + share * (self.score[arm] >= threshold)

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

    def _extra_allocations(self, setting: Setting) -> float:
        """Estimate how often its allocation changes inside batches, over a whole trial."""
        return 0.0

    def _allocation_error(self) -> float:
        """Bound the total variation between a round's `probabilities` and those that `_share_out` gives it."""
        return 0.0

    def _fixed_exploration_rate(self) -> float:
        """The share of rounds in which it is known to pull a uniform arm, for ever."""
        return 0.0

    def _separable_gap(self, setting: Setting, best: float, second: float) -> float:
        """Guess generously at the g for which it gives up on an arm after (g / its gap to the best)^2 pulls."""
        return 0.0

    def _shortcut_faults(self, engine: str) -> Iterator[str]:
        yield from super()._shortcut_faults(engine)
        if (built_in := built_in_base(type(self))).rule and engine not in built_in.shortcuts:
            yield f"{self.name} builds on {built_in.name}, which the {engine} engine cannot play"

    def _why_no_allocation(self) -> str | None:
        if "batch" not in self.shortcuts:
            return f"{self.name} does not declare the shortcut batch"
        return self._false_shortcut("batch")

    def _why_not_restorable(self) -> str | None:
        """What keeps a log's counts and totals from giving its state."""
        if self._definer("update") >= self._definer("warm_start"):
            return None
        if self.weighs_by_probability:
            return "it weighs each reward by the probability of its pull, which a log's totals do not hold"
        if is_ours(type(self)):
            return "it needs each single reward, and not only their counts and totals"
        return "its update() keeps state of its own. Give it a method warm_start(self, history) that sets that state"

    def _why_not_revisable(self) -> str | None:
        """What keeps it from giving visits back, or from taking a reward apart from its visit."""
        if self.needs_contexts:
            return "it needs each reward with its context. Use --delay for rewards that all come equally late"
        if self._definer("update") >= self._definer("revise"):
            return None
        if is_ours(type(self)) or self.weighs_by_probability:
            return (
                "it keeps more than each arm's count and total. Choose a learner such as beta-thompson, ucb or "
                "epsilon-greedy"
            )
        return "its update() keeps state of its own. Give it a method revise(self, arm, count, total) for that state"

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
        live._opening_rounds = setting.n_arms if self._opens else 0
        live._leader = 0
        live._ties = Stream(key, Purpose.TIES)
        live._tie_width = TIE_WIDTH * (1.0 if self.needs_range else live.sigma)
        live._has_update = type(self).update is not Learner.update
        live._feedback, live._warm_history = Feedback(), None
        live.setup()
        return live
