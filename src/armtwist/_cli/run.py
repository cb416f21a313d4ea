"""`armtwist run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from .._base.errors import BadInput
from .._base.files import as_cell, check_writable, csv_kind, write_csv
from .._options import SHAPING
from . import options as o
from .terminal import print_document, print_json, warn

if TYPE_CHECKING:
    from .._running.result import Result

_ROWS_AT_ONCE = 100_000


@o.taking(*SHAPING)
def run(
    engine: o.Engine = None,
    workers: o.Workers = None,
    trace: Annotated[o.Text, o.option("FILE", "Write the first trial as CSV, for up to 1e7 rounds.")] = None,
    plot: Annotated[o.Text, o.option("FILE", "Draw cost, share and regret, as PNG, PDF or SVG.")] = None,
    json: o.Json = False,
    **options: Any,
) -> None:
    """Simulate one scenario, many times.

    \b
    Example:
      armtwist run --means 1,0 --sigma 0.1 --attack zuo-ucb --horizon 1e18
    """
    from .._base.figures import check_figure_path
    from .._base.progress import progress_display
    from .._logs import files_in
    from .._running.result import Trace
    from .._running.sharing import Job, worker_count
    from .._running.simulate import run as play
    from .._running.uncompiled import play_uncompiled
    from .._scenario.from_options import scenario_from

    if trace:
        check_writable(trace, csv_kind(Trace._fields), files_in(options["log"]))
    if plot:
        check_figure_path(plot)
    if trace and plot and Path(trace).resolve() == Path(plot).resolve():
        raise BadInput(f"--trace and --plot both name {plot}. Give each a file of its own.")
    with progress_display("Simulating") as report:
        job, cores = Job(scenario_from(options), engine=engine or "auto", trace=bool(trace)), worker_count(workers)
        # This process plays one job and ends, so nothing later in it would repay the compiling.
        result = play_uncompiled(job) or play(
            job.scenario, engine=job.engine, workers=cores, trace=job.trace, report=report
        )
    if trace:
        _write_trace(trace, result)
    if plot:
        result.plot(plot)
    for warning in result.warnings:
        warn(warning)
    if json:
        print_json(result.to_dict())
    else:
        print_document(result.document())


def _write_trace(path: str, result: "Result") -> None:
    trace, names = result.trace, [as_cell(name) for name in result.arms]
    assert trace is not None
    rows = (
        (t, names[arm], true, seen)
        for first in range(0, len(trace.round), _ROWS_AT_ONCE)
        for t, arm, true, seen in zip(
            *(column[first : first + _ROWS_AT_ONCE].tolist() for column in trace), strict=True
        )
    )
    write_csv(path, trace._fields, rows)
