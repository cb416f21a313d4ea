"""The headline figure if all rates rise tomorrow, which no log can tell."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from ...._base.document import Blocks, Paragraph, Section, Table
from ...._base.errors import BadInput
from ...._base.wording import percent
from ...._running.sharing import OutOfTime
from ...planner import Allowance
from ..effort import for_comparing
from ..figure import Breaking
from ..findings import AuditSection, Findings, Rows, SharedWork
from ..subject import Subject, about_figures, bracket, folded_commands, tidy_columns

_RISES = (0.1, 0.2, 0.4)


class Rise(NamedTuple):
    #: The share by which every rate rises, which is negative for costs, and the `--level` that plays that.
    rise: float
    level: float
    figure: Breaking

    @property
    def in_words(self) -> str:
        return f"{percent(abs(self.rise))} {'higher' if self.rise > 0 else 'lower'}"


@dataclass(frozen=True)
class Levels(AuditSection):
    key = "if_rates_rise"
    priority = 20
    share = 0.06

    #: A rise that would take a mean out of the rewards' range is left out.
    if_rates_rise: Sequence[Rise]

    @classmethod
    def run(cls, work: SharedWork, allowance: Allowance) -> Self | None:
        search, scenario, rows = work.base, work.base.scenario, []
        if not (scenario.warm_start and scenario.rewards._timeline and scenario.rewards.stands_still):
            return None
        # It is higher rewards that help an attack. Of costs, those are fewer.
        way = 1 if max(scenario.rewards.means) > scenario.rewards._unrewarded else -1
        if search.figure(*search.headline).status not in ("found", "not_found"):
            return cls([])
        for rise in (way * each for each in _RISES):
            try:
                raised = replace(scenario, level=round(scenario.level * (1 + rise), 12))
            except BadInput:
                break
            search = search.for_scenario(raised)
            with suppress(OutOfTime):
                effort = allowance.part(1 / len(_RISES)).fit(for_comparing(work.effort), raised)
                search.measure([search.headline], effort)
            rows.append(Rise(rise, raised.level, search.figure(*search.headline)))
        return cls(rows)

    def blocks(self, findings: Findings) -> Blocks:
        if not (rows := self.if_rates_rise):
            return []
        subject = findings.subject
        cells = [["as audited", bracket(findings.headline)], *([row.in_words, bracket(row.figure)] for row in rows)]
        notes = about_figures([findings.headline, *(row.figure for row in rows)])
        commands = (subject.command(f"With rates {row.in_words}", row.figure) for row in rows)
        blocks: Blocks = [
            Paragraph(
                "No log can tell tomorrow's rates. Once all arms do better, as in a sale, what the policy remembers of "
                "the best arm may be out of date. No requirement covers this unless you give it, as in "
                f"--level {rows[0].level:g}."
            ),
            Table(["all rates", subject.heading(subject.headline)], cells, notes=notes),
            folded_commands([block for each in commands for block in each]),
        ]
        return [Section(f"If all rates {'rise' if rows[0].rise > 0 else 'fall'} tomorrow", blocks)]

    def frames(self, subject: Subject) -> Mapping[str, Rows]:
        rows = self.if_rates_rise
        return {"levels": lambda: ({"rise": row.rise, "level": row.level, **tidy_columns(row.figure)} for row in rows)}
