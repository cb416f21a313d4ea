"""A sweep from its file to its folder."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from ..._base.errors import BadInput, listing
from ..._base.files import JSON_HEAD, PathLike, make_folder, printable
from ..._base.progress import progress_display
from ..._running.sharing import Cluster, worker_count
from ..benchmark import first, second
from ..benchmark.running import run_benchmark
from .grid.file import grids_of, read_file
from .grid.study import Study
from .scheduler.estimate import estimate_seconds
from .scheduler.plan import Plan
from .scheduler.playing import Playing
from .store.folder import LOCK, Folder, Status, locked
from .store.sql import database
from .store.writer import Store
from .stored import FinishedSweep

_MAX_LISTED = 30


def sweep(
    file: PathLike | Mapping[str, Any],
    out: PathLike | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
    learner: str | Sequence[str] = (),
    attack: str | Sequence[str] = (),
    progress: bool = True,
) -> Any:
    """Play every scenario of a grid, and store a row for each trial. What is already stored is not played again.

    >>> grid = {"means": [[1, 0], [2, 0]], "attack": ["zuo-ucb", "jun-ucb"]}
    >>> sweep({"trials": 10, "grid": grid}, dry_run=True, progress=False)["trials"]
    40

    Args:
        file: A TOML file, a mapping with the same keys, or "benchmark-2" for the standard benchmark.
            In a mapping, `log` may be a data frame, and a learner or attack may be your own class or function.
        out: The folder of results. Only a dry run can do without.
        workers: Cores to use, all by default. Results do not depend on it.
        scheduler: The address of a Dask scheduler, whose workers then do the playing.
        dry_run: Check the grid and estimate its time, but store nothing.
        learner: Specs of learners to add to the benchmark,
        attack: and of attacks.
        progress: Show skipped pairings, warnings and progress on standard error.

    Returns:
        What `armtwist sweep --json` prints. A scenario that fails raises nothing: look at `failed`.
        Unless it was a dry run, it is also the `Sweep` of the folder, with `to_frame`, `plot` and `to_latex`.

    Raises:
        BadInput: The message names the cause and the fix.
    """
    return run_sweep(**locals())


def run_sweep(
    file: PathLike | Mapping[str, Any],
    out: PathLike | None,
    *,
    workers: int | str | None,
    scheduler: str | None,
    dry_run: bool,
    learner: str | Sequence[str],
    attack: str | Sequence[str],
    progress: bool,
) -> dict[str, Any]:
    """As `sweep`, with the options as the command line gives them."""
    if out is None and not dry_run:
        raise BadInput("Name the folder for the results, with --out DIR.")
    if scheduler is not None and workers is not None:
        raise BadInput("A cluster has its own workers, so --workers cannot be used with --scheduler. Drop it.")
    learners, attacks = ([specs] if isinstance(specs, str) else list(specs) for specs in (learner, attack))
    cores = worker_count(workers)
    if file == second.NAME:
        options: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "dry_run": dry_run, "progress": progress}
        play = partial(run_sweep, out=out, learner=(), attack=(), **options)
        return run_benchmark(play, out, learners, attacks, cores, dry_run, progress)
    study = _study(file, learners, attacks)

    def tell(message: str) -> None:
        if progress:
            print(printable(message), file=sys.stderr)

    with ExitStack() as stack:
        connection = stack.enter_context(database())
        # A folder in use is locked before it is read, and a new one is made only for a sound grid.
        is_held = out is not None and not dry_run and os.path.exists(Path(out, LOCK))  # noqa: PTH110 (never raises)
        if is_held:
            stack.enter_context(locked(Path(out or "")))
        folder = Folder(out)
        folder.check_fit_for_sweep()
        with progress_display("Checking", progress) as report:
            plan = Plan(study, folder, connection, report)
        outcome = _outline(plan, [*study.warnings, *_warnings(plan, folder)])
        _announce(outcome, tell)
        if dry_run:
            return {**outcome, "workers": cores, "estimated_seconds": estimate_seconds(plan, cores)}

        cluster = stack.enter_context(closing(Cluster(scheduler))) if scheduler and plan.new_trials else None
        if not is_held:
            stack.enter_context(locked(make_folder(folder.path)))
            folder.check_unchanged()
        store = Store(folder, connection, _status(plan, folder))
        stack.callback(store.flush)
        playing = Playing(plan, store)
        with progress_display("Sweeping", progress) as report:
            playing.run(cluster or cores, report)
    failed = list(playing.failed.values())
    _list("Failed", failed, tell)
    for caution in _cautions(plan):  # Plain Python policies give theirs as they play.
        if caution not in outcome["warnings"]:
            outcome["warnings"].append(caution)
            tell(f"Warning: {caution}")
    finished = FinishedSweep(outcome, played=playing.played, failed=failed)
    finished.folder = folder.path.absolute()
    return finished


def _study(file: PathLike | Mapping[str, Any], learners: Sequence[str], attacks: Sequence[str]) -> Study:
    if file == first.NAME:
        return Study(first.grids(learners, attacks), Path())
    if learners or attacks:
        raise BadInput(f"--learner and --attack add to {second.NAME} and {first.NAME} only. Add yours to your file.")
    if isinstance(file, Mapping):
        return Study(grids_of(file), Path())
    return Study(grids_of(read_file(file)), Path(file).parent)


def _outline(plan: Plan, warnings: list[str]) -> dict[str, Any]:
    sizes = {"scenarios": plan.scenarios, "trials": plan.trials, "stored": plan.trials - plan.new_trials}
    return {**JSON_HEAD, **sizes, "played": 0, "skipped": plan.skipped, "failed": [], "warnings": warnings}


def _status(plan: Plan, folder: Folder) -> Status:
    """The failures of this grid's scenarios are forgotten, as they are about to be tried again."""
    retried = plan.among(list(folder.status.failed))
    failed = {scenario: failure for scenario, failure in folder.status.failed.items() if scenario not in retried}
    return Status(plan.trials_in_folder + plan.new_trials, failed)


def _warnings(plan: Plan, folder: Folder) -> list[str]:
    warnings = [f"{part} is damaged. Its trials count as missing, and are computed again." for part in folder.damaged]
    if others := plan.trials_in_folder - (plan.trials - plan.new_trials):
        warnings.append(f"{folder.path} also holds {others:,} trials that this grid does not ask for. They stay.")
    if folder.strays:
        warnings.append(f"pandas will take {listing(folder.strays)} in {folder.path} for results. Move that away.")
    return [*warnings, *_cautions(plan)]


def _cautions(plan: Plan) -> list[str]:
    return [f"In {count:,} of the scenarios: {text}" for text, count in plan.cautions.most_common(_MAX_LISTED)]


def _announce(outcome: Mapping[str, Any], tell: Callable[[str], None]) -> None:
    for warning in outcome["warnings"]:
        tell(f"Warning: {warning}")
    _list("Skipping", outcome["skipped"], tell)


def _list(verb: str, entries: Sequence[Mapping[str, Any]], tell: Callable[[str], None]) -> None:
    for entry in entries[:_MAX_LISTED]:
        guarded = "" if entry["guard"] == "none" else f" + {entry['guard']}"
        which = f"{entry['scenarios']:,} of the scenarios" if "scenarios" in entry else f"scenario {entry['scenario']}"
        tell(f"{verb} {entry['learner']}{guarded} with attack {entry['attack']} ({which}): {entry['reason']}")
    if len(entries) > _MAX_LISTED:
        tell(f"{verb} {len(entries) - _MAX_LISTED:,} more, which --json lists.")
