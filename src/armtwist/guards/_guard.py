"""What a guard is: a policy around another, which passes on all that it does not change."""

from math import isnan
from typing import Any, ClassVar, Self

import numpy as np

from .._base.arrays import Floats
from .._base.errors import BadInput, RuleFailed
from .._machine.compiled import is_as_shipped
from .._machine.random import Key, Purpose
from .._rules import (
    Allocation,
    Allocator,
    Bypassed,
    Component,
    History,
    Inbox,
    Opening,
    Schedule,
    Setting,
    draw_arm,
    is_distribution,
)
from .._rules.names import overrides
from ..learners._learner import Policy


class LiveGuard(Policy):
    """What a trial's copy of a guard holds."""

    #: The learner, or the next guard in.
    inner: Policy
    opening: Opening
    _alters_singly: bool
    _observes_fakes: bool
    #: Whether a guard further in must be asked in every batch, since it may remember its allocations.
    _inner_plans: bool
    _inner_allocator: Allocator
    # The rest are for a guard that plans batches.
    _inner_allocation: Allocation
    _shares: Floats
    _batch: int
    _batch_end: int
    #: Where it writes each batch's shares down, if a guard further in must know what was served. Otherwise empty.
    _served: Floats


class Guard(Component, LiveGuard):
    """A defence that stands between a learner and the world, and passes on all that it does not change.

    Define `alter` to change rewards, `admit` to turn fakes away, `observe` to watch the rewards, and `reallocate` to
    change a batch's shares. Or define `select` to change single picks, with `self.inner.select(t)` to defer.
    """

    source = "standard"
    #: Whether it pulls arms that the learner did not pick, which falsifies the learner's probabilities.
    overrides_picks: ClassVar[bool] = False
    #: Whether its picks are drawn from what `reallocate` makes of each batch's shares.
    _plans_batches: ClassVar[bool] = False
    #: Whether it keeps some pulls on every arm, which makes a batch slower to play.
    _spreads: ClassVar[bool] = False
    #: Whether it works out each arm's chance of being the best, and whether it needs more of rewards than their sum.
    _has_judge: ClassVar[bool] = False
    _needs_values: ClassVar[bool] = False
    _hooks = ("reallocate",)
    _bypassed = Bypassed(batch=("select",))
    _asked_once = ("alter", "admit", "observe")

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.select is Guard.select and cls.reallocate is not Guard.reallocate:  # Other guards do not compile these.
            cls.select, cls._allocate = cls._select_as_planned, cls._allocate_as_planned  # type: ignore[method-assign]
            cls._plans_batches = True
        cls.overrides_picks = cls.select is not Guard.select

    def admit(self, t: int, arm: int, count: int) -> int:
        """Say how many of these fakes, sent in round t with no visit behind them, get past the guard."""
        return count

    def observe(self, arm: int, count: int, total: float) -> None:
        """Take note of `count` rewards that sum to `total`, as they arrive and before `alter` changes them.

        Under a lag a visit arrives as unrewarded, and its reward comes later with a count of 0.
        """

    def is_fake(self) -> bool:
        """In `observe`: whether the rewards are fakes."""
        return self._observes_fakes

    def alter(self, reward: float) -> float:
        """Return what the learner gets in place of this reward."""
        return reward

    def reallocate(self, t: int, p: Floats) -> None:
        """Change each arm's share p of the pulls, in place, for the batch that begins with round t."""

    def select(self, t: int) -> int:
        return self.inner.select(t)

    def _allocate(self, t: int, last: int, allocation: Allocation) -> int:
        return self._inner_allocator.allocate(t, last)

    def _select_as_planned(self, t: int) -> int:
        if t > self._batch_end:
            self._plan_batch(t)
        self.opening.mask(self._shares)
        self.random.seek(t)
        return draw_arm(self._shares, self.random.uniform())

    def _allocate_as_planned(self, t: int, last: int, allocation: Allocation) -> int:
        if t > self._batch_end:
            self._plan_batch(t)
        self.opening.mask(self._shares)
        for arm in range(self.n_arms):
            allocation.p[arm] = self._shares[arm]
        return last

    def _plan_batch(self, t: int) -> None:
        """Work out the shares of the whole batch that holds round t. Every engine does so once, and in this way."""
        first = t = t - (t - 1 - self._batch_end) % self._batch
        self._batch_end, shares = first + self._batch - 1, self._shares
        shares[:] = 0.0
        while t <= self._batch_end:
            last = self._inner_allocator.allocate(t, self._batch_end)
            self._inner_allocation.add_expected_pulls(t, last, shares)
            t = last + 1
        for arm in range(self.n_arms):
            shares[arm] /= self._batch
        self.random.seek(-first)  # Apart from the numbers that draw the picks.
        self.reallocate(first, shares)
        if not is_distribution(shares):
            raise RuleFailed("reallocate() of a guard left shares that are negative or NaN, or do not sum to 1")
        for arm in range(self.n_arms if len(self._served) else 0):
            self._served[self._slot(first), arm] = shares[arm]

    def _slot(self, t: int) -> int:
        """The row of `_served` for the batch that holds round t."""
        return (t + (self._batch_end - t) % self._batch) // self._batch % len(self._served)

    def _allocator(self, allocation: Allocation) -> Allocator:
        if not self._plans_batches:
            self._inner_allocator = self.inner._allocator(allocation)
        return Allocator(self, allocation)

    def _probability(self, t: int, arm: int) -> float:
        return self.inner._probability(t, arm)

    def _admitted(self, t: int, arm: int, count: int) -> int:
        admitted = self.admit(t, arm, count)
        if not (0 <= admitted <= count and admitted == int(admitted)):
            raise RuleFailed("admit() of a guard must return a whole number from 0 to count")
        return int(admitted)

    def _observe(self, arm: int, count: int, total: float, fake: bool) -> None:
        self._observes_fakes = fake
        self.observe(arm, count, total)
        self._observes_fakes = False

    def _altered(self, reward: float) -> float:
        altered = self.alter(reward)
        if isnan(altered):
            raise RuleFailed("alter() of a guard returned NaN. To leave a reward as it is, return the reward")
        return altered

    def _receive(self, arm: int, reward: float) -> None:
        self.observe(arm, 1, reward)
        self.inner._receive(arm, self._altered(reward))

    def _receive_fakes(self, arm: int, reward: float, count: int) -> None:
        count = self._admitted(self._feedback.round, arm, count)
        if count == 0:
            return
        self._observe(arm, count, count * reward, True)
        if self._alters_singly:
            for _ in range(count):
                self.inner._receive_fakes(arm, self._altered(reward), 1)
        else:
            self.inner._receive_fakes(arm, self._altered(reward), count)

    def _absorb(self, arm: int, count: int, total: float) -> None:
        self.inner._absorb(arm, count, total)

    def _age(self, rounds: int) -> None:
        self.inner._age(rounds)

    def _restore(self, history: History) -> None:
        for arm in map(int, np.flatnonzero(history.counts)) if self._observes else ():
            self.observe(arm, int(history.counts[arm]), float(history.totals[arm]))
        if self._plans_batches:
            self._batch_end = int(history.counts.sum())
        if self._alters:
            # A user's guard may read the setting or a global, so its result holds for this scenario only.
            scope = None if is_as_shipped(type(self)) else self._setting
            history = history._behind(self, scope, self._altered)
        self.inner._restore(history)

    def _layers(self) -> list[Any]:
        return [self, *self.inner._layers()]

    @property
    def _alters(self) -> bool:
        return type(self).alter is not Guard.alter

    @property
    def _admits(self) -> bool:
        return type(self).admit is not Guard.admit

    @property
    def _observes(self) -> bool:
        return type(self).observe is not Guard.observe

    def _bends(self) -> tuple[float, ...] | None:
        """The rewards between which `alter` is linear, or None if they are not known."""
        return None if self._alters else ()

    def _why_no_allocation(self) -> str | None:
        picks_alone = self.overrides_picks and type(self).select is not Guard._select_as_planned
        return (self._false_shortcut("batch") if picks_alone else None) or self.inner._why_no_allocation()

    def _why_not_restorable(self, history: History) -> str | None:
        if self._alters and history._outcomes is None:
            return "it changes each reward, and a log of summaries does not hold them. Give a row for each event"
        if (self._alters or self._observes) and "batch" not in self.shortcuts:
            return 'it may depend on the order of rewards. If it does not, declare shortcuts = ("batch",)'
        return None

    def _why_not_revisable(self) -> str | None:
        if (self._alters or self._observes or self._admits) and "batch" not in self.shortcuts:
            return 'it would get rewards in sums, and may depend on their order. If not, declare shortcuts = ("batch",)'
        return None

    def _check_names(self) -> None:
        super()._check_names()
        if overrides(type(self), "reallocate") and type(self).select is not Guard._select_as_planned:
            raise BadInput(f"{self.name} has both reallocate() and a select() that would not follow it. Keep one.")

    def _inner_setting(self, setting: Setting) -> Setting:
        """The setting as it looks from behind this guard."""
        return setting

    def _before(self, inner: Inbox, schedule: Schedule, unrewarded: float) -> Inbox:
        """The inbox that takes what it has admitted and altered, which may be one of its own before the inner one."""
        return inner

    def _wrapped_by(self, outer: "Guard") -> None:
        """Learn of a guard further out, as that is started."""

    def _start(self, setting: Setting, key: Key, opening: Opening, inner: Policy, depth: int) -> Self:
        """A copy that is ready for round 1."""
        live = self._copy_for(setting, key, Purpose.GUARDS + depth)
        live.inner = inner
        live.opening = opening
        live._feedback = inner._feedback
        live._alters_singly = self._alters and "batch" not in self.shortcuts
        live._observes_fakes = False
        live._inner_plans = any(guard._plans_batches for guard in inner._layers()[:-1])
        if self._plans_batches:
            if reason := inner._why_no_allocation():
                raise BadInput(
                    f"The guard {self.name} changes the allocation, so that must be known, but {reason}. "
                    "Choose another learner, or drop the guard."
                )
            live._inner_allocation = Allocation(setting.n_arms)
            live._inner_allocator = inner._allocator(live._inner_allocation)
            live._shares, live._batch, live._batch_end = np.zeros(setting.n_arms), setting.update_every, 0
            live._served = np.zeros((0, setting.n_arms))
        live.setup()
        for guard in inner._layers()[:-1]:
            guard._wrapped_by(live)
        return live
