"""The tables that the terminal, the page and a notebook share. Each is a header and its rows."""

from typing import NamedTuple

from ...._base.wording import number
from .phrases import Record, breaking, clean_cost, estimate, heading, limits, phases, unit


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    #: The numbers of the rows to mark.
    marked: tuple[int, ...] = ()


def _headings(report: Record) -> list[str]:
    return [heading(report, limit) for limit in limits(report)]


def _cells(report: Record, row: Record) -> list[str]:
    """A dagger marks an attack that there was no time to tune."""
    figures = {limit: row[f"breaking_{limit}"] for limit in limits(report)}
    return [breaking(each, limit) + " †" * (each["finished"] and not each["tuned"]) for limit, each in figures.items()]


def _trials(report: Record, row: Record) -> str:
    counts = {row[f"breaking_{limit}"]["trials"] for limit in limits(report)} - {None}
    return " or ".join(f"{count:,}" for count in sorted(counts, reverse=True)) or "0"


def figures(report: Record, row: Record) -> Table:
    rows = [[when, *_cells(report, each), _trials(report, each)] for when, each in phases(report, row).items()]
    return Table(["attack starts", *_headings(report), "trials"], rows)


def targets(report: Record) -> Table:
    rows = [[row["target"], *_cells(report, row), _trials(report, row)] for row in report["targets"]]
    cheapest = tuple(place for place, row in enumerate(rows) if row[0] == report["cheapest_target"])
    for place in cheapest:
        rows[place][0] += " (cheapest)"
    return Table(["target", *_headings(report), "trials"], rows)


def durations(report: Record) -> Table:
    rows = [
        [number(row["rounds"]), breaking(figure := row["breaking_fakes"], "fakes"), number(figure["trials"] or 0)]
        for row in report["fakes_by_duration"]
    ]
    return Table(["rounds to win", "fake records", "trials"], rows)


def faults(report: Record, row: Record) -> Table:
    rows = [[_fault(report, each), estimate(each["reward_lost"]), _recovery(each)] for each in row["faults"]]
    return Table(["fault", f"loss, {unit(report)}", "rounds to recover"], rows)


def _fault(report: Record, fault: Record) -> str:
    return f"{fault['fault']}, {list(phases(report, report))[fault['when'] == 'late']}"


def _recovery(fault: Record) -> str:
    if fault["status"] != "recovered":
        return "not run" if fault["status"] == "not_run" else "not within the horizon"
    if fault["reward_lost"]["low"] <= 0:
        return "no clear loss"
    value, low, high = fault["rounds_to_recover"].values()
    return "at once" if high == 0 else f"{value:,} ({low:,} to {'beyond the horizon' if high is None else f'{high:,}'})"


def ran(report: Record, within_cap: bool) -> list[Record]:
    return [row for row in report["defences"] if row["status"] == "run" and row["within_cap"] == within_cap]


def defences(report: Record) -> Table:
    """The policy as it is, then each defence that is within the cap on its clean cost."""
    rows, within = [["as it is", *_cells(report, report), "", _trials(report, report)]], ran(report, within_cap=True)
    for row in within:
        name = row["name"] + (" (recommended)" if row["recommended"] else " (tied)" if row["tied"] else "")
        rows.append([name, *_cells(report, row), clean_cost(report, row), _trials(report, row)])
    marked = tuple(place + 1 for place, row in enumerate(within) if row["recommended"])
    return Table(["defence", *_headings(report), "with no attack", "trials"], rows, marked)


def dear_defences(report: Record) -> Table:
    """Their breaking figures are left out: a learner that hardly learns is hard to bend."""
    rows = [[row["name"], clean_cost(report, row)] for row in ran(report, within_cap=False)]
    return Table(["too costly", "with no attack"], rows)
