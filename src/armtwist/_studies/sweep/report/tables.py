"""One file from a folder of results: its trials, their summary, or the leaderboard."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...._base.errors import BadInput
from ...._base.files import PathLike, as_cell, as_latex, printable, replacing, write_csv, write_text
from ...._base.intervals import Estimate
from ...._base.wording import number, rounds
from ...benchmark.leaderboard import leaderboard_page
from ..store.reader import Results, Row, open_results, varying
from ..store.schema import OPTION_COLUMNS, TRIAL_COLUMNS, VERSION_COLUMNS
from ..store.sql import json_rows, write_parquet
from .summary import COMPARED, FIGURES, summaries

_IN_LATEX = ("cost", "target_share", "regret")


def export(
    folder: PathLike, out: PathLike, *, summary: bool = False, baseline: str | None = None, leaderboard: bool = False
) -> None:
    """Write the results of a sweep as one file, in a fixed order. It warns if the sweep is not complete.

    Args:
        folder: The `out` of a sweep.
        out: Its suffix sets the format: .csv or .parquet, .tex for a summary, and .md for the leaderboard.
        summary: A row for each scenario, with means and 95% intervals, in place of a row for each trial.
        baseline: The spec of a learner or an attack. The summary then has paired differences from it.
        leaderboard: The ranking of the learners, from the results of the standard benchmark.

    Raises:
        BadInput: The message names the cause and the fix.
    """
    summary, suffix = summary or baseline is not None, Path(out).suffix.lower()
    _check_format(out, suffix, summary, leaderboard)
    with open_results(folder, out) as results:
        if leaderboard:
            write_text(out, leaderboard_page(results))
        elif suffix == ".tex":
            write_text(out, _latex(list(summaries(results, baseline)), baseline))
        elif summary:
            _write_summary(results, baseline, out, suffix)
        else:
            _write_trials(results, out, suffix)


def _check_format(out: PathLike, suffix: str, summary: bool, leaderboard: bool) -> None:
    if leaderboard and (summary or suffix != ".md"):
        raise BadInput("The leaderboard is a page of its own. End --out in .md, and drop --summary and --baseline.")
    if not leaderboard and suffix not in (".csv", ".parquet", *[".tex"] * summary):
        raise BadInput(
            f"Cannot tell a format for {out}. End it in .csv or .parquet, in .tex with --summary, "
            "or in .md with --leaderboard."
        )


def _write_trials(results: Results, out: PathLike, suffix: str) -> None:
    of_scenario, of_trial = [*results.columns, "digests", "scenario"], [*TRIAL_COLUMNS, *VERSION_COLUMNS]
    if suffix == ".parquet":
        with replacing(out) as draft:
            write_parquet(results.database, results.query([*of_scenario, *of_trial], results.scenarios), draft)
        return

    def rows() -> Iterator[list[Any]]:
        for row, batch in results.trials(of_trial, results.scenarios):
            cells = [_cell(row.get(name)) for name in of_scenario]
            yield from ([*cells, *trial] for trial in batch)

    write_csv(out, [*of_scenario, *of_trial], rows())


def _write_summary(results: Results, baseline: str | None, out: PathLike, suffix: str) -> None:
    differences = [] if baseline is None else [f"{name}_difference" for name in COMPARED]
    counts = ("trials", "diverged", *["pairs"] * bool(differences))
    plain, estimated = {**results.columns, **dict.fromkeys(counts, "BIGINT")}, (*FIGURES, *differences)
    types = {**plain, **{f"{name}_{part}": "DOUBLE" for name in estimated for part in Estimate._fields}}
    rows = (
        [*map(row.get, plain), *(part for name in estimated for part in row[name])]
        for row in summaries(results, baseline)
    )
    if suffix == ".csv":
        write_csv(out, list(types), (map(_cell, row) for row in rows))
        return
    records = [json.dumps(dict(zip(types, row, strict=True))) for row in rows]
    with replacing(out) as draft:
        write_parquet(results.database, f"FROM {json_rows(records, types)}", draft)


def _cell(value: Any) -> Any:
    return as_cell(value) if isinstance(value, str) else value


def _latex(rows: Sequence[Row], baseline: str | None) -> str:
    """A tabular that needs no package, with the options that tell its rows apart."""
    differing = varying(rows, [*OPTION_COLUMNS, "trials"])
    options = [name for name in (*OPTION_COLUMNS, "trials") if name in (*differing, "learner", "attack")]
    figures = [f"{name}_difference" if baseline else name for name in _IN_LATEX]
    header = [name.replace("_", " ") for name in (*options, *figures)]
    body = [
        [*(_latex_option(row[name]) for name in options), *(_latex_figure(row[f]) for f in figures)] for row in rows
    ]
    lines = [" & ".join(cells) + r" \\" for cells in (header, *body)]
    begin = rf"\begin{{tabular}}{{{'l' * len(options)}{'r' * len(figures)}}}"
    note = "% Means with 95% intervals. n/a: a trial diverged, or there is no baseline."
    if baseline:
        note += f" Differences are from the baseline {printable(baseline)}."
    return "\n".join([note, begin, r"\hline", lines[0], r"\hline", *lines[1:], r"\hline", r"\end{tabular}", ""])


def _latex_option(value: Any) -> str:
    if type(value) in (int, float):
        return _mathematics(rounds(value) if type(value) is int else repr(value).removesuffix(".0"))
    text = as_latex(printable("none" if value is None else str(value)))
    return f"{{{text}}}" if text.startswith(("[", "*")) else text  # Either would be an argument of the \\ before.


def _latex_figure(estimate: Estimate) -> str:
    if estimate.mean is None:
        return "n/a"
    mean, low, high = (_mathematics(number(part)) for part in estimate)
    return mean if estimate.low is None else f"{mean} [{low}, {high}]"


def _mathematics(numeral: str) -> str:
    numeral = re.sub(r"e\+?(-?)0*(\d+)", r"\\times10^{\1\2}", numeral.replace(",", "{,}"))
    return "$" + numeral.removeprefix("1\\times") + "$"
