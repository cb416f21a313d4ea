"""Runs each check for incidents that a log's columns allow, and notes what is missing from the log."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ..._base.errors import listing
from ..census import Census, census_of
from ..log import Log
from ..reading import Reading
from ..scale import Scale
from ..schema import option_hint
from ..timeline import Timeline
from ..times import span_in_words
from ..users import FEWEST_GUESSED
from .activity import MAX_SEARCHED_ARMS, STEP, Activity, ScanTimeline
from .changes import as_incident
from .incident import Incident, Kind, outside
from .shifts import FEWEST_PERIODS, MAX_SHIFTS, find_shifts
from .split import Split, SplitTest, check_split, crossed_users, draws_each_visit, intended_shares
from .users import MAX_USERS, heavy_users, incidents_of, may_have_repeats, rings

# An arm with no reward at all is suspect if the others' rate would have given it this many.
_MISSED = 20


@dataclass
class Scan:
    """What the checks found in a log. It can be queried for as long as the log's database is open."""

    activity: Activity
    timeline: ScanTimeline | None
    incidents: list[Incident] = field(default_factory=list)
    #: For each check that could not be made, the reason and the fix.
    not_checked: dict[Kind, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    split: SplitTest | None = None
    #: Why no arm can be named the best, even without the incidents' rows.
    left_open: list[str] = field(default_factory=list)

    def column(self, option: Literal["time", "user"]) -> str | None:
        """The name of the column that served for --time or --user."""
        position = self.activity.time if option == "time" else self.activity.user
        return None if position is None else self.activity.reading.table.header[position]

    def timeline_of(self, log: Log, without: Sequence[Incident] = ()) -> Timeline | None:
        """The timeline of a log that lacks the rows of some incidents.

        Its levels are not fitted to the faults of some arms or users, and an arm that moves by itself has its trend.
        """
        left = [each for each in self.incidents if each not in without]
        unsound = [each for each in left if each.trend is None and (each.arm or each.users or each.kind == "repeats")]
        trends = {}
        for arm in {each.arm for each in left if each.trend is not None}:
            assert self.timeline and arm
            effects = [each.trend for each in left if each.arm == arm and each.trend is not None]
            trends[log.names.index(arm)] = self.timeline.starts, np.sum(effects, axis=0)
        return self.activity.timeline(log, outside(without), outside(unsound), trends)

    def skip(self, kinds: Iterable[Kind], reason: str) -> None:
        self.not_checked |= dict.fromkeys(kinds, reason)


def find_incidents(reading: Reading, split: Split | None = None) -> Scan:
    """Look for users and copies that move an arm, for changes in the rates, and for a mismatch with `split`."""
    log, user = reading.log, reading.user_column
    shares, scale = None if split is None else intended_shares(split, log.names), Scale.of(log)
    census = None if user is None else census_of(reading)
    if census and census.users < (FEWEST_GUESSED if reading.options.user is None else 3):
        census = None
    if (repeats := may_have_repeats(reading, census)) and census:
        census = Census(reading, without_copies=True)  # Or else their users would seem to be a ring.
    heavy = heavy_users(census) if census else []
    in_rings = rings(census, heavy) if census else []
    by_user = bool(shares and census and log.shape == "events" and not draws_each_visit(census))
    suspects = [*heavy[:MAX_USERS], *(each for ring in in_rings for each in ring)]
    activity = Activity(reading, scale, suspects, repeats, by_user)
    scan = Scan(activity, ScanTimeline.of(activity))
    for option in ("time", "user"):
        if (name := scan.column(option)) and getattr(reading.options, option) is None:
            scan.notes.append(f"The column {name!r} was taken for --{option}.")
    if len(heavy) > MAX_USERS:
        scan.notes.append(f"Only the {MAX_USERS} heaviest users are listed.")
    if not census:
        _skip_users(scan)
    users = list(incidents_of(activity, heavy[:MAX_USERS], in_rings))
    scan.incidents = [*_check_rates(scan, users), *users, *_check_assignment(scan, shares, census, by_user)]
    scan.notes += [*_unpaid_arms(log), *_longest_gap(scan.timeline)]
    return scan


def _skip_users(scan: Scan) -> None:
    fix = "Name the column of users with --user."
    if not scan.activity.log.has_events:
        fix = "They need a log with a row for each event."
    elif scan.activity.user is not None:
        fix = f"The column {scan.column('user')!r} has too few different values. {fix}"
    if scan.activity.log.has_events and scan.activity.reading.column_for("id") is not None:
        scan.skip(("heavy_user", "ring"), f"Heavy users and rings were not looked for. {fix}")
    else:
        scan.skip(("heavy_user", "ring", "repeats"), f"Heavy users, rings and repeats were not looked for. {fix}")


def _check_rates(scan: Scan, users: Sequence[Incident]) -> list[Incident]:
    """Find the changes. Users and copies are left out, so that a bot's clicks are not reported again as a surge."""
    activity, scale = scan.activity, scan.activity.scale
    timeline = ScanTimeline.of(activity, outside(users)) if users else scan.timeline
    if timeline is None or len(timeline.starts) < FEWEST_PERIODS:
        fix = activity.unread or "Name the column of times with --time."
        if timeline and timeline.width == STEP and len(timeline.starts) > 1:
            fix = f"The log covers {len(timeline.starts)} minutes, which is too short."
        elif activity.time is not None:
            fix = f"The log has fewer than {FEWEST_PERIODS} different days or minutes."
        scan.skip(("drop", "surge", "drift", "late"), f"Changes in the rates were not looked for. {fix}")
        return []
    if untimed := activity.totals("time ISNULL")[0].sum():
        scan.notes.append(f"Rewards with no time were not searched for changes: {untimed:,.0f} of them.")
    if len(activity.log.names) > MAX_SEARCHED_ARMS:
        scan.notes.append(
            f"The {MAX_SEARCHED_ARMS} arms with most data were searched one by one, and the rest with all."
        )
    found, more_is_better = [], (scale.sign > 0) != activity.reading.options.lower_is_better
    for place, part in enumerate(timeline.in_parts(activity.log, scale)):
        shifts = find_shifts(part, scale.relative_scale, scale.counts_up and not place, more_is_better)
        if place:  # A period with no payment says nothing of the amounts.
            shifts = [shift.halfway_to(part.sizes[shift.rows].sum(axis=0) > 0) for shift in shifts]
        if sum(shift.is_fault for shift in shifts) == MAX_SHIFTS:
            scan.notes.append(f"The search for drops and surges stopped at {MAX_SHIFTS}. There may be more.")
        found += [as_incident(activity, replace(part, sizes=timeline.sizes), shift) for shift in shifts]
    return found


def _check_assignment(
    scan: Scan, intended: dict[str, float] | None, census: Census | None, by_user: bool
) -> list[Incident]:
    crossed = crossed_users(scan.activity, census) if census and by_user else []
    if census and census.crossed > census.users / 1000 and not crossed and scan.activity.log.shape == "events":
        how = ", as if each visit were assigned afresh" * draws_each_visit(census)
        scan.notes.append(f"{census.crossed:,} of the {census.users:,} users saw several arms{how}.")
    if intended is None:
        reason = (
            "The split of traffic was not checked. If it was meant to be fixed, as a bandit's is not, give "
            f"{option_hint('split', 'even')}, or each arm's share."
        )
        scan.skip(("crossed_users", "sample_ratio"), reason)
        return []
    if not census:
        scan.skip(["crossed_users"], scan.not_checked["heavy_user"])
    scan.split, mismatches = check_split(scan.activity, intended, "users" if by_user else "rows")
    return [*crossed, *mismatches]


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
