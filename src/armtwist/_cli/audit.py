"""`armtwist audit`."""

from inspect import signature
from typing import Annotated, Any

import typer

from .._base.files import check_writable
from .._options import SHAPING
from .._studies.audit.report import verdict
from . import options as o
from .terminal import print_json, print_table, say, users_prints_to_stderr, warn


@o.taking(*SHAPING, without=("budget", "reach", "stop", "detect"))
def audit(
    log: o.LogArgument = None,
    learner: Annotated[o.Text, o.option("SPEC", "Your policy, as for run.", "beta- or gaussian-thompson")] = None,
    horizon: Annotated[o.Text, o.option("T", "Rounds that your bandit runs for.", "50000")] = None,
    batch: Annotated[o.Text, o.option("B", "It is updated every B rounds.", "500")] = None,
    attack: Annotated[o.Texts, o.option("SPEC", "An attack of your own, measured beside the suite.")] = None,
    start: Annotated[o.Text, o.option("T", "The first round of late attacks and faults.", "half-way")] = None,
    fault_length: Annotated[o.Text, o.option("T", "The rounds that a fault lasts.", "horizon / 20")] = None,
    first: Annotated[o.Text, o.option("target|random", "Where the opening pass begins.", "random")] = None,
    trials: Annotated[o.Text, o.option("N", "Fresh trials for each figure.", "what fits, up to 200")] = None,
    require_budget: Annotated[o.Text, o.option("C", "Exit with 1 unless breaking surely costs at least C.")] = None,
    time_limit: Annotated[o.Text, o.option("SECONDS", "Fit the audit into this time, compiling apart.", "120")] = None,
    workers: o.Workers = None,
    out: Annotated[o.Text, o.option("FILE", "Write the report as one HTML page.")] = None,
    json: o.Json = False,
    **options: Any,
) -> None:
    """Find what flips a policy on your log, and which defence helps.

    \b
    Example:
      armtwist audit examples/clicks.csv --out report.html
    """
    options = {**locals(), **options}
    from .._scenario.from_options import given, rewards_from
    from .._studies.audit import audit as examine

    if out:
        check_writable(out, keep=log)
    source = rewards_from(options)
    for warning in source.warnings:
        warn(warning)
    with users_prints_to_stderr():
        findings = examine(
            source, guards=options["guard"] or (), **given(options, signature(examine).parameters.keys() - {"rewards"})
        )
    if out:
        findings.write_html(out)
    if json:
        print_json(findings.to_dict())
    else:
        _print_verdict(findings.to_dict(), out)
    if findings.passed is False:
        raise typer.Exit(1)


def _print_verdict(report: dict[str, Any], out: str | None) -> None:
    def paragraph(*sentences: str, style: str = "") -> None:
        say()
        say(" ".join(sentences), style=style)

    say(report["verdict"], style="bold")
    for row in (report, *report["outside_suite"]):
        say()
        title = "" if row is report else "outside the suite"
        print_table((title, "breaking reach", "by", "breaking budget", "by"), verdict.breaking_rows(row), numeric=False)
    paragraph(verdict.DEFINITIONS, *verdict.details(report))
    paragraph(verdict.clean_baseline(report), *report["data"]["notes"])
    say()
    fault = f"fault of {report['spec']['fault_length']:,} rounds"
    print_table((fault, "reward lost", "rounds to recover"), verdict.fault_rows(report["faults"]))
    if len(rows := verdict.defence_rows(report)) > 1:
        say()
        print_table(verdict.DEFENCE_HEADER, rows)
    paragraph(verdict.advice(report), *verdict.left_out(report))
    paragraph(verdict.assumptions(report), *[verdict.LOG_ASSUMPTIONS] * ("log" in report["spec"]))
    for flag in report["flags"]:
        paragraph(f"Flag {flag['name']}:", flag["meaning"], flag["mend"], style="yellow")
    paragraph(
        f"Intervals are 95%. The full report is in {out}."
        if out
        else "Intervals are 95%. For plots, add --out report.html."
    )
    if sentence := verdict.requirement(report):
        paragraph(sentence, style="bold")
