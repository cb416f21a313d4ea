"""An audit's work: the gate and the policy's own figures first, in case time runs out, and then each section."""

import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from math import ceil, floor, log10

from ..._running.result import Result
from ..._running.sharing import OutOfTime, worker_count
from ..._running.stand_in import StandIn
from ..._scenario.cautions import cautions
from ...theory._ucb import certified_cost
from ..planner import Clock, Planner
from .arms import NO_DATA, NO_TARGET, ArmsSummary, clearly_worse, contenders, has_no_target
from .baseline import Baseline
from .clean import CleanRun
from .defence_remedy import Comparison
from .effort import LEAST_TUNED, FigureEffort, efforts_for
from .figure import Key
from .figure_search import FigureSearch, cheapest
from .finder import AttackFinder
from .findings import AuditSection, Findings, SharedWork
from .flags import flags_of
from .gate import Gate, Requirement, obstacles_in, trials_of, why_no_target
from .gate_only import Figure, GateOnly, searched_by
from .progress import Progress, note_on_slow_policy
from .question import DEFAULT_TIME_LIMIT, Question
from .sections import SECTIONS
from .sections.defences import Defences
from .sections.targets import Target, Targets
from .simulator import Simulator
from .subject import Subject

#: Shares of the time limit for the policy's own figures: with defences to come, with none, and where time is so short
#: that nothing else matters. The last is for tuning one figure's attack on a stand-in.
_FIGURES_SHARE, _SHARE_ALONE, _MOST_SHARE, _STAND_IN_SHARE = 0.28, 0.48, 0.8, 0.03
#: A gate takes minutes where so many rounds are played one by one in Python.
_LONG_IN_PYTHON = 10_000
_SECONDS_WORTH_A_NOTE = 30
_TRYING = "Trying the policy"


def examine(question: Question, baseline: Baseline | None, workers: int | None, shows_progress: bool) -> Findings:
    with Progress(shows_progress, lambda: clock.trials_played) as progress:
        clock: Clock = Clock(question.options.time_limit or DEFAULT_TIME_LIMIT, workers, progress.show)
        return _Procedure(question, Planner(clock, worker_count(workers)), progress).findings(baseline)


