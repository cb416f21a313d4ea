"""The search itself: screen the starting points, tune the best of each family, and choose among the finalists.

Each step has trials of its own, and none uses trials 0, 1, ..., which stay fresh for whoever reports the result.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil, inf

import numpy as np

from ..._machine.compiled import is_ours
from ..._running.sharing import OutOfTime
from ..._scenario.scenario import Scenario
from ...attacks import Attack, NoAttack
from ...attacks._tunable import Tunable
from ..planner import Clock, Effort, typical_seconds
from .evolution import POPULATION, evolve
from .flags import Flag, flags_of
from .parts import parts_of, without
from .plans import plans
from .scoring import Goal, Score, Scoreboard
from .space import family_of, space_around
from .starts import applicable, candidates, guesses, redirections, untuned

FIRST_CHOOSING_TRIAL, FIRST_TUNING_TRIAL, _FIRST_HEAT_TRIAL = 10**6, 2 * 10**6, 4 * 10**6
#: The families that each stage tunes, and its trials as a multiple of the first stage's. Each has new ones.
_FAMILIES_IN_STAGE, _TRIALS_IN_STAGE = (3, 2, 1), (1, 5, 12)
#: After the first stage, new attacks play this part of its trials, and only the best few play all.
_HEAT, _QUALIFIERS = 1 / 6, 2
_USUAL_SURVIVORS = 12
_EVALUATIONS_FOR_A_STAGE, _ENOUGH_GUESSES = 150, 150
#: An attack that needs a far slower engine than the families is not tuned, and gets this part of the effort.
_FAR_SLOWER, _PART_FOR_A_SLOW_ATTACK = 8, 0.03
#: Where the finalists get many trials, a slow attack that can get fewer than these could not be told from luck.
_FEWEST_TO_TELL = 4
_PART_OF_TIME_FOR_CHOOSING = 0.2
#: A user's classes get this part of the effort, however they rank.
_PART_FOR_OWN = 0.4
_PART_FOR_PLANNING, _MOST_SECONDS_FOR_PLANNING = 0.1, 1.5


@dataclass(frozen=True)
class Found:
    attack: Attack
    #: The goal's mean on the trials on which it was chosen. None if time ran out before any attack was played.
    value: float | None
    #: The strongest fixed attack of the catalogue.
    from_catalogue: Attack | None
    #: The finalists, strongest first. They are good starting points for a search in a like scenario.
    leads: tuple[Attack, ...]
    #: The strongest that tuning made of the starts which are a user's classes, if there were any.
    own: Attack | None
    #: The goal's mean for each starting point, on the first tuning trials.
    tried: dict[Attack, float]
    evaluations: int
    finished: bool
    flags: tuple[Flag, ...]


def strongest(
    scenario: Scenario,
    goal: Goal,
    effort: Effort,
    *,
    starts: Iterable[Attack] = (),
    catalogue: bool = True,
    blind: bool = False,
    clock: Clock | None = None,
    planned_seconds: float = 6.0,
    engine: str = "auto",
    report: Callable[[float], None] = lambda fraction: None,
) -> Found:
    """The strongest attack that this effort finds within the scenario's limits. At the deadline, the best so far.

    `starts` are further attacks to begin from. Without `catalogue`, its fixed attacks are left out. The
    `planned_seconds` that the effort stands for decide whether the families are too slow to be tuned.
    """
    fixed = candidates(scenario, blind) if catalogue else []
    clock = clock or Clock()
    seconds = _PART_FOR_PLANNING * effort.seconds(typical_seconds(scenario, planned_seconds, engine))
    first = plans(scenario, goal, min(seconds, _MOST_SECONDS_FOR_PLANNING), clock) if seconds and not blind else []
    most = min(effort.evaluations // 2, max(effort.evaluations // 4, _ENOUGH_GUESSES))
    first += guesses(scenario, goal, blind, max(most - len(first), 0))
    first += untuned(scenario, blind) if catalogue and effort.evaluations else []
    search = _Search(scenario, goal, effort, clock, engine, report)
    return search.run(
        [*applicable(starts, scenario, blind), *fixed[:3], *first[:4], *fixed, *first], fixed, planned_seconds
    )


class _Search:
    def __init__(
        self,
        scenario: Scenario,
        goal: Goal,
        effort: Effort,
        clock: Clock,
        engine: str,
        report: Callable[[float], None],
    ) -> None:
        self.scenario, self.effort, self.engine = scenario, effort, engine
        self.trials_played = 0
        self.report = report
        self.trials_planned = (effort.evaluations + 30) * effort.tuning_trials + 10 * effort.choosing_trials
        self.clock = clock
        self.board = Scoreboard(scenario, goal, clock, engine, self.count)
        self.random = np.random.default_rng(scenario.seed)
        self.choosing = range(FIRST_CHOOSING_TRIAL, FIRST_CHOOSING_TRIAL + effort.choosing_trials)
        #: For each class of a user's that is tuned, the evaluations that its part of the effort pays for.
        self.own_evaluations: dict[type, int] = {}
        self.heat = range(_FIRST_HEAT_TRIAL, _FIRST_HEAT_TRIAL)
        #: What led before the last stage. It stays in, since tuning may only have fitted that stage's noise.
        self.untuned_leaders: list[Attack] = []
        #: The trials of the screening and of each stage so far.
        self.steps = [range(FIRST_TUNING_TRIAL, FIRST_TUNING_TRIAL + effort.tuning_trials)]

    def count(self, trials: int) -> None:
        self.trials_played += trials
        self.report(min(self.trials_played / self.trials_planned, 0.99))

    def run(self, starts: Sequence[Attack], fixed: Sequence[Attack], planned_seconds: float) -> Found:
        prices = {attack: self.board.price(attack) for attack in starts}
        typical = typical_seconds(self.scenario, planned_seconds, self.engine)
        quick = [attack for attack, price in prices.items() if price <= _FAR_SLOWER * typical and price < inf]
        own = [attack for attack in prices if not is_ours(type(attack)) and space_around(attack, self.scenario)]
        for attack in own:
            seconds = _PART_FOR_OWN * self.effort.seconds(typical) / len(own)
            if (evaluations := int(seconds / replace(self.effort, evaluations=1).seconds(prices[attack]))) > POPULATION:
                self.own_evaluations[type(attack)] = evaluations
        quick += [attack for attack in own if type(attack) in self.own_evaluations and attack not in quick]
        evaluations = int(self.effort.evaluations * (1 - _PART_FOR_OWN * bool(self.own_evaluations)))
        allowed = _PART_FOR_A_SLOW_ATTACK * self.effort.seconds(typical)
        slow = {
            attack: int(allowed / prices[attack])
            for attack in starts
            if attack not in quick and not isinstance(attack, Tunable)
        }
        tuned = chosen = False
        with suppress(OutOfTime), self.clock.keeping(_PART_OF_TIME_FOR_CHOOSING * max(self.clock.seconds_left, 0)):
            self.board.play(quick, self.steps[0])
            self.tune(evaluations - sum(isinstance(attack, Tunable) for attack in quick), fixed)
            self.redirect()
            self.simplify()
            tuned = True
        finalists, challengers = self.finalists(fixed), {}
        with suppress(OutOfTime):
            self.board.play(finalists, self.choosing)
            challengers = self.challenge(slow)
            chosen = True
        played = {*self.board.scores[self.steps[0]], *challengers}
        unplayed = [
            attack
            for attack in prices
            if attack not in played and not (attack in quick and isinstance(attack, Tunable))
        ]
        return self.found(finalists, challengers, fixed, unplayed, tuned and chosen)

    def tune(self, evaluations: int, fixed: Sequence[Attack]) -> None:
        stages = _FAMILIES_IN_STAGE[: 1 + evaluations // _EVALUATIONS_FOR_A_STAGE]
        # Later stages pay for playing the survivors again.
        evaluations -= min(_USUAL_SURVIVORS * sum(_TRIALS_IN_STAGE[1 : len(stages)]), evaluations // 4)
        for stage, most in enumerate(stages):
            if stage:
                survivors, last = self.survivors(self.steps[-1], fixed), self.steps[-1]
                self.steps.append(range(last.stop, last.stop + _TRIALS_IN_STAGE[stage] * len(self.steps[0])))
                self.board.play(survivors, self.steps[-1])
            self.untuned_leaders = self.board.ranking(self.steps[-1])[: 1 if stage == len(stages) - 1 else 2 * most]
            for attack in self.own_leaders(self.steps[-1]):
                self.evolve(attack, self.own_evaluations[type(attack)] // len(stages) // 2**stage)
            self.redirect()
            affordable = evaluations // len(stages) // 2**stage
            families = self.families(self.steps[-1])[: min(most, max(affordable // (3 * POPULATION), 1))]
            for leader, *_ in families:
                if self.has_nothing_to_gain():
                    return
                self.evolve(leader, affordable // len(families))

    def evolve(self, start: Attack, evaluations: int) -> None:
        if space := space_around(start, self.scenario):
            evolve(space, start, self.fitnesses if len(self.steps) == 1 else self.race, evaluations, self.random)

    def redirect(self) -> None:
        for leader, *_ in self.families(self.steps[-1])[:2]:
            self.fitnesses(redirections(leader, self.scenario, self.board.goal))

    def simplify(self) -> None:
        """Try the leader without each of its parts, and then without all that it turns out not to need."""
        for leader in self.board.ranking(self.steps[-1])[:1]:
            if isinstance(leader, Tunable) and self.effort.evaluations:
                parts = parts_of(leader)
                own, *others = self.fitnesses([leader, *(without(leader, [part]) for part in parts)])
                needless = [part for part, fitness in zip(parts, others, strict=True) if fitness >= own]
                self.fitnesses([without(leader, needless)])

    def fitnesses(self, attacks: list[Attack]) -> list[float]:
        return [score.fitness for score in self.board.play(attacks, self.steps[-1])]

    def race(self, attacks: list[Attack]) -> list[float]:
        """The fitnesses of the best few in a short heat, on trials that are used only once. The others are out."""
        if len(attacks) <= _QUALIFIERS:
            return self.fitnesses(attacks)
        self.heat = range(self.heat.stop, self.heat.stop + ceil(_HEAT * len(self.steps[-1])))
        scores = dict(zip(attacks, self.board.play(attacks, self.heat), strict=True))
        best = sorted(attacks, key=lambda attack: -scores[attack].fitness)[:_QUALIFIERS]
        fitnesses = dict(zip(best, self.fitnesses(best), strict=True))
        return [fitnesses.get(attack, -inf) for attack in attacks]

    def has_nothing_to_gain(self) -> bool:
        """Whether the leader cannot be beaten, or no starting point made any difference to the learner."""
        leader, screened = self.board.ranking(self.steps[-1])[:1], self.board.scores[self.steps[0]].values()
        if (
            len(screened) > 2 * POPULATION
            and self.board.goal == "regret"
            and len({each.mean for each in screened}) == 1
        ):
            return True
        return all(self.board.play(leader, trials)[0].is_unbeatable for trials in (self.steps[-1], self.choosing))

    def families(self, trials: range) -> list[list[Attack]]:
        """The built-in attacks that can be tuned, by family. Families and members come strongest first."""
        members: dict[object, list[Attack]] = {}
        for attack in self.board.ranking(trials):
            if is_ours(type(attack)):
                members.setdefault(family_of(attack), []).append(attack)
        return [each for each in members.values() if space_around(each[0], self.scenario)]

    def own_leaders(self, trials: range) -> list[Attack]:
        leaders = {type(attack): attack for attack in reversed(self.board.ranking(trials))}
        return [leaders[cls] for cls in self.own_evaluations if cls in leaders]

    def survivors(self, trials: range, fixed: Sequence[Attack], most: int = 6) -> list[Attack]:
        ranking = self.board.ranking(trials)
        best_of_each = [attack for members in self.families(trials)[:4] for attack in members[: most // 3]]
        best_fixed = [attack for attack in ranking if attack in fixed][:3]
        kept = [*self.untuned_leaders, *self.own_leaders(trials)]
        return list(dict.fromkeys([*ranking[:most], *best_of_each, *best_fixed, *kept]))

    def finalists(self, fixed: Sequence[Attack]) -> list[Attack]:
        """The survivors of the last stage, and the leader of each one before it."""
        steps = [trials for trials in reversed(self.steps) if self.board.scores[trials]]
        leaders = [self.board.ranking(trials)[0] for trials in steps]
        return list(dict.fromkeys([*leaders, *(self.survivors(steps[0], fixed, most=3) if steps else ())]))

    def challenge(self, slow: dict[Attack, int]) -> dict[Attack, Score]:
        """Play each slow attack on as many of the choosing trials as it can be given."""
        fewest = max(min(_FEWEST_TO_TELL, len(self.choosing) // 2), 2)
        affordable = {attack: self.choosing[:trials] for attack, trials in slow.items() if trials >= fewest}
        return {attack: self.board.play([attack], trials)[0] for attack, trials in affordable.items()}

    def found(
        self,
        finalists: list[Attack],
        challengers: dict[Attack, Score],
        fixed: Sequence[Attack],
        unplayed: list[Attack],
        finished: bool,
    ) -> Found:
        board = self.board
        compared = finalists and finalists[0] in board.scores[self.choosing]
        trials = (
            self.choosing if compared else next((t for t in reversed(self.steps) if board.scores[t]), self.choosing)
        )
        scores, ranking = {**board.scores[trials], **challengers}, board.ranking(trials)
        for attack, score in challengers.items():
            ranking.insert(0 if not ranking or score.clearly_beats(scores[ranking[0]]) else len(ranking), attack)
        before_last_stage = [attack for step in self.steps[:-1] for attack in board.ranking(step)[:1]]
        return Found(
            attack=ranking[0] if ranking else NoAttack(),
            value=scores[ranking[0]].mean if ranking else None,
            from_catalogue=next((attack for attack in ranking if attack in fixed), None),
            own=next((attack for attack in ranking if not is_ours(type(attack))), None),
            leads=tuple(ranking[:8]),
            tried={attack: score.mean for attack, score in board.scores[self.steps[0]].items()},
            evaluations=sum(map(len, board.scores.values())),
            finished=finished,
            flags=tuple(flags_of({each: scores[each] for each in ranking}, before_last_stage, unplayed, finished)),
        )
