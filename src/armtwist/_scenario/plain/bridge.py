"""Lets the compiled `batch` engine call a plain Python learner's batch methods, once a batch."""

from collections import deque
from collections.abc import Callable

import numpy as np

from ..._base.arrays import Floats, Ints
from ..._machine.compiled import Struct
from ..._machine.compiled.callback import Callback
from ..._rules import Allocation, Allocator, Inbox, Schedule
from .batches import SAMPLED_PICKS, Batches

_OUTBOX_ROWS = 1024
# What the compiled side tells the Python side. LAST is also the answer, and FIRST is 0 if none is wanted.
_STARTED, _ROWS, _DELIVERED, _FIRST, _LAST = range(5)
#: The due round of a row that revises a count and a total, as all rows do under a window or a lag.
_REVISION = 0


class Bridge(Struct):
    """Records wait in an outbox, and the policy learns those that are due when it is next asked to allocate."""

    _kept = ("whole", "real")

    def __init__(self, start_trial: Callable[[], Batches], n_arms: int, batch: int) -> None:
        self.message = np.zeros(5, np.int64)
        #: A column for each record. Its arm, count, round and due round; and its reward and probability.
        self.whole = np.empty((4, _OUTBOX_ROWS), np.int64)
        self.real = np.empty((2, _OUTBOX_ROWS))
        self.p = np.zeros(n_arms)
        self.python = Callback(_PythonSide(start_trial, batch, self))

    def allocator(self, allocation: Allocation) -> Allocator:
        return Allocator(self, allocation)

    def inbox(self, schedule: Schedule) -> Inbox:
        return _Outbox(self, schedule)

    def _allocate(self, t: int, last: int, allocation: Allocation) -> int:
        self.message[_FIRST], self.message[_LAST] = t, last
        self.python.call()
        for arm in range(len(self.p)):
            allocation.p[arm] = self.p[arm]
        return int(self.message[_LAST])

    def _revise(self, arm: int, count: int, total: float, age: int) -> None:
        self.send(arm, total, count, 0, _REVISION)

    def _age(self, rounds: int) -> None:
        """A plain policy counts its own time."""

    def send(self, arm: int, reward: float, count: int, t: int, due: int) -> None:
        if self.message[_ROWS] == _OUTBOX_ROWS:
            self.message[_FIRST] = 0
            self.python.call()
        row, whole = self.message[_ROWS], self.whole
        whole[0, row], whole[1, row], whole[2, row], whole[3, row] = arm, count, t, due
        self.real[0, row], self.real[1, row] = reward, self.p[arm]
        self.message[_ROWS] += 1


class _Outbox(Inbox):
    def post(self, arm: int, reward: float, count: int) -> None:
        self.rule.send(arm, reward, count, self.schedule.round, self.schedule.due)

    def deliver(self, t: int) -> None:
        self.rule.message[_DELIVERED] = t


class _PythonSide:
    def __init__(self, start_trial: Callable[[], Batches], batch: int, bridge: Bridge) -> None:
        self.start_trial = start_trial
        self.batch = batch
        self.message, self.whole, self.real, self.p = bridge.message, bridge.whole, bridge.real, bridge.p
        #: For each coming update, its round and the parts of the outbox that it will bring.
        self.waiting: deque[tuple[int, list[tuple[Ints, Floats]]]] = deque()

    def __call__(self) -> None:
        started, rows, delivered, first, last = self.message.tolist()
        if not started:  # The engine has put the message back as it was, for a new trial.
            self.policy = self.start_trial()
            self.waiting.clear()
        if rows and self.whole[3, 0] == _REVISION:
            for row in range(rows):
                self.policy.revise(self.whole[0, row], self.whole[1, row], self.real[0, row])
        elif rows:
            self.queue(self.whole[:, :rows].copy(), self.real[:, :rows].copy())
        while self.waiting and self.waiting[0][0] <= delivered:
            self.teach(self.waiting.popleft()[1])
        if first:
            last = first if self.picks_singly(first) else last
            self.p[:] = self.policy.allocation(first, last)
        self.message[:] = True, 0, delivered, first, last

    def queue(self, whole: Ints, real: Floats) -> None:
        while whole.size:
            due = int(whole[3, 0])
            end = whole.shape[1] if whole[3, -1] == due else int(whole[3].searchsorted(due, "right"))
            if not (self.waiting and self.waiting[-1][0] == due):
                self.waiting.append((due, []))
            self.waiting[-1][1].append((whole[:, :end], real[:, :end]))
            whole, real = whole[:, end:], real[:, end:]

    def teach(self, parts: list[tuple[Ints, Floats]]) -> None:
        whole, real = parts[0] if len(parts) == 1 else map(np.hstack, zip(*parts, strict=True))
        self.policy.learn(whole[0], real[0], whole[1], real[1], whole[2])

    def picks_singly(self, t: int) -> bool:
        """Where sampling would save nothing, or would miss an opening pull of each arm."""
        sampled = "allocation" not in self.policy.methods
        return sampled and (t <= self.policy.n_arms or self.batch <= SAMPLED_PICKS)
