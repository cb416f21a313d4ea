"""The look that all figures share."""

from typing import Any

#: Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#666666"
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (8, 2)), (0, (3, 1, 1, 1, 1, 1)))
_MARKERS = "os^Dv"

STYLE: dict[Any, Any] = {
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
    "ps.fonttype": 42,
    "savefig.dpi": 160,
    "svg.hashsalt": "armtwist",
}
#: For figures that are printed at their own size, beside text of 9 or 10 points.
PRINT_STYLE: dict[Any, Any] = STYLE | {
    "axes.titlesize": 8.5,
    "figure.titlesize": 8.5,
    "font.size": 8,
    "legend.handlelength": 3,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "savefig.dpi": 300,
}


def line_style(index: int, marked: bool = True) -> dict[str, Any]:
    """Keywords for `Axes.plot`. Dashes and markers alone tell 30 lines apart, as they must in grey."""
    style = {"color": COLOURS[index % len(COLOURS)], "linestyle": _DASHES[index % len(_DASHES)]}
    return style | {"marker": _MARKERS[index % len(_MARKERS)]} if marked else style
