"""What accidents in logging cost the policy as it is."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from ...._base.document import Blocks, Columns, Paragraph, Plot, Section
from ...._base.figures import COLOURS, GREY, line_style, plain, value_axis
from ...._base.wording import number
from ...planner import Allowance
from ..faults import FaultCost, fault_table, measure_faults
from ..findings import AuditSection, Findings, Rows, SharedWork
from ..subject import Subject, spread

#: The plot gives the loss in so many visits, since that in one is too small to read.
_VISITS = 1000


@dataclass(frozen=True)
class Faults(AuditSection):
    key = "faults"
    priority = 40
    share = 0.02

    faults: Sequence[FaultCost]

    @classmethod
    def run(cls, work: SharedWork, allowance: Allowance) -> Self:
        return cls(measure_faults(work.base, work.effort.trials))

    def blocks(self, findings: Findings) -> Blocks:
        explanation = Paragraph(
            "In an outage, rewards are recorded as the lowest possible. Each fault lasts "
            f"{number(findings.subject.spec['fault_length'])} visits (--fault-length). The visits to recover run from "
            "its end until nine tenths of its whole loss have been suffered.",
            detail=True,
        )
        losses = (fault.reward_lost.mean for fault in self.faults if fault.reward_lost)
        plots = () if all(map(findings.subject.is_negligible, losses)) else self.plots(findings).values()
        results = Columns([fault_table(findings.subject, self.faults), *plots])
        return [Section("What a logging fault costs", [explanation, results], detail=not findings.clean)]

    def plots(self, findings: Findings) -> Mapping[str, Plot]:
        plot = Plot(partial(self._draw, findings.subject), "The extra loss after each fault")
        return {"faults": plot} if any(fault.extra_loss for fault in self.faults) else {}

    def _draw(self, subject: Subject, axes: Any) -> None:
        """Draw early and late faults on one scale."""
        measured = [(fault, fault.extra_loss) for fault in self.faults if fault.extra_loss]
        names = list(dict.fromkeys(fault.fault for fault, _ in measured))
        scaled = value_axis(axes.yaxis, [_VISITS * np.array(loss.per_round) for _, loss in measured])
        for fault, loss in measured:
            shown = np.array(loss.rounds) >= fault.start
            edges = np.array([0, *loss.rounds])[-shown.sum() - 1 :]
            style = line_style(fault.when == "late", marked=False) | {"color": COLOURS[names.index(fault.fault)]}
            label = fault.label(subject)
            heights = scaled(_VISITS * np.array(loss.per_round))[shown]
            axes.stairs(heights, edges, baseline=None, linewidth=1.5, label=label, **style)
        for start, stop in dict.fromkeys((fault.start, fault.stop) for fault, _ in measured):
            axes.axvspan(start, stop, color=GREY, alpha=0.2, linewidth=0, label="while the fault lasts")
        axes.xaxis.set_major_formatter(lambda value, _: number(value))
        axes.locator_params(axis="x", nbins=5)
        axes.set(xlabel="visit", ylabel=plain(f"extra loss in {_VISITS:,} visits, {subject.unit}", 40))

    def frames(self, subject: Subject) -> Mapping[str, Rows]:
        def rows() -> Iterator[Mapping[str, object]]:
            for fault in self.faults:
                described = {name: getattr(fault, name) for name in ("fault", "when", "start", "stop", "status")}
                recovery = spread("rounds_to_recover", fault.rounds_to_recover)
                yield described | spread("reward_lost", fault.reward_lost) | recovery

        return {"faults": rows}
