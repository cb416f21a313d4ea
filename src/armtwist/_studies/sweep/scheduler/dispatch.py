"""Cuts the missing trials into tasks of about the same duration, and stores what comes back.

A trial's result does not depend on how the work was cut, so the cutting is free to follow the clock.
"""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import zip_longest
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any, Protocol

from ..grid.study import Job
from ..store.writer import Store
from .plan import Plan
from .tasks import Outcome, Piece, Task, WorkerLost

_GLANCE_SECONDS = 0.05
#: Tasks begin short, so that short sweeps use every core to the end, and grow as the sweep goes on.
_MIN_TASK_SECONDS, _MAX_TASK_SECONDS, _TASK_SHARE = 0.2, 10.0, 0.01
#: These bound the memory of a task: its pieces, and the numbers in its rows.
_MAX_PIECES, _MAX_CELLS = 100, 200_000
_MAX_LOSSES = 3


class Workers(Protocol):
    def count(self) -> int: ...
    def submit(self, task: Task) -> Any: ...
    def outcomes(self, future: Any) -> list[Outcome]: ...
    def close(self) -> None: ...


class Dispatcher:
    def __init__(self, plan: Plan, workers: Workers, store: Store) -> None:
        self._plan = plan
        self._workers = workers
        self._store = store
        self._unseen = (Piece(job, trials) for job in plan.jobs() for trials in plan.missing(job))
        self._next: deque[Piece] = deque()
        #: The seconds that a trial last took, by kind of job.
        self._paces: dict[tuple[object, ...], float] = {}
        self._began = monotonic()
        self._work_done = 0.0
        self.played = 0
        self.failed: dict[str, dict[str, Any]] = {}

    def run(self, report: Callable[[float], None]) -> None:
        running: dict[Any, Task] = {}
        finished: SimpleQueue[Any] = SimpleQueue()
        work = self._plan.work.sum()
        while True:
            while len(running) < 2 * max(self._workers.count(), 1) and (task := self._cut_task()):
                future = self._workers.submit(task)
                running[future] = task
                future.add_done_callback(finished.put)
            if not running:
                return
            with suppress(Empty):
                future = finished.get(timeout=_GLANCE_SECONDS)
                self._collect(running.pop(future), future)
            self._store.flush_if_due()
            report(min(self._work_done / work, 1.0))

    def _cut_task(self) -> Task | None:
        seconds = min(max(_TASK_SHARE * (monotonic() - self._began), _MIN_TASK_SECONDS), _MAX_TASK_SECONDS)
        pieces: list[Piece] = []
        room = 1.0  # The share of the task's time or memory that is still free.
        while len(pieces) < _MAX_PIECES and (piece := self._take()):
            job, trials, losses = piece
            # A job of a new kind plays one trial first. What may have killed a worker goes trial by trial.
            pace = seconds if losses else self._paces.get(job.kind, seconds)
            per_trial = max(pace / seconds, (job.scenario.n_arms + 10) / _MAX_CELLS)
            count = min(max(int(room / per_trial), 0 if pieces else 1), len(trials))
            if count:
                pieces.append(Piece(job, trials[:count], losses))
                room -= count * per_trial
            if count < len(trials):
                self._next.appendleft(Piece(job, trials[count:], losses))
                break
        return Task(pieces, patience=10 * seconds) if pieces else None

    def _take(self) -> Piece | None:
        while piece := self._next.popleft() if self._next else next(self._unseen, None):
            if piece.job.columns["scenario"] not in self.failed:
                return piece
        return None

    def _collect(self, task: Task, future: Any) -> None:
        try:
            outcomes = self._workers.outcomes(future)
        except WorkerLost:
            for job, trials, losses in task.pieces:
                if losses + 1 < _MAX_LOSSES:
                    self._next.appendleft(Piece(job, trials, losses + 1))
                else:
                    self._fail(job, "Its worker process died each time: it crashed, or ran out of memory.")
            return
        for piece, outcome in zip_longest(task.pieces, outcomes):
            if outcome and outcome.failure:
                self._fail(piece.job, outcome.failure)
            elif outcome and outcome.rows:
                self._keep(piece.job, len(piece.trials), outcome.rows, outcome.seconds)
            else:
                self._paces.pop(piece.job.kind, None)
                self._next.appendleft(piece)

    def _keep(self, job: Job, trials: int, rows: str, seconds: float) -> None:
        self._store.add(job, rows)
        self._paces[job.kind] = seconds / trials
        self.played += trials
        missing = sum(map(len, self._plan.missing(job)))
        self._work_done += job.guess_seconds(missing) * trials / missing

    def _fail(self, job: Job, reason: str) -> None:
        options = {name: value for name, value in job.columns.items() if value is not None}
        del options["parameters"], options["digests"]
        self._store.add_failure(self.failed.setdefault(options["scenario"], {**options, "reason": reason}))
