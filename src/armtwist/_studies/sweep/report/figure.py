"""A figure of a sweep against one parameter: a line for each set of players, and a panel for each setting."""

import re
from collections.abc import Mapping, Sequence
from math import ceil
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np

from ...._base.errors import BadInput, listing, unknown
from ...._base.figures import COLOURS, check_figure_path, new_figure, plain, save, value_axis
from ...._base.files import PathLike
from ...._base.wording import rounds
from ..store.reader import PLAYERS, Results, Row, in_order, open_results, varying, warn
from ..store.schema import OPTION_COLUMNS
from .summary import FIGURES, as_stored, summarise, trials_of

_MAX_PANELS, _MAX_LINES, _MAX_CATEGORIES = 12, 21, 40
_MARKERS = "os^"
#: These follow from other options, unless they are an axis.
_DERIVED = ("engine", "target")


def plot(
    folder: PathLike,
    out: PathLike | None = None,
    *,
    x: str | None = None,
    y: str = "cost",
    where: Mapping[str, object] | None = None,
) -> Path:
    """Draw the means of a sweep, with 95% intervals, and return the figure's path.

    Args:
        folder: The `out` of a sweep.
        out: A .png, .pdf or .svg file. By default the folder's name with .png, beside it.
        x: An option such as "budget", or a parameter such as "attack.margin". By default one that varies.
        y: cost, corrupted, target_share, other_pulls, regret, broken, floor or detected.
        where: Keeps the scenarios that have the given value in each given column.

    Raises:
        BadInput: The message names the cause and the fix.
    """
    if y not in FIGURES:
        raise unknown("figure", y, FIGURES)
    out = Path(out or f"{Path(folder).resolve()}.png")
    check_figure_path(out)
    with open_results(folder, out) as results:
        rows = _chosen(results, where or {})
        x = x or _default_x(results, rows)
        rows = _having(results, rows, x)
        points = [{**_without(x, row), "y": summarise(row, trials)[y]} for row, trials in trials_of(results, rows)]
    lacking = sum(point["y"].mean is None for point in points)
    if lacking == len(points):
        raise BadInput(f"No scenario has a mean {y}: trials diverged, or it does not apply. Choose another --y.")
    if lacking:
        warn(f"{lacking:,} scenarios have no mean {y}, and no point: trials diverged, or it does not apply.")
    _draw(points, x, y, out)
    return out


def _chosen(results: Results, where: Mapping[str, object]) -> list[Row]:
    rows = results.scenarios
    for name, wanted in where.items():
        if name not in results.columns:
            raise unknown("column", name, results.columns)
        text = as_stored(name, str(wanted)) if name in ("learner", "attack") else _text(wanted)
        if not (kept := [row for row in rows if _is_written(row.get(name), text)]):
            raise unknown(name, text, dict.fromkeys(_text(row.get(name)) for row in rows))
        rows = kept
    return rows


def _is_written(value: Any, text: str) -> bool:
    try:
        return float(text) == float(value) if type(value) in (int, float) else _text(value) == text
    except ValueError:
        return _text(value) == text


def _default_x(results: Results, rows: Sequence[Row]) -> str:
    numeric = [name for name, kind in results.columns.items() if kind in ("BIGINT", "DOUBLE") and name != "seed"]
    in_every_row = [name for name in ("horizon", *numeric) if all(row.get(name) is not None for row in rows)]
    return next(iter(varying(rows, [*in_every_row, "attack", *OPTION_COLUMNS])), "attack")


def _having(results: Results, rows: Sequence[Row], x: str) -> list[Row]:
    if not (kept := [row for row in rows if x in row and x in results.columns]):
        raise unknown("parameter", x, [name for name in results.columns if any(name in row for row in rows)])
    if len(kept) < len(rows):
        warn(f"{len(rows) - len(kept):,} scenarios have no {x}, and are left out.")
    return kept


def _without(x: str, row: Row) -> Row:
    """Takes a parameter out of its player's spec, so that its values lie on one line."""
    kind, _, parameter = x.partition(".")
    if not parameter:
        return row
    spec = re.sub(rf"(?<=[:,])\s*{re.escape(parameter)}\s*=\s*[^, ]*,?", "", row[kind])
    return {**row, kind: re.sub(r"[:,]( \+|$)", r"\1", spec)}


