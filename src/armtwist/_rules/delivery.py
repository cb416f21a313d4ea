"""How rewards reach a learner: the schedule of its updates, and the inbox in which records wait for theirs.

After every `batch`-th round the learner gets all records that are at least `delay` rounds old. Every engine keeps to
one `Schedule` and posts to one `Inbox`. Inboxes differ only in what they keep of a record. Rounds are by the
scenario's clock, except in `Feedback`.
"""

from typing import Any, ClassVar

import numpy as np

from .._machine.compiled import Struct


class Feedback(Struct):
    """Describes the reward that is being delivered, be it real or fake, on time or late."""

    def __init__(self) -> None:
        #: The round of its pull, by the learner's clock.
        self.round = 0
        #: The probability that the learner gave its arm in that round, for a learner that writes those down.
        self.probability = 1.0


class Schedule(Struct):
    """Says when each round's records are due. An inbox that sums records keeps a slot for each coming update."""

    def __init__(self, batch: int, delay: int, horizon: int, clock: int, lags: int = 1) -> None:
        self.batch = batch
        self.delay = delay
        self.horizon = horizon
        #: How far the learner's count of rounds is ahead of the scenario's.
        self.clock = clock
        #: A reward comes fewer updates than this after its visit.
        self.lags = lags
        self.n_slots = min(delay, horizon) // batch + 1 + lags
        self.next_update = batch
        #: Of the records being posted: their first round, the round after which they arrive, and their slot.
        self.round = self.due = self.slot = 0
        #: Whether the attack has changed their rewards, and by how many updates those are late.
        self.is_changed, self.lateness = False, 0
        #: For the rewards of visits in a log, which are counted already: how many batches old those are. Otherwise -1.
        self.past_age = -1

    def batch_end(self, t: int) -> int:
        return ((t - 1) // self.batch + 1) * self.batch

    def slot_of(self, due: int) -> int:
        return (due - 1) // self.batch % self.n_slots

    def open(self, t: int) -> int:
        """Begin to post the records of round t on. Return the last round whose records arrive with them."""
        self.round, self.due = t, self.batch_end(t + self.delay)
        self.slot = self.slot_of(min(self.due, self.batch_end(self.horizon) + 1))
        return self.due - self.delay

    def updates_after(self, t: int) -> bool:
        """Note that round t is over, and say whether an update follows it."""
        if t < self.next_update:
            return False
        self.next_update = t + self.batch
        return True

    def last_arrived(self, t: int) -> int:
        """The last round whose records have arrived, after the update that follows round t."""
        return t - self.delay


class Inbox(Struct):
    """Holds records back for a learner or a guard, and hands them over at each update."""

    _interface = ("begin", "post", "post_fakes", "deliver")
    _inlined: ClassVar[tuple[str, ...]] = ("rule",)

    def __init__(self, rule: Any, schedule: Schedule) -> None:
        self.rule = rule
        self.schedule = schedule

    def begin(self) -> None:
        """Act before round 1. Only the outermost inbox is asked."""

    def post(self, arm: int, reward: float, count: int) -> None:
        """Keep so many equal rewards, of the rounds that the schedule describes."""
        raise NotImplementedError

    def post_fakes(self, arm: int, reward: float, count: int) -> None:
        """Keep so many equal fakes, which travel with that round's reward."""
        self.post(arm, reward, count)

    def deliver(self, t: int) -> None:
        """Hand over the records that are due after round t."""
        raise NotImplementedError


class TotalsInbox(Inbox):
    """Keeps each arm's count and sum of rewards, which is all that most learners need."""

    def __init__(self, rule: Any, schedule: Schedule) -> None:
        super().__init__(rule, schedule)
        self.forgets = rule._forgets
        self.count = np.zeros((schedule.n_slots, rule.n_arms), np.int64)
        self.total = np.zeros(self.count.shape)

    def post(self, arm: int, reward: float, count: int) -> None:
        self.count[self.schedule.slot, arm] += count
        self.total[self.schedule.slot, arm] += count * reward

    def deliver(self, t: int) -> None:
        if self.forgets:
            self.rule._age(self.schedule.batch)
        slot = self.schedule.slot_of(t)
        for arm in range(self.count.shape[1]):
            if self.count[slot, arm] > 0:
                self.rule._absorb(arm, self.count[slot, arm], self.total[slot, arm])
                self.count[slot, arm], self.total[slot, arm] = 0, 0.0
