"""Reads numbers as people and spreadsheets write them, in Python and as SQL.

`1,234` is one number in London and another in Berlin, so a column is read as a whole: the cells that
can be read only one way settle the decimal mark for the rest.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress

from .._base.errors import BadInput
from .cells import BadCell, bad_cell, is_placeholder
from .limits import LARGEST_NUMBER, MAX_DISTINCT_ROWS, MAX_TRIALS
from .table import SqlTable, as_text

_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_LOOKALIKES = str.maketrans("\N{MINUS SIGN}\N{FULLWIDTH HYPHEN-MINUS}\N{FULLWIDTH FULL STOP}", "--.")
# By decimal mark. Thousands come in threes, or in India in twos before the last three.
_GRAMMARS = {
    mark: re.compile(
        rf"(?P<sign>[-+]?)(?=[{mark}]?\d)"
        rf"(?P<whole>\d*|[1-9]\d{{0,2}}(?:[{other}'\u2019\s]\d{{3}})+|[1-9]\d?(?:,\d\d)+{other}\d{{3}})"
        rf"(?:[{mark}](?P<fraction>\d*))?(?:[eE](?P<exponent>[-+]?\d{{1,4}}))?\s?(?P<percent>%?)"
    )
    for mark, other in (".,", ",.")
}
_SYMBOL = (
    r"(?:[A-Z]{0,3}[$£¥€₹₩₽₺₪₫₴₦₱฿]|kr\.?|zł|Kč|Ft|Rs\.?|円|元|"
    "USD|EUR|GBP|JPY|CNY|INR|CAD|AUD|NZD|CHF|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|SGD|HKD|KRW|TRY)"
)
# Accountants put a negative amount in brackets, and write zero as a dash.
_MONEY = re.compile(
    rf"\(?(?P<sign>[-+]?)(?P<before>{_SYMBOL}?)\s*\(?(?P<amount>[-+]?[\d.,'\u2019\s]*\d|-)"
    rf"\)?\s*(?P<after>{_SYMBOL}?)\)?"
)

_PLAIN = re.compile(r"-?[0-9]+(\.[0-9]+)?(e[-+]?[0-9]+)?")


def read_numbers(
    cells: Collection[str], *, semicolons: bool, counts: bool = False, with_point: str | None = None
) -> dict[str, float]:
    """The value of each distinct, non-empty cell of one column.

    `semicolons` says that the file may come from a country that writes decimal commas. `counts` says that
    the numbers are of things, so that `1,234` has no fraction. `with_point` is a cell from elsewhere in the
    column that has already been read with a decimal point.
    """
    _check_one_currency(cells)
    readings = {cell: (_read(cell, "."), _read(cell, ",")) for cell in sorted(cells)}
    with_comma = None
    doubtful = []
    for cell, (by_point, by_comma) in readings.items():
        if by_point is None and by_comma is None:
            raise BadCell(cell, "is not a finite number. Correct it, or empty it and give --missing drop")
        if by_comma is None:
            with_point = with_point or cell
        elif by_point is None:
            with_comma = with_comma or cell
        elif by_point != by_comma:
            doubtful.append(cell)
    if with_point and with_comma:
        raise BadCell(
            with_comma,
            f"has a decimal comma, while {with_point.strip()!r} has a decimal point. Write them one way",
        )
    if doubtful and not (with_point or with_comma):
        with_comma = doubtful[0] if _likely_mark(doubtful, semicolons, counts) == "," else None
    values = {cell: both[bool(with_comma)] or 0.0 for cell, both in readings.items()}
    for cell, value in values.items():
        _check_range(cell, value, counts)
    return values


def is_number(cell: str) -> bool:
    return _read(cell, ".") is not None or _read(cell, ",") is not None


def is_zero(cell: str) -> bool:
    return 0 in (_read(cell, "."), _read(cell, ","))


def _read(cell: str, mark: str) -> float | None:
    text = cell.strip().translate(_LOOKALIKES)
    if text.isdecimal():
        return float(text)
    if not (parts := _GRAMMARS[mark].fullmatch(text) or _GRAMMARS[mark].fullmatch(_amount(text))):
        return _WORDS.get(text.lower())
    digits = re.sub(r"\D", "", parts["whole"])
    exponent = int(parts["exponent"] or 0) - 2 * len(parts["percent"])
    return float(f"{parts['sign']}{digits}.{parts['fraction'] or 0}e{exponent}")


def _amount(text: str) -> str:
    """A sum of money without its currency, or nothing if the text is not one."""
    money = _MONEY.fullmatch(text)
    if not money or not (money["before"] or money["after"]) or text.count("(") != text.count(")"):
        return ""
    return "0" if money["amount"] == "-" else ("-" if "(" in text else money["sign"]) + money["amount"]


def _currency(cell: str) -> str:
    money = _MONEY.fullmatch(cell.strip().translate(_LOOKALIKES))
    return money["before"] or money["after"] if money else ""


def _check_one_currency(cells: Collection[str]) -> None:
    examples = {_currency(cell): cell for cell in sorted(cells) if not cell.isdecimal()}
    examples.pop("", None)
    if len(examples) > 1:
        first, second, *_ = examples.values()
        raise BadCell(second, f"is in another currency than {first.strip()!r}. Convert the amounts to one")


def _likely_mark(doubtful: list[str], semicolons: bool, counts: bool) -> str:
    """The decimal mark of a column where every cell with a mark looks like `1,234` or `1.234`."""
    marks = {"," if "," in cell else "." for cell in doubtful}
    currency = _currency(doubtful[0])
    if currency in ("$", "US$", "£", "¥", "₹", "USD", "GBP") and not semicolons:  # These go with a decimal point.
        return "."
    if not semicolons and not currency and (marks == {"."} or (counts and marks == {","})):
        return "."
    # A count has no fraction, so its mark parts thousands, unless all are like 12.000.
    if counts and len(marks) == 1 and not all(cell.strip().endswith("000") for cell in doubtful):
        return "." if marks == {","} else ","
    cell = max(doubtful, key=lambda cell: "," in cell)
    small, large = sorted(_read(cell, mark) or 0.0 for mark in ".,")
    raise BadCell(
        cell,
        f"could be {small:g} or {large:g}. Save the file with commas between cells, "
        "decimal points and no thousands separators",
    )


def _check_range(cell: str, value: float, counts: bool) -> None:
    largest = MAX_TRIALS if counts else LARGEST_NUMBER
    if abs(value) > largest:
        raise BadCell(cell, f"is past the limit of {largest:.0e}. Correct it, or use larger units")
    if counts and value < 0:
        raise BadCell(cell, "is negative. A count must be 0 or more: correct it")


def plain_sql(cell: str, number: str, semicolons: bool) -> str:
    """SQL for whether DuckDB's reading `number` of a text `cell` is surely the right one."""
    plain = f"abs({number}) <= {LARGEST_NUMBER} AND NOT contains({cell}, '_')"  # DuckDB reads 1_2 as 12.
    return f"{plain} AND trim({cell}) NOT LIKE '%.___'" if semicolons else plain  # The point may part thousands.


def known_numbers_sql(table: SqlTable, column: int, values: Mapping[str, float]) -> str:
    """SQL for the number in each cell of a column that was read already, where Python found these `values`."""
    odd = {cell: value for cell, value in values.items() if not (_PLAIN.fullmatch(cell) and float(cell) == value)}
    if not odd or table.type_of(column) == "BOOLEAN":
        return f"try_cast(c{column} AS DOUBLE)"
    return f"coalesce({table.lookup(as_text(column), odd)}, try_cast({as_text(column)} AS DOUBLE))"


def numbers_sql(table: SqlTable, column: int, *, lenient: bool = False) -> str:
    """SQL for the number in each cell of a column, which is NULL for an empty cell.

    A cell that is no number is refused, or if `lenient` is NULL too.
    """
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
