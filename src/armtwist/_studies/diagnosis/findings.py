"""What a diagnosis found, and its JSON."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ..._base.files import JSON_HEAD
from ..._logs import compare_arms
from ..._logs.incidents import Incident, Scan, ScanTimeline, SplitTest
from ..._logs.incidents.incident import Kind
from ..._logs.screening import arms_without
from ..._logs.timeline import HOUR
from ..._logs.times import iso
from .forecast import Forecast

#: A ranking lists the best arms, up to this many.
MAX_RANKED = 100
#: What stands for the files of a log that has none.
DATA_FRAME = "a data frame"


@dataclass(frozen=True)
class RankedArm:
    name: str
    count: int
    mean: float
    #: What it pays today, which is what it is ranked by.
    today: float


class Ranking(NamedTuple):
    #: From the best down. An arm with no rows left is not ranked.
    arms: list[RankedArm]
    #: Whether the first arm's lead is more than chance.
    is_certain: bool


@dataclass(frozen=True)
class Findings:
    files: list[str]
    #: The flags that the log was read with.
    flags: list[str]
    #: The names of the columns of the `reward`, the `time` and the `user`.
    columns: Mapping[str, str | None]
    arms: tuple[str, ...]
    #: How many the log has.
    rewards: int
    lower_is_better: bool
    #: None if no row has a time.
    periods: ScanTimeline | None
    #: The faults come first.
    incidents: list[Incident]
    #: In the whole log, without all that misleads, and without each incident that has rows of its own.
    ranking: Ranking
    ranking_without: Ranking
    rankings_without: list[Ranking | None]
    #: None if a warning leaves it open.
    best: str | None
    split: SplitTest | None
    #: For each kind of incident that was not looked for, the reason and the fix.
    not_checked: Mapping[Kind, str]
    notes: list[str]
    #: What a user should know of how the log was read.
    warnings: tuple[str, ...]
    #: Why a column that is named like times could not be read.
    unread_times: str
    #: What `inspect --json` prints, which is only passed on.
    inspection: Mapping[str, Any] | None = None
    forecast: Forecast | None = None

    @classmethod
    def of(cls, scan: Scan, files: list[str], flags: list[str]) -> Self:
        """Collect what is needed while the log's database is open."""
        log, lower = scan.activity.log, scan.activity.reading.options.lower_is_better
        incidents, rankings = sorted(scan.incidents, key=lambda each: not each.is_fault), {}

        def without(*some: Incident) -> Ranking:
            if some not in rankings:
                rankings[some] = _ranking(scan, some)
            return rankings[some]

        clean = without(*(each for each in incidents if each.has_cells and each.trend is None))
        # Leaving out users or copies settles a warning about them, but no other.
        is_settled = not log.is_unsettled or len(log.doubts) <= any(e.users or e.kind == "repeats" for e in incidents)
        return cls(
            files,
            flags,
            columns={"reward": log.unit, "time": scan.column("time"), "user": scan.column("user")},
            arms=log.names,
            rewards=sum(log.counts.tolist()),
            lower_is_better=lower,
            periods=scan.timeline,
            incidents=incidents,
            ranking=without(),
            ranking_without=clean,
            rankings_without=[without(each) if each.has_cells else None for each in incidents],
            best=clean.arms[0].name if is_settled and clean.arms and not scan.left_open else None,
            split=scan.split,
            not_checked=scan.not_checked,
            notes=scan.notes,
            warnings=(*log.warnings, *scan.left_open),
            unread_times=scan.activity.unread,
        )

    @property
    def span(self) -> tuple[float, float] | None:
        """The time that the log covers, in seconds since 1970."""
        return self.periods.span(0, len(self.periods.starts)) if self.periods else None

    @property
    def timeline(self) -> ScanTimeline | None:
        """The periods, if there are several."""
        return self.periods if self.periods and len(self.periods.starts) > 1 else None

    @property
    def rewards_an_hour(self) -> float | None:
        if not (self.timeline and self.span):
            return None
        return float(self.timeline.sizes.sum() / (self.span[1] - self.span[0]) * HOUR)

    @property
    def to_remove(self) -> list[Incident]:
        """The faults that an option leaves out. A lasting change in one arm may be real, so it is not among them."""
        return [each for each in self.incidents if each.is_fault and each.fixes and each.trend is None]

    def to_json(self) -> dict[str, Any]:
        """The object that docs/diagnosis.md describes."""
        return {
            **JSON_HEAD,
            "log": list(self.files),
            "columns": dict(self.columns),
            "data": deepcopy(self.inspection),
            **_span_json(*(self.span or (None, None))),
            "rewards_an_hour": self.rewards_an_hour,
            "incidents": self.incidents_json(),
            "best": self.best,
            "ranking": self._rankings_json(self.ranking_without),
            "split": asdict(self.split) if self.split else None,
            "forecast": self.forecast.to_json() if self.forecast else None,
            "not_checked": [{"kind": kind, "reason": reason} for kind, reason in self.not_checked.items()],
            "notes": list(self.notes),
        }

    def incidents_json(self) -> list[dict[str, Any]]:
        return [
            {"kind": each.kind, "fault": each.is_fault, "arm": each.arm}
            | {"user": each.users[0] if each.kind == "heavy_user" else None, "users": list(each.users)}
            | {**_span_json(each.start, each.end), "hours": each.hours and list(each.hours), "rows": each.rows}
            | {"mean": each.mean, "expected": each.expected, "p_value": each.p_value, "evidence": each.evidence}
            | {"where": list(each.conditions) if len(each.conditions) > 1 else next(iter(each.conditions), None)}
            | {"fixes": list(each.fixes.values()), "ranking": self._rankings_json(without)}
            for each, without in zip(self.incidents, self.rankings_without, strict=True)
        ]

    def _rankings_json(self, without: Ranking | None) -> dict[str, Any]:
        sides = {"with": self.ranking, "without": without}
        return {side: each and [asdict(arm) for arm in each.arms] for side, each in sides.items()}


def _span_json(start: float | None, end: float | None) -> dict[str, Any]:
    return {"from": None if start is None else iso(start), "to": None if end is None else iso(end)}


def _ranking(scan: Scan, without: Sequence[Incident]) -> Ranking:
    (log, today), lower = arms_without(scan, without), scan.activity.reading.options.lower_is_better
    order = [arm for arm in np.lexsort((-log.counts, today.means if lower else -today.means)) if log.counts[arm]]
    figures = (log.names, log.counts.tolist(), log.means.tolist(), today.means.tolist())
    arms = [RankedArm(*(each[arm] for each in figures)) for arm in order[:MAX_RANKED]]
    return Ranking(arms, compare_arms(today, None, lower).best_is_certain)
