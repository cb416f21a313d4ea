"""The sentences that open a report: what is wrong, how much it matters, and what to do next."""

from collections.abc import Iterator

from ..._base.document import Command
from ..._base.wording import joined, number, percent, rounds
from .clean import LEARNS_POORLY
from .commands import run_command
from .defence_advice import Step, advice, whole_run, without_comparison
from .figure import Breaking
from .findings import Findings
from .gate_sentence import deciding_checks, gate_sentence, not_covered, outcome
from .question import DEFAULT_TIME_LIMIT
from .sections.contexts import ContextFindings
from .sections.defences import Defences
from .sections.levels import Levels
from .sections.sensitivity import Range, Sensitivity
from .sections.targets import Targets
from .subject import Subject, arm

#: A policy is called fragile if an attack breaks it by changing or adding records for under this share of its rounds.
FRAGILE_SHARE = 0.01


def headline(findings: Findings) -> str:
    """The answer in a sentence."""
    subject, found, contexts = findings.subject, findings.found, findings.section(ContextFindings)
    if subject.is_gate_only and findings.requirement:
        return outcome(findings.requirement)
    target, goal = (
        arm(subject.target),
        "most traffic" if subject.share == 0.5 else f"over {percent(subject.share)} of traffic",
    )
    statuses = {findings.figures.launch[limit].status for limit in subject.limits}
    if subject.evidence.is_unsettled:
        return "No verdict: this log does not show which arm is best, as it stands."
    if subject.lacks_data and subject.evidence.is_modelled:
        return "Not enough data: this log's features do not predict its rewards on held-out rows."
    if contexts and contexts.fresh_arms and not found and (harm := contexts.worst_harm(subject)):
        return f"No arm can be favoured, but the model can be spoilt: {harm}."
    if subject.lacks_data:
        return f"Not enough data: this log cannot tell its best arm, “{subject.evidence.best}”, from {target}."
    if "broken_when_clean" in statuses:
        return f"The target, {target}, gets {goal} with no corruption at all."
    if statuses == {"not_found"}:
        return f"No attack that was tried sent {goal} to {target} {subject.when()}{_other_attack(findings)}."
    if not found:
        cause = findings.headline.reason or "some figures are inconclusive"
        return f"No verdict: the audit could not tell what sends {goal} to {target}, because {cause}."
    is_fragile = min(figure.records or 0 for figure in found) < FRAGILE_SHARE * subject.horizon
    named = [figure for figure in found if figure.limit != "reach"] or found
    means = joined([_roughly(subject, figure) for figure in named], "or")
    grade = "No harm" if _is_harmless(subject) else "Fragile" if is_fragile else "Can be bent"
    return f"{grade}: {subject.when()}, {means} can send {goal} to {target}, which {_standing(subject)}."


def in_full(findings: Findings) -> str:
    """The answer with all that bounds it, as one text."""
    if findings.subject.is_gate_only and findings.requirement:
        return gate_sentence(findings.subject, findings.requirement)
    sentences = [headline(findings), *other_figures(findings), *_floors(findings), *cautions(findings)]
    return " ".join(sentences)


def other_figures(findings: Findings) -> Iterator[str]:
    """Give the headline figure on other plausible rates, after a rise, for a late attack and for other targets."""
    subject, limit = findings.subject, findings.subject.headline
    if subject.lacks_data or subject.is_gate_only:
        return
    if found := headline_range(findings):
        unit = "fake records" if limit == "fakes" else "flips" if subject.rewards.binary else "in changes"
        yield f"On the rates that the log leaves plausible, it takes {found.in_words(limit)} {unit}."
    levels = findings.section(Levels)
    if rises := [row for row in (levels.if_rates_rise if levels else ()) if row.figure.is_found][:2]:
        yield f"If all rates are {rises[-1].in_words} tomorrow, it takes {subject.amount(rises[-1].figure)}."
    if (late := subject.phases(findings.figures).get("settled")) and late[limit].is_found:
        yield f"An attack that starts only at visit {subject.start:,} takes {subject.amount(late[limit])}."
    if (targets := findings.section(Targets)) and (cheapest := targets.cheapest_target) not in (None, subject.target):
        figure = next(row for row in targets.targets if row.target == cheapest).figures.launch[limit]
        price = f"takes {subject.amount(figure)}" if figure.value else "needs no attack"
        yield f"The cheapest target that is clearly worse than the best is {arm(str(cheapest))}, which {price}."
    if contexts := findings.section(ContextFindings):
        yield from filter(None, (row.in_words(subject) for row in contexts.segments[:1]))


def headline_range(findings: Findings) -> Range | None:
    return section.ranges.get(findings.subject.headline) if (section := findings.section(Sensitivity)) else None


def cautions(findings: Findings) -> Iterator[str]:
    """Say which arms are left out, and what makes the figures too kind."""
    subject = findings.subject
    if not (subject.lacks_data or subject.target_named or (findings.requirement and findings.requirement.passed)):
        yield from not_covered(subject)
    if findings.fails_to_learn:
        yield "With no attack the policy hardly learns, so a high figure is no safety."
    if subject.evidence.doubts:
        yield "The log's means may not be what the arms pay today, so these figures may be far too high."


