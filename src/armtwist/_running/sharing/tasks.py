"""A task, in the process that it was sent to."""

from time import monotonic
from typing import NamedTuple

from ..._engines import Records
from . import threads
from .findings import Findings, findings_of
from .job import Job, OpenJob
from .serving import portable


class Outcome(NamedTuple):
    """What came of one job: its first trials, if any were begun, or a failure."""

    records: Records | None
    seconds: float = 0.0
    failure: Exception | None = None
    findings: Findings | None = None


def play_for(jobs: list[Job], seconds: float) -> list[Outcome]:
    """Trials that are not begun in time are left, for the sender to cut smaller. The first is always played."""
    closing_time = monotonic() + seconds
    return [
        _outcome(job, closing_time) if not place or monotonic() < closing_time else Outcome(None)
        for place, job in enumerate(jobs)
    ]


def _outcome(given: Job, closing_time: float) -> Outcome:
    job = OpenJob(None, given)
    try:
        return threads.watched(lambda: _play_until(job, closing_time), job.fraction_done)
    except Exception as error:
        job.stop()
        return Outcome(None, failure=portable(error))


def _play_until(job: OpenJob, closing_time: float) -> Outcome:
    worker, played = job.new_worker(), 0
    began = monotonic()
    while (trials := job.trials[played : 2 * played + 1]) and (not played or monotonic() < closing_time):
        worker(trials)
        played += len(trials)
    return Outcome(job.records.part(job.trials[:played]), monotonic() - began, findings=findings_of(job.scenario))
