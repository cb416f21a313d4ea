"""A run's cost, target share and regret against time."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

from .._base.figures import Canvas, value_axis
from .measures import MEASURES, SHARES


def draw_curves(drawn: Canvas, rounds: Sequence[float], curves: Mapping[str, Mapping[str, Any]], label: str) -> None:
    """In the axes' next colour, so that several results can share them."""
    for axes, (name, curve) in zip(drawn.axes, curves.items(), strict=True):
        scaled = value_axis(axes.yaxis, curve["mean"], log_from=inf if name in SHARES else 1000)
        mean, low, high = (scaled(curve[part]) for part in ("mean", "low", "high"))
        (line,) = axes.plot(rounds, mean, label=label)
        axes.fill_between(rounds, low, high, color=line.get_color(), alpha=0.25, linewidth=0)
        axes.set(xscale="log", xlabel="Round", ylabel=MEASURES[name].capitalize())
