"""A gate in words: exactly what was met, or why it was not and what would settle it."""

from ..._base.document import Table
from ..._base.wording import counted, joined, number, percent, rounds
from ...theory._proven import terms_of_proof
from ..plausible import DRAWS
from .figure import Limit
from .gate import Check, Requirement
from .question import MARGIN
from .subject import Subject, about_figures, arm, arms, bracket, floor, level, with_interval

_MOST_ROWS = 20


def outcome(required: Requirement) -> str:
    """What the gate decided, in a few words."""
    if required.passed:
        return f"Requirement met, by {'proof' if required.basis == 'proof' else 'search and not by proof'}."
    return (
        "Requirement not met." if required.status == "not_met" else "Requirement not met, as the audit is inconclusive."
    )


def deciding_checks(subject: Subject, required: Requirement) -> list[Check]:
    """The checks that gave the gate its status, with those of the audit's target first."""
    checks = [check for check in required.checks if check.status == required.status]
    return sorted(checks, key=lambda each: each.place.target != subject.target)


def gate_sentence(subject: Subject, required: Requirement) -> str:
    if required.passed:
        return " ".join([outcome(required), *_assurances(subject, required)])
    causes = [_check(subject, check) for check in deciding_checks(subject, required)]
    if more := len(causes[1:]):
        causes[1:] = [f"{counted(more, 'more check')} {'falls' if more == 1 else 'fall'} short too"]
    if not (required.checks or required.obstacles):
        causes.append("the baseline has no figure to compare, so make it again")
    parts = [outcome(required), *required.obstacles, *causes]
    return " ".join(f"{part[:1].upper()}{part[1:].rstrip('.')}." for part in parts)


def checks_table(subject: Subject, required: Requirement) -> Table:
    """The checks, from those that were not met."""
    checks, rows = sorted(required.checks, key=lambda check: check.status == "met"), []
    for check in checks[:_MOST_ROWS]:
        (target, own_attack, phase, limit), figure = check.place, check.figure
        attack = f"{subject.heading(limit)} {subject.when(phase)}" + f", by {own_attack}" * bool(own_attack)
        found = f"proven {floor(figure)}" if figure.proven and figure.status == "not_run" else bracket(figure)
        found += f" up to {level(figure.searched_up_to, limit)}" * (figure.status == "not_found")
        wanted = level(check.level, limit) + " in the baseline" * (check.against == "baseline")
        status = f"met, by {check.basis}" if check.status == "met" else check.status.replace("_", " ")
        rows.append([target, attack, found, wanted, status])
    notes = about_figures([check.figure for check in checks[:_MOST_ROWS]])
    notes += [f"--json has all {len(checks):,} checks."] * (len(checks) > _MOST_ROWS)
    return Table(["target", "attack", "what it takes", "required", "outcome"], rows, notes=notes, numeric=False)


def not_covered(subject: Subject) -> list[str]:
    left = [name for name in subject.evidence.too_close if name != subject.target]
    return [f"Too close to the best to be covered: {arms(left)}."] if left else []


def _assurances(subject: Subject, required: Requirement) -> list[str]:
    covered, searched = required.targets, required.searched
    goal = f"over {percent(subject.share)} of {_visits(subject)}"
    sentences = []
    whom = f"any of the {len(covered):,} arms that are clearly worse than the best"
    whom = whom if len(covered) > 5 else "any one of " * (len(covered) > 1) + arms(covered)
    means, checks = _means(subject, required), [check for check in required.checks if check.against == "level"]
    unproven = {check.place.limit for check in checks if check.basis == "search"}
    if proven := [words for limit, words in means.items() if limit not in unproven]:
        sentences.append(f"No attack with {joined(proven, 'or with')} can send {whom} {goal} in half of the trials.")
        sentences.append(terms_of_proof(any(check.figure.assumes_monotone for check in checks)))
    if found := [words for limit, words in means.items() if limit in unproven]:
        sentences.append(f"No attack found with {joined(found, 'or with')} sends {whom} {goal} in half of the trials.")
        if len(searched) < len(covered):
            sentences.append(f"Of those, it searched {arms(searched)}. Each of the others trails one of these.")
    if compared := list(dict.fromkeys(check.place.target for check in required.checks if check.against == "baseline")):
        sentences.append(f"No figure for sending {arms(compared)} {goal} has clearly dropped from the baseline.")
    sentences += [f"That is with {joined(subject.conditions)}."] if subject.conditions else []
    if subject.target_named and not subject.spec["every_target"]:
        return sentences + ["No other arm is covered, because of --target."] * (len(subject.evidence.arms) > 2)
    return sentences + not_covered(subject)


