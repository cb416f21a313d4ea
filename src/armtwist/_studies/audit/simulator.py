"""Plays an audit's simulations. Each call raises `OutOfTime` once the audit's time is up."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..._machine.compiled import is_as_shipped
from ..._running.result import Result
from ..._running.sharing import OutOfTime
from ..._running.simulate import run
from ..._running.stand_in import StandIn, closest_built_in
from ..._scenario.plain import PlainLearner
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from ...theory._floor import Floor, Prover
from ...theory._proofs.race import Limit
from ..planner import SECONDS_TO_SET_UP, Effort, Planner, shortened
from ..search.scoring import Goal
from ..search.strongest import Found, strongest

Value = TypeVar("Value")

_WINDOWS = 50
_TRACED_ROUNDS = 100
_MAX_SECONDS_TO_MATCH = 30


class Simulator:
    def __init__(self, planner: Planner) -> None:
        self._planner, self._clock = planner, planner.clock
        self._clean_runs: dict[tuple[object, ...], Result] = {}
        self._provers: dict[tuple[object, ...], Prover] = {}
        self._floors: dict[tuple[object, ...], Floor] = {}
        #: The learners for which an attack got under a floor, so that none of their floors is trusted.
        self.beaten: set[object] = set()

    def play(self, scenario: Scenario, trials: range, checkpoints: Iterable[int] | None = None) -> Result:
        return self._planner.play(scenario, trials, checkpoints)

    def play_each(self, scenarios: Iterable[Scenario], trials: range) -> list[Result]:
        """Play a few trials of many scenarios in one call, which saves most of what it takes to set up each."""
        return self._clock.play([self._planner.job(each, trials) for each in scenarios])

    def is_worth_a_run(self, scenario: Scenario, trials: range) -> bool:
        """Whether these trials take far longer than to set up a run for them."""
        return scenario.is_plain_python or len(trials) * self._planner.modelled(scenario) > 4 * SECONDS_TO_SET_UP

    def side_by_side(self, scenario: Scenario, tasks: Sequence[Callable[[], Value]]) -> list[Value]:
        """Call tasks that do not depend on each other. They go in turn on one core, or with any rule of a user's."""
        rules = (scenario.rewards, scenario.learner, *scenario.attacks, *scenario.guards)
        is_built_in = not scenario.is_plain_python and all(is_as_shipped(type(rule)) for rule in rules)
        if len(tasks) > 1 and self._clock.runner.cores > 1 and is_built_in:
            return self._clock.runner.side_by_side(tasks)
        return [task() for task in tasks]

    def clean(self, scenario: Scenario, trials: int, first: int = 0) -> Result:
        """The run with no attack, with curves over even windows of whole batches. It is played once."""
        numbers = range(first, first + trials)
        key = (*_policy_and_rounds(scenario), scenario.target, numbers)
        if key not in self._clean_runs:
            window = max(scenario.horizon // (_WINDOWS * scenario.batch), 1) * scenario.batch
            self._clean_runs[key] = self.play(scenario, numbers, range(window, scenario.horizon - window + 1, window))
        return self._clean_runs[key]

    def strongest(
        self, scenario: Scenario, effort: Effort, starts: Sequence[Attack], catalogue: bool, goal: Goal = "broken"
    ) -> Found:
        """Search to the end for the attack that breaks the most trials, or that is best for another goal."""
        self._planner.engine(scenario)
        found = strongest(scenario, goal, effort, starts=starts, catalogue=catalogue, clock=self._clock)
        return found if found.finished else self._clock.give_up()

    def floor(self, scenario: Scenario, limit: Limit, most: float, trials: int) -> Floor:
        """Prove a floor under a breaking figure. It is proven once."""
        key = (*_policy_and_rounds(scenario), scenario.target, limit, most, trials)
        if key not in self._floors:
            self._floors[key] = self._clock.watch(self._prover(scenario, limit).floor, scenario, most, trials)
        return self._floors[key]

    def proves(self, scenario: Scenario, limit: Limit, level: float) -> bool:
        """Whether no attack under the level breaks half of the trials, by proof."""
        return self._clock.watch(self._prover(scenario, limit).reaches, scenario, level)

    def _prover(self, scenario: Scenario, limit: Limit) -> Prover:
        if (key := (*_policy_and_rounds(scenario), limit)) not in self._provers:
            self._provers[key] = self._clock.watch(Prover, scenario, limit, self._clock.runner)
        return self._provers[key]

    def is_repeatable(self, scenario: Scenario) -> bool:
        """Whether a short run comes out the same twice. Only plain Python can fail to."""
        if scenario.is_plain_python:
            with suppress(OutOfTime):
                return self._clock.call(_repeats, scenario)
        return True

    def stand_in(self, scenario: Scenario, share: float) -> StandIn | None:
        """Find the built-in that is most like a plain Python policy, in at most this share of the time left."""
        if isinstance(scenario.learner, PlainLearner):
            with suppress(OutOfTime):
                seconds = min(share * self._clock.seconds_left, _MAX_SECONDS_TO_MATCH)
                return self._clock.call(closest_built_in, scenario, seconds)
        return None


def _policy_and_rounds(scenario: Scenario) -> tuple[object, ...]:
    """What may differ between the scenarios of one audit, but for the attack and the target."""
    world = (scenario.level, scenario.change, scenario.available)
    delivery = (scenario.batch, scenario.delay, scenario.window, scenario.lag)
    return scenario.learner, scenario.guards, scenario.start, scenario.horizon, world, delivery


def _repeats(scenario: Scenario) -> bool:
    is_warm = scenario.warm_start and not scenario.rewards._timeline  # A dated log would have a batch for each row.
    at_once = replace(scenario, window=None, lag=None, batch=1, delay=0, warm_start=is_warm)
    short = shortened(at_once, min(scenario.horizon, scenario.n_arms + _TRACED_ROUNDS))
    once, again = (np.array(run(short, trace=True, workers=1).trace) for _ in range(2))
    return np.array_equal(once, again)
