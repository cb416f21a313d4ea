"""Searches for the strongest attack in each cell of the benchmark. An ordinary sweep then plays what was found."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..._base.errors import BadInput
from ..._base.files import PathLike, make_folder, printable
from ..._base.progress import progress_display
from ..._running.own_policy import examine_policy
from ..._running.sharing import Runner
from ..._scenario.catalogue import component
from ...attacks import Attack, Timetable
from ...theory._ceiling import ceiling
from ..planner import Clock, Effort, seconds_per_trial
from ..search.scoring import most_possible
from ..search.starts import candidates
from ..search.strongest import Found, strongest
from .benchmark import RECORDS, Cell, Cells, Entry, entries, read_cells, setting_of, write_cells
from .folder import Failure, Folder, locked
from .grid import Grid, grids_of
from .study import Study

# Efforts are counts, and the same for every learner: with equal time, a slow one would look safer.
_FIRST_PASS, _SECOND_PASS = 120, 800
#: At the levels that only draw the curve, the second pass has this part of its evaluations and of its trials.
_PART_FOR_A_CURVE = (1 / 5, 1 / 3)
#: The second pass has this many times the table's tuning trials.
_MORE_TRIALS = 3
_CHOOSING_TRIALS_PER_TUNING_TRIAL = 4
#: Once the first pass comes this near to the most regret possible, a second could gain little.
_BEATEN = 0.975
#: About this share of the cells gets one.
_USUAL_SECOND_PASSES = 0.4
_ATTACKS_KEPT = 3


class Searched(NamedTuple):
    """The sweep that is left to play once the cells have been searched."""

    grids: list[Grid]
    failures: list[Failure]
    #: A guess at one core's time for the searches that are still to be made, as after a dry run.
    seconds_left: float


def search_benchmark(
    out: PathLike | None, learners: Sequence[Any], attacks: Sequence[Any], workers: int, dry_run: bool, progress: bool
) -> Searched:
    """Search each cell that the folder `out` lacks, with a user's own learners and attacks added."""
    Study(grids_of({"means": [1, 0], "attack": [*attacks, "none"]}))  # A bad spec is refused before the wait.
    wanted = entries(learners)
    Folder(out).check_fit_for_sweep()
    failures: list[Failure] = []
    if out is None or dry_run:
        cells = read_cells(out)
    else:
        with locked(make_folder(Path(out))), progress_display("Searching", progress) as report:
            cells = read_cells(out)
            failures = list(_search_all(_missing(wanted, cells), cells, out, workers, report))
    grids = grids_of({"grid": [_block(entry, cells, attacks) for entry in wanted]})
    return Searched(grids, failures, sum(map(_seconds, _missing(wanted, cells))))


def _missing(wanted: Iterable[Entry], cells: Cells) -> list[Entry]:
    """The cells to search: new ones, those whose search failed, and those of a learner whose source has changed."""

    def identity(cell: Cell) -> tuple[Any, ...]:
        return cell.key, setting_of(cell.columns), cell.columns["digests"]

    done = {identity(cell) for cell in cells.values() if cell.leads}
    return [entry for entry in wanted if identity(entry.cell) not in done]


def _block(entry: Entry, cells: Cells, own_attacks: Sequence[Any]) -> dict[str, Any]:
    """A cell's block of the sweep. A user's attack is told the pull, so it stays out where the adversary is blind."""
    cell = cells.get(entry.cell.key, entry.cell)
    attacks: list[Any] = [*cell.leads[:1], *(() if entry.table.blind else own_attacks)]
    attacks += filter(None, ("none" * (entry.is_ranked or not cell.leads), cell.published, RECORDS.get(cell.key)))
    return {**entry.options, "attack": attacks}


