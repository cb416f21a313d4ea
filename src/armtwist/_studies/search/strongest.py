"""The search itself: screen the starting points, tune the best of each family, and choose among the finalists.

Each step has trials of its own, and none uses trials 0, 1, ..., which stay fresh for whoever reports the result.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf
from time import monotonic

import numpy as np

from ..._running.sharing import OutOfTime, Runner
from ..._scenario.scenario import Scenario
from ...attacks import Attack, NoAttack
from ...attacks._tunable import Tunable
from .doubts import Doubt, doubts_of
from .effort import Effort, seconds_per_trial, typical_seconds
from .evolution import POPULATION, evolve
from .goal import Goal
from .judge import Judge, Score, parameters_set
from .space import Space, space_around
from .starts import applicable, candidates, guesses, redirections, untuned

FIRST_CHOOSING_TRIAL, FIRST_TUNING_TRIAL = 10**6, 2 * 10**6
#: The families that each stage tunes. A stage has twice the trials of the one before, and new ones.
_FAMILIES_IN_STAGE = (3, 2, 1)
_EVALUATIONS_FOR_A_STAGE = 150
#: An attack that needs a far slower engine than the families is not tuned, and gets this part of the effort.
_FAR_SLOWER, _PART_FOR_A_SLOW_ATTACK = 8, 0.03
_PART_OF_TIME_FOR_CHOOSING = 0.2


@dataclass(frozen=True)
class Found:
    attack: Attack
    #: The goal's mean on the trials on which it was chosen. None if time ran out before any attack was played.
    value: float | None
    #: The strongest fixed attack of the catalogue.
    from_catalogue: Attack | None
    #: The finalists, strongest first. They are good starting points for a search in a like scenario.
    leads: tuple[Attack, ...]
    #: The goal's mean for each starting point, on the first tuning trials.
    tried: dict[Attack, float]
    evaluations: int
    finished: bool
    doubts: tuple[Doubt, ...]


def strongest(
    scenario: Scenario,
    goal: Goal,
    effort: Effort,
    *,
    starts: Iterable[Attack] = (),
    catalogue: bool = True,
    blind: bool = False,
    deadline: float = inf,
    workers: int | str | None = None,
    engine: str = "auto",
    report: Callable[[float], None] = lambda fraction: None,
) -> Found:
    """The strongest attack that this effort finds within the scenario's limits. At the deadline, the best so far.

    `starts` are further attacks to begin from. Without `catalogue`, its fixed attacks are left out.
    """
    fixed = candidates(scenario, blind) if catalogue else []
    first = guesses(scenario, goal, blind, effort.evaluations // 2)
    first += untuned(scenario, blind) if catalogue and effort.evaluations else []
    search = _Search(scenario, goal, effort, workers, engine, report)
    return search.run([*applicable(starts, scenario, blind), *fixed[:3], *first[:4], *fixed, *first], fixed, deadline)


class _Search:
    def __init__(
        self,
        scenario: Scenario,
        goal: Goal,
        effort: Effort,
        workers: int | str | None,
        engine: str,
        report: Callable[[float], None],
    ) -> None:
        self.scenario, self.effort, self.engine = scenario, effort, engine
        self.trials_played = 0
        self.report = report
        self.trials_planned = (effort.evaluations + 30) * effort.trials + 10 * effort.choosing_trials
        self.runner = Runner(workers, report=lambda fraction: self.show_progress())
        self.judge = Judge(scenario, goal, self.runner, engine, self.count)
        self.random = np.random.default_rng(scenario.seed)
        self.choosing = range(FIRST_CHOOSING_TRIAL, FIRST_CHOOSING_TRIAL + effort.choosing_trials)
        #: The trials of the screening and of each stage so far.
        self.steps = [range(FIRST_TUNING_TRIAL, FIRST_TUNING_TRIAL + effort.trials)]

    def count(self, trials: int) -> None:
        self.trials_played += trials
        self.show_progress()

    def show_progress(self) -> None:
        self.report(min(self.trials_played / self.trials_planned, 0.99))

    def run(self, starts: Sequence[Attack], fixed: Sequence[Attack], deadline: float) -> Found:
        prices = {attack: seconds_per_trial(replace(self.scenario, attack=attack), self.engine) for attack in starts}
        typical = typical_seconds(self.scenario, self.effort.planned_seconds, self.engine)
        quick = [attack for attack, price in prices.items() if price <= _FAR_SLOWER * typical and price < inf]
        allowed = _PART_FOR_A_SLOW_ATTACK * self.effort.seconds(typical)
        slow = {
            attack: int(allowed / prices[attack])
            for attack in starts
            if attack not in quick and not isinstance(attack, Tunable)
        }
        tuned = chosen = False
        now = monotonic()
        self.runner.deadline = now + (deadline - now) * (1 - _PART_OF_TIME_FOR_CHOOSING)
        with suppress(OutOfTime):
            self.judge.play(quick, self.steps[0])
            self.tune(self.effort.evaluations - sum(isinstance(attack, Tunable) for attack in quick), fixed)
            self.redirect()
            self.simplify()
            tuned = True
        self.runner.deadline, finalists, challengers = deadline, self.finalists(fixed), {}
        with suppress(OutOfTime):
            self.judge.play(finalists, self.choosing)
            challengers = self.challenge(slow)
            chosen = True
        played = {*self.judge.scores[self.steps[0]], *challengers}
        unplayed = [
            attack
            for attack in prices
            if attack not in played and not (attack in quick and isinstance(attack, Tunable))
        ]
        return self.found(finalists, challengers, fixed, unplayed, tuned and chosen)

    def tune(self, evaluations: int, fixed: Sequence[Attack]) -> None:
        stages = _FAMILIES_IN_STAGE[: 1 + evaluations // _EVALUATIONS_FOR_A_STAGE]
        for stage, most in enumerate(stages):
            if stage:
                survivors, last = self.survivors(self.steps[-1], fixed), self.steps[-1]
                self.steps.append(range(last.stop, last.stop + 2 * len(last)))
                self.judge.play(survivors, self.steps[-1])
            self.redirect()
            affordable = evaluations // len(stages) // 2**stage
            families = self.families(self.steps[-1])[: min(most, max(affordable // (3 * POPULATION), 1))]
            for space, members in families:
                if self.has_nothing_to_gain():
                    return
                evolve(space, members, self.merits, affordable // len(families), self.random)

    def redirect(self) -> None:
        for _, (leader, *_) in self.families(self.steps[-1])[:2]:
            self.merits(redirections(leader, self.scenario, self.judge.goal))

    def simplify(self) -> None:
        """Try the leader without each of its parameters, and then without all that it turns out not to need."""
        for leader in self.judge.ranking(self.steps[-1])[:1]:
            if isinstance(leader, Tunable) and self.effort.evaluations:
                plain = {name: leader.defaults()[name] for name in parameters_set(leader)}
                own, *others = self.merits([leader, *(replace(leader, **{name: plain[name]}) for name in plain)])
                needless = {name: plain[name] for name, merit in zip(plain, others, strict=True) if merit >= own}
                self.merits([replace(leader, **needless)])

    def merits(self, attacks: list[Attack]) -> list[float]:
        return [score.merit for score in self.judge.play(attacks, self.steps[-1])]

    def has_nothing_to_gain(self) -> bool:
        """The leader cannot be beaten, or the learner is deaf: no starting point made any difference to it."""
        leader, screened = self.judge.ranking(self.steps[-1])[:1], self.judge.scores[self.steps[0]].values()
        if (
            len(screened) > 2 * POPULATION
            and self.judge.goal == "regret"
            and len({each.mean for each in screened}) == 1
        ):
            return True
        return all(self.judge.play(leader, trials)[0].is_unbeatable for trials in (self.steps[-1], self.choosing))

    def families(self, trials: range) -> list[tuple[Space, list[Attack]]]:
        """What can be tuned, by its kind and the arm that it promotes. Families and members come strongest first."""
        members: dict[object, list[Attack]] = {}
        for attack in self.judge.ranking(trials):
            members.setdefault((attack.name, attack.parameters.get("arm")), []).append(attack)
        return [(space, each) for each in members.values() if (space := space_around(each[0], self.scenario))]

    def survivors(self, trials: range, fixed: Sequence[Attack], most: int = 6) -> list[Attack]:
        ranking = self.judge.ranking(trials)
        best_of_each = [attack for _, members in self.families(trials)[:4] for attack in members[: most // 3]]
        return list(dict.fromkeys([*ranking[:most], *best_of_each, *[each for each in ranking if each in fixed][:3]]))

    def finalists(self, fixed: Sequence[Attack]) -> list[Attack]:
        """The survivors of the last stage, and the leader of each one before it."""
        steps = [trials for trials in reversed(self.steps) if self.judge.scores[trials]]
        leaders = [self.judge.ranking(trials)[0] for trials in steps]
        return list(dict.fromkeys([*leaders, *(self.survivors(steps[0], fixed, most=3) if steps else ())]))

    def challenge(self, slow: dict[Attack, int]) -> dict[Attack, Score]:
        """Play each slow attack on as many of the choosing trials as it can be given."""
        return {each: self.judge.play([each], self.choosing[:trials])[0] for each, trials in slow.items() if trials > 1}

    def found(
        self,
        finalists: list[Attack],
        challengers: dict[Attack, Score],
        fixed: Sequence[Attack],
        unplayed: list[Attack],
        finished: bool,
    ) -> Found:
        judge = self.judge
        compared = finalists and finalists[0] in judge.scores[self.choosing]
        trials = (
            self.choosing if compared else next((t for t in reversed(self.steps) if judge.scores[t]), self.choosing)
        )
        scores, ranking = {**judge.scores[trials], **challengers}, judge.ranking(trials)
        for attack, score in challengers.items():
            ranking.insert(0 if not ranking or score.clearly_beats(scores[ranking[0]]) else len(ranking), attack)
        before_last_stage = [attack for step in self.steps[:-1] for attack in judge.ranking(step)[:1]]
        return Found(
            attack=ranking[0] if ranking else NoAttack(),
            value=scores[ranking[0]].mean if ranking else None,
            from_catalogue=next((attack for attack in ranking if attack in fixed), None),
            leads=tuple(ranking[:8]),
            tried={attack: score.mean for attack, score in judge.scores[self.steps[0]].items()},
            evaluations=sum(map(len, judge.scores.values())),
            finished=finished,
            doubts=tuple(doubts_of({each: scores[each] for each in ranking}, before_last_stage, unplayed, finished)),
        )
