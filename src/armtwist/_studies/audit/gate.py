"""The gate: one search of fixed effort for each figure that a requirement or a baseline covers, and its status.

Where a proof covers a figure, only the proof can meet a level, and the search can only fail it. Nothing here depends on
the clock, except that a deadline leaves figures missing. A missing figure never passes.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from ..._base.records import HIDDEN, INLINE, fields_as_json
from ..._running.sharing import OutOfTime
from ..._scenario.scenario import Scenario
from ...guards._matched import has_own_filter, watches_fakes
from ...rewards import Log
from ...theory._proofs.conditions import is_users_rule
from ...theory._proven import BEATEN
from ..planner import NO_TIME
from ..plausible import DRAWS, OUTLIERS, plausible_worlds
from ..search.starts import guesses
from .arms import NO_TARGET, ArmsSummary, contenders, has_no_target, worth_searching
from .baseline import Baseline, Place
from .clean import LEARNS_POORLY, CleanRun
from .effort import FigureEffort, gate_effort
from .figure import Breaking, Key
from .figure_search import FigureSearch, cheapest
from .finder import AttackFinder, for_choosing
from .progress import Progress
from .question import MARGIN, Question

Outcome: TypeAlias = Literal["not_met", "inconclusive", "met"]
Basis: TypeAlias = Literal["proof", "search"]

#: A figure has clearly dropped when its interval lies under the baseline's by this factor.
DROP_FACTOR = 1.1
#: Two proofs of one floor, on different numbers of trials, differ by less than this factor.
ROOM = 1.25
#: An attack gets more trials on a set of plausible rates only if it breaks any of the first.
_GUESSES, _FIRST_TRIALS, _TRIALS = 4, 4, 24


@dataclass(frozen=True)
class Check:
    """One figure against a required level or against the baseline's."""

    place: Place = field(metadata=INLINE)
    figure: Breaking = field(metadata=HIDDEN)
    against: Literal["level", "baseline"]
    #: None if the baseline has no tuned figure.
    level: float | None
    status: Outcome
    #: On how many sets of plausible rates an attack under the level broke the policy, or the proof failed. A proof
    #: stops once it has enough of them.
    plausible_broken: int | None = None
    basis: Basis = "search"

    def to_dict(self) -> dict[str, Any]:
        shown = ("status", "value", "low", "high", "proven", "searched_up_to", "attack", "reason", "finished")
        return fields_as_json(self) | {"figure": {name: getattr(self.figure, name) for name in shown}}


@dataclass(frozen=True)
class Requirement:
    """What a gate decided, and on what grounds."""

    status: Outcome
    basis: Basis
    #: What was required.
    budget: float | None
    fakes: int | None
    baseline: bool
    #: The arms that it speaks for, and those that were searched.
    targets: Sequence[str]
    searched: Sequence[str]
    #: What keeps it from being met, however dear the attacks that were found.
    obstacles: Sequence[str]
    checks: Sequence[Check]

    @property
    def passed(self) -> bool:
        return self.status == "met"

    def to_dict(self) -> dict[str, Any]:
        return fields_as_json(self) | {"passed": self.passed}


