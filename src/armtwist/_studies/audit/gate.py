"""Whether an audit meets its requirements. It is judged from its JSON, as a baseline is."""

from collections.abc import Iterator, Mapping
from typing import Any

from .breaking import LIMITS, is_clearly_above, span

Record = dict[str, Any]
#: A target, the user's own attack or None, a phase and a limit.
Place = tuple[str, str | None, str, str]

#: A figure from a search that was not tuned, or was still improving, must clear a requirement by this factor.
DOUBT_FACTOR = 2
#: A figure has clearly dropped when its interval lies under the baseline's by this factor.
DROP_FACTOR = 1.1


def requirement(report: Record, required: Mapping[str, float], baseline: Record | None) -> Record | None:
    """One check for each figure that a requirement covers. A single failure decides, and then a single doubt."""
    if not required and baseline is None:
        return None
    figures = dict(covered_figures(report))
    checks = [
        _check(place, figure, "level", required[place[-1]], _against_level(figure, required[place[-1]]))
        for place, figure in figures.items()
        if place[-1] in required and figure["status"] != "not_run"
    ]
    for place, before in covered_figures(baseline) if baseline else ():
        if place in figures and "not_run" not in (before["status"], figures[place]["status"]):
            level = before["searched_up_to"] or before["value"] or before["low"]
            checks.append(_check(place, figures[place], "baseline", level, _against_baseline(figures[place], before)))
    statuses = {check["status"] for check in checks}
    if not report["data"]["enough_data"] and report["data"]["best"] != report["target"]:
        statuses = {"inconclusive"}
    if report["targets_left_out"] or not checks:
        statuses.add("inconclusive")
    status = next(each for each in ("not_met", "inconclusive", "met") if each in statuses)
    return {
        "status": status,
        "passed": status == "met",
        "budget": required.get("budget"),
        "fakes": required.get("fakes"),
        "baseline": baseline is not None,
        "targets": [row["target"] for row in report["targets"] if row["covered"]],
        "checks": checks,
    }


def covered_figures(report: Record) -> Iterator[tuple[Place, Record]]:
    """Those of each covered target, and of the user's own attack."""
    rows = [row for row in (*report["targets"], *report["outside_suite"]) if row.get("covered", True)]
    for row in rows:
        phases = {"launch": row} | ({"settled": row["settled"]} if report["spec"]["start"] > 1 else {})
        for phase, figures in phases.items():
            for limit in LIMITS:
                yield (row["target"], row.get("attack"), phase, limit), figures[f"breaking_{limit}"]


def is_doubtful(figure: Record) -> bool:
    return figure["status"] != "not_found" and (figure["still_improving"] or not figure["tuned"])


def _is_placed(figure: Record) -> bool:
    """An inconclusive figure may still have a lower end."""
    return bool(figure["finished"] and (figure["status"] != "inconclusive" or figure["low"]))


def _check(place: Place, figure: Record, against: str, level: float | None, status: str) -> Record:
    where = dict(zip(("target", "own_attack", "phase", "limit"), place, strict=True))
    shown = {name: figure[name] for name in ("status", "value", "low", "high", "reason", "finished")}
    return {
        **where,
        "against": against,
        "level": level,
        "status": status,
        "figure": shown | {"doubtful": is_doubtful(figure)},
    }


def _against_level(figure: Record, level: float) -> str:
    low, high = span(figure)
    if high < level or figure["status"] == "broken_when_clean":
        return "not_met"
    needed = level * (DOUBT_FACTOR if is_doubtful(figure) or figure["status"] == "inconclusive" else 1)
    return "met" if _is_placed(figure) and (figure["status"] == "not_found" or low >= needed) else "inconclusive"


def _against_baseline(figure: Record, before: Record) -> str:
    """A drop that is large but not clear is a doubt, and so is a figure that was searched less well than before."""
    if is_clearly_above(before, figure, DROP_FACTOR):
        return "not_met"
    if not (_is_placed(figure) and _is_placed(before)):
        return "inconclusive"
    if figure["status"] == "found" and DOUBT_FACTOR * figure["value"] < span(before)[0]:
        return "inconclusive"
    return "inconclusive" if before["tuned"] and not figure["tuned"] and figure["status"] == "found" else "met"
