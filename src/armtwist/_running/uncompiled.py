"""Plays a small job as plain Python, where that ends sooner than compiling its engine would."""

from contextlib import suppress
from time import process_time

import numpy as np

from .._engines.engine import new_counters
from .._engines.leap import Leap
from .._engines.step import Step
from .._machine.compiled import is_as_shipped, is_compiled, kernels_uncompiled
from .._machine.random import trial_key
from .result import Result
from .sharing import Job
from .sharing.job import OpenJob

#: The most that a job may take. It is less than compiling does, and is all that a wrong guess can waste.
_SECONDS = 2.0
#: The least that a round takes.
_ROUND_SECONDS = 2e-5
#: These give the same bits uncompiled. The others, and contexts, use vector arithmetic that rounds otherwise.
_ENGINES = {"step": Step, "leap": Leap}


def play_uncompiled(job: Job) -> Result | None:
    """The result that the compiled engine would give. None if that is at hand, or if the job proves too long."""
    scenario = job.scenario
    rules = (scenario.rewards, scenario.learner, *scenario.attacks)
    if scenario.is_plain_python or scenario.guards or scenario.rewards._contexts:
        return None
    if not all(is_as_shipped(type(rule)) for rule in rules):
        return None
    opened = OpenJob(None, job)
    if opened.engine not in _ENGINES:
        return None
    if opened.engine == "step" and scenario.horizon * len(opened.trials) * _ROUND_SECONDS > _SECONDS:
        return None
    # Python raises where compiled code goes on with an infinity. That, and any true failure, is left to the latter.
    with suppress(Exception), kernels_uncompiled(), np.errstate(all="ignore"):
        if not is_compiled(first := _started(opened, 0), "play_trials", first.calls):
            _play(opened)
            return opened.result(opened.trials)
    return None


def _started(job: OpenJob, trial: int) -> Step:
    key = np.array([trial_key(job.scenario.seed, trial)])
    return _ENGINES[job.engine](job.scenario, job.records, new_counters(), key)


def _play(job: OpenJob) -> None:
    """Raise TimeoutError once the trials fall behind the pace that they need, with a quarter of the time to spare."""

    def running() -> bool:
        if process_time() > deadline:
            raise TimeoutError
        return Step.running(engine)

    began = process_time()
    for number, trial in enumerate(job.trials, 1):
        deadline = began + _SECONDS * min(number / len(job.trials) + 0.25, 1)
        engine = _started(job, trial)
        vars(engine)["running"] = running
        engine.play_trial(trial)
