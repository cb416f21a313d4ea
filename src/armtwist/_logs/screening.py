"""Turns incidents and drift into the warnings that every reading of a log gets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Final

import numpy as np

from .._base.errors import BadInput, listing
from .._base.wording import number
from .confounding import confounded, lead_within, pooled_tests
from .doubts import NO_TIMES, UNCHECKED, likely_times, unchecked_times
from .evidence import compare_arms
from .incidents import Incident, Scan, ScanTimeline, find_incidents, outside
from .incidents.moving import find_drift, recent_rows_hint
from .log import Log
from .reading import Reading
from .schema import option_hint
from .timeline import DAY
from .times import holds_dates, in_words
from .today import Today

_DIAGNOSE = "Run `armtwist diagnose` on it, with the same options"
# An arm that keeps under this share of its rows may have had other days than the rest.
_MUCH_LOST = 0.75
_MOST_TRIED = 3
_ORDERS: Final = (None, "dmy", "mdy", "ymd")


def check_for_incidents(reading: Reading, scan: Scan | None = None) -> Reading:
    """Add the timeline, and warnings and doubts of all that may mislead. `scan` spares a second search."""
    if reading.column_for("time") is not None or reading.user_column is not None:
        scan = scan or find_incidents(reading)
        reading = _with_incidents(reading, scan)
    unchecked, by_time = list(_unchecked(reading, scan)), list(confounded(reading.in_rewards))
    by_columns = [*islice(_other_times(reading) if unchecked else (), 1), *pooled_tests(reading)]
    is_unread = scan and scan.activity.unread and holds_dates(reading.table, reading.column_for("time") or 0)
    warnings = unchecked if is_unread and not by_columns else []
    if scan:  # A diagnosis compares the arms without the faults, which may be all that sets the times apart.
        scan.left_open = by_columns + by_time * (not any(each.is_fault for each in scan.incidents))
    return reading.with_warnings(*warnings).unsettled_by(*by_time, *by_columns).with_doubts(*unchecked)


def _other_times(reading: Reading) -> Iterator[str]:
    """Say so if the best arm may hang on a column of times that was not read.

    It may hold something else, such as the day of signing up, or dates in either order. So the user is asked.
    """
    table, given = reading.table, reading.options.date_order
    for name in islice(likely_times(reading), _MOST_TRIED):
        column, scans, refusal = table.header.index(name), [], ""
        for order in [given] if given else _ORDERS:
            try:
                timed = replace(reading.options, time=name, date_order=order)
                scans.append(find_incidents(replace(reading, options=timed, known={})))
            except BadInput as error:
                refusal = refusal or str(error)
            if not refusal:
                break
        is_usual, hint = column == reading.column_for("time"), option_hint("time", name)
        if any(map(_changes_the_best_arm, scans)):
            ask = refusal if is_usual else f"If that is the time of each visit, give {hint}. {refusal or NO_TIMES}"
            yield f"The best arm depends on the times in {name!r}, which were not read. {ask}"
        elif not scans and is_usual and holds_dates(table, column):
            yield f"The best arm may depend on the times, which could not be read. {refusal}"
        elif not scans and (lead := lead_within(reading, column)):
            yield f"{lead} {refusal} {NO_TIMES}"


def _changes_the_best_arm(scan: Scan) -> bool:
    """Whether the arm that leads in all is not the best by these times, or cannot be named so."""
    reading = scan.activity.reading
    timed, lower = _with_incidents(reading, scan), reading.options.lower_is_better
    pooled, by_day = (compare_arms(each, None, lower) for each in (reading.log, arms_without(scan, ())[1]))
    is_open = timed.log.is_unsettled or any(confounded(timed.in_rewards))
    return pooled.enough_data and (is_open or pooled.best != by_day.best)


def _with_incidents(reading: Reading, scan: Scan) -> Reading:
    # The reading has its own words for an id that repeats, and only a diagnosis knows the intended split.
    said = ("crossed_users", "sample_ratio", *["repeats"] * (reading.column_for("id") is not None))
    found = [each for each in scan.incidents if each.kind not in said]
    levels = _of_the_level(found)
    faults = [each for each in found if each.is_fault and each.trend is None and each not in levels]
    apart = [each for each in found if each.arm is not None and (each.trend is not None or not each.is_fault)]
    late = [_advice(each) for each in found if each.kind == "late" and each.arm is None]
    certain = [*_contamination([each for each in faults if not each.users]), *_users(faults), *map(_advice, apart)]
    followed, timeline = [*_contamination(levels), *late], scan.timeline_of(reading.log)
    log = reading.with_warnings(*certain, *followed).with_doubts(*certain).log
    misleading = [*faults, *(each for each in apart if each.trend is None)]
    log = replace(
        log,
        timeline=timeline,
        doubts_if_pooled=(*followed, *_drift(scan)),
        doubts_without_lag=tuple(late),
        is_unsettled=log.is_unsettled or _decide_the_best_arm(scan, misleading),
    )
    return replace(reading, log=log)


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


def _unchecked(reading: Reading, scan: Scan | None) -> Iterator[str]:
    if not scan or (time := reading.column_for("time")) is None:
        yield from unchecked_times(reading)
    elif scan.activity.unread:
        yield from [f"{UNCHECKED} {scan.activity.unread} {NO_TIMES}"] * reading.has_several_rows_an_arm
    elif reading.options.time is None and not (reading.log.timeline or _spans_time(scan.timeline)):
        yield from unchecked_times(reading, tried=time)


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
