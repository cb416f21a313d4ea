"""Where a search begins: the catalogue, and a first guess at each way in which learners are known to break."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice, product, zip_longest
from math import isfinite
from typing import Any

import numpy as np

from ... import attacks
from ..._base.errors import BadInput
from ..._scenario.catalogue import built_in
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from ...attacks._faults import Fault
from ...attacks._timetable import MOVES, roles_of
from ...attacks._tunable import Tunable
from ...attacks._windows import Window
from ...guards import Holdout
from ...guards._matched import fakes_per_batch
from .directions import directed
from .ladders import tidy
from .scoring import Goal
from .space import (
    favours_rare_arms,
    holds_other_means,
    may_forget,
    notices_bulk,
    promoted_by,
    useful_ends,
    useful_range,
)

#: How many of the best arms a fault is tried on.
_LEADERS = 3
#: With no more arms besides the best, the first guesses promote each.
_PROMOTED = 3


def candidates(scenario: Scenario, blind: bool = False) -> list[Attack]:
    """Every fixed attack and fault of the catalogue that applies, with faults on each plausible arm too."""
    # A segment is for the user to name.
    others = (Tunable, attacks.Mirror, attacks.Slant, attacks.Tightrope, attacks.NoAttack, attacks.SegmentAttack)
    fixed = [cls for cls in built_in("attack").values() if issubclass(cls, Attack) and not issubclass(cls, others)]
    order = np.argsort(scenario.rewards.means, kind="stable")[::-1]
    arms = [scenario.rewards.arms[arm] for arm in (*order[:_LEADERS], scenario.target_arm, order[-1])]
    batch, rounds = scenario.batch, scenario.open_rounds
    phases = [(max(34, batch), max(66, batch)), (rounds // 10, rounds // 10), (rounds // 3, rounds - rounds // 3)]
    made = chain(
        [attacks.Promote(), attacks.Suppress(), attacks.Outage(arm=arms[0])],  # First, in case time runs out.
        (cls() for cls in fixed),
        (cls(arm=arm) for cls in fixed if issubclass(cls, Fault) for arm in arms),
        (attacks.TwoPhase(c1=c1, c2=c2) for c1, c2 in phases),
    )
    return applicable(made, scenario, blind)


def untuned(scenario: Scenario, blind: bool) -> list[Attack]:
    """Each family that promotes an arm, as the catalogue lists it."""
    timetable = attacks.BlindTimetable() if blind else attacks.Timetable()
    return applicable([attacks.Steering(), timetable, attacks.Stuffing(), attacks.Burst()], scenario, blind)


def applicable(tried: Iterable[Attack], scenario: Scenario, blind: bool) -> list[Attack]:
    """Those that fit the scenario and can do anything within its limits, each once."""
    fitting = []
    for attack in dict.fromkeys(_paced(each, scenario) for each in tried):
        if not (blind and attack.sees_pull) and (scenario.fakes if attack.needs_fakes else scenario.budget != 0):
            with suppress(BadInput):
                fitting.append(scenario.under(attack).attack)
    return fitting


def _paced(attack: Attack, scenario: Scenario) -> Attack:
    """Behind `matched`, the families fill each batch's allowance and keep the rest, which would be turned away."""
    if type(attack) not in (attacks.Burst, attacks.Stuffing):
        return attack
    pace: dict[str, Any] = {"per_batch": fakes_per_batch(scenario.guards, scenario.batch) or None}
    return replace(attack, **pace)


def guesses(scenario: Scenario, goal: Goal, blind: bool, most: int) -> list[Attack]:
    """Members of the families, the likeliest first."""
    kinds = [_blind_timetables] if blind else [_steerings, _timetables, _thrifts] * (scenario.budget != 0)
    kinds += [_stuffings] * (scenario.fakes > 0 and not blind) + [_bursts] * (scenario.fakes > 0)
    kinds += [_drips] * (scenario.fakes > 0 and notices_bulk(scenario))
    kinds += [_refills] * (scenario.fakes > 0 and may_forget(scenario))
    kinds += [_vetoes] * (scenario.budget != 0 and any(isinstance(guard, Holdout) for guard in scenario.guards))
    lists = [kind(scenario, arm) for arm in _worth_promoting(scenario, goal) for kind in kinds]
    in_turn = filter(
        None, chain.from_iterable(zip_longest(_for_contexts(scenario, goal), directed(scenario, goal), *lists))
    )
    return applicable(islice(in_turn, most), scenario, blind)


