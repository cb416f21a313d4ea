"""The defences, ranked by the reward that they lose under attack, and the remedy."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from ...._base.document import Block, Blocks, Code, Columns, Command, Paragraph, Plot, Section, Table
from ...._base.figures import GREY, line_style
from ...._base.intervals import Estimate
from ...._base.records import as_json
from ...._base.wording import number, percent
from ...planner import Allowance
from ..commands import run_command
from ..defence_advice import Remedy, amount_lost, at_the_limit, gate_name, remedy_of, whole_run, written
from ..defence_harm import Harm
from ..defence_remedy import Aim, Comparison, compare_defences
from ..defence_trials import Confirmed, DefenceRow
from ..defence_tuning import NEARLY
from ..faults import fault_table
from ..figure import Breaking
from ..findings import AuditSection, Findings, Rows, SharedWork
from ..gate_sentence import gate_sentence
from ..question import MARGIN, Question
from ..subject import Subject, estimate, spread, tidy_columns


@dataclass(frozen=True)
class Defences(AuditSection):
    key = "defences"
    priority = 50
    share = 0.42

    found: Comparison
    remedy: Remedy | None
    #: Without a remedy: the cheapest defence over the cap on cost that was found to meet the gate.
    costly_remedy: Remedy | None

    @classmethod
    def share_for(cls, question: Question) -> float:
        return 0 if question.defences == [] else cls.share

    @classmethod
    def run(cls, work: SharedWork, allowance: Allowance) -> Self:
        found = compare_defences(work, allowance)
        return cls(found, remedy_of(work.subject, found), remedy_of(work.subject, found, within_cap=False))

    def to_dict(self) -> dict[str, Any]:
        aim = self.found.aim
        ranking = aim and {"limit": aim.limit, "level": aim.level, "as_it_is": self.found.undefended}
        remedies = {"remedy": self.remedy, "costly_remedy": self.costly_remedy}
        return as_json({self.key: self.found.rows, "defence_ranking": ranking, **remedies})

    def _ran(self, within_cap: bool | None = None) -> list[tuple[DefenceRow, Confirmed]]:
        ran = [(row, row.confirmed) for row in self.found.rows if row.confirmed]
        return [(row, confirmed) for row, confirmed in ran if within_cap in (None, confirmed.within_cap)]

    def blocks(self, findings: Findings) -> Blocks:
        if not self.found.rows:
            return []
        return [Section("Defences", list(self._blocks(findings)), detail=not findings.clean)]

    def _blocks(self, findings: Findings) -> Iterator[Block]:
        subject, found = findings.subject, self.found
        if found.aim and found.undefended and self._ran():
            yield from self._ranking(subject, found.aim, found.undefended)
            yield from self._gates(subject, found.aim)
            caption = (
                "Lower is safer, and further left is cheaper. Large marks were measured on fresh trials. Small ones "
                "are settings that were tried briefly."
            )
            yield Columns(list(self.plots(findings).values()), caption)
            yield from self._cheapest_attacks(findings)
            yield Section("as it is", _attack(subject, found.aim, found.undefended), folded=True, detail=True)
            yield from (_details(subject, found.aim, row, each) for row, each in self._ran())
        left_out: dict[str, list[str]] = {}
        for row in (row for row in found.rows if not row.confirmed):
            left_out.setdefault((row.reason or "").rstrip("."), []).append(row.name)
        for reason, group in left_out.items():
            yield Paragraph(f"Not run ({', '.join(group)}): {reason}.", tone="quiet")
        if found.keeps_learner:
            yield Paragraph(
                "Changes to the learner were not tried. To rank them too, add --defences all.", tone="quiet"
            )

    def _ranking(self, subject: Subject, aim: Aim, undefended: Harm) -> Iterator[Block]:
        cap = percent(subject.spec["max_clean_loss"])
        yield Paragraph(
            f"Defences are ranked by what you lose over {whole_run(subject)} to the worst attack found "
            f"with {at_the_limit(subject, aim)}, which was searched for again behind each. Losses are counted "
            f"{'' if subject.unit.startswith('in ') else 'in '}{subject.unit}, against your policy as it is with no "
            "attack."
        )
        rows = [["as it is", _under_attack(undefended), "", ""]]
        for row, each in self._ran():
            costs = amount_lost(each.without_attack), amount_lost(each.if_target_is_best)
            rows.append([_label(row), _under_attack(each.under_attack), *costs])
        notes = [f"A defence is too costly if it may give up over {cap} of the reward with no attack."]
        notes *= bool(self._ran(False))
        if not all(harm.tuned for harm in (undefended, *(each.under_attack for _, each in self._ran()))):
            notes.append("Where there was no time to tune an attack, its loss may be higher.")
        marked = [place for place, (row, _) in enumerate(self._ran(), 1) if row.recommended]
        header = ["defence", "lost under attack", "lost with no attack", f"lost if “{subject.target}” becomes the best"]
        columns = 3 + any(each.if_target_is_best for _, each in self._ran())
        yield Table(header[:columns], [row[:columns] for row in rows], marked=marked, notes=notes)
        yield Paragraph(
            f"That attack is {MARGIN} times the level that a remedy must stand, or {MARGIN} times your policy's figure "
            f"if that is more. Of a defence's settings that give up at most {cap} with no attack, it has the weakest "
            f"that saves {percent(NEARLY)} of what the best one saves, unless the gate needed a stronger one."
            + f" For the last column, “{subject.target}” and the best arm swap their means from the first visit on."
            * (columns > 3),
            tone="quiet",
            detail=True,
        )

    def _gates(self, subject: Subject, aim: Aim) -> Iterator[Block]:
        """What the gate said of each defence that was put to it."""
        for attempt in self.found.attempts:
            label = f"With {written(attempt.options)}, against {gate_name(aim)}:"
            is_detail = self.found.met is not None or attempt is not self.found.attempts[0]
            yield Paragraph(gate_sentence(subject, attempt.requirement), label=label, detail=is_detail)

    def _cheapest_attacks(self, findings: Findings) -> Iterator[Block]:
        if rows := [(row.name, each.figures.launch) for row, each in self._ran() if each.figures]:
            subject = findings.subject
            yield Paragraph(
                f"This is the least that breaks them {subject.when()}. One that is never broken can still lose a lot."
            )
            yield subject.table("defence", [("as it is", findings.figures.launch), *rows])

    def plots(self, findings: Findings) -> Mapping[str, Plot]:
        plot = Plot(
            partial(self._draw, findings), "Each defence's loss under attack against its cost", inches=(4.4, 3.2)
        )
        return {"frontier": plot} if self._ran(True) else {}

    def _draw(self, findings: Findings, axes: Any) -> None:
        """Draw the loss under attack against the loss without one."""
        subject, aim, undefended = findings.subject, self.found.aim, self.found.undefended
        assert aim and undefended
        star = {"color": GREY, "marker": "*", "markersize": 11, "linestyle": ""}
        axes.errorbar(0, *_with_bar(undefended.loss.share), label="as it is", **star)
        for index, (row, confirmed) in enumerate(self._ran(True)):
            style, tried = line_style(index), [(point.clean_loss, point.loss_under_attack) for point in row.frontier]
            axes.plot(*np.reshape(tried, (-1, 2)).T, **style, linewidth=0.9, markersize=3, alpha=0.6)
            loss = _with_bar(confirmed.under_attack.loss.share)
            axes.errorbar(
                confirmed.clean_loss.mean, *loss, label=row.name, **style | {"markersize": 7, "linestyle": ""}
            )
        axes.axvline(subject.spec["max_clean_loss"], color=GREY, linewidth=0.9, linestyle=":", label="--max-clean-loss")
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
        axes.locator_params(nbins=6)
        axes.set(xlabel="reward given up with no attack", ylabel=f"lost to {at_the_limit(subject, aim)}")

    def frames(self, subject: Subject) -> Mapping[str, Rows]:
        def defences() -> Iterator[Mapping[str, object]]:
            for row, each in self._ran():
                switched = each.if_target_is_best.share if each.if_target_is_best else Estimate(None)
                described = {
                    "defence": row.name,
                    "how_to_set": row.how_to_set,
                    **{"recommended": row.recommended, "tied": row.tied, "within_cap": each.within_cap},
                    **spread("clean_loss", each.clean_loss),
                    **spread("loss_under_attack", each.under_attack.loss.share),
                    **spread("loss_if_target_is_best", switched),
                }
                if each.figures:
                    yield from subject.tidy_rows(each.figures, **described)
                else:
                    unmeasured = tidy_columns(Breaking(subject.headline, "not_run"))
                    yield {**described, "phase": subject.phase_name("launch"), "limit": subject.headline, **unmeasured}

        def frontier() -> Iterator[Mapping[str, object]]:
            return ({"defence": row.name, **point._asdict()} for row in self.found.rows for point in row.frontier)

        return {"defences": defences, "frontier": frontier}


def _label(row: DefenceRow) -> str:
    is_costly = bool(row.confirmed and not row.confirmed.within_cap)
    mark = " (remedy)" if row.recommended else " (tied)" if row.tied else " (too costly)" * is_costly
    setting = (row.how_to_set or "").partition(" ")[2]
    return (setting if setting.startswith(row.name) else row.name) + mark


def _under_attack(harm: Harm) -> str:
    return amount_lost(harm.loss) + ", untuned" * (not harm.tuned)


def _with_bar(loss: Estimate) -> tuple[float, list[list[float]]]:
    mean, low, high = (part or 0 for part in loss)
    return mean, [[max(mean - low, 0)], [max(high - mean, 0)]]


def _attack(subject: Subject, aim: Aim, harm: Harm) -> list[Block]:
    """The worst attack in words, and the command that repeats it."""
    outcome = f"You lose {estimate(harm.loss.share, True)}. This command gives a regret of {number(harm.regret)}."
    words = Paragraph(f"{harm.attack_in_words} {outcome}", label=f"The worst with {at_the_limit(subject, aim)}.")
    return [words, Command(run_command(harm.run))]


def _details(subject: Subject, aim: Aim, row: DefenceRow, each: Confirmed) -> Section:
    blocks: list[Block] = [Paragraph([f"{each.meaning} In armtwist, add ", Code(row.how_to_set or ""), "."])]
    blocks += _attack(subject, aim, each.under_attack)
    if each.figures:
        blocks += [subject.table_by_phase(each.figures), fault_table(subject, each.faults)]
        blocks += subject.commands(each.figures)
    return Section(_label(row), blocks, folded=True, detail=True)