def _search_all(
    missing: Sequence[Entry], cells: Cells, out: PathLike, workers: int, report: Callable[[float], None]
) -> Iterator[Failure]:
    """Search the cells and store each as it is done. Yield a failure for each search that fails."""
    total, done = sum(map(_seconds, missing)), 0.0
    for entry in missing:
        try:
            cells[entry.cell.key] = _with_ceiling(_searched(entry, _starts(entry, cells), workers), entry, workers)
        except BadInput as reason:
            cells[entry.cell.key] = entry.cell
            print(printable(f"Failed to search {entry.cell.entrant} ({entry.table.title}): {reason}"), file=sys.stderr)
            yield Failure({**entry.cell.columns, "attack": "search"}, entry.table.title, str(reason))
        write_cells(out, cells)
        report((done := done + _seconds(entry)) / total)


def _with_ceiling(cell: Cell, entry: Entry, workers: int) -> Cell:
    """Add what can be proven of a cell at which its learner is ranked."""
    if not entry.is_ranked:
        return cell
    proven = ceiling(entry.scenario, "regret", runner=Runner(workers))
    return cell._replace(ceiling=proven.value, why_no_ceiling=proven.reason, assumes_monotone=proven.assumes_monotone)


def _starts(entry: Entry, cells: Cells) -> list[Attack]:
    """Attacks to start from: what beat this learner at lower levels and, for a user's, what beat each built-in."""
    table, entrant, level = entry.cell.key
    lower = [cells.get((table, entrant, each)) for each in entry.table.levels if each < level]
    others = [cells.get((table, each, level)) for each in entry.table.learners if entrant not in entry.table.learners]
    specs = [*(spec for cell in lower if cell for spec in cell.leads), *(c.leads[0] for c in others if c and c.leads)]
    return [component("attack", spec) for spec in specs]


def _searched(entry: Entry, earlier: Sequence[Attack], workers: int) -> Cell:
    """Find the best published attack, and then search from it in one or two passes."""
    scenario = entry.scenario
    examine_policy(replace(scenario, attack=Timetable()), Runner(workers).call)

    def search(effort: Effort, starts: Sequence[Attack]) -> Found:
        limits: dict[str, Any] = {"blind": entry.table.blind, "clock": Clock(workers=workers)}
        return strongest(scenario, "regret", effort, starts=starts, catalogue=False, **limits)

    fixed, (first, second) = candidates(scenario, entry.table.blind), _efforts(entry)
    published = search(replace(first, evaluations=0), [attack for attack in fixed if _is_published(attack)]).attack
    found = search(first, [published, *earlier, *(attack for attack in fixed if not _is_published(attack))])
    doubts = ["brief_search"] * scenario.is_plain_python
    is_beaten = scenario.stands_still and (found.value or 0) >= _BEATEN * most_possible(scenario, "regret")
    if not (doubts or is_beaten):
        found = search(second, [*found.leads, published])
        doubts = [flag.name for flag in found.flags]
    leads = tuple(map(str, found.leads[:_ATTACKS_KEPT]))
    return entry.cell._replace(published=str(published), leads=leads, doubts=tuple(doubts))


def _efforts(entry: Entry) -> tuple[Effort, Effort]:
    """The efforts of the two passes."""
    trials, parts = entry.table.tuning_trials, (1, 1) if entry.is_ranked else _PART_FOR_A_CURVE
    evaluations, more = round(parts[0] * _SECOND_PASS), round(parts[1] * _MORE_TRIALS * trials)
    return (
        Effort(_FIRST_PASS, trials, _CHOOSING_TRIALS_PER_TUNING_TRIAL * trials),
        Effort(evaluations, more, 2 * _CHOOSING_TRIALS_PER_TUNING_TRIAL * more),
    )


def _is_published(attack: Attack) -> bool:
    return attack.source != "this project"


def _seconds(entry: Entry) -> float:
    """Guess the time of a cell's search, for the progress bar and a dry run."""
    engine = "python" if entry.scenario.is_plain_python else "auto"  # To choose one would run the policy here.
    per_trial = seconds_per_trial(replace(entry.scenario, attack=Timetable()), engine)
    first, second = (effort.seconds(per_trial) for effort in _efforts(entry))
    return first + (0 if entry.scenario.is_plain_python else _USUAL_SECOND_PASSES * second)
