"""Finds the users who move an arm's mean, one by one or as a ring of small accounts, and rows that are copies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..._base.arrays import Floats
from ..._base.wording import number
from ..census import FREQUENT, LEVELS, Census
from ..reading import Reading
from ..schema import option_hint, where_hint
from ..table import literal
from ..times import Times
from .activity import STEP, Activity
from .baseline import deviance_of
from .incident import LEAVE_OUT, Incident, Kind

MAX_USERS = 100
# A frequent user also has this many times the median user's rows.
_TIMES_MEDIAN = 5
# A frequent user is heavy who has this many rows and most of an arm's, whatever the rewards.
_MANY = 50
# Or who moves an arm's mean by so many standard errors: with this share of it, or by rewards this unlike other users'.
_STANDARD_ERRORS, _SHARE_OF_ARM, _DEVIANCE = 2, 0.2, 25
# Under this share of the usual rate is unlike them however they vary, since many such bots would pass for variety.
_IDLE = 0.05
# Or by rewards that no difference among people explains: rates that vary by half are allowed for, or more if they do.
_EXTREME_DEVIANCE, _VARIANCE_AMONG_PEOPLE = 60, 0.25
# An account is suspect if its rewards have at most one of these probabilities. A ring has so many times too many.
_UNLIKELY, _TOO_MANY = (1e-2, 1e-3, 1e-4, 1e-6), 4
_FEWEST_COPIES = 10


def heavy_users(census: Census) -> list[int]:
    """The hashes of the heavy users, with most rows first."""
    median = int(np.searchsorted(np.cumsum(census.users_by_rows), census.users / 2))
    entries = census.entries.picked(census.entries.user_rows >= max(FREQUENT, _TIMES_MEDIAN * median))
    arm, levels, sizes = entries.arm, np.arange(LEVELS), census.rows
    mean = float(census.shares @ levels)
    unit = max(float(census.shares @ (levels - mean) ** 2), 1) / max(mean, 1e-9)
    if census.shares[0] > 0.3:  # Rewards that are often 0 are events, and vary as a count of those does.
        unit = max(float(census.shares @ levels**2), 1e-9) / max(mean, 1e-9)
    events = (census.levels @ levels - np.bincount(arm, entries.total, len(sizes))) / unit
    others = sizes - np.bincount(arm, entries.rows, len(sizes))
    rates = (events + 0.5) / (others + 0.5 * (others.sum() + 1) / (events.sum() + 0.5))
    observed, expected, unknown = entries.total / unit, entries.rows * rates[arm], 1 / (events[arm] + 0.5)
    telling = expected > 2
    spreads = ((observed - expected) ** 2 / 0.455 - expected)[telling] / expected[telling] ** 2
    among_people = float(np.median(spreads)) if len(spreads) >= 10 else 0.0
    moves_the_mean = np.abs(observed - expected) >= _STANDARD_ERRORS * np.sqrt(sizes[arm] * rates[arm])
    usual = unknown + np.clip(among_people, _VARIANCE_AMONG_PEOPLE / 10, 1)
    heavy = entries.rows >= np.maximum(np.where(moves_the_mean, _SHARE_OF_ARM, 0.5) * sizes[arm], _MANY)
    is_idle = (observed < _IDLE * expected) & (
        deviance_of(observed, expected, unknown + _VARIANCE_AMONG_PEOPLE / 10) >= _DEVIANCE
    )
    heavy |= moves_the_mean & (is_idle | (deviance_of(observed, expected, usual) >= _DEVIANCE))
    heavy |= deviance_of(observed, expected, np.maximum(usual, unknown + _VARIANCE_AMONG_PEOPLE)) >= _EXTREME_DEVIANCE
    order = np.argsort(-entries.user_rows[heavy], kind="stable")
    return list(dict.fromkeys(entries.user[heavy][order].tolist()))


def rings(census: Census, heavy: Sequence[int]) -> list[list[int]]:
    """For each arm that has one, the hashes of the accounts whose rewards are too good to be so many people's.

    People's own rates are taken to vary as much as their mean, and the other arms show whether they vary more.
    """
    entries = census.entries.picked((census.entries.high >= 2) & ~np.isin(census.entries.user, heavy))
    sizes, arms = census.rows, len(census.levels)
    rates = (census.levels[:, census.high :].sum(axis=1) + 1) / (sizes + 2)
    odds, rows = 1 / rates - 1, np.arange(census.entries_by_rows.shape[1])
    chances, least = _tail(entries.high, entries.rows, odds[entries.arm]), _tail(rows, rows, odds[:, None])
    found: dict[int, tuple[float, list[int]]] = {}
    for level in _UNLIKELY:
        suspects = entries.picked(chances <= level)
        counts = np.bincount(suspects.arm, minlength=arms)
        expected = level * (census.entries_by_rows * (least <= level)).sum(axis=1)
        expected = (expected + 0.5) * np.maximum((counts.sum() - counts) / (expected.sum() - expected + 0.5), 1)
        evidence = deviance_of(counts, expected, _VARIANCE_AMONG_PEOPLE / 10)
        excess = np.bincount(suspects.arm, suspects.high - suspects.rows * rates[suspects.arm], arms)
        is_ring = (counts > _TOO_MANY * expected) & (evidence > _DEVIANCE)
        for arm in np.flatnonzero(is_ring & (excess > _STANDARD_ERRORS * np.sqrt(sizes * rates))).tolist():
            if evidence[arm] > found.get(arm, (0,))[0]:
                found[arm] = evidence[arm], suspects.user[suspects.arm == arm].tolist()
    return [found[arm][1] for arm in sorted(found)]


def _tail(high: np.ndarray, rows: np.ndarray, odds: Floats) -> Floats:
    """The probability of at least so many high rewards, for a user whose own rate is drawn from Beta(1, odds)."""
    from scipy.special import gammaln

    return np.exp(
        gammaln(rows + 1) - gammaln(rows - high + 1) + gammaln(rows - high + 1 + odds) - gammaln(rows + 1 + odds)
    )


def may_have_repeats(reading: Reading, census: Census | None) -> bool:
    """Whether ids repeat or, if there are none, far more rows are alike than happen to share a user's second."""
    if not reading.log.has_events or reading.options.id or reading.options.per_user:
        return False
    if (column := reading.column_for("id")) is not None and column != reading.user_column:
        return reading.log.is_unsettled and column not in reading.table.filter_columns
    if census is None or (time := reading.column_for("time")) is None:
        return False
    shares, rows, (*copies, unlike) = census.shares, census.levels.sum(), census.neighbours
    by_chance = (unlike + 1) * np.array([shares[0] ** 2, shares[1:] @ shares[1:]]) / max(1 - shares @ shares, 1e-9)
    to_matter = np.array([0.01 * rows, np.sqrt(rows * (1 - shares[0])) / 2])
    if not (copies >= np.maximum(to_matter, _FEWEST_COPIES) + 5 * by_chance).any():
        return False
    return reading.table.has(f"{Times(reading.table, time, reading.options.date_order).quick} % {STEP} <> 0")


