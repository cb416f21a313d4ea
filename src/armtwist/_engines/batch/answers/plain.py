"""A plain Python learner, whose batch methods the compiled engine calls back once a batch."""

from collections import deque
from typing import Any

import numpy as np

from ...._base.arrays import Floats, Ints
from ...._machine.compiled.callback import Callback
from ...._scenario.plain import PlainLearner
from ...._scenario.plain.batches import SAMPLED_PICKS
from ...._scenario.scenario import Scenario
from ..questions import Batched, Table, answers

_OUTBOX_ROWS = 1024
# What the compiled side tells the Python side. LAST is also the answer, and FIRST is 0 if none is wanted.
_STARTED, _ROWS, _DELIVERED, _FIRST, _LAST = range(5)


@answers(PlainLearner)
class Delegated(Batched):
    """Records wait in an outbox, and the policy learns those that are due when it is next asked to allocate."""

    needs_values = True
    _kept = ("whole", "real")

    def __init__(self, rule: PlainLearner, table: Table) -> None:
        self.schedule = table.schedule
        self.allocation = table.allocation
        self.message = np.zeros(5, np.int64)
        #: A column for each record. Its arm, count, round and due round; and its reward and probability.
        self.whole = np.empty((4, _OUTBOX_ROWS), np.int64)
        self.real = np.empty((2, _OUTBOX_ROWS))
        self.python = Callback(_PythonSide(rule, table, self.message, self.whole, self.real))

    def allocate(self, t: int, last: int) -> int:
        self.message[_FIRST], self.message[_LAST] = t, last
        self.python.call()
        return int(self.message[_LAST])

    def post(self, arm: int, reward: float, count: int) -> None:
        if count == 0:
            return
        if self.message[_ROWS] == _OUTBOX_ROWS:
            self.message[_FIRST] = 0
            self.python.call()
        row, whole = self.message[_ROWS], self.whole
        whole[0, row], whole[1, row], whole[2, row], whole[3, row] = arm, count, self.schedule.first, self.schedule.due
        self.real[0, row], self.real[1, row] = reward, self.allocation.chances[arm]
        self.message[_ROWS] += 1

    def deliver(self, t: int) -> None:
        self.message[_DELIVERED] = t


class _PythonSide:
    def __init__(self, learner: PlainLearner, table: Table, message: Ints, whole: Ints, real: Floats) -> None:
        self.learner = learner
        self.table = table
        self.message, self.whole, self.real = message, whole, real
        #: For each coming update, its round and the parts of the outbox that it will bring.
        self.waiting: deque[tuple[int, list[tuple[Ints, Floats]]]] = deque()

    def __call__(self) -> None:
        started, rows, delivered, first, last = self.message.tolist()
        if not started:  # The engine has put the message back as it was, for a new trial.
            self.policy = self.learner._anew(self.table.key)._batches
            self.waiting.clear()
        if rows:
            self.queue(self.whole[:, :rows].copy(), self.real[:, :rows].copy())
        while self.waiting and self.waiting[0][0] <= delivered:
            self.teach(self.waiting.popleft()[1])
        if first:
            last = first if self.picks_singly(first) else last
            self.table.allocation.chances[:] = self.policy.allocation(first, last)
        self.message[:] = True, 0, delivered, first, last

    def queue(self, whole: Ints, real: Floats) -> None:
        while whole.size:
            due = int(whole[3, 0])
            end = whole.shape[1] if whole[3, -1] == due else int(whole[3].searchsorted(due, "right"))
            if not (self.waiting and self.waiting[-1][0] == due):
                self.waiting.append((due, []))
            self.waiting[-1][1].append((whole[:, :end], real[:, :end]))
            whole, real = whole[:, end:], real[:, end:]

    def teach(self, parts: list[Any]) -> None:
        whole, real = parts[0] if len(parts) == 1 else map(np.hstack, zip(*parts, strict=True))
        self.policy.learn(whole[0], real[0], whole[1], real[1], whole[2])

    def picks_singly(self, t: int) -> bool:
        """Where sampling would save nothing, or would miss an opening pull of each arm."""
        sampled = "allocation" not in self.policy.methods
        return sampled and (t <= self.policy.n_arms or self.table.schedule.batch <= SAMPLED_PICKS)


def is_sampled(scenario: Scenario) -> bool:
    """Whether a batch is drawn from the shares among some picks, and not from the policy's true allocation."""
    plain = isinstance(scenario.learner, PlainLearner)
    return plain and scenario.batch > SAMPLED_PICKS and "allocation" not in scenario.learner._checked(scenario).methods
