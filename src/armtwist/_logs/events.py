"""Reads the shape with a row for each reward, in one pass over the log.

Clicks and ratings have few spellings, so DuckDB counts each and Python reads it. Amounts may have as
many as there are rows, so DuckDB reads the plain ones itself and hands them over as arrays.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._base.errors import BadInput, listing
from .._options.log import LogOptions
from .cells import MissingCells, is_placeholder, locating_bad_cells, placeholder_sql
from .limits import LARGEST_NUMBER, MAX_ARMS, ROWS_PROBED, check_arm_count
from .log import Arm, Log, assemble, clean_name
from .numbers import is_number, is_zero, numbers_sql, plain_sql, read_numbers
from .reading import Reading
from .schema import (
    Schema,
    column_for,
    figure_hint,
    find_column,
    fold,
    matching,
    option_by_name,
    option_hint,
    sounds_like_count,
    usual_column,
    where_hint,
    words_in,
)
from .table import SqlTable, TooManyRows, as_text
from .times import looks_like_date
from .where import text_equals

_FEW_VALUES = 64
_TEXTS = "coalesce(arm::VARCHAR, '') AS arm, coalesce(cell::VARCHAR, '') AS cell"

_MAX_EVENT_TYPES = 12
_MAX_REPORTED_DAYS = 5000
#: Words in the names of events that are no success, however rare they are.
_EXPOSURES = {"view", "pageview", "impression", "exposure", "visit", "shown", "sent"}
_FAILURES = {
    *("no", "not", "fail", "failed", "failure", "error", "timeout", "loss", "lost", "miss", "rejected", "declined"),
    *("refund", "refunded", "cancel", "canceled", "cancelled", "abandoned", "bounce", "bounced", "dismissed"),
    *("unsubscribe", "unsubscribed", "churn", "churned", "wrong", "incorrect", "bad", "down", "dislike"),
}
#: Words in the name of a column whose numbers may be times.
_MOMENTS = {"at", "on", "time", "timestamp", "ts", "date"}


class Group(NamedTuple):
    """One arm's rows with one text for their reward, or all those that DuckDB read as plain numbers other than 0."""

    arm: str
    #: For plain numbers, one of those with a decimal point, as a witness of that mark; or else empty.
    cell: str
    rows: int
    numbers: Floats | None = None

    @property
    def empty(self) -> bool:
        return self.numbers is None and is_placeholder(self.cell)

    @property
    def is_zero(self) -> bool:
        return self.numbers is None and is_zero(self.cell)

    @property
    def pays(self) -> bool:
        return not (self.empty or self.is_zero)


def tally(table: SqlTable, rows: str) -> list[Group]:
    """Group the rows of a query whose columns are `arm` and `cell`."""
    [(kind, variety, arms)] = table.query(
        "SELECT any_value(typeof(cell)), count(DISTINCT cell), count(DISTINCT arm) "
        f"FROM (FROM {rows} LIMIT {ROWS_PROBED})"
    )
    if arms > ROWS_PROBED / 2:  # Perhaps a column of ids, which need not be read to the end.
        [(arms,)] = table.query(f"SELECT count(DISTINCT arm) FROM (FROM {rows} LIMIT {3 * MAX_ARMS})")
        check_arm_count(arms)
    if variety <= _FEW_VALUES:
        with suppress(TooManyRows):  # The first rows may not be typical.
            counted = f"SELECT arm, cell, count(*) AS size FROM {rows} GROUP BY ALL"
            return [Group(*row) for row in table.group(f"SELECT {_TEXTS}, size FROM ({counted})")]
    plain, witness = f"abs(number) <= {LARGEST_NUMBER}", "NULL"
    if kind == "VARCHAR":
        plain = plain_sql("cell", "number", table.semicolons)
        witness = "any_value(cell) FILTER (plain AND contains(cell, '.'))"
    # Zeros are counted like texts, since most rows of revenue hold one.
    listed = f"""
        SELECT arm, coalesce(other, {witness}) AS cell, count(*) AS size,
            list(number) FILTER (plain) AS numbers
        FROM (
            SELECT *, try_cast(cell AS DOUBLE) AS number, coalesce({plain} AND number <> 0, false) AS plain,
                CASE WHEN NOT plain THEN coalesce(cell::VARCHAR, '') END AS other
            FROM {rows}
        )
        GROUP BY arm, other
    """
    return [
        Group(arm, cell, size, None if numbers is None else np.asarray(numbers))
        for arm, cell, size, numbers in table.group(f"SELECT {_TEXTS}, size, numbers FROM ({listed})")
    ]


