"""The leaderboard: each learner's standing in the benchmark's stored results, as a page, a figure and a CSV file."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import ceil, inf
from pathlib import Path
from textwrap import fill
from typing import Any, NamedTuple
from urllib.parse import quote

from ..._base.document import Code, Paragraph, Table, Text, markdown_of
from ..._base.errors import BadInput
from ..._base.figures import GREY, canvas, line_style, plain
from ..._base.files import Kind, PathLike, as_cell, check_writable, csv_kind, write_csv, write_text
from ..._base.intervals import Estimate
from ..._scenario.from_options import scenario_from
from ...theory._proven import terms_of_proof
from ..search.scoring import most_possible
from . import benchmark
from .benchmark import BASELINE, NAME, TOLD, TRIALS, BenchmarkTable, Cell, holds_searches, read_cells, setting_of
from .ranks import Bracket, possible_ranks
from .results import Results
from .summary import summarise, trials_of

LEADERBOARD = Kind("a leaderboard", r"# Leaderboard\s+(This page ranks|Twelve) learners")
_INTRODUCTION = """\
# Leaderboard

This page ranks learners by their regret under the strongest possible attack, so lower is better. That regret lies
between the best known attack and a proven ceiling. These commands run [the benchmark](search.md#the-benchmark) and
write the page:

```sh
armtwist sweep {name} --out results/{name}
armtwist export results/{name} --leaderboard --out docs/leaderboard.md
```

- **Clean** is the regret with no attack, and **Published** that under the best published attack or baseline.
- **Best known** is the highest regret that any attack has caused, after a search, with its 95% interval.
- **Ceiling** bounds the expected regret under any attack within the same limits.
  {terms}
- **Rank** is the range of places that remain possible. A learner is ahead of another only if its ceiling is under the
  other's whole interval, so one with no ceiling may be last.
- **†** marks a learner that is told the attack's limit, which a real defender seldom knows.
- **‡** marks a search that was [flagged as doubtful](search.md#when-to-doubt-a-search), or brief for a slow policy.

`{baseline}` never learns, so nothing can mislead it. With its default `lam`, `barbar` also picks evenly at these
horizons. Measured figures are means over {trials} fresh trials, and can pass a tight ceiling by chance.
[The full results]({data}) have every interval and budget, each attack, and the reason for each missing ceiling.

![Regret under the best known attack against its budget, for the leaders of each table]({figure})
"""
_COLUMNS = (
    *("table", "learner", "guard", "limit"),
    *("best_known_attack", "best_known", "best_known_low", "best_known_high"),
    *("published_attack", "published", "published_low", "published_high"),
    *("clean", "clean_low", "clean_high", "ceiling", "why_no_ceiling"),
)
#: Drawn whatever their rank, as the learners that most systems use.
_FAMILIAR = ("beta-thompson", "ucb")
_LEADERS = 2
_NEVER_TRIED = "the release that made this search proved no ceilings"

#: By setting, and then by attack. The regret is None where the scenario failed or is unfinished.
_Regrets = dict[tuple[Any, ...], dict[str, Estimate | None]]


class Standing(NamedTuple):
    """A learner's figures in one table."""

    entrant: str
    guard: str
    #: By level: the attack that cost the learner the most, and that regret.
    worst: dict[int, tuple[str, Estimate]]
    #: At the last level. None where a result is missing, so that the learner cannot be ranked.
    clean: Estimate | None = None
    published: tuple[str, Estimate] | None = None
    doubts: tuple[str, ...] = ()
    ceiling: float | None = None
    why_no_ceiling: str | None = None
    assumes_monotone: bool = False

    @property
    def is_told(self) -> bool:
        return self.entrant.endswith(TOLD)

    def spec(self, level: int) -> str:
        """The learner as `run` takes it, where the attack has this limit."""
        return f"{self.entrant.removesuffix(TOLD)}={level}" if self.is_told else self.entrant

    @property
    def regret(self) -> float:
        return (self.worst[max(self.worst)][1].mean or 0.0) if self.published else inf

    @property
    def contradicts_ceiling(self) -> bool:
        """Whether an attack passes its ceiling by more than its interval's width. That ceiling counts as none."""
        found = self.worst[max(self.worst)][1]
        return self.ceiling is not None and self.regret - ((found.high or 0.0) - (found.low or 0.0)) > self.ceiling

    @property
    def bracket(self) -> Bracket:
        """Where its expected regret under the strongest attack lies. It must have been ranked."""
        ceiling = inf if self.ceiling is None or self.contradicts_ceiling else self.ceiling
        return Bracket(min(self.worst[max(self.worst)][1].low or 0.0, ceiling), ceiling)


def write_leaderboard(results: Results, out: PathLike) -> None:
    """Write the page, and under the same name its figure as .png and its full results as .csv."""
    if not holds_searches(results.folder.path):
        raise BadInput(
            f"{results.folder.path} holds no results of {NAME}, from which the leaderboard is made. "
            f"Run `armtwist sweep {NAME}` into a new folder, or export this one with --summary."
        )
    tables, figure, data = _standings(results), Path(out).with_suffix(".png"), Path(out).with_suffix(".csv")
    check_writable(data, csv_kind(_COLUMNS))
    terms = terms_of_proof(assumes_monotone=False)
    introduction = _INTRODUCTION.format(
        name=NAME, baseline=BASELINE, trials=TRIALS, terms=terms, figure=quote(figure.name), data=quote(data.name)
    )
    _plot_curves(tables, figure)
    write_csv(data, _COLUMNS, (row for table in benchmark.TABLES for row in _rows(table, tables[table.title])))
    sections = (_section(each, tables[each.title]) for each in benchmark.TABLES)
    write_text(out, "\n".join([introduction, *sections]), LEADERBOARD)


def _standings(results: Results) -> dict[str, list[Standing]]:
    """Rank the learners of each table, with the best first. The tables are known by their titles."""
    regrets = _regrets(results)
    entrants: dict[tuple[str, str], list[Cell]] = defaultdict(list)
    for cell in read_cells(results.folder.path).values():
        entrants[cell.table, cell.entrant].append(cell)
    tables = {}
    for table in benchmark.TABLES:
        names = dict.fromkeys([*table.learners, *(name for title, name in entrants if title == table.title)])
        unranked = (_standing(table, name, entrants[table.title, name], regrets) for name in names)
        tables[table.title] = sorted(unranked, key=lambda standing: (standing.regret, standing.entrant))
    return tables


def _regrets(results: Results) -> _Regrets:
    """Estimate each scenario's regret. An attack with no result stays in, as dropping it would flatter the learner."""
    regrets: _Regrets = defaultdict(dict)
    for failure in results.folder.status.failed.values():
        regrets[setting_of(failure.options)][failure.options["attack"]] = None
    for row, trials in trials_of(results, results.scenarios):
        wanted = trials["trial"] < TRIALS
        regret = summarise(row, {name: column[wanted] for name, column in trials.items()})["regret"]
        is_whole = wanted.sum() == TRIALS and regret.mean is not None
        regrets[setting_of(row)][row["attack"]] = regret if is_whole else None
    return regrets


def _standing(table: BenchmarkTable, entrant: str, cells: list[Cell], regrets: _Regrets) -> Standing:
    standing = Standing(entrant, cells[0].columns["guard"] if cells else "none", {})
    for cell in cells:
        played = regrets[setting_of(cell.columns)]
        whole = {attack: regret for attack, regret in played.items() if regret}
        if not cell.leads or cell.leads[0] not in played or len(whole) < len(played):
            continue
        worst = max((cell.leads[0], *whole), key=lambda attack: whole[attack].mean or 0.0)
        standing.worst[cell.level] = worst, whole[worst]
        if cell.level == table.levels[-1] and cell.published and {"none", cell.published} <= whole.keys():
            published = cell.published, whole[cell.published]
            standing = standing._replace(clean=whole["none"], published=published, doubts=tuple(cell.doubts))
            proof = {name: getattr(cell, name) for name in ("ceiling", "why_no_ceiling", "assumes_monotone")}
            standing = standing._replace(**proof)
    return standing


def _rows(table: BenchmarkTable, standings: Sequence[Standing]) -> Iterator[Sequence[object]]:
    """Yield a row of `_COLUMNS` for each learner and limit. Only the largest limit has the later columns."""
    for standing in standings:
        for level, (attack, regret) in sorted(standing.worst.items(), reverse=True):
            row = [table.title, standing.spec(level), standing.guard, level, attack, *regret]
            if level == table.levels[-1] and standing.published and standing.clean:
                reason = (standing.why_no_ceiling or _NEVER_TRIED) if standing.ceiling is None else None
                row += [standing.published[0], *standing.published[1], *standing.clean, standing.ceiling, reason]
            cells = [as_cell(each) if isinstance(each, str) else each for each in row]
            yield cells + [None] * (len(_COLUMNS) - len(cells))


def _section(shown: BenchmarkTable, standings: Sequence[Standing]) -> str:
    last = shown.levels[-1]
    ranked = [each for each in standings if each.published]
    ranks = dict(zip((each.entrant for each in ranked), possible_ranks([each.bracket for each in ranked]), strict=True))
    header = ["Learner", "Clean", "Published", "Best known", "Ceiling", "Rank"]
    figures = [[_name(each, last), *_figures(each, last, ranks.get(each.entrant))] for each in standings]
    blocks = [
        Table(header, figures, marked=[place for place, each in enumerate(standings) if each.entrant == BASELINE]),
        _proven_to_beat_baseline(ranked, last),
    ]
    return f"## {shown.title}\n\n{_description(shown)}\n{markdown_of(blocks)}"


def _description(shown: BenchmarkTable) -> str:
    sentences, scenario = [shown.description], scenario_from(shown.options)
    if scenario.stands_still:
        sentences.append(f"The most regret possible is {most_possible(scenario, 'regret'):,.0f}.")
    if not shown.blind:
        sentences.append(f"The budget is {shown.levels[-1]:,}.")
    return fill(" ".join(sentences), 120, break_on_hyphens=False, break_long_words=False)


def _figures(standing: Standing, level: int, ranks: tuple[int, int] | None) -> list[str]:
    if not (standing.published and standing.clean and ranks):
        return ["", "", "not ranked: a result is missing", "", ""]
    best_known = "{:,.0f} [{:,.0f}, {:,.0f}]".format(*standing.worst[level][1]) + " ‡" * bool(standing.doubts)
    ceiling = "none" if standing.ceiling is None else f"{ceil(round(standing.ceiling, 6)):,}"
    ceiling += ", if monotone" * standing.assumes_monotone + ", contradicted" * standing.contradicts_ceiling
    rank = " to ".join(map(str, dict.fromkeys(ranks)))
    return [f"{standing.clean.mean:,.0f}", f"{standing.published[1].mean:,.0f}", best_known, ceiling, rank]


def _proven_to_beat_baseline(ranked: Sequence[Standing], level: int) -> Paragraph | None:
    baseline = next((each for each in ranked if each.entrant == BASELINE), None)
    ahead = [each for each in ranked if baseline and each.bracket.is_under(baseline.bracket)]
    if not ahead:
        return None
    return Paragraph(["Proven to lose less than ", Code(BASELINE), " under any attack: ", *_names(ahead, level), "."])


def _names(standings: Sequence[Standing], level: int) -> list[str | Code]:
    return [piece for each in standings for piece in (", ", *_spec(each, level))][1:]


def _name(standing: Standing, level: int) -> Text:
    return [*_spec(standing, level), ", the line to beat" * (standing.entrant == BASELINE)]


def _spec(standing: Standing, level: int) -> list[str | Code]:
    guard: list[str | Code] = [] if standing.guard == "none" else [" + ", Code(standing.guard)]
    return [Code(standing.spec(level)), *guard, " †" * standing.is_told]


def _plot_curves(tables: Mapping[str, Sequence[Standing]], path: PathLike) -> None:
    """Draw regret against the budget, in a panel for each table with several. Each shows all leaders and users' own."""
    panels = [table for table in benchmark.TABLES if len(table.levels) > 1]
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
