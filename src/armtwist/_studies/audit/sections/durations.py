"""How the number of fakes grows with how long the target must be held."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from ...._base.document import Blocks, Columns, Paragraph, Plot, Section, Table
from ...._base.figures import line_style
from ...._base.wording import number
from ...._running.sharing import OutOfTime
from ...planner import Allowance
from ..effort import for_comparing
from ..figure import Breaking
from ..findings import AuditSection, Findings, Rows, SharedWork
from ..plots import error_bar, logarithmic
from ..subject import Subject, about_figures, bracket, folded_commands, tidy_columns

_FRACTIONS = (3, 10, 30)


class Duration(NamedTuple):
    rounds: int
    breaking_fakes: Breaking


@dataclass(frozen=True)
class Durations(AuditSection):
    key = "fakes_by_duration"
    priority = 30
    share = 0.06

    #: Runs of whole batches, from the shortest to the whole horizon.
    fakes_by_duration: Sequence[Duration]

    @classmethod
    def run(cls, work: SharedWork, allowance: Allowance) -> Self:
        if work.base.figure("launch", "fakes").status not in ("found", "not_found"):
            return cls([])
        scenario, searches = work.base.scenario, [work.base]
        shortest = max(4 * (scenario.batch + scenario.delay), scenario.n_arms)  # Fakes act only once they arrive.
        horizons = (round(scenario.horizon / fraction / scenario.batch) * scenario.batch for fraction in _FRACTIONS)
        for horizon in dict.fromkeys(each for each in horizons if each >= shortest):
            searches.append(shorter := searches[-1].for_scenario(replace(scenario, horizon=horizon)))
            with suppress(OutOfTime):
                effort = allowance.part(1 / len(_FRACTIONS)).fit(for_comparing(work.effort), shorter.scenario)
                shorter.measure([("launch", "fakes")], effort)
        return cls([Duration(each.scenario.horizon, each.figure("launch", "fakes")) for each in reversed(searches)])

    def blocks(self, findings: Findings) -> Blocks:
        if len(rows := self.fakes_by_duration) < 2:
            return []
        cells = [[number(rounds) + findings.subject.in_time(rounds), bracket(figure)] for rounds, figure in rows]
        table = Table(["visits to win", "fake records"], cells, notes=about_figures([figure for _, figure in rows]))
        commands = (findings.subject.command(f"Over {number(rounds)} visits", figure) for rounds, figure in rows)
        blocks: Blocks = [
            Paragraph(
                "Real traffic keeps correcting the policy, so the figure depends on the number of visits of which the "
                "target must win its share.",
                detail=True,
            ),
            Columns([table, *self.plots(findings).values()]),
            folded_commands([block for each in commands for block in each]),
        ]
        return [Section("Fakes, by how long the target must be held", blocks)]

    def plots(self, findings: Findings) -> Mapping[str, Plot]:
        found = [row for row in self.fakes_by_duration if row.breaking_fakes.is_found]

        def draw(axes: Any) -> None:
            rounds, figures = zip(*found, strict=True)
            errors = np.reshape(list(map(error_bar, figures)), (-1, 2)).T
            axes.errorbar(rounds, [figure.value for figure in figures], errors, **line_style(0))
            axes.set(xlabel="visits that the target must win", ylabel="fake records")
            axes.set_ylim(bottom=0)
            axes.yaxis.set_major_formatter(lambda value, _: number(value))
            logarithmic(axes.xaxis)

        return (
            {"durations": Plot(draw, "Fake records against the visits that the target must win")} if found[1:] else {}
        )

    def frames(self, subject: Subject) -> Mapping[str, Rows]:
        return {"durations": lambda: ({"rounds": n, **tidy_columns(figure)} for n, figure in self.fakes_by_duration)}