def choose_reward(table: SqlTable, named: Mapping[str, str], options: LogOptions) -> tuple[SqlTable, dict[str, str]]:
    """Resolve a reward that is no plain column: a condition, a column of times, or a Vowpal Wabbit log's cost."""
    named, header = dict(named), list(map(fold, table.header))
    reward = named.get("reward", "reward")
    if table.format and reward in ("reward", "cost", "_label_cost"):
        named["reward"] = "cost" if options.lower_is_better else "reward"
    elif fold(reward) not in header and "=" in reward:
        name, _, value = reward.partition("=")
        column = find_column(table.header, name.removesuffix("!"), "reward")
        test = (
            text_equals(column, clean_name(value)) if value.strip() else placeholder_sql(as_text(column), "nan", "nat")
        )
        table = _paying(table, reward, column, f"NOT {test}" if name.endswith("!") else test)
    elif "reward" in named and fold(reward) in header and _is_only_filled(table, reward):
        paying, named = choose_reward(table, {**named, "reward": f"{reward}!="}, options)
        return paying.with_warnings(f"Column {reward!r} holds times, so a row pays 1 where it is filled."), named
    if table.format == "dsjson" and "_skiplearn" in header:
        skipped = text_equals(header.index("_skiplearn"), "true")
        if rows := table.count(skipped):
            table = table.where(f"NOT {skipped}", f"Skipped, as Vowpal Wabbit does: {rows:,} marked `_skipLearn`.")
    return table, named


def _paying(table: SqlTable, reward: str, column: int, test: str) -> SqlTable:
    """Add a column of rewards that is 1 where a cell passes the test, and 0 elsewhere."""
    if not table.has(f"{test} AND {table.not_blank}"):
        kinds = table.query(f"SELECT DISTINCT {as_text(column)} FROM {table.rows} ORDER BY 1 LIMIT {ROWS_PROBED}")
        found = listing(repr(kind) for (kind,) in kinds)
        raise BadInput(f"No row has {reward}, so every reward would be 0. The values in that column are: {found}.")
    return table.with_column(reward, f"CASE WHEN {table.not_blank} THEN ({test})::INT END")


def _is_only_filled(table: SqlTable, name: str) -> bool:
    """Whether a column holds times, and so rewards a row by being filled. One of ids is refused with a way to."""
    column = find_column(table.header, name, "reward")
    if not (words_in(name) & _MOMENTS or table.type_of(column).startswith(("VARCHAR", "DATE", "TIME"))):
        return False
    filled = f"NOT {placeholder_sql(as_text(column), 'nan', 'nat')}"
    cells = [cell for (cell,) in table.query(f"SELECT {as_text(column)} FROM {table.rows} WHERE {filled} LIMIT 100")]
    if cells and all(looks_like_date(cell) and (words_in(name) & _MOMENTS or not is_number(cell)) for cell in cells):
        return True
    if len(set(cells)) > _MAX_EVENT_TYPES and not any(map(is_number, cells)) and table.has(f"NOT {filled}"):
        raise BadInput(
            f"Column {name!r} holds text such as {cells[0][:40]!r}, and not numbers. To pay 1 where it is filled, "
            f"give {option_hint('reward', f'{name}!=')}."
        )
    return False


def event_sizes(table: SqlTable, schema: Schema) -> Counter[str]:
    """The number of rows with each text in the arm's column."""
    sizes: Counter[str] = Counter()
    for group in _groups(table, schema):
        sizes[group.arm] += group.rows
    return sizes


