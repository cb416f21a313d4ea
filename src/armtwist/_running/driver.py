"""Shares trials among worker threads, while the calling thread stays free for progress and Ctrl-C."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing import active_children
from threading import Event, Lock, Thread
from time import monotonic

from .._base.arrays import Ints
from .._base.errors import BadInput
from .._engines.engine import STOP, new_counters
from .._engines.records import Records
from .._scenario.scenario import Scenario
from .forecast import Forecast, LeapForecast
from .workers import Worker, compiled_worker, process_pool, python_worker, remote_worker

_GLANCE_SECONDS = 0.05
#: Plain Python needs processes to use more cores. They are slow to start, so a short run starts none.
_SECONDS_BEFORE_PROCESSES = 1.0


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Threads:
    """Threads that take ranges of trials until none is left."""

    def __init__(self, trials: range, workers: int) -> None:
        self.ranges = _shrinking_ranges(trials, workers)
        self.unplayed = len(trials)
        self.lock = Lock()
        self.finished = Event()
        self.failure: BaseException | None = None
        self.all_counters: list[Ints] = []

    def hire(self, make_worker: Callable[[Ints], Worker]) -> None:
        self.all_counters.append(new_counters())
        Thread(target=self.work, args=(make_worker, self.all_counters[-1]), daemon=True).start()

    def work(self, make_worker: Callable[[Ints], Worker], counters: Ints) -> None:
        try:
            worker, played = make_worker(counters), 0
            while trials := self.take(played):
                worker(trials)
                played = len(trials)
        except BaseException as failure:
            self.failure = self.failure or failure
            self.finished.set()

    def take(self, played: int) -> range | None:
        with self.lock:
            self.unplayed -= played
            if not self.unplayed:
                self.finished.set()
            return None if self.finished.is_set() else next(self.ranges, None)

    def dismiss(self) -> None:
        self.finished.set()
        for counters in self.all_counters:
            counters[STOP] = 1


def _shrinking_ranges(trials: range, workers: int) -> Iterator[range]:
    """Long at first, for little overhead, and short at the end, so that all finish together."""
    while trials:
        size = len(trials) if workers == 1 else -(-len(trials) // (4 * workers))
        yield trials[:size]
        trials = trials[size:]


def play(scenario: Scenario, engine: str, records: Records, workers: int, report: Callable[[float], None]) -> None:
    """Fill the records, reporting the fraction done now and then."""
    trials = range(records.first_trial, records.first_trial + len(records.cost))
    workers = min(workers, len(trials))
    threads, pool, began = _Threads(trials, workers), None, monotonic()
    forecast = (LeapForecast if engine == "leap" else Forecast)(scenario, len(trials), threads.all_counters)
    try:
        if engine == "python":
            if workers > 1:
                import loky  # noqa: F401  # Importing is slow once a thread competes for the interpreter.
            threads.hire(partial(python_worker, scenario, records))
        for _ in range(0 if engine == "python" else workers):
            threads.hire(partial(compiled_worker, engine, scenario, records))
        while not threads.finished.wait(_GLANCE_SECONDS):
            seconds = monotonic() - began
            report(forecast.fraction_done(seconds))
            if len(threads.all_counters) < workers and (seconds > _SECONDS_BEFORE_PROCESSES or active_children()):
                pool = process_pool(workers - 1)
                for _ in range(workers - 1):
                    threads.hire(partial(remote_worker, pool, scenario, records))
        if isinstance(threads.failure, MemoryError):
            raise BadInput("There is not enough memory. Use fewer workers, or a smaller batch or delay.")
        if threads.failure:
            raise threads.failure
    finally:
        threads.dismiss()
        if pool and threads.unplayed:
            pool.shutdown(kill_workers=True)