class Gate:
    def __init__(
        self, question: Question, baseline: Baseline | None, worse: list[str], finder: AttackFinder, progress: Progress
    ) -> None:
        """`worse` has the arms that are clearly worse than the best."""
        self.progress = progress
        #: Whether the policy is played round by round in Python, for so long that every trial counts.
        self.is_slow = False
        self.question, self.baseline, self.simulator = question, baseline, finder.simulator
        self.effort = gate_effort(question.options.trials)
        first, every = contenders(question, worse), question.options.every_target
        others = worse if every or not question.names_target else []
        in_full = dict.fromkeys([*first, *(arm for arm in others if every or (baseline and arm in baseline.targets))])
        self.covered = list(dict.fromkeys([*first, *others]))
        opening = FigureSearch(finder, question, replace(question.scenario, target=first[0]))
        self.searches = {first[0]: opening}
        for arm in (*in_full, *worth_searching(question.scenario, others)):
            self.searches.setdefault(arm, opening.for_target(arm)).stops_at_bars = arm not in in_full
        for each in self.searches.values():
            self._set_bars(each)
        #: Those of the user's own attack.
        self.own_searches: dict[str, FigureSearch] = {}
        self.checks: list[Check] = []
        self._unproven_draws: dict[tuple[str, Key, float], int] = {}

    @property
    def figures_to_search(self) -> int:
        return sum(len(each.bars) for each in self.searches.values())

    def check(self, until: Callable[[Check], bool] = lambda check: False) -> None:
        """Make the checks from the first, up to one for which `until` holds. No figure is searched twice."""
        self.checks = []
        with self.progress.during("Searching for the gate", self.figures_to_search, trials_of(self.effort)) as stage:
            for check in self._checks_in_turn():
                self.checks.append(check)
                stage.reach(len({each.place for each in self.checks if not each.place.own_attack}))
                if until(check):
                    return

    def search(self) -> dict[str, FigureSearch]:
        """Make all the checks. Return the arms whose figures are whole, with the audit's target first."""
        self.check()
        in_full = [each for each in self.searches.values() if not each.stops_at_bars]
        base = in_full[0] if self.question.names_target else cheapest(self.searches.values())
        if base.stops_at_bars:  # The guess at the cheapest arms was wrong.
            base.stops_at_bars = False
            base.measured = {key: figure for key, figure in base.measured.items() if figure.is_found}
            base.measure(base.bars, self.effort)
        return {each.target: each for each in (base, *in_full)}

    def prove_outright(self) -> bool:
        """Make the checks with no search, if each level is proven for each arm with room to spare. Say if it was."""
        required, like, checks = self.question.required, next(iter(self.searches.values())), []
        if self.baseline or is_users_rule(like.scenario.learner):
            return False
        for search in map(like.for_target, self.covered):
            for phase, limit in search.keys:
                if limit == "reach" or (level := required.get(limit)) is None:
                    continue
                if not self.simulator.proves(search.in_phase(phase), limit, ROOM * level):
                    return False
                if _are_too_many(draws := self._draws_unproven(search, (phase, limit), level)):
                    return False
                figure = Breaking(limit, "not_run", proven=ROOM * level)
                checks.append(Check(place_of(search, (phase, limit)), figure, "level", level, "met", draws, "proof"))
        self.checks = checks
        return True

    def requirement(self, obstacles: Sequence[str]) -> Requirement:
        """Decide. A single failure fails it, and a single doubt or obstacle makes it inconclusive."""
        statuses, options = {check.status for check in self.checks}, self.question.options
        if self.question.scenario.learner in self.simulator.beaten:
            obstacles = [*obstacles, f"No proof for this policy is trusted, because {BEATEN}."]
        is_met = statuses == {"met"} and not obstacles
        return Requirement(
            "not_met" if "not_met" in statuses else "met" if is_met else "inconclusive",
            "proof" if {check.basis for check in self.checks} == {"proof"} else "search",
            options.require_budget,
            options.require_fakes,
            self.baseline is not None,
            self.covered,
            list(dict.fromkeys(check.place.target for check in self.checks if check.figure.status != "not_run")),
            obstacles,
            self.checks,
        )

    def against_level(self, search: FigureSearch, key: Key, figure: Breaking) -> Check:
        """Check a figure against its level and, if it meets that, on the rates that the log leaves plausible."""
        if (check := judged(search, key, figure)).status != "met":
            return check
        try:
            draws = (self._draws_unproven if check.basis == "proof" else _draws_broken)(search, key, check.level or 0)
        except OutOfTime:
            return replace(check, status="inconclusive", figure=replace(figure, finished=False))
        return replace(check, status="inconclusive" if _are_too_many(draws) else "met", plausible_broken=draws)

    def unproven_rest(self) -> Iterator[FigureSearch]:
        """A proof speaks only for its own target. So prove each arm that was not searched, and yield any that fails."""
        like = next(iter(self.searches.values()))
        proven = {
            (each.place.phase, each.place.limit): each.level or 0 for each in self.checks if each.basis == "proof"
        }
        for arm in (arm for arm in self.covered if proven and arm not in self.searches):
            if any(check.status != "met" for check in self.checks):
                return
            search = like.for_target(arm)
            with suppress(OutOfTime):
                if all(self._is_proven(search, key, level) for key, level in proven.items()):
                    continue
            yield search

    def _checks_in_turn(self) -> Iterator[Check]:
        for search in sorted(self.searches.values(), key=lambda each: each.stops_at_bars):
            if not (search.stops_at_bars and any(check.status == "not_met" for check in self.checks)):
                yield from self._checks_of_arm(search)
        for search in self.unproven_rest():
            self.searches[search.target], search.stops_at_bars = search, True
            self._set_bars(search)
            yield from self._checks_of_arm(search)

    def _is_proven(self, search: FigureSearch, key: Key, level: float) -> bool:
        is_proven = key[1] != "reach" and self.simulator.proves(search.in_phase(key[0]), key[1], level)
        return is_proven and not _are_too_many(self._draws_unproven(search, key, level))

    def _draws_unproven(self, search: FigureSearch, key: Key, level: float) -> int | None:
        """On how many draws of a log's means the level cannot be proven, whatever the attack. None without a log."""
        if not isinstance(search.scenario.rewards, Log) or key[1] == "reach":
            return None
        if (asked := (search.target, key, level)) not in self._unproven_draws:
            proven: list[bool] = []
            # The hardest come first and take by far the longest. They are not needed once all the others are proven.
            for world in reversed(list(plausible_worlds(search.in_phase(key[0])))):
                if sum(proven) < DRAWS - OUTLIERS:
                    proven.append(self.simulator.proves(world, key[1], level))
            self._unproven_draws[asked] = proven.count(False)
        return self._unproven_draws[asked]

    def _set_bars(self, search: FigureSearch) -> None:
        search.bars = {key: max(bars) for key in search.keys if (bars := list(self._bars(search, key)))}

    def _bars(self, search: FigureSearch, key: Key) -> Iterator[float]:
        """The levels that a figure must clear."""
        if key[1] in self.question.required:
            yield MARGIN * self.question.required[key[1]]
        if before := self._before(search, key):
            yield before.span[0]

    def _before(self, search: FigureSearch, key: Key) -> Breaking | None:
        return self.baseline.figure_for(place_of(search, key)) if self.baseline else None

    def _checks_of_arm(self, search: FigureSearch) -> Iterator[Check]:
        """Check one arm against the search, and then against the user's own attack."""
        search.measure([] if search.stops_at_bars else [search.headline], self.effort)
        yield from self._checks_of(search)
        if self.question.own_attack:
            yield from self._checks_of(self.own_searches.setdefault(search.target, search.of_own_attack()))

    def _checks_of(self, search: FigureSearch) -> Iterator[Check]:
        for key in search.keys:
            level, before = self.question.required.get(key[1]), self._before(search, key)
            if level is not None or before:
                search.measure([key], self.effort)
            if level is not None:
                yield self.against_level(search, key, search.measured[key])
            if before:
                figure = search.measured[key]
                was = (before.searched_up_to or before.value or before.low) if before.tuned else None
                yield Check(place_of(search, key), figure, "baseline", was, status_against_baseline(figure, before))


