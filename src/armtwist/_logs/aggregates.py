"""Reads the shapes in which a row stands for many rewards: counts, rates, totals and summaries."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from .._base.arrays import Ints
from .._base.errors import BadInput
from .._options.log import LogOptions
from .cells import BadCell, MissingCells, is_placeholder, locating_bad_cells
from .limits import MAX_TRIALS
from .log import Arm, Log, assemble, clean_name
from .numbers import read_numbers
from .reading import Reading
from .schema import Schema, column_for, figure_hint, option_by_name, where_hint, words_in
from .statistics import few_units_factor
from .table import SqlTable, as_text, cells_equal
from .times import Times

_MAX_COLUMNS_TRIED = 50

#: A distinct row: how many times it occurs, and its numbers by option.
_Row = tuple[int, dict[str, float]]


def aggregate_sizes(table: SqlTable, schema: Schema) -> Counter[str]:
    """The number of rows with each text in the arm's column."""
    sizes: Counter[str] = Counter()
    for arm, *_, times in _groups(table, schema):
        sizes[arm] += times
    return sizes


def read_aggregates(table: SqlTable, schema: Schema, options: LogOptions) -> Reading:
    """Add up each arm's rows into a log of counts, of totals or of summaries."""
    columns = schema.columns
    groups = [(dict(zip(columns, cells, strict=True)), times) for *cells, times in _groups(table, schema)]
    values = {
        option: _read_column(table, option, column, {row[option] for row, _ in groups if row["arm"].strip()})
        for option, column in columns.items()
        if option != "arm"
    }
    omits_zeros = any(all(values[option].values()) for option in values.keys() & {"successes", "rate", "total"})
    missing = MissingCells(table, options.missing, omits_zeros)
    rows: dict[str, list[_Row]] = defaultdict(list)
    excess: dict[str, str] = {}
    for row, times in sorted(groups, key=lambda group: not group[0]["arm"].strip()):  # An empty reward is asked first.
        cells = [(columns[option], cell) for option, cell in row.items()]
        name = clean_name(row["arm"])
        if not name and not "".join(row.values()).strip():
            missing.skip_blank(cells)
        elif not name:
            missing.fill("arm", columns["arm"], cells, times)
        else:
            numbers = {option: values[option].get(row[option], 0.0) for option in values}
            kept = all(missing.fill(o, columns[o], cells, times) for o in _lacking(row, numbers["count"]))
            if kept and numbers.get("successes", 0) > numbers["count"] and name not in excess:
                excess[name] = cells_equal(cells)
            rows[name] += [(times, numbers)] if kept else []
    warnings = [*table.warnings, *missing.warnings, *_excess_warning(table, rows, excess)]
    arms = {name: _pool(name, each) for name, each in rows.items()}
    if "successes" in values and not all(value.is_integer() for value in values["successes"].values()):
        warnings.append(
            "Some successes are fractions, so each arm's sum was rounded to a whole number. If they are amounts, "
            "give --total in place of --successes."
        )
    if "rate" in values:
        warnings.append("Each arm's successes are its count times its rate, rounded to a whole number.")
    if any(sum(times for times, _ in each) > 1 for each in rows.values()):
        warnings += _repeats_warning(table, columns, options)
    unit = table.header[next(column for option, column in columns.items() if option not in ("arm", "count"))]
    log = assemble(arms, "counts" if schema.shape == "rates" else schema.shape, warnings, unit)
    if schema.shape == "totals":
        log = _with_few_rows(log, np.array([sum(n for n, row in rows[name] if row["count"]) for name in log.names]))
    by_column = {columns[option]: each for option, each in values.items()}
    return Reading(table, schema, options, log, by_column, {row["arm"]: clean_name(row["arm"]) for row, _ in groups})


