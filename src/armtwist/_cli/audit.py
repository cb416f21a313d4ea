"""`armtwist audit`."""

from inspect import signature
from typing import Annotated, Any

import typer

from .._base.document import kind_of
from .._base.files import check_writable
from .._options import SHAPING
from .._options.audit import SET_BY_THE_AUDIT, AuditOptions
from . import options as o
from .terminal import print_document, print_json, warn


@o.taking(*SHAPING, AuditOptions, without=SET_BY_THE_AUDIT)
def audit(
    log: o.LogArgument = None,
    learner: Annotated[
        o.Text, o.option("SPEC", "Your policy, as for run.", "beta- or gaussian-thompson, or linucb")
    ] = None,
    workers: o.Workers = None,
    out: Annotated[o.Text, o.option("FILE", "Write the report as one HTML page, or as Markdown to x.md.")] = None,
    json: o.Json = False,
    verbose: Annotated[bool, o.flag("--verbose", "Print the tables too, and not only the answer.")] = False,
    **options: Any,
) -> None:
    """Find how little corruption bends your bandit, and what to set.

    \b
    Example:
      armtwist audit examples/clicks.csv --out report.html
    """
    options |= {"log": log, "learner": learner, "workers": workers}
    from .._logs import files_in
    from .._scenario.from_options import given, rewards_from
    from .._studies.audit import audit as examine

    if out:
        check_writable(out, kind_of(out), [*files_in(log), *filter(None, [options["baseline"]])])
    source = rewards_from(options)
    # A lag may explain what looks like a drop, so the log's warnings then wait for the audit.
    early = () if options["lag"] else source.warnings
    for warning in early:
        warn(warning)
    keywords = given(options, signature(examine).parameters.keys() - {"rewards"})
    findings = examine(source, guards=options["guard"] or (), **keywords)
    late = findings.to_dict()["data"]["warnings"] if options["lag"] else ()
    for warning in (*late, *findings.warnings):
        warn(warning)
    if out:
        findings.save(out)
    if json:
        print_json(findings.to_dict())
    else:
        print_document(findings.summary([out] if out else [], verbose))
    if findings.passed is False:
        raise typer.Exit(1)
