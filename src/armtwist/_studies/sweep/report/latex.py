"""A summary as a table for a paper."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ...._base.errors import BadInput, unknown
from ...._base.files import as_latex, printable
from ...._base.intervals import Estimate
from ...._options.where import Where
from ..store.reader import PLAYERS, Results, Row, in_order, varying
from ..store.schema import OPTION_COLUMNS
from .best import best_of
from .numerals import estimate_in_latex, mathematics
from .selection import along, chosen, telling_apart
from .summary import COMPARED, FIGURES, summaries, trials_of
from .words import capital, figure_words, option_words, value_text

_SIDES = {"attack": ("attack",), "learner": ("learner", "guard"), "none": ()}
_MAX_COLUMNS = 40


class Layout(NamedTuple):
    """The options of `Sweep.to_latex`."""

    columns: str | Sequence[str] | None = None
    across: str | None = None
    best: str | None = None


def latex_table(results: Results, where: Where, baseline: str | None, layout: Layout) -> str:
    figures, across = _figures(layout, baseline), layout.across
    rows = list(summaries(results, baseline, chosen(results, where)))
    rows = along(results, rows, across) if across else rows
    apart = telling_apart(rows, across)
    side = _side(layout.best, rows)
    best = _best_entries(results, rows, figures, side, [*apart, *filter(None, [across])])
    # Settings come before players, so that rivals stand together.
    options = sorted(apart, key=lambda name: (name in _SIDES[side], name in PLAYERS)) or ["learner", "attack"]
    options = [name for name in options if name != across]

    values = sorted({row[across] for row in rows}, key=in_order) if across else [None]
    if len(values) * len(figures) > _MAX_COLUMNS:
        raise BadInput(f"A table holds at most {_MAX_COLUMNS} columns. Keep some values of {across} with --where.")
    lines: dict[tuple[Any, ...], dict[Any, Row]] = defaultdict(dict)
    for row in sorted(rows, key=lambda row: [in_order(row[name]) for name in options]):
        lines[tuple(row[name] for name in options)][row[across] if across else None] = row

    def entry(row: Row | None, figure: str) -> str:
        return estimate_in_latex(
            row[figure] if row else Estimate(None), bool(row and (row["scenario"], figure) in best)
        )

    body, groups = [], [line[: sum(name not in _SIDES[side] for name in options)] for line in lines]
    for place, (line, by_value) in enumerate(lines.items()):
        if place and groups[place] != groups[place - 1] and len(set(groups)) < len(groups):
            body.append(r"\addlinespace")
        body.append(_line([*map(_option, line), *(entry(by_value.get(v), f) for f in figures for v in values)]))
    begin = rf"\begin{{tabular}}{{{'l' * len(options)}{'r' * len(figures) * len(values)}}}"
    header = _header(options, figures, across, values)
    table = [begin, r"\toprule", *header, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""]
    return "\n".join([*_notes(rows, options, across, baseline, side), *table])


def _figures(layout: Layout, baseline: str | None) -> list[str]:
    default = ["cost"] if layout.across else ["cost", "target_share", "regret"]
    names = layout.columns.split(",") if isinstance(layout.columns, str) else layout.columns or default
    known = [*FIGURES, *(f"{name}_difference" for name in COMPARED if baseline)]
    for name in (names := [name.strip() for name in names]):
        if name not in known:
            raise unknown("figure", name, known)
    return [f"{name}_difference" if baseline and not layout.columns else name for name in names]


def _side(wanted: str | None, rows: Sequence[Row]) -> str:
    """Whose best is marked. Where both attacks and learners vary, only the user knows."""
    if wanted is not None and wanted not in _SIDES:
        raise unknown("value of best", str(wanted), _SIDES)
    sides = [side for side, names in _SIDES.items() if varying(rows, names)]
    return wanted or (sides[0] if len(sides) == 1 else "none")


def _best_entries(
    results: Results, rows: Sequence[Row], figures: Sequence[str], side: str, apart: Sequence[str]
) -> set[tuple[str, str]]:
    """By scenario and figure."""
    setting = [name for name in apart if name not in _SIDES[side]]
    groups: dict[tuple[Any, ...], list[Any]] = defaultdict(list)
    for row, trials in trials_of(results, rows) if side != "none" else ():
        groups[tuple(row[name] for name in setting)].append((row, trials))
    found = ((best_of(rivals, figure, side), figure) for rivals in groups.values() for figure in figures)
    return {(row["scenario"], figure) for row, figure in found if row}


def _header(options: Sequence[str], figures: Sequence[str], across: str | None, values: Sequence[Any]) -> list[str]:
    left = [as_latex(capital(option_words(name))) for name in options]
    titles = list(map(_title, figures))
    if not across:
        return [_line([*left, *titles])]
    spans = [rf"\multicolumn{{{len(values)}}}{{c}}{{{title}, by {as_latex(option_words(across))}}}" for title in titles]
    firsts = (len(options) + 1 + place * len(values) for place in range(len(figures)))
    rules = " ".join(rf"\cmidrule(lr){{{first}-{first + len(values) - 1}}}" for first in firsts)
    return [_line([*[""] * len(options), *spans]), rules, _line([*left, *[*map(_option, values)] * len(figures)])]


def _title(figure: str) -> str:
    name = figure.removesuffix("_difference")
    return capital(figure_words(name)) if name == figure else rf"$\Delta$ {figure_words(name)}"


def _notes(
    rows: Sequence[Row], options: Sequence[str], across: str | None, baseline: str | None, side: str
) -> list[str]:
    """For the caption."""
    counts = sorted({row["trials"] for row in rows})
    trials = f"{counts[0]:,}" + f" to {counts[-1]:,}" * (len(counts) > 1)
    is_fixed = [name for name in OPTION_COLUMNS if name not in (*options, across) and not varying(rows, [name])]
    fixed = ", ".join(f"{name} {value_text(rows[0][name])}" for name in is_fixed if rows[0][name] is not None)
    notes = [
        r"Needs \usepackage{booktabs}.",
        f"Means of {trials} trials, with 95% intervals. n/a: a trial diverged, or the figure does not apply.",
        f"Throughout: {fixed}.",
        f"Differences are from the baseline {baseline}, trial by trial." * bool(baseline),
        f"Bold: the best {side}, where it beats each other one at the 95% level." * (side != "none"),
        "A cost is compared only among scenarios in which most trials were broken." * (side != "none"),
    ]
    return [f"% {printable(note)}" for note in notes if note]


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _option(value: Any) -> str:
    if type(value) in (int, float):
        return f"${mathematics(value_text(value))}$"
    text = as_latex(printable(value_text(value)))
    return f"{{{text}}}" if text.startswith(("[", "*", "(")) else text  # Each could be an argument of the line before.
