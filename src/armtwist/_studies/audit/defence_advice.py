"""The comparison of defences in words: the remedy, what it leaves open, or what would help if nothing does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from ..._base.document import Command
from ..._base.wording import exactly, joined, number, percent, rounds, shell_word
from ...guards import Matched
from .defence_harm import Loss
from .defence_menu import options_for
from .defence_remedy import RAISE, Aim, Attempt, Comparison
from .defence_trials import Confirmed, DefenceRow
from .figure import Breaking
from .findings import Findings
from .subject import NEGLIGIBLE, Subject, value

_RULE_OUT_FAKES = "accept only rewards that match a visit that you served"
_NO_FAKES = options_for(Matched(slack=0))


@dataclass(frozen=True)
class Remedy:
    """A defence with which the gate is met."""

    #: What to append to the command.
    options: Sequence[str]
    #: What to change in your own system, what that costs, and what an attack then still costs.
    words: str


class Step(NamedTuple):
    """What to do next, and what comes of it."""

    action: str
    effect: str = ""
    #: A command that shows it, and the same in a sentence.
    command: Command | None = None
    in_armtwist: str = ""

    def __str__(self) -> str:
        return _text(self.action, self.effect, self.in_armtwist)


def remedy_of(subject: Subject, found: Comparison, within_cap: bool = True) -> Remedy | None:
    """The remedy, or the cheapest over the cap on cost. If nothing within it stops flips, it only bars fakes."""
    if (met := found.met) and met.confirmed and met.confirmed.within_cap == within_cap:
        return Remedy(met.options, f"{met.meaning} {_effect(subject, found, met.confirmed)}")
    if within_cap and found.no_fakes and found.rows and not found.unchecked:
        return Remedy(_NO_FAKES, f"{found.no_fakes} That rules out fake records, and gives up no reward.")
    return None


def advice(findings: Findings, found: Comparison) -> Step | None:
    """What to do about the attacks that were found. None if no defence was compared."""
    subject, met, aim = findings.subject, found.met, found.aim
    if not (aim and (ran := [(row, row.confirmed) for row in found.rows if row.confirmed])):
        return None
    if met and met.confirmed and met.confirmed.within_cap:
        lowered = list(_lowered(findings, met, ran))
        warning = f"The remedy lowers {joined(lowered)}. Even so:" * bool(lowered)
        action = _text(warning, met.meaning, *_left_open(findings, aim, met, ran))
        return _checked(Step(action, _effect(subject, found, met.confirmed)), subject, aim, met)
    best = next(((row, each) for row, each in ran if each.supported), None)
    if found.unchecked:
        unchecked = f"No defence is known to stop the attack, as {found.unchecked}."
        if not best:
            return Step(unchecked)
        action = _text(unchecked, f"What helps most is {best[0].how_to_set}:", best[1].meaning)
        return Step(action, _effect(subject, found, best[1]))
    action = _nothing_stops(findings, aim)
    if remedy := remedy_of(subject, found):
        action += f" Fake records can be ruled out, with {written(remedy.options)}: {found.no_fakes}"
    if met and (costly := remedy_of(subject, found, within_cap=False)):
        return _checked(Step(action, f"This defence does it, at a higher price: {costly.words}"), subject, aim, met)
    if best:
        helps = f"What helps most is {best[0].how_to_set}:"
        return Step(action, _text(helps, best[1].meaning, _effect(subject, found, best[1])))
    return Step(action, "None within that cost lessens the loss by more than chance.")


def without_comparison(findings: Findings) -> Step:
    """What can be said with no defence compared."""
    subject, figures = findings.subject, findings.figures.launch
    ask = "to find one, drop --defences none." if subject.spec["defences"] == [] else "none could be compared."
    if not figures["fakes"].is_found:
        return Step(f"No defence was tried against this attack, and {ask}")
    left = f" That leaves {_means(subject, figures['budget'])}. No defence was tried against those, and {ask}"
    return Step(f"To rule fake records out, {_RULE_OUT_FAKES}.{left * figures['budget'].is_found}")


def _text(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _nothing_stops(findings: Findings, aim: Aim) -> str:
    """Say that no defence is a remedy, and what one would have had to do."""
    subject = findings.subject
    cap = f"for at most {percent(subject.spec['max_clean_loss'])} of the reward (--max-clean-loss)"
    if aim.is_own_gate:
        return f"No defence that was tried meets your requirement {cap}."
    attack = subject.amount(findings.figures.launch[aim.limit])
    return f"No defence that was tried stops the attack with {attack}: none doubles what it takes, {cap}."


def gate_name(aim: Aim) -> str:
    if aim.is_own_gate:
        return "your requirement"
    return " ".join(
        f"--require-{limit} {exactly(level).replace(',', '')}" for limit, level in sorted(aim.required.items())
    )


def written(options: Sequence[str]) -> str:
    return " ".join(map(shell_word, options))


def amount_lost(loss: Loss | None, unit: str = "") -> str:
    """A loss in the rewards' own unit, and as a share."""
    if loss is None:
        return "not measured"
    lost, share = loss.reward_lost.mean or 0, loss.share.mean or 0
    is_chance_gain = lost < 0 <= (loss.reward_lost.high or 0)
    if is_chance_gain or (abs(share) < NEGLIGIBLE and abs(lost) < 0.5):
        return "nothing"
    unit = unit.replace("in extra", "in less", 1) if lost < 0 else unit
    amount = " ".join(filter(None, [number(abs(lost), 3 if abs(lost) >= 10 else 2), unit]))
    return f"{'gains ' * (lost < 0)}{amount} ({percent(abs(share))})"


