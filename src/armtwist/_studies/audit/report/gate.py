"""Whether the requirement was met, and if not, why."""

from ...._base.wording import number
from .phrases import Record, arm, breaking, counted, heading, joined, level, phases, sentence
from .verdict import lacks_data

_OPENINGS = {"not_met": "Requirement not met", "inconclusive": "Requirement not met, as the audit is inconclusive"}
_NAMED_CHECKS = 2


def requirement(report: Record) -> str | None:
    if not (required := report["requirement"]):
        return None
    if required["status"] == "met":
        return f"Requirement met: {joined(_kept(required))}."
    if lacks_data(report):
        return f"{_OPENINGS[required['status']]}: too little data never passes."
    causes = [_check(report, check) for check in required["checks"] if check["status"] == required["status"]]
    if (unnamed := len(causes) - _NAMED_CHECKS) > 0:
        causes[_NAMED_CHECKS:] = [f"the same goes for {counted(unnamed, 'more figure')}"]
    if report["targets_left_out"]:
        causes.append(f"{counted(report['targets_left_out'], 'target')} did not fit in the time limit")
    return " ".join(map(sentence, [_OPENINGS[required["status"]], *causes]))


def _kept(required: Record) -> list[str]:
    kept = []
    if required["budget"] is not None:
        kept.append(f"no attack found breaks the policy with a budget under {number(required['budget'])}")
    if required["fakes"] is not None:
        kept.append(f"no attack found breaks it with fewer than {counted(required['fakes'], 'fake record')}")
    return kept + ["no figure has clearly dropped from the baseline"] * required["baseline"]


def _check(report: Record, check: Record) -> str:
    limit, figure = check["limit"], check["figure"]
    when = list(phases(report, report))[check["phase"] == "settled"]
    by = f" by {check['own_attack']}" if check["own_attack"] else ""
    wanted = "no figure" if check["level"] is None else level(check["level"], limit)
    against = f"{wanted} {'required' if check['against'] == 'level' else 'in the baseline'}"
    doubt = f"; {_doubt(check)}" if check["status"] == "inconclusive" else ""
    subject = f"{heading(report, limit)} for {arm(check['target'])}{by} {when}"
    return f"{subject}: {breaking(figure, limit)}, against {against}{doubt}"


def _doubt(check: Record) -> str:
    figure = check["figure"]
    if check["level"] is None:
        return "make the baseline again with a higher --time-limit"
    if figure["doubtful"] or not figure["finished"]:
        return "the search was cut short, so raise --time-limit"
    return figure["reason"] or "more --trials may settle it"
