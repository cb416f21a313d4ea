"""Runs an audit's simulations against the clock, and sizes them to fit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from math import log2
from time import monotonic

from ..._engines import choose_engine
from ..._running.result import Result
from ..._running.simulate import run
from ..._scenario.scenario import Scenario

_WINDOWS = 50


class OutOfTime(Exception):
    """The time limit has passed."""


@dataclass(frozen=True)
class Plan:
    """How hard to look for a breaking figure."""

    #: Trials at each level: to choose the attack, and to measure it on fresh seeds.
    choosing_trials: int
    trials: int
    #: The factor between levels of the first scan, and the factor at which bisection stops.
    stride: float
    resolution: float
    #: Whether to scan every attack past its breaking point.
    whole_curves: bool = False

    def total_trials(self, attacks: int) -> float:
        """Roughly what four breaking figures and the faults take, with a suite of this size."""
        scan = 14 / log2(self.stride)
        choosing = scan * attacks if self.whole_curves else scan + 2 * attacks
        measuring = 5 + log2(2 / log2(self.resolution))
        return 4 * (choosing * self.choosing_trials + measuring * self.trials)


#: From the most thorough. Six trials are the fewest that give a median a 95% interval.
BRIEF_PLANS = (Plan(8, 32, 4, 1.12), Plan(2, 10, 4, 1.5), Plan(1, 6, 8, 2))
PLANS = (Plan(32, 200, 2, 1.04, whole_curves=True), Plan(10, 60, 4, 1.08, whole_curves=True), *BRIEF_PLANS)


class Timekeeper:
    """Time spent compiling does not count against the limit, so a first run does what later ones do."""

    def __init__(self, time_limit: float, workers: int, suite_size: int, report: Callable[[float], None]) -> None:
        self.time_limit = time_limit
        self.workers = workers
        self.suite_size = suite_size
        self.report = report
        self.deadline = monotonic() + time_limit
        self.fraction_done = 0.0
        self.compiled: set[tuple[object, ...]] = set()
        self.clean_runs: dict[tuple[object, ...], Result] = {}

    @property
    def seconds_left(self) -> float:
        return self.deadline - monotonic()

    def play(self, scenario: Scenario, trials: range, checkpoints: Iterable[int] | None = None) -> Result:
        self.tick()
        scenario = replace(scenario, trials=len(trials))
        self.compile(scenario, choose_engine(scenario))
        return run(scenario, trials=trials, workers=self.workers, checkpoints=checkpoints, report=self.tick)

    def clean(self, scenario: Scenario, trials: int) -> Result:
        """The run with no attack, with curves over even windows of whole batches. It is played once."""
        key = (scenario.learner, scenario.guards, scenario.start, trials)
        if key not in self.clean_runs:
            window = max(scenario.horizon // (_WINDOWS * scenario.batch), 1) * scenario.batch
            self.clean_runs[key] = self.play(
                scenario, range(trials), range(window, scenario.horizon - window + 1, window)
            )
        return self.clean_runs[key]

    def tick(self, _fraction_of_one_run: float = 0.0) -> None:
        if self.seconds_left < 0:
            raise OutOfTime
        self.report(max(self.fraction_done, 1 - self.seconds_left / self.time_limit))

    def compile(self, scenario: Scenario, engine: str) -> None:
        players = (engine, *map(type, (scenario.learner, scenario.attack, *scenario.guards)))
        if players not in self.compiled:
            began = monotonic()
            run(shortened(scenario, scenario.n_arms), engine=engine, report=lambda _: self.report(self.fraction_done))
            self.compiled.add(players)
            self.deadline += monotonic() - began

    def fitting_plan(self, plans: Iterable[Plan], scenario: Scenario, share: float) -> Plan | None:
        """The first that fits in this share of the time left. The last may take up to half of it."""
        *plans, least = plans
        trials = self.seconds_left / self.seconds_per_trial(scenario)
        fitting = (plan for plan in plans if plan.total_trials(self.suite_size) <= share * trials)
        return next(fitting, least if least.total_trials(self.suite_size) <= trials / 2 else None)

    def seconds_per_trial(self, scenario: Scenario) -> float:
        """On all workers. It is timed on ever longer runs, until one is long enough to tell."""
        engine = choose_engine(scenario)
        self.compile(scenario, engine)
        for divisor in (256, 32, 4, 1):
            horizon = max(scenario.horizon // divisor, scenario.n_arms)
            began = monotonic()
            run(shortened(scenario, horizon), engine=engine, report=self.tick)
            if (seconds := monotonic() - began) > 0.1:
                break
        return seconds * (1 if engine == "leap" else scenario.horizon / horizon) / self.workers


def plan_for(trials: int) -> Plan:
    """The plan for a number of fresh trials that the user chose."""
    return replace(next(plan for plan in PLANS if plan.trials <= trials), trials=trials)


def shortened(scenario: Scenario, horizon: int) -> Scenario:
    """One trial of the scenario's first rounds."""
    return replace(scenario, horizon=horizon, trials=1, start=1, stop=None)
