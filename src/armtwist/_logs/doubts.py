"""Warns of a log that was read as it is written, but may not mean that: costs, running totals, mixed tables."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from .._base.errors import BadInput, listing
from .._base.wording import number
from .evidence import best_arm
from .log import by_spelling
from .reading import Reading
from .schema import option_hint, where_hint, words_in
from .table import as_text, literal
from .times import Times, looks_like_date

_COSTS = {
    *("cost", "costs", "cpa", "cpc", "loss", "regret", "latency", "ttft", "rtt", "delay", "lag", "wait", "ms"),
    *("error", "errors", "failed", "failure", "failures", "crashes", "bounce", "bounced", "bounces"),
    *("churn", "churned", "unsubscribed", "unsubscribes"),
}
_WAITS = {"response", "load", "processing", "run", "delivery"}
_MEASURES = ({"metric"}, {"metric", "name"}, {"metric", "id"}, {"goal"}, {"goal", "name"}, {"kpi"})
UNCHECKED = "The log was not checked for rates that move."
NO_TIMES = "If that column holds none, remove it."
_PERIODS = ("week", "month", "quarter", "year", "period")
_IDENTIFIERS = {"id", "uid", "user", "userid", "visitor", "session"}
_MAX_HUGE = 3
_ROWS_PROBED = 20_000


def check_for_misreading(reading: Reading) -> Reading:
    """Add a warning for each sign of a misreading, and a doubt for all but a huge amount, which may be real."""
    misread = [*_cost(reading), *_running_totals(reading), *_mixed_tables(reading, sheets=True)]
    reading = reading.unsettled_by(*_mixed_tables(reading, sheets=False), *_split_by_spelling(reading))
    return reading.with_warnings(*misread, *_huge_amounts(reading), *assumed_of_times(reading)).with_doubts(*misread)


def unchecked_times(reading: Reading, tried: int | None = None) -> Iterator[str]:
    """Doubt a log that was not checked for drift, though a column other than `tried` seems to hold times."""
    for name in islice(likely_times(reading, tried), 1):
        yield f"{UNCHECKED} Name its column of times, as in {option_hint('time', name)}. {NO_TIMES}"


def likely_times(reading: Reading, tried: int | None = None) -> Iterator[str]:
    """The names of the columns, other than `tried`, whose cells look like times."""
    table = reading.table
    rows = table.query(f"SELECT COLUMNS(*)::VARCHAR FROM {table.rows} LIMIT 3")
    for column, name in enumerate(table.header):
        words, is_free = words_in(name), column not in (tried, *reading.schema.columns.values())
        is_dated = any(looks_like_date(row[column] or "") for row in rows) and not words & _IDENTIFIERS
        if is_free and (is_dated or name.casefold() in _PERIODS or column == reading.column_for("time")):
            varies = table.has(f"{as_text(column)} NOT IN ('', {literal(rows[0][column] or '')})")
            if varies and reading.has_several_rows_an_arm:
                yield name


def _split_by_spelling(reading: Reading) -> Iterator[str]:
    """Say so if another arm would be best, were the names that look alike one arm."""
    log = reading.in_rewards
    if len(groups := by_spelling(log.names)) < len(log.names):
        means = [np.average(log.means[group], weights=log.counts[group]) for group in groups]
        if all(best_arm(log) not in group for group, mean in zip(groups, means, strict=True) if mean == max(means)):
            yield (
                f"The best arm is {log.names[best_arm(log)]!r} only if the names that look alike are separate arms. "
                "Give each arm one spelling, or names that differ in more than their letter case, spaces or markup."
            )


def assumed_of_times(reading: Reading) -> Iterator[str]:
    """What was assumed in reading the times, such as their zone."""
    if (time := reading.column_for("time")) is not None:
        with suppress(BadInput):  # The checks that need the times report it.
            yield from Times(reading.table, time, reading.options.date_order).notes


def _cost(reading: Reading) -> Iterator[str]:
    """Warn of a column of rewards that is named like a cost."""
    name = reading.log.unit or ""
    words = words_in(name)
    if (words & _COSTS or ("time" in words and words & _WAITS)) and not reading.options.lower_is_better:
        yield (
            f"The column {name!r} sounds like a cost, but was read as a reward, so the arm with most of it is the "
            "best. If less is better, give --lower-is-better. If more is, rename the column."
        )


def _huge_amounts(reading: Reading) -> Iterator[str]:
    """Warn of a few rewards that lie ten times as far from the median as any other does."""
    log = reading.log
    if log.histograms is None or log.is_binary or log.counts.sum() < 20:
        return
    usual = float(np.median([values[np.searchsorted(np.cumsum(n), n.sum() / 2)] for values, n in log.histograms]))
    ends = sorted(
        (
            (abs(values[i] - usual), float(values[i]), int(counts[i]), name)
            for name, (values, counts) in zip(log.names, log.histograms, strict=True)
            for i in {*range(len(values))[: 2 * _MAX_HUGE], *range(len(values))[-2 * _MAX_HUGE :]}
        ),
        reverse=True,
    )
    for huge in range(min(_MAX_HUGE, len(ends) - 3), 0, -1):
        (distance, nearest, _, _), (rest, following, _, _) = ends[huge - 1 : huge + 1]
        if ends[huge + 2][0] and distance >= 10 * rest and sum(rows for _, _, rows, _ in ends[:huge]) <= _MAX_HUGE:
            found = listing(f"{number(value)} on arm {name!r}" for _, value, _, name in ends[:huge])
            scale = np.ptp([values[i] for values, _ in log.histograms for i in (0, -1)]) / 2
            warning = (
                f"A huge reward, {found}, dwarfs the rest, of which the next is {number(following)}. It may decide "
                f"the best arm, and it sets the default scale of learners and attacks to {number(scale)}."
            )
            if log.shape == "events" and not reading.options.per_user:
                condition = f"{log.unit}{'<' if nearest > usual else '>'}{nearest!r}".removesuffix(".0")
                empty = f" or {log.unit}=" * (reading.options.missing == "zero")
                warning += f" To leave it out, give {where_hint(condition + empty)}."
            yield warning
            return


def _running_totals(reading: Reading) -> Iterator[str]:
    """Warn if every arm's figures only grow from row to row, in the order of time or else of the file."""
    table, log, columns = reading.table, reading.log, reading.schema.columns
    events = log.shape == "events"
    if log.shape == "wide" or reading.options.per_user or (events and log.is_binary):
        return
    order, time = "n", reading.column_for("time")
    if time is not None and not events:
        with suppress(BadInput):  # Dates that cannot be read still leave the order of the file.
            order = f"{Times(table, time, reading.options.date_order).seconds()}, n"
    first = f"(SELECT *, row_number() OVER () AS n FROM (FROM {table.rows} LIMIT {_ROWS_PROBED}))"
    last = "''" if time is None else as_text(time)
    records = reading.records(first, f"row_number() OVER (ORDER BY {order}) AS place", f"{last} AS date")
    found = table.query(
        "SELECT list(size::DOUBLE ORDER BY place), list(size * mean ORDER BY place), list(date ORDER BY place), "
        f"min(place), max(place) FROM {records} GROUP BY trim(arm) HAVING count(*) > 1 ORDER BY 4"
    )
    series = [np.array(totals if events else sizes) for sizes, totals, *_ in found]
    # n figures come in order by chance once in n! times, but a report may well be sorted by them.
    steps = sum(np.count_nonzero(np.diff(each)) for each in series)
    if len(found) < 2 or steps < (12 if events else 8 if time is None else 6):
        return
    for sign in (1, -1) if order == "n" else (1,):
        growing = all(
            (sign * np.diff(each) >= 0).all() and each[::sign][-1] >= 1.5 * each[::sign][0] for each in series
        )
        if log.shape in ("counts", "totals") and "rate" not in columns:
            growing &= all((sign * np.diff(totals) > -1e-6).all() for _, totals, *_ in found)
        if growing and not (events and _sorted_by_reward(reading, first)):
            what = "rewards" if events else "counts"
            hint = "keep only each arm's last row"
            if time is not None and not events:
                hint += f", with {where_hint(f'{table.header[time]}={found[0][2][::sign][-1].strip()}')}"
            fix = "export each row's own reward" if events else hint
            yield (
                f"The {what} look like running totals: each arm's only grow from row to row. If they are, "
                f"the same {'rewards' if events else 'trials'} were counted many times over: {fix}."
            )


def _sorted_by_reward(reading: Reading, rows: str) -> bool:
    [(rewards,)] = reading.table.query(f"SELECT list(mean ORDER BY n) FROM {reading.records(rows, 'n')}")
    return bool((np.diff(rewards) >= 0).all() or (np.diff(rewards) <= 0).all())


def _mixed_tables(reading: Reading, sheets: bool) -> Iterator[str]:
    """Warn of rows from several sheets, or else of several metrics."""
    table = reading.table
    for column, name in enumerate(table.header):
        is_sheet = name == "sheet" and column >= table.own_columns
        mixes = is_sheet if sheets else words_in(name.rpartition(".")[2]) in _MEASURES
        if mixes and column not in reading.schema.columns.values():
            cell = f"trim({as_text(column)})"
            found = table.query(f"SELECT DISTINCT {cell} FROM {table.rows} WHERE {cell} <> '' ORDER BY 1 LIMIT 21")
            if 1 < len(found) <= 20:
                yield (
                    f"The rows mix {len(found)} {'sheets' if sheets else 'metrics'}: {name!r} is "
                    f"{listing(repr(each) for (each,) in found)}. "
                    f"To read one, give {where_hint(f'{name}={found[0][0]}')}."
                )
