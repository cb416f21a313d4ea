"""How long a plan will take, from a short run of a few of its scenarios."""

from time import monotonic

from ...._base.errors import BadInput
from ...._running.sharing import Runner
from ..grid.point import Point
from .plan import Plan

_SAMPLE_SIZE = 15
_SECONDS_EACH = 0.2
#: A leap that has shown no progress by then is compiling, or will be refused.
_MAX_SECONDS_EACH = 60.0


class _Timed(Exception):
    """Ends a run, with the seconds that all of it would take."""


def estimate_seconds(plan: Plan, workers: int) -> float | None:
    """The plan's guess, corrected by how far off it is on a sample. None if the whole sample fails."""
    if not plan.new_trials:
        return 0.0
    ratios = []
    for point, steps in plan.sample(_SAMPLE_SIZE):
        missing = sum(map(len, plan.missing(point)))
        trials = min(missing, point.most_trials_at_once)
        try:
            seconds = _seconds_for(point, trials) * missing / trials
        except BadInput:
            continue
        ratios += [seconds / point.guess_seconds(missing)] * steps
    return float(plan.work.sum()) * sum(ratios) / len(ratios) / min(workers, plan.new_trials) if ratios else None


def _seconds_for(point: Point, trials: int) -> float:
    """The faster of two runs, as the first may compile."""
    return min(_time(point, trials), _time(point, trials))


def _time(point: Point, trials: int) -> float:
    began = monotonic()

    def watch(fraction: float) -> None:
        seconds = monotonic() - began
        if seconds > (_SECONDS_EACH if fraction else _MAX_SECONDS_EACH):
            raise _Timed(seconds / (fraction or 1 / trials))

    try:
        Runner(1, report=watch, isolate=False).play([point.job(range(trials))])
    except _Timed as timed:
        return timed.args[0]
    return monotonic() - began
