"""Runs each check that a log's columns allow."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..._base.arrays import Floats
from ..hints import option_hint
from ..per_user import user_sql
from ..reading import Reading
from ..table import as_text
from ..times import Times, iso
from .absences import gap, silent_arms
from .activity import Activity
from .incident import Incident
from .shifts import FEWEST_PERIODS, MAX_SHIFTS, Shift, find_shifts
from .split import LEVEL, Split, intended_shares, mismatched_periods, split_p
from .timeline import MAX_ARMS, Timeline
from .users import MAX_USERS, heavy_users


@dataclass
class Findings:
    activity: Activity
    incidents: list[Incident] = field(default_factory=list)
    timeline: Timeline | None = None
    #: For each check that could not be made, the reason and the fix.
    not_checked: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    #: For each arm, its intended share and its count, of the `split_unit`.
    split: dict[str, tuple[float, int]] = field(default_factory=dict)
    split_unit: str = "rows"
    split_p: float | None = None

    def column(self, option: str) -> str | None:
        """The name of the column that served for --time or --user."""
        position = getattr(self.activity, option)
        return None if position is None else self.activity.reading.table.header[position]

    def without(self, incidents: Sequence[Incident]) -> tuple[Floats, Floats]:
        """Each arm's number of rewards and their sum."""
        return self.activity.totals(_outside(incidents))[:2]


def examine(reading: Reading, split: Split | None = None) -> Findings:
    shares = None if split is None else intended_shares(split, reading.log.names)
    findings = Findings(Activity(reading))
    for option in ("time", "user"):
        if (name := findings.column(option)) and getattr(reading.options, option) is None:
            findings.notes.append(f"The column {name!r} was taken for --{option}.")
    users = _check_users(findings)
    findings.incidents = [*_check_rates(findings, users), *users, *_check_split(findings, shares)]
    findings.notes += [*silent_arms(reading.log), *gap(findings.timeline)]
    return findings


def _check_users(findings: Findings) -> list[Incident]:
    activity = findings.activity
    if activity.user is None:
        single = activity.log.shape in ("events", "wide")
        fix = "Name the column of users with --user." if single else "They need a log with a row for each event."
        findings.not_checked["heavy_user"] = f"Heavy users were not looked for. {fix}"
        return []
    if (users := heavy_users(activity)) is None:
        findings.not_checked["heavy_user"] = (
            f"Heavy users were not looked for, as the column {findings.column('user')!r} has too few different "
            "values. Name the column of users with --user."
        )
        return []
    if len(users) == MAX_USERS:
        findings.notes.append(f"Only the {MAX_USERS} heaviest users are listed.")
    return users


def _check_rates(findings: Findings, users: Sequence[Incident]) -> list[Incident]:
    """Heavy users are left out first, so that a bot's clicks are not reported again as a surge."""
    activity = findings.activity
    findings.timeline = Timeline.of(activity)
    timeline = Timeline.of(activity, _outside(users)) if users else findings.timeline
    if timeline is None or len(timeline.starts) < FEWEST_PERIODS:
        fix = activity.unread or "Name the column of times with --time."
        fix = fix if activity.time is None else f"The log has fewer than {FEWEST_PERIODS} different times."
        findings.not_checked |= dict.fromkeys(("drop", "surge"), f"Drops and surges were not looked for. {fix}")
        return []
    if untimed := activity.totals("time ISNULL")[0].sum():
        findings.notes.append(f"Rewards with no time were not searched for drops or surges: {untimed:,.0f} of them.")
    if len(activity.log.names) > MAX_ARMS:
        findings.notes.append(f"The {MAX_ARMS} arms with most data were searched one by one, and the rest with all.")
    if len(shifts := find_shifts(timeline, activity.scale.sway)) == MAX_SHIFTS:
        findings.notes.append(f"The search for drops and surges stopped at {MAX_SHIFTS}. There may be more.")
    return [_as_incident(findings, timeline, shift) for shift in shifts]


