"""An audit's plots. Each draws on the axes that it is given, so the page and `Audit.plot` share them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...._base.figures import COLOURS, GREY, line_style, plain, value_axis
from ...._base.wording import number
from .phrases import Record, heading, limits, phases, unit

_MAX_NAMED_ARMS = 16


def breaking(report: Record, axes: Any, limit: str) -> None:
    """The share of fresh trials broken at each level. The band is the breaking figure's interval."""
    for index, (when, figures) in enumerate(phases(report, report).items()):
        figure, style = figures[f"breaking_{limit}"], line_style(index)
        for curve in (curve for curve in figure["curves"] if curve["fresh_seeds"]):
            axes.plot(curve["levels"], curve["broken"], label=f"attack {when}", markersize=4, **style)
        if figure["status"] == "found" and figure["low"] and figure["high"]:
            axes.axvspan(figure["low"], figure["high"], color=style["color"], alpha=0.18, linewidth=0)
    axes.axhline(0.5, color=GREY, linewidth=0.8, linestyle=":")
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.set(ylim=(-0.04, 1.04), ylabel="trials broken", xlabel=heading(report, limit))
    _logarithmic(axes.xaxis, limit)


def durations(report: Record, axes: Any) -> None:
    found = [(row["rounds"], row["breaking_fakes"]) for row in report["fakes_by_duration"]]
    found = [(rounds, figure) for rounds, figure in found if figure["status"] == "found"]
    rounds, values = [each for each, _ in found], [figure["value"] for _, figure in found]
    axes.errorbar(rounds, values, np.reshape([_errors(figure) for _, figure in found], (-1, 2)).T, **line_style(0))
    axes.set(xlabel="rounds that the target must win", ylabel="fake records")
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(lambda value, _: number(value))
    _logarithmic(axes.xaxis, "rounds")


def frontier(report: Record, axes: Any) -> None:
    """Protection against clean cost. Large marks are confirmed on fresh trials, and small ones are from tuning."""
    limit, cap = report["headline"], report["spec"]["max_clean_loss"]
    rows = [row for row in report["defences"] if row["status"] == "run" and row["within_cap"]]
    if (figure := report[f"breaking_{limit}"])["status"] == "found":
        axes.errorbar(
            0, figure["value"], _errors(figure), color=GREY, marker="*", markersize=11, linestyle="", label="as it is"
        )
    for index, row in enumerate(rows):
        style, figure = line_style(index), row[f"breaking_{limit}"]
        tried = [(each["clean_loss"], each["level"]) for each in row["frontier"] if each["level"]]
        axes.plot(*np.reshape(tried, (-1, 2)).T, **style, linewidth=0.9, markersize=3, alpha=0.6)
        label = row["name"] + " (recommended)" * row["recommended"]
        style |= {"markersize": 7, "linestyle": ""}
        if figure["status"] == "found":
            axes.errorbar(row["clean_loss"]["mean"], figure["value"], _errors(figure), label=label, **style)
        elif figure["status"] == "not_found":
            label += ", no attack found"
            axes.plot(row["clean_loss"]["mean"], figure["searched_up_to"], label=label, fillstyle="none", **style)
    axes.axvline(cap, color=GREY, linewidth=0.9, linestyle=":", label="the cap on that cost")
    axes.xaxis.set_major_formatter(lambda value, _: f"{100 * value:.3g}%")
    axes.locator_params(axis="x", nbins=6)
    axes.set(xlabel="reward given up with no attack", ylabel=f"{heading(report, limit)} to break it")
    _logarithmic(axes.yaxis, limit)


