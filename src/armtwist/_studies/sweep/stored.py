"""The results of a sweep, as frames, figures, tables and files."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._base.document import Document, Paragraph, Table, as_fragment
from ..._base.errors import BadInput
from ..._base.figures import Width, check_figure_path
from ..._base.files import TABULAR, PathLike, check_writable, write_text
from ..._base.frames import frame_of
from ..._options.where import Where
from .figure import draw
from .latex import LatexOptions, latex_table
from .leaderboard import LEADERBOARD, write_leaderboard
from .results import open_results
from .selection import chosen, figure_words, option_words, telling_apart, value_text
from .summary import CSV, PARQUET, summaries, summary_rows, trial_rows, write_summary, write_trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN = ("cost", "target_share", "regret", "broken")
#: The most scenarios that a notebook shows.
_MAX_ROWS = 30
_KINDS = {".csv": CSV, ".parquet": PARQUET, ".tex": TABULAR, ".md": LEADERBOARD}


class Sweep:
    """The results in a folder, which is read anew for each call.

    Every `where` keeps the scenarios that meet its conditions: `{"sigma": 1}`, or `["sigma=1", "horizon<=1e9"]`.
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()

    def __repr__(self) -> str:
        return f"<Sweep in {self.folder}>"

    def to_frame(
        self, table: str = "summary", *, library: str | None = None, where: Where = None, baseline: str | None = None
    ) -> Any:
        """Make a pandas or Polars frame, with the columns that `export` writes.

        Args:
            table: "summary" for a row for each scenario, or "trials".
            library: "pandas" or "polars". By default the first of them that is installed.
            baseline: The spec of a learner or an attack. The summary then has paired differences from it.
        """
        with open_results(self.folder) as results:
            scenarios = chosen(results, where)
            tables = {
                "summary": lambda: _by_column(*summary_rows(results, scenarios, baseline)),
                "trials": lambda: _by_column(*trial_rows(results, scenarios)),
            }
            return frame_of(tables, table, library)

    def plot(
        self,
        path: PathLike | None = None,
        *,
        x: str | None = None,
        y: str = "cost",
        where: Where = None,
        ax: Any = None,
        width: Width = "page",
    ) -> "Figure":
        """Draw the means with their 95% intervals, and return the Matplotlib figure.

        Args:
            path: Also save it, as .png, .pdf or .svg.
            x: An option such as "budget", or a parameter such as "attack.margin". By default one that varies.
            y: A figure of the summary, such as cost, target_share, regret or broken.
            ax: Your own axes to draw on, one for each panel.
            width: "column" or "page" of a two-column paper, or inches.
        """
        if path is not None:
            check_figure_path(path)
        with open_results(self.folder, path) as results:
            return draw(results, path, x, y, where, ax, width)

    def to_latex(
        self,
        *,
        columns: str | Sequence[str] | None = None,
        across: str | None = None,
        where: Where = None,
        baseline: str | None = None,
        best: str | None = None,
    ) -> str:
        """Write the summary as a LaTeX tabular, for the package booktabs.

        Args:
            columns: The figures to show. By default cost, target share and regret, or with `across` cost alone.
            across: An option or a parameter, such as "horizon", that gets a column for each of its values.
            baseline: The spec of a learner or an attack. By default the columns are then paired differences from it.
            best: "attack" or "learner" marks the best of those where the trials show it, and "none" marks nothing.
                By default whichever of the two varies, if only one does.
        """
        with open_results(self.folder) as results:
            return latex_table(results, where, baseline, LatexOptions(columns, across, best))

    def _repr_html_(self) -> str:
        return as_fragment(self._document())

    def _document(self, note: str = "", warnings: Sequence[str] = ()) -> Document:
        with open_results(self.folder) as results:
            scenarios = results.scenarios
            options = telling_apart(scenarios) or ["learner", "attack"]
            rows = [
                [*(value_text(each.row[name]) for name in options), *(str(each.figures[name]) for name in _SHOWN)]
                for each in summaries(results, None, scenarios[:_MAX_ROWS])
            ]
        header = [*map(option_words, options), *map(figure_words, _SHOWN)]
        more = [f"to_frame() has the other {len(scenarios) - len(rows):,} scenarios."] * (len(scenarios) > len(rows))
        trials = sum(row["trials"] for row in scenarios)
        title = f"A sweep of {len(scenarios):,} scenarios and {trials:,} trials: means with 95% intervals"
        return Document(title, [Paragraph(note), Table(header, rows, notes=more)], warnings=warnings)


