"""The shapes in which a row stands for many rewards: counts, rates and summaries."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from .._base.errors import BadInput
from .._options.log import LogOptions
from .cells import Gaps
from .figures import is_empty, read_figures
from .hints import where_hint
from .layout import Layout
from .limits import MAX_TRIALS
from .log import Arm, assemble, clean_name
from .reading import Reading
from .table import Table, as_text, holding

_MAX_COLUMNS_TRIED = 50

Part = tuple[int, dict[str, float]]
"""How many times a row occurs, and its numbers by option."""


def aggregate_sizes(table: Table, layout: Layout) -> Counter[str]:
    """How many rows write each arm in each way."""
    sizes: Counter[str] = Counter()
    for arm, *_, times in _groups(table, layout):
        sizes[arm] += times
    return sizes


def read_aggregates(table: Table, layout: Layout, options: LogOptions) -> Reading:
    columns = layout.columns
    groups = [(dict(zip(columns, cells, strict=True)), times) for *cells, times in _groups(table, layout)]
    values = {
        option: read_figures(table, option, column, {row[option] for row, _ in groups if row["arm"].strip()})
        for option, column in columns.items()
        if option != "arm"
    }
    gaps = Gaps(table, options.missing)
    parts: dict[str, list[Part]] = defaultdict(list)
    excess: dict[str, str] = {}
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
            if kept and numbers.get("successes", 0) > numbers["count"] and name not in excess:
                excess[name] = holding(cells)
            parts[name] += [(times, numbers)] if kept else []
    warnings = [*table.warnings, *gaps.warnings, *_excess_warning(table, parts, excess)]
    arms = {name: _pool(name, each) for name, each in parts.items()}
    if "successes" in values and not all(value.is_integer() for value in values["successes"].values()):
        warnings.append("Some successes are fractions, so each arm's sum was rounded to a whole number.")
    if "rate" in values:
        warnings.append("Each arm's successes are its count times its rate, rounded to a whole number.")
    if any(sum(times for times, _ in each) > 1 for each in parts.values()):
        warnings.append(_repeats_warning(table, columns))
    unit = table.header[next(column for option, column in columns.items() if option not in ("arm", "count"))]
    log = assemble(arms, "summaries" if layout.shape == "summaries" else "counts", warnings, unit)
    by_column = {columns[option]: each for option, each in values.items()}
    return Reading(table, layout, options, log, by_column, {row["arm"]: clean_name(row["arm"]) for row, _ in groups})


def _groups(table: Table, layout: Layout) -> list[tuple[Any, ...]]:
    selected = ", ".join(f"{as_text(column)} AS {option}" for option, column in layout.columns.items())
    return table.once(Table.group, f"SELECT {selected}, count(*) FROM {table.rows} GROUP BY ALL")


def _lacking(row: Mapping[str, str], count: float) -> list[str]:
    """The empty cells that matter: no trials have no mean, and one trial has no standard deviation."""
    if is_empty(row["count"]):
        return ["count"]
    needed = {"successes": count > 0, "rate": count > 0, "mean": count > 0, "sd": count > 1}
    return [option for option, cell in row.items() if needed.get(option) and is_empty(cell)]


def _excess_warning(table: Table, parts: Mapping[str, list[Part]], excess: Mapping[str, str]) -> list[str]:
    """A row may have more clicks than impressions, since they are counted on different days. An arm may not."""
    for name, condition in excess.items():
        successes, count = (sum(times * row[each] for times, row in parts[name]) for each in ("successes", "count"))
        if successes > count:
            raise BadInput(
                f"In {table.locate(condition)}, arm {name!r} has more successes ({successes:,.10g}) than trials "
                f"({count:,.0f}). Correct the row, or check that --count and --successes are not swapped."
            )
    return [
        f"In {table.locate(condition)}, arm {name!r} has more successes than trials. It was added to the arm's "
        "other rows, as was any other such row."
        for name, condition in list(excess.items())[:3]
    ]


def _pool(name: str, parts: list[Part]) -> Arm:
    """The arm that all of these rows' rewards would make."""
    count = sum(times * int(row["count"]) for times, row in parts)
    if count > MAX_TRIALS:
        raise BadInput(f"Arm {name!r} has over {MAX_TRIALS:.0e} trials, the limit. Check --count.")
    if not count:
        return Arm(0)
    if "mean" not in parts[0][1]:
        each = (times * (row["count"] * row["rate"] if "rate" in row else row["successes"]) for times, row in parts)
        return Arm.of_clicks(round(math.fsum(each)), count)
    parts = [(times, row) for times, row in parts if row["count"]]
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
    return f"{opening} The column {name!r} separates them: to read one part, give {where_hint(f'{name}=VALUE')}."
