"""Applies the conditions of --where to a table."""

import re
from collections.abc import Iterable
from dataclasses import replace

from .._base.errors import BadInput, listing
from .._options.where import Comparison, Condition
from .cells import BadCell
from .log import clean_name
from .numbers import is_number, numbers_sql, read_numbers
from .schema import find_column
from .table import SqlTable, as_text, literal
from .times import Times, has_numbered_words


def is_equality(condition: Condition) -> bool:
    """Whether a condition is one `COL=VALUE`, which picks one of several tables, such as a test's, with its totals."""
    return len(condition) == 1 and condition[0].operator == "="


def with_filter_columns(table: SqlTable, conditions: Iterable[Condition]) -> SqlTable:
    """Mark the columns that only pick rows. One that is compared by size may be an arm of a wide log too."""
    named = (each.column for condition in conditions for each in condition if each.operator in ("=", "!="))
    return replace(
        table, filter_columns=table.filter_columns | {find_column(table.header, name, "where") for name in named}
    )


def filtered(table: SqlTable, conditions: Iterable[Condition], date_order: str | None) -> SqlTable:
    """Keep the rows that meet every condition, and refuse a condition that leaves none."""
    for condition in conditions:
        test = f"({' OR '.join(_test(table, each, date_order) for each in condition)})"
        first = condition[0]
        if not table.has(test):
            raise BadInput(f"No row is left by --where {condition}. {_values(table, first)}")
        if len(condition) == 1 and first.operator == "!=" and not table.has(f"NOT {test}"):
            table = table.with_warnings(f"--where {condition} leaves out no row. {_values(table, first)}")
        table = table.where(test)
    return table


def _test(table: SqlTable, comparison: Comparison, date_order: str | None) -> str:
    """SQL for one comparison, which is never NULL. Equality is of text, and order is of numbers or of times."""
    column, text = find_column(table.header, comparison.column, "where"), clean_name(comparison.value)
    if comparison.operator in ("=", "!="):
        return f"{'NOT ' * (comparison.operator == '!=')}{text_equals(column, text)}"
    try:
        if not re.search(r"\d", text):
            raise BadCell(text, "is neither")
        if clock := re.fullmatch(r"([01]\d|2[0-4]):([0-5]\d)", text):  # A time of day, on any date.
            value = 3600.0 * int(clock[1]) + 60 * int(clock[2])
            cells = f"(({Times(table, column, date_order).seconds()}) % 86400 + 86400) % 86400"
        elif is_number(text) and not has_numbered_words(table, column):
            cells, value = numbers_sql(table, column), read_numbers([text], semicolons=False)[text]
        else:
            times = Times(table, column, date_order)
            value, cells = times.read(text), times.seconds()
    except BadCell as error:
        raise BadInput(
            f"Cannot use --where {comparison}, which compares numbers or times: {text!r} {error.complaint}."
        ) from None
    return f"coalesce({cells} {comparison.operator} '{value!r}'::DOUBLE, false)"


def text_equals(column: int, text: str) -> str:
    """SQL for a cell that reads as the text, whatever its padding."""
    cell = _cleaned(column)
    if text.lower() in ("true", "false"):  # Each format spells these its own way.
        cell, text = f"lower({cell})", text.lower()
    # The plain comparison spares the matching rows the slower one.
    return f"({as_text(column)} = {literal(text)} OR {cell} = {literal(text)})"


def _cleaned(column: int) -> str:
    return f"nfc_normalize(trim({as_text(column)}))"


def _values(table: SqlTable, comparison: Comparison) -> str:
    cell = _cleaned(find_column(table.header, comparison.column, "where"))
    found = table.query(f"SELECT DISTINCT {cell} FROM {table.rows} ORDER BY 1 LIMIT 10")
    return f"Values in that column include: {listing(repr(each) for (each,) in found) or 'none'}."