def whole_run(subject: Subject) -> str:
    return f"{rounds(subject.horizon)} visits{subject.in_time(subject.horizon)}"


def at_the_limit(subject: Subject, aim: Aim) -> str:
    return subject.amount(Breaking(aim.limit, "found", aim.level))


def _costs(loss: Loss, unit: str) -> str:
    words = amount_lost(loss, unit)
    return words if words.startswith("gains") else f"costs {words}"


def _effect(subject: Subject, found: Comparison, confirmed: Confirmed) -> str:
    """What is still lost under attack, and the price."""
    assert found.aim and found.undefended
    harm, before = confirmed.under_attack.loss, found.undefended.loss
    clean = _costs(confirmed.without_attack, subject.unit)
    prices = [f"{clean} with no attack"]
    if confirmed.if_target_is_best:
        switched = _costs(confirmed.if_target_is_best, subject.unit)
        switched = switched.removeprefix("costs ") if clean.startswith("costs") else switched
        prices.append(f"{switched} if “{subject.target}” really becomes the best")
    return (
        f"Over {whole_run(subject)}, the worst attack found with {at_the_limit(subject, found.aim)} then "
        f"{_costs(harm, subject.unit)}, where now it {_costs(before, '')}. The change itself {', and '.join(prices)}."
    )


def _checked(step: Step, subject: Subject, aim: Aim, met: Attempt) -> Step:
    """Add the gate that the defence met."""
    levels = {f"require_{limit}": ceil(level) if limit == "fakes" else level for limit, level in aim.required.items()}
    policy = {"learner": met.learner, "guard": met.guards}
    command = subject.audit_command(**policy, **levels, defences=None, gate_only=True)
    outcome = f"meets {gate_name(aim)}, by {met.requirement.basis}"
    return step._replace(
        command=Command(command, f"The change {outcome}"),
        in_armtwist=f"In armtwist, adding {written(met.options)} {outcome}.",
    )


def _left_open(
    findings: Findings, aim: Aim, met: Attempt, ran: Sequence[tuple[DefenceRow, Confirmed]]
) -> Iterator[str]:
    """Name the cheapest attack behind the remedy and, if the remedy does not stop it, what does."""
    subject = findings.subject
    counted = [figure for limit, figure in met.figures.items() if limit != "reach"]
    if not all(figure.finished for figure in counted):
        yield "There was no time to find the cheapest attack behind it."
    elif not (left := [figure for figure in counted if figure.is_found]):
        yield "Behind that, no fakes or changed rewards were found to break the policy in this horizon."
    else:
        cheapest = min(left, key=lambda figure: figure.records or 0)
        yield f"The cheapest attack is then {_means(subject, cheapest)}."
        for figure in (each for each in left if each.limit != aim.limit):
            if not _is_raised(figure, before := findings.figures.launch[figure.limit]):
                yield f"It also leaves {_means(subject, figure)}." * (figure is not cheapest)
                yield _against(before, ran)


def _means(subject: Subject, figure: Breaking) -> str:
    return subject.amount(figure) + ", by bots on real visits" * (figure.limit == "budget")


def _is_raised(after: Breaking, before: Breaking) -> bool:
    return after.tuned and (after.value or after.span[0]) >= RAISE * (before.value or before.span[0])


def _against(before: Breaking, ran: Sequence[tuple[DefenceRow, Confirmed]]) -> str:
    """What else to set against the kind of attack that the remedy leaves."""
    if before.limit == "fakes":
        return f"To rule those out too, {_RULE_OUT_FAKES} ({written(_NO_FAKES)})."
    ask = f"--require-budget {exactly(RAISE * (before.value or 0)).replace(',', '')}"
    for row, each in ran:
        if each.figures and _is_raised(each.figures.launch[before.limit], before):
            return f"To double that at least, also set {row.how_to_set}: {each.meaning} To check both, add {ask}."
    return f"Nothing that was tried doubles that. To tune the defences against it, add {ask}."


def _lowered(findings: Findings, met: Attempt, ran: Sequence[tuple[DefenceRow, Confirmed]]) -> Iterator[str]:
    """Each figure that is clearly lower with the remedy, and each from launch that is lower at all."""
    subject = findings.subject
    for after in (each.figures for row, each in ran if row.recommended and each.figures):
        for phase, before in subject.phases(findings.figures).items():
            for limit in (each for each in subject.limits if each in met.figures):
                old, new = before[limit], subject.phases(after)[phase][limit]
                is_clear = old.is_clearly_above(new)
                if is_clear or (phase == "launch" and old.value and new.value and new.value < old.value):
                    change = f"{value(new)}, was {value(old)}{'' if is_clear else ', which may be noise'}"
                    yield f"the {subject.heading(limit)} {subject.when(phase)} ({change})"
