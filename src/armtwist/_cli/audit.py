"""`armtwist audit`."""

from inspect import signature
from typing import Annotated, Any

import typer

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
    config: Annotated[o.Text, o.option("FILE", "Read options from the table [audit] in TOML. Flags win.")] = None,
    out: Annotated[
        o.Texts,
        o.option("FILE", "Write a page, or Markdown (x.md), JUnit (x.xml) or JSON (x.json). Repeatable."),
    ] = None,
    json: o.Json = False,
    verbose: Annotated[bool, o.flag("--verbose", "Print the tables too, and not only the answer.")] = False,
    **options: Any,
) -> None:
    """Find how little corruption bends your bandit, and what to set.

    \b
    Example:
      armtwist audit examples/clicks.csv --out report.html
    """
    from .._scenario.from_options import given, rewards_from
    from .._studies.audit import audit as examine
    from .._studies.audit.config import with_config

    options |= {"log": log or None, "learner": learner, "guards": options.pop("guard"), "workers": workers, "out": out}
    options = with_config(config, given(options, options))
    source = rewards_from(options)
    # A lag may explain what looks like a drop, so the log's warnings then wait for the audit.
    early = () if "lag" in options else source.warnings
    for warning in early:
        warn(warning)
    keywords = options.keys() & signature(examine).parameters.keys() - {"rewards"}
    findings = examine(source, **{name: options[name] for name in keywords})
    late = findings.to_dict()["data"]["warnings"] if "lag" in options else ()
    for warning in (*late, *findings.warnings):
        warn(warning)
    if json:
        print_json(findings.to_dict())
    else:
        print_document(findings.summary(options.get("out", []), verbose))
    if findings.passed is False:
        raise typer.Exit(1)