class FinishedSweep(dict[str, Any], Sweep):
    """What `armtwist sweep --json` prints, and at the same time the `Sweep` of its folder."""

    def __init__(self, folder: PathLike, outcome: Mapping[str, Any]) -> None:
        dict.__init__(self, outcome)
        Sweep.__init__(self, folder)

    def _repr_html_(self) -> str:
        entries = [*self["failed"], *self["skipped"]]
        left_out = [f"{each['learner']} under {each['attack']} is left out: {each['reason']}" for each in entries]
        warnings = [*self["warnings"], *left_out[:_MAX_ROWS]]
        if len(self["failed"]) == self["scenarios"]:
            return as_fragment(Document("Every scenario of the sweep failed", warnings=warnings))
        return as_fragment(self._document(f"{self['played']:,} trials were played now.", warnings))


def _by_column(names: Iterable[str], rows: Iterable[list[Any]]) -> dict[str, Any]:
    return dict(zip(names, zip(*rows, strict=True), strict=True))


def export(
    folder: PathLike | Sweep,
    out: PathLike,
    *,
    summary: bool = False,
    baseline: str | None = None,
    leaderboard: bool = False,
    where: Where = None,
    columns: str | Sequence[str] | None = None,
    across: str | None = None,
    best: str | None = None,
) -> None:
    """Write the results of a sweep as one file, in a fixed order. It warns if the sweep is not complete.

    Args:
        folder: The `out` of a sweep.
        out: Its suffix sets the format: .csv or .parquet, .tex for a summary, and .md for the leaderboard.
        summary: A row for each scenario, with means and 95% intervals, in place of a row for each trial.
        baseline: The spec of a learner or an attack. The summary then has paired differences from it.
        leaderboard: The ranking of the learners, from the benchmark's results. Its figure and its full results go
            beside it, as .png and .csv.
        where: Keeps the scenarios that meet these conditions: `{"sigma": 1}`, or `["sigma=1", "horizon<=1e9"]`.
        columns: This, `across` and `best` lay out a .tex file, as in `Sweep.to_latex`.

    Raises:
        BadInput: The message names the cause and the fix.
    """
    layout, suffix = LatexOptions(columns, across, best), Path(out).suffix.lower()
    summary = summary or baseline is not None or suffix == ".tex"
    _check_format(out, suffix, leaderboard, shapes_rows=summary or bool(where))
    if any(layout) and suffix != ".tex":
        raise BadInput("--columns, --across and --best lay out a table for LaTeX. End --out in .tex, or drop them.")
    check_writable(out, _KINDS[suffix])
    with open_results(_path_of(folder), out) as results:
        if leaderboard:
            write_leaderboard(results, out)
        elif suffix == ".tex":
            write_text(out, latex_table(results, where, baseline, layout), TABULAR)
        elif summary:
            write_summary(results, chosen(results, where), baseline, out)
        else:
            write_trials(results, chosen(results, where), out)


def plot(
    folder: PathLike | Sweep,
    out: PathLike | None = None,
    *,
    x: str | None = None,
    y: str = "cost",
    where: Where = None,
    ax: Any = None,
    width: Width = "page",
) -> "Figure":
    """Draw the means of a sweep with 95% intervals, save them, and return the figure. The options are `Sweep.plot`'s.

    Args:
        folder: The `out` of a sweep.
        out: A .png, .pdf or .svg file. By default the folder's name with .png, beside it.
        ax: Your own axes to draw on. Without `out`, no file is written then.

    Raises:
        BadInput: The message names the cause and the fix.
    """
    if out is None and ax is None:
        out = default_figure_path(_path_of(folder))
    return Sweep(_path_of(folder)).plot(out, x=x, y=y, where=where, ax=ax, width=width)


def default_figure_path(folder: PathLike) -> Path:
    return Path(f"{Path(folder).resolve()}.png")


def _path_of(folder: PathLike | Sweep) -> PathLike:
    return folder.folder if isinstance(folder, Sweep) else folder


def _check_format(out: PathLike, suffix: str, leaderboard: bool, shapes_rows: bool) -> None:
    if leaderboard and (shapes_rows or suffix != ".md"):
        raise BadInput(
            "The leaderboard is a page of its own. End --out in .md, and drop --summary, --baseline and --where."
        )
    if not leaderboard and suffix not in (".csv", ".parquet", ".tex"):
        raise BadInput(
            f"Cannot tell a format for {out}. End it in .csv, .parquet or .tex, or in .md with --leaderboard."
        )
