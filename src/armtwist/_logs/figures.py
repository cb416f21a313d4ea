"""The numbers that a column of counts, successes, rates or standard deviations may hold."""

import re

from .cells import bad_cell
from .hints import option_hint
from .labels import is_placeholder
from .layout import words_in
from .numbers import BadCell, read_numbers
from .table import Table


def is_empty(cell: str) -> bool:
    """Statistics packages write NaN for the standard deviation of one reward, and for the mean of none."""
    return is_placeholder(cell) or cell.strip().lower() in ("nan", "#div/0!")


def read_figures(table: Table, option: str, column: int, cells: set[str]) -> dict[str, float]:
    """The value of each cell that is not empty."""
    name, counts = table.header[column], option in ("count", "successes")
    try:
        values = read_numbers({c for c in cells if not is_empty(c)}, semicolons=table.semicolons, counts=counts)
        if option in ("sd", "rate") and (negative := [cell for cell, value in values.items() if value < 0]):
            what = "standard deviation" if option == "sd" else option
            raise BadCell(negative[0], f"is negative. A {what} must be 0 or more: correct it")
        if counts:
            _check_fractions(option, name, values)
        return _rates(name, values) if option == "rate" else values
    except BadCell as error:
        raise bad_cell(table, column, error) from None


def _check_fractions(option: str, name: str, values: dict[str, float]) -> None:
    """Ad platforms share a conversion among several clicks, so successes may be fractions. But so are rates."""
    fractions = [cell for cell, value in values.items() if not value.is_integer() or "%" in cell]
    if not fractions:
        return
    if option == "count":
        raise BadCell(fractions[0], "is not a whole number. Write counts in plain digits")
    like_rates = "%" in "".join([name, *values]) or words_in(name) & {"rate", "ctr", "cvr"} or max(values.values()) <= 1
    if like_rates:
        raise BadCell(
            fractions[0],
            f"is not a whole number. If it is a rate, give {option_hint('rate', name)} in place of --successes; "
            "for amounts, give --count, --mean and --sd",
        )
    if all(re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell.strip()) for cell in fractions):
        raise BadCell(fractions[0], "is not a whole number, unless its point parts thousands. Write it in plain digits")


def _rates(name: str, values: dict[str, float]) -> dict[str, float]:
    """Rates from 0 to 1. A number with no % is a percentage only if the column's name says so."""
    bare = {cell: value for cell, value in values.items() if value and "%" not in cell}
    if bare and ("%" in name or words_in(name) & {"percent", "percentage", "pct"}):
        if max(bare.values()) <= 1:  # A spreadsheet stores 3.2% as 0.032, whatever its column is called.
            raise BadCell(min(bare), "could be a percentage or a fraction. Add % to the cells, or rename the column")
        values = values | {cell: value / 100 for cell, value in bare.items()}
    if over := [cell for cell, value in values.items() if value > 1]:
        raise BadCell(over[0], "is a rate over 1. If it is a percentage, add % to the cells or to the column's name")
    return values
