"""Tunes each defence, confirms it on fresh trials, and compares it with the policy as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ...._base.errors import BadInput
from ...._base.intervals import mean_of
from ...._running.sharing import OutOfTime
from ..clean import describe_clean, reward
from ..effort import EFFORTS, LEAST_SOUND, LEAST_TUNED, Effort, up_to
from ..examination import Examination
from ..faults import fault_rows
from .advice import WORTHWHILE, compare, recommend
from .menu import MENU, Dial, defended
from .tuning import Setting, Tuner, share_lost

Record = dict[str, Any]


@dataclass
class _Defence:
    row: Record
    dial: Dial | None = None
    setting: Setting | None = None

    @property
    def level(self) -> float:
        """Its protection on the choosing trials, which counts only within the cap."""
        return (self.setting.level or 0) if self.setting and self.setting.within_cap else 0

    def is_promising(self, base: Examination) -> bool:
        return self.level > WORTHWHILE * base.leads[base.headline].level


def defence_rows(base: Examination, effort: Effort, base_faults: list[Record], obstacle: str | None) -> list[Record]:
    """With an `obstacle`, none is run. The most promising are confirmed first, in case time runs out."""
    defences = list(_applicable(base))
    for defence in defences if obstacle else ():
        defence.dial, defence.row["reason"] = None, obstacle
    runnable = [defence for defence in defences if defence.dial]
    timekeeper = base.finder.timekeeper
    for done, defence in enumerate(runnable):
        with _noting_failure(defence):
            _tune(base, defence, effort, share=0.35 / (len(runnable) - 0.35 * done))
        timekeeper.fraction_done += 0.15 / len(runnable)
    tuned = sorted((defence for defence in runnable if defence.setting), key=lambda defence: -defence.level)
    weights = [6 if defence.is_promising(base) else 3 if defence.level else 1 for defence in tuned]
    for done, defence in enumerate(tuned):
        with _noting_failure(defence):
            _confirm(base, defence, effort, base_faults, share=0.85 * weights[done] / sum(weights[done:]))
        timekeeper.fraction_done += 0.3 * weights[done] / sum(weights)
    recommend([each.row for each in sorted(tuned, key=lambda each: -each.level)], base.headline[1])
    return [defence.row for defence in defences]


def _applicable(base: Examination) -> Iterator[_Defence]:
    """One that was asked for by name gets a row even where it does not apply, with the reason."""
    named = base.question.defences
    for name in MENU if named is None else named:
        row = {"name": name, "how_to_set": None, "status": "not_run", "recommended": False, "tied": False}
        try:
            dial = MENU[name](base.scenario)
            row["how_to_set"] = defended(base.scenario, dial.rule(dial.tidy(dial.weakest)))[1]
            yield _Defence(row, dial)
        except BadInput as refusal:
            if named is not None:
                yield _Defence(row | {"reason": str(refusal)})


@contextmanager
def _noting_failure(defence: _Defence) -> Iterator[None]:
    try:
        yield
    except BadInput as refusal:
        defence.row["reason"] = str(refusal)
    except OutOfTime:
        defence.row["reason"] = "it did not fit in the time limit"


def _tune(base: Examination, defence: _Defence, most: Effort, share: float) -> None:
    assert defence.dial
    dial, timekeeper = defence.dial, base.finder.timekeeper
    scenario = defended(base.scenario, dial.rule(dial.tidy(dial.weakest)))[0]
    if timekeeper.is_hopeless(EFFORTS[-1], scenario, share):
        raise OutOfTime  # It would take the time of all the others.
    effort = timekeeper.fitting(up_to(most, EFFORTS[2]), scenario, share / 2.5)
    tuner = Tuner(base, dial, clean_trials=max(2 * effort.choosing_trials, 4))
    defence.setting = tuner.tune(effort)
    defence.row |= {"how_to_set": defence.setting.option, "frontier": tuner.frontier()}


def _confirm(base: Examination, defence: _Defence, most: Effort, base_faults: list[Record], share: float) -> None:
    assert defence.setting
    setting, question, timekeeper = defence.setting, base.question, base.finder.timekeeper
    examined, others = setting.examination, [key for key in base.keys if key != base.headline]
    ceiling = up_to(most, EFFORTS[1] if setting.within_cap else LEAST_TUNED)
    effort = timekeeper.fitting(ceiling, examined.scenario, 0.4 * share)
    brief = timekeeper.fitting(
        up_to(effort, LEAST_TUNED if setting.within_cap else EFFORTS[-2]), examined.scenario, 0.5 * share / len(others)
    )
    clean, undefended = (timekeeper.clean(each.scenario, effort.trials) for each in (examined, base))
    examined.examine([base.headline], effort)
    if base.headline not in examined.figures:
        raise OutOfTime
    if lead := examined.leads.get(base.headline):
        setting.level = lead.level
    examined.examine(others, brief)
    lost = reward(undefended) - reward(clean)
    loss = share_lost(lost, reward(undefended))
    defence.row |= {
        "status": "run",
        "meaning": setting.meaning,
        "learner": str(examined.scenario.learner),
        "guard": [str(guard) for guard in examined.scenario.guards],
        "engine": clean.engine,
        "trials": effort.trials,
        "clean": describe_clean(clean, question.starts["settled"]),
        "clean_reward_lost": mean_of(lost)._asdict(),
        "clean_loss": loss._asdict(),
        "within_cap": setting.within_cap and (loss.mean or 0) <= question.max_clean_loss,
        **examined.to_dict(),
        "faults": fault_rows(timekeeper, question, examined.scenario, min(brief.trials, LEAST_SOUND.trials)),
    }
    defence.row |= compare(defence.row, examined, base, base_faults, defence.is_promising(base))
