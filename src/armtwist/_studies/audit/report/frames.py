"""An audit as tidy tables."""

from collections.abc import Callable, Iterator
from functools import partial

from ..breaking import LIMITS
from .phrases import Record

_OF_FIGURE = ("status", "value", "low", "high", "trials", "attack", "reward_lost", "tuned")


def tidy_tables(report: Record) -> dict[str, Callable[[], Iterator[Record]]]:
    makers = (
        _figures,
        _defences,
        _frontier,
        _durations,
        _faults,
        _curves,
        _arms,
        *[_segments] * bool(report["contexts"]),
    )
    return {maker.__name__.removeprefix("_"): partial(maker, report) for maker in makers}


def _each_figure(report: Record, row: Record) -> Iterator[tuple[Record, Record]]:
    late = {"settled": row["settled"]} if row["settled"] and report["spec"]["start"] > 1 else {}
    for phase, figures in ({"today" if report["spec"]["warm_start"] else "launch": row} | late).items():
        yield from (({"phase": phase, "limit": limit}, figures[f"breaking_{limit}"]) for limit in LIMITS)


def _columns(figure: Record) -> Record:
    return {name: figure[name] for name in _OF_FIGURE}


def _spread(name: str, estimate: Record | None) -> Record:
    return {f"{name}_{part}": value for part, value in (estimate or {}).items()}


def _figures(report: Record) -> Iterator[Record]:
    for row in (*report["targets"], *report["outside_suite"]):
        for place, figure in _each_figure(report, row):
            yield {"target": row["target"], "own_attack": "attack" in row, **place, **_columns(figure)}


def _defences(report: Record) -> Iterator[Record]:
    for row in (row for row in report["defences"] if row["status"] == "run"):
        described = {"defence": row["name"]} | {
            name: row[name] for name in ("how_to_set", "recommended", "tied", "within_cap")
        }
        for place, figure in _each_figure(report, row):
            yield {**described, **_spread("clean_loss", row["clean_loss"]), **place, **_columns(figure)}


def _frontier(report: Record) -> Iterator[Record]:
    return ({"defence": row["name"], **point} for row in report["defences"] for point in row.get("frontier", ()))


def _durations(report: Record) -> Iterator[Record]:
    return ({"rounds": row["rounds"], **_columns(row["breaking_fakes"])} for row in report["fakes_by_duration"])


def _faults(report: Record) -> Iterator[Record]:
    for fault in report["faults"]:
        described = {name: fault[name] for name in ("fault", "when", "start", "stop", "status")}
        yield (
            described
            | _spread("reward_lost", fault["reward_lost"])
            | _spread("rounds_to_recover", fault["rounds_to_recover"])
        )


def _curves(report: Record) -> Iterator[Record]:
    for place, figure in _each_figure(report, report):
        for curve in figure["curves"]:
            described = place | {name: curve[name] for name in ("attack", "fresh_seeds", "trials")}
            for level, broken, share in zip(curve["levels"], curve["broken"], curve["target_share"], strict=True):
                yield described | {"level": level, "broken": broken, "target_share": share}


def _segments(report: Record) -> Iterator[Record]:
    for row in report["contexts"]["segments"]:
        for run, shares in row.get("shares", {}).items():
            budget = {"clean": 0, "at_breaking_budget": row["breaking_budget"]["value"]}.get(run)
            figures = {key: value for name, each in shares.items() for key, value in _spread(name, each).items()}
            yield {name: row[name] for name in ("phase", "condition", "share_of_rounds")} | {"budget": budget} | figures


def _arms(report: Record) -> Iterator[Record]:
    return iter(report["data"]["arms"])
