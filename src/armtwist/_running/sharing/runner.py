"""The runner, with which `simulate` and the studies play their scenarios."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from math import inf
from threading import get_ident
from time import monotonic
from typing import Annotated, Any, TypeVar, cast

from pydantic import Field

from ..._base.errors import BadInput
from ..._base.parameters import PositiveCount, checked
from ..._engines import choose_engine
from ..._scenario.scenario import Scenario
from ..own_policy import adopt_findings, findings_after_choosing
from ..result import Result
from .cluster import Cluster
from .dispatch import Dispatcher
from .executors import call_in_process, call_on_thread, call_on_threads
from .job import Job, Played
from .payloads import CannotSend, Packer
from .tasks import TaskQueue

Value = TypeVar("Value")

_Workers = Annotated[PositiveCount, Field(le=4096)]
#: How long after the deadline a trial may still end. A process that makes it need not be started again.
_GRACE_SECONDS = 0.3


class OutOfTime(Exception):
    """The deadline has passed."""

    def __init__(self, results: Iterable[Result | None] = ()) -> None:
        super().__init__()
        #: For each job, its trials up to the first that is not whole. None if there are none, or if it failed.
        self.results = list(results)


class Runner:
    """Plays jobs side by side. Nothing that a rule does, not even a hang, keeps it long past its deadline."""

    def __init__(
        self,
        workers: int | str | Cluster | None = None,
        deadline: float = inf,
        report: Callable[[float], None] = lambda fraction: None,
        isolate: bool = True,
    ) -> None:
        """
        Args:
            workers: A number of cores, all by default, or a cluster.
            deadline: By `time.monotonic`. It may be moved.
            report: Is called now and then with the fraction of the present call that is done. It may raise.
            isolate: Play plain Python in other processes only. Otherwise they join in once a run proves long.
        """
        self._deadline = deadline
        self._report = report
        self._workers = workers if isinstance(workers, Cluster) else worker_count(workers)
        self._isolate = isolate
        self._packer = Packer()
        #: By thread, the deadline of each task that `side_by_side` has under way.
        self._task_deadlines: dict[int, float] = {}
        self._is_abandoned = False

    @property
    def deadline(self) -> float:
        """A task of `side_by_side` begins with its caller's deadline, and moves only its own."""
        return -inf if self._is_abandoned else self._task_deadlines.get(get_ident(), self._deadline)

    @deadline.setter
    def deadline(self, deadline: float) -> None:
        if get_ident() in self._task_deadlines:
            self._task_deadlines[get_ident()] = deadline
        else:
            self._deadline = deadline

    def play(self, jobs: Iterable[Job]) -> list[Result]:
        """Play the jobs, and give their results in order. The first failure is raised."""
        return cast(list[Result], self._gather(list(jobs), tolerated=()))

    def attempt(self, jobs: Iterable[Job]) -> list[Result | BadInput]:
        """As `play`, but a job that is refused or fails does not stop the others."""
        return self._gather(list(jobs), tolerated=BadInput)

    def stream(self, jobs: Iterable[tuple[Any, Job]]) -> Generator[Played]:
        """Yield trials as they are done, in no order, for any number of labelled jobs. Close it when leaving early."""
        return self._results(self._dispatcher(jobs, in_parts=True), lambda trials_under_way: 0.0)

    def call(self, function: Callable[..., Value], *arguments: Any) -> Value:
        """Call anything else that runs a user's rule: in another process, unless it cannot be sent there."""
        self._poll()
        try:
            return call_in_process(self._packer.pack(function, *arguments), self._poll)
        except CannotSend:
            return call_on_thread(lambda: function(*arguments), self._poll)

    def share_out(self, work: Callable[[Iterator[Value]], None], parts: Iterable[Value]) -> None:
        """Have threads of this machine work through the parts. Each calls `work` once, with the parts that it takes."""
        waiting = deque(parts)
        try:
            call_on_threads(lambda: work(_taken(waiting)), min(self.cores, len(waiting)), self._poll)
        finally:
            waiting.clear()

    def side_by_side(self, tasks: Sequence[Callable[[], Value]]) -> list[Value]:
        """Call tasks that use this runner, two at a time, so that one's Python runs beside the other's compiled code.

        They share the cores. A failure is raised once both have ended. After Ctrl-C, the runner plays nothing more.
        """
        waiting, deadline, values = deque(enumerate(tasks)), self.deadline, {}
        failures: list[BaseException] = []

        def work() -> None:
            self._task_deadlines[get_ident()] = deadline
            try:
                for place, task in _taken(waiting):
                    values[place] = task()
            except BaseException as error:
                failures.append(error)
            finally:
                del self._task_deadlines[get_ident()]

        try:
            call_on_threads(work, 2, lambda: self._report(0.0))
        except BaseException:
            self._is_abandoned = True
            raise
        if failures:
            raise failures[0]
        return [values[place] for place in range(len(tasks))]

    @property
    def cores(self) -> int:
        """How many of this machine's cores a call that begins now may use."""
        cores = worker_count(None) if isinstance(self._workers, Cluster) else self._workers
        return max(cores // max(len(self._task_deadlines), 1), 1)

    def engine_for(self, scenario: Scenario, wanted: str = "auto") -> str:
        """As `choose_engine`, which may have to try a plain Python policy out."""
        self._try_policies([Job(scenario, engine=wanted)])
        return choose_engine(scenario, wanted)

    def _try_policies(self, jobs: list[Job]) -> None:
        """Try plain Python policies out in another process, so that choosing the engines here runs none of them."""
        plain = [job for job in jobs if job.scenario.is_plain_python] if self._isolate else []
        if choices := [(job.scenario, job.engine) for job in plain if job.scenario.batch > 1 or job.engine == "batch"]:
            for (scenario, _), findings in zip(choices, self.call(findings_after_choosing, choices), strict=True):
                adopt_findings(scenario, findings)

    def _dispatcher(self, jobs: Iterable[tuple[Any, Job]], in_parts: bool) -> Dispatcher:
        workers = self._workers if isinstance(self._workers, Cluster) else self.cores
        return Dispatcher(jobs, workers, self._isolate, self._packer, in_parts)

    def _gather(self, jobs: list[Job], tolerated: Any) -> list[Any]:
        outcomes: list[Any] = [None] * len(jobs)
        dispatcher, done = self._dispatcher(enumerate(jobs), in_parts=False), 0

        def fraction(trials_under_way: float) -> float:
            return (done + trials_under_way) / sum(len(job.trials or range(job.scenario.trials)) for job in jobs)

        try:
            self._try_policies(jobs)
            with closing(self._results(dispatcher, fraction)) as results:
                for place, trials, outcome in results:
                    if isinstance(outcome, Exception) and not isinstance(outcome, tolerated):
                        raise outcome
                    outcomes[place] = outcome
                    done += len(trials)
        except OutOfTime:
            raise OutOfTime(_whole_trials(outcomes, dispatcher.queue)) from None
        return outcomes

    def _results(self, dispatcher: Dispatcher, fraction: Callable[[float], float]) -> Generator[Played]:
        grace = 0.0
        try:
            self._check_time()
            yield from dispatcher.results(lambda: self._poll(fraction(dispatcher.queue.trials_under_way())))
        except OutOfTime:
            grace = _GRACE_SECONDS
            raise
        finally:
            dispatcher.stop(grace)

    def _poll(self, fraction: float = 0.0) -> None:
        self._check_time()
        self._report(fraction)

    def _check_time(self) -> None:
        if monotonic() > self.deadline:
            raise OutOfTime


def _taken(waiting: deque[Value]) -> Iterator[Value]:
    """What one of the threads that share the queue takes from it."""
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _whole_trials(outcomes: list[Any], queue: TaskQueue) -> list[Result | None]:
    """Collect what each job of a stopped run had finished."""
    while not queue.results.empty():
        if isinstance(item := queue.results.get(), Played):
            outcomes[item.label] = item.outcome
    for job in queue.open:
        outcomes[job.label] = job.leading_result()
    return [outcome if isinstance(outcome, Result) else None for outcome in outcomes]


def worker_count(workers: int | str | None) -> int:
    """Check a number of workers. By default it is that of the cores which this process may use."""
    if workers is not None:
        return checked("workers", workers, _Workers)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