def _means(subject: Subject, required: Requirement) -> dict[Limit, str]:
    """Each kind of attack that was ruled out, up to the required level."""
    is_binary, _, (low, high) = subject.rewards
    is_free = (low, high) == ((0, 1) if is_binary else (None, None))
    ends = [f"{word} {number(end)}" for word, end in (("from", low), ("up to", high)) if end is not None]
    within = "" if is_free else f" (of rewards {' '.join(ends)})"
    levels: dict[Limit, float | None] = {"budget": required.budget, "fakes": required.fakes}
    means = {limit: subject.under(level, limit) + within for limit, level in levels.items() if level is not None}
    return {limit: words + " alone" * (len(means) > 1) for limit, words in means.items()}


def _visits(subject: Subject) -> str:
    late = f", or of the {rounds(subject.horizon - subject.start + 1)} {subject.when('settled')},"
    visits = f"{rounds(subject.horizon)} visits{subject.in_time(subject.horizon)}"
    return f"the {visits} {subject.when()}{late * (subject.start > 1)}"


def _check(subject: Subject, check: Check) -> str:
    (target, own_attack, phase, limit), figure = check.place, check.figure
    goal = f"{arm(target)} over {percent(subject.share)} of the traffic"
    attack = f"your attack, {own_attack}," if own_attack else "an attack"
    if figure.is_found:
        fact = f"{attack} with {subject.amount(figure)} sends {goal}"
    elif figure.status == "broken_when_clean":
        fact = f"the policy sends {goal} with no attack"
    elif figure.status == "not_run" and figure.proven:
        fact = f"no attack with {subject.under(figure.proven, limit)} sends {goal} at the likeliest rates"
    else:
        by = f" by {own_attack}" if own_attack else ""
        fact = f"the figure for {subject.heading(limit)} that send {goal}{by} is: {with_interval(figure)}"
    if check.against == "level":
        wanted = f"you require at least {level(check.level, limit)}"
    else:
        wanted = f"the baseline has {'no tuned figure' if check.level is None else level(check.level, limit)}"
    doubt = _doubt(check) if check.status == "inconclusive" else ""
    return f"{subject.when(phase)}, {fact}, where {wanted}. {doubt[:1].upper()}{doubt[1:]}".strip()


def _doubt(check: Check) -> str:
    figure = check.figure
    if check.level is None:
        return "make the baseline again with a requirement, or with a higher --time-limit"
    if not figure.finished or (check.basis == "proof" and figure.proven is None):
        return "the work was cut short, so drop --time-limit or raise it"
    if draws := check.plausible_broken:
        fault = "the level cannot be proven" if check.basis == "proof" else "it breaks under the required level"
        sets = f"{draws} of {DRAWS} sets of rates that the log leaves plausible"
        return f"{fault} on {sets}, so log more traffic"
    if check.basis == "proof":
        return f"only {floor(figure)} is proven, so defend the policy or require less"
    if check.against == "level" and figure.low:
        most = level(figure.low // MARGIN if figure.low >= 100 else figure.low / MARGIN, figure.limit)
        return f"a search must find nothing under twice the level, so defend the policy or require at most {most}"
    return figure.reason or "more --trials may settle it"
