"""From a file or a data frame to a Log."""

from collections.abc import Mapping
from typing import Any

from .._base.errors import BadInput, unknown
from .aggregates import read_aggregates
from .layout import choose_layout, header_words, possible_shapes
from .log import Log
from .rewards import read_events, read_wide
from .sources import NOT_UTF8, open_tables
from .table import Table, connect


def read_log(
    source: Any,
    *,
    arm: str | None = None,
    reward: str | None = None,
    count: str | None = None,
    successes: str | None = None,
    mean: str | None = None,
    sd: str | None = None,
    wide: bool = False,
    where: Mapping[str, object] | None = None,
    missing: str | None = None,
) -> Log:
    """Read a local CSV, TSV, JSON Lines or Parquet file, or a pandas or Polars frame.

    Name the columns of one shape: `arm` and `reward` for a row per event; `arm`, `count` and `successes`
    for counts; `arm`, `count`, `mean` and `sd` for summaries; or set `wide` for a column per arm. A column
    that has its option's own name needs no option. `where` keeps the rows that have the given value in
    each given column. An empty reward is an error unless `missing` is "drop" or "zero".
    """
    import duckdb

    if missing not in (None, "drop", "zero"):
        raise unknown("value of --missing", str(missing), ["drop", "zero"])
    options = {"arm": arm, "reward": reward, "count": count, "successes": successes, "mean": mean, "sd": sd}
    named = {option: str(name) for option, name in options.items() if name is not None}
    shapes = possible_shapes(named, wide)

    def read(table: Table) -> Log:
        if not table.query(f"SELECT 1 FROM {table.rows} LIMIT 1"):
            raise BadInput("The log has column names but no rows. Export it again with its data.")
        if wide:
            return read_wide(table.where(where or {}), missing)
        layout = choose_layout(table.header, named, shapes)
        if layout.shape == "events":
            return read_events(table.where(where or {}), layout.columns, missing)
        return read_aggregates(table.where(where or {}), layout, missing)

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
