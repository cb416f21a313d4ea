"""pandas and Polars data frames."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from ..._base.errors import BadInput
from ..table import Table, numbered
from .parquet import typed_columns

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# DuckDB would take the type of a column of objects from a sample of it, and knows none of the others.
_READ_AS_TEXT = ("object", "period", "interval", "complex", "float16", "float128")


def frame_table(database: DuckDBPyConnection, frame: Any) -> Table:
    libraries = {kind.__module__.partition(".")[0] for kind in type(frame).__mro__ if kind.__name__ == "DataFrame"}
    if not libraries & {"pandas", "polars"}:
        raise BadInput(
            f"A log is a path, a list of paths, or a pandas or Polars DataFrame, not a {type(frame).__name__}."
        )
    if "pandas" in libraries:
        # groupby() leaves the arms in the index.
        if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
            frame = frame.reset_index(levels)
    elif not find_spec("pyarrow"):
        raise BadInput("DuckDB reads a Polars frame through pyarrow. Run: pip install pyarrow")
    if not (names := list(map(str, frame.columns))):
        raise BadInput("The data frame is empty. Give one with the log's rows.")
    if "pandas" in libraries:
        frame = frame.set_axis([f"c{i}" for i in range(len(names))], axis=1)
        frame = frame.assign(**{name: _plain(frame[name]) for name in frame.columns})
    database.register("frame", frame)
    header, cells = typed_columns(names, database.sql("FROM frame"), nested=True)
    return Table(database, header, f"(SELECT {numbered(cells)} FROM frame)")


def _plain(column: Any) -> Any:
    """A pandas column in a type that DuckDB reads."""
    if column.dtype.name.startswith("Sparse"):
        column = column.sparse.to_dense()
    kind = column.dtype.categories.dtype if column.dtype.name == "category" else column.dtype
    return column.astype("string") if kind.name.startswith(_READ_AS_TEXT) else column
