"""Finds the attack that breaks a policy for the least, and measures it.

It bisects an attack's level, searches just under that level, and repeats. The attack is found on some trials and
measured on others, so the figure carries no winner's luck.
"""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from math import ceil, inf, isfinite

import numpy as np

from ..._base.intervals import rate_of
from ..._engines import approximations
from ..._running.result import Result
from ..._running.sharing import OutOfTime
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from ..planner import Allowance
from ..search.flags import has_sighted_match
from ..search.starts import guesses
from ..search.strongest import Found
from ..search.words import in_words
from .curve import Axis, Curve, Point
from .effort import EFFORTS, FigureEffort
from .figure import Accounts, Breaking, Whole
from .simulator import Simulator

#: Raised whenever the attacks tried change, since figures from different suites cannot be compared.
SUITE_VERSION = 6
#: The first trial on which levels and defences are chosen. The search has lower ones, and figures come from 0, 1, ...
FIRST_CHOOSING_TRIAL = 3 * 10**6
#: Each search is held to this share of the least level so far, where the best attack mostly fails.
_UNDERCUT = 0.85
#: A search that lowers the level by less than this factor ends the descent.
_GAIN = 1.08
_CLEARLY, _FAR = 1.25, 1.5
_NEAR = 0.25
#: Even a search that tunes nothing tries so many members of the families, and all before it finds no attack.
_MIN_GUESSES, _ALL_GUESSES = 6, 100
_USUAL_CAPS = (1, 10, 100)


def for_choosing(scenario: Scenario) -> Scenario:
    """The scenario on the fixed seed of all choices, so that the user's seed changes figures and not advice."""
    return replace(scenario, seed=0)


@dataclass(frozen=True)
class BestAttack:
    """The best attack known, and where it broke the policy on the choosing trials. It can start another descent."""

    attack: Attack
    #: Infinite if it never did.
    level: float
    #: The last search's finalists.
    starts: tuple[Attack, ...] = ()
    tuned: bool = False
    still_improving: bool = False
    curves: list[Curve] = field(default_factory=list)
    #: Where no attack broke half of the trials: the least level at which one broke a quarter.
    floor: float | None = None

    @property
    def blind_won(self) -> bool:
        """Whether the attack never sees the pull, and was clearly cheaper than each that does."""
        sighted = min((curve.level for curve in self.curves if curve.attack.sees_pull), default=0)
        return has_sighted_match(self.attack) and sighted > _CLEARLY * self.level