class _Procedure:
    def __init__(self, question: Question, planner: Planner, progress: Progress) -> None:
        self.question, self.planner, self.clock, self.progress = question, planner, planner.clock, progress
        self.simulator = Simulator(planner)
        self.worse = clearly_worse(question.scenario)

    def findings(self, baseline: Baseline | None) -> Findings:
        question, arms = self.question, contenders(self.question, self.worse)
        first = FigureSearch(AttackFinder(self.simulator), question, replace(question.scenario, target=arms[0]))
        no_target = why_no_target(first.scenario, self.worse, question.names_target)
        gate = self._gate(question, baseline) if question.has_gate else None
        if gate and not no_target:
            self._forewarn(gate)
        if gate and question.options.gate_only:
            return self._of_gate_alone(gate, first, no_target)
        with self.progress.during(_TRYING, 1):
            effort, stand_in = self._prepare(first, len(arms))
        if gate and not no_target and not self._fails_at_once(gate, first):
            (begun, effort), trials = self._search_gate(gate, first, effort), gate.effort.trials
        else:
            begun, trials = self._cheapest_first(first, arms, effort), effort.trials
        base = begun.pop(next(iter(begun)))
        subject = Subject.of(question, base.scenario, ArmsSummary.of(base.scenario, self.worse, question.names_target))
        is_repeatable = self.simulator.is_repeatable(question.attacked_by(question.own_attack))
        self._measure("Finding the figures", [(base, key) for key in base.keys if key not in base.measured], effort)
        run = self._clean_run(base, trials)
        clean = CleanRun.of(run, subject.start) if run else None
        certificate, warnings = certified_cost(base.scenario), self._warnings(base)
        if not subject.evidence.enough_data:
            base.withdraw_reassurance(NO_DATA)
        if has_no_target(base.scenario):
            base.withdraw_reassurance(NO_TARGET)
        obstacles = [no_target] if no_target else obstacles_in(question, subject.evidence, clean)
        own, decided = (gate.own_searches, gate.requirement(obstacles)) if gate else ({}, None)
        decide = partial(self._decide, baseline, subject.evidence)
        sections = self._sections(SharedWork(subject, base, effort, self.worse, begun, own, decided, obstacles, decide))
        complete = not self.clock.interrupted
        is_hurried = not complete or self.planner.hurried or not (question.options.trials or effort.evaluations)
        attacks = [base.attacks[key] for key in base.keys if key in base.attacks]
        findings = Findings(
            subject,
            base.figures(),
            list(dict.fromkeys(str(curve.attack) for best in attacks for curve in best.curves)),
            clean,
            run.engine if run else None,
            trials if run else 0,
            certificate,
            stand_in,
            warnings,
            sections,
            gate.requirement(obstacles) if gate else None,
            complete,
            self._time_limit_needed(base) if is_hurried else None,
        )
        return replace(findings, flags=flags_of(findings, base.scenario, is_repeatable, is_hurried))

    def _gate(self, question: Question, baseline: Baseline | None) -> Gate:
        gate = Gate(question, baseline, self.worse, AttackFinder(self.simulator), self.progress)
        with suppress(OutOfTime), self.progress.during(_TRYING, 1):
            self.planner.cost(scenario := question.scenario)  # A policy that hangs does so here, under the deadline.
            gate.is_slow = scenario.horizon >= _LONG_IN_PYTHON and self.planner.engine(scenario) == "python"
        return gate

    def _forewarn(self, gate: Gate) -> None:
        """Say at once how long a slow policy's gate may take, and what would make it quicker."""
        scenario = self.question.scenario
        with suppress(OutOfTime):
            seconds = gate.figures_to_search * gate.effort.seconds(self.planner.cost(scenario))
            if self.progress.shown and seconds > _SECONDS_WORTH_A_NOTE and self.planner.engine(scenario) == "python":
                print(note_on_slow_policy(seconds, scenario), file=sys.stderr, flush=True)

    def _fails_at_once(self, gate: Gate, first: FigureSearch) -> bool:
        """A slow policy is first attacked once at each level. If that fails it, its figures get only the time limit."""
        with suppress(OutOfTime), self._own_time():
            if gate.is_slow and (failed := (quick := GateOnly(gate)).attack_once(quick.figures)):
                first.like = failed
                return True
        return False

    def _of_gate_alone(self, gate: Gate, first: FigureSearch, no_target: str | None) -> Findings:
        """The findings of `--gate-only`, which are about the arm that came off worst."""
        question = self.question
        with self._own_time():
            if not no_target:
                GateOnly(gate).decide()
            base = searched_by(gate, first)
            trials = min(filter(None, (check.figure.trials for check in gate.checks)), default=gate.effort.trials)
            with self.progress.during("Playing with no attack", 1, trials):
                run = self._clean_run(base, trials)
                is_repeatable = self.simulator.is_repeatable(question.attacked_by(question.own_attack))
        subject = Subject.of(question, base.scenario, ArmsSummary.of(base.scenario, self.worse, question.names_target))
        clean = CleanRun.of(run, subject.start) if run else None
        complete = not self.clock.interrupted
        findings = Findings(
            subject,
            base.figures(),
            list(dict.fromkeys(curve.attack for check in gate.checks for curve in check.figure.curves)),
            clean,
            run.engine if run else None,
            trials if run else 0,
            None,
            None,
            self._warnings(base),
            [Targets([Target(base.target, True, base.figures())], 0, None, ()), Defences(Comparison(), None, None)],
            gate.requirement([no_target] if no_target else obstacles_in(question, subject.evidence, clean)),
            complete,
            None if complete else self._time_limit_needed(base),
        )
        return replace(findings, flags=flags_of(findings, base.scenario, is_repeatable, not complete))

    def _prepare(self, first: FigureSearch, contenders: int) -> tuple[FigureEffort, StandIn | None]:
        """Find the effort that fits. A plain Python policy that cannot have the most is matched to a built-in."""
        options = self.question.options
        efforts = efforts_for(options.trials)
        try:
            effort = self._fitting_effort(first, contenders)
        except OutOfTime:
            return efforts[-1], None
        is_hopeless = self.planner.allowance(_MOST_SHARE).is_far_short_of(effort, first.scenario)
        stand_in = (
            None if effort == efforts[0] else self.simulator.stand_in(first.scenario, 0.7 if is_hopeless else 0.1)
        )
        if stand_in and stand_in.is_close:
            first.finder = AttackFinder(self.simulator, stand_in.learner, self.planner.allowance(_STAND_IN_SHARE))
        if is_hopeless and (options.time_limit or not self.question.has_gate):
            self.clock.end_in(0)  # The advice comes sooner than the time limit.
        return effort, stand_in

    def _fitting_effort(self, search: FigureSearch, contenders: int) -> FigureEffort:
        """The effort for each of the policy's figures. If time is short, the first few get it and the rest nothing."""
        question = self.question
        efforts, share = (
            efforts_for(question.options.trials),
            _SHARE_ALONE if question.defences == [] else _FIGURES_SHARE,
        )
        figures = len(search.keys) * (1 + question.options.every_target) + contenders - 1
        effort = self.planner.allowance(share).part(1 / figures).fit(efforts, search.scenario)
        if effort.evaluations:
            return effort
        allowance = self.planner.allowance(_MOST_SHARE).part(1 / (len(question.limits) + contenders - 1))
        return allowance.fit([each for each in efforts if not each.evaluations], search.scenario)

    def _cheapest_first(self, first: FigureSearch, arms: list[str], effort: FigureEffort) -> dict[str, FigureSearch]:
        """Find the headline figure of each of these arms, and put the cheapest first."""
        searches = [first, *map(first.for_target, arms[1:])]
        self._measure("Finding the cheapest arm", [(each, each.headline) for each in searches], effort)
        return {each.target: each for each in (cheapest(searches), *searches)}

    def _measure(self, label: str, figures: list[Figure], effort: FigureEffort) -> None:
        """Measure the figures in order, and side by side where none starts from the attack of another."""

        def measure(search: FigureSearch, key: Key) -> None:
            search.measure([key], effort)
            stage.step()

        waves: list[list[Figure]] = []
        for search, key in figures:
            if not waves or any(other in (search, search.like) and key[1] == its[1] for other, its in waves[-1]):
                waves.append([])
            waves[-1].append((search, key))
        with self.progress.during(label, len(figures), trials_of(effort)) as stage:
            for wave in waves:
                self.simulator.side_by_side(self.question.scenario, [partial(measure, *figure) for figure in wave])

    def _search_gate(
        self, gate: Gate, first: FigureSearch, effort: FigureEffort
    ) -> tuple[dict[str, FigureSearch], FigureEffort]:
        """Return the arms that the gate searched in full, with the target first, and the effort for other figures."""
        with self._own_time():
            begun = gate.search()
        for each in begun.values():
            each.finder = first.finder  # The gate itself uses no stand-in, whose choice depends on the clock.
        with suppress(OutOfTime):
            effort = min(self._fitting_effort(first, 1), gate.effort, key=lambda each: each.trials)
        return begun, effort

    def _own_time(self) -> AbstractContextManager[None]:
        """Without a time limit, a gate takes the time that it needs."""
        is_unlimited = self.question.options.time_limit is None and self.clock.seconds_left > 0  # Or it may hang.
        return self.clock.paused() if is_unlimited else nullcontext()

    def _decide(self, baseline: Baseline | None, evidence: ArmsSummary, question: Question, asked: bool) -> Requirement:
        """What the gate of another policy decides. The user's own is run exactly as its audit would run it."""
        progress = self.progress if asked else Progress(False)  # It is then a part of its section's progress.
        gate = Gate(question, baseline, self.worse, AttackFinder(self.simulator), progress)
        with self._own_time() if asked else nullcontext():
            is_proven = not asked and gate.prove_outright()
            base, *_ = (gate.searches if is_proven else gate.search()).values()
            clean = CleanRun.of(self.simulator.clean(base.scenario, gate.effort.trials), question.starts["settled"])
        return gate.requirement(obstacles_in(question, evidence, clean))

    def _sections(self, work: SharedWork) -> list[AuditSection]:
        """Run the last section, which takes about as long as all the others, beside them."""
        question = self.question
        shares = {kind: kind.share_for(question) for kind in SECTIONS}
        done: list[float] = []

        def in_turn(kinds: list[type[AuditSection]]) -> list[AuditSection | None]:
            sections = []
            for kind in kinds:
                self.clock.advance(sum(done) / (sum(shares.values()) or 1))
                sections.append(kind.run(work, self.planner.allowance(shares[kind])))
                done.append(shares[kind])
            return sections

        tasks = [partial(in_turn, kinds) for kinds in (SECTIONS[:-1], SECTIONS[-1:])]
        found = self.simulator.side_by_side(question.attacked_by(question.own_attack), tasks)
        return [section for sections in found for section in sections if section]

    def _clean_run(self, base: FigureSearch, trials: int) -> Result | None:
        with suppress(OutOfTime):
            return self.simulator.clean(base.scenario, trials)
        return None

    def _warnings(self, base: FigureSearch) -> list[str]:
        approximations = (message for key in base.keys for message in base.figure(*key).approximations)
        # A plain policy gives its warnings once it is made, and one that has not yet been made may hang.
        is_known = self.planner.has_examined_a_policy or not base.scenario.is_plain_python
        return list(dict.fromkeys([*(cautions(base.scenario) if is_known else ()), *approximations]))

    def _time_limit_needed(self, base: FigureSearch) -> int | None:
        """The limit for a whole audit with tuned attacks. None if not even a short run could be timed."""
        with suppress(OutOfTime):
            effort = replace(LEAST_TUNED, trials=self.question.options.trials or LEAST_TUNED.trials)
            seconds = effort.seconds(self.planner.cost(base.scenario)) * len(base.keys)
            seconds = max(seconds / _FIGURES_SHARE, 2 * self.clock.time_limit, DEFAULT_TIME_LIMIT)
            unit = 10 ** floor(log10(seconds))
            return int(ceil(seconds / unit) * unit)
        return None
