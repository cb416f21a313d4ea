"""Plays attacks on common trials, and remembers how each did."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._base.errors import BadInput
from ..._base.intervals import mean_of
from ..._running.result import Result
from ..._running.sharing import Job, OutOfTime, Runner
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from .effort import engine_for
from .goal import Goal, is_unbeatable, merit, outcomes

_SKIPPING = ("leap", "stride")
#: A gain under this part of the value is not worth a word, however sure it is.
_NOTABLE = 0.02
#: Of two attacks that do about as well, the one that is easier to tell is kept.
_PRICE_OF_A_PARAMETER = 5e-4


class Score(NamedTuple):
    outcomes: Floats
    merit: float
    is_unbeatable: bool

    @property
    def mean(self) -> float:
        return float(self.outcomes.mean())

    def clearly_beats(self, other: "Score") -> bool:
        """By a notable part and beyond chance, on the leading trials that both have."""
        shared = min(len(self.outcomes), len(other.outcomes))
        gain = mean_of(self.outcomes[:shared] - other.outcomes[:shared])
        notable = (gain.mean or 0) > _NOTABLE * other.outcomes[:shared].mean()
        return bool(self.merit >= 0 and notable and (gain.low or 0) > 0)


_NO_SCORE = Score(np.zeros(1), -1.0, False)


class Judge:
    def __init__(
        self, scenario: Scenario, goal: Goal, runner: Runner, engine: str, count: Callable[[int], None]
    ) -> None:
        self.scenario, self.goal, self.runner, self.engine = scenario, goal, runner, engine
        #: Is told how many trials have just been played.
        self.count = count
        self.scores: dict[range, dict[Attack, Score]] = defaultdict(dict)

    def play(self, attacks: Iterable[Attack], trials: range) -> list[Score]:
        """When time runs out, it keeps the scores that are whole and raises `OutOfTime`."""
        attacks, scores = list(attacks), self.scores[trials]
        new = [attack for attack in dict.fromkeys(attacks) if attack not in scores]
        scenarios = [replace(self.scenario, attack=attack, trials=len(trials)) for attack in new]
        jobs = [Job(each, trials, (), engine_for(each, self.engine)) for each in scenarios]
        try:
            self._keep(new, self._results(jobs) if jobs else [], trials)
        except OutOfTime as stopped:
            self._keep(new, stopped.results, trials)
            raise
        self.count(len(attacks) * len(trials))
        return [scores.get(attack, _NO_SCORE) for attack in attacks]

    def ranking(self, trials: range) -> list[Attack]:
        """The strongest first, and of equals the one that was played first."""
        scores = self.scores[trials]
        return sorted(scores, key=lambda attack: -scores[attack].merit)

    def _results(self, jobs: list[Job]) -> list[Result | None]:
        """An engine that skips rounds gives up on an attack that leaves it none to skip. Other failures are raised."""
        if not any(job.engine in _SKIPPING for job in jobs):
            return list(self.runner.play(jobs))
        results = self.runner.attempt(jobs)
        for job, result in zip(jobs, results, strict=True):
            if isinstance(result, BadInput) and not (job.engine in _SKIPPING and self._plays_unattacked()):
                raise result
        return [None if isinstance(result, BadInput) else result for result in results]

    def _plays_unattacked(self) -> bool:
        clean = replace(self.scenario, attack="none", trials=1)
        return bool(self.runner.play([Job(clean, None, (), engine_for(clean, self.engine))]))

    def _keep(self, attacks: list[Attack], results: Iterable[Result | None], trials: range) -> None:
        for attack, result in zip(attacks, results, strict=False):
            if result is not None and len(result.cost) == len(trials):
                value = merit(result, self.goal) * (1 - _PRICE_OF_A_PARAMETER * len(parameters_set(attack)))
                self.scores[trials][attack] = Score(
                    outcomes(result, self.goal), value, is_unbeatable(result, self.goal)
                )


def parameters_set(attack: Attack) -> list[str]:
    return [name for name, default in attack.defaults().items() if getattr(attack, name) != default]
