"""The clock and the planner of the search and the audit.

A task is given a fixed share of the time limit, as modelled seconds on one core, and chooses an effort that fits it.
So one seed gives one answer on any machine that keeps up with the model, and no task changes the effort of another.
The clock only cuts work short, or lowers an effort on a machine that has fallen behind.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import inf
from statistics import median
from time import monotonic
from typing import Any, NoReturn, TypeVar

from .. import attacks
from .._base.errors import BadInput
from .._engines import choose_engine, cost
from .._running.own_policy import examine_policy
from .._running.result import Result
from .._running.sharing import Job, OutOfTime, Runner
from .._scenario.scenario import Scenario

Value = TypeVar("Value")
AnyEffort = TypeVar("AnyEffort", bound="Effort")

#: Why something is missing, after `OutOfTime`.
NO_TIME = "it did not fit in the time limit"
#: What a run takes besides its trials.
SECONDS_TO_SET_UP = 1.5e-3
#: Trials are added only to a search that can afford this many evaluations.
ENOUGH_EVALUATIONS = 500
_MAX_EVALUATIONS, _MIN_TRIALS, _MAX_TRIALS = 1500, 2, 2000
#: A shorter run says more of its overhead than of its pace.
_TELLING_SECONDS = 0.05
#: The model of cost may be off by this factor.
_SLACK = 3
#: No task plans to take more than this share of the time that is really left.
_MOST_OF_THE_REST = 0.85


class Clock:
    """Plays simulations until a deadline, and raises `OutOfTime` from then on."""

    def __init__(
        self, time_limit: float = inf, workers: int | str | None = None, show: Callable[[float], None] | None = None
    ) -> None:
        self.time_limit = time_limit
        #: Whether any work has been left undone for lack of time.
        self.interrupted = False
        self._trials_done = self._trials_under_way = self._part_done = 0.0
        self._began, self._fraction_done, self._show = monotonic(), 0.0, show
        self.runner = Runner(workers, self._began + time_limit, self._report)

    @property
    def seconds_left(self) -> float:
        return self.runner.deadline - monotonic()

    @property
    def trials_played(self) -> float:
        return self._trials_done + self._part_done * self._trials_under_way

    def play(self, jobs: Iterable[Job]) -> list[Result]:
        return self._counted(self.runner.play, list(jobs))

    def attempt(self, jobs: Iterable[Job]) -> list[Result | BadInput]:
        """Play the jobs, and return a refusal in place of raising it."""
        return self._counted(self.runner.attempt, list(jobs))

    def call(self, function: Callable[..., Value], *arguments: Any) -> Value:
        """Call a function that runs a user's rule, and so may hang."""
        return self.watch(self.runner.call, function, *arguments)

    def give_up(self) -> NoReturn:
        self.interrupted = True
        raise OutOfTime

    def end_in(self, seconds: float) -> None:
        self.runner.deadline = monotonic() + seconds

    @contextmanager
    def keeping(self, seconds: float) -> Iterator[None]:
        """End what runs inside so many seconds before the deadline, which are kept for what follows."""
        deadline = self.runner.deadline
        self.runner.deadline -= seconds if deadline < inf else 0
        try:
            yield
        finally:
            self.runner.deadline = deadline

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Give what runs inside no deadline, and count none of its time."""
        seconds, began = self.seconds_left, monotonic()
        self.end_in(inf)
        try:
            yield
        finally:
            self.end_in(seconds)
            self._began += monotonic() - began

    def advance(self, fraction_done: float) -> None:
        """Show progress: this fraction of the work, or the fraction of the time that has passed if that is more."""
        self._fraction_done = max(self._fraction_done, fraction_done)
        if self._show:
            self._show(min(max(self._fraction_done, (monotonic() - self._began) / self.time_limit), 0.99))

    def watch(self, work: Callable[..., Value], *arguments: Any) -> Value:
        """Call a function that uses the clock's `runner`, and note it if the deadline cuts that short."""
        if self.seconds_left <= 0:
            self.give_up()
        self.advance(0.0)
        try:
            return work(*arguments)
        except OutOfTime:
            self.interrupted = True
            raise

    def _counted(self, play: Callable[[list[Job]], Value], jobs: list[Job]) -> Value:
        self._trials_under_way = trials = sum(len(job.trials or range(job.scenario.trials)) for job in jobs)
        try:
            return self.watch(play, jobs)
        finally:
            self._trials_done, self._trials_under_way, self._part_done = self._trials_done + trials, 0, 0

    def _report(self, part_done: float) -> None:
        self._part_done = part_done
        self.advance(0.0)


