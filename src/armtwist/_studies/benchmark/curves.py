"""The leaderboard's figure: regret under the best known attack, against its budget."""

from collections.abc import Mapping, Sequence

from ..._base.figures import GREY, canvas, line_style, plain
from ..._base.files import PathLike
from . import second
from .second import BASELINE
from .standings import Standing

#: Drawn whatever their rank, as the learners that most systems use.
_FAMILIAR = ("beta-thompson", "ucb")
_LEADERS = 2


def plot_curves(tables: Mapping[str, Sequence[Standing]], path: PathLike) -> None:
    """A panel for each table with several budgets. All draw the same learners: the leaders of each, and users' own."""
    panels = [table for table in second.TABLES if len(table.levels) > 1]
    shown = [*_FAMILIAR]
    for table in panels:
        names = [standing.entrant for standing in tables[table.title]]
        shown += [name for name in names if name not in (BASELINE, "barbar")][:_LEADERS]
        shown += [name for name in names if name not in table.learners]
    styles = {name: line_style(place) for place, name in enumerate(dict.fromkeys(shown))}
    styles[BASELINE] = {"color": GREY, "linewidth": 4, "alpha": 0.4, "zorder": 1}
    with canvas(path, None, 9.5, len(panels), height=3.0) as drawn:
        for table, axes in zip(panels, drawn.axes, strict=True):
            for standing in (each for each in tables[table.title] if each.entrant in styles):
                levels = sorted(standing.worst)
                regrets = [standing.worst[level][1].mean for level in levels]
                axes.plot(levels, regrets, label=plain(standing.entrant), **styles[standing.entrant])
            axes.set(title=table.title, xscale="log", xlabel="budget", ylim=(0, None))
            axes.set_xticks(table.levels, map(str, table.levels))
            axes.minorticks_off()
        drawn.axes[0].set_ylabel("regret under the best known attack")
        drawn.legend()
