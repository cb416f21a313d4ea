"""From a file or a data frame to a Log."""

from typing import Any

from .._base.errors import BadInput, unknown
from .._options.log import LogOptions, conditions
from .aggregates import read_aggregates
from .layout import SHAPES, choose_layout, header_words, possible_shapes
from .log import Log
from .rewards import read_events, read_wide
from .sources import NOT_UTF8, open_tables
from .table import Table, connect


def read_log(source: Any, **given: Any) -> Log:
    """Read a local file or a data frame. The keywords are those of `LogOptions`."""
    import duckdb

    options = LogOptions(**given)
    wide, where, missing = options.wide, conditions(options.where), options.missing
    if missing not in (None, "drop", "zero"):
        raise unknown("value of --missing", str(missing), ["drop", "zero"])
    named = {role: name for roles in SHAPES.values() for role in roles if (name := getattr(options, role)) is not None}
    shapes = possible_shapes(named, wide)

    def read(table: Table) -> Log:
        if not table.query(f"SELECT 1 FROM {table.rows} LIMIT 1"):
            raise BadInput("The log has column names but no rows. Export it again with its data.")
        if wide:
            return read_wide(table.where(where), missing)
        layout = choose_layout(table.header, named, shapes)
        if layout.shape == "events":
            return read_events(table.where(where), layout.columns, missing)
        return read_aggregates(table.where(where), layout, missing)

    try:
        with connect() as (database, scratch):
            for table in open_tables(database, scratch, source, header_words(named), wide):
                try:
                    return read(table)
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