def _with_few_rows(log: Log, rows: Ints) -> Log:
    """Totals show the spread of an arm's rewards only by how its rows differ, so a few rows show little of it."""
    log = replace(log, design_effects=np.where(rows > 1, few_units_factor(rows), log.counts))
    if rows.min() > 1:
        return log
    doubt = (
        "One row for an arm does not say how its rewards vary, so it is simulated with a standard deviation as large "
        "as its mean. Export a row for each day, or give --mean and --sd in place of --total."
    )
    return replace(log, warnings=(*log.warnings, doubt), doubts=(doubt,))


def _groups(table: SqlTable, schema: Schema) -> list[tuple[Any, ...]]:
    selected = ", ".join(f"{as_text(column)} AS {option}" for option, column in schema.columns.items())
    return table.cached(SqlTable.group, f"SELECT {selected}, count(*) FROM {table.rows} GROUP BY ALL")


def _lacking(row: Mapping[str, str], count: float) -> list[str]:
    """The options whose empty cell matters. A row of no trials needs no mean, and a row of one needs no sd."""
    if is_empty(row["count"]):
        return ["count"]
    needed = {"successes": count > 0, "rate": count > 0, "total": count > 0, "mean": count > 0, "sd": count > 1}
    return [option for option, cell in row.items() if needed.get(option) and is_empty(cell)]


def _excess_warning(table: SqlTable, rows: Mapping[str, list[_Row]], excess: Mapping[str, str]) -> list[str]:
    """Warn of a row with more successes than trials, and refuse an arm with more.

    A row may have more clicks than impressions, since they are counted on different days.
    """
    for name, condition in excess.items():
        successes, count = (sum(times * row[each] for times, row in rows[name]) for each in ("successes", "count"))
        if successes > count:
            raise BadInput(
                f"In {table.locate(condition)}, arm {name!r} has more successes ({successes:,.10g}) than trials "
                f"({count:,.0f}). Correct the row, or check that --count and --successes are not swapped. For amounts, "
                "give --total in place of --successes."
            )
    return [
        f"In {table.locate(condition)}, arm {name!r} has more successes than trials. It was added to the arm's "
        "other rows, as was any other such row."
        for name, condition in list(excess.items())[:3]
    ]


def _pool(name: str, rows: list[_Row]) -> Arm:
    """Pool one arm's rows into its count, mean and standard deviation."""
    count = sum(times * int(row["count"]) for times, row in rows)
    if count > MAX_TRIALS:
        raise BadInput(f"Arm {name!r} has over {MAX_TRIALS:.0e} trials, the limit. Check --count.")
    if not count:
        return Arm(0)
    if "total" in rows[0][1]:
        rows = [(times, row) for times, row in rows if row["count"]]
        mean, freedom = math.fsum(times * row["total"] for times, row in rows) / count, sum(n for n, _ in rows) - 1
        scatter = math.fsum(times * (row["total"] - row["count"] * mean) ** 2 / row["count"] for times, row in rows)
        return Arm(count, mean, math.sqrt(scatter / freedom) if freedom else abs(mean))
    if "mean" not in rows[0][1]:
        each = (times * (row["count"] * row["rate"] if "rate" in row else row["successes"]) for times, row in rows)
        return Arm.of_clicks(round(math.fsum(each)), count)
    rows = [(times, row) for times, row in rows if row["count"]]
    mean = math.fsum(times * row["count"] / count * row["mean"] for times, row in rows)
    variance = math.fsum(
        times * ((row["count"] - 1) * row["sd"] ** 2 + row["count"] * (row["mean"] - mean) ** 2) for times, row in rows
    ) / max(count - 1, 1)
    as_given = len(rows) == rows[0][0] == 1 and count > 1
    return Arm(count, mean, rows[0][1]["sd"] if as_given else math.sqrt(variance))


