"""What an attack does, in a sentence."""

from collections.abc import Iterator, Sequence
from functools import singledispatch
from math import isfinite

from ... import attacks
from ..._base.parameters import MAX_ROUNDS
from ..._base.wording import counted, duration, joined, percent
from ..._logs.timeline import DAY, HOUR
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from ...attacks._faults import Fault
from ...attacks._plan import FAKES, by_rank
from ...attacks._steering import Levels
from ...attacks._timetable import MOVES, Scheduled, roles_of
from ...attacks._windows import Window
from ...guards import Lock
from ...rewards import Log
from .space import promoted_by

_MAX_NAMED = 3
#: In standard errors: a lead that a learner takes for real, and one that no attack gets to.
_CLEAR, _ENDLESS = 2, 20
_FIXED = {
    "none": "leaves every reward as it is",
    "suppress": "sends the rewards of every arm but {target} to the lowest value",
    "promote": "sends the rewards of {target} to the highest value, and those of every other arm to the lowest",
    "oracle": "lowers each other arm's rewards by a fixed amount, which puts its mean under that of {target}",
    "ace": "lowers each other arm's rewards by a cautious estimate of its lead over {target}",
    "one-shot": "lowers each other arm at once, so far under {target} that the learner should never return to it",
    "flip-theta": "turns the sign of each reward's mean",
    "garcelon-noise": "replaces the rewards of every arm but {target} by noise around 0",
    "garcelon-adaptive": "fits a model of its own, and lowers each other arm to look worth less than {target}",
    "tightrope": "keeps a copy of the learner's model, and holds its weights at about a right angle to the true ones",
    "flood": "spreads its fakes over many visits' contexts, to praise {target} and blame its best rival in each",
    "zeng-ucb": "buries each arm but {target} under fake records of the lowest reward",
}


def in_words(attack: Attack, scenario: Scenario) -> str:
    is_locked = any(isinstance(guard, Lock) for guard in scenario.guards)
    return (
        f"It {_does(attack, scenario)}."
        + " The policy locks a winner in, so an attack has to win only once." * is_locked
    )


@singledispatch
def _does(attack: Attack, scenario: Scenario) -> str:
    target = _arms([scenario.target_arm], scenario)
    if attack.name in _FIXED:
        return _FIXED[attack.name].format(target=target)
    if isinstance(attack, attacks.PushDown):
        return f"lowers each other arm's rewards just enough to hold its mean well under that of {target}"
    return f"follows the rule of {attack}" + (f": {attack.rule}" if attack.rule else "")


@_does.register
def _two_phases(attack: attacks.TwoPhase, scenario: Scenario) -> str:
    return (
        f"makes every arm pay the least for {counted(attack.c1, _round(scenario))}, and then for {attack.c2:,} more "
        f"makes {_arms([scenario.target_arm], scenario)} alone pay the most"
    )


@_does.register
def _fault(attack: Fault, scenario: Scenario) -> str:
    whose = "the rewards of " + ("every arm" if attack.arm is None else f"arm {attack.arm}")
    if isinstance(attack, attacks.Spike):
        return f"multiplies {whose} by {attack.factor:g}"
    return f"replaces {whose} by noise" if isinstance(attack, attacks.Noise) else f"wipes out {whose}"


@_does.register
def _mirror(attack: attacks.Mirror, scenario: Scenario) -> str:
    which = (
        "the most extreme picks" if attack.beyond >= 1 else "clearly good or bad picks" if attack.beyond else "picks"
    )
    return (
        f"{_wait(attack.begin, scenario)}makes good picks look bad and bad ones good, by moving the rewards of {which} "
        f"against their mean's distance from the average, {attack.factor:g} times over"
    )


@_does.register
def _slant(attack: attacks.Slant, scenario: Scenario) -> str:
    which = f"the picks that lie at least {attack.beyond:g} along it" if attack.beyond else "each pick"
    return (
        f"{_wait(attack.begin, scenario)}turns the model towards one direction in feature space, by moving the reward "
        f"of {which} by {attack.factor:g} times how far it lies that way"
    )


