"""The steps of a diagnosis: read the log, find its incidents, and forecast each remedy."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..._base.errors import BadInput
from ..._base.progress import progress_display
from ..._logs import Log, paths_in
from ..._logs.doubts import check_for_misreading
from ..._logs.incidents import Incident, Scan, Split, find_incidents, outside
from ..._logs.log import Arm, assemble
from ..._logs.read import read_table, with_table
from ..._logs.screening import check_for_incidents
from ..._logs.table import SqlTable
from ..._options import LogOptions, ScenarioOptions, accepts
from ..._options.diagnosis import NOT_FORECAST, WORLD_OPTIONS
from ..._options.log import CONTEXT_OPTIONS
from ..._options.where import parse_where
from ..._scenario.catalogue import Spec
from ...rewards import Log as LogRewards
from ..commands import flags
from .findings import DATA_FRAME, Findings
from .forecast import Policy, forecast
from .result import Diagnosis


@accepts(LogOptions, ScenarioOptions, without=(*CONTEXT_OPTIONS, *NOT_FORECAST))
def diagnose(
    source: Any,
    *,
    split: Split | None = None,
    learner: Spec | None = None,
    guards: Sequence[Spec] = (),
    horizon: int | str | None = None,
    batch: int | str | None = None,
    delay: int | str = 0,
    trials: int = 40,
    seed: int = 0,
    workers: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Diagnosis:
    """Find the faults, the drift and the late rewards in a log, name its best arm, and forecast each remedy.

    Args:
        source: Whatever `rewards.Log` reads, or a `rewards.Log`.
        split: The intended shares of traffic, if they were fixed: "even", "A=90,B=10" or a dict.
        learner: Your policy, for the forecast. By default Thompson sampling.
        guards: Defences around it.
        horizon: The rounds to forecast, or a time such as "14d". By default as many as the log has, or what can be
            played quickly.
        batch: The learner is updated every this many rounds; by default a hundred times in all.
        delay: An update brings the rewards that are at least this many rounds old.
        trials: Trials of each remedy.
        seed: It fixes every random number of the forecast. The search for incidents uses none.
        workers: Cores to use, all by default. Results do not depend on it.
        progress: Show the progress of a long forecast on standard error.

    Raises:
        BadInput: The message names the cause and the fix.
    """
    given = {name: value for name, value in options.items() if value is not None}
    world = {name: given.pop(name) for name in WORLD_OPTIONS if name in given}
    if isinstance(source, LogRewards):
        source, first = source._origin
        given = {name: value for name, value in vars(first).items() if name not in CONTEXT_OPTIONS} | given
    reading = LogOptions(**given)
    policy = Policy(learner, guards, horizon, batch, delay, trials, seed, world)
    files = paths_in(source) or [DATA_FRAME]
    findings, log, clean = with_table(source, reading, lambda table: _scan(table, reading, split, files))
    logged = LogRewards.already_read(log, source, reading)
    findings = replace(findings, inspection=logged.inspect())
    if all(each.kind == "drift" and each.arm is None for each in findings.incidents):
        # What is too slight to be an incident may still keep an audit's gate from passing.
        findings.notes.extend(doubt for doubt in logged.doubts if doubt not in findings.warnings)
    if clean or not policy.is_default:
        with progress_display("Forecasting", progress) as show:
            # A policy that cannot be played is refused even if nothing was found.
            plan = policy.scenario(logged, LogRewards.already_read(clean, source, reading) if clean else logged)
            if clean:
                predicted = forecast(plan, logged, findings.rewards_an_hour, workers, show)
                findings = replace(findings, forecast=predicted)
    return Diagnosis(findings)


def _scan(
    table: SqlTable, options: LogOptions, split: Split | None, files: list[str]
) -> tuple[Findings, Log, Log | None]:
    """Find the incidents. Also returns the log, and the log without them if a forecast can be made from that."""
    reading = check_for_misreading(read_table(table, options))
    scan = find_incidents(reading, split)
    log = check_for_incidents(reading, scan).log
    given = vars(options) | {"where": list(map(str, parse_where(options.where))) or None}
    findings, clean = Findings.of(scan, files, list(flags(given, LogOptions.declared()))), None
    if findings.to_remove and not (clean := _without_incidents(table, scan, findings.to_remove)):
        findings.notes.append("There is no forecast, as the log cannot be read again with all arms and no faults.")
    if clean and log.timeline and (rest := scan.timeline_of(clean, findings.to_remove)):
        clean = replace(clean, timeline=replace(rest, traffic=log.timeline.traffic))  # The visits did take place.
    return findings, log, clean


def _without_incidents(table: SqlTable, scan: Scan, incidents: Sequence[Incident]) -> Log | None:
    """The log without the incidents' rows, or None if that no longer has the same arms and kind of rewards."""
    log, options = scan.activity.log, scan.activity.reading.options
    sizes, totals = scan.activity.totals(outside(incidents))
    if not sizes.all() or not (log.is_binary or all(each.conditions for each in incidents)):
        return None
    if log.is_binary:
        arms = (
            Arm.of_clicks(min(round(total), int(size)), int(size)) for size, total in zip(sizes, totals, strict=True)
        )
        return assemble(dict(zip(log.names, arms, strict=True)), log.shape, ())
    where = [*map(str, parse_where(options.where)), *(part for each in incidents for part in each.conditions)]
    try:
        clean = read_table(table, replace(options, where=where)).log
    except BadInput:
        return None
    comparable = clean.names == log.names and clean.sds.any() and not (clean.is_binary and options.lower_is_better)
    return clean if comparable else None