def _telling_apart(points: Sequence[Row], x: str) -> list[str]:
    """The columns that panels and lines must be split by, so that no two points fall together."""
    names = varying(points, [name for name in OPTION_COLUMNS if name != x])
    for derived in _DERIVED:
        rest = [name for name in names if name != derived]
        if len({tuple(point[name] for name in (x, *rest)) for point in points}) == len(points):
            names = rest
    return names


def _draw(points: Sequence[Row], x: str, y: str, out: Path) -> None:
    names = _telling_apart(points, x)
    by_line = [name for name in names if name in PLAYERS] or names[-1:]
    by_panel = [name for name in names if name not in by_line]
    panels: dict[str, dict[str, list[Row]]] = {}
    for point in sorted(points, key=lambda point: [in_order(point[name]) for name in (*by_panel, *by_line, x)]):
        panels.setdefault(_label(point, by_panel), {}).setdefault(_label(point, by_line), []).append(point)
    lines = list(dict.fromkeys(label for panel in panels.values() for label in panel))
    values = sorted({point[x] for point in points}, key=in_order)
    categories = [] if all(type(value) in (int, float) for value in values) else values
    if len(panels) > _MAX_PANELS or len(lines) > _MAX_LINES or len(categories) > _MAX_CATEGORIES:
        raise BadInput(
            f"A figure holds at most {_MAX_PANELS} panels, {_MAX_LINES} lines and {_MAX_CATEGORIES} names on its "
            f"axis. Fix some of {listing([*names, x])} with --where NAME=VALUE."
        )

    across = len(panels) if len(panels) <= 3 else 2 if len(panels) == 4 else 3
    down, legend_width = ceil(len(panels) / across), 2.4 * bool(by_line)
    height = max(2.7 * down + 0.8 + bool(categories), 0.24 * sum(1 + len(line) // 36 for line in lines) + 0.8)
    with new_figure(max(3.7 * across, 6) + legend_width, height) as figure:
        handles: dict[str, Any] = {}
        for place, (title, panel) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(down, across, place)
            axes.set(title=plain(title, 140 // across), xlabel=plain(x), ylabel=y.replace("_", " "))
            handles |= _draw_panel(axes, panel, x, lines, categories)
            if not categories and _spans_decades(values, 30):
                axes.set_xscale("log")
        if by_line:
            labels = [fill(plain(line, 200), 40, break_on_hyphens=False) for line in lines]
            figure.legend([handles[line] for line in lines], labels, loc="outside right center")
        least, most = (f"{pick(point['trials'] for point in points):,}" for pick in (min, max))
        method = f"Means of {least if least == most else f'{least} to {most}'} trials, with 95% intervals"
        fixed = [name for name in ("learner", "attack") if name not in (*names, x)]
        title = "; ".join([method, *(f"{name} {points[0][name]}" for name in fixed)])
        figure.suptitle(plain(title), x=0.005, ha="left", fontsize=10)
        save(figure, out)


def _draw_panel(
    axes: Any, panel: Mapping[str, list[Row]], x: str, lines: list[str], categories: list[Any]
) -> dict[str, Any]:
    estimates = {label: np.array([point["y"] for point in line], float).T for label, line in panel.items()}
    scaled = value_axis(axes.yaxis, np.concatenate([mean for mean, _, _ in estimates.values()]), log_from=300)
    handles = {}
    for label, parts in estimates.items():
        mean, low, high = scaled(parts)
        index = lines.index(label)
        colour, marker = COLOURS[index % len(COLOURS)], _MARKERS[index // len(COLOURS)]
        aside = 0.6 * ((index + 0.5) / len(lines) - 0.5)
        places = [categories.index(point[x]) + aside if categories else float(point[x]) for point in panel[label]]
        (handles[label],) = axes.plot(places, mean, f"{marker}{'' if categories else '-'}", color=colour, markersize=4)
        axes.vlines(places, low, high, color=colour, linewidth=1)
    if categories:
        names = [plain("auto" if value is None and "." in x else _text(value), 28) for value in categories]
        axes.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
        axes.set_xlim(-0.5, len(names) - 0.5)
    return handles


def _spans_decades(values: Sequence[float], ratio: float) -> bool:
    return bool(values) and 0 < min(values) < max(values) / ratio


def _label(point: Row, names: Sequence[str]) -> str:
    if names and names[0] in PLAYERS:
        return ", ".join(point[name] for name in names if (name, point[name]) != ("guard", "none")) or "no guard"
    return "; ".join(f"{name} {_text(point[name])}" for name in names if point[name] is not None)


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "none" if value is None else rounds(value) if isinstance(value, int) else str(value)
