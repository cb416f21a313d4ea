"""The shapes in which a row stands for many rewards: counts, and summaries."""

import math
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from .._base.errors import BadInput
from .cells import Gaps, bad_cell
from .layout import Layout
from .limits import MAX_TRIALS
from .log import Arm, Log, assemble, clean_name
from .numbers import BadCell, read_numbers
from .table import Table, as_text, holding
from .totals import check_no_totals_arm

_MAX_COLUMNS_TRIED = 50

Part = tuple[int, dict[str, float]]
"""How many times a row occurs, and its numbers by option."""


def read_aggregates(table: Table, layout: Layout, missing: str | None) -> Log:
    columns = layout.columns
    selected = ", ".join(f"{as_text(column)} AS {option}" for option, column in columns.items())
    found = table.group(f"SELECT {selected}, count(*) FROM {table.rows} GROUP BY ALL")
    groups = [(dict(zip(columns, cells, strict=True)), times) for *cells, times in found]
    values = {
        option: _values(table, option, column, {row[option] for row, _ in groups if row["arm"].strip()})
        for option, column in columns.items()
        if option != "arm"
    }
    gaps = Gaps(table, missing)
    parts: dict[str, list[Part]] = defaultdict(list)
    for row, times in groups:
        cells = [(columns[option], cell) for option, cell in row.items()]
        name = clean_name(row["arm"])
        if not name and not "".join(row.values()).strip():
            gaps.skip_blank(cells)
        elif not name:
            gaps.fill("arm", columns["arm"], cells, times)
        else:
            numbers = {option: values[option].get(row[option], 0.0) for option in values}
            kept = all(gaps.fill(o, columns[o], cells, times) for o in _lacking(row, numbers["count"]))
            if kept and numbers.get("successes", 0) > numbers["count"]:
                raise BadInput(
                    f"In {table.locate(holding(cells))}, arm {name!r} has more successes "
                    f"({numbers['successes']:,.0f}) than trials ({numbers['count']:,.0f}). "
                    "Correct the row, or check that --count and --successes are not swapped."
                )
            parts[name] += [(times, numbers)] if kept else []
    arms = {name: _pool(name, each) for name, each in parts.items()}
    warnings = [*table.warnings, *gaps.warnings, *check_no_totals_arm(arms)]
    if any(sum(times for times, _ in each) > 1 for each in parts.values()):
        warnings.append(_repeats_warning(table, columns))
    return assemble(arms, layout.shape, warnings)


def _values(table: Table, option: str, column: int, cells: set[str]) -> dict[str, float]:
    try:
        whole = option in ("count", "successes")
        values = read_numbers(set(filter(str.strip, cells)), semicolons=table.semicolons, whole=whole)
        if option == "sd" and (negative := [cell for cell, value in values.items() if value < 0]):
            raise BadCell(negative[0], "is negative. A standard deviation must be 0 or more: correct it")
    except BadCell as error:
        raise bad_cell(table, column, error) from None
    return values


def _lacking(row: Mapping[str, str], count: float) -> list[str]:
    """The empty cells that matter: no trials have no mean, and one trial has no standard deviation."""
    if not row["count"].strip():
        return ["count"]
    needed = {"successes": count > 0, "mean": count > 0, "sd": count > 1}
    return [option for option, cell in row.items() if needed.get(option) and not cell.strip()]


def _pool(name: str, parts: list[Part]) -> Arm:
    """The arm that all of these rows' rewards would make."""
    parts = [(times, row) for times, row in parts if row["count"]]
    count = sum(times * int(row["count"]) for times, row in parts)
    if count > MAX_TRIALS:
        raise BadInput(f"Arm {name!r} has over {MAX_TRIALS:.0e} trials, the limit. Check --count.")
    if not parts:
        return Arm(0)
    if "successes" in parts[0][1]:
        successes = sum(times * int(row["successes"]) for times, row in parts)
        counts = np.array([count - successes, successes], dtype=np.int64)
        return Arm.of(np.array([0.0, 1.0])[counts > 0], counts[counts > 0])
    mean = math.fsum(times * row["count"] / count * row["mean"] for times, row in parts)
    variance = math.fsum(
        times * ((row["count"] - 1) * row["sd"] ** 2 + row["count"] * (row["mean"] - mean) ** 2) for times, row in parts
    ) / max(count - 1, 1)
    as_given = len(parts) == parts[0][0] == 1 and count > 1
    return Arm(count, mean, parts[0][1]["sd"] if as_given else math.sqrt(variance))


def _repeats_warning(table: Table, columns: Mapping[str, int]) -> str:
    """Name the column that best separates an arm's rows: of equally good ones, that with fewest values."""
    opening = "Some arms have several rows, which were added together."
    arm = f"trim({as_text(columns['arm'])})"
    others = [i for i, name in enumerate(table.header) if name and i not in columns.values()]
    others = others[:_MAX_COLUMNS_TRIED]
    sizes = [f"[count(DISTINCT ({arm}, c{i})), -count(DISTINCT c{i})]" for i in others]
    [(arms, *scores)] = table.query(
        f"SELECT {', '.join([f'count(DISTINCT {arm})', *sizes])} FROM {table.rows} WHERE {arm} <> ''"
    )
    if not scores or max(scores)[0] == arms:
        return f"{opening} No other column separates them: check that they are not duplicates."
    name = table.header[others[scores.index(max(scores))]]
    return f"{opening} The column {name!r} separates them: to read one part, give --where {name}=VALUE."
