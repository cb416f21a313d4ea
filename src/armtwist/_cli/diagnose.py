"""`armtwist diagnose`."""

from typing import Annotated, Any

from .._base.document import kind_of
from .._base.files import check_writable
from .._options import LogOptions, ScenarioOptions
from .._options.diagnosis import NOT_FORECAST
from .._options.log import CONTEXT_OPTIONS
from . import options as o
from .terminal import print_document, print_json, say, warn

_FORECAST = "The forecast"


@o.taking(LogOptions, ScenarioOptions, without=(*CONTEXT_OPTIONS, *NOT_FORECAST))
def diagnose(
    log: o.LogArgument,
    split: Annotated[
        o.Text,
        o.option("even|A=90,B=10", "The shares of traffic, if they were meant to be fixed.", "", "Reading a log"),
    ] = None,
    learner: Annotated[o.Text, o.option("SPEC", "Your policy, as for run.", "Thompson sampling", _FORECAST)] = None,
    guard: Annotated[o.Texts, o.option("SPEC", "A defence around it. Repeatable.", "", _FORECAST)] = None,
    horizon: Annotated[
        o.Text, o.option("T", "The rounds, or time, to forecast.", "as many as the log has", _FORECAST)
    ] = None,
    batch: Annotated[o.Text, o.option("B", "It is updated every B rounds.", "horizon / 100", _FORECAST)] = None,
    delay: Annotated[o.Text, o.option("D", "The least age of a reward at an update.", "0", _FORECAST)] = None,
    trials: Annotated[o.Text, o.option("N", "Trials of each remedy.", "40", _FORECAST)] = None,
    seed: Annotated[o.Text, o.option("S", "It fixes every random number.", "0", _FORECAST)] = None,
    workers: o.Workers = None,
    out: Annotated[o.Text, o.option("FILE", "Write the report as one HTML page, or as Markdown to FILE.md.")] = None,
    json: o.Json = False,
    **options: Any,
) -> None:
    """Find outages, bots, drift and uneven splits in a log, and what to do.

    \b
    Example:
      armtwist diagnose examples/incident.csv --out diagnosis.html
    """
    from .._logs import files_in
    from .._studies.diagnosis import diagnose as examine

    if out:
        check_writable(out, kind_of(out), files_in(log))
    policy = {"learner": learner, "guards": guard, "horizon": horizon, "batch": batch, "delay": delay}
    options |= {**policy, "trials": trials, "seed": seed, "workers": workers, "split": split}
    diagnosis = examine(log, **{name: value for name, value in options.items() if value is not None})
    for warning in diagnosis.warnings:
        warn(warning)
    if out:
        diagnosis.save(out)
    if json:
        print_json(diagnosis.to_dict())
        return
    print_document(diagnosis.document())
    if out or diagnosis.to_dict()["rewards_an_hour"]:
        say()
        say(f"The full report is in {out}." if out else "For a timeline, add --out diagnosis.html.")