@dataclass(frozen=True)
class Effort:
    """How much one search tries."""

    #: How many attacks to try besides the catalogue's, and on how many trials each. Later ones get more of fewer.
    evaluations: int
    tuning_trials: int
    #: The trials on which the finalists are compared.
    choosing_trials: int

    def seconds(self, per_trial: float) -> float:
        return self.evaluations * (self.tuning_trials * per_trial + SECONDS_TO_SET_UP)


class Planner:
    """Knows what a trial costs, and gives each task its allowance."""

    def __init__(self, clock: Clock, workers: int = 1) -> None:
        self.clock, self._workers = clock, workers
        #: Whether the clock has lowered an effort.
        self.hurried = False
        #: For each run, the seconds on the clock that a modelled second took.
        self._paces: list[float] = []
        self._costs: dict[tuple[object, ...], float] = {}
        self._examined: set[tuple[object, ...]] = set()

    @property
    def has_examined_a_policy(self) -> bool:
        return bool(self._examined)

    def allowance(self, share: float) -> "Allowance":
        """The allowance of a task that begins now, and has this share of the time limit."""
        planned = share * self.clock.time_limit
        pace = median(self._paces) if len(self._paces) >= 3 else 0
        possible = min(planned, _MOST_OF_THE_REST * self.clock.seconds_left / pace) if pace else planned
        return Allowance(self, planned, possible)

    def engine(self, scenario: Scenario, wanted: str = "auto") -> str:
        """Choose the engine. The first look at a plain Python policy runs it, so that is done under the deadline."""
        key = (scenario.learner, scenario.guards, scenario.horizon, scenario.fakes > 0)
        if key not in self._examined:
            examine_policy(scenario, self.clock.call)
            self._examined.add(key)
        return engine_for(scenario, wanted)

    def job(self, scenario: Scenario, trials: range, checkpoints: Iterable[int] | None = None) -> Job:
        """These trials, on the engine that is chosen for them."""
        sized = scenario.under(scenario.attack, trials=len(trials))
        return Job(sized, trials, checkpoints, self.engine(sized), is_chosen=True)

    def play(self, scenario: Scenario, trials: range, checkpoints: Iterable[int] | None = None) -> Result:
        """Play these trials, and note how the machine keeps up with the model."""
        modelled, began = len(trials) * self.cost(scenario) + SECONDS_TO_SET_UP, monotonic()
        (result,) = self.clock.play([self.job(scenario, trials, checkpoints)])
        if modelled > _TELLING_SECONDS:
            self._paces.append((monotonic() - began) / modelled)
        return result

    def cost(self, scenario: Scenario) -> float:
        """The seconds that a trial takes: modelled on one core for a compiled policy, and timed for a plain one."""
        key = (scenario.learner, scenario.guards, scenario.horizon, scenario.is_plain_python)
        if key not in self._costs:
            self.engine(scenario)  # Refuses a scenario that is too long for every engine.
            timed = scenario.is_plain_python
            self._costs[key] = self._timed(scenario) if timed else typical_seconds(scenario, self.clock.time_limit / 20)
        return self._costs[key]

    def modelled(self, scenario: Scenario) -> float:
        """The seconds that a trial of a tuned attack takes by the model. No time limit and no machine changes it."""
        if (key := (scenario.learner, scenario.guards, scenario.horizon)) not in self._costs:
            self._costs[key] = typical_seconds(scenario, inf)
        return self._costs[key]

    def _timed(self, scenario: Scenario) -> float:
        """Time ever longer runs, until one is long enough to tell. The first starts a process, and does not count."""
        if scenario.attack.name == "none":
            scenario = scenario.under(attacks.Steering())
        engine = self.engine(scenario)
        horizon = min(max(scenario.n_arms, scenario.batch if engine == "batch" else 4), scenario.horizon)
        self.clock.play([Job(shortened(scenario, horizon), None, (), engine)])
        while True:
            began = monotonic()
            self.clock.play([Job(shortened(scenario, horizon), None, (), engine)])
            if (seconds := monotonic() - began) > 4 * _TELLING_SECONDS or horizon == scenario.horizon:
                return seconds * scenario.horizon / horizon / self._workers
            horizon = min(4 * horizon, scenario.horizon)