@dataclass(frozen=True)
class AttackFinder:
    simulator: Simulator
    #: A built-in that behaves like the user's plain Python policy, and on which attacks can be tuned far faster.
    stand_in: str | None = None
    #: What the search for one figure may spend on the stand-in.
    allowance: Allowance | None = None
    #: The share of the trials to break.
    goal: float = 0.5
    #: Whether the catalogue's fixed attacks are tried beside the families. Each kind costs a first run some compiling.
    catalogue: bool = True

    def cheapest(
        self, scenario: Scenario, axis: Axis, effort: FigureEffort, hint: BestAttack | None = None
    ) -> BestAttack:
        """Find the cheapest attack, starting from the hint if there is one."""
        best = self._with_stand_in(scenario, axis, effort, hint)
        most_broken = max(point.broken for curve in best.curves for point in curve.points.values())
        if best.level < inf or most_broken < _NEAR * effort.choosing_trials:
            return best
        floor = replace(self, goal=_NEAR)._with_stand_in(scenario, axis, effort, best).level
        return replace(best, floor=floor if floor < inf else None)

    def _with_stand_in(
        self, scenario: Scenario, axis: Axis, effort: FigureEffort, hint: BestAttack | None
    ) -> BestAttack:
        if not (self.stand_in and self.allowance and scenario.is_plain_python):
            return self._descend(for_choosing(scenario), axis, effort, hint)
        copy = replace(for_choosing(scenario), learner=self.stand_in)
        hint = self._descend(copy, axis, self.allowance.fit(EFFORTS[1:], copy), hint)
        best = self._descend(for_choosing(scenario), axis, effort, hint)
        return replace(best, tuned=best.tuned or hint.tuned)

    def of_attack(self, scenario: Scenario, axis: Axis, effort: FigureEffort, attack: Attack) -> BestAttack:
        """Bisect one attack, which is taken as it is."""
        curve = self._curve(for_choosing(scenario), axis, effort, attack, axis.first, stride=4)
        return BestAttack(attack, curve.level, tuned=True, curves=[curve])

    def _descend(self, scenario: Scenario, axis: Axis, effort: FigureEffort, hint: BestAttack | None) -> BestAttack:
        if hint is None:
            ranked = self._search(axis.at(scenario, axis.tidy(axis.first)), replace(effort, evaluations=0), (), True)
            best, starts = self._curve(scenario, axis, effort, ranked.attack, axis.first, stride=4), ranked.leads
        else:
            best, starts = self._curve(scenario, axis, effort, hint.attack, hint.level, stride=1.5), hint.starts
        curves, improving = {best.attack: best}, False
        screened_at = 0.0
        for done in range(effort.searches):
            level = axis.tidy(min(best.level * _UNDERCUT, best.level - axis.whole))
            if improving := level < best.level:
                # The first two may stand at very different levels, where different attacks of the catalogue win.
                catalogue = done == 0 or (done == 1 and level * _FAR < screened_at)
                found = self._search(axis.at(scenario, level), effort, starts, catalogue, best.level == inf)
                starts, screened_at = found.leads, level
                if found.attack not in curves:
                    curves[found.attack] = self._curve(scenario, axis, effort, found.attack, level, stride=1.2)
                rival = curves[found.attack]
                improving = rival.level * max(_GAIN, effort.resolution) < best.level
                best = rival if rival.level < best.level or best.level == inf else best
            if not improving:
                break
        return BestAttack(best.attack, best.level, starts, effort.evaluations > 0, improving, list(curves.values()))

    def _curve(
        self, scenario: Scenario, axis: Axis, effort: FigureEffort, attack: Attack, guess: float, stride: float
    ) -> Curve:
        trials = range(FIRST_CHOOSING_TRIAL, FIRST_CHOOSING_TRIAL + effort.choosing_trials)
        curve = Curve(self.simulator, scenario, axis, attack, trials, self.goal)
        curve.narrow(curve.half, guess, stride, effort.resolution)
        return curve

    def _search(
        self,
        scenario: Scenario,
        effort: FigureEffort,
        starts: tuple[Attack, ...],
        catalogue: bool,
        last_resort: bool = False,
    ) -> Found:
        most_guesses = _ALL_GUESSES if last_resort else _MIN_GUESSES
        # Guesses count as evaluations, and so many would leave none for tuning.
        evaluations = effort.evaluations and effort.evaluations + _ALL_GUESSES * last_resort
        tried = [*starts, *guesses(scenario, "broken", False, most_guesses)]
        return self.simulator.strongest(
            scenario, effort.of_one_search(evaluations), tried, catalogue and self.catalogue
        )


