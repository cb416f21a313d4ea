"""What a runner is asked to play, and what it keeps of a job while that is under way."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterable
from functools import cached_property
from math import inf
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from ..._base.arrays import Ints
from ..._base.errors import BadInput
from ..._base.parameters import PositiveCount, checked
from ..._engines import Records, choose_engine
from ..._engines.engine import STOP, TRIALS_DONE, new_counters
from ..._machine.compiled import refresh
from ..._scenario.scenario import Scenario
from ..forecast import Forecast, SkippingForecast
from ..result import Result
from ..workers import Worker, compiled_worker, python_worker

#: Four to a decade, and the same for every horizon, so that runs can be compared.
_CHECKPOINTS = [digits * 10**decade // 100 for decade in range(18) for digits in (100, 180, 320, 560)]
_Checkpoints = list[PositiveCount]


class Job(NamedTuple):
    """Some trials of one scenario, with the options of `simulate`."""

    scenario: Scenario
    #: By their numbers. All of the scenario's by default.
    trials: range | None = None
    #: An engine that draws many rounds at once cuts its spans at these, so they are part of what fixes its numbers.
    checkpoints: Iterable[int] | None = None
    engine: str = "auto"
    trace: bool = False
    #: Whether to keep the counts and totals that the learner ends with.
    tallies: bool = False
    #: Whether `choose_engine` gave the engine, so that it need not be checked again.
    is_chosen: bool = False


class Played(NamedTuple):
    """Trials that are done, or the failure that ended their job."""

    #: What the job was handed in with.
    label: Any
    trials: range
    outcome: Result | Exception


class OpenJob:
    """A job whose records are being filled."""

    def __init__(self, label: Any, job: Job) -> None:
        self.label = label
        self.scenario = scenario = job.scenario
        self.trials = job.trials or range(scenario.trials)
        self.engine = job.engine if job.is_chosen else choose_engine(scenario, job.engine, job.trace)
        self.is_python = self.engine == "python" or scenario.is_plain_python
        if self.is_python:  # Uncompiled rules still call their compiled helpers, here or in a worker process.
            for rule in (scenario.rewards, scenario.learner, *scenario.attacks, *scenario.guards):
                refresh(type(rule))
        try:
            self.records = Records(scenario, self.trials, _checkpoints(job), job.trace, job.tallies)
        except MemoryError:
            raise BadInput("There is not enough memory for the results. Use fewer trials.") from None
        self._opened_at = self.reported_at = monotonic()
        #: Trials that no thread has taken, and those that are done but not yet reported to the caller.
        self.waiting = deque([self.trials])
        self.unreported: list[range] = []
        self.unplayed = len(self.trials)
        #: How many threads hold trials of it, and how many processes have died while they did.
        self.holders = self.losses = 0
        #: The seconds that a trial last took.
        self.pace = inf
        self.can_be_sent = True
        self.is_stopped = False
        self._all_counters: list[Ints] = []

    @cached_property
    def kind(self) -> tuple[object, ...]:
        """What it shares with the jobs whose trials usually take about as long."""
        scenario = self.scenario
        sizes = (scenario.horizon, scenario.n_arms, scenario.batch)
        return self.engine, scenario.learner.name, scenario.attack.name, *(size.bit_length() for size in sizes)

    def new_worker(self) -> Worker:
        """Set the job up for one more thread."""
        counters = new_counters()
        self._all_counters.append(counters)
        counters[STOP] = self.is_stopped
        if self.engine == "python":
            return python_worker(self.scenario, self.records, counters)
        return compiled_worker(self.engine, self.scenario, self.records, counters)

    def as_job(self, trials: range) -> Job:
        """Some of its trials, for another process to play."""
        is_traced = len(self.records.trace) > 0 and trials.start == self.trials.start
        tallies = self.records.seen_counts.size > 0
        return Job(self.scenario, trials, self.records.checkpoints.tolist(), self.engine, is_traced, tallies)

    def copy_from(self, part: Records) -> None:
        self.records.copy_from(part)
        self._played_elsewhere[TRIALS_DONE] += len(part.cost)

    def stop(self) -> None:
        self.is_stopped = True
        self.waiting.clear()
        for counters in self._all_counters:
            counters[STOP] = 1

    def fraction_done(self) -> float:
        """Estimate the progress. It raises BadInput once it is clear that the job would never end."""
        return self._forecast.fraction_done(monotonic() - self._opened_at)

    def result(self, trials: range) -> Result:
        return Result(self.scenario, self.engine, self.records if trials == self.trials else self.records.part(trials))

    def leading_result(self) -> Result | None:
        """The result of the trials before the first that is not whole. Later ones would favour those that end soon."""
        is_whole = (self.records.rounds == self.scenario.horizon) | self.records.diverged
        leading = self.trials[: len(is_whole) if is_whole.all() else int(np.argmin(is_whole))]
        return self.result(leading) if leading else None

    @cached_property
    def _played_elsewhere(self) -> Ints:
        self._all_counters.append(counters := new_counters())
        return counters

    @cached_property
    def _forecast(self) -> Forecast:
        return (SkippingForecast if self.engine in ("leap", "stride") else Forecast)(
            self.scenario, len(self.trials), self._all_counters
        )


def play_here(job: Job) -> Result:
    """Play a job on the calling thread, with no progress, deadline or second core."""
    opened = OpenJob(None, job)
    opened.new_worker()(opened.trials)
    return opened.result(opened.trials)


def _checkpoints(job: Job) -> list[int]:
    scenario = job.scenario
    if job.checkpoints is None:
        wanted = _CHECKPOINTS[: bisect_left(_CHECKPOINTS, scenario.horizon)]
    else:
        wanted = [t for t in checked("checkpoints", job.checkpoints, _Checkpoints) if t < scenario.horizon]
    return sorted({*wanted, scenario.start - 1, scenario.horizon} - {0})
