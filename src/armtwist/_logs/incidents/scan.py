"""Runs each check for incidents that a log's columns allow, and notes what is missing from the log."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..._base.arrays import Floats
from ..._base.errors import listing
from ..log import Log
from ..reading import Reading, user_sql
from ..schema import option_hint
from ..table import as_text
from ..times import Times, iso, span_in_words
from .activity import MAX_SEARCHED_ARMS, Activity, Incident, ScanTimeline
from .shifts import FEWEST_PERIODS, MAX_SHIFTS, Shift, find_shifts
from .split import SPLIT_ERROR_RATE, ArmShare, Split, SplitTest, intended_shares, mismatched_periods, split_p_value
from .users import MAX_USERS, heavy_users

# An arm with no reward at all is suspect if the others' rate would have given it this many.
_MISSED = 20


@dataclass
class Scan:
    """What the checks found in a log. It can be queried for as long as the log's database is open."""

    activity: Activity
    incidents: list[Incident] = field(default_factory=list)
    timeline: ScanTimeline | None = None
    #: For each check that could not be made, the reason and the fix.
    not_checked: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    split: SplitTest | None = None

    def column(self, option: Literal["time", "user"]) -> str | None:
        """The name of the column that served for --time or --user."""
        position = self.activity.time if option == "time" else self.activity.user
        return None if position is None else self.activity.reading.table.header[position]

    def without(self, incidents: Sequence[Incident]) -> tuple[Floats, Floats]:
        """Each arm's number of rewards and their sum, outside these incidents."""
        return self.activity.totals(outside(incidents))[:2]


def find_incidents(reading: Reading, split: Split | None = None) -> Scan:
    """Look for heavy users, for drops and surges, and for a mismatch with the intended `split`."""
    shares = None if split is None else intended_shares(split, reading.log.names)
    scan = Scan(Activity(reading))
    for option in ("time", "user"):
        if (name := scan.column(option)) and getattr(reading.options, option) is None:
            scan.notes.append(f"The column {name!r} was taken for --{option}.")
    users = _check_users(scan)
    scan.incidents = [*_check_rates(scan, users), *users, *_check_split(scan, shares)]
    scan.notes += [*_unpaid_arms(reading.log), *_longest_gap(scan.timeline)]
    return scan


def _check_users(scan: Scan) -> list[Incident]:
    activity = scan.activity
    if activity.user is None:
        fix = "They need a log with a row for each event."
        if activity.log.has_events:
            fix = "Name the column of users with --user."
        scan.not_checked["heavy_user"] = f"Heavy users were not looked for. {fix}"
        return []
    if (users := heavy_users(activity)) is None:
        scan.not_checked["heavy_user"] = (
            f"Heavy users were not looked for, as the column {scan.column('user')!r} has too few different "
            "values. Name the column of users with --user."
        )
        return []
    if len(users) == MAX_USERS:
        scan.notes.append(f"Only the {MAX_USERS} heaviest users are listed.")
    return users


def _check_rates(scan: Scan, users: Sequence[Incident]) -> list[Incident]:
    """Find drops and surges. Heavy users are left out, so that a bot's clicks are not reported again as a surge."""
    activity = scan.activity
    scan.timeline = ScanTimeline.of(activity)
    timeline = ScanTimeline.of(activity, outside(users)) if users else scan.timeline
    if timeline is None or len(timeline.starts) < FEWEST_PERIODS:
        fix = activity.unread or "Name the column of times with --time."
        fix = fix if activity.time is None else f"The log has fewer than {FEWEST_PERIODS} different times."
        scan.not_checked |= dict.fromkeys(("drop", "surge"), f"Drops and surges were not looked for. {fix}")
        return []
    if untimed := activity.totals("time ISNULL")[0].sum():
        scan.notes.append(f"Rewards with no time were not searched for drops or surges: {untimed:,.0f} of them.")
    if len(activity.log.names) > MAX_SEARCHED_ARMS:
        scan.notes.append(
            f"The {MAX_SEARCHED_ARMS} arms with most data were searched one by one, and the rest with all."
        )
    if len(shifts := find_shifts(timeline, activity.scale.relative_scale)) == MAX_SHIFTS:
        scan.notes.append(f"The search for drops and surges stopped at {MAX_SHIFTS}. There may be more.")
    return [_as_incident(scan, timeline, shift) for shift in shifts]


