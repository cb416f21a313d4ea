"""The threads of one run. Each takes tasks from the backlog until none is left, and plays them or sends them away."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from math import inf
from queue import Empty
from threading import Lock
from time import monotonic, sleep
from typing import NamedTuple

from ..workers import Worker
from . import processes, threads
from .backlog import Backlog, Piece
from .cluster import Cluster
from .findings import adopt
from .job import OpenJob, Played
from .parcels import CannotTravel, Packer
from .tasks import Outcome, play_for

#: A run that is over by then needs one thread, and one that needs processes to use more cores starts none.
_SECONDS_BEFORE_THREADS, _SECONDS_BEFORE_PROCESSES = 0.002, 1.0
#: A process hands back what it has not begun when a task takes so many times longer than was planned.
_PATIENCE = 5
_MAX_THREADS = 4096


class Places(NamedTuple):
    """Where tasks are played."""

    workers: int | Cluster
    #: Whether plain Python always plays in other processes, where it can hang or crash and do no harm.
    isolate: bool
    packer: Packer


class _Unwanted(Exception):
    """The run has ended, or the jobs of a task have failed."""


class Dispatch:
    def __init__(self, backlog: Backlog, places: Places) -> None:
        self._backlog = backlog
        self._places = places
        self._began = monotonic()
        #: An entry for each thread at work, which says whether it plays plain Python here.
        self._working: list[bool] = []
        #: Threads gain nothing by playing Python side by side, and users' rules may not be safe for it.
        self._playing_python = Lock()
        self._abandoned_at = inf

    def news(self, glance: Callable[[], None]) -> Iterator[Played]:
        """All that is played. `glance` is called every so often, and may raise to end the run."""
        backlog, next_glance = self._backlog, self._began + threads.GLANCE_SECONDS
        while not backlog.is_done():
            seconds = monotonic() - self._began
            self._hire(seconds)
            try:
                is_early = seconds < _SECONDS_BEFORE_THREADS and backlog.threads > 1
                item = backlog.news.get(timeout=_SECONDS_BEFORE_THREADS if is_early else threads.GLANCE_SECONDS)
            except Empty:
                item = None
            if isinstance(item, BaseException):
                raise item
            if item is not None:
                yield item
            if monotonic() > next_glance:
                glance()
                next_glance = monotonic() + threads.GLANCE_SECONDS

    def stop(self, grace: float) -> None:
        """Threads get so many seconds to leave off. Then their processes are killed, and they are left behind."""
        self._abandoned_at = monotonic() + grace
        self._backlog.stop()
        while self._working and monotonic() < self._abandoned_at:
            sleep(0.002)

    def _hire(self, seconds: float) -> None:
        backlog, workers = self._backlog, self._places.workers
        # Two threads for each core of a cluster keep it busy while results travel.
        backlog.threads = min(2 * max(workers.cores(), 1), _MAX_THREADS) if isinstance(workers, Cluster) else workers
        wanted = (backlog.threads if seconds > self._seconds_before_all() else 1) - len(self._working)
        for _ in range(int(min(wanted, backlog.openings())) if wanted > 0 else 0):
            self._working.append(keeps_python := not self._places.isolate and True not in self._working)
            threads.start(partial(self._work, keeps_python))

    def _seconds_before_all(self) -> float:
        if self._places.isolate or any(not job.is_python for job in list(self._backlog.open)):
            return _SECONDS_BEFORE_THREADS
        return threads.GLANCE_SECONDS if processes.any_idle() else _SECONDS_BEFORE_PROCESSES

    def _work(self, keeps_python: bool) -> None:
        is_sent = partial(self._is_sent, keeps_python)
        last: OpenJob | None = None
        workers: dict[OpenJob, Worker] = {}
        try:
            self._start_process_early(is_sent)
            while task := self._backlog.take(last, is_sent):
                last = task[-1].job
                if is_sent(last):
                    self._send(task)
                else:
                    self._play(task[0], workers)
                while self._backlog.news.qsize() > 8 * self._backlog.threads and self._abandoned_at == inf:
                    sleep(0.002)  # The caller is the slower, and results must not pile up.
        except _Unwanted:
            pass
        except BaseException as error:
            self._backlog.news.put(error)
        finally:
            self._working.remove(keeps_python)

    def _is_sent(self, keeps_python: bool, job: OpenJob) -> bool:
        return isinstance(self._places.workers, Cluster) or (job.is_python and job.can_travel and not keeps_python)

    def _start_process_early(self, is_sent: Callable[[OpenJob], bool]) -> None:
        """Beside a thread that is already playing, take no trial until the process is ready: it may not be needed."""
        if not self._places.isolate and (job := next(filter(is_sent, list(self._backlog.open)), None)):
            processes.call(self._places.packer.pack(bool, job.scenario), lambda: None)

    def _play(self, piece: Piece, workers: dict[OpenJob, Worker]) -> None:
        job, trials = piece
        try:
            if job not in workers:
                workers.clear()
                workers[job] = job.new_worker()
            with self._playing_python if job.is_python else nullcontext():
                began = monotonic()
                workers[job](trials)
        except Exception as error:
            self._backlog.fail(job, error)
        else:
            self._backlog.finish(piece, len(trials), monotonic() - began)

    def _send(self, task: list[Piece]) -> None:
        backlog, (workers, isolate, packer) = self._backlog, self._places

        def watch() -> None:
            all_failed = self._abandoned_at == inf and all(job.is_stopped for job, _ in task)
            if all_failed or monotonic() > self._abandoned_at:
                raise _Unwanted

        try:
            jobs = [job.as_job(trials) for job, trials in task]
            parcel = packer.pack(play_for, jobs, _PATIENCE * backlog.task_seconds)
            outcomes = workers.call(parcel) if isinstance(workers, Cluster) else processes.call(parcel, watch)
        except processes.WorkerLost as error:
            if not isolate:  # To hand the piece back could bring the crash to this process.
                raise
            for piece in task:
                backlog.lose(piece, error)
            return
        except CannotTravel:
            if isinstance(workers, Cluster) or not isolate:
                raise
            outcomes = [Outcome(None)] * len(task)
            for job, _ in task:
                job.can_travel = False
        for piece, (records, seconds, failure, findings) in zip(task, outcomes, strict=True):
            if failure:
                backlog.fail(piece.job, failure)
            elif records:
                adopt(piece.job.scenario, findings or [])
                piece.job.copy_from(records)
            backlog.finish(piece, len(records.cost) if records else 0, seconds)
