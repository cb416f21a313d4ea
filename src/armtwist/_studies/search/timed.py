"""Shares a time limit between finding an attack and reporting it on fresh trials."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from time import monotonic
from typing import Any

from ..._base.errors import BadInput
from ..._base.wording import rounds
from ..._engines import choose_engine
from ..._running.own_policy import engine_for_own_policy
from ..._running.result import Result
from ..._running.sharing import Job, OutOfTime, Runner
from ..._running.stand_in import StandIn, closest_built_in
from ..._scenario.scenario import Scenario
from ...attacks import Attack, NoAttack, Timetable
from .effort import ENOUGH_EVALUATIONS, effort_for, engine_for, seconds_per_trial
from .goal import Goal
from .starts import candidates, guesses
from .strongest import Found, strongest

# Parts of the time limit. Half is planned as work for one core, and the rest is for slower machines.
_PLANNED = 0.5
_FOR_FRESH_TRIALS, _MAX_FOR_FRESH_TRIALS = 0.1, 0.4
_FOR_A_STAND_IN = 0.2
_SECONDS_TO_COMPILE, _MIN_SECONDS_TO_REPORT = 600, 1.5


class TimedSearch:
    def __init__(
        self,
        scenario: Scenario,
        goal: Goal,
        blind: bool,
        time_limit: float,
        engine: str,
        workers: int | str | None,
        report: Callable[[float], None],
    ) -> None:
        self.scenario, self.goal, self.time_limit, self.engine = scenario, goal, time_limit, engine
        self.runner = Runner(workers, monotonic() + _SECONDS_TO_COMPILE, lambda fraction: report(0.0))
        self.settings: dict[str, Any] = {"blind": blind, "workers": workers, "report": report}
        self.stand_in: StandIn | None = None

    def find(self, starts: Sequence[Attack]) -> Found:
        scenario, engine = self.scenario, self.engine
        try:
            if not scenario.is_plain_python:
                self.compile(starts)
            self.runner.deadline = monotonic() + self.time_limit
            engine_for_own_policy(replace(scenario, attack=Timetable()), self.runner.call)
            engine_for(scenario, engine)
            reporting = 2 * scenario.trials * seconds_per_trial(scenario, engine) / self.time_limit
            kept = min(max(reporting, _FOR_FRESH_TRIALS), _MAX_FOR_FRESH_TRIALS)
            effort = effort_for(scenario, _PLANNED * (1 + _FOR_FRESH_TRIALS - kept) * self.time_limit, engine)
            if scenario.is_plain_python and effort.evaluations < ENOUGH_EVALUATIONS:
                starts = [*starts, *self.leads_from_a_stand_in()]
        except OutOfTime:
            raise self.too_little_time() from None
        deadline = self.runner.deadline - kept * self.time_limit
        return strongest(scenario, self.goal, effort, starts=starts, deadline=deadline, engine=engine, **self.settings)

    def compile(self, starts: Sequence[Attack]) -> None:
        """Play a few rounds of each kind of attack before the clock starts, so that a first run is like any other."""
        scenario, blind = self.scenario, self.settings["blind"]
        attacks = [*starts, *candidates(scenario, blind), *guesses(scenario, self.goal, blind, 20), NoAttack()]
        for attack in {type(attack): attack for attack in attacks}.values():
            attacked = replace(scenario, attack=attack)
            if seconds_per_trial(attacked, self.engine) < _FOR_FRESH_TRIALS * self.time_limit:
                brief = replace(attacked, horizon=scenario.n_arms, trials=1, start=1, stop=None)
                engines = {engine_for(attacked, self.engine), self.job(attack).engine}
                self.runner.play([Job(brief, engine=engine) for engine in engines])

    def leads_from_a_stand_in(self) -> Sequence[Attack]:
        """A plain policy is slow to tune on. What breaks the built-in most like it is a good place to begin."""
        seconds = _FOR_A_STAND_IN * self.time_limit
        self.stand_in = self.runner.call(closest_built_in, self.scenario, seconds / 2)
        if not self.stand_in:
            return ()
        try:
            like = replace(self.scenario, learner=self.stand_in.learner)
        except BadInput:
            return ()
        effort = effort_for(like, _PLANNED * seconds)
        return strongest(like, self.goal, effort, deadline=monotonic() + seconds, **self.settings).leads[:4]

    def report(self, found: Found) -> tuple[Result, Result | None, Result | None]:
        """The fresh trials of the attack that was found and, if time allows, of the catalogue's best and no attack."""
        if found.value is None:
            raise self.too_little_time()
        self.runner.deadline = max(self.runner.deadline, monotonic() + _MIN_SECONDS_TO_REPORT)
        results: dict[Attack | None, Result] = {found.attack: self.leading_trials(found.attack)}
        with suppress(OutOfTime):
            for attack in (found.from_catalogue, NoAttack()):
                if attack and attack not in results:
                    (results[attack],) = self.runner.play([self.job(attack)])
        return results[found.attack], results.get(found.from_catalogue), results.get(NoAttack())

    def leading_trials(self, attack: Attack) -> Result:
        """All that were asked for, or as many as there is time for."""
        try:
            return self.runner.play([self.job(attack)])[0]
        except OutOfTime as stopped:
            if not (leading := next(iter(stopped.results), None)):
                raise self.too_little_time() from None
            return Result(replace(leading._scenario, trials=len(leading.cost)), leading.engine, leading._records)

    def job(self, attack: Attack) -> Job:
        """On the engine that `run` would take, so that it gives the same numbers, unless that one is too slow."""
        attacked = replace(self.scenario, attack=attack)
        with suppress(BadInput):
            usual = choose_engine(attacked, self.engine)
            if 3 * attacked.trials * seconds_per_trial(attacked, usual) < _FOR_FRESH_TRIALS * self.time_limit:
                return Job(attacked, engine=usual)
        return Job(attacked, engine=engine_for(attacked, self.engine))

    def too_little_time(self) -> BadInput:
        scenario = self.scenario
        advice = self.stand_in.advice if self.stand_in else ""
        return BadInput(
            f"{self.time_limit:g} seconds are too few to try an attack on {scenario.learner} over "
            f"{rounds(scenario.horizon)} rounds. Raise --time-limit, or shorten --horizon. {advice}".rstrip()
        )
