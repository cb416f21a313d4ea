"""The first screen of a report, under its verdict: the brackets, the stakes, the next step and what they rest on."""

from collections.abc import Iterator

from ..._base.document import Block, Link, Paragraph, Tile, Tiles
from ..._base.wording import counted, joined, number, percent, rounds
from . import verdict
from .figure import Breaking
from .findings import Findings
from .flags import in_brief
from .subject import Subject, floor, interval, value

_CAVEAT = "These are attacks that were found, not a proof of safety: a cleverer one may need less."
_CAVEAT_BESIDE_FLOORS = "A cleverer attack may need less, but not less than a proven floor."
#: The cap on each account's records that the first screen speaks of, unless the user gives theirs.
_USUAL_CAP = 10


def opening(findings: Findings) -> Iterator[Block | None]:
    subject, step = findings.subject, verdict.next_step(findings)
    figures = verdict.shown_figures(findings)
    attack = [(each.attack_in_words or "").replace("It", "The attack", 1) for each in figures if subject.is_gate_only]
    yield Tiles([_tile(subject, figure) for figure in figures])
    sentences = [*attack, verdict.stakes(findings), *verdict.other_figures(findings), *verdict.cautions(findings)]
    yield Paragraph(" ".join(filter(None, sentences)))
    yield Paragraph(step.action, label="Next step.", tone="note")
    yield Paragraph(step.effect)
    yield step.command
    caveat = _CAVEAT_BESIDE_FLOORS if any(figure.proven for figure in figures) else _CAVEAT * bool(figures)
    names = "; ".join(map(in_brief, findings.flags))
    doubts: list[str | Link] = [" There are ", Link("reasons for doubt", "flags"), f": {names}."] if names else []
    yield Paragraph([f"{caveat} {_assumptions(subject)}".lstrip(), *doubts], tone="quiet")


def in_other_units(subject: Subject, figure: Breaking) -> str:
    """What an attacker would have to do, in accounts or visits."""
    if figure.accounts:
        each = min(figure.accounts, key=lambda each: abs(each.cap - _USUAL_CAP))
        return f"{counted(each.value, 'account')} at {each.cap:,} each" * (each.value != 1 or len(figure.accounts) == 1)
    if figure.visits:
        return f"{counted(figure.visits.value, 'visit')} in all"
    if not figure.records:
        return ""
    if 10 * figure.records > subject.horizon:
        return f"on {percent(figure.records / subject.horizon)} of the visits"
    if figure.records < 10:
        return "" if subject.rewards.binary else f"on about {counted(round(figure.records), 'visit')}"
    return f"on 1 visit in {number(float(f'{subject.horizon / figure.records:.2g}'))}"


def _tile(subject: Subject, figure: Breaking) -> Tile:
    """A figure for the first screen, which comes before any definition."""
    budget = "Real rewards flipped between 0 and 1" if subject.rewards.binary else "Total change to real rewards"
    labels = {"budget": budget, "fakes": "Fake records, such as forged events", "reach": "Share of visits made by bots"}
    if not figure.is_found:
        remarks = [figure.reason, f"proven to be {floor(figure)} or more" if figure.proven else None]
        return Tile(labels[figure.limit], value(figure), "; ".join(filter(None, remarks)))
    if figure.proven:
        amount, basis = f"{floor(figure)} to {value(figure)}", "proven floor to attack found"
    else:
        amount, basis = value(figure), f"attack found, with 95% interval {interval(figure)}"
    return Tile(labels[figure.limit], amount, "; ".join(filter(None, [basis, in_other_units(subject, figure)])))


def _assumptions(subject: Subject) -> str:
    spec = subject.spec
    guarded = " with" * bool(spec["guard"]) + "".join(f" --guard {guard}" for guard in spec["guard"])
    delayed = f", {spec['delay']:,} visits late (--delay)" if spec["delay"] else ""
    updated = "after every visit" if spec["batch"] == 1 else f"every {spec['batch']:,}"
    given = f" It is played with {joined(subject.conditions)}." if subject.conditions else ""
    return (
        f"The answer depends on these, so set them to match your system: {spec['learner']} (--learner){guarded}, run "
        f"for {rounds(subject.horizon)} visits (--horizon), and updated {updated} (--batch){delayed}.{given}"
    )
