"""A run's cost, target share and regret against time."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import Any

from .._base.figures import new_figure, plain, save, value_axis
from .._base.files import PathLike

_TITLES = {"cost": "Cost", "target_share": "Target's share of pulls", "regret": "Regret"}


def plot_run(rounds: Sequence[float], curves: Mapping[str, Mapping[str, Any]], title: str, path: PathLike) -> None:
    with new_figure(10, 3.4) as figure:
        for axes, (name, curve) in zip(figure.subplots(1, 3), curves.items(), strict=True):
            scaled = value_axis(axes.yaxis, curve["mean"], log_from=inf if name == "target_share" else 1000)
            mean, low, high = (scaled(curve[part]) for part in ("mean", "low", "high"))
            axes.plot(rounds, mean)
            axes.fill_between(rounds, low, high, alpha=0.25, linewidth=0)
            axes.set(xscale="log", xlabel="round", title=_TITLES[name])
        figure.suptitle(plain(title, 150), x=0.005, ha="left", fontsize=10)
        save(figure, path)
