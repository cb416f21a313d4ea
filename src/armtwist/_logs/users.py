"""Logs with users: an arm that only the exposure names, one reward for each user, and what repeated rows are worth."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from .._base.arrays import Floats
from .._base.errors import BadInput
from .._options.log import LogOptions
from .census import census_of
from .doubts import assumed_of_times, unchecked_times
from .events import read_events
from .evidence import best_arm, clearly_worse
from .log import Log
from .reading import Reading, user_sql
from .schema import Schema, column_for, option_hint
from .statistics import few_units_factor
from .table import SqlTable, as_text, literal, select_numbered
from .times import Times

#: A column that was only guessed to hold users may hold a few kinds of them, such as `web` and `app`.
FEWEST_GUESSED = 20
#: A design effect under the first is taken for noise, and so many rows a user with that effect get a warning.
_NEGLIGIBLE, _NOTABLE = 1.1, 2.0


def with_exposed_arms(table: SqlTable, schema: Schema, options: LogOptions) -> SqlTable:
    """Give each row with no arm the one that its user was last shown, and leave out those from before any exposure."""
    arm, taken = schema.columns["arm"], schema.columns.values()
    if (user := column_for(table.header, options, "user", taken)) is None:
        return table
    who, shown = user_sql(user), f"nullif(trim({as_text(arm)}), '')"
    unexposed = f"{shown} IS NULL AND {who} IS NOT NULL"
    if not table.has(f"{unexposed} AND {who} IN (SELECT {who} FROM {table.rows} WHERE {shown} IS NOT NULL)"):
        return table
    if not options.per_user:
        raise BadInput(
            f"Some rows have no {table.header[arm]!r}, though other rows of their users do. To count each user as one "
            f"trial of the arm that they were shown, give {option_hint('user', table.header[user])} --per-user max, or "
            f"--per-user sum for amounts. "
            f"To leave those rows out, give {option_hint('where', f'{table.header[arm]}!=')}."
        )
    time = _seconds(table, column_for(table.header, options, "time", taken), options)
    exposure = f"CASE WHEN {table.kept} AND {who} IS NOT NULL THEN {shown} END IGNORE NULLS"
    # With no times, the order of the file says nothing of what came first.
    order = f"{time}, {shown} IS NULL, n" if time else f"{shown} IS NULL, n DESC"
    filled = f"coalesce({shown}, last_value({exposure}) OVER (PARTITION BY {who} ORDER BY {order}))"
    table.query(
        f"CREATE OR REPLACE TABLE exposed AS SELECT * EXCLUDE n REPLACE ({filled} AS c{arm}) "
        f"FROM (SELECT *, row_number() OVER () AS n FROM {table.source}) ORDER BY n"
    )
    table = replace(table, source="exposed").with_warnings("A row with no arm counts for its user's last exposure.")
    early = table.count(unexposed)
    return table.where(
        f"NOT ({unexposed})", *[f"Left out: {early:,} rows of users not yet shown an arm."] * (early > 0)
    )


def _seconds(table: SqlTable, column: int | None, options: LogOptions) -> str | None:
    """SQL for each row's time. A column that was only guessed need not hold any."""
    if column is not None:
        with suppress(*[BadInput] * (options.time is None)):
            return Times(table, column, options.date_order).seconds()
    return None


