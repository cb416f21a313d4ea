"""Cuts jobs into tasks as threads ask for them, and keeps count of what comes back."""

from collections.abc import Callable, Iterable
from math import ceil, inf
from queue import SimpleQueue
from threading import RLock
from time import monotonic
from typing import Any, NamedTuple

from ..._base.errors import BadInput
from .job import Job, OpenJob, Played

#: Tasks begin short, so that short runs use every core to the end, and grow as the run goes on.
_MIN_TASK_SECONDS, _MAX_TASK_SECONDS, _TASK_SHARE = 0.2, 10.0, 0.01
#: Work that takes less than this is not worth cutting.
_BRIEF_SECONDS = 0.002
#: These bound the memory of a task that is sent: its pieces, and the numbers in their records.
_MAX_PIECES, MAX_CELLS = 100, 200_000
#: A job fails when so many processes have died under it. Until it has shown that it can run, no more are risked.
_MAX_LOSSES, _PROBATION_SECONDS = 3, 10.0


class Piece(NamedTuple):
    job: OpenJob
    trials: range


class Backlog:
    """Threads share it. A job is opened when its turn comes, so there may be any number of them."""

    def __init__(self, jobs: Iterable[tuple[Any, Job]], in_parts: bool) -> None:
        """With `in_parts`, trials are told as they are done, and otherwise once their whole job is."""
        #: For the calling thread. An exception ends the run.
        self.news: SimpleQueue[Played | BaseException] = SimpleQueue()
        self.open: list[OpenJob] = []
        self.threads = 1
        self._jobs = iter(jobs)
        self._upcoming = next(self._jobs, None)
        self._in_parts = in_parts
        self._paces: dict[tuple[object, ...], float] = {}
        self._lock = RLock()
        self._began = monotonic()

    @property
    def task_seconds(self) -> float:
        return min(max(_TASK_SHARE * (monotonic() - self._began), _MIN_TASK_SECONDS), _MAX_TASK_SECONDS)

    def is_done(self) -> bool:
        """Whether all has been played, and the caller has heard of it."""
        with self._lock:
            return not self.open and not self._upcoming and self.news.empty()

    def openings(self) -> float:
        """How many more threads could find something to take."""
        return inf if self._upcoming else sum(map(self._openings_in, list(self.open)))

    def take(self, last: OpenJob | None, is_sent: Callable[[OpenJob], bool]) -> list[Piece]:
        """One piece to play here, or some to send away together. A thread keeps to its `last` job while it can."""
        with self._lock:
            if not (job := self._next_job(last)):
                return []
            if is_sent(job):
                return self._take_to_send(job, is_sent)
            return [self._cut(job, self._fitting(job.pace, self.task_seconds) if self._in_parts else inf)]

    def finish(self, piece: Piece, played: int, seconds: float) -> None:
        """The piece's first trials are played. The others are handed back."""
        job, trials = piece
        with self._lock:
            job.holders -= 1
            if job.is_stopped:
                return
            if played < len(trials):
                job.waiting.appendleft(trials[played:])
                self._paces.pop(job.kind, None)
            if played:
                job.pace = max(seconds / played, 1e-9)
                if job.is_sent:
                    self._paces[job.kind] = job.pace
                job.unplayed -= played
                job.untold.append(trials[:played])
            if not job.unplayed or (self._in_parts and monotonic() > job.told_at + _MIN_TASK_SECONDS):
                self._tell(job)

    def lose(self, piece: Piece, error: BadInput) -> None:
        """The process that held it has died, which may be the fault of another piece of its task."""
        with self._lock:
            piece.job.losses += 1
            self.finish(piece, 0, 0.0)
            if piece.job.losses >= _MAX_LOSSES:
                self.fail(piece.job, error)

    def fail(self, job: OpenJob, error: Exception) -> None:
        if isinstance(error, MemoryError):
            error = BadInput("There is not enough memory. Use fewer workers, or a smaller batch or delay.")
        with self._lock:
            if job in self.open and not job.is_stopped:
                job.stop()
                self.news.put(Played(job.label, job.trials, error))
                self.open.remove(job)

    def trials_under_way(self) -> float:
        """How much of the open jobs is done, in trials. A job that proves to be endless fails here."""
        trials = 0.0
        for job in list(self.open):
            try:
                trials += job.fraction_done() * len(job.trials)
            except BadInput as refusal:
                self.fail(job, refusal)
        return trials

    def stop(self) -> None:
        """The open jobs stay, for what they hold."""
        with self._lock:
            self._upcoming = None
            for job in self.open:
                job.stop()

    def _next_job(self, last: OpenJob | None) -> OpenJob | None:
        """A new job before a share of another thread's, since each thread must set up each job that it plays."""
        for job in (last, *(job for job in self.open if not job.holders)):
            if job and self._openings_in(job):
                return job
        while self._upcoming:
            label, given = self._upcoming
            self._upcoming = next(self._jobs, None)
            try:
                self.open.append(OpenJob(label, given))
                return self.open[-1]
            except BadInput as error:
                self.news.put(Played(label, range(0), error))
        return max(filter(self._openings_in, self.open), key=lambda job: job.unplayed, default=None)

    def _openings_in(self, job: OpenJob) -> int:
        waiting = 0 if job.is_stopped else sum(map(len, list(job.waiting)))
        is_new = job.is_sent and job.pace is None and monotonic() < job.opened_at + _PROBATION_SECONDS
        return max(min(waiting, _MAX_LOSSES - job.losses - job.holders), 0) if is_new or job.losses else waiting

    def _take_to_send(self, job: OpenJob | None, is_sent: Callable[[OpenJob], bool]) -> list[Piece]:
        pieces: list[Piece] = []
        seconds, cells = self.task_seconds, MAX_CELLS
        while job and is_sent(job):
            pace, width = job.pace or self._paces.get(job.kind), job.scenario.n_arms + 10
            if pieces and (job.losses or not pace or pace > seconds or width > cells):
                break
            job.is_sent = True
            pieces.append(piece := self._cut(job, min(self._fitting(pace, seconds), cells // width or 1)))
            if job.losses or job.waiting or not pace or not self._upcoming or len(pieces) == _MAX_PIECES:
                break
            seconds, cells = seconds - pace * len(piece.trials), cells - width * len(piece.trials)
            job = self._next_job(None)
        return pieces

    @staticmethod
    def _fitting(pace: float | None, seconds: float) -> int:
        """A job of unknown pace plays one trial first."""
        return max(int(seconds / pace), 1) if pace else 1

    def _cut(self, job: OpenJob, most: float) -> Piece:
        """Long pieces at first, for little overhead, and short ones at the end, so that all threads finish together."""
        trials = job.waiting.popleft()
        is_brief = job.pace and job.pace * len(trials) < _BRIEF_SECONDS
        is_whole = self.threads == 1 or is_brief or (self._upcoming and most < inf)
        count = int(min(most, len(trials) if is_whole else ceil(len(trials) / (4 * self.threads))))
        if count < len(trials):
            job.waiting.appendleft(trials[count:])
        job.holders += 1
        return Piece(job, trials[:count])

    def _tell(self, job: OpenJob) -> None:
        for trials in _joined(job.untold):
            self.news.put(Played(job.label, trials, job.result(trials)))
        job.untold, job.told_at = [], monotonic()
        if not job.unplayed:
            self.open.remove(job)


def _joined(ranges: list[range]) -> list[range]:
    joined: list[range] = []
    for trials in sorted(ranges, key=lambda trials: trials.start):
        start = joined.pop().start if joined and joined[-1].stop == trials.start else trials.start
        joined.append(range(start, trials.stop))
    return joined