def _as_incident(scan: Scan, timeline: ScanTimeline, shift: Shift) -> Incident:
    activity, (start, end) = scan.activity, timeline.span(shift.first, shift.stop)
    arm = None if shift.row is None else int(timeline.arms[shift.row])
    name = None if arm is None else activity.log.names[arm]
    where, cells = _window(scan, start, end)
    if arm is not None and activity.log.shape != "wide":  # A row of a wide log can only be left out whole.
        column = activity.reading.table.header[activity.reading.schema.columns["arm"]]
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


def _window(scan: Scan, start: float, end: float) -> tuple[str, str]:
    """The condition that leaves out the rows of some time, and SQL for their cells."""
    activity, column = scan.activity, scan.column("time")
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


def _check_split(scan: Scan, intended: dict[str, float] | None) -> list[Incident]:
    activity, timeline = scan.activity, scan.timeline
    if intended is None:
        scan.not_checked["sample_ratio"] = (
            "The split of traffic was not checked. If it was meant to be fixed, as a bandit's is not, give "
            f"{option_hint('split', 'even')}, or each arm's share."
        )
        return []
    counts, shares = np.zeros(len(intended)), np.array(list(intended.values()))
    counts[: len(activity.log.names)] = rows = activity.log.counts
    if activity.user is not None:  # Users are what is split, and their repeat visits would raise false alarms.
        reading = activity.reading
        records = reading.records(reading.table.rows, f"{user_sql(activity.user)} AS who")
        users = "count(DISTINCT who) + count(*) FILTER (who ISNULL)"
        for arm, count in activity.query(f"SELECT {reading.arm_number('arm')} AS a, {users} FROM {records} GROUP BY a"):
            counts[[arm] if arm is not None else []] = count
    p_value = split_p_value(counts, shares)
    arms = [ArmShare(name, share, int(count)) for (name, share), count in zip(intended.items(), counts, strict=True)]
    scan.split = SplitTest("rows" if activity.user is None else "users", p_value, arms)
    if p_value >= SPLIT_ERROR_RATE:
        return []
    whole = timeline and len(timeline.arms) == len(shares) and len(timeline.starts) >= FEWEST_PERIODS
    if timeline and whole and (periods := mismatched_periods(timeline, shares)):
        start, end = timeline.span(*periods)
        where, cells = _window(scan, start, end)
        size = int(activity.totals(cells)[0].sum())
        return [Incident("sample_ratio", size, start=start, end=end, p_value=p_value, where=where, cells=cells)]
    return [Incident("sample_ratio", int(rows.sum()), p_value=p_value)]


def outside(incidents: Sequence[Incident]) -> str:
    """SQL for the cells that are in none of these incidents."""
    return " AND ".join(["true", *(f"NOT ({incident.cells})" for incident in incidents)])


def _unpaid_arms(log: Log) -> list[str]:
    """A note on arms whose every reward is 0, since a tracker that never worked shows no drop."""
    paying = log.means != 0
    if log.histograms is None or not paying.any():
        return []
    rate = np.median(
        [1 - counts[values == 0].sum() / counts.sum() for values, counts in log.histograms if values.any()]
    )
    silent = [repr(log.names[arm]) for arm in np.flatnonzero(~paying & (log.sds == 0) & (log.counts * rate > _MISSED))]
    note = f"Every reward of {listing(silent, most=5)} is 0. Check that its rewards are tracked at all."
    return [note] if silent else []


def _longest_gap(timeline: ScanTimeline | None) -> list[str]:
    """A note on a long time with no rows, since rows that were never logged lower no rate."""
    if timeline is None or len(timeline.starts) < 2 * FEWEST_PERIODS:
        return []
    gaps = np.diff(timeline.starts) - timeline.width
    *_, second, longest = np.argsort(gaps)
    if gaps[longest] < 3 * (gaps[second] + timeline.width):
        return []
    start, end = timeline.starts[longest] + timeline.width, timeline.starts[longest + 1]
    return [f"The log has no rows {span_in_words(start, end)}. If the bandit was running, they were lost."]