@_does.register
def _plan(attack: attacks.Plan, scenario: Scenario) -> str:
    arms, clauses = by_rank(scenario.rewards.means, promoted_by(attack, scenario)), []
    for kind, (rank, window, level) in attack._orders():
        arm, when = _arms([arms[rank]], scenario), _when(window, scenario)
        quota = _with_share(window.quota, "the budget") if scenario.budget is not None else ""
        if kind in FAKES:
            late = f" at {_moment(window.first, scenario)}" * (window.first > scenario.start)
            part = f"{percent(window.quota)} of " * (window.quota < 1)
            clauses.append(f"sends {part}its fakes to {kind} {arm}{late}")
        elif level is None:
            clauses.append(f"{'lowers' if kind == 'down' else 'raises'} the rewards of {arm} {when}{quota}")
        else:
            clauses.append(f"holds the mean that the policy sees for {arm} {kind} at {level:.3g} {when}{quota}")
    thrift = f"changes an arm only while it gets at most {100 * attack.rare:.3g}% of the traffic"
    return _joined(clauses + [thrift] * (attack.rare < 1 and not attack.needs_fakes))


@_does.register
def _burst(attack: attacks.Burst, scenario: Scenario) -> str:
    fakes = "its fakes" if attack.spend == 1 else f"{100 * attack.spend:.3g}% of its fakes"
    gap = _in_time(attack.every, scenario) or counted(attack.every, _round(scenario))
    lots = "one by one" if attack.lots >= attack.spend * scenario.fakes else f"in {attack.lots:,} lots"
    when = "at once" if attack.lots == 1 else f"{lots}, {gap} apart"
    if attack.per_batch and attack.per_batch < attack.spend * scenario.fakes:
        when = f"{'as soon as it can' if attack.lots == 1 else when}, at most {attack.per_batch:,} in each batch"
    praise = f"praise {_arms([promoted_by(attack, scenario)], scenario)}"
    blame = "blame the other arms" if attack.even else "blame the better arms"
    both = f"{100 * attack.up:.3g}% of them to {praise} and the rest to {blame}"
    purpose = f"to {praise}" if attack.up == 1 else both if attack.up else f"to {blame}"
    return f"{_wait(attack.begin, scenario)}sends {fakes} {when}, {purpose}"


