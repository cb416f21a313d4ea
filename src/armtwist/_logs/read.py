"""The steps from files or a data frame to a `Log`: open, filter, read a shape, merge by user, and check."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from .._base.errors import BadInput
from .._options.log import LogOptions
from .._options.where import parse_where
from .aggregates import aggregate_sizes, read_aggregates
from .doubts import check_for_misreading
from .events import choose_reward, event_sizes, read_events
from .files import NOT_UTF8, open_tables, with_derived_columns
from .log import Log
from .reading import Reading
from .repeats import once_each, unsettled
from .schema import Schema, choose_schema, find_column, header_words, named_columns, option_hint, sounds_like_arm
from .screening import check_for_incidents
from .table import SqlTable, connect
from .times import with_time_column
from .totals import without_totals
from .users import counting_users, per_user, with_exposed_arms
from .where import filtered, is_equality, with_filter_columns
from .wide import read_wide

Result = TypeVar("Result")


def read_log(source: Any, **given: Any) -> Log:
    """Read local files or a data frame, in the log's own units. The keywords are those of `LogOptions`."""
    options = LogOptions(**given)
    return with_table(source, options, lambda table: checked_reading(read_table(table, options)).log)


def with_table(source: Any, options: LogOptions, use: Callable[[SqlTable], Result]) -> Result:
    """Open a log, and call `use` with all of its rows. It is called again if DuckDB needs a tidied copy."""
    import duckdb

    words = header_words(named_columns(options))
    try:
        with connect() as (database, scratch):
            for table in open_tables(database, scratch, source, words, options.wide):
                try:
                    if not table.has("true"):
                        raise BadInput("The log has column names but no rows. Export it again with its data.")
                    return use(with_derived_columns(table, options))
                except duckdb.InvalidInputException as error:
                    rejection = error
            raise rejection
    except UnicodeDecodeError:
        raise BadInput(NOT_UTF8) from None
    except OSError as error:
        raise BadInput(f"Cannot read the log: {error}. Check the path and its permissions.") from None
    except duckdb.Error as error:
        cause = str(error).splitlines()[0].rpartition("Error: ")[2].partition("Try ")[0].strip(" .")
        if "UTF-8" in cause:
            raise BadInput(NOT_UTF8) from None
        raise BadInput(f"Cannot read the log: {cause}. Correct that, or export it again as CSV.") from error


def read_table(table: SqlTable, options: LogOptions, not_arms: Sequence[int] = ()) -> Reading:
    """Filter a table and read it in its shape. `not_arms` are columns of a wide log to pass over."""
    conditions = parse_where(options.where, table.header)
    picking = [each for each in conditions if is_equality(each)]
    trimming = [each for each in conditions if not is_equality(each)]
    named = {"time": options.time, "user": options.user, "id": options.id}
    aside = [*not_arms, *(find_column(table.header, name, role) for role, name in named.items() if name is not None)]
    table = with_filter_columns(replace(table, filter_columns=frozenset(aside)), conditions)

    def trimmed(table: SqlTable, schema: Schema | None = None) -> SqlTable:
        return once_each(filtered(table, trimming, options.date_order), options, schema)

    if options.wide:
        table = filtered(table, picking, options.date_order)
        return _settled(read_wide(table, options, trimmed))
    table, columns = choose_reward(table, named_columns(options), options)
    schema = choose_schema(table.header, columns, table.header[table.own_columns :])
    if "arm" in schema.stand_ins and schema.columns["arm"] >= table.own_columns:
        _check_for_arm_column(table, schema)
        table = table.with_warnings(
            f"The log has no column for --arm, so each {table.header[schema.columns['arm']]} is one."
        )
    options = with_time_column(table, options, schema.columns.values())
    sizes, read = (event_sizes, read_events) if schema.shape == "events" else (aggregate_sizes, read_aggregates)
    # A row of totals is known by the rows that it adds up, so it is looked for while they are all there.
    table = filtered(table, picking, options.date_order)
    table = without_totals(table, schema, arms := sizes(table, schema))
    table = trimmed(table, schema)
    if schema.shape == "events" and not all(map(str.strip, arms)):
        table = with_exposed_arms(table, schema, options)
    return _settled(read(table, schema, options))


def _check_for_arm_column(table: SqlTable, schema: Schema) -> None:
    """Files or sheets are no arms if each has several values in a column such as `treatment`."""
    part = schema.columns["arm"]
    for column, name in enumerate(table.header):
        mixed = f"SELECT 1 FROM {table.rows} GROUP BY c{part} HAVING min(c{column}) <> max(c{column})"
        if sounds_like_arm(name) and column not in schema.columns.values() and table.query(mixed):
            raise BadInput(
                f"The column {name!r} may hold the arms. If so, give {option_hint('arm', name)}. "
                f"If each {table.header[part]} is an arm, give {option_hint('arm', table.header[part])}."
            )


def _settled(reading: Reading) -> Reading:
    """Note what leaves the best arm open, while all columns are there to show it, and then count users."""
    return counting_users(per_user(reading.unsettled_by(*unsettled(reading))))


def checked_reading(reading: Reading) -> Reading:
    """Add the warnings of whatever may make the log mislead."""
    return check_for_incidents(check_for_misreading(reading))