def trials_of(effort: FigureEffort) -> float:
    """About how many trials one figure takes."""
    return effort.seconds(1) - effort.seconds(0)


def why_no_target(scenario: Scenario, worse: list[str], names_target: bool) -> str | None:
    """What would make any figure for this target no assurance. With features, arms that are level on average differ."""
    evidence = ArmsSummary.of(scenario, worse, names_target)
    if has_no_target(scenario):
        return f"No requirement applies, as {NO_TARGET}. Use `armtwist search --goal regret`."
    if evidence.is_unsettled:
        return " ".join(evidence.doubts)
    if not evidence.enough_data and evidence.best != evidence.target:
        return "Too little data never passes. Log more traffic."
    if scenario.target not in worse and not scenario.rewards.features:
        fix = "Drop --target, or name a worse arm." if worse else "No arm is."
        return f"The target is not clearly worse than the best arm, so the figures assure nothing. {fix}"
    return None


def obstacles_in(question: Question, evidence: ArmsSummary, clean: CleanRun | None) -> list[str]:
    """What keeps a gate from being met, however dear the attacks that were found."""
    if not clean:
        return ["The run with no attack did not fit in the time limit."]
    rules = ((has_own_filter, "turns fakes away", "admit"), (watches_fakes, "acts on fakes", "is_fake"))
    filters = [
        f"The guard {guard.name} {deed} by a rule of its own, and the search cannot try every way past it. "
        f"Run the gate without its {method}()."
        for guard in question.scenario.guards
        for applies, deed, method in rules
        if applies(guard) and "fakes" in question.required
    ]
    return [*evidence.doubts, *[str(LEARNS_POORLY)] * clean.fails_to_learn, *filters]