def _repeats_warning(table: SqlTable, columns: Mapping[str, int], options: LogOptions) -> list[str]:
    """Warn that an arm's rows were added, and name the column that best separates them.

    Of equally good columns, it is the one with fewest values. A row for each arm and time needs no warning.
    """
    opening = "Some arms have several rows, which were added together."
    arm = f"trim({as_text(columns['arm'])})"
    others = [i for i, name in enumerate(table.header) if name and i not in columns.values()]
    others = others[:_MAX_COLUMNS_TRIED]
    sizes = [f"[count(DISTINCT ({arm}, c{i})), -count(DISTINCT c{i})]" for i in others]
    [(arms, rows, *scores)] = table.query(
        f"SELECT {', '.join([f'count(DISTINCT {arm})', 'count(*)', *sizes])} FROM {table.rows} WHERE {arm} <> ''"
    )
    if not scores or max(scores)[0] == arms:
        return [f"{opening} No other column separates them: check that they are not duplicates."]
    name = table.header[column := others[scores.index(max(scores))]]
    if max(scores)[0] == rows and column == column_for(table.header, options, "time", columns.values()):
        with suppress(BadInput):
            Times(table, column, options.date_order).seconds()
            return []
    return [f"{opening} The column {name!r} separates them: to read one part, give {where_hint(f'{name}=VALUE')}."]


def is_empty(cell: str) -> bool:
    """Whether a cell has no value. Statistics packages write NaN for the sd of one reward, and the mean of none."""
    return is_placeholder(cell) or cell.strip().lower() in ("nan", "#div/0!")


def _read_column(table: SqlTable, option: str, column: int, cells: set[str]) -> dict[str, float]:
    """The value of each cell that is not empty."""
    name, counts = table.header[column], option in ("count", "successes")
    with locating_bad_cells(table, column):
        values = read_numbers({c for c in cells if not is_empty(c)}, semicolons=table.semicolons, counts=counts)
        if option in ("sd", "rate") and (negative := [cell for cell, value in values.items() if value < 0]):
            what = "standard deviation" if option == "sd" else option
            raise BadCell(negative[0], f"is negative. A {what} must be 0 or more: correct it")
        if counts:
            _check_fractions(option, name, values)
        return _rates(name, values) if option == "rate" else values


def _check_fractions(option: str, name: str, values: dict[str, float]) -> None:
    """Refuse fractions in a column of counts, and in one of successes where they look like rates.

    Ad platforms share a conversion among several clicks, so successes may be fractions.
    """
    fractions = [cell for cell, value in values.items() if not value.is_integer() or "%" in cell]
    if not fractions:
        return
    if option == "count":
        raise BadCell(fractions[0], "is not a whole number. Write counts in plain digits")
    likely = "rate" if "%" in "".join(values) else option_by_name(name)
    if likely or max(values.values()) <= 1:
        kinds = {"rate": "a rate", "mean": "a mean", "total": "a total amount"}
        options = [likely] if likely else ["rate", "total"]
        ways = "; if it is ".join(f"{kinds[each]}, give {figure_hint(each, name)}" for each in options)
        raise BadCell(fractions[0], f"is not a whole number. If it is {ways} in place of --successes")
    if all(re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell.strip()) for cell in fractions):
        raise BadCell(fractions[0], "is not a whole number, unless its point parts thousands. Write it in plain digits")


def _rates(name: str, values: dict[str, float]) -> dict[str, float]:
    """Rates from 0 to 1. A number with no % is a percentage only if the column's name says so."""
    bare = {cell: value for cell, value in values.items() if value and "%" not in cell}
    if bare and ("%" in name or words_in(name) & {"percent", "percentage", "pct"}):
        if max(bare.values()) <= 1:  # A spreadsheet stores 3.2% as 0.032, whatever its column is called.
            raise BadCell(
                min(bare),
                "could be a percentage or a fraction. If 0.5 means a half, as in a cell that is formatted as a "
                "percentage, rename the column `rate`. If it means 0.5%, add % to the cells",
            )
        values = values | {cell: value / 100 for cell, value in bare.items()}
    if over := [cell for cell, value in values.items() if value > 1]:
        raise BadCell(over[0], "is a rate over 1. If it is a percentage, add % to the cells or to the column's name")
    return values
