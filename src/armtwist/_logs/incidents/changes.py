"""Describes each change in the rates as an incident, with the options that deal with it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..._base.arrays import Floats
from ..._base.errors import BadInput
from ..._base.wording import number
from ..scale import Scale
from ..schema import where_hint
from ..table import as_text
from ..timeline import DAY, HOUR
from ..times import Times, in_words, iso, looks_like_date
from .activity import Activity, ScanTimeline
from .baseline import ALL
from .incident import LEAVE_OUT, Incident, Kind, p_in_words
from .shifts import DEAD, Shift


def as_incident(activity: Activity, timeline: ScanTimeline, shift: Shift) -> Incident:
    assert shift.expected is not None and activity.time is not None
    rows, periods, (first, stop) = shift.rows, shift.periods, shift.ends
    (start, end), size = timeline.span(first, stop), max(timeline.sizes[rows, periods].sum(), 1)
    arm = None if shift.row == ALL else int(timeline.arms[shift.row])
    mean = float(timeline.totals[rows, periods].sum() / size)
    expected = activity.scale.reward(float(timeline.units[rows] @ shift.expected[:, periods].sum(axis=1) / size))
    kind: Kind = "surge" if (shift.ratio > 1) == (activity.scale.sign > 0) else "drop"
    found = Incident(
        kind,
        int(size),
        f"Its {size:,.0f} rows have a mean of {number(mean, 3)}, where the usual cycle gives {number(expected, 3)} "
        f"({p_in_words(shift.p_value)}).",
        None if arm is None else activity.log.names[arm],
        start=start,
        end=end,
        is_ongoing=shift.hours is None and stop == len(timeline.starts),
        mean=mean,
        expected=expected,
        p_value=shift.p_value,
    )
    column = activity.reading.table.header[activity.time]
    if shift.shape == "drift":
        return _drift(found, shift, activity.scale, column, timeline.starts[(first + 2 * stop) // 3 - 1])
    arrived = np.exp(shift.effect) if shift.shape == "late" else None
    if arrived is None and found.is_ongoing and kind == "drop":
        arrived = _arrived_by_delays(activity, timeline, shift, arm)
    if arrived is not None:
        return _late(found, timeline, arrived, column)
    times, hours = [f"{column}<{iso(start)}", f"{column}>={iso(end)}"], None
    cells, ways = f"time >= {start} AND time < {end}", [times]
    if shift.hours is not None:
        opens = timeline.starts[shift.hours & ~np.roll(shift.hours, 1)][-1] % DAY
        length = len(np.unique(timeline.starts[shift.hours] % DAY)) * timeline.width
        hours = _clock(opens), _clock((opens + length) % DAY or DAY)
        cells += f" AND (time - {opens}) % {DAY} < {length}"
        before, after = f"{column}<{hours[0]}", f"{column}>={hours[1]}"
        # The log's own ends need no saying, and hours across midnight take two conditions.
        times = [
            each for each, is_cut in zip(times, (shift.hours[:first], shift.hours[stop:]), strict=True) if is_cut.any()
        ]
        ways = [[before, after, *times]] if opens + length <= DAY else [[before, *times], [after, *times]]
    found = leaving_out(activity, replace(found, hours=hours), ways, cells, arm)
    if not found.is_ongoing:
        return found
    doubts = ["Since it runs to the log's end, it may be rewards that have yet to arrive."] * (kind == "drop")
    if arm is not None and abs(np.log(shift.ratio)) < -np.log(2 * DEAD) and end - start >= DAY:
        recent = {"If the change is real, to keep the rows since": where_hint(f"{column}>={iso(start)}")}
        found = replace(found, trend=shift.effect, fixes=found.fixes | recent)
    return replace(found, evidence=" ".join([found.evidence, *doubts]))


def leaving_out(activity: Activity, found: Incident, ways: list[list[str]], cells: str, arm: int | None) -> Incident:
    """Give an incident its cells and conditions. They keep a row with another arm, no time, or one in all `ways`."""
    assert activity.time is not None
    table, others, cells = activity.reading.table, [], f"coalesce({cells}, false)"
    # An empty cell is neither before nor after.
    if activity.query(f"SELECT 1 FROM {activity.summed} WHERE time ISNULL LIMIT 1"):
        empty = f"NOT {Times(table, activity.time, None).filled}"
        blanks = table.query(f"SELECT DISTINCT trim({as_text(activity.time)}) FROM {table.rows} WHERE {empty}")
        others += [f"{table.header[activity.time]}={cell}" for (cell,) in sorted(blanks)]
    if arm is not None and activity.log.shape != "wide":  # A row of a wide log can only be left out whole.
        others.append(f"{table.header[activity.reading.schema.columns['arm']]}!={found.arm}")
        cells += f" AND arm = {arm}"
    conditions = [" or ".join([*way, *others]) for way in ways]
    fixes = {LEAVE_OUT: " ".join(map(where_hint, conditions))}
    return replace(found, rows=int(activity.totals(cells)[0].sum()), conditions=conditions, fixes=fixes, cells=cells)


def _clock(seconds: float) -> str:
    return f"{seconds // HOUR:02.0f}:{seconds % HOUR // 60:02.0f}"


def _drift(found: Incident, shift: Shift, scale: Scale, column: str, recent: float) -> Incident:
    assert found.start is not None and found.end is not None
    # Its hours would be false precision.
    found = replace(found, start=found.start // DAY * DAY, end=-(-found.end // DAY) * DAY)
    before = scale.sign * (found.expected or 0) - scale.low
    change = np.expm1(shift.effect[-1] - shift.effect[0]) * before / max(abs(found.expected or 0), 1e-300)
    way = "rose" if found.kind == "surge" else "fell"
    whose = "All arms' rates" if found.arm is None else "Against the other arms, its rate"
    evidence = f"{whose} {way} smoothly, by about {abs(change):.0%} ({p_in_words(shift.p_value)})."
    if found.arm is None:
        return replace(found, kind="drift", evidence=evidence)
    fixes = {"To audit a bandit that holds only the recent rows": where_hint(f"{column}>={iso(recent // DAY * DAY)}")}
    return replace(found, kind="drift", evidence=evidence, fixes=fixes, trend=shift.effect)


def _late(found: Incident, timeline: ScanTimeline, arrived: Floats, column: str) -> Incident:
    """`arrived` has the share of each period's rewards that the log holds."""
    assert found.start is not None and found.end is not None
    ages = timeline.starts[-1] - timeline.starts
    batch = max(timeline.width, DAY if found.end - found.start > DAY / 2 else min(HOUR, found.end - found.start))
    batches, places = np.unique(ages // batch, return_inverse=True)
    most = max(int(0.7 * ages[0] / batch), 1)  # Some of the log must be left, to fit today's rates to.
    shares = np.interp(np.arange(most), batches, np.bincount(places, arrived) / np.bincount(places))
    percents = np.maximum.accumulate(np.round(100 * np.append(shares[0], shares[1:][shares[1:] < 0.98])))
    lag = ",".join(f"{each / 100:g}" for each in np.diff(percents, prepend=0, append=100))
    unit, name = next(each for each in ((DAY, "d"), (HOUR, "h"), (60, "m")) if batch % each[0] == 0)
    options = f"--lag {lag} --batch {batch / unit:g}{name}"
    evidence = f"{found.evidence} That fits rewards which are still on their way."
    fixes = {"To allow for it in an audit or a run": options}
    if found.arm is not None:
        evidence += f" This arm's delays are those of {options}, but that option holds for all arms."
        earlier = where_hint(f"{column}<{iso(found.start)}")
        fixes = {f"To compare the arms on the visits before {in_words(found.start)}": earlier}
    return replace(found, kind="late", evidence=evidence, fixes=fixes, cells=f"coalesce(time >= {found.start}, false)")


def _arrived_by_delays(activity: Activity, timeline: ScanTimeline, shift: Shift, arm: int | None) -> Floats | None:
    """Each period's share of rewards in, if a column says when each reward came and its delays explain a drop."""
    reading, table = activity.reading, activity.reading.table
    if activity.time is None or activity.log.shape != "events":
        return None
    reward, order = reading.number(reading.schema.columns["reward"]), reading.options.date_order
    paid = table.query(f"SELECT COLUMNS(*)::VARCHAR FROM {table.rows} WHERE {reward} <> 0 LIMIT 1")
    for column, cell in enumerate(paid[0] if paid else ()):
        if column == activity.time or not looks_like_date(cell or ""):
            continue
        with suppress(BadInput):
            came, visit = Times(table, column, order), Times(table, activity.time, order)
            records = reading.records(table.rows, f"{came.seconds()} - {visit.seconds()} AS delay")
            own = "true" if arm is None else f"{reading.arm_number('arm')} = {arm}"
            points = ((np.arange(100) + 0.5) / 100).tolist()
            [(delays,)] = table.query(f"SELECT quantile_cont(delay, {points}) FROM {records} WHERE mean <> 0 AND {own}")
            arrived = np.searchsorted(delays or [0], timeline.starts[-1] - timeline.starts + timeline.width / 2) / 100
            if (
                not table.has(f"{reward} = 0 AND {came.filled}")
                and arrived[shift.periods].mean() < 1.5 * shift.ratio + 0.05
            ):
                return arrived
    return None
