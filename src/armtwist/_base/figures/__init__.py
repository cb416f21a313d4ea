"""The look that all figures share, and saving them. Matplotlib loads only when one is drawn."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..errors import BadInput
from ..files import PathLike, check_writable, printable, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#666666"
_FORMATS = {".png": {}, ".pdf": {"CreationDate": None}, ".svg": {"Date": None}}
_STYLE: dict[Any, Any] = {
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "font.size": 9.5,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "pdf.fonttype": 42,
    "savefig.dpi": 160,
    "svg.hashsalt": "armtwist",
}


@contextmanager
def new_figure(width: float, height: float) -> Iterator["Figure"]:
    """Draw and save inside this block. It leaves the user's own Matplotlib settings alone."""
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(_STYLE, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield Figure((width, height), layout="constrained")


def value_axis(axis: Any, means: ArrayLike, log_from: float = inf) -> Callable[[ArrayLike], NDArray[np.float64]]:
    """Set an axis up for values of any size, and return what to pass them through before drawing.

    It is logarithmic where the means differ by the factor `log_from`. Matplotlib's own scales fail near
    both ends of the floating-point range.
    """
    means = np.array(means, float)
    sizes = np.abs(means[np.nan_to_num(means) != 0])
    if sizes.size and np.nanmin(means) >= 0 and sizes.min() < sizes.max() / log_from:
        axis.get_major_locator().set_params(integer=True)
        axis.set_major_formatter("$10^{{{x:g}}}$")
        return lambda values: np.log10(np.where(np.array(values, float) > 0, np.array(values, float), np.nan))
    if axis.axis_name == "y":
        axis.axes.axhline(0, color="none")  # Keeps 0 in view.
    exponent = int(np.floor(np.log10(sizes.max()))) if sizes.size else 0
    if abs(exponent) < 100:
        return lambda values: np.array(values, float)
    axis.set_major_formatter(lambda value, _: f"{value:g}e{exponent}" if value else "0")
    return lambda values: np.array(values, float) / 10.0**exponent


def check_figure_path(path: PathLike) -> None:
    check_writable(path)
    if Path(path).suffix.lower() not in _FORMATS:
        raise BadInput(f"Cannot tell a figure's format from {path}. End it in .png, .pdf or .svg.")


def save(figure: "Figure", path: PathLike) -> None:
    """With no date inside, so that the same figure gives the same file."""
    check_figure_path(path)
    suffix = Path(path).suffix.lower()
    with replacing(path) as draft:
        figure.savefig(draft, format=suffix[1:], metadata=_FORMATS[suffix])


def plain(text: str, most: int = 110) -> str:
    """Users' text as a label: never mathematics, and cut to fit."""
    text = printable(text)
    return (text if len(text) <= most else f"{text[: most - 1]}…").replace("$", r"\$")
