"""What a diagnosis found, and its JSON."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from ..._base.files import JSON_HEAD
from ..._logs.incidents import HOUR, Incident, Scan, ScanTimeline, SplitTest
from ..._logs.schema import option_hint, where_hint
from ..._logs.times import iso
from .forecast import Forecast

#: A ranking lists the best arms, up to this many.
MAX_RANKED = 100


@dataclass(frozen=True)
class RankedArm:
    name: str
    count: int
    mean: float


@dataclass(frozen=True, kw_only=True)
class DiagnosedIncident(Incident):
    """An incident with the ways to leave it out, and what that changes."""

    #: Options to paste: the first leaves its rows out, and a heavy user's second counts each user once.
    fixes: list[str]
    #: None if no set of rows can be left out to fix it.
    ranking_without: list[RankedArm] | None


@dataclass(frozen=True)
class Findings:
    files: list[str]
    #: The names of the columns of the `reward`, the `time` and the `user`.
    columns: Mapping[str, str | None]
    arms: tuple[str, ...]
    #: How many the log has.
    rewards: int
    lower_is_better: bool
    #: None if no row has a time.
    periods: ScanTimeline | None
    incidents: list[DiagnosedIncident]
    #: From the best arm down: in the whole log, and without all of its incidents.
    ranking: list[RankedArm]
    ranking_without: list[RankedArm]
    split: SplitTest | None
    #: For each kind of incident that was not looked for, the reason and the fix.
    not_checked: Mapping[str, str]
    notes: list[str]
    #: What a user should know of how the log was read.
    warnings: tuple[str, ...]
    #: What `inspect --json` prints, which is only passed on.
    inspection: Mapping[str, object] | None = None
    forecast: Forecast | None = None

    @classmethod
    def of(cls, scan: Scan, files: list[str]) -> Self:
        """Collect what is needed while the log's database is open."""
        log, lower = scan.activity.log, scan.activity.reading.options.lower_is_better
        return cls(
            files,
            columns={"reward": log.unit, "time": scan.column("time"), "user": scan.column("user")},
            arms=log.names,
            rewards=sum(log.counts.tolist()),
            lower_is_better=lower,
            periods=scan.timeline,
            incidents=[_diagnosed(scan, each) for each in scan.incidents],
            ranking=_ranking(scan, without=()),
            ranking_without=_ranking(scan, without=scan.incidents),
            split=scan.split,
            not_checked=scan.not_checked,
            notes=scan.notes,
            warnings=log.warnings,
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
    def has_rows_to_remove(self) -> bool:
        return any(incident.where for incident in self.incidents)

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
            "ranking": self._rankings_json(self.ranking_without),
            "split": asdict(self.split) if self.split else None,
            "forecast": self.forecast.to_json() if self.forecast else None,
            "not_checked": [{"kind": kind, "reason": reason} for kind, reason in self.not_checked.items()],
            "notes": list(self.notes),
        }

    def incidents_json(self) -> list[dict[str, Any]]:
        return [
            {"kind": each.kind, "arm": each.arm, "user": each.user, **_span_json(each.start, each.end)}
            | {"rows": each.rows, "mean": each.mean, "expected": each.expected, "p_value": each.p_value}
            | {"where": each.where, "fixes": list(each.fixes), "ranking": self._rankings_json(each.ranking_without)}
            for each in self.incidents
        ]

    def _rankings_json(self, without: list[RankedArm] | None) -> dict[str, Any]:
        sides = {"with": self.ranking, "without": without}
        return {side: None if arms is None else [dict(vars(arm)) for arm in arms] for side, arms in sides.items()}


def _span_json(start: float | None, end: float | None) -> dict[str, Any]:
    return {"from": None if start is None else iso(start), "to": None if end is None else iso(end)}


def _diagnosed(scan: Scan, incident: Incident) -> DiagnosedIncident:
    if not incident.where:
        return DiagnosedIncident(**vars(incident), fixes=[], ranking_without=None)
    fixes = [where_hint(incident.where)]
    if incident.user is not None:
        fixes.append(f"{option_hint('user', scan.column('user') or '')} --per-user mean")
    return DiagnosedIncident(**vars(incident), fixes=fixes, ranking_without=_ranking(scan, without=[incident]))


def _ranking(scan: Scan, without: Sequence[Incident]) -> list[RankedArm]:
    """Rank the arms from the best down, without these incidents. An arm with no rows left is not ranked."""
    log, lower = scan.activity.log, scan.activity.reading.options.lower_is_better
    sizes, totals = scan.without(without) if without else (log.counts, log.counts * log.means)
    means = np.where(sizes == log.counts, log.means, totals / np.maximum(sizes, 1))
    order = [arm for arm in np.lexsort((-sizes, means if lower else -means)) if sizes[arm]]
    return [RankedArm(log.names[arm], int(sizes[arm]), float(means[arm])) for arm in order[:MAX_RANKED]]
