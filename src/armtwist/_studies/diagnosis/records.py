"""What was found, as JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._logs.hints import option_hint, where_hint
from ..._logs.incidents import Findings, Incident
from ..._logs.incidents.timeline import HOUR
from ..._logs.times import iso

#: A ranking lists the best arms, up to this many.
MAX_RANKED = 100


def findings_record(findings: Findings) -> dict[str, Any]:
    timeline, whole = findings.timeline, _ranking(findings, ())
    record: dict[str, Any] = {
        "columns": {"reward": findings.activity.log.unit, **{each: findings.column(each) for each in ("time", "user")}},
        "from": None,
        "to": None,
        "rewards_an_hour": None,
        "incidents": [_incident(findings, each, whole) for each in findings.incidents],
        "ranking": {"with": whole, "without": _ranking(findings, findings.incidents)},
        "split": None,
        "not_checked": [{"kind": kind, "reason": reason} for kind, reason in findings.not_checked.items()],
        "notes": findings.notes,
    }
    if timeline:
        start, end = timeline.span(0, len(timeline.starts))
        record |= {"from": iso(start), "to": iso(end)}
        if len(timeline.starts) > 1:
            record["rewards_an_hour"] = float(timeline.sizes.sum() / (end - start) * HOUR)
    if findings.split:
        arms = [{"name": name, "intended": share, "count": count} for name, (share, count) in findings.split.items()]
        record["split"] = {"unit": findings.split_unit, "p_value": findings.split_p, "arms": arms}
    return record


def _incident(findings: Findings, incident: Incident, whole: list[dict[str, Any]]) -> dict[str, Any]:
    once_each = f"{option_hint('user', findings.column('user') or '')} --per-user mean"
    return {
        "kind": incident.kind,
        "arm": incident.arm,
        "user": incident.user,
        "from": None if incident.start is None else iso(incident.start),
        "to": None if incident.end is None else iso(incident.end),
        "rows": incident.rows,
        "mean": incident.mean,
        "expected": incident.expected,
        "p_value": incident.p_value,
        "where": incident.where,
        "fixes": [where_hint(incident.where), *[once_each] * (incident.user is not None)] if incident.where else [],
        "ranking": {"with": whole, "without": _ranking(findings, [incident]) if incident.where else None},
    }


def _ranking(findings: Findings, without: Sequence[Incident]) -> list[dict[str, Any]]:
    """From the best arm down. An arm with no rows left is not in it."""
    log, lower = findings.activity.log, findings.activity.reading.options.lower_is_better
    sizes, totals = findings.without(without) if without else (log.counts, log.counts * log.means)
    means = np.where(sizes == log.counts, log.means, totals / np.maximum(sizes, 1))
    order = [arm for arm in np.lexsort((-sizes, means if lower else -means)) if sizes[arm]]
    return [{"name": log.names[arm], "count": int(sizes[arm]), "mean": float(means[arm])} for arm in order[:MAX_RANKED]]