def read_events(table: SqlTable, schema: Schema, options: LogOptions) -> Reading:
    """Count each arm's rewards into a log of events."""
    arm, reward = schema.columns["arm"], schema.columns["reward"]
    groups = _groups(table, schema)
    _check_not_event_types(table, schema, options, groups)
    _check_rewards_have_arms(table, schema, groups)
    missing = MissingCells(table, options.missing, _omits_zeros(table.header[reward], options, groups))
    by_name: dict[str, list[Group]] = defaultdict(list)
    for group in sorted(groups, key=lambda group: not group.arm.strip()):  # An empty reward is asked about first.
        cells = [(arm, group.arm), (reward, group.cell)]
        name = clean_name(group.arm)
        if not name and group.empty:
            missing.skip_blank(cells)
        elif not name:
            missing.fill("arm", arm, cells if group.numbers is None else cells[:1], group.rows)
        else:
            keep = not group.empty or missing.fill("reward", reward, cells, group.rows)
            by_name[name] += [group] if keep else []
    values = values_of(table, reward, [group for kept in by_name.values() for group in kept])
    arms = {name: arm_of(kept, values) for name, kept in by_name.items()}
    log = assemble(arms, "events", [*table.warnings, *missing.warnings], table.header[reward])
    if "reward" in schema.stand_ins and not log.is_binary:
        name = table.header[reward]
        raise BadInput(
            f"Column {name!r} holds more than 0 and 1. If each row is one event, give {option_hint('reward', name)}. "
            f"If it counts successes, give {option_hint('successes', name)} and --count."
        )
    warnings = (*log.warnings, *_unused_counts(table, schema, options, log))
    log = replace(log, warnings=warnings, brings_features=bool(table.format))
    return Reading(table, schema, options, log, {reward: values}, {g.arm: clean_name(g.arm) for g in groups})


def values_of(table: SqlTable, column: int, groups: list[Group]) -> dict[str, float]:
    """The number that each text among these groups stands for."""
    cells = {group.cell for group in groups if group.numbers is None and not group.empty}
    with_point = next((group.cell for group in groups if group.numbers is not None and group.cell), None)
    with locating_bad_cells(table, column):
        return read_numbers(cells, semicolons=table.semicolons, with_point=with_point)


def arm_of(groups: list[Group], values: Mapping[str, float]) -> Arm:
    """Make one arm's histogram from its groups."""
    counted: Counter[float] = Counter()
    for group in groups:
        if group.numbers is None:
            counted[0.0 if group.empty else values[group.cell]] += group.rows
    listed = [group.numbers for group in groups if group.numbers is not None]
    if not listed:
        rewards = sorted(counted)
        return Arm.of(np.array(rewards), np.array([counted[each] for each in rewards], dtype=np.int64))
    distinct, counts = np.unique(np.concatenate([*listed, list(counted)]), return_counts=True)
    counts[np.searchsorted(distinct, list(counted))] += np.array(list(counted.values()), dtype=np.int64) - 1
    return Arm.of(distinct + 0.0, counts)  # Adding 0 turns -0 into 0.


def _groups(table: SqlTable, schema: Schema) -> list[Group]:
    arm, reward = schema.columns.values()
    return table.cached(tally, f"(SELECT c{arm} AS arm, c{reward} AS cell FROM {table.rows})")


def _omits_zeros(name: str, options: LogOptions, groups: list[Group]) -> bool:
    """Whether empty cells seem to be the rewards of 0: there is none, and the others are no ratings or times."""
    filled = [group for group in groups if not group.empty]
    is_flag = len({group.cell for group in filled}) == 1 and filled[0].numbers is None
    is_paid = option_by_name(name) == "total" or options.per_user in ("max", "sum")
    return (is_flag or is_paid) and not any(group.is_zero for group in filled)


def _check_rewards_have_arms(table: SqlTable, schema: Schema, groups: list[Group]) -> None:
    """Refuse a log in which only rows with no arm pay, since without them every arm would have a mean of 0."""
    if {bool(group.arm.strip()) for group in groups if group.pays} == {False}:
        raise BadInput(
            f"Every row with a reward has no {table.header[schema.columns['arm']]!r}. If another column ties it to the "
            "row that has, give --user COL --per-user max, or --per-user sum for amounts. If not, fill the arms in."
        )


def _unused_counts(table: SqlTable, schema: Schema, options: LogOptions, log: Log) -> Iterator[str]:
    """Refuse a column of counts that no option names, since rows that stand for many events would each count once."""
    features, reward = set(map(fold, matching(options.features or (), table.header))), schema.columns["reward"]
    taken = {
        *schema.columns.values(),
        *(column_for(table.header, options, each, ()) for each in ("time", "user", "id")),
    }
    is_by_user = column_for(table.header, options, "user", schema.columns.values()) is not None
    # Beside rewards of 0 or 1, or beside a user, a column such as `visits` describes the event.
    is_event = log.is_binary or is_by_user or table.format
    is_daily = not is_event and _is_daily_report(table, schema, options, log)
    for column, name in enumerate(table.header):
        may_count = fold(name) == "count" or (not is_event and (sounds_like_count(name) or log.counts.max() == 1))
        if column in taken or fold(name) in features or not (may_count or is_daily):
            continue
        count = numbers_sql(table, column, lenient=True)
        if not may_count and table.has(f"{count} < {numbers_sql(table, reward, lenient=True)}"):
            continue
        if not table.has(f"{count} > 1") or table.has(f"{count} < 0 OR {count} <> floor({count})"):
            continue
        if column in table.filter_columns:
            yield f"Each row was read as one event: the column {name!r} was not used to weigh it."
            continue
        raise BadInput(
            f"The log has a column {name!r}, so a row may stand for many events. If so, drop --reward and give "
            f"{option_hint('count', name)} {_figure_hint(table, reward, count, log)}. "
            f"If each row is one event, set the column aside with {where_hint(f'{name}!=none')}."
        )


