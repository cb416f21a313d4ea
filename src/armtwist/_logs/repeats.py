"""Rows that repeat an id, and files that hold several experiments. Either leaves the best arm open."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from .._base.errors import BadInput, listing
from .._options.log import LogOptions
from .reading import Reading, hashed_user_sql, user_sql
from .schema import Schema, find_column, fold, option_hint, where_hint, words_in
from .table import SqlTable, as_text

_EXPERIMENTS = {"experiment", "experiments", "exp", "expt", "test", "abtest", "study", "flag"}
_NAMING = {"id", "name", "key", "slug", "no", "number", "code", "title"}
#: A column with fewer different values for each row holds no ids of events, whatever it is called.
_FEWEST_IDS = 0.2
_NO_ID = ("0", "-1", "(not set)", "undefined")


def _id_sql(column: int) -> str:
    """SQL for a row's id, or NULL where an export has written that it has none."""
    return user_sql(column, *_NO_ID)


def once_each(table: SqlTable, options: LogOptions, schema: Schema | None = None) -> SqlTable:
    """Apply --id: of an arm's rows with one id, keep the first. A wide log has no schema yet."""
    if options.id is None:
        return table
    column = find_column(table.header, options.id, "id")
    arm = f"trim({as_text(schema.columns['arm'])})" if schema else "''"
    figures = [as_text(each) for option, each in (schema.columns if schema else {}).items() if option != "arm"]
    same_id = f"(PARTITION BY {table.kept}, {_id_sql(column)}, {arm} ORDER BY n)"
    held = f"[{', '.join(figures)}]" if figures else "0"
    table.query(
        f"CREATE OR REPLACE TABLE identified AS SELECT * EXCLUDE n, {_id_sql(column)} IS NOT NULL AND "
        f"row_number() OVER {same_id} > 1 AS repeats, {held} <> first_value({held}) OVER {same_id} AS differs "
        f"FROM (SELECT *, row_number() OVER () AS n FROM {table.source}) ORDER BY n"
    )
    table = replace(table, source="identified")
    if table.has("repeats AND differs"):
        raise BadInput(
            f"In {table.locate('repeats AND differs')}, an earlier {table.header[column]!r} comes again with another "
            f"reward, so the row is no copy. {_merge_hint(table.header[column])}"
        )
    repeats = table.count("repeats")
    return table.where("NOT repeats", *[f"Left out by --id: {repeats:,} rows that repeat an id."] * (repeats > 0))


def _merge_hint(name: str) -> str:
    return f"To give each id the largest of its rewards, give {option_hint('user', name)} --per-user max, and no --id."


def unsettled(reading: Reading) -> Iterator[str]:
    """Say why the log has no best arm as it stands, and which option settles that."""
    yield from _several_experiments(reading)
    if reading.options.id is None and reading.options.per_user not in ("max", "first"):
        yield from _repeated_ids(reading)


def _repeated_ids(reading: Reading) -> Iterator[str]:
    table, column, columns = reading.table, reading.column_for("id"), reading.schema.columns
    if column is None or column in table.filter_columns or column == reading.column_for("user"):
        return
    name, arm = table.header[column], f"trim({as_text(columns['arm'])})" if "arm" in columns else "''"
    key, figures = f"event, {arm}", [as_text(each) for option, each in columns.items() if option != "arm"]
    named = f"(SELECT *, {hashed_user_sql(table, column, *_NO_ID)} AS event FROM {table.rows})"

    def different(cells: str) -> tuple[int, int]:
        """The rows with an id, and the different values of these cells. Sorting takes less memory than grouping."""
        hashes = table.arrays(f"SELECT hash({cells}) AS hashes FROM {named} WHERE event <> hash(NULL)")["hashes"]
        hashes.sort()
        return len(hashes), int(np.count_nonzero(hashes[1:] != hashes[:-1])) + 1

    rows, ids = different("event")
    ids = different(key)[1] if ids < rows else ids
    differing = ids < rows and different(", ".join([key, *figures]))[1] > ids
    if differing and fold(name) == "id":  # It may as well be a user's.
        reading.known["only_whole_copies"] = True
        ids, differing = different(", ".join(map(as_text, range(table.own_columns))))[1], False
    if _FEWEST_IDS * rows <= ids < rows:
        fix = _merge_hint(name) if differing else f"To count each once, give {option_hint('id', name)}."
        yield (
            f"{rows - ids:,} rows repeat the {name!r} of another, so the same events may be counted several times. "
            f"{fix} If each row is an event of its own, give {where_hint(f'{name}!=none')}."
        )


def _several_experiments(reading: Reading) -> Iterator[str]:
    """Each value of such a column must have two arms, or it is only another name for the arm."""
    table, columns = reading.table, reading.schema.columns
    arms = f"count(DISTINCT trim({as_text(columns['arm'])}))" if "arm" in columns else "count(*)"
    for column, name in enumerate(table.header):
        words = words_in(name.rpartition(".")[2])
        is_named = words & _EXPERIMENTS and (words & _NAMING or words <= {*_EXPERIMENTS, "ab", "feature"})
        if not is_named or column in {*columns.values(), *table.filter_columns}:
            continue
        cells = f"trim({as_text(column)}) AS test, {arms} > 1"
        found = table.query(f"SELECT {cells} FROM {table.rows} GROUP BY test ORDER BY count(*) DESC, test")
        if len(tests := [test for test, has_arms in found if test and has_arms]) > 1:
            blanks = f" or {name}=" * (reading.options.per_user is not None and any(not test for test, _ in found))
            yield (
                f"The rows mix {len(tests):,} experiments: {name!r} is {listing(map(repr, tests), most=5)}. To read "
                f"one, give {where_hint(f'{name}={tests[0]}{blanks}')}. "
                f"To pool them, give {where_hint(f'{name}!=none')}."
            )