def incidents_of(activity: Activity, heavy: Sequence[int], in_rings: Sequence[Sequence[int]]) -> Iterator[Incident]:
    """Describe the heavy users and the rings, and any copies among the other rows."""
    header, once = activity.reading.table.header, "To count each user once"
    column = "" if activity.user is None else header[activity.user]
    names = dict(activity.query(f"SELECT DISTINCT suspect, who FROM {activity.summed} WHERE who NOTNULL"))
    sizes, totals = activity.totals("who ISNULL AND NOT is_copy")
    usual = np.where(sizes > 0, totals / np.maximum(sizes, 1), totals.sum() / max(sizes.sum(), 1))
    for hashes in (*([each] for each in heavy), *in_rings):
        users = sorted(names[each] for each in hashes)
        kind: Kind = "ring" if len(users) > 1 else "heavy_user"
        whose = f"{len(users):,} accounts, such as {users[0]!r}, have" if kind == "ring" else f"User {users[0]!r} has"
        cells = f"coalesce(who IN ({', '.join(map(literal, users))}), false)"
        conditions = [f"{column}!={user}" for user in users if len(users) <= MAX_USERS]
        fixes = {LEAVE_OUT: " ".join(map(where_hint, conditions))} if conditions else {}
        fixes[once] = f"{option_hint('user', column)} --per-user mean"
        yield replace(_measured(activity, kind, whose, cells, usual), users=users, conditions=conditions, fixes=fixes)
    if activity.totals(copies := "is_copy AND who ISNULL")[0].any():
        event = activity.reading.column_for("id")
        fixes = {once: f"{option_hint('user', column)} --per-user first"}
        if event is not None and event != activity.user:
            fixes = {"To count each event once": option_hint("id", header[event])}
        yield replace(_measured(activity, "repeats", "Copies of other rows make up", copies, usual), fixes=fixes)


def _measured(activity: Activity, kind: Kind, whose: str, cells: str, usual: Floats) -> Incident:
    sizes, totals = activity.totals(cells)
    dated = np.array(
        activity.query(f"SELECT time, paid > 0 FROM {activity.summed} WHERE {cells} AND time NOTNULL")
    ).reshape(-1, 2)
    # Rows with no reward are often alike by chance.
    only_paid = kind == "repeats" and 2 * dated[:, 1].sum() > len(dated)
    times = dated[dated[:, 1] >= only_paid, 0]
    first = last = None
    if len(times):
        times = _without_strays(times) if kind == "repeats" else times
        first, last = float(times.min()), float(times.max() + STEP)
        if kind == "repeats":  # The copying began and ended somewhere between these and the nearest rows like them.
            alike = f"paid >= {only_paid:d}"
            [(before, after)] = activity.query(
                f"SELECT coalesce(max(time + {STEP}) FILTER (time < {first}), {first}), "
                f"coalesce(min(time) FILTER (time >= {last}), {last}) FROM {activity.summed} "
                f"WHERE {alike} AND arm IN (SELECT arm FROM {activity.summed} WHERE {cells} AND {alike})"
            )
            first, last = ((edge + other) / 2 // STEP * STEP for edge, other in ((first, before), (last, after)))
    rows, arm = sizes.sum(), sizes.argmax()
    mean, expected = float(totals.sum() / rows), float(sizes @ usual / rows)
    evidence = (
        f"{whose} {rows:,.0f} rows, or {rows / activity.log.counts.sum():.1%} of the log, with a mean of "
        f"{number(mean, 3)} against {number(expected, 3)} for the rest."
    )
    name = activity.log.names[arm] if sizes[arm] >= 0.9 * rows else None
    return Incident(kind, int(rows), evidence, name, start=first, end=last, mean=mean, expected=expected, cells=cells)


def _without_strays(times: Floats) -> Floats:
    """Leave out the few first and last times that a gap parts from the rest, if it is far longer than any of theirs."""
    times, few = np.sort(times), len(times) // 20 + 1
    gaps = np.diff(times)
    if len(inner := gaps[few:-few]) < few:
        return times
    cuts = np.flatnonzero(gaps > 3 * max(inner.max(), STEP)) + 1
    return times[cuts[cuts <= few].max(initial=0) : cuts[cuts > few].min(initial=len(times))]
