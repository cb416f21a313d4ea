"""What an audit does only for plain Python: it checks that a seed repeats, and looks for a built-in that is alike."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..._running.sharing import OutOfTime
from ..._running.simulate import run
from ..._running.stand_in import StandIn, closest_built_in
from ..._scenario.plain import PlainLearner
from ..._scenario.scenario import Scenario
from .timekeeper import Timekeeper, shortened

_TRACED_ROUNDS = 100
_MAX_SECONDS_TO_MATCH = 30


def is_repeatable(timekeeper: Timekeeper, scenario: Scenario) -> bool:
    """Whether a short run comes out the same twice. Only plain Python can fail to."""
    if scenario.is_plain_python:
        with suppress(OutOfTime):
            return bool(timekeeper.runner.call(_repeats, scenario))
    return True


def _repeats(scenario: Scenario) -> bool:
    short = replace(shortened(scenario, min(scenario.horizon, scenario.n_arms + _TRACED_ROUNDS)), batch=1, delay=0)
    once, again = (np.array(run(short, trace=True, workers=1).trace) for _ in range(2))
    return np.array_equal(once, again)


def stand_in_for(timekeeper: Timekeeper, scenario: Scenario, share: float) -> StandIn | None:
    """It takes at most this share of the time left."""
    if isinstance(scenario.learner, PlainLearner):
        with suppress(OutOfTime):
            return timekeeper.runner.call(
                _closest, scenario, min(share * timekeeper.seconds_left, _MAX_SECONDS_TO_MATCH)
            )
    return None


def _closest(scenario: Scenario, seconds: float) -> StandIn | None:
    return closest_built_in(scenario, seconds=seconds)
