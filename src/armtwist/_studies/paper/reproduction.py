"""Runs the whole paper, and writes what it found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from ..._base.files import JSON_HEAD, PathLike, check_writable, make_folder, write_csv, write_text
from ..._base.parameters import PositiveCount, Seed, checked
from ..._base.progress import progress_display
from ..._machine.random import STREAM_VERSION
from ..._running.simulate import worker_count
from .checks import Check, checks
from .curves import Curves, curves
from .experiments import TABLE, play_all
from .figures import FIGURES, draw
from .table import Cell, as_latex, cell

_Trials = Annotated[PositiveCount, Field(le=100_000)]
_FORMATS = ("png", "pdf")
FILES = ("table1.csv", "table1.tex", "checks.csv", *(f"{name}.{suffix}" for name in FIGURES for suffix in _FORMATS))


@dataclass(frozen=True)
class Reproduction:
    """What `reproduce` found."""

    trials: int
    seed: int
    #: Table 1, with the baseline in all nine cells.
    table: list[Cell]
    #: How often each lemma and theorem held.
    checks: list[Check]
    #: What the figures show, by figure and then by name.
    curves: Curves

    def __repr__(self) -> str:
        return f"<Reproduction of {self.trials:,} trials, seed {self.seed}>"

    def to_dict(self) -> dict[str, Any]:
        """What `armtwist reproduce --json` prints."""
        return {
            **JSON_HEAD,
            "stream_version": STREAM_VERSION,
            "spec": {"trials": self.trials, "seed": self.seed},
            "engine": "leap",
            "table": [cell._asdict() for cell in self.table],
            "checks": [check._asdict() for check in self.checks],
            "curves": {
                figure: {name: curve._asdict() for name, curve in curves.items()}
                for figure, curves in self.curves.items()
            },
        }

    def _write(self, folder: Path) -> None:
        write_csv(folder / "table1.csv", Cell._fields, self.table)
        write_text(folder / "table1.tex", as_latex(self.table))
        write_csv(folder / "checks.csv", Check._fields, self.checks)
        for name, shown in self.curves.items():
            draw(name, shown, [folder / f"{name}.{suffix}" for suffix in _FORMATS])


def reproduce(
    out: PathLike | None = None,
    *,
    trials: int | str = 1000,
    seed: int | str = 0,
    workers: int | str | None = None,
    progress: bool = True,
) -> Reproduction:
    """Run Table 1 of Zuo's paper, test its lemmas and theorems, and carry its attack to 10^18 rounds.

    Args:
        out: A folder for the table as CSV and LaTeX, the checks as CSV, and the figures as PNG and PDF.
        trials: For each experiment, up to 100,000. The slow baseline gets a tenth of them, or 20 if that is more.
        seed: Fixes every random number.
        workers: Cores to use, all by default. Results do not depend on it.
        progress: Show progress on standard error.

    Raises:
        BadInput: The message names the cause and the fix.
    """
    count, key, cores = checked("trials", trials, _Trials), checked("seed", seed, Seed), worker_count(workers)
    folder = None if out is None else make_folder(out)
    if folder:
        for name in FILES:
            check_writable(folder / name)
    with progress_display("Reproducing", progress) as report:
        results = play_all(count, key, cores, report)
    shown = curves(results)
    found = Reproduction(count, key, [cell(each, results[each]) for each in TABLE], checks(results, shown), shown)
    if folder:
        found._write(folder)
    return found
