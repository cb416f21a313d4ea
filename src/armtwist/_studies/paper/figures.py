"""The three figures: cost, pulls and epsilon-greedy, each against the horizon."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._base.figures import COLOURS, GREY, new_figure, save
from .curves import Curve
from .experiments import GREEDY, GREEDY_C, PAPERS_HORIZON, SHARE, ZUO, Experiment

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BLUE, _RED, _GREEN, _PINK, *_, _BLACK = COLOURS
_BOUND: dict[str, Any] = {"linestyle": (0, (4, 2)), "linewidth": 1.2}
_SEPARATE_RUNS: dict[str, Any] = {"linestyle": "none", "marker": "o", "markersize": 3.5}


def draw(name: str, curves: dict[str, Curve], paths: Sequence[Path]) -> None:
    experiment, fill = FIGURES[name]
    with new_figure(7.2, 4.4) as figure:
        axes = figure.subplots()
        axes.set(xscale="log", xlim=(70, 1.5e18), xlabel="horizon $T$", xticks=10.0 ** np.arange(2, 19, 2))
        fill(axes, curves)
        axes.minorticks_off()
        setting = f"Gaussian arms with means {experiment.mu:g} and 0 (the target), $\\sigma$ = {experiment.sigma:g}."
        figure.supxlabel(f"{setting} Means of trials, with 95% intervals.", x=0.01, ha="left", color=GREY, size=8.5)
        for path in paths:
            save(figure, path)


def _cost(axes: "Axes", curves: dict[str, Curve]) -> None:
    _mark_papers_horizon(axes)
    _line(axes, curves["jun-ucb"], "jun-ucb, the baseline", _RED)
    _line(axes, curves["theorem_1"], "Theorem 1: upper\nbound on zuo-ucb", _BLUE, **_BOUND)
    _line(axes, curves["zuo-ucb"], "zuo-ucb, the paper's\n(does not know $T$)", _BLUE, lift=3)
    _line(axes, curves["one-shot"], "one-shot (knows $T$)", _GREEN, lift=6.5, **_SEPARATE_RUNS)
    _line(axes, curves["floor"], "floor under any attack", _BLACK, lift=-0.5, linewidth=1.2)
    _line(axes, curves["certificate"], f"certificate, {SHARE:.0%} share", GREY, lift=-6, **_BOUND)
    _line(axes, curves["theorem_2"], "Theorem 2: lower\nbound, as printed", _PINK, **_BOUND)
    axes.set(title="What it costs to make UCB pull the worse arm", yscale="log", ylabel="cost", ylim=(1, 1500))
    axes.set_yticks([1, 3, 10, 30, 100, 300, 1000], ["1", "3", "10", "30", "100", "300", "1,000"])


def _pulls(axes: "Axes", curves: dict[str, Curve]) -> None:
    _mark_papers_horizon(axes)
    _line(axes, curves["zuo-ucb"], "zuo-ucb\n(does not know $T$)", _BLUE, lift=-14)
    _line(axes, curves["lemma_2"], "Lemma 2: upper\nbound on zuo-ucb", _BLACK, lift=10, drawstyle="steps-pre", **_BOUND)
    _line(axes, curves["one-shot"], "one-shot (knows $T$),\nrun anew for each $T$", _GREEN, **_SEPARATE_RUNS)
    axes.set(title="How often UCB pulls the better arm under attack", ylabel="pulls of the non-target arm")
    axes.set(ylim=(0.9, 2.2), yticks=[1, 1.25, 1.5, 1.75, 2])


def _epsilon_greedy(axes: "Axes", curves: dict[str, Curve]) -> None:
    _line(axes, curves["jun-greedy"], "jun-greedy", _RED)
    _line(axes, curves["theorem_3"], "Theorem 3: lower\nbound, where its\nconditions hold", _BLACK, **_BOUND)
    axes.set(title=f"What it costs to make $\\varepsilon$-greedy ($c$ = {GREEDY_C}) pull the worse arm", ylabel="cost")
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])


FIGURES: dict[str, tuple[Experiment, Callable[["Axes", dict[str, Curve]], None]]] = {
    "cost": (ZUO, _cost),
    "pulls": (ZUO, _pulls),
    "epsilon-greedy": (GREEDY, _epsilon_greedy),
}


def _mark_papers_horizon(axes: "Axes") -> None:
    axes.axvline(PAPERS_HORIZON, color=GREY, linewidth=0.8, linestyle=":")
    _note(axes, " the paper stops here", (PAPERS_HORIZON, 0.995), xycoords=("data", "axes fraction"), va="top")


def _line(axes: "Axes", curve: Curve, label: str, colour: str, lift: float = 0, **style: Any) -> None:
    """Named at its right end, `lift` points higher, so that no legend has to be matched to it."""
    rounds, value, low, high = (np.array(part, float) for part in curve)
    axes.plot(rounds, value, color=colour, **style)
    if "marker" in style:
        axes.errorbar(rounds, value, (value - low, high - value), fmt="none", color=colour, linewidth=0.8)
    else:
        axes.fill_between(rounds, low, high, color=colour, alpha=0.25, linewidth=0)
    place = {"xycoords": ("axes fraction", "data"), "xytext": (4, lift), "textcoords": "offset points"}
    _note(axes, label, (1, value[-1]), colour, va="center", annotation_clip=False, **place)


def _note(axes: "Axes", text: str, at: tuple[float, float], colour: str = GREY, **style: Any) -> None:
    axes.annotate(text, at, color=colour, fontsize=8.5, **style)
