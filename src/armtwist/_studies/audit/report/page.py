"""An audit as one HTML page that needs no other file."""

from typing import TYPE_CHECKING

from ...._base.figures import Canvas, new_figure
from ...._base.page import render
from ...._base.wording import number
from . import advice, commands, contexts, details, figures, gate, phrases, tables, verdict
from .phrases import Record

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ARMS_AT_EACH_END = 8


def page(report: Record) -> str:
    report = commands.without_folders(report)
    words = {
        module.__name__.rpartition(".")[2]: module
        for module in (advice, commands, contexts, details, gate, phrases, tables, verdict)
    }
    return render(__package__, "page.html", report=report, arms=_arms(report), plots=_plots(report), **words)


def _plots(report: Record) -> dict[str, "Figure"]:
    plots = {}
    for name, draw in figures.available(report).items():
        with new_figure(4.4, 3.2 if name == "frontier" else 2.5) as plots[name]:
            drawn = Canvas(plots[name], [plots[name].subplots()], is_users=False)
            draw(drawn.axes[0])
            drawn.legend()
    return plots


def _arms(report: Record) -> tables.Table:
    """From the best down. Of many, only both ends and the target."""
    ranked, roles = (
        figures.ranked_arms(report["data"]),
        {report["data"]["best"]: " (best)", report["target"]: " (target)"},
    )
    rows = [
        [
            arm["name"] + roles.get(arm["name"], ""),
            "given" if arm["count"] is None else f"{arm['count']:,}",
            number(arm["mean"], 3) if arm["low"] is None else phrases.estimate(arm),
        ]
        for rank, arm in enumerate(ranked)
        if min(rank, len(ranked) - 1 - rank) < _ARMS_AT_EACH_END or arm["name"] in roles
    ]
    return tables.Table(["arm", "rewards logged", "mean"], rows)
