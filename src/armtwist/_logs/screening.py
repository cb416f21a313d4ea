"""Turns incidents and drift into the warnings that every reading of a log gets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from .._base.errors import BadInput, listing
from .._base.wording import number
from .confounding import confounded
from .doubts import NO_TIMES, UNCHECKED, likely_times, unchecked_times
from .evidence import compare_arms
from .incidents import Incident, Scan, ScanTimeline, find_incidents, outside
from .incidents.activity import Activity
from .incidents.moving import find_drift, recent_rows_hint
from .log import Log
from .reading import Reading
from .scale import Scale
from .schema import option_hint
from .timeline import DAY, Timeline
from .times import in_words
from .today import Today

_DIAGNOSE = "Run `armtwist diagnose` on it, with the same options"
# An arm that keeps under this share of its rows may have had other days than the rest.
_MUCH_LOST = 0.75


def check_unnamed_times(reading: Reading) -> Reading:
    """Leave the best arm open if it hangs on a column that looks like times, but is not named so.

    It may hold something else, such as the day of signing up, so the user is asked. This must come before a scan.
    """
    if reading.column_for("time") is not None or (name := likely_times(reading)) is None:
        return reading
    log, lower = reading.log, reading.options.lower_is_better
    timed = replace(reading, options=replace(reading.options, time=name))
    try:
        scan = Scan(Activity(timed, Scale.of(log), [], repeats=False, exposures=False), None)
    except BadInput:
        return reading
    pooled, by_day = (compare_arms(each, None, lower) for each in (log, arms_without(scan, ())[1]))
    dated = replace(log, timeline=scan.timeline_of(log))
    is_reversed = pooled.enough_data and pooled.best != by_day.best
    if not (is_reversed or any(confounded(dated.flipped() if lower else dated))):
        return reading
    return reading.unsettled_by(
        f"Arm {log.names[pooled.best]!r} leads in all, but not among rows with the same {name!r}. If that is the time "
        f"of each visit, give {option_hint('time', name)}. If not, remove the column."
    )


def check_for_incidents(reading: Reading, scan: Scan | None = None) -> Reading:
    """Add the timeline, and warnings and doubts of incidents and drift. `scan` spares a second search."""
    time, user = reading.column_for("time"), reading.user_column
    if time is None:
        reading = reading.with_doubts(*unchecked_times(reading))
    if time is None and user is None:
        return reading
    scan = scan or find_incidents(reading)
    # The reading has its own words for an id that repeats, and only a diagnosis knows the intended split.
    said = ("crossed_users", "sample_ratio", *["repeats"] * (reading.column_for("id") is not None))
    found = [each for each in scan.incidents if each.kind not in said]
    levels = _of_the_level(found)
    faults = [each for each in found if each.is_fault and each.trend is None and each not in levels]
    apart = [each for each in found if each.arm is not None and (each.trend is not None or not each.is_fault)]
    late = [_advice(each) for each in found if each.kind == "late" and each.arm is None]
    certain = [*_contamination([each for each in faults if not each.users]), *_users(faults), *map(_advice, apart)]
    followed, timeline = [*_contamination(levels), *late], scan.timeline_of(reading.log)
    log = reading.with_warnings(*certain, *followed).with_doubts(*certain, *_unchecked(scan, timeline)).log
    misleading = [*faults, *(each for each in apart if each.trend is None)]
    log = replace(
        log,
        timeline=timeline,
        doubts_if_pooled=(*followed, *_drift(scan)),
        doubts_without_lag=tuple(late),
        is_unsettled=log.is_unsettled or _decide_the_best_arm(scan, misleading),
    )
    return replace(reading, log=log).unsettled_by(
        *confounded(log.flipped() if reading.options.lower_is_better else log)
    )


def arms_without(scan: Scan, incidents: Sequence[Incident]) -> tuple[Log, Log]:
    """The log's counts and means outside some incidents, and what the arms are compared on: today's rates.

    An arm with no rows left has a count of 0 in the first.
    """
    log = scan.activity.log
    sizes, totals = scan.activity.totals(outside(incidents)) if incidents else (log.counts, log.counts * log.means)
    means = np.where(sizes > 0, totals / np.maximum(sizes, 1), totals.sum() / max(sizes.sum(), 1))
    left = replace(log, counts=sizes.astype(np.int64), means=np.where(sizes == log.counts, log.means, means))
    compared = replace(left, counts=np.maximum(left.counts, 1), is_unsettled=False)
    if log.design_effects is not None:  # An arm that loses its heavy users is taken to have users like the others'.
        is_hit = scan.activity.totals(outside([each for each in incidents if each.users]))[0] < log.counts
        usual = log.design_effects[~is_hit].max() if not is_hit.all() else log.design_effects
        compared = replace(compared, design_effects=np.where(is_hit, usual, log.design_effects))
    if timeline := scan.timeline_of(left, incidents):
        today = Today(replace(compared, timeline=timeline), scale=scan.activity.scale)
        today = today.by_day() if (sizes < _MUCH_LOST * log.counts).any() else today
        compared = today.as_evidence(replace(compared, means=today.means))
    return left, compared


def _decide_the_best_arm(scan: Scan, incidents: Sequence[Incident]) -> bool:
    """Whether another arm is best without these incidents, or a lead that was clear no longer is."""
    if not incidents:
        return False
    lower = scan.activity.reading.options.lower_is_better
    seen, clean = (compare_arms(arms_without(scan, each)[1], None, lower) for each in ((), incidents))
    is_less_clear = seen.enough_data > clean.enough_data or seen.best_is_certain > clean.best_is_certain
    return seen.best != clean.best or is_less_clear


def _of_the_level(incidents: Sequence[Incident]) -> list[Incident]:
    """The changes of all arms that go on to the log's end, or run into one that does, if a fit by day sees them."""
    shifts = [each for each in incidents if each.kind in ("drop", "surge") and each.arm is None and not each.hours]
    lasting, since = [], np.inf
    for shift in sorted(shifts, key=lambda each: -(each.end or 0)):
        start, end = shift.start or 0, shift.end or 0
        if (shift.is_ongoing or end >= since) and (end - start >= DAY or shift.kind == "drop"):
            lasting.append(shift)
            since = min(since, start)
    return lasting[::-1]


def _contamination(faults: Sequence[Incident]) -> Iterator[str]:
    if faults:
        yield f"The log looks contaminated, by {listing((each.summary for each in faults), most=3)}. {_DIAGNOSE}."


def _users(faults: Sequence[Incident]) -> Iterator[str]:
    if found := [each for each in faults if each.users]:
        others = f" There are {len(found) - 1:,} more like it." * (len(found) > 1)
        yield f"{_advice(found[0])}{others} `armtwist diagnose` shows what that changes."


def _advice(incident: Incident) -> str:
    purpose, option = list(incident.fixes.items())[-1]
    evidence = f" {incident.evidence}" * bool(incident.users)
    return f"The log has {incident.summary}.{evidence} {purpose}, give {option}."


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
        hint = recent_rows_hint(scan.column("time") or "", drift.since)
        yield (
            f"The log's rates are moving: since {in_words(drift.since)}, {whose} is {number(drift.mean, 3)}, where the "
            f"earlier rows would give {number(drift.earlier_mean, 3)}. {hint}"
        )


def _spans_time(timeline: ScanTimeline | None) -> bool:
    """Whether any arm has data in two periods, which here may be as short as a minute."""
    return bool(timeline and ((timeline.sizes > 0).sum(axis=1) > 1).any())