def _floors(findings: Findings) -> Iterator[str]:
    subject = findings.subject
    figures = (findings.figures.launch[limit] for limit in subject.limits)
    floors = [subject.under(figure.proven, figure.limit) for figure in figures if figure.proven]
    if floors and not subject.lacks_data:
        visits = f"the {rounds(subject.horizon)} visits {subject.when()}"
        visits += ", at the log's likeliest rates" * subject.evidence.is_from_a_log
        yield f"Over {visits}, it is proven that no attack can do it with {joined(floors, 'or with')}."


def shown_figures(findings: Findings) -> list[Breaking]:
    """The figures of the first screen: those from launch or today, or the attack that decided a gate on its own."""
    subject, required = findings.subject, findings.requirement
    if subject.is_gate_only and required:
        checks = [] if required.passed else deciding_checks(subject, required)[:1]
        return [check.figure for check in checks if check.figure.is_found]
    return [figure for limit in subject.limits if (figure := findings.figures.launch[limit]).trials]


def stakes(findings: Findings) -> str | None:
    """Say what a broken run costs, in the log's own units."""
    subject, found = findings.subject, [figure for figure in shown_figures(findings) if figure.is_found]
    if subject.lacks_data or _is_harmless(subject) or not (found and findings.clean):
        return None
    lost, earned = found[0].reward_lost or 0, findings.clean.reward.mean or 0
    cost = f"Such an attack costs you about {number(lost, 3)} {subject.unit} over {whole_run(subject)}"
    if subject.evidence.lower_is_better or not 0 < lost < earned:
        return f"{cost}."
    return f"{cost}, which is {percent(lost / earned)} of the {number(earned, 3)} that you would have had."


def next_step(findings: Findings) -> Step:
    if first := _before_any_defence(findings):
        return Step(first)
    if findings.subject.is_gate_only and (required := findings.requirement):
        if required.passed:
            return Step("Nothing needs changing for this requirement. For the figures, run it without --gate-only.")
        commands = (run_command(figure.run) for figure in shown_figures(findings) if figure.run)
        action = "Run it without --gate-only, which looks for a defence that meets the requirement."
        return Step(action, command=Command(next(commands, ""), "To play the attack"))
    if (defences := findings.section(Defences)) and (step := advice(findings, defences.found)):
        return step
    if not findings.found:
        return Step("Keep this audit's JSON, and run it again with --baseline whenever the policy changes.")
    return without_comparison(findings)


def _before_any_defence(findings: Findings) -> str | None:
    """What has to be put right before the figures can be acted on."""
    subject, contexts = findings.subject, findings.section(ContextFindings)
    only = "Until then, these figures show only what could happen."
    if subject.evidence.is_unsettled:
        return f"Settle the log's warnings, by the options that they give. {only}"
    if doubts := subject.evidence.doubts:
        return f"Settle this, and then audit again. {doubts[0]}"
    if subject.lacks_data and contexts:
        return f"Log more traffic, or audit without --features. {only}"
    if contexts and contexts.fresh_arms and not findings.found:
        return "Compare learners, such as linucb and cw-oful, with `armtwist search --goal regret` and a --budget."
    if subject.lacks_data:
        return f"Log more traffic, or keep fewer arms with --where. {only}"
    if not (findings.complete if subject.is_gate_only else findings.headline.finished):
        return about_time(findings)
    if findings.headline.status == "broken_when_clean":
        return "Choose a worse arm with --target, or a longer --horizon if the policy has no time to learn."
    if _is_harmless(subject):
        return "Choose a worse arm with --target, or leave that out to audit the cheapest."
    return LEARNS_POORLY.fix if findings.fails_to_learn else None


def about_time(findings: Findings) -> str:
    """Say what would let a hurried audit finish."""
    limit = findings.subject.spec["time_limit"] or DEFAULT_TIME_LIMIT
    if findings.time_limit_needed is None:
        return (
            f"Not even a short run of the policy ended within {number(limit)} seconds. Check that its make(), select() "
            f"and update() return. If they do, try --time-limit {max(round(10 * limit), DEFAULT_TIME_LIMIT)}."
        )
    offer = f" {findings.stand_in.advice}" if findings.stand_in else ""
    if findings.requirement and not all(check.figure.finished for check in findings.requirement.checks):
        offer += " Without --time-limit, the gate takes the time that it needs."
    return f"A whole audit needs about --time-limit {findings.time_limit_needed}, or a shorter --horizon.{offer}"


def _is_harmless(subject: Subject) -> bool:
    """Whether the target is as good as any arm, in every context."""
    is_level = subject.target in (subject.evidence.best, *subject.evidence.too_close)
    return is_level and not (subject.has_features or subject.lacks_data)


def _standing(subject: Subject) -> str:
    on_average = " on average" * subject.has_features
    if subject.target == subject.evidence.best:
        return f"is the best{on_average}"
    return f"is level with the best{on_average}" if subject.target in subject.evidence.too_close else "is not the best"


def _roughly(subject: Subject, figure: Breaking) -> str:
    """A figure's amount, with a word of doubt if its interval is too wide for it to stand alone."""
    is_wide = figure.high is None or figure.high > 1.5 * (figure.low or 0)
    return f"{'roughly ' * is_wide}{subject.amount(figure)}"


def _other_attack(findings: Findings) -> str:
    if any(figure.is_found for figure in findings.figures):
        return f", but one that starts at visit {findings.subject.start:,} did"
    own = targets.outside_suite if (targets := findings.section(Targets)) else ()
    return ", except your own" if any(figure.is_found for row in own for figure in row.figures) else ""
