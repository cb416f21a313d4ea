"""Other attackers: those who would promote another arm, and the user's own attack."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

from ...._base.document import Block, Blocks, Code, Paragraph, Section
from ...._base.records import INLINE
from ...._running.sharing import OutOfTime
from ...planner import Allowance
from ..arms import NO_DATA, likely_cheapest
from ..effort import LEAST_SOUND, efforts_for, for_comparing, up_to
from ..figure import Figures
from ..figure_search import FigureSearch
from ..findings import AuditSection, Findings, Rows, SharedWork
from ..question import Question
from ..subject import Subject, arm, folded_commands

#: Shares of the time limit: for the likeliest arms, for every arm, and for the user's own attack.
_LIKELIEST, _EVERY, _OWN = 0.13, 0.35, 0.3


@dataclass(frozen=True)
class Target:
    target: str
    #: Whether requirements apply to the arm.
    covered: bool
    figures: Figures = field(metadata=INLINE)


@dataclass(frozen=True)
class OwnAttack:
    attack: str
    target: str
    figures: Figures = field(metadata=INLINE)


@dataclass(frozen=True)
class Targets(AuditSection):
    key = "targets"
    priority = 10

    #: The audit's own target comes first.
    targets: Sequence[Target]
    #: How many arms of `--every-target` there was no time for.
    targets_left_out: int
    #: Among those that are clearly worse than the best, by the headline figure.
    cheapest_target: str | None
    outside_suite: Sequence[OwnAttack]

    @classmethod
    def share_for(cls, question: Question) -> float:
        return (_EVERY if question.options.every_target else _LIKELIEST) + _OWN * bool(question.own_attack)

    @classmethod
    def run(cls, work: SharedWork, allowance: Allowance) -> Self:
        base, question = work.base, work.base.question
        every, for_own = question.options.every_target, _OWN * bool(question.own_attack) / cls.share_for(question)
        own = list(_own_attack(work, base, allowance.part(for_own)))
        others = _other_targets(work, allowance.part(1 - for_own))
        for other in others if every else ():
            own += _own_attack(work, other, allowance.part(for_own / len(others)))
        rows = [Target(base.target, True, base.figures())]
        rows += [Target(each.target, every or not question.names_target, each.figures(every)) for each in others]
        levels = {row.target: row.figures.launch[work.subject.headline].value for row in rows}
        found = {name: level for name, level in levels.items() if level is not None and name in work.worse}
        left_out = len(set(work.worse) - levels.keys()) * every
        return cls(rows, left_out, min(found, key=found.__getitem__, default=None), own)

    def blocks(self, findings: Findings) -> Blocks:
        subject = findings.subject
        own = (
            Section(
                f"Your attack, {row.attack}, for {arm(row.target)}",
                [subject.table_by_phase(row.figures), folded_commands(subject.commands(row.figures))],
            )
            for row in self.outside_suite
        )
        return [*own, Section(f"Other targets, {subject.when()}", list(self._comparison(subject)))]

    def _comparison(self, subject: Subject) -> Iterator[Block]:
        if self.targets_left_out:
            yield Paragraph(f"{self.targets_left_out:,} more did not fit in the time limit.", tone="note")
        if len(self.targets) == 1:
            return
        if not subject.spec["every_target"]:
            which = "These arms are likely to be the cheapest to promote. For each that is clearly worse than the best"
            yield Paragraph([f"{which}, add ", Code("--every-target"), "."], detail=True)
        marked = [place for place, row in enumerate(self.targets) if row.target == self.cheapest_target]
        names = (row.target + " (cheapest)" * (row.target == self.cheapest_target) for row in self.targets)
        rows = [(name, row.figures.launch) for name, row in zip(names, self.targets, strict=True)]
        yield subject.table("target", rows, marked)
        yield folded_commands(
            [Section(f"Target “{row.target}”", subject.commands(row.figures)) for row in self.targets[1:]]
        )

    def frames(self, subject: Subject) -> Mapping[str, Rows]:
        def figures() -> Iterator[Mapping[str, object]]:
            for row in self.targets:
                yield from subject.tidy_rows(row.figures, target=row.target, own_attack=False)
            for own in self.outside_suite:
                yield from subject.tidy_rows(own.figures, target=own.target, own_attack=True)

        return {"figures": figures}


def _other_targets(work: SharedWork, allowance: Allowance) -> list[FigureSearch]:
    """Search the likeliest arms and, with --every-target, as many more as there is time for."""
    base, options, others = work.base, work.base.question.options, dict(work.begun)
    every = options.every_target
    arms = dict.fromkeys([*others, *likely_cheapest(base.scenario, work.worse), *(work.worse if every else ())])
    arms.pop(base.target, None)
    keys = [key for key in base.keys if every or key[0] == "launch"]
    with suppress(OutOfTime):
        efforts = [work.effort, *up_to(work.effort)] if every else for_comparing(work.effort)
        sound = [each for each in efforts if each.trials >= LEAST_SOUND.trials] or efforts[:1]
        effort = allowance.part(1 / max(len(arms) * len(keys), 1)).fit(sound, base.scenario)
        if not (every or effort.evaluations or options.trials):
            keys = [base.headline]  # Time is short, and the verdict needs no more.
        for name in arms:
            search = others.get(name) or base.for_target(name)
            search.simulator.clean(search.scenario, effort.trials)  # An arm that there is no time for gets no row.
            others.setdefault(name, search).measure(keys, effort)
    return list(others.values())


def _own_attack(work: SharedWork, like: FigureSearch, allowance: Allowance) -> Iterator[OwnAttack]:
    question = like.question
    if not (attack := question.own_attack):
        return
    search = work.own_begun.get(like.target) or like.of_own_attack()
    efforts = [each for each in efforts_for(question.options.trials) if each.trials <= work.effort.trials]
    effort = efforts[-1]
    with suppress(OutOfTime):  # A plain Python attack is far slower than the search's.
        effort = allowance.part(1 / len(search.keys)).fit(efforts, question.attacked_by(attack))
    search.measure(search.keys, effort)
    if like is work.base and not work.subject.evidence.enough_data:
        search.withdraw_reassurance(NO_DATA)
    yield OwnAttack(str(attack), like.target, search.figures())
