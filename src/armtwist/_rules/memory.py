"""What a rule holds under a window and a lag: the visits of its last updates, and the rewards that have come so far.

A visit counts at the update that delivers it, as unrewarded if its reward is late. The reward is added when it comes,
unless the visit has left the window by then. A rule learns of each change through `_revise`.
"""

from typing import Any, ClassVar

import numpy as np

from .._machine.compiled import Struct
from .delivery import Inbox, Schedule
from .history import History


class Memory(Struct):
    """Keeps each batch of the window, and the rewards that are on their way. Its size does not grow with the rounds."""

    _inlined: ClassVar[tuple[str, ...]] = ("rule",)

    def __init__(self, rule: Any, n_arms: int, schedule: Schedule, window: int, history: History | None) -> None:
        """The window is in batches, and 0 keeps all. The rule holds the history's last batches already."""
        self.rule = rule
        self.batch = schedule.batch
        #: The updates so far. The newest batch has the age 0.
        self.updates = 0
        self.count = np.zeros((window, n_arms), np.int64)
        self.total = np.zeros((window, n_arms))
        #: By the update that brings them, by how late they are, and by arm.
        self.late = np.zeros((schedule.lags, schedule.lags, n_arms))
        if window and history and history.batches:
            counts, totals = (each[::-1][:window] for each in history.batches)
            rows = -np.arange(len(counts)) % window
            self.count[rows], self.total[rows] = counts, totals

    def hold(self, arm: int, count: int, total: float, age: int) -> None:
        """Note what the rule has been given of the batch of this age, to take it back as the batch leaves."""
        if len(self.count):
            row = (self.updates - age) % len(self.count)
            self.count[row, arm] += count
            self.total[row, arm] += total

    def expect(self, arm: int, total: float, age: int, lateness: int) -> None:
        """Note rewards for the batch of this age, which come so many updates after its visits."""
        if not 0 < len(self.count) <= lateness:
            self.late[(self.updates - age + lateness) % len(self.late), lateness, arm] += total

    def advance(self) -> None:
        """Begin a new batch: the oldest leaves the window, and the rewards that are due come."""
        self.updates += 1
        window, late = len(self.count), self.late[self.updates % len(self.late)]
        for arm in range(late.shape[1]):
            if window and self.count[self.updates % window, arm] > 0:
                row = self.updates % window
                self.rule._revise(arm, -self.count[row, arm], -self.total[row, arm], window * self.batch)
                self.count[row, arm], self.total[row, arm] = 0, 0.0
            for age in range(1, len(late)):
                if late[age, arm] != 0:
                    self.rule._revise(arm, 0, late[age, arm], age * self.batch)
                    self.hold(arm, 0, late[age, arm], age)
                    late[age, arm] = 0.0


class MemoryInbox(Inbox):
    """Sums a learner's records by how late their rewards are, and revises it at each update."""

    def __init__(self, rule: Any, memory: Memory, schedule: Schedule, unrewarded: float) -> None:
        super().__init__(rule, schedule)
        self.memory = memory
        self.unrewarded = unrewarded
        self.count = np.zeros((schedule.n_slots, memory.late.shape[2]), np.int64)
        self.total = np.zeros((schedule.n_slots, *memory.late.shape[1:]))

    def post(self, arm: int, reward: float, count: int) -> None:
        slot, lateness, gain = self.schedule.slot, self.schedule.lateness, count * (reward - self.unrewarded)
        if self.schedule.past_age >= 0:
            self.memory.expect(arm, gain, self.schedule.past_age, lateness)
            return
        self.count[slot, arm] += count
        self.total[slot, 0, arm] += count * self.unrewarded if lateness else count * reward
        if lateness:
            self.total[slot, lateness, arm] += gain

    def deliver(self, t: int) -> None:
        self.rule._age(self.schedule.batch)
        self.memory.advance()
        count, total = self.count[self.schedule.slot_of(t)], self.total[self.schedule.slot_of(t)]
        for arm in range(len(count)):
            if count[arm] > 0:
                self.rule._revise(arm, count[arm], total[0, arm], 0)
                self.memory.hold(arm, count[arm], total[0, arm], 0)
                count[arm], total[0, arm] = 0, 0.0
                for lateness in range(1, len(total)):
                    self.memory.expect(arm, total[lateness, arm], 0, lateness)
                    total[lateness, arm] = 0.0