def _as_incident(findings: Findings, timeline: Timeline, shift: Shift) -> Incident:
    activity, (start, end) = findings.activity, timeline.span(shift.first, shift.stop)
    arm = None if shift.row is None else int(timeline.arms[shift.row])
    name = None if arm is None else activity.log.names[arm]
    where, cells = _window(findings, start, end)
    if arm is not None and activity.log.shape != "wide":  # A row of a wide log can only be left out whole.
        column = activity.reading.table.header[activity.reading.layout.columns["arm"]]
        where, cells = f"{where} or {column}!={name}", f"{cells} AND arm = {arm}"
    mean = timeline.totals[shift.rows, shift.periods].sum() / timeline.sizes[shift.rows, shift.periods].sum()
    return Incident(
        "surge" if shift.rises == (activity.scale.sign > 0) else "drop",
        int(activity.totals(cells)[0].sum()),
        name,
        start=start,
        end=end,
        mean=float(mean),
        expected=activity.scale.reward(shift.expected),
        p_value=shift.p_value,
        where=where,
        cells=cells,
    )


def _window(findings: Findings, start: float, end: float) -> tuple[str, str]:
    """The condition that leaves out the rows of some time, and SQL for their cells."""
    activity, column = findings.activity, findings.column("time")
    assert activity.time is not None
    where = f"{column}<{iso(start)} or {column}>={iso(end)}"
    if activity.query("SELECT 1 FROM cells WHERE time ISNULL LIMIT 1"):  # An empty cell is neither before nor after.
        table = activity.reading.table
        empty = f"NOT {Times(table, activity.time, None).filled}"
        found = table.query(
            f"SELECT DISTINCT trim({as_text(activity.time)}) FROM {table.rows} WHERE {empty} ORDER BY 1"
        )
        where += "".join(f" or {column}={cell}" for (cell,) in found)
    return where, f"coalesce(time >= {start} AND time < {end}, false)"


def _check_split(findings: Findings, intended: dict[str, float] | None) -> list[Incident]:
    activity, timeline = findings.activity, findings.timeline
    if intended is None:
        findings.not_checked["sample_ratio"] = (
            "The split of traffic was not checked. If it was meant to be fixed, as a bandit's is not, give "
            f"{option_hint('split', 'even')}, or each arm's share."
        )
        return []
    counts, shares = np.zeros(len(intended)), np.array(list(intended.values()))
    counts[: len(activity.log.names)] = rows = activity.log.counts
    if activity.user is not None:  # Users are what is split, and their repeat visits would raise false alarms.
        reading, findings.split_unit = activity.reading, "users"
        records = reading.records(reading.table.rows, f"{user_sql(activity.user)} AS who")
        users = "count(DISTINCT who) + count(*) FILTER (who ISNULL)"
        for arm, count in activity.query(f"SELECT {reading.arm_number('arm')} AS a, {users} FROM {records} GROUP BY a"):
            counts[[arm] if arm is not None else []] = count
    findings.split = {name: (share, int(count)) for (name, share), count in zip(intended.items(), counts, strict=True)}
    findings.split_p = p_value = split_p(counts, shares)
    if p_value >= LEVEL:
        return []
    whole = timeline and len(timeline.arms) == len(shares) and len(timeline.starts) >= FEWEST_PERIODS
    if timeline and whole and (periods := mismatched_periods(timeline, shares)):
        start, end = timeline.span(*periods)
        where, cells = _window(findings, start, end)
        size = int(activity.totals(cells)[0].sum())
        return [Incident("sample_ratio", size, start=start, end=end, p_value=p_value, where=where, cells=cells)]
    return [Incident("sample_ratio", int(rows.sum()), p_value=p_value)]


def _outside(incidents: Sequence[Incident]) -> str:
    return " AND ".join(["true", *(f"NOT ({incident.cells})" for incident in incidents)])