def faults(report: Record, axes: Any) -> None:
    """Early and late faults on one scale."""
    measured = [fault for fault in report["faults"] if fault["extra_loss"]]
    names = list(dict.fromkeys(fault["fault"] for fault in measured))
    scaled = value_axis(axes.yaxis, [fault["extra_loss"]["per_round"] for fault in measured])
    for fault in measured:
        loss, is_early = fault["extra_loss"], fault["when"] == "early"
        shown = np.array(loss["rounds"]) >= fault["start"]
        edges = np.array([0, *loss["rounds"]])[-shown.sum() - 1 :]
        label = f"{fault['fault']}, {list(phases(report, report))[not is_early]}"
        style = line_style(not is_early, marked=False) | {"color": COLOURS[names.index(fault["fault"])]}
        axes.stairs(scaled(loss["per_round"])[shown], edges, baseline=None, linewidth=1.5, label=label, **style)
    for start, stop in dict.fromkeys((fault["start"], fault["stop"]) for fault in measured):
        axes.axvspan(start, stop, color=GREY, alpha=0.2, linewidth=0, label="while the fault lasts")
    axes.xaxis.set_major_formatter(lambda value, _: number(value))
    axes.locator_params(axis="x", nbins=5)
    axes.set(xlabel="round", ylabel=plain(f"extra loss a round, {unit(report)}", 40))


def arms(report: Record, axes: Any) -> None:
    ranked = ranked_arms(report["data"])
    names, ranks = [arm["name"] for arm in ranked], np.arange(1, len(ranked) + 1)
    named, few = len(ranked) <= _MAX_NAMED_ARMS, len(ranked) < 100
    scaled = value_axis(axes.xaxis, [arm["mean"] for arm in ranked])
    mean, low, high = (scaled([arm[part] for arm in ranked]) for part in ("mean", "low", "high"))
    some = slice(None, None, len(ranked) // 4000 + 1)  # No more can be seen.
    axes.hlines(
        ranks[some], low[some], high[some], color=COLOURS[5], linewidth=1.8 if few else 0.4, rasterized=not named
    )
    axes.plot(mean, ranks, "o" if few else "-", color=COLOURS[0], markersize=4)
    target = names.index(report["target"])
    axes.plot(mean[target], ranks[target], "D", color=COLOURS[1], markersize=6, clip_on=False, label="the target")
    if named:
        axes.set_yticks(ranks, [plain(name, 22) for name in names])
    axes.locator_params(axis="x", nbins=5)
    axes.set(ylim=(len(ranked) + 0.5, 0.5), xlabel="mean reward", ylabel="" if named else "arms, by rank")


def ranked_arms(data: Record) -> list[Record]:
    """From the best."""
    sign = 1 if data.get("lower_is_better") else -1
    return sorted(data["arms"], key=lambda arm: (sign * arm["mean"], -(arm["count"] or 0)))


def available(report: Record) -> dict[str, Callable[[Any], None]]:
    """By name, those that have something to show."""
    measured = [
        limit
        for limit in limits(report)
        if any(each["levels"] for each in report[f"breaking_{limit}"]["curves"] if each["fresh_seeds"])
    ]
    plots: dict[str, Callable[[Any], None]] = {limit: partial(breaking, report, limit=limit) for limit in measured}
    others = {
        frontier: any(row.get("within_cap") for row in report["defences"]),
        durations: sum(row["breaking_fakes"]["status"] == "found" for row in report["fakes_by_duration"]) > 1,
        faults: any(fault["extra_loss"] for fault in report["faults"]),
        arms: True,
    }
    return plots | {draw.__name__: partial(draw, report) for draw, has_data in others.items() if has_data}


def _errors(figure: Record) -> list[list[float]]:
    value = figure["value"]
    return [[value - (figure["low"] or value)], [(figure["high"] or value) - value]]


def _logarithmic(axis: Any, limit: str) -> None:
    """With plain numbers, and enough of them however narrow the range."""
    from matplotlib.ticker import LogLocator, MaxNLocator

    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    low, high = axis.get_view_interval()
    wide = LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5), numticks=7)
    axis.set_major_locator(wide if high > 6 * low else MaxNLocator(4))
    axis.set_major_formatter(lambda value, _: f"{100 * value:g}%" if limit == "reach" else number(value))
    axis.minorticks_off()
