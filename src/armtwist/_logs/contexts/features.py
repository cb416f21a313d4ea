"""Reads the columns of features as numbers or as categories, and refuses those that hold ids.

Vowpal Wabbit's logs bring their own features. One that an event lacks is 0 there.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._base.errors import BadInput, unknown
from ..limits import MAX_FEATURES
from ..schema import matching
from .rows import Rows

#: Rows times feature columns, and rows times arms.
MAX_CELLS = 5 * 10**7
#: A column with fewer different values than this is never taken for ids.
_FEWEST_IDS = 100
_ID_NAME = re.compile(r"(?i:(^|[\W_])(uu|gu)?id$)|[a-z]I[dD]$")


class Values(NamedTuple):
    """A column's value in each row: numbers, or places among its `levels`. NaN where the cell is empty."""

    name: str
    values: Floats
    levels: tuple[str, ...] | None = None
    #: Whether it says only that something is present, and so stays 0 or 1.
    is_flag: bool = False


def check_cells(rows: int, columns: int, what: str) -> None:
    if rows * columns > MAX_CELLS:
        raise BadInput(
            f"{rows:,} rows of {columns:,} {what} pass the limit of {MAX_CELLS:,} cells for a log with contexts. "
            f"Keep part of the log with --where, or export a sample of {MAX_CELLS // columns:,} rows."
        )


def read_column(rows: Rows, column: int, categorical: Collection[int]) -> Values:
    """Read a column as numbers if every cell is one, and otherwise as categories."""
    name = rows.header[column]
    if column not in categorical and rows.is_numeric(column):
        return Values(name, rows.numbers(column))
    distinct, share_of_numbers = rows.profile(column)
    may_be_numbers = column not in categorical and share_of_numbers >= 0.5
    if not may_be_numbers:
        if distinct >= _FEWEST_IDS and 2 * distinct > len(rows):
            raise _ids(name, distinct, len(rows))
        check_feature_count({name: distinct})
    levels, codes = levels_of(rows.texts(column))
    if may_be_numbers:
        _refuse_stray_text(rows, name, levels, codes)
    return Values(name, codes, levels)


def levels_of(texts: Collection[str]) -> tuple[tuple[str, ...], Floats]:
    levels = sorted(set(texts) - {""})
    places = {"": np.nan, **{level: place for place, level in enumerate(levels)}}
    return tuple(levels), np.fromiter(map(places.__getitem__, texts), float, len(texts))


def _refuse_stray_text(rows: Rows, name: str, levels: Sequence[str], codes: Floats) -> None:
    """Refuse a few cells such as NA or inf, which would otherwise turn a column of numbers into categories."""
    filled = np.flatnonzero(~np.isnan(codes))
    is_number = np.array([is_finite_number(level) for level in levels], bool)[codes[filled].astype(int)]
    if not is_number.all():
        row = filled[np.argmin(is_number)]
        raise BadInput(
            f"In {rows.place(row)}, column {name!r}: {levels[int(codes[row])][:80]!r} is not a finite number, as "
            f"most of the column is. Correct it, or give --categorical {name} if the column holds categories."
        )


def is_finite_number(text: str) -> bool:
    try:
        return bool(np.isfinite(float(text)))
    except ValueError:
        return False


def refuse_numeric_ids(column: Values) -> None:
    distinct = np.unique(column.values)
    if column.levels or len(distinct) < _FEWEST_IDS or (distinct % 1).any():
        return
    is_serial = len(distinct) == len(column.values) and np.ptp(distinct) < 2 * len(distinct)
    if is_serial or _ID_NAME.search(column.name):
        raise _ids(column.name, len(distinct), len(column.values))


def _ids(name: str, distinct: int, rows: int) -> BadInput:
    """The refusal of a column of ids, from which a model learns nothing that holds for the next visitor."""
    return BadInput(
        f"The column {name!r} looks like ids: it has {distinct:,} different values in {rows:,} rows. "
        "Give --features without it."
    )


def check_feature_count(counts: dict[str, int]) -> None:
    if (total := sum(counts.values())) > MAX_FEATURES:
        name = max(counts, key=counts.__getitem__)
        cause = f" The column {name!r} has {counts[name]:,} categories: merge its rare ones, or leave it out."
        raise BadInput(
            f"The log gives {total:,} features, and the limit is {MAX_FEATURES:,}."
            + (cause if counts[name] > 1 else " Name fewer with --features.")
        )


def dsjson_feature_names(header: Sequence[str]) -> list[str]:
    """The columns of a DSJSON log's shared context, in which a key that starts with _ is no feature."""
    return [name for name in header if name.startswith("c.") and "._" not in name]


def with_absent_as_zero(column: Values) -> Values:
    if column.levels is None or not np.isnan(column.values).any():
        return column._replace(values=np.nan_to_num(column.values))
    return column._replace(values=np.nan_to_num(column.values, nan=len(column.levels)), levels=(*column.levels, ""))


def vw_text_features(rows: Rows, wanted: Sequence[str]) -> list[Values]:
    """Read the features of Vowpal Wabbit's text: `|user age:0.3 mobile` gives user.age and user.mobile.

    A word after the colon, as in `city:paris`, gives the flag city=paris.
    """
    lines, codes = levels_of(rows.texts(rows.find("features", "features")))
    line_of = np.nan_to_num(codes, nan=len(lines)).astype(int)
    found: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    for place, line in enumerate(lines):
        for name, value, scale in _vw_tokens(line):
            if not (is_finite_number(value) and is_finite_number(scale)):
                where = rows.place(int(np.argmax(line_of == place)))
                raise BadInput(f"In {where}, the feature {name!r} has no finite number after its colon. Correct it.")
            found[name][place] += float(value) * float(scale)
    categories = {name.partition("=")[0] for name in found} - found.keys()
    wanted = [f"{name}=*" if name in categories else name for name in wanted]
    names = matching(wanted, sorted(found)) if found else []
    for name in (name for name in names if name not in found):
        raise unknown("feature", name, sorted(found))
    check_feature_count(dict.fromkeys(names, 1))
    check_cells(len(line_of), len(names), "features")
    columns = []
    for name in names:
        values = np.zeros(len(lines) + 1)
        values[list(found[name])] = list(found[name].values())
        columns.append(Values(name, values[line_of], is_flag=set(found[name].values()) == {1}))
    return columns


def _vw_tokens(line: str) -> Iterator[tuple[str, str, str]]:
    """Each feature's name, its value and its namespace's scale. A space after the bar means no namespace."""
    for part in line.split("|")[1:]:
        tokens = part.split()
        namespace, _, scale = (tokens.pop(0) if part[:1].strip() else "").partition(":")
        for token in tokens:
            name, _, value = token.partition(":")
            try:
                float(value or 1)
            except ValueError:
                name, value = f"{name}={value}", "1"
            yield f"{namespace}.{name}" if namespace else name, value or "1", scale or "1"
