"""Decides a gate with the least work: it proves, then attacks once at the level, and searches only what is left open.

It fails on an attack that it has measured, or on the very proof that would fail the whole gate. It passes a figure
only with room to spare: by proof or, where none covers it, if a tuned search finds nothing well over the whole gate's
bar. Any other figure gets the whole gate's own search, on the same trials and in the same order, and so its status.
"""

from dataclasses import replace
from math import ceil
from typing import get_args

import numpy as np

from ..._base.arrays import Floats
from ..._running.sharing import OutOfTime
from ...attacks import Attack
from ...theory._floor import Floor
from ...theory._proofs.conditions import is_users_rule
from ...theory._proofs.head_start import _MAX_STEPPED
from ...theory._proven import RISK, most_chance
from ..search.starts import guesses
from .effort import EFFORTS, LEAST_TUNED, FigureEffort
from .figure import Breaking, Key
from .figure_search import FigureSearch
from .finder import FIRST_CHOOSING_TRIAL, AttackFinder, BestAttack, for_choosing
from .gate import ROOM, Check, Gate, Outcome, judged, place_of, trials_of
from .question import MARGIN

LEFT_OUT = "--gate-only left it out"
#: A first proof on so few trials holds only if none of them can be broken. If a figure is near enough for the whole
#: gate's proof to fail, that happens less than once in a thousand.
_FEW_TRIALS = 13
#: One attack at the level is the best of so many guesses on a few trials each, if it then breaks half of some more.
_GUESSES, _FIRST_TRIALS, _MORE_TRIALS = 8, 2, 8
#: An attack that the whole gate finds under the bar is easy to find at this many times the bar, unless a circuit
#: breaker trips in between. For that, both modes rely on the ladder of `breakers`, which can miss a narrow window.
_FAR = 1.5
#: Measures an attack roughly, and tunes nothing.
_ROUGH = replace(EFFORTS[5], searches=0, choosing_trials=4, trials=20)

Figure = tuple[FigureSearch, Key]


