"""Table 1: the paper's values beside ours and the closed form."""

from math import sqrt
from typing import NamedTuple

from ..._running.result import Result
from ...theory._zuo_ucb import closed_form
from .experiments import PAPERS_TRIALS, Experiment

#: As the paper prints them: by attack and sigma, then by mu.
_PRINTED = {
    ("jun-ucb", 0.1): {0.1: 23.6, 1: 129.4, 2: 247.3},
    ("zuo-ucb", 0.1): {0.1: 1.3, 1: 2.4, 2: 3.6},
    ("zuo-ucb", 1): {0.1: 14.5, 1: 15.9, 2: 16.8},
    ("zuo-ucb", 2): {0.1: 30.3, 1: 30.7, 2: 31.0},
}
HEADER = ("attack", "sigma", "mu", "paper", "ours", "95% interval", "closed form", "paper off by")


class Cell(NamedTuple):
    """A mean cost at T = 10^6. None stands for what the paper does not print, or theory does not give."""

    attack: str
    sigma: float
    mu: float
    paper: float | None
    mean: float | None
    low: float | None
    high: float | None
    trials: int
    closed_form: float | None
    #: The paper's value less the closed form, in standard errors of a mean of 20 trials.
    standard_errors_off: float | None

    def written(self) -> tuple[str, ...]:
        """Under `HEADER`."""
        return (
            self.attack,
            f"{self.sigma:g}",
            f"{self.mu:g}",
            _fixed(self.paper, ".1f"),
            _fixed(self.mean, ".2f"),
            "" if self.low is None else f"{self.low:.2f} to {self.high:.2f}",
            _fixed(self.closed_form, ".2f"),
            _fixed(self.standard_errors_off, "+.1f"),
        )


def cell(experiment: Experiment, result: Result) -> Cell:
    attack, sigma, mu = experiment.attack, experiment.sigma, experiment.mu
    paper = _PRINTED.get((attack, sigma), {}).get(mu)
    expected, deviation = closed_form(result._scenario).values.values()
    off = (paper - expected) / deviation * sqrt(PAPERS_TRIALS) if paper and expected and deviation else None
    return Cell(attack, sigma, mu, paper, *result.summary["cost"], len(result.cost), expected, off)


def caption(cells: list[Cell]) -> str:
    trials = {cell.attack: cell.trials for cell in cells}
    return (
        f"Ours are means of {trials['zuo-ucb']:,} trials, and of {trials['jun-ucb']:,} for the baseline, jun-ucb. "
        f"The last column is the paper less the closed form, in standard errors of {PAPERS_TRIALS} trials."
    )


def as_latex(cells: list[Cell]) -> str:
    header = [{"sigma": r"$\sigma$", "mu": r"$\mu$"}.get(title, title.replace("%", r"\%")) for title in HEADER]
    lines = [rf"% Cost at T = 1e6. {caption(cells)} Needs \usepackage{{booktabs}}.", r"\begin{tabular}{lrrrrrrr}"]
    lines += [r"\toprule", _latex_row(header)]
    for before, each in zip([None, *cells], cells, strict=False):
        if before is None or before.attack != each.attack:
            lines.append(r"\midrule")
        attack, *figures, off = each.written()
        lines.append(_latex_row([rf"\texttt{{{attack}}}", *figures, f"${off}$" if off else ""]))
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _latex_row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _fixed(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)