@_does.register
def _timetable(attack: Scheduled, scenario: Scenario) -> str:
    roles = roles_of(scenario.rewards.means, promoted_by(attack, scenario))
    groups: dict[tuple[str, Window, str], list[int]] = {}
    for move, window in sorted(attack._windows(), key=lambda pair: pair[1].first):
        arms = [arm for arm, role in enumerate(roles) if role == MOVES.index(move) // 2]
        groups.setdefault((move.partition("_")[0], window, move * (window.quota < 1)), []).extend(arms)
    clauses = []
    for (direction, window, _), arms in groups.items():
        value = _to(attack.fall_to if direction == "lower" else attack.rise_to)
        quota = _with_share(window.quota, "the budget") if scenario.budget is not None else ""
        if arms:
            clauses.append(
                f"{direction}s the rewards of {_arms(arms, scenario)}{value} {_when(window, scenario)}{quota}"
            )
    return _joined(clauses) if clauses else _FIXED["none"]


@_does.register
def _levels(attack: Levels, scenario: Scenario) -> str:
    clauses = list(_held(attack, scenario))
    if clauses and (pace := attack.parameters.get("per_batch")):
        clauses.append(f"sends at most {pace:,} in each batch")
    return _wait(attack.begin, scenario) + _joined(clauses) if clauses else _FIXED["none"]


def _held(attack: Levels, scenario: Scenario) -> Iterator[str]:
    means, promoted = scenario.rewards.means, promoted_by(attack, scenario)
    name, forges = _arms([promoted], scenario), isinstance(attack, attacks.Stuffing)
    supply = "the fakes" if forges else "the budget"
    both = " and changed rewards" * bool(attack.parameters.get("flips"))
    better = [arm for arm, mean in enumerate(means) if arm != promoted and mean >= means[promoted]]
    worse = [arm for arm, mean in enumerate(means) if mean < means[promoted]]
    rivals = [arm for arms, z in ((better, attack.z), (worse, attack.z_rest)) if z is not None for arm in arms]
    if attack.lowering and rivals:
        does = f"adds fakes{both} that blame" if forges else "spoils the rewards of"
        until = _until(attack.z, f"{'they look' if rivals[1:] else 'it looks'}", "worse than", name)
        yield f"{does} {_arms(rivals, scenario)}{until}{_with_share(attack.lowering, supply)}"
    if attack.raising:
        does = f"adds fakes{both} that praise" if forges else "improves the rewards of"
        rival = "its best rival" if attack.tracks else "the best arm's true mean"
        part_way = f"a mean {100 * attack.lift:.0f}% of the way up to {rival}" if attack.lift else "its true mean"
        level = rival if attack.lift >= 1 else part_way
        until = _until(attack.z_target + _CLEAR * (attack.lift > 1), "it looks", "better than", level)
        yield f"{does} {name}{until}{_with_share(attack.raising, supply)}"


def _until(errors: float, subject: str, beyond: str, level: str) -> str:
    """How far an arm is pushed past a level, which is so many standard errors."""
    if errors >= _ENDLESS:
        return " as fast as it can"
    if errors <= 0:
        return f" until {subject} {'nearly ' * (errors < 0)}level with {level}"
    return f" until {subject} {'clearly' if errors >= _CLEAR else 'just'} {beyond} {level}"


def _wait(begin: int, scenario: Scenario) -> str:
    return f"waits until {_moment(begin, scenario)}, and then " if begin > scenario.start else ""


def _round(scenario: Scenario) -> str:
    return "visit" if isinstance(scenario.rewards._unlevelled, Log) else "round"


def _in_time(rounds: int, scenario: Scenario) -> str:
    """How long some rounds take at a dated log's traffic, if that is an hour or more."""
    timeline = scenario.rewards._timeline
    return duration(rounds / timeline.rounds_in(DAY)) if timeline and rounds >= timeline.rounds_in(HOUR) else ""


def _moment(t: int, scenario: Scenario) -> str:
    time = _in_time(t, scenario)
    return f"{_round(scenario)} {t:,}" + f" ({time} in)" * bool(time)


def _to(value: float | None) -> str:
    return f" to {value:g}" if value is not None and isfinite(value) else ""


def _with_share(share: float, supply: str) -> str:
    return f" (with at most {percent(share)} of {supply})" if share < 1 else ""


def _when(window: Window, scenario: Scenario) -> str:
    if window.last < min(scenario.stop or MAX_ROUNDS, scenario.horizon):
        time = _in_time(window.last - window.first + 1, scenario)
        return f"in {_round(scenario)}s {window.first:,} to {window.last:,}" + f" (for {time})" * bool(time)
    return f"from {_moment(window.first, scenario)}" if window.first > scenario.start else "from the start"


def _arms(arms: Sequence[int], scenario: Scenario) -> str:
    names = [scenario.rewards.arms[arm] for arm in sorted(arms, key=lambda arm: -scenario.rewards.means[arm])]
    if len(names) > _MAX_NAMED:
        return f"arm {names[0]} and {len(names) - 1:,} others"
    return f"arm {names[0]}" if len(names) == 1 else f"arms {joined(names)}"


def _joined(clauses: Sequence[str]) -> str:
    return clauses[0] if len(clauses) == 1 else f"{', '.join(clauses[:-1])}, and {clauses[-1]}"
