"""Each arm's chance of being the best, for guards that must know it around any learner."""

from math import inf
from typing import Any, Self

from .._machine.compiled import Struct
from .._machine.random import Key
from .._rules import Allocation, Inbox, Opening, Schedule, Setting
from ..learners import BetaThompson, GaussianThompson, Learner


def sampler_for(setting: Setting, like: Learner | None = None) -> Learner:
    """The Thompson sampler with the prior of `like`, if that is one. Otherwise the usual one for these rewards."""
    for cls in BetaThompson, GaussianThompson:
        if isinstance(like, cls):
            return cls(**{name: getattr(like, name) for name in cls.defaults()})
    if setting.is_binary:
        return BetaThompson()
    return GaussianThompson(scale=min(setting.deviation or setting.sigma, (setting.high - setting.low) / 2 or inf))


class Judge(Struct):
    """A Thompson sampler that picks no arm. It is given records, and asked for its chances."""

    _inlined = ("sampler",)

    def __init__(self, sampler: Any) -> None:
        self.sampler = sampler
        allocation = Allocation(sampler.n_arms)
        self.allocator, self.chances = sampler._allocator(allocation), allocation.p

    @classmethod
    def start(cls, setting: Setting, key: Key, opening: Opening, like: Learner | None = None) -> Self:
        return cls(sampler_for(setting, like)._start(setting, key, opening))

    def decide(self) -> bool:
        """Work out the `chances`. Return false, and give none, while an available arm has no record."""
        sampler = self.sampler
        for arm in range(sampler.n_arms):
            if sampler.seen.count[arm] == 0 and sampler.opening.available[arm]:
                return False
        self.allocator.allocate(sampler.n_arms + 1, sampler.n_arms + 1)  # Any round after its opening pass will do.
        return True


class LiveJudged(Struct):
    """What a trial's copy of a guard holds, if it gives records to a judge."""

    judge: Judge
    copies_fakes: bool


class CopyingInbox(Inbox):
    """Passes every record on, and posts those that its guard copies to the inbox of the guard's judge."""

    def __init__(self, guard: Any, schedule: Schedule, inner: Inbox, unrewarded: float) -> None:
        super().__init__(guard, schedule)
        self.inner = inner
        self.copies = guard.judge.sampler._memory_inbox(schedule, unrewarded)

    def post(self, arm: int, reward: float, count: int) -> None:
        self.inner.post(arm, reward, count)
        copied = self.rule._copied(self.schedule.clock + self.schedule.round, self.schedule.past_age, arm, count)
        if copied > 0:
            self.copies.post(arm, reward, copied)

    def post_fakes(self, arm: int, reward: float, count: int) -> None:
        self.inner.post_fakes(arm, reward, count)
        if self.rule.copies_fakes:
            self.copies.post_fakes(arm, reward, count)

    def deliver(self, t: int) -> None:
        self.inner.deliver(t)
        self.copies.deliver(t)