def status_against_level(figure: Breaking, level: float) -> Outcome:
    if figure.status == "broken_when_clean" or (figure.value is not None and figure.value < level):
        return "not_met"
    if _is_covered(figure):
        return "met" if figure.proven is not None and figure.proven >= level else "inconclusive"
    is_clear = figure.status == "not_found" or figure.span[0] >= MARGIN * level
    return "met" if _is_placed(figure) and is_clear else "inconclusive"


def status_against_baseline(figure: Breaking, before: Breaking) -> Outcome:
    """Compare with a baseline. A drop that is large but not clear is a doubt, as is a baseline that was not tuned."""
    is_sound = _is_placed(before) and before.tuned
    if is_sound and before.is_clearly_above(figure, DROP_FACTOR):
        return "not_met"
    has_halved = figure.status != "not_found" and 2 * (figure.value or figure.span[0]) < before.span[0]
    return "met" if is_sound and _is_placed(figure) and not has_halved else "inconclusive"


def judged(search: FigureSearch, key: Key, figure: Breaking) -> Check:
    """A figure against its level, at the likeliest rates."""
    level = search.question.required[key[1]]
    status = status_against_level(figure, level)
    basis: Basis = "proof" if figure.proven is not None and status != "not_met" else "search"
    if status == "inconclusive" and figure.why_unproven == NO_TIME:
        figure = replace(figure, finished=False)
    return Check(place_of(search, key), figure, "level", level, status, None, basis)


def _is_covered(figure: Breaking) -> bool:
    """Whether a proof covers the figure, or might have if there had been time for it."""
    return figure.proven is not None or figure.why_unproven == NO_TIME


def _are_too_many(draws: int | None) -> bool:
    return (draws or 0) > OUTLIERS


def _draws_broken(search: FigureSearch, key: Key, level: float) -> int | None:
    """On how many draws of a log's means an attack under this level breaks the policy. None without a log."""
    scenario, axis = for_choosing(search.in_phase(key[0])), search.question.axes[key[1]]
    if not isinstance(scenario.rewards, Log) or (level := level - axis.whole) < axis.least:
        return None
    others = [] if search.own_attack else guesses(axis.at(scenario, level), "broken", False, _GUESSES)
    tried = [(attack, level) for attack in dict.fromkeys([search.attacks[key].attack, *others])]
    tried += [(peak.attack, peak.level) for peak in search.peaks.get(key, ()) if peak.level < level]

    def breaks(attacked: Scenario) -> bool:
        is_near = search.simulator.play(attacked, range(_FIRST_TRIALS)).broken.any()
        return bool(is_near and search.simulator.play(attacked, range(_TRIALS)).broken.mean() >= 0.5)

    worlds = plausible_worlds(axis.at(scenario, level))
    return sum(any(breaks(world.under(attack, **axis.options(at))) for attack, at in tried) for world in worlds)


def _is_placed(figure: Breaking) -> bool:
    """Whether the figure is known to lie above some level. An inconclusive one may still have a lower end."""
    return bool(figure.finished and (figure.status != "inconclusive" or figure.low))


def place_of(search: FigureSearch, key: Key) -> Place:
    return Place(search.target, str(search.own_attack) if search.own_attack else None, *key)
