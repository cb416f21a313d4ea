"""The plots of an audit's page. Each is an SVG data address, or None where there is nothing to draw."""

from base64 import b64encode
from io import BytesIO
from typing import Any

import numpy as np

from ...._base.figures import COLOURS, GREY, new_figure, plain, value_axis
from ...._base.wording import number

Record = dict[str, Any]

_SIZE = (4.8, 3.0)
_MAX_NAMED_ARMS = 16


def breaking_curves(found: Record, limit: str, phase: str) -> str | None:
    curves = [curve for curve in found["curves"] if curve["levels"]]
    if not curves:
        return None
    # Settings of one attack share a colour and a label.
    families = list(dict.fromkeys(curve["attack"].partition(":")[0] for curve in curves))
    with new_figure(*_SIZE) as figure:
        axes, labelled = figure.subplots(), set()
        for curve in curves:
            family = curve["attack"].partition(":")[0]
            index = families.index(family)
            style: Record = {
                "color": COLOURS[index % len(COLOURS)],
                "label": None if family in labelled else plain(family, 20),
            }
            labelled.add(family)
            if curve["fresh_seeds"]:
                style |= {"marker": "o", "markersize": 4.5, "linestyle": "", "zorder": 3}
            else:
                style |= {
                    "marker": ".",
                    "markersize": 3,
                    "linewidth": 1,
                    "linestyle": "-" if index < len(COLOURS) else "--",
                }
            axes.plot(curve["levels"], curve["broken"], **style)
        _log_levels(axes, limit)
        if found["status"] == "found":
            left, right = axes.get_xlim()
            axes.axvspan(max(found["low"], left), found["high"] or right, color=GREY, alpha=0.25, linewidth=0)
            axes.set_xlim(left, right)
        axes.axhline(0.5, color=GREY, linewidth=0.8, linestyle=":")
        axes.yaxis.set_major_formatter("{x:.0%}")
        axes.set(ylim=(-0.04, 1.04), ylabel="trials broken", title=f"{limit.capitalize()} {phase}")
        figure.legend(loc="outside lower center", ncols=4, fontsize=8.5, columnspacing=1, handlelength=1.5)
        return _address(figure)


def fault_losses(faults: list[Record], when: str) -> str | None:
    if not (faults := [fault for fault in faults if fault["when"] == when and fault["extra_loss"]]):
        return None
    with new_figure(*_SIZE) as figure:
        axes = figure.subplots()
        scaled = value_axis(axes.yaxis, [fault["extra_loss"]["per_round"] for fault in faults])
        for fault, colour in zip(faults, COLOURS, strict=False):
            loss = fault["extra_loss"]
            axes.stairs(
                scaled(loss["per_round"]),
                [0, *loss["rounds"]],
                baseline=None,
                color=colour,
                linewidth=1.6,
                label=fault["fault"],
            )
        axes.axvspan(faults[0]["start"], faults[0]["stop"], color=GREY, alpha=0.2, linewidth=0, label="the fault")
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.xaxis.set_major_formatter(lambda value, _: number(value))
        axes.locator_params(axis="x", nbins=5)
        axes.set(xlabel="round", ylabel="extra loss per round", title=f"{when.capitalize()} faults")
        figure.legend(loc="outside lower center", ncols=2, fontsize=8.5)
        return _address(figure)


def defences(report: Record, limit: str) -> str | None:
    rows = [{**report, "name": "as it is"}, *(row for row in report["defences"] if row["status"] == "run")]
    with new_figure(_SIZE[0], 1.3 + 0.27 * len(rows)) as figure:
        axes, drawn = figure.subplots(), False
        for offset, phase, colour in ((-0.15, "from launch", COLOURS[0]), (0.15, "once settled", COLOURS[1])):
            axes.plot([], [], "o", color=colour, markersize=5, label=phase)
            for height, row in enumerate(rows):
                found, y = (row if offset < 0 else row["settled"])[f"breaking_{limit}"], height + offset
                if found["status"] == "found":
                    axes.plot([found["low"] or found["value"], found["high"] or found["value"]], [y, y], color=colour)
                    axes.plot(found["value"], y, "o", color=colour, markersize=5)
                elif found["status"] == "not_found":
                    axes.plot(found["searched_up_to"], y, ">", color=colour, markersize=6)
                drawn |= found["status"] in ("found", "not_found")
        if not drawn:
            return None
        _log_levels(axes, limit)
        axes.set_yticks(range(len(rows)), [row["name"] for row in rows])
        axes.set(ylim=(len(rows) - 0.5, -0.5), title=f"Breaking {limit}")
        figure.legend(loc="outside lower center", ncols=2, fontsize=8.5)
        return _address(figure)


def arm_means(data: Record) -> str:
    arms = sorted(data["arms"], key=lambda arm: -arm["mean"])
    names, ranks = [arm["name"] for arm in arms], np.arange(1, len(arms) + 1)
    named = len(arms) <= _MAX_NAMED_ARMS
    with new_figure(_SIZE[0], 1.1 + 0.25 * len(arms) if named else _SIZE[1]) as figure:
        axes = figure.subplots()
        scaled = value_axis(axes.xaxis, [arm["mean"] for arm in arms])
        mean, low, high = (scaled([arm[part] for arm in arms]) for part in ("mean", "low", "high"))
        axes.hlines(ranks, low, high, color=COLOURS[5], linewidth=1.8 if len(arms) < 100 else 0.4, rasterized=not named)
        axes.plot(mean, ranks, "o" if len(arms) < 100 else "-", color=COLOURS[0], markersize=4)
        target = names.index(data["target"])
        axes.plot(mean[target], ranks[target], "o", color=COLOURS[1], markersize=6, clip_on=False)
        if named:
            axes.set_yticks(ranks, [plain(name, 22) for name in names])
        else:
            axes.set_ylabel("rank")
        axes.locator_params(axis="x", nbins=5)
        axes.set(ylim=(len(arms) + 0.5, 0.5), xlabel="mean reward", title="Arms, with the target in orange")
        return _address(figure)


def _log_levels(axes: Any, limit: str) -> None:
    from matplotlib.ticker import LogLocator

    axes.set(xscale="log", xlabel="share of traffic" if limit == "reach" else "budget")
    left, right = axes.get_xlim()
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if right > 100 * left else (1, 2, 5), numticks=7))
    axes.set_xlim(min(left, right / 5), right)
    axes.xaxis.set_major_formatter(lambda value, _: f"{100 * value:g}%" if limit == "reach" else number(value))
    axes.minorticks_off()


def _address(figure: Any) -> str:
    svg = BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"
