"""SQL for the number in each cell of a column, for the work that is done row by row in DuckDB."""

import re
from collections.abc import Mapping
from contextlib import suppress

from .._base.errors import BadInput
from .cells import bad_cell
from .labels import is_placeholder
from .limits import LARGEST_NUMBER, MAX_DISTINCT_ROWS
from .numbers import BadCell, is_number, read_numbers
from .table import Table, as_text

_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?")


def plain_sql(cell: str, number: str, semicolons: bool) -> str:
    """SQL for whether DuckDB's reading `number` of a text `cell` is surely the right one."""
    plain = f"abs({number}) <= {LARGEST_NUMBER} AND NOT contains({cell}, '_')"  # DuckDB reads 1_2 as 12.
    return f"{plain} AND trim({cell}) NOT LIKE '%.___'" if semicolons else plain  # The point may part thousands.


def known_numbers(table: Table, column: int, values: Mapping[str, float]) -> str:
    """For a column that has been read already, and gave these values for the cells that Python saw."""
    odd = {cell: value for cell, value in values.items() if not (_PLAIN.fullmatch(cell) and float(cell) == value)}
    if not odd or table.type_of(column) == "BOOLEAN":
        return f"try_cast(c{column} AS DOUBLE)"
    return f"coalesce({table.lookup(as_text(column), odd)}, try_cast({as_text(column)} AS DOUBLE))"


def numbers(table: Table, column: int, *, lenient: bool = False) -> str:
    """NULL for an empty cell. A cell that is no number is refused, or if `lenient` is NULL too."""
    cell = as_text(column)
    plain = f"coalesce({plain_sql(cell, f'try_cast({cell} AS DOUBLE)', table.semicolons)}, false)"
    found = table.query(
        f"SELECT CASE WHEN NOT {plain} THEN {cell} END AS odd, min({cell}) FILTER (contains({cell}, '.')) "
        f"FROM {table.rows} GROUP BY odd LIMIT {MAX_DISTINCT_ROWS + 2}"
    )
    if len(found) > MAX_DISTINCT_ROWS + 1:
        raise BadInput(
            f"Column {table.header[column]!r} has more than {MAX_DISTINCT_ROWS:,} different cells that are not "
            "written like 1234.5, which is the limit. Write its numbers so."
        )
    cells = {odd for odd, _ in found if odd and not is_placeholder(odd) and (is_number(odd) or not lenient)}
    with_point = next((example for odd, example in found if odd is None), None)
    try:
        values = read_numbers(cells, semicolons=table.semicolons, with_point=with_point)
    except BadCell as error:
        values = {}
        with suppress(BadCell):  # A column of counts is known by its having no fraction anywhere.
            values = read_numbers(cells, semicolons=table.semicolons, counts=True) if not with_point else {}
        if not values and not lenient:
            raise bad_cell(table, column, error) from None
    return f"CASE WHEN {plain} THEN try_cast({cell} AS DOUBLE) ELSE {table.lookup(cell, values)} END"