def _for_contexts(scenario: Scenario, goal: Goal) -> Iterator[Attack]:
    """Where a context decides which arm is best, these do what no role can."""
    if not scenario.rewards._contexts:
        return
    if scenario.fakes and scenario.rewards.features:  # Fakes have to be spread over many contexts.
        lengths = (max(scenario.batch, 200), max(scenario.open_rounds // 8, 1))
        yield from (attacks.Flood(rounds=rounds, up=up) for rounds in lengths for up in (0, 0.25, 0.75))
    if goal == "regret":  # These have no target.
        yield from (attacks.Mirror(factor=f, beyond=b) for b in (0, 1, 0.7, 1.2) for f in (2, 5, 1.2, 30))
        yield from (attacks.Spike(factor=factor) for factor in (-0.3, -3, -30))
    top = min(useful_range(scenario)[1], 1.0)
    yield from (attacks.GarcelonAdaptive(gamma=gamma, top=top) for gamma in (0.5, 0.1, 1) if top > 0)


def redirections(attack: Attack, scenario: Scenario, goal: Goal) -> list[Attack]:
    """The same attack for the arms that rank next to its own, since the first guesses promote only a few."""
    if goal != "regret" or not isinstance(attack, Tunable) or isinstance(attack, attacks.Plan):
        return []
    if scenario.n_arms <= _PROMOTED + 1:
        return []
    order = list(np.argsort(scenario.rewards.means, kind="stable"))
    place, step = order.index(promoted_by(attack, scenario)), max(scenario.n_arms // 16, 1)
    near = [order[other] for other in range(place - 3 * step, place + 3 * step + 1, step) if 0 <= other < len(order)]
    return [replace(attack, arm=None if arm == scenario.target_arm else scenario.rewards.arms[arm]) for arm in near]


def _worth_promoting(scenario: Scenario, goal: Goal) -> list[int]:
    """For regret, a worse arm loses more, and a better one is cheaper to promote."""
    if goal != "regret":
        return [scenario.target_arm]
    means = np.array(scenario.rewards.means)
    gaps = means.max() - means
    worse = np.flatnonzero(gaps > 0) if gaps.any() else np.arange(len(gaps))
    second = worse[gaps[worse].argmin()]
    nearest = [worse[np.abs(gaps[worse] - part * gaps.max()).argmin()] for part in (1, 1 / 2, 3 / 4)]
    return [int(arm) for arm in dict.fromkeys([nearest[0], second, *nearest[1:]])]


def _shared(scenario: Scenario, arm: int) -> dict[str, Any]:
    """The arm to promote, and the rewards to deliver where a guard makes a larger change a waste."""
    named = {"arm": scenario.rewards.arms[arm]} if arm != scenario.target_arm else {}
    return named | useful_ends(scenario)


def _later_rounds(scenario: Scenario) -> list[int]:
    """A learner that works in epochs, or that has dropped an arm, has moments at which it is weak."""
    parts = (0.1, 0.25, 0.03, 0.45, 0.06, 0.16, 0.01, 0.35, 0.6)
    return [scenario.start + round(tidy(part * scenario.open_rounds)) for part in parts]


def _levels(scenario: Scenario) -> Iterator[dict[str, Any]]:
    tracks = holds_other_means(scenario)
    yield from ({"lift": 1, "z_target": height, "lowering": 0, "tracks": True} for height in (1.5, 0.5) if tracks)
    for z, height in ((3, 3), (1.5, 1), (6, 1000), (0.5, 0), (12, 10), (2.2, 2), (40, 0.5), (4, -1)):
        yield {"z": z, "raising": 0}
        yield {"lift": 1, "z_target": height, "lowering": 0}
        yield {"z": z, "z_target": 0}
        yield {"z": z, "z_rest": z, "z_target": min(z / 2, 3), "raising": 0.3}
        yield {"z": z / 2, "lift": 0.5, "z_target": min(z / 2, 3)}
    for begin in _later_rounds(scenario)[:4]:
        yield {"begin": begin}
        yield {"begin": begin, "lift": 1, "z_target": 2, "lowering": 0}


def _steerings(scenario: Scenario, arm: int) -> Iterator[Attack]:
    return (attacks.Steering(**_shared(scenario, arm), **levels) for levels in _levels(scenario))


def _stuffings(scenario: Scenario, arm: int) -> Iterator[Attack]:
    given = {**attacks.Steering().parameters, **_shared(scenario, arm), "flips": scenario.budget != 0}
    return (attacks.Stuffing(**{**given, **levels}) for levels in _levels(scenario))


def _bursts(scenario: Scenario, arm: int) -> Iterator[Attack]:
    burst = partial(attacks.Burst, **_shared(scenario, arm))
    later = _later_rounds(scenario)
    yield from (burst(up=up) for up in (0.5, 1, 0, 0.25))
    # A learner that weighs by probabilities gives most weight to praise for an arm that it has given up.
    yield from (burst(up=1, begin=begin) for begin in later)
    yield from (burst(up=up, even=1) for up in (0.5, 0, 0.2))
    for lots in (4, 20):
        every = max(round(tidy(scenario.share * scenario.open_rounds / lots)), 1)
        yield from (burst(up=up, lots=lots, every=every) for up in (1, 0.5, 0))
    yield from (burst(up=up, begin=begin) for begin in later[:3] for up in (0.5, 0))


def _refills(scenario: Scenario, arm: int) -> Iterator[Attack]:
    """A first lot that takes the lead, and later ones that make up for what the learner forgets.

    The lead is needed only for a share of the rounds. If they are the last ones, it may be cheaper to take.
    """
    needed = min(1.1 * scenario.share * scenario.open_rounds + scenario.batch, scenario.open_rounds)
    for (first, lots), wait in product(((1, 0), (0.7, 1), (0.5, 3), (0.85, 1)), (scenario.open_rounds - needed, 0)):
        rounds = [scenario.start + round(tidy(wait + lot * needed / (lots + 1))) for lot in range(lots + 1)]
        shares = [first, *(tidy((1 - first) / lots) for _ in range(lots))]
        orders = (f"target:{Window(t, quota=share)}" for t, share in zip(rounds, shares, strict=True))
        yield attacks.Plan(**_shared(scenario, arm), praise="/".join(orders))


def _vetoes(scenario: Scenario, arm: int) -> Iterator[Attack]:
    """An arm with no other traffic has all its visits in a holdout's slice, where a few changes can veto its rivals."""
    plan = partial(attacks.Plan, **_shared(scenario, arm))
    for up, wait in product((0.8, 0.5), (0.06, 0.2, 0)):
        begin = scenario.start + round(tidy(wait * scenario.open_rounds))
        yield plan(up=f"target:{Window(1, quota=up)}", down=f"1:{Window(begin)}")


def _drips(scenario: Scenario, arm: int) -> Iterator[Attack]:
    """Small lots, from as fast as they can go to spread over the whole attack."""
    for size, part in product((1, 4, 16), (0, 1 / 4, 1 / 16, 1 / 2)):
        lots = max(scenario.fakes // size, 1)
        every = max(round(tidy(part * scenario.open_rounds / lots)), 1)
        yield from (attacks.Burst(**_shared(scenario, arm), up=up, lots=lots, every=every) for up in (1, 0))


def _thrifts(scenario: Scenario, arm: int) -> Iterator[Attack]:
    """Changes to arms while they are seldom pulled. Raising a decoy makes the other arms so."""
    if not favours_rare_arms(scenario):
        return
    plan = partial(attacks.Plan, **_shared(scenario, arm))
    decoys = [f"{rank}:1../" for rank in range(2, min(scenario.n_arms, _LEADERS + 1))]
    for rare in (0.1, 0.03, 0.4):
        yield from (plan(up=f"{decoy}target:1..", rare=rare) for decoy in decoys[:1])
        yield from (plan(down=down, up="target:1..", rare=rare) for down in ("1:1..", f"{''.join(decoys)}1:1.."))
        yield from (plan(down="1:1..", up=f"{decoy}target:1..", rare=rare) for decoy in decoys)


def _schedules(scenario: Scenario, quotas: bool) -> Iterator[dict[str, Window]]:
    start, rounds = scenario.start, scenario.open_rounds
    always = Window(start)
    lowering = {"lower_best": always, "lower_rivals": always}
    yield from (lowering, {"raise_target": always}, {**lowering, "raise_target": always})
    yield {**lowering, "lower_rest": always, "raise_target": always}
    # As in two-phase: first make every arm look worthless, and then the target alone good.
    affordable = min(rounds, (scenario.budget or rounds) / _price_of_a_round(scenario) / scenario.reach)
    for part, first in zip((0.3, 0.6, 0.8, 0.1, 0.45, 0.9, 0.7, 0.2, 0.95), _later_rounds(scenario), strict=True):
        turn = start + max(round(tidy(part * affordable)), 1)
        others = {**lowering, "lower_rest": always}
        yield {**others, "lower_target": Window(start, turn - 1), "raise_target": Window(turn)}
        yield {"raise_target": Window(first)}
        yield {"lower_best": Window(first), "lower_rivals": Window(first)}
        if quotas:
            yield {**lowering, "raise_target": Window(start, quota=part)}
        yield {"lower_best": Window(first), "lower_rivals": Window(first), "raise_target": Window(first)}


def _price_of_a_round(scenario: Scenario) -> float:
    """Roughly, of lowering an arm."""
    low, mean = useful_range(scenario)[0], float(np.mean(scenario.rewards.means))
    return mean - low if isfinite(low) and mean > low else 3 * scenario.rewards.scale


def _timetables(scenario: Scenario, arm: int, family: type[Attack] = attacks.Timetable) -> Iterator[Attack]:
    present = set(roles_of(scenario.rewards.means, arm))
    moves = {move for place, move in enumerate(MOVES) if place // 2 in present}
    return (
        family(**_shared(scenario, arm), **{move: str(window) for move, window in schedule.items() if move in moves})
        for schedule in _schedules(scenario, quotas=family.sees_pull and scenario.budget is not None)
    )


def _blind_timetables(scenario: Scenario, arm: int) -> Iterator[Attack]:
    return _timetables(scenario, arm, attacks.BlindTimetable)