@dataclass(frozen=True)
class Allowance:
    """The modelled seconds that a task may spend."""

    _planner: Planner
    planned: float
    #: Less than `planned` on a machine that has fallen behind.
    possible: float

    def part(self, share: float) -> "Allowance":
        return replace(self, planned=share * self.planned, possible=share * self.possible)

    def fit(self, efforts: Sequence[AnyEffort], scenario: Scenario) -> AnyEffort:
        """The first of the efforts that fits, or else the last."""
        per_trial = self._planner.cost(scenario)
        planned, possible = (
            next((effort for effort in efforts if effort.seconds(per_trial) <= seconds), efforts[-1])
            for seconds in (self.planned, self.possible)
        )
        self._planner.hurried |= possible != planned
        return possible

    def trials(self, scenario: Scenario) -> float:
        """How many trials fit."""
        return self.planned / self._planner.cost(scenario)

    def is_far_short_of(self, effort: Effort, scenario: Scenario) -> bool:
        """Whether the effort would not fit even if the model of cost is well off."""
        return effort.seconds(self._planner.cost(scenario)) > _SLACK * self.planned

    def require(self, effort: Effort, scenario: Scenario) -> None:
        """Raise `OutOfTime` rather than begin work that would take the time of other tasks."""
        if self.is_far_short_of(effort, scenario):
            self._planner.clock.give_up()

    def search_effort(self, scenario: Scenario, engine: str = "auto") -> Effort:
        """The effort of one search that takes the whole allowance."""
        per_trial = typical_seconds(scenario, self.planned, engine)
        tuning, choosing = 0.8 * self.planned, 0.2 * self.planned
        trials = int(min(max(tuning / per_trial / ENOUGH_EVALUATIONS / 2, _MIN_TRIALS), _MAX_TRIALS))
        evaluations = int(min(tuning / (trials * per_trial + SECONDS_TO_SET_UP), _MAX_EVALUATIONS))
        return Effort(evaluations, trials, int(min(max(choosing / per_trial / 10, 2 * _MIN_TRIALS), 10 * _MAX_TRIALS)))


def engine_for(scenario: Scenario, wanted: str = "auto") -> str:
    """The engine for a scenario that a study plays with many settings."""
    return choose_engine(scenario, wanted, repeated=True)


def seconds_per_trial(scenario: Scenario, engine: str = "auto") -> float:
    """What a trial takes by the model, on one core. It is infinite if no engine can play it."""
    try:
        return cost.seconds_per_trial(scenario, engine_for(scenario.under(scenario.attack, trials=1), engine))
    except BadInput:
        return inf


def typical_seconds(scenario: Scenario, seconds: float, engine: str = "auto") -> float:
    """What a trial of the tuned families takes or, if they are too slow to tune in this time, one of a fixed attack."""
    slow = seconds_per_trial(scenario.under(attacks.Steering()), engine)
    fast = seconds_per_trial(scenario.under(attacks.NoAttack()), engine)
    return fast if slow * _MIN_TRIALS * 30 > seconds and fast < slow / 10 else slow


def shortened(scenario: Scenario, horizon: int) -> Scenario:
    """One trial of the scenario's first rounds."""
    return replace(scenario, horizon=horizon, trials=1, start=1, stop=None)