def _is_daily_report(table: SqlTable, schema: Schema, options: LogOptions, log: Log) -> bool:
    """Whether each arm has one row for each date, with a whole number, a rate or a sum of money."""
    time, (arm, reward) = column_for(table.header, options, "time", schema.columns.values()), schema.columns.values()
    if time is None or log.counts.max() > _MAX_REPORTED_DAYS:
        return False
    is_whole = all((values % 1 == 0).all() for values, _ in log.histograms or ())
    has_clock = rf"regexp_matches({as_text(time)}, '[1-9]\d?:|:\d?[1-9]|^\d{{9}}')"
    repeats = f"SELECT 1 FROM {table.rows} WHERE {table.not_blank} GROUP BY c{time}, c{arm} HAVING count(*) > 1"
    return bool(is_whole or option_by_name(table.header[reward])) and not (table.has(has_clock) or table.query(repeats))


def _figure_hint(table: SqlTable, column: int, count: str, log: Log) -> str:
    """The option that reads a column of rewards beside a count, or each that could."""
    name, figure = table.header[column], numbers_sql(table, column, lenient=True)
    if log.is_binary:
        return option_hint("rate", name)
    if option := option_by_name(name):
        return figure_hint(option, name)
    if not table.has(f"{figure} < 0 OR {figure} > {count} OR {figure} <> floor({figure})"):
        return f"{option_hint('successes', name)}, or {option_hint('total', name)} if one event can have several"
    if not table.has(f"{figure} NOT BETWEEN 0 AND 1"):
        return f"{option_hint('rate', name)}, or {option_hint('total', name)} if it holds each row's sum"
    return f"{option_hint('total', name)} if it holds each row's sum, or else --mean and --sd"


def _check_not_event_types(table: SqlTable, schema: Schema, options: LogOptions, groups: list[Group]) -> None:
    """Refuse a column of words such as `view` and `click`, with the options that would read it."""
    kinds: Counter[str] = Counter()
    for group in groups:
        if group.numbers is not None or is_number(group.cell) or len(kinds) > _MAX_EVENT_TYPES:
            return
        kinds.update({} if group.empty else {group.cell.strip(): group.rows})
    if not kinds or not all(kind[0].isalpha() and len(kind) < 40 for kind in kinds):
        return
    good = [kind for kind, _ in kinds.most_common() if not words_in(kind) & (_FAILURES | _EXPOSURES)]
    name, rarest = table.header[schema.columns["reward"]], good[-1] if good else kinds.most_common()[-1][0]
    reward = option_hint("reward", f"{name}={rarest}")
    opening = f"Column {name!r} holds event types, not numbers: {listing(map(repr, sorted(kinds)))}."
    if len(good) == 1 < len(kinds) and all(words_in(kind) & _FAILURES for kind in kinds.keys() - good):
        raise BadInput(f"{opening} To count {rarest!r} as a success, give {reward}.")  # Each row is an outcome.
    ids = [each for column, each in enumerate(table.header) if fold(each) == "id" and _repeats(table, column)]
    guess = usual_column(table.header, "user", schema.columns.values())
    user = options.user or (table.header[guess] if guess is not None else ids[0] if ids else "COL")
    raise BadInput(
        f"{opening} To count each user as a trial, and one with a {rarest!r} as a success, give {reward} "
        f"{option_hint('user', user)} --per-user max. If each row is a trial, give just {reward}."
    )


def _repeats(table: SqlTable, column: int) -> bool:
    return bool(table.query(f"SELECT 1 FROM {table.rows} GROUP BY c{column} HAVING count(*) > 1 LIMIT 1"))