class GateOnly:
    def __init__(self, gate: Gate) -> None:
        self.gate, self.question, self.simulator = gate, gate.question, gate.simulator
        self.required, self.progress = self.question.required, gate.progress
        #: The figures that a level covers, in the whole gate's order.
        self.figures = [
            (search, key) for search in gate.searches.values() for key in search.keys if key[1] in self.required
        ]
        self.floors: dict[Figure, Floor] = {}

    def decide(self) -> None:
        """Make the gate's checks, up to the first that fails."""
        try:
            self._decide()
        except OutOfTime:
            self.gate.check(until=_fails)  # Its checks say what there was no time for.

    def attack_once(self, figures: list[Figure]) -> FigureSearch | None:
        """Try the first guesses just under each level. If one fails the gate, keep that check and return its search."""
        with self.progress.during("Attacking at the level", len(figures), _GUESSES * _FIRST_TRIALS) as stage:
            for search, key in figures:
                if (attack := self._breaking_guess(search, key)) and (failed := self._confirm(search, key, attack)):
                    return failed
                stage.step()
        return None

    def _decide(self) -> None:
        gate, short = self.gate, []
        with self.progress.during("Proving", len(self.figures)) as stage:
            for figure in self._provable():
                if self._is_short(*figure):
                    short.append(self._examined(self._apart(*figure), figure[1], gate.effort))
                    if short[-1].status == "not_met":
                        gate.checks = short[-1:]
                        return
                stage.step()
        left_open = [figure for figure in self.figures if figure not in self.floors]
        # The user's attack cannot beat a proof, but an error in it must not go unnoticed.
        if self.attack_once([*left_open, *self._of_own_attack(self.figures)]):
            return
        if short:
            gate.checks = short
        elif not gate.baseline and self._are_far(left_open):
            self._finish([])
        elif gate.baseline or not self.floors:
            gate.check(until=_fails)
        else:
            self._finish(left_open)

    def _provable(self) -> list[Figure]:
        """A proof takes a user's rule to be monotone, which only the whole search can contradict."""
        return [] if is_users_rule(self.question.scenario.learner) else self.figures

    def _is_short(self, search: FigureSearch, key: Key) -> bool:
        """Whether a proof covers the figure and falls short. One that leaves room to spare goes into `floors`."""
        scenario, limit, level, effort = search.in_phase(key[0]), key[1], self.required[key[1]], self.gate.effort
        assert limit != "reach"
        axis = self.question.axes[limit]
        # Beyond that many rounds, a proof on few trials may cover what the whole gate's does not.
        if ROOM * level < axis.most and scenario.horizon * effort.proof_trials <= _MAX_STEPPED:
            roomy = max(ceil(ROOM * level) if axis.whole else float(f"{ROOM * level:.3g}"), axis.least)
            floor = self.simulator.floor(scenario, limit, roomy, _FEW_TRIALS)
            if (floor.value or 0) > 0.999 * roomy and not floor.loosened_by:
                self.floors[search, key] = floor
                return False
        floor = self._whole_floor(search, key)
        if floor.value is None or floor.loosened_by:  # Only a search can tell whether a loose one counts.
            return False
        if floor.value >= level and _leaves_room(floor, level, effort.trials):
            self.floors[search, key] = floor
        return floor.value < level

    def _whole_floor(self, search: FigureSearch, key: Key) -> Floor:
        assert key[1] != "reach"
        trials = self.gate.effort.proof_trials
        return self.simulator.floor(search.in_phase(key[0]), key[1], search.most_to_prove(key), trials)

    def _are_far(self, figures: list[Figure]) -> bool:
        """Whether no proof covers these figures, and no attack is found far over their bars. If so, keep the checks."""
        gate, axes = self.gate, self.question.axes
        for search, key in figures:
            if _FAR * search.bars[key] > axes[key[1]].most or self._whole_floor(search, key).value is not None:
                return False
        capped: dict[FigureSearch, FigureSearch] = {}
        for search in dict.fromkeys(search for search, _ in figures):
            capped[search] = each = next(reversed(capped.values()), search).for_target(search.target)
            each.bars, each.stops_at_bars = {key: _FAR * bar for key, bar in search.bars.items()}, True
        far = [(capped[search], key) for search, key in figures]
        checks = []
        with self.progress.during("Searching far over the level", len(far), trials_of(gate.effort)) as stage:
            for search, key in (*far, *self._of_own_attack(figures)):
                search.measure([key], gate.effort)
                if not (search.own_attack or search.measured[key].status == "not_found"):
                    return False
                checks.append(gate.against_level(search, key, search.measured[key]))
                if checks[-1].status != "met":
                    return False
                stage.reach(min(len(checks), len(far)))
        gate.checks = checks
        return True

    def _finish(self, left_open: list[Figure]) -> None:
        """Search as the whole gate does until no figure is open, and let the proofs speak for the rest."""
        gate = self.gate
        waiting = {place_of(*figure) for figure in (*left_open, *self._of_own_attack(left_open))}

        def is_enough(check: Check) -> bool:
            waiting.discard(check.place)
            return _fails(check) or not waiting

        if waiting:
            gate.check(until=is_enough)
        made = {check.place for check in gate.checks}
        with self.progress.during("Proving it on plausible rates", len(self.floors)) as stage:
            for (search, key), floor in self.floors.items():
                if any(check.status != "met" for check in gate.checks):  # What is left cannot make that worse.
                    return
                figure = Breaking(key[1], "not_run", reason=LEFT_OUT, proven=floor.value)
                for each, _ in ((search, key), *self._of_own_attack([(search, key)])):
                    if place_of(each, key) not in made:
                        gate.checks.append(gate.against_level(each, key, figure))
                stage.step()
        if next(gate.unproven_rest(), None):
            gate.check(until=_fails)

    def _of_own_attack(self, figures: list[Figure]) -> list[Figure]:
        own = [(search.of_own_attack(), key) for search, key in figures if self.question.own_attack]
        return [(search, key) for search, key in own if key in search.keys]

    def _under(self, key: Key) -> float:
        """The highest level under the required one that is short to print."""
        level, axis = self.required[key[1]], self.question.axes[key[1]]
        return min(ceil(level) - 1 if axis.whole else float(f"{0.995 * level:.3g}"), axis.most)

    def _breaking_guess(self, search: FigureSearch, key: Key) -> Attack | None:
        axis, first = self.question.axes[key[1]], FIRST_CHOOSING_TRIAL
        scenario = axis.at(for_choosing(search.in_phase(key[0])), max(self._under(key), axis.least))

        def shares(attack: Attack, trials: range) -> Floats:
            return self.simulator.play(replace(scenario, attack=attack), trials).attacked_share

        few, more = range(first, first + _FIRST_TRIALS), range(first + _FIRST_TRIALS, first + _MORE_TRIALS)
        reached = {}
        for attack in [search.own_attack] if search.own_attack else guesses(scenario, "broken", False, _GUESSES):
            reached[attack] = shares(attack, few)
            if reached[attack].min() > scenario.share:
                break
        best = max(reached, key=lambda attack: reached[attack].mean(), default=None)
        if best is None or self._under(key) < axis.least or reached[best].max() <= scenario.share:
            return None
        return best if np.median([*reached[best], *shares(best, more)]) > scenario.share else None

    def _confirm(self, search: FigureSearch, key: Key, attack: Attack) -> FigureSearch | None:
        """Measure an attack that seems to break the policy under the level. It is tuned first, unless that is slow."""
        capped, gate = self._apart(search, key), self.gate
        capped.bars, capped.stops_at_bars = {key: self._under(key)}, True
        capped.attacks[key] = BestAttack(attack, self._under(key))
        effort = _ROUGH if gate.is_slow else replace(LEAST_TUNED, trials=gate.effort.trials)
        check = self._examined(capped, key, replace(effort, trials=self.question.options.trials or effort.trials))
        # The whole interval must lie under the level, or the whole gate's own search could well decide otherwise.
        if not _fails(check) or check.figure.high is None:
            return None
        gate.checks = [check]
        return capped

    def _apart(self, search: FigureSearch, key: Key) -> FigureSearch:
        """A search of the families alone, which leaves the whole gate's as it was."""
        apart = FigureSearch(AttackFinder(self.simulator, catalogue=False), self.question, search.scenario)
        apart.own_attack = search.own_attack
        apart.bars, apart.stops_at_bars = search.bars, search.stops_at_bars
        return apart

    def _examined(self, search: FigureSearch, key: Key, effort: FigureEffort) -> Check:
        """Find and measure a figure that cannot pass, to tell how far it falls short."""
        effort = replace(effort, proof_trials=self.gate.effort.proof_trials)
        with self.progress.during("Measuring the attack", 1, trials_of(effort)):
            search.measure([key], effort)
        return judged(search, key, search.measured[key])


def searched_by(gate: Gate, first: FigureSearch) -> FigureSearch:
    """The figures of the arm with the worst check, or else of the first. Those that no check needed were not run."""
    worst = min(gate.checks, key=lambda check: get_args(Outcome).index(check.status), default=None)
    search = first.for_target(worst.place.target if worst else first.target)
    search.measured = {key: Breaking(key[1], "not_run", reason=LEFT_OUT).unproven(LEFT_OUT) for key in search.keys}
    for check in gate.checks:
        if check.place[:2] == (search.target, None):
            search.measured[check.place.phase, check.place.limit] = check.figure
    return search


def _fails(check: Check) -> bool:
    return check.status == "not_met"


def _leaves_room(floor: Floor, level: float, trials: int) -> bool:
    """Whether not even the best attack could well break half of the fresh trials under the level, by chance."""
    assert floor.value is not None and floor.curve
    chance = next((chance for at, chance in zip(*floor.curve, strict=True) if at >= level), 1.0)
    return floor.value > MARGIN * level or bool(level and chance <= 1 - most_chance(trials // 2, trials, RISK))
