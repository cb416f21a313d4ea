"""What `simulate` and the studies play their scenarios with."""

import os
from collections.abc import Callable, Generator, Iterable
from math import inf
from time import monotonic
from typing import Annotated, Any, TypeVar, cast

from pydantic import Field

from ..._base.errors import BadInput
from ..._base.parameters import PositiveCount, checked
from ..._engines import choose_engine
from ..._scenario.scenario import Scenario
from ..result import Result
from . import processes, threads
from .backlog import Backlog
from .cluster import Cluster
from .dispatch import Dispatch, Places
from .findings import adopt, after_choosing_engines
from .job import Job, Played
from .parcels import CannotTravel, Packer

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
        self.deadline = deadline
        self._report = report
        self._places = Places(workers if isinstance(workers, Cluster) else worker_count(workers), isolate, Packer())

    def play(self, jobs: Iterable[Job]) -> list[Result]:
        """In the order of the jobs. The first failure is raised."""
        return cast(list[Result], self._gather(list(jobs), tolerated=()))

    def attempt(self, jobs: Iterable[Job]) -> list[Result | BadInput]:
        """As `play`, but a job that is refused or fails does not stop the others."""
        return self._gather(list(jobs), tolerated=BadInput)

    def stream(self, jobs: Iterable[tuple[Any, Job]]) -> Generator[Played]:
        """Trials as they are done, in no order, for any number of labelled jobs. Close it when leaving early."""
        return self._news(Backlog(jobs, in_parts=True), lambda trials_under_way: 0.0)

    def call(self, function: Callable[..., Value], *arguments: Any) -> Value:
        """Anything else that runs a user's rule. It is called in another process, unless it cannot be sent there."""
        self._glance(0.0)
        try:
            return processes.call(self._places.packer.pack(function, *arguments), lambda: self._glance(0.0))
        except CannotTravel:
            return threads.watched(lambda: function(*arguments), lambda: self._glance(0.0))

    def engine_for(self, scenario: Scenario, wanted: str = "auto") -> str:
        """As `choose_engine`, which may have to try a plain Python policy out."""
        self._try_policies([Job(scenario, engine=wanted)])
        return choose_engine(scenario, wanted)

    def _try_policies(self, jobs: list[Job]) -> None:
        """In another process, so that choosing the engines here runs none of them."""
        plain = (job for job in jobs if self._places.isolate and job.scenario.is_plain_python)
        if wishes := [(job.scenario, job.engine) for job in plain if job.scenario.batch > 1 or job.engine == "batch"]:
            for (scenario, _), findings in zip(wishes, self.call(after_choosing_engines, wishes), strict=True):
                adopt(scenario, findings)

    def _gather(self, jobs: list[Job], tolerated: Any) -> list[Any]:
        outcomes: list[Any] = [None] * len(jobs)
        backlog, done = Backlog(enumerate(jobs), in_parts=False), 0

        def fraction(trials_under_way: float) -> float:
            return (done + trials_under_way) / sum(len(job.trials or range(job.scenario.trials)) for job in jobs)

        news = self._news(backlog, fraction)
        try:
            self._try_policies(jobs)
            for place, trials, outcome in news:
                if isinstance(outcome, Exception) and not isinstance(outcome, tolerated):
                    raise outcome
                outcomes[place] = outcome
                done += len(trials)
        except OutOfTime:
            raise OutOfTime(_salvaged(outcomes, backlog)) from None
        finally:
            news.close()
        return outcomes

    def _news(self, backlog: Backlog, fraction: Callable[[float], float]) -> Generator[Played]:
        dispatch, grace = Dispatch(backlog, self._places), 0.0
        try:
            self._check_time()
            yield from dispatch.news(lambda: self._glance(fraction(backlog.trials_under_way())))
        except OutOfTime:
            grace = _GRACE_SECONDS
            raise
        finally:
            dispatch.stop(grace)

    def _glance(self, fraction: float) -> None:
        self._check_time()
        self._report(fraction)

    def _check_time(self) -> None:
        if monotonic() > self.deadline:
            raise OutOfTime


def _salvaged(outcomes: list[Any], backlog: Backlog) -> list[Result | None]:
    while not backlog.news.empty():
        if isinstance(item := backlog.news.get(), Played):
            outcomes[item.label] = item.outcome
    for job in backlog.open:
        outcomes[job.label] = job.leading_result()
    return [outcome if isinstance(outcome, Result) else None for outcome in outcomes]


def worker_count(workers: int | str | None) -> int:
    if workers is not None:
        return checked("workers", workers, _Workers)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
