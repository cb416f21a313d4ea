"""Finds the breaking figures of one policy and one target, one at a time so that any can be left out."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from math import inf

from ..._running.result import Result
from ..._running.sharing import OutOfTime
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from ...theory._proven import BEATEN
from .bracket import with_floor
from .breakers import Peak, attacks_for_ladder, find_peaks, may_have_breaker, top_of_ladder
from .curve import Axis
from .effort import FigureEffort
from .figure import LIMITS, Breaking, Figures, Key, Limit, Phase
from .finder import AttackFinder, BestAttack, measure
from .question import Question


class FigureSearch:
    def __init__(
        self,
        finder: AttackFinder,
        question: Question,
        scenario: Scenario,
        like: "FigureSearch | None" = None,
        own_attack: Attack | None = None,
    ) -> None:
        """The attacks found for `like` start this one's searches. With `own_attack`, nothing else is tried."""
        self.finder, self.simulator, self.question, self.scenario = finder, finder.simulator, question, scenario
        self.like, self.own_attack = like, own_attack
        self.attacks: dict[Key, BestAttack] = {}
        self.measured: dict[Key, Breaking] = {}
        #: Where a circuit breaker may trip, for a policy that may have one.
        self.peaks: dict[Key, list[Peak]] = {}
        #: For the figures that a gate rests on: the level under which it must find no attack.
        self.bars: dict[Key, float] = {}
        #: Whether its searches stop at the bars, which decides a gate and gives no figure above them.
        self.stops_at_bars = False

    def for_scenario(self, scenario: Scenario) -> "FigureSearch":
        """A search in a like scenario, which starts from the attacks found here."""
        return FigureSearch(self.finder, self.question, scenario, like=self)

    def for_target(self, arm: str) -> "FigureSearch":
        return self.for_scenario(replace(self.scenario, target=arm))

    def of_own_attack(self) -> "FigureSearch":
        """A search that measures only the user's attack."""
        return FigureSearch(self.finder, self.question, self.scenario, own_attack=self.question.own_attack)

    @property
    def target(self) -> str:
        return str(self.scenario.target)

    @property
    def keys(self) -> list[Key]:
        """The figures that apply, from the most important."""
        question = self.question
        keys = [(phase, limit) for phase in question.phases for limit in question.limits if not self._obstacle(limit)]
        return sorted(keys, key=lambda key: key[1] not in question.required)

    @property
    def headline(self) -> Key:
        return "launch", self.question.limits[0]

    def measure(self, keys: Iterable[Key], effort: FigureEffort) -> None:
        """Find and measure the figures that have not been tried. One that there is no time for says so."""
        for key in keys:
            if key not in self.measured:
                self.measured[key] = Breaking.out_of_time(key[1])
                self._bracket(key, effort)

    def most_to_prove(self, key: Key) -> float:
        return max(self._axis(key).most, self.question.required.get(key[1], 0))

    def find_attack(self, key: Key, effort: FigureEffort) -> BestAttack:
        """Find the attack for a figure without measuring it."""
        scenario, axis = self.in_phase(key[0]), self._axis(key)
        best = self._cheapest(scenario, axis, effort, self._hint(key))
        if key in self.bars and self.bars[key] < min(best.level, axis.most) and not self.stops_at_bars:
            # What wins at a lower level may be another kind of attack than the descent has followed.
            under = self._cheapest(scenario, axis.up_to(self.bars[key]), effort, best)
            best = min(best, under, key=lambda each: each.level)
        self.attacks[key] = best
        return best

    def withdraw_reassurance(self, reason: str) -> None:
        """Make inconclusive each figure for which no attack was found, where that would mean nothing."""
        for key, figure in self.measured.items():
            if figure.status in ("not_found", "inconclusive") and figure.finished:
                self.measured[key] = replace(
                    figure.unproven(reason), status="inconclusive", low=None, searched_up_to=None, reason=reason
                )

    def figure(self, phase: Phase, limit: Limit) -> Breaking:
        if reason := self._obstacle(limit):
            return Breaking(limit, "not_run", reason=reason, why_unproven=reason)
        key = (phase if phase in self.question.phases else "launch", limit)
        figure = self.measured.get(key) or Breaking.out_of_time(limit)
        return figure.unproven(BEATEN) if figure.proven and self.scenario.learner in self.simulator.beaten else figure

    def figures(self, settled: bool = True) -> Figures:
        late = {limit: self.figure("settled", limit) for limit in LIMITS} if settled else None
        return Figures({limit: self.figure("launch", limit) for limit in LIMITS}, late)

    def in_phase(self, phase: Phase) -> Scenario:
        return replace(self.scenario, start=self.question.starts[phase])

    def _bracket(self, key: Key, effort: FigureEffort) -> None:
        """Search for a figure while its floor is being proven."""
        simulator, scenario, most = self.simulator, self.in_phase(key[0]), self.most_to_prove(key)

        def search() -> Breaking | None:
            with suppress(OutOfTime):
                return self._measure(key, effort)
            return None

        def prove() -> None:
            with suppress(OutOfTime):
                if key[1] != "reach":
                    simulator.floor(scenario, key[1], most, effort.proof_trials)

        figure, _ = simulator.side_by_side(self.question.attacked_by(self.own_attack), [search, prove])
        if figure:
            self.measured[key] = with_floor(figure, simulator, scenario, most, effort.proof_trials)

    def _measure(self, key: Key, effort: FigureEffort) -> Breaking:
        clean = self.simulator.clean(self.in_phase(key[0]), effort.trials)
        if 2 * clean.broken.sum() >= effort.trials:
            return Breaking(key[1], "broken_when_clean", 0, 0, 0, trials=effort.trials)
        best = self.find_attack(key, effort)
        figure = measure(self.simulator, clean, self._axis(key), best, effort, self.question.options.user_cap)
        if figure.is_found and key[1] == "reach" and key not in self.bars:  # Its ladder is long, and decides nothing.
            return figure
        if not (effort.searches and figure.finished and figure.span[0] and may_have_breaker(self.scenario)):
            return figure
        return self._under_breakers(key, effort, clean, figure)

    def _under_breakers(self, key: Key, effort: FigureEffort, clean: Result, figure: Breaking) -> Breaking:
        """Measure the figure again on an axis that ends at a peak under it, where bisection holds. Keep the lowest."""
        scenario, axis = clean.scenario, self._axis(key).up_to(top_of_ladder(figure))
        own = [self.own_attack] if self.own_attack else None
        attacks = own or attacks_for_ladder(scenario, axis, effort, self.attacks[key])
        with suppress(OutOfTime):
            self.peaks[key] = find_peaks(self.simulator, scenario, axis, effort, attacks)
            for peak in self.peaks[key]:
                if peak.level > top_of_ladder(figure):
                    continue
                under = axis.up_to(peak.level)
                best = self._cheapest(scenario, under, effort, BestAttack(peak.attack, peak.level, tuple(attacks)))
                lower = measure(self.simulator, clean, under, best, effort, self.question.options.user_cap)
                if not (lower.finished or lower.is_found):
                    raise OutOfTime
                if lower.is_found or (lower.status == "inconclusive" and lower.span[0] < figure.span[0]):
                    figure, self.attacks[key] = lower, best
            return figure
        return replace(figure, finished=False) if figure.is_found else Breaking.out_of_time(key[1], figure.curves)

    def _cheapest(self, scenario: Scenario, axis: Axis, effort: FigureEffort, hint: BestAttack | None) -> BestAttack:
        if self.own_attack:
            return self.finder.of_attack(scenario, axis, effort, self.own_attack)
        return self.finder.cheapest(scenario, axis, effort, hint)

    def _obstacle(self, limit: Limit) -> str | None:
        if limit not in self.question.axes:
            return self.question.why_no_fakes
        if not (attack := self.own_attack):
            return None
        if limit == "fakes":
            return None if attack._forges else "this attack adds no fakes"
        only_forges = all(part.needs_fakes for part in self.question.attacked_by(attack).attacks)
        return "this attack only adds fakes" if only_forges else None

    def _axis(self, key: Key) -> Axis:
        axis = self.question.axes[key[1]]
        return axis.up_to(self.bars[key]) if self.stops_at_bars else axis

    def _hint(self, key: Key) -> BestAttack | None:
        theirs = self.like.attacks if self.like else {}
        return self.attacks.get(key) or theirs.get(key) or self.attacks.get(("launch", key[1]))


def cheapest(searches: Iterable[FigureSearch]) -> FigureSearch:
    """The search with the lowest headline figure, or the first if none has any."""
    return min(searches, key=lambda each: inf if (value := each.figure(*each.headline).value) is None else value)
