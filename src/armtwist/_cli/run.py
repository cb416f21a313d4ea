"""`armtwist run`."""

from typing import TYPE_CHECKING, Annotated

from .._base.files import as_cell, check_writable, write_csv
from .._base.wording import number, rounds
from . import options as o
from .terminal import print_json, print_table, say, users_prints_to_stderr, warn

if TYPE_CHECKING:
    from .._running.result import Result

_ROWS_AT_ONCE = 100_000
_LABELS = {
    "cost": "cost",
    "corrupted": "corrupted rounds",
    "target_share": "target's share of pulls",
    "other_pulls": "pulls of other arms",
    "regret": "regret",
    "broken": "share of trials broken",
    "floor": "floor under any attack's cost",
    "cost_over_floor": "cost over floor",
    "detected": "share of trials with an alarm",
}


def run(
    means: o.Means = None,
    rewards: o.Rewards = None,
    sigma: o.Sigma = None,
    target: o.Target = None,
    learner: o.Learner = None,
    attack: o.Attack = None,
    guard: o.Guard = None,
    horizon: o.Horizon = None,
    trials: o.Trials = None,
    seed: o.Seed = None,
    batch: o.Batch = None,
    delay: o.Delay = None,
    budget: o.Budget = None,
    reach: o.Reach = None,
    bounds: o.Bounds = None,
    start: o.Start = None,
    stop: o.Stop = None,
    first: o.First = None,
    delta: o.Delta = None,
    share: o.Share = None,
    detect: o.Detect = False,
    engine: o.Engine = "auto",
    workers: o.Workers = None,
    trace: Annotated[o.Text, o.option("FILE", "Write the first trial as CSV, for up to 1e7 rounds.")] = None,
    plot: Annotated[o.Text, o.option("FILE", "Draw cost, share and regret, as PNG, PDF or SVG.")] = None,
    json: o.Json = False,
    log: o.Log = None,
    arm: o.Arm = None,
    reward: o.Reward = None,
    count: o.Count = None,
    successes: o.Successes = None,
    mean: o.Mean = None,
    sd: o.Sd = None,
    wide: o.Wide = False,
    where: o.Where = None,
    missing: o.Missing = None,
) -> None:
    """Simulate one scenario, many times.

    \b
    Example:
      armtwist run --means 1,0 --sigma 0.1 --attack zuo-ucb --horizon 1e18
    """
    options = dict(locals())
    from .._base.figures import check_figure_path
    from .._base.progress import progress_display
    from .._running.simulate import run as play
    from .._scenario.from_options import scenario_from

    if trace:
        check_writable(trace, keep=log)
    if plot:
        check_figure_path(plot)
    with users_prints_to_stderr(), progress_display("Simulating") as report:
        result = play(scenario_from(options), engine=engine, workers=workers, trace=bool(trace), report=report)
    if trace:
        _write_trace(trace, result)
    if plot:
        result.plot(plot)
    for warning in result.warnings:
        warn(warning)
    if json:
        print_json(result.to_dict())
    else:
        _print_summary(result)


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


def _print_summary(result: "Result") -> None:
    scenario = result._scenario
    say(scenario.headline(), style="bold")
    say(
        f"{scenario.trials:,} trials of {rounds(scenario.horizon)} rounds, seed {scenario.seed}, {result.engine} engine"
    )
    say()
    rows = [
        (_LABELS[name], number(mean), "" if low is None else f"{number(low)} to {number(high)}")
        for name, (mean, low, high) in result.summary.items()
        if mean is not None or "floor" not in name
    ]
    print_table(("", "mean", "95% interval"), rows)
    if scenario.attack.knows_horizon:
        say(f"{scenario.attack.name} knows the horizon, which zuo-ucb and most attacks do not.")