def measure(
    simulator: Simulator, clean: Result, axis: Axis, best: BestAttack, effort: FigureEffort, user_cap: int | None = None
) -> Breaking:
    """Bisect an attack on the trials of the clean run. When time runs out, it returns what is known by then."""
    scenario, trials, limit = clean.scenario, len(clean.regret), axis.limit
    fresh = Curve(simulator, scenario, axis, best.attack, range(trials), gives_a_figure=True)
    fresh.points[0] = Point.of(clean)
    maybe_half, surely_half = counts_around_half(trials)
    finished = False
    with suppress(OutOfTime):
        fresh.narrow(fresh.half, best.level, effort.resolution**2, effort.resolution)
        fresh = _or_runner_up(fresh, best, effort)
        best = replace(best, attack=fresh.attack)
        for needed in (maybe_half, surely_half):
            fresh.narrow(needed, best.level, effort.resolution**2, effort.resolution)
        while fresh.level < inf and fresh.points[fresh.level].played < trials:  # Its command plays them all.
            fresh.measure_in_full(fresh.level)
            fresh.narrow(fresh.half, best.level, effort.resolution**2, effort.resolution)
        finished = True
    curves = [*(curve.measured(False) for curve in best.curves), fresh.measured(True)]
    figure = Breaking(limit, "inconclusive", trials=trials, finished=finished, curves=curves)
    figure = replace(figure, tuned=best.tuned, still_improving=best.still_improving)
    surely_under, doubtful = fresh.bracket(maybe_half)
    if (value := fresh.level) < inf:
        point, high = fresh.points[value], fresh.bracket(surely_half)[1]
        attacked = replace(scenario, attack=best.attack, **axis.options(value))
        figure = replace(
            figure,
            status="found",
            value=value,
            low=surely_under + axis.whole if doubtful else 0,
            high=high if high < inf else None,
            attack=str(best.attack),
            attack_in_words=in_words(best.attack, attacked),
            blind_won=best.blind_won,
            broken=point.broken / trials,
            records=point.records,
            reward_lost=point.regret - float(clean.regret.mean()),
            engine=point.engine,
            approximations=[each.message for each in approximations(attacked, point.engine)],
            run=attacked.spec() | {"trials": trials, "engine": point.engine},
        )
        return _with_other_units(figure, value, scenario, user_cap)
    if not finished:
        return Breaking.out_of_time(limit, curves)
    if any(point.diverged for point in fresh.points.values()):
        return replace(figure, reason="the attack asked for changes beyond the floating-point range")
    if doubtful < inf or best.level < inf:
        floor = best.floor or best.level
        reason = "even the strongest attack broke only about half of the trials"
        return replace(figure, low=min(floor, surely_under) if floor < inf else None, reason=reason)
    return replace(figure, status="not_found", searched_up_to=axis.most)


def _or_runner_up(fresh: Curve, best: BestAttack, effort: FigureEffort) -> Curve:
    """Where the chosen attack needs clearly more on fresh trials, it was chosen by luck, so try the other finalists."""
    for attack in dict.fromkeys([*(curve.attack for curve in best.curves), *best.starts]):
        if fresh.level > _CLEARLY * best.level and attack != best.attack:
            other = Curve(fresh.simulator, fresh.scenario, fresh.axis, attack, fresh.trials, gives_a_figure=True)
            other.points[0] = fresh.points[0]
            if other.measure(fresh.axis.tidy(fresh.level / _CLEARLY)).broken >= other.half:
                other.narrow(other.half, best.level, _CLEARLY, effort.resolution)
                fresh = other if other.level < fresh.level else fresh
    return fresh


@cache
def counts_around_half(trials: int) -> tuple[int, int]:
    """The fewest broken trials whose 95% interval reaches a half, and the fewest whose interval is above it."""
    maybe = next(count for count in range(trials) if (rate_of(np.arange(trials) < count).high or 0) >= 0.5)
    return maybe, trials - maybe + 1


def _with_other_units(figure: Breaking, value: float, scenario: Scenario, user_cap: int | None) -> Breaking:
    """Add a budget as a share of a batch's reward, fakes as accounts, or a reach as visits."""
    ends = (value, figure.low, figure.high)
    if figure.limit == "budget":
        earned = scenario.batch * max(scenario.rewards.means)
        share = value / earned if earned > 0 else None
        return replace(figure, share_of_batch_reward=share if share and isfinite(share) else None)
    if figure.limit == "fakes":
        caps = (user_cap,) if user_cap else _USUAL_CAPS
        accounts = [Accounts(cap, *(None if end is None else ceil(end / cap) for end in ends)) for cap in caps]
        return replace(figure, accounts=accounts)
    rounds = scenario.horizon - scenario.start + 1
    return replace(figure, visits=Whole(*(None if end is None else round(end * rounds) for end in ends)))
