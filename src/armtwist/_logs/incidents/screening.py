"""Turns incidents and drift into the warnings that every reading of a log gets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._base.errors import listing
from ..._base.wording import number
from ..doubts import NO_TIMES, UNCHECKED, unchecked_times
from ..reading import Reading
from ..schema import option_hint, where_hint
from ..timeline import DAY, Timeline
from ..times import in_words, iso
from .activity import Incident, ScanTimeline
from .scan import Scan, find_incidents, outside
from .shifts import find_drift

_DIAGNOSE = "Run `armtwist diagnose` on it, with the same options"


def check_for_incidents(reading: Reading, scan: Scan | None = None) -> Reading:
    """Add the timeline, and warnings and doubts of incidents and drift. `scan` spares a second search."""
    time, user = reading.column_for("time"), reading.user_column
    if time is None:
        reading = reading.with_doubts(*unchecked_times(reading))
    if time is None and user is None:
        return reading
    scan = scan or find_incidents(reading)
    shifts = [each for each in scan.incidents if each.kind in ("drop", "surge")]
    lasting = _lasting(shifts, scan.timeline) if scan.timeline else []
    past, users = [each for each in shifts if each not in lasting], list(_heavy_users(scan))
    faults = [each for each in scan.incidents if each.user is not None or (each in past and each.arm is not None)]
    timeline = scan.activity.timeline(reading.log, sound=outside(faults))
    reading = reading.with_warnings(*_contamination(past), *_contamination(lasting), *users)
    log = reading.with_doubts(*_contamination(past), *users, *_unchecked(scan, timeline)).log
    return replace(
        reading, log=replace(log, timeline=timeline, doubts_if_pooled=(*_contamination(lasting), *_drift(scan)))
    )


def _lasting(shifts: Sequence[Incident], timeline: ScanTimeline) -> list[Incident]:
    """The drops and surges that go on to the log's end, or run into one that does, if a fit by day sees them."""
    lasting, since = [], float(timeline.starts[-1] + timeline.width)
    for shift in sorted(shifts, key=lambda each: -(each.end or 0)):
        start, end = shift.start or 0, shift.end or 0
        if end >= since and (end - start >= DAY or (shift.kind == "drop" and shift.arm is None)):
            lasting.append(shift)
            since = min(since, start)
    return [each for each in shifts if each in lasting]


def _contamination(shifts: Sequence[Incident]) -> Iterator[str]:
    if shifts:
        found = (
            f"a {each.kind} in {'all arms' if each.arm is None else f'arm {each.arm!r}'} "
            f"from {in_words(each.start or 0)}"
            for each in shifts
        )
        yield f"The log looks contaminated, by {listing(found, most=3)}. {_DIAGNOSE}."


def _heavy_users(scan: Scan) -> Iterator[str]:
    if users := [each for each in scan.incidents if each.user is not None]:
        column = scan.column("user") or ""
        others = f" So are {len(users) - 1:,} more." * (len(users) > 1)
        yield (
            f"{users[0].user!r} in the column {column!r} is a heavy user, with {users[0].rows:,} of the log's "
            f"{scan.activity.log.counts.sum():,} rewards.{others} To count each user once, give "
            f"{option_hint('user', column)} --per-user mean. `armtwist diagnose` shows what that changes."
        )


def _unchecked(scan: Scan, timeline: Timeline | None) -> Iterator[str]:
    activity = scan.activity
    if activity.unread and activity.reading.has_several_rows_an_arm:
        yield f"{UNCHECKED} {activity.unread} {NO_TIMES}"
    elif (
        activity.time is not None
        and activity.reading.options.time is None
        and not (timeline or _spans_time(scan.timeline))
    ):
        yield from unchecked_times(activity.reading, tried=activity.time)


def _drift(scan: Scan) -> Iterator[str]:
    log = scan.activity.log
    if scan.timeline and (drift := find_drift(scan.timeline, log.is_binary)):
        whose = "the arms' mean" if drift.arm is None else f"the mean of arm {log.names[drift.arm]!r}"
        column, since = scan.column("time"), iso(drift.since).removesuffix("T00:00:00")
        yield (
            f"The log's rates are moving: since {in_words(drift.since)}, {whose} is {number(drift.mean, 3)}, where the "
            f"earlier rows would give {number(drift.earlier_mean, 3)}. To audit a bandit that holds only the recent "
            f"rows, give {where_hint(f'{column}>={since}')}."
        )


def _spans_time(timeline: ScanTimeline | None) -> bool:
    """Whether any arm has data in two periods, which here may be as short as a minute."""
    return bool(timeline and ((timeline.sizes > 0).sum(axis=1) > 1).any())
