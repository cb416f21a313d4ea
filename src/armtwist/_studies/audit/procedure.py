"""`audit`: the gate and the policy's own figures come first in case time runs out, and then each section."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from math import ceil, floor, log10
from typing import Any

from ..._base.errors import BadInput
from ..._base.progress import progress_display
from ..._options import ScenarioOptions, accepts
from ..._options.audit import SET_BY_THE_AUDIT, AuditOptions
from ..._running.result import Result
from ..._running.sharing import OutOfTime, worker_count
from ..._running.stand_in import StandIn
from ..._scenario.catalogue import Spec
from ..._scenario.cautions import cautions
from ..._scenario.scenario import Scenario
from ...rewards import Rewards
from ...theory._ucb import certified_cost
from ..default_policy import default_learner
from ..planner import Clock, Planner
from .arms import NO_DATA, NO_TARGET, ArmsSummary, clearly_worse, contenders, has_no_target
from .baseline import Baseline, read_baseline
from .clean import CleanRun
from .effort import LEAST_TUNED, FigureEffort, efforts_for
from .figure_search import FigureSearch, cheapest
from .finder import AttackFinder
from .findings import AuditSection, Findings, SharedWork
from .flags import flags_of
from .gate import Gate, Requirement, obstacles_in, why_no_target
from .question import DEFAULT_TIME_LIMIT, Question
from .report import Audit
from .sections import SECTIONS
from .simulator import Simulator
from .subject import Subject

#: Shares of the time limit for the policy's own figures: with defences to come, with none, and where time is so short
#: that nothing else matters. The last is for tuning one figure's attack on a stand-in.
_FIGURES_SHARE, _SHARE_ALONE, _MOST_SHARE, _STAND_IN_SHARE = 0.28, 0.48, 0.8, 0.03


@accepts(ScenarioOptions, AuditOptions, without=SET_BY_THE_AUDIT)
def audit(
    rewards: Rewards,
    learner: Spec | None = None,
    *,
    guards: Sequence[Spec] = (),
    workers: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Audit:
    """Find how little corruption bends a policy, what that and faults would cost, and which defence to set.

    A figure's `value` is the cheapest attack found. Where a proof covers the scenario, no attack can do it for less
    than its `proven`. With `require_budget`, `require_fakes` or a `baseline`, the result's `passed` says whether they
    were met, for `target` or else for each arm that is clearly worse than the best.

    Args:
        rewards: A `rewards.Log`, or arms with given means.
        learner: By default beta-thompson on 0/1 rewards, gaussian-thompson on others, and linucb with features.
            The last two are set to the rewards' standard deviation.
        guards: Defences around the learner.
        workers: Cores to use, all by default.
        progress: Show the progress of a long audit on standard error.
    """
    if not isinstance(rewards, Rewards):
        raise BadInput(
            f"audit needs a source of rewards, not a {type(rewards).__name__}. Read a data frame or a file with "
            'rewards.Log, as in audit(rewards.Log(frame, arm="variant", reward="clicked")).'
        )
    own = AuditOptions(**{name: options.pop(name) for name in AuditOptions.declared() if name in options})
    options |= {"target": own.target, "horizon": own.horizon, "batch": own.batch, "first": own.first}
    question = Question(Scenario(rewards, learner or default_learner(rewards), guards=guards, **options), own)
    baseline = None if own.baseline is None else read_baseline(own.baseline, question)
    with progress_display("Auditing", progress) as show:
        clock = Clock(own.time_limit or DEFAULT_TIME_LIMIT, workers, show)
        return Audit(_Procedure(question, Planner(clock, worker_count(workers))).findings(baseline))


class _Procedure:
    def __init__(self, question: Question, planner: Planner) -> None:
        self.question, self.planner, self.clock = question, planner, planner.clock
        self.simulator = Simulator(planner)
        self.worse = clearly_worse(question.scenario)

    def findings(self, baseline: Baseline | None) -> Findings:
        question, arms = self.question, contenders(self.question, self.worse)
        first = FigureSearch(AttackFinder(self.simulator), question, replace(question.scenario, target=arms[0]))
        effort, stand_in = self._prepare(first, len(arms))
        gate = Gate(question, baseline, self.worse, AttackFinder(self.simulator)) if question.has_gate else None
        no_target = why_no_target(first.scenario, self.worse, question.names_target)
        if gate and not no_target:
            (begun, effort), trials = self._search_gate(gate, first, effort), gate.effort.trials
        else:
            begun, trials = _cheapest_first(first, arms, effort), effort.trials
        base = begun.pop(next(iter(begun)))
        subject = Subject.of(question, base.scenario, ArmsSummary.of(base.scenario, self.worse, question.names_target))
        is_repeatable = self.simulator.is_repeatable(question.attacked_by(question.own_attack))
        base.measure(base.keys, effort)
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
        findings = Findings(
            subject,
            base.figures(),
            list(dict.fromkeys(str(curve.attack) for best in base.attacks.values() for curve in best.curves)),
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

    def _search_gate(
        self, gate: Gate, first: FigureSearch, effort: FigureEffort
    ) -> tuple[dict[str, FigureSearch], FigureEffort]:
        """Return the arms that the gate searched in full, with the target first, and the effort for other figures."""
        with self._own_time(gate, first.scenario):
            begun = gate.search()
        for each in begun.values():
            each.finder = first.finder  # The gate itself uses no stand-in, whose choice depends on the clock.
        with suppress(OutOfTime):
            effort = min(self._fitting_effort(first, 1), gate.effort, key=lambda each: each.trials)
        return begun, effort

    def _own_time(self, gate: Gate, scenario: Scenario) -> AbstractContextManager[None]:
        """Without a time limit, a gate takes the time that it needs."""
        is_unlimited = self.question.options.time_limit is None and self.clock.seconds_left > 0  # Or it may hang.
        return self.clock.paused() if is_unlimited else nullcontext()

    def _decide(self, baseline: Baseline | None, evidence: ArmsSummary, question: Question, asked: bool) -> Requirement:
        """What the gate of another policy decides. The user's own is run exactly as its audit would run it."""
        gate = Gate(question, baseline, self.worse, AttackFinder(self.simulator))
        with self._own_time(gate, question.scenario) if asked else nullcontext():
            is_proven = not asked and gate.prove_outright()
            base, *_ = (gate.searches if is_proven else gate.search()).values()
            clean = CleanRun.of(self.simulator.clean(base.scenario, gate.effort.trials), question.starts["settled"])
        return gate.requirement(obstacles_in(question, evidence, clean))

    def _sections(self, work: SharedWork) -> list[AuditSection]:
        shares = [kind.share_for(self.question) for kind in SECTIONS]
        sections = []
        for done, kind in enumerate(SECTIONS):
            self.clock.advance(1 - sum(shares[done:]) / (_FIGURES_SHARE + sum(shares)))
            if section := kind.run(work, self.planner.allowance(shares[done])):
                sections.append(section)
        return sections

    def _clean_run(self, base: FigureSearch, trials: int) -> Result | None:
        with suppress(OutOfTime):
            return self.simulator.clean(base.scenario, trials)
        return None

    def _warnings(self, base: FigureSearch) -> list[str]:
        approximations = (message for figure in base.measured.values() for message in figure.approximations)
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


def _cheapest_first(first: FigureSearch, arms: list[str], effort: FigureEffort) -> dict[str, FigureSearch]:
    """Find the headline figure of each of these arms, and put the cheapest first."""
    searches = [first, *map(first.for_target, arms[1:])]
    for each in searches:
        each.measure([each.headline], effort)
    return {each.target: each for each in (cheapest(searches), *searches)}
