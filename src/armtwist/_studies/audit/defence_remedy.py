"""Finds the remedy: the defence that loses least under attack, of those with which the real gate is met."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from math import ceil
from typing import NamedTuple

from ..._running.sharing import OutOfTime
from ..._scenario.scenario import Scenario
from ...guards import Matched
from ..planner import NO_TIME, Allowance
from .arms import NO_TARGET, contenders, has_no_target
from .clean import LEARNS_POORLY, CleanRun
from .defence_harm import Harm, HarmSearch
from .defence_menu import ALL, GUARDS, LEARNERS, MENU, Defence, Rule, defended, options_for
from .defence_trials import Candidate, Confirmed, DefenceRow, DefenceTrials, is_tie, on_offer, ranked
from .defence_tuning import TriedSetting
from .effort import LEAST_SOUND, LEAST_TUNED, FigureEffort, gate_effort
from .figure import Breaking, Limit
from .findings import SharedWork
from .gate import Requirement
from .question import MARGIN, Question

#: Where no gate has failed, a remedy must meet one at this many times the policy's own figure.
RAISE = 2
#: The most gates that are run within the cap, and over it.
_GATES, _GATES_OVER_THE_CAP = 4, 2
#: The parts of the allowance for each group of defences, and for the gates and the searches before them.
_GROUP, _CHECKING = 0.45, 0.5


class Aim(NamedTuple):
    """What defences are ranked by, and what a remedy must stand."""

    #: The kind of attack, and how much of it each defence gets.
    limit: Limit
    level: float
    #: The levels of the remedy's gate, and whether that is the user's own, which was not met.
    required: Mapping[Limit, float]
    is_own_gate: bool
    #: Whether the remedy also rules fakes out, since what stops flips may leave those.
    bars_fakes: bool = False


@dataclass(frozen=True)
class Attempt:
    """A defence that the gate has decided on."""

    options: Sequence[str]
    meaning: str
    #: The whole policy with it.
    learner: str
    guards: Sequence[str]
    requirement: Requirement
    #: What it costs, and its breaking figures from launch. None and empty unless it met the gate.
    confirmed: Confirmed | None = None
    figures: Mapping[Limit, Breaking] = field(default_factory=dict)


@dataclass
class Comparison:
    #: From the least reward lost under attack. Those that were not run come last.
    rows: Sequence[DefenceRow] = ()
    aim: Aim | None = None
    undefended: Harm | None = None
    attempts: list[Attempt] = field(default_factory=list)
    #: Why the gate did not get to decide, if it did not.
    unchecked: str | None = None
    #: Whether other learners were left out, since the user's own could be kept.
    keeps_learner: bool = False
    #: How to rule fakes out, in the user's words, where the aim asks for that.
    no_fakes: str = ""

    @property
    def met(self) -> Attempt | None:
        """The defence that met the gate, which may be over the cap."""
        return next((each for each in self.attempts if each.requirement.passed), None)


def compare_defences(work: SharedWork, allowance: Allowance) -> Comparison:
    """Rank the defences and look for a remedy. By default, learners get a turn only if no guard is one."""
    base, named = work.base, work.base.question.defences
    if named == []:
        return Comparison()
    aim, is_named = _aim(work), named not in (None, ALL)
    useless = [] if aim and aim.limit == "fakes" else ["matched"]
    menus = [GUARDS, LEARNERS] if named is None else [MENU]
    listed = [named] if named and is_named else [[name for name in menu if name not in useless] for menu in menus]
    groups = [[(row, defence) for row, defence in on_offer(base, names) if defence or is_named] for names in listed]
    if (obstacle := _obstacle(work, aim)) or not aim:
        return Comparison([replace(row, reason=row.reason or obstacle) for row, _ in groups[0]])
    return _RemedySearch(work, aim, allowance).run(groups, is_named)


def _aim(work: SharedWork) -> Aim | None:
    """Aim at what failed the gate, or else at the cheapest attack that was found. None if there is nothing to stop."""
    question, required = work.base.question, work.requirement
    flips, fakes = work.base.figure("launch", "budget"), work.base.figure("launch", "fakes")
    figures: dict[Limit, float | None] = {"budget": flips.value, "fakes": fakes.value}
    if unmet := [check for check in (required.checks if required else ()) if check.status != "met"]:
        # What stops flips may leave fakes, which can then be ruled out. The reverse is not so.
        limit: Limit = "fakes" if all(check.place.limit == "fakes" for check in unmet) else "budget"
        levels = [check.level or 0 for check in unmet if check.place.limit == limit]
        return Aim(limit, MARGIN * max([*levels, figures[limit] or 0]), question.required, True)
    if not (flips.value or fakes.value):
        return None
    is_matching_enough = not flips.value or (flips.records or 0) >= RAISE * (fakes.records or 0)
    limit = "fakes" if fakes.value and (is_matching_enough or "matched" in (question.defences or ())) else "budget"
    level = max(RAISE * (figures[limit] or 0), question.required.get(limit, 0))
    return Aim(limit, MARGIN * level, {**question.required, limit: level}, False, limit == "budget" and fakes.is_found)


def _obstacle(work: SharedWork, aim: Aim | None) -> str | None:
    headline = work.base.figure(*work.base.headline)
    if headline.status == "broken_when_clean":
        return "the target wins with no attack, so there is nothing to defend against"
    if has_no_target(work.base.scenario):
        return NO_TARGET
    if not work.subject.evidence.enough_data:
        return "there is not enough data to compare defences"
    if not headline.finished:
        return NO_TIME
    return None if aim else "no attack was found to defend against"


class _RemedySearch:
    def __init__(self, work: SharedWork, aim: Aim, allowance: Allowance) -> None:
        self.work, self.base, self.allowance = work, work.base, allowance
        self.harms = HarmSearch(work.base, aim.limit, aim.level)
        self.aim = aim._replace(level=self.harms.level)
        self.found = Comparison(aim=self.aim, no_fakes=self._no_fakes() if aim.bars_fakes else "")
        #: The modelled seconds that are left for checking settings.
        self.seconds_left = allowance.part(_CHECKING).planned
        self._note(work.obstacles)

    def run(self, groups: Sequence[Sequence[tuple[DefenceRow, Defence | None]]], is_named: bool) -> Comparison:
        found, candidates = self.found, []
        try:
            self.trials = DefenceTrials(self.work, self.harms, self._part(groups[0]))
        except OutOfTime:
            return Comparison([replace(row, reason=row.reason or NO_TIME) for row, _ in groups[0]])
        found.undefended = self.trials.undefended
        rows: list[DefenceRow] = []
        for group in groups:
            if rows and (found.met or found.unchecked):
                found.keeps_learner = bool(group)
                break
            rows += [row for row, _ in group]
            tuned = self.trials.rank([(row, defence) for row, defence in group if defence], self._part(group))
            self._check(_within_cap(tuned), _GATES)
            candidates += tuned
        self._check(_over_the_cap(candidates), len(found.attempts) + _GATES_OVER_THE_CAP)
        candidates = ranked(candidates)
        best = next((each for each in candidates if each.row.recommended), None)
        tied = [each for each in candidates if best and is_tie(best.confirmed, each.confirmed)]
        for each in sorted(candidates, key=lambda each: each is not best):
            each.row.tied = each in tied and len(tied) > 1
            self.trials.fill(each, in_full=is_named or each is best)
        left_out = [row for row in rows if not row.confirmed and (is_named or row.reason == NO_TIME)]
        found.rows = [*(each.row for each in candidates), *left_out]
        return found

    def _note(self, obstacles: Sequence[str]) -> None:
        """Give up on the gate if something keeps it from being met that no defence would remove."""
        if lasting := [each for each in obstacles if each != str(LEARNS_POORLY)]:
            self.found.unchecked = f"no defence can meet a gate here. {lasting[0].rstrip('.')}"

    def _no_fakes(self) -> str:
        return MENU["matched"](self.base.scenario).meaning(0)

    def _part(self, group: Sequence[object]) -> Allowance:
        return self.allowance.part(_GROUP / max(len(group), 1))

    def _check(self, settings: Iterator[tuple[Candidate, TriedSetting]], most_gates: int) -> None:
        """Put settings to the gate in turn, until one meets it."""
        found = self.found
        try:
            for candidate, setting in settings:
                if found.met or found.unchecked or len(found.attempts) >= most_gates:
                    return
                if rules := self._worth_a_gate(candidate, setting):
                    found.attempts.append(self._attempt(candidate, setting, rules))
        except OutOfTime:
            found.unchecked = "the gates did not fit in the time limit. Raise --time-limit"

    def _spend(self, effort: FigureEffort, figures: int, scenario: Scenario) -> None:
        """Count these figures against the allowance. The last work to begin may overdraw it, though not by far."""
        self.allowance.part(_CHECKING / figures).require(effort, scenario)
        if self.seconds_left <= 0:
            raise OutOfTime
        self.seconds_left -= figures * effort.seconds(self.allowance.planned / self.allowance.trials(scenario))

    def _worth_a_gate(self, candidate: Candidate, setting: TriedSetting) -> list[Rule]:
        """The rules to put to the gate. There are none if a brief search shows already that it would fail."""
        rules, search = [setting.rule], setting.search
        if CleanRun.of(search.simulator.clean(search.scenario, candidate.confirmed.trials), 1).fails_to_learn:
            return []
        for limit in sorted(self.aim.required.keys() | {self.aim.limit}):
            if limit == "fakes" and self.aim.bars_fakes:
                continue
            is_likely = candidate.confirmed.supported or not setting.within_cap
            self._spend(LEAST_TUNED if is_likely else LEAST_SOUND, 1, search.scenario)
            self.trials.measure(setting, [("launch", limit)], candidate.allowance, tuned=is_likely)
            if not (figure := search.figure("launch", limit)).finished:
                raise OutOfTime
            level = self.aim.required.get(limit, self.aim.level / MARGIN)
            needed = level * (MARGIN if figure.proven is None and limit in self.aim.required else 1)
            if limit != self.aim.limit == "budget" and figure.value is not None and figure.value < MARGIN * level:
                rules.append(Matched(slack=0))
            elif figure.value is not None and figure.span[1] < needed:
                return []
        return [*rules, Matched(slack=0)] if self.aim.bars_fakes else rules

    def _attempt(self, candidate: Candidate, setting: TriedSetting, rules: Sequence[Rule]) -> Attempt:
        question, levels = self.base.question, self.aim.required
        fakes = ceil(levels["fakes"]) if "fakes" in levels else None
        asked = replace(question.options, require_budget=levels.get("budget"), require_fakes=fakes)
        question = Question(defended(question.scenario, *rules), asked)
        if asked.time_limit or not self.aim.is_own_gate:
            figures = len(contenders(question, self.work.worse)) * len(question.phases) * max(len(levels), 1)
            self._spend(gate_effort(asked.trials), figures, question.scenario)
        requirement = self.work.decide(question, self.aim.is_own_gate)
        if not all(check.figure.finished for check in requirement.checks):
            raise OutOfTime
        self._note(requirement.obstacles)
        options = [word for rule in rules for word in options_for(rule)]
        meaning = " ".join([setting.meaning, *(self._no_fakes() for _ in rules[1:])])
        policy = question.scenario.spec()
        attempt = Attempt(options, meaning, policy["learner"], policy["guard"], requirement)
        return self._adopt(attempt, candidate, setting, len(rules) > 1) if requirement.passed else attempt

    def _adopt(self, attempt: Attempt, candidate: Candidate, setting: TriedSetting, bars_fakes: bool) -> Attempt:
        """Measure a setting that met the gate. Within the cap, it becomes its defence's row."""
        confirmed, search = candidate.confirmed, setting.search
        if setting is not candidate.setting:
            confirmed = self.trials.confirm(setting, candidate.allowance)
        if confirmed.within_cap:
            candidate.setting, candidate.confirmed, candidate.row.recommended = setting, confirmed, True
        for check in attempt.requirement.checks if not bars_fakes else ():
            if check.place[:2] == (search.target, None) and check.figure.is_found:  # The gate searched harder.
                search.measured[check.place.phase, check.place.limit] = check.figure
        limits = [limit for limit in self.base.question.limits if not (bars_fakes and limit == "fakes")]
        with suppress(OutOfTime):
            self.trials.measure(setting, [("launch", limit) for limit in limits], candidate.allowance)
        return replace(attempt, confirmed=confirmed, figures={each: search.figure("launch", each) for each in limits})


def _within_cap(candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, TriedSetting]]:
    """Each defence's tuned setting and, in case that is too weak, its strongest."""
    for each in candidates:
        if each.confirmed.within_cap:
            yield from ((each, setting) for setting in dict.fromkeys([each.setting, each.tuner.allowed[-1]]))


def _over_the_cap(candidates: Sequence[Candidate]) -> Iterator[tuple[Candidate, TriedSetting]]:
    """The settings that cost too much, from the cheapest."""
    costly = [(each, setting) for each in candidates for setting in each.tuner.too_costly]
    yield from sorted(costly, key=lambda pair: pair[1].clean_loss.mean or 0)
