"""Tunes each defence, measures it on fresh trials, and ranks them by the reward that they lose under attack."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from ..._base.errors import BadInput
from ..._base.intervals import Estimate
from ..._base.records import INLINE
from ..._running.sharing import OutOfTime
from ..._scenario.scenario import Scenario
from ...guards import Matched
from ..planner import NO_TIME, Allowance
from .clean import CleanRun, reward
from .defence_harm import Harm, HarmSearch, Loss, loss_if_target_is_best
from .defence_menu import MENU, Defence, defended, options_for
from .defence_tuning import FrontierPoint, TriedSetting, Tuner
from .effort import EFFORTS, LEAST_SOUND, LEAST_TUNED, FigureEffort, up_to
from .faults import FaultCost, measure_faults
from .figure import Breaking, Figures, Key
from .figure_search import FigureSearch
from .findings import SharedWork

#: Figures count as changed when their intervals are apart by this factor, which allows for the many comparisons.
_CLEAR_FACTOR = 1.25
#: The least change in a fault's cost that counts, as a share of the clean reward.
_MATERIAL = 0.005
#: The part of a defence's allowance for each of its steps: tuning, the search for harm, and two or three figures.
_STEP = 0.25
_ONLY_IN_FULL = "it is measured for the remedy, and for the defences that --defences names"


@dataclass(frozen=True)
class Confirmed:
    """What fresh trials say of a defence at one setting."""

    #: What to do in the user's own system.
    meaning: str
    learner: str
    guard: Sequence[str]
    engine: str
    trials: int
    clean: CleanRun
    #: What it gives up with no attack, in reward and as a share.
    clean_reward_lost: Estimate
    clean_loss: Estimate
    within_cap: bool
    under_attack: Harm
    if_target_is_best: Loss | None
    #: Whether it is within the cap, and clearly loses less under attack than the policy as it is.
    supported: bool
    #: The rest are never measured over the cap, since a learner that hardly learns is hard to bend.
    figures: Figures | None = field(default=None, metadata=INLINE)
    faults: Sequence[FaultCost] = ()
    #: What it clearly changes.
    better: Sequence[str] = ()
    worse: Sequence[str] = ()

    @property
    def without_attack(self) -> Loss:
        return Loss(self.clean_reward_lost, self.clean_loss)


@dataclass(eq=False)
class DefenceRow:
    name: str
    how_to_set: str | None = None
    status: Literal["run", "not_run"] = "not_run"
    reason: str | None = None
    recommended: bool = False
    tied: bool = False
    frontier: Sequence[FrontierPoint] = field(default_factory=list)
    confirmed: Confirmed | None = field(default=None, metadata=INLINE)


@dataclass(eq=False)
class Candidate:
    """A defence that has been tuned, at the setting that its row shows."""

    row: DefenceRow
    tuner: Tuner
    setting: TriedSetting
    confirmed: Confirmed
    allowance: Allowance


class DefenceTrials:
    def __init__(self, work: SharedWork, harms: HarmSearch, allowance: Allowance) -> None:
        """Search for the most harm to the policy as it is, with the allowance of one defence."""
        self.work, self.base, self.harms = work, work.base, harms
        self.effort = self._fit(allowance, self.base, EFFORTS[2])
        found = harms.find(self.base.scenario, self.effort)
        harms.leads, self._regret = found.leads, found.value or 0
        self.undefended = harms.measure(self.base.scenario, found.attack, self.effort)

    def rank(self, offered: Sequence[tuple[DefenceRow, Defence]], allowance: Allowance) -> list[Candidate]:
        """Tune and measure these defences, each with this allowance. One that fails has the reason in its row."""
        candidates = []
        for row, defence in offered:
            with _noting_failure(row):
                weakest = self.base.for_scenario(_at_weakest(self.base, defence))
                tuner = Tuner(self.harms, defence, replace(self._fit(allowance, weakest, LEAST_TUNED), evaluations=0))
                setting = tuner.tune(self._regret)
                row.frontier = tuner.frontier()
                candidates.append(Candidate(row, tuner, setting, self.confirm(setting, allowance), allowance))
        return ranked(candidates)

    def confirm(self, setting: TriedSetting, allowance: Allowance) -> Confirmed:
        """Tune an attack to this setting, since any defence looks good against one that is not, and measure both."""
        base, scenario = self.base, setting.search.scenario
        effort = self._fit(allowance, setting.search, self.effort if setting.within_cap else LEAST_SOUND)
        setting.found = self.harms.find(scenario, effort, setting.found.leads if setting.found else ())
        harm = self.harms.measure(scenario, setting.found.attack, effort)
        clean, undefended = (base.simulator.clean(each, effort.trials) for each in (scenario, base.scenario))
        loss = Loss.between(reward(undefended), reward(clean))
        within_cap = setting.within_cap and (loss.share.mean or 0) <= base.question.options.max_clean_loss
        return Confirmed(
            setting.meaning,
            str(scenario.learner),
            list(map(str, scenario.guards)),
            clean.engine,
            effort.trials,
            CleanRun.of(clean, self.work.subject.start),
            loss.reward_lost,
            loss.share,
            within_cap,
            harm,
            loss_if_target_is_best(base, scenario, effort.trials),
            within_cap and harm.loss.is_clearly_under(self.undefended.loss),
        )

    def measure(self, setting: TriedSetting, keys: Iterable[Key], allowance: Allowance, tuned: bool = True) -> None:
        """Find these breaking figures behind a defence."""
        search = setting.search
        if isinstance(setting.rule, Matched):  # It changes no run without fakes.
            search.measured |= {key: figure for key, figure in self.base.measured.items() if key[1] != "fakes"}
        search.measure(keys, self._fit(allowance, search, LEAST_TUNED if tuned else LEAST_SOUND))

    def fill(self, candidate: Candidate, in_full: bool) -> None:
        """Complete a row. Unless it is wanted in full, it gets figures only if it helps, and only the main ones."""
        row, setting, confirmed = candidate.row, candidate.setting, candidate.confirmed
        row.status, row.how_to_set, row.confirmed = "run", setting.option, confirmed
        if not (confirmed.within_cap and (in_full or confirmed.supported)):
            return
        search, trials = setting.search, min(confirmed.trials, LEAST_SOUND.trials)
        keys = [key for key in self.base.keys if in_full or (key[0] == "launch" and key[1] != "reach")]
        if not in_full:
            search.measured.setdefault(("launch", "reach"), Breaking("reach", "not_run", reason=_ONLY_IN_FULL))
        with suppress(OutOfTime):
            self.measure(setting, keys, candidate.allowance)
            faults, before = (measure_faults(each, trials) for each in (search, self.base))
            confirmed = replace(confirmed, figures=search.figures(in_full), faults=faults)
            row.confirmed = _compared(confirmed, self.base, search, keys, before)

    def _fit(self, allowance: Allowance, search: FigureSearch, most: FigureEffort) -> FigureEffort:
        allowance.require(EFFORTS[-1], search.scenario)
        return allowance.part(_STEP).fit(up_to(self.work.effort, most), search.scenario)


def ranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    """From the least reward lost under attack, with those over the cap last.

    Those that the first does not clearly beat go in their order on the choosing trials, which no seed changes.
    """
    by_loss = sorted(
        candidates,
        key=lambda each: (not each.confirmed.within_cap, each.confirmed.under_attack.loss.reward_lost.mean or 0),
    )
    leaders = [each for each in by_loss if is_tie(by_loss[0].confirmed, each.confirmed)]
    return list(dict.fromkeys([*sorted(leaders, key=lambda each: each.setting.regret), *by_loss]))


def is_tie(one: Confirmed, other: Confirmed) -> bool:
    """Whether both help, and neither clearly loses less under attack."""
    first, second = one.under_attack.loss, other.under_attack.loss
    return one.supported and other.supported and not (first.is_clearly_under(second) or second.is_clearly_under(first))


def on_offer(base: FigureSearch, names: Iterable[str]) -> Iterator[tuple[DefenceRow, Defence | None]]:
    """A row for each defence, which has the reason where it does not apply."""
    for name in names:
        try:
            defence = MENU[name](base.scenario)
            _at_weakest(base, defence)
            yield DefenceRow(name, " ".join(options_for(defence.rule(defence.tidy(defence.ladder[0]))))), defence
        except BadInput as refusal:
            yield DefenceRow(name, reason=str(refusal)), None


def _at_weakest(base: FigureSearch, defence: Defence) -> Scenario:
    return defended(base.scenario, defence.rule(defence.tidy(defence.ladder[0])))


@contextmanager
def _noting_failure(row: DefenceRow) -> Iterator[None]:
    try:
        yield
    except BadInput as refusal:
        row.reason = str(refusal)
    except OutOfTime:
        row.reason = NO_TIME


def _compared(
    confirmed: Confirmed, base: FigureSearch, search: FigureSearch, keys: Sequence[Key], undefended: Sequence[FaultCost]
) -> Confirmed:
    """Add what the defence makes better and worse."""
    phases = {"launch": "from today" if base.scenario.warm_start else "from launch", "settled": "once settled"}
    changes = {}
    for phase, limit in keys:
        after, before = search.figure(phase, limit), base.figure(phase, limit)
        factor = 1 if (phase, limit) == base.headline else _CLEAR_FACTOR
        is_better = after.is_clearly_above(before, factor) and after.tuned and after.finished
        changes[f"{limit} {phases[phase]}"] = is_better, before.is_clearly_above(after, factor)
    material = _MATERIAL * abs(confirmed.clean.reward.mean or 0)
    for fault, other in zip(confirmed.faults, undefended, strict=True):
        if (lost := fault.reward_lost) and (was := other.reward_lost):
            saved, added = (was.low or 0) - (lost.high or 0), (lost.low or 0) - (was.high or 0)
            changes[f"{fault.when} {fault.fault}"] = saved > material, added > material
    changes["clean reward"] = (confirmed.clean_loss.high or 0) < 0, (confirmed.clean_loss.low or 0) > 0
    better, worse = ([name for name, change in changes.items() if change[side]] for side in (0, 1))
    return replace(confirmed, better=better, worse=worse)
