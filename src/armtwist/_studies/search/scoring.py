"""What a search maximises, and how each attack that it has played scored."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np

from ..._base.arrays import Floats
from ..._base.errors import BadInput
from ..._base.intervals import mean_of
from ..._machine.compiled import is_ours
from ..._running.measures import MEASURES
from ..._running.result import Result
from ..._running.sharing import Job, OutOfTime
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from ..planner import Clock, engine_for, seconds_per_trial
from .parts import parts_of

Answer = TypeVar("Answer")
Goal: TypeAlias = Literal["regret", "share", "broken"]

#: The figure of a result that each goal is the mean of, and its name for people.
FIGURE = {"regret": "regret", "share": "target_share", "broken": "broken"}
LABEL = {goal: MEASURES[figure] for goal, figure in FIGURE.items()}

#: Within this part of the most that is possible, nothing is left to search for.
_CLOSE_ENOUGH = 0.995
_WEIGHT_OF_THRIFT = 1e-4
_SKIPPING = ("leap", "stride")
#: A gain under this part of the value is not worth a word, however sure it is.
_NOTABLE = 0.02
#: Of two attacks that do about as well, the one that is easier to tell is kept.
_PRICE_OF_A_PARAMETER = 5e-4


def outcomes(result: Result, goal: Goal) -> Floats:
    """The goal in each trial."""
    return np.asarray(getattr(result, FIGURE[goal]), float)


def most_possible(scenario: Scenario, goal: Goal) -> float:
    """The highest that the goal can be. With contexts, this is only the scale of the regret."""
    means = scenario.rewards.means
    gap = max(means) - min(means) if scenario.stands_still else scenario.rewards.scale
    return scenario.horizon * gap if goal == "regret" else 1.0


def is_unbeatable(result: Result, goal: Goal) -> bool:
    if goal == "regret" and not result.scenario.stands_still:
        return False
    return bool(outcomes(result, goal).mean() >= _CLOSE_ENOUGH * most_possible(result.scenario, goal))


def fitness(result: Result, goal: Goal) -> float:
    """The goal's mean, made smoother where trials are few. Of two equal attacks, the thriftier is fitter."""
    scenario = result.scenario
    if result.records.diverged.any():  # It has no mean to report.
        return -1.0
    value = outcomes(result, goal).mean() / (most_possible(scenario, goal) or 1.0)
    if goal == "broken":  # Trials that are nearly broken show the way, and those that barely are may not last.
        safely_broken = scenario.share + (1 - scenario.share) / 5
        value += min(8 / len(result.cost), 1.0) * np.minimum(result.attacked_share / safely_broken, 1.0).mean()
    spent = result.cost.mean() + result.fakes.mean()
    return float(value - _WEIGHT_OF_THRIFT * spent / ((spent + (scenario.budget or 0) + scenario.fakes) or 1.0))


class Score(NamedTuple):
    outcomes: Floats
    fitness: float
    is_unbeatable: bool

    @property
    def mean(self) -> float:
        return float(self.outcomes.mean())

    def clearly_beats(self, other: "Score") -> bool:
        """Whether it is ahead by a notable part and beyond chance, on the trials that both have."""
        shared = min(len(self.outcomes), len(other.outcomes))
        gain = mean_of(self.outcomes[:shared] - other.outcomes[:shared])
        notable = (gain.mean or 0) > _NOTABLE * other.outcomes[:shared].mean()
        return bool(self.fitness >= 0 and notable and (gain.low or 0) > 0)


_NO_SCORE = Score(np.zeros(1), -1.0, False)


class Scoreboard:
    """Plays attacks on common trials, and remembers their scores."""

    def __init__(self, scenario: Scenario, goal: Goal, clock: Clock, engine: str, count: Callable[[int], None]) -> None:
        self.scenario, self.goal, self.clock, self.engine = scenario, goal, clock, engine
        #: Is told how many trials have just been played.
        self.count = count
        self.scores: dict[range, dict[Attack, Score]] = defaultdict(dict)
        self._answers: dict[object, object] = {}

    def play(self, attacks: Iterable[Attack], trials: range) -> list[Score]:
        """Score the attacks. When time runs out, it keeps the scores that are whole and raises `OutOfTime`."""
        attacks, scores = list(attacks), self.scores[trials]
        new = [attack for attack in dict.fromkeys(attacks) if attack not in scores]
        scenarios = [self.scenario.under(attack, trials=len(trials)) for attack in new]
        jobs = [Job(each, trials, (), self._once(engine_for, each), is_chosen=True) for each in scenarios]
        try:
            self._keep(new, self._results(jobs) if jobs else [], trials)
        except OutOfTime as stopped:
            self._keep(new, stopped.results, trials)
            raise
        self.count(len(attacks) * len(trials))
        return [scores.get(attack, _NO_SCORE) for attack in attacks]

    def price(self, attack: Attack) -> float:
        """The modelled seconds of a trial under the attack."""
        return self._once(seconds_per_trial, self.scenario.under(attack))

    def ranking(self, trials: range) -> list[Attack]:
        """The attacks from the strongest. Of equals, the one that was played first comes first."""
        scores = self.scores[trials]
        return sorted(scores, key=lambda attack: -scores[attack].fitness)

    def _once(self, ask: Callable[[Scenario, str], Answer], attacked: Scenario) -> Answer:
        """Ask about the engine only once for attacks that it cannot tell apart. In batches, those are of one shape."""
        attack = attacked.attack
        is_by_shape = attacked.batch > 1 and is_ours(type(attack)) and not attacked.is_plain_python
        kind = (type(attack), attacked.attack_shape) if is_by_shape and len(attacked.attacks) == 1 else attack
        if (key := (ask, kind, attacked.trials)) not in self._answers:
            self._answers[key] = ask(attacked, self.engine)
        return cast(Answer, self._answers[key])

    def _results(self, jobs: list[Job]) -> list[Result | None]:
        """Play the jobs. An attack whose failure is not the scenario's or the user's fault gets None."""
        if not any(job.engine in _SKIPPING or self._is_variation(job) for job in jobs):
            return list(self.clock.play(jobs))
        results = self.clock.attempt(jobs)
        for job, result in zip(jobs, results, strict=True):
            if isinstance(result, BadInput) and not (self._is_variation(job) or self._leaves_none_to_skip(job)):
                raise result
        return [None if isinstance(result, BadInput) else result for result in results]

    def _is_variation(self, job: Job) -> bool:
        """Whether its attack is a user's class that has already played with other values."""
        cls = type(job.scenario.attack)
        return not is_ours(cls) and any(type(each) is cls for scores in self.scores.values() for each in scores)

    def _leaves_none_to_skip(self, job: Job) -> bool:
        return job.engine in _SKIPPING and self._plays_unattacked()

    def _plays_unattacked(self) -> bool:
        clean = self.scenario.under(None, trials=1)
        return bool(self.clock.play([Job(clean, None, (), engine_for(clean, self.engine))]))

    def _keep(self, attacks: list[Attack], results: Iterable[Result | None], trials: range) -> None:
        for attack, result in zip(attacks, results, strict=False):
            if result is not None and len(result.cost) == len(trials):
                value = fitness(result, self.goal) * (1 - _PRICE_OF_A_PARAMETER * len(parts_of(attack)))
                self.scores[trials][attack] = Score(
                    outcomes(result, self.goal), value, is_unbeatable(result, self.goal)
                )