def per_user(reading: Reading) -> Reading:
    """Apply --per-user: one reward for each user and arm, so that a frequent user counts no more than any other."""
    options, table, log = reading.options, reading.table, reading.log
    if not options.per_user:
        return reading
    if not log.has_events:
        raise BadInput(f"--per-user needs a row for each event, and this log has {log.shape}. Drop it.")
    if (user := reading.column_for("user")) is None:
        raise BadInput("--per-user needs to know who each row is of. Name that column with --user.")
    seconds = _seconds(table, time := reading.column_for("time"), options)
    cells = [f"{user_sql(user)} AS who", f"{seconds or 'NULL::DOUBLE'} AS time", "n"]
    # In order, so that rounding is the same however many cores share the work.
    total = "sum(mean)" if log.is_binary else "list_sum(list_sort(list(mean)))"
    reward = {
        "first": "arg_min(mean, (coalesce(time, 'inf'::DOUBLE), n))",
        "max": "max(mean)",
        "mean": f"{total} / count(*)",
        "sum": total,
    }[options.per_user]
    kept = select_numbered(["position", reward, "who", "make_timestamp((min(time) * 1e6)::BIGINT)"])
    table.query(
        f"CREATE OR REPLACE TABLE users AS SELECT {kept} FROM (SELECT *, {reading.arm_number('arm')} AS position "
        f"FROM {reading.records(table.numbered_rows, *cells)}) WHERE position IS NOT NULL "
        "GROUP BY position, who, CASE WHEN who IS NULL THEN n END"
    )
    names = f"[{', '.join(map(literal, log.names))}][c0 + 1] AS c0"
    arm = table.header[reading.schema.columns["arm"]] if log.shape == "events" else "arm"
    header = [arm, log.unit or "reward", table.header[user], table.header[time] if seconds and time is not None else ""]
    users = SqlTable(table.database, header, f"(SELECT * REPLACE ({names}) FROM users)")
    found = read_events(users, Schema("events", {"arm": 0, "reward": 1}), options)
    notes = list(assumed_of_times(reading))  # The merged rows no longer show how their times were written.
    if options.user is None:
        notes.append(f"The column {header[2]!r} was taken for the user. Name another with --user.")
    if nobody := users.count("c2 IS NULL"):
        notes.append(f"Rows with no user count as a user each: {nobody:,} of them.")
    merged = replace(log, **{name: getattr(found.log, name) for name in ("counts", "means", "sds", "histograms")})
    merged_reading = replace(found, log=replace(merged, shape="events")).with_warnings(*notes)
    return merged_reading if seconds else merged_reading.with_doubts(*unchecked_times(reading))


def counting_users(reading: Reading) -> Reading:
    """Let each arm's rows count only for as many independent ones as their users make them worth."""
    log, user = reading.log, reading.user_column
    if user is None or reading.options.per_user:
        return reading
    users, effects = _by_user(reading)
    if effects.max() < _NEGLIGIBLE or (reading.options.user is None and users.counts.max() < FEWEST_GUESSED):
        return reading
    effects = np.where(effects < _NEGLIGIBLE, 1.0, effects * few_units_factor(users.counts))
    counted = replace(reading, log=replace(log, design_effects=np.where(users.counts == 1, log.counts, effects)))
    fix = f"To count each user once, give {option_hint('user', reading.table.header[user])} --per-user mean."
    in_rewards = (each.flipped() if reading.options.lower_is_better else each for each in (log, users))
    if reversal := next(_reversals(*in_rewards), None):
        return counted.unsettled_by(f"{reversal} {fix}")
    most, rows = users.counts.sum(), log.counts.sum()
    if min(effects.max(), rows / most) < _NOTABLE:
        return counted
    return counted.with_warnings(
        f"{most:,} users have {rows / most:.3g} rows each, on average, and a user's rows are alike. So the intervals "
        f"and the tests count users, and not rows. {fix}"
    )


def _by_user(reading: Reading) -> tuple[Log, Floats]:
    """A log of each user's mean reward, and each arm's design effect.

    That is the variance of its mean, if users are independent, over what it would be if rows were.
    """
    log, census, arms = reading.log, census_of(reading), len(reading.log.names)
    # What these lack of the log's sums are rows that are a user each, as one is that names none.
    rows, row_total, row_squares, total, squares, scatter = census.moments
    lacking = np.array([-row_total, (log.counts - 1) * log.sds**2 - row_squares])
    other_total, other_squares = (rows < log.counts) * lacking
    users, total = census.entries_by_rows.sum(axis=1) + log.counts - census.rows, total + other_total
    squares, scatter = squares + other_squares, scatter + other_squares
    means, freedom = total / users, np.maximum(users - 1, 1)
    sds = np.sqrt(np.maximum(squares - users * means**2, 0) / freedom)
    independent = log.counts * log.sds**2
    effects = np.divide(scatter * users / freedom, independent, out=np.ones(arms), where=independent > 0)
    effects = np.where(users == 1, log.counts, effects.round(6))
    return Log(log.names, users, log.means + means, sds, None, "summaries", ()), effects


def _reversals(rows: Log, users: Log) -> Iterator[str]:
    """Say so if rows and users have different best arms, and either count would call the other's clearly worse."""
    by_rows, by_users = best_arm(rows), best_arm(users)
    if by_rows != by_users and (by_users in clearly_worse(rows) or by_rows in clearly_worse(users)):
        yield (
            f"The best arm is {rows.names[by_rows]!r} if each row counts once, and {rows.names[by_users]!r} if each "
            "user does, since some users have many rows."
        )
