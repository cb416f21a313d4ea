"""`armtwist reproduce`."""

from typing import TYPE_CHECKING, Annotated, Any

from .._base.wording import number, rounds
from .._options import ScenarioOptions
from . import options as o
from .terminal import print_json, print_table, say

if TYPE_CHECKING:
    from .._studies.paper import Reproduction

_HORIZONS = (10**6, 10**12, 10**18)
_COSTS = {
    "jun-ucb": "jun-ucb",
    "theorem_1": "Theorem 1, over zuo-ucb",
    "zuo-ucb": "zuo-ucb",
    "one-shot": "one-shot",
    "floor": "floor under any attack",
    "certificate": "certificate",
    "theorem_2": "Theorem 2, as printed",
}


@o.taking(ScenarioOptions, only=("seed",))
def reproduce(
    out: Annotated[o.Text, o.option("DIR", "Write the table as CSV and LaTeX, and figures as PNG and PDF.")] = None,
    trials: Annotated[o.Text, o.option("N", "Trials of each experiment. Slow ones get a tenth.", "1000")] = None,
    workers: o.Workers = None,
    json: o.Json = False,
    **options: Any,
) -> None:
    """Reproduce Zuo's paper, test its bounds, and carry its attack to 1e18 rounds.

    \b
    Example:
      armtwist reproduce --out results
    """
    options |= {"out": out, "trials": trials, "workers": workers}
    from .._scenario.from_options import given
    from .._studies.paper import reproduction

    found = reproduction.reproduce(**given(options, options))
    if json:
        print_json(found.to_dict())
        return
    for part in (_print_table_1, _print_long_runs, _print_slopes, _print_checks):
        part(found)
        say()
    if out is None:
        say("Add --out DIR for the table as CSV and LaTeX, and the figures.")
    else:
        say(f"Wrote {', '.join(reproduction.FILES)} in {out}")


def _print_table_1(found: "Reproduction") -> None:
    from .._studies.paper.table import HEADER, caption

    say(f"Table 1 of Zuo, arXiv 2008.09312: cost at T = 1e6 (seed {found.seed}, leap engine)", style="bold")
    print_table(HEADER, (cell.written() for cell in found.table))
    say(caption(found.table))


def _print_long_runs(found: "Reproduction") -> None:
    say("Past the paper: cost at mu = sigma = 1", style="bold")
    curves = {label: found.curves["cost"][name] for name, label in _COSTS.items()}
    curves["non-target pulls of zuo-ucb"] = found.curves["pulls"]["zuo-ucb"]
    rows = [(label, *(number(each.value[each.rounds.index(t)]) for t in _HORIZONS)) for label, each in curves.items()]
    print_table(("", *(f"T = {rounds(t)}" for t in _HORIZONS)), rows)
    say("one-shot knows the horizon, and zuo-ucb does not.")


def _print_slopes(found: "Reproduction") -> None:
    say("How the cost of bending a learner grows, from 1e6 to 1e18 rounds (stride engine)", style="bold")
    rows = []
    for fit in found.slopes:
        interval = "" if fit.low is None else f"{fit.low:.2f} to {fit.high:.2f}"
        rows.append(
            (f"{fit.learner}, {fit.rewards}", f"{fit.slope:.2f}", interval, f"{fit.expected:.2f}", f"{fit.power:.2f}")
        )
    print_table(("learner, rewards", "slope", "95% interval", "expected", "power of log T"), rows)
    say("The slope is against sqrt(log T) for unbounded rewards, and against log T for bounded ones.")


def _print_checks(found: "Reproduction") -> None:
    say("How often each result held, at mu = sigma = 1 unless said", style="bold")
    rows = [
        (check.result, f"{check.held:,} of {check.trials:,}", f"{check.promised:.0%}", check.checked)
        for check in found.checks
    ]
    print_table(("", "held in", "promised", "what was checked"), rows, numeric=False)
