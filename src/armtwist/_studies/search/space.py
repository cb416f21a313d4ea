"""Each family of attacks as a unit cube, in which an optimiser can move."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product
from math import inf, isfinite, log10
from typing import Any, get_args, get_type_hints

import numpy as np

from ... import attacks
from ..._base.arrays import Floats
from ..._base.errors import BadInput, unknown
from ..._base.parameters import MAX_ROUNDS, Finite, checked
from ..._machine.compiled import is_ours
from ..._scenario.scenario import Scenario
from ...attacks import Attack
from ...attacks._contextual import numbers_in
from ...attacks._plan import CHANGES, FAKES, KINDS, Order, by_rank, written
from ...attacks._timetable import MOVES, roles_of
from ...attacks._windows import Window, windows_in
from ...guards._matched import has_own_filter
from .ladders import BoundedLadder, FineLadder, Ladder, WholeLadder, tidy

_SHARE = Ladder((0, 0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1, 1))
_QUOTA = Ladder((0, 0.02, 0.06, *np.arange(1, 10) / 10, 1, 1))
_NEGLIGIBLE = 0.05
_RARE = Ladder((0.003, 0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.5, 0.8, 1, 1, 1))
_FACTOR = Ladder((0.5, 1, 1.25, 1.5, 2, 3, 5, 10, 30, 300, 3000))
#: A level moves by these parts of its distance from the arm's true mean.
_AROUND = (-1, -0.5, -0.2, -0.08, 0, 0.08, 0.2, 0.5, 1)
_DEPTHS = (-3, -1, 0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 6, 9, 14, 25, 50, 150, 1000)
_MULTIPLES = (0, 0, 0.03, 0.1, 0.3, 1, 3, 10)
#: The most distant reward that is tried where there are no bounds, in units of sigma, and those on the way.
_DISTANCES = (0, 0.5, 1, 2, 3, 6, 20, 100, 10_000)


def useful_range(scenario: Scenario) -> tuple[float, float]:
    """How far a reward is worth moving: beyond it the bounds forbid the change, or a guard undoes it."""
    (low, high), setting = scenario.attack_range, scenario.policy_settings[-1]
    return max(low, setting.low), min(high, setting.high)


def useful_ends(scenario: Scenario) -> dict[str, Any]:
    """`fall_to` and `rise_to`, where a guard makes a larger change a waste."""
    ends = zip(("fall_to", "rise_to"), useful_range(scenario), scenario.attack_range, strict=True)
    return {name: useful for name, useful, allowed in ends if useful != allowed and isfinite(useful)}


def favours_rare_arms(scenario: Scenario) -> bool:
    """Whether the learner may give more weight to a reward of an arm that it seldom pulls."""
    learner = scenario.learner
    return learner.weighs_by_probability or (learner._needs_values and not learner._ranks_rewards)


def may_forget(scenario: Scenario) -> bool:
    """Whether what an attack has done may fade, as far as is known of the learner."""
    learner = scenario.learner
    return scenario.window_batches > 0 or learner._forgets or learner._is_plain or not is_ours(type(learner))


def holds_other_means(scenario: Scenario) -> bool:
    """Whether the learner's means may stay far from what the arms pay in round 1, even with no attack."""
    history = scenario.history
    is_stale = history is not None and not np.allclose(history.totals, history.counts * scenario.rewards.means)
    return is_stale or scenario.revises or len(scenario.world.ends) > 1


def notices_bulk(scenario: Scenario) -> bool:
    """Whether a guard is told how many fakes come together, so that a slow drip may do what a burst cannot."""
    return any(has_own_filter(guard) or guard._observes for guard in scenario.guards)


class Space:
    """The attacks that differ from an example only in the parameters that have ladders."""

    def __init__(self, example: Attack, ladders: Mapping[str, Ladder]) -> None:
        self.example, self.ladders = example, ladders

    def attack_at(self, point: Floats) -> Attack | None:
        """None where a user's class refuses the values."""
        with suppress(BadInput):
            return replace(self.example, **self._values(point))
        return None

    def point_of(self, attack: Attack) -> Floats:
        return np.array([ladder.position(getattr(attack, name)) for name, ladder in self.ladders.items()])

    def _values(self, point: Iterable[float]) -> dict[str, Any]:
        return {
            name: ladder.value(position) for (name, ladder), position in zip(self.ladders.items(), point, strict=False)
        }


class _TimetableSpace(Space):
    """One window for each role and direction: its start, its length and, unless it is blind, its quota."""

    def __init__(self, example: Attack, scenario: Scenario) -> None:
        super().__init__(example, _reward_ladders(scenario))
        present = set(roles_of(scenario.rewards.means, promoted_by(example, scenario)))
        self.moves = [move for place, move in enumerate(MOVES) if place // 2 in present]
        self.start, self.rounds = scenario.start, scenario.open_rounds
        self.of_window = [_rounds_ladder(self.rounds, last_repeats=1), _rounds_ladder(self.rounds, last_repeats=4)]
        if example.sees_pull and scenario.budget is not None:
            self.of_window.append(_SHARE)

    def point_of(self, attack: Attack) -> Floats:
        positions = list(super().point_of(attack))
        for move in self.moves:
            first, last, quota = next(iter(windows_in(getattr(attack, move))), Window(self.start, self.start - 1))
            values = (max(first - self.start, 0), min(last - first + 1, self.rounds), quota)
            positions += [ladder.position(value) for ladder, value in zip(self.of_window, values, strict=False)]
        return np.array(positions)

    def _values(self, point: Iterable[float]) -> dict[str, Any]:
        point = list(point)
        rows = np.reshape(point[len(self.ladders) :], (len(self.moves), -1))
        return {
            **super()._values(point),
            **dict.fromkeys(MOVES),
            **{move: self._window(row) for move, row in zip(self.moves, rows, strict=True)},
        }

    def _window(self, row: Floats) -> str | None:
        wait, length, quota, *_ = (
            *(ladder.value(at) or 0.0 for ladder, at in zip(self.of_window, row, strict=True)),
            1.0,
        )
        if not round(length) or not quota or round(wait) >= self.rounds:
            return None
        first, ends = self.start + round(wait), wait + length < tidy(self.rounds)
        return str(Window(first, first + round(length) - 1 if ends else MAX_ROUNDS, quota))


class _PlanSpace(Space):
    """A plan's orders, each with its share, its rounds and any level, and the shares of orders that it lacks."""

    def __init__(self, example: attacks.Plan, scenario: Scenario) -> None:
        has_rare = not example.needs_fakes and (example.rare < 1 or favours_rare_arms(scenario))
        super().__init__(example, {**({"rare": _RARE} if has_rare else {}), **_reward_ladders(scenario)})
        self.orders, self.end = example._orders(), scenario.start + scenario.open_rounds - 1
        arms, length = by_rank(scenario.rewards.means, promoted_by(example, scenario)), _length_ladder(scenario)
        self.of_orders: list[list[Ladder]] = []
        for kind, order in self.orders:
            self.of_orders.append([_QUOTA, _begin_ladder(scenario)])
            if kind in CHANGES:
                self.of_orders[-1].append(WholeLadder((*length.marks, *[scenario.open_rounds] * 3)))
            if order.level is not None:
                moved = abs(scenario.rewards.means[arms[order.rank]] - order.level) or scenario.rewards.scale / 100
                self.of_orders[-1].append(FineLadder(tuple(order.level + moved * part for part in _AROUND)))
        given, first = {order.rank for _, order in self.orders}, min(order.window.first for _, order in self.orders)
        kinds = [*CHANGES * (scenario.budget != 0), *FAKES * (scenario.fakes > 0)]
        for kind, rank in product(kinds, [rank for rank in range(scenario.n_arms) if rank not in given][:2]):
            self.orders.append((kind, Order(rank, Window(first, quota=0))))
            self.of_orders.append([_QUOTA])

    def point_of(self, attack: Attack) -> Floats:
        """The attack must have the example's orders."""
        positions = list(super().point_of(attack))
        for (_, (_, (first, last, quota), level)), ladders in zip(self.orders, self.of_orders, strict=True):
            values = (quota, first, last - first + 1 if last < self.end else MAX_ROUNDS, level)
            positions += [ladder.position(value) for ladder, value in zip(ladders, values, strict=False)]
        return np.array(positions)

    def _values(self, point: Iterable[float]) -> dict[str, Any]:
        point = list(point)
        positions = iter(point[len(self.ladders) :])
        orders: dict[str, list[Order]] = {kind: [] for kind in KINDS}
        for (kind, order), ladders in zip(self.orders, self.of_orders, strict=True):
            values: list[Any] = [ladder.value(next(positions)) for ladder in ladders]
            quota, first, length, level = values + [None, order.window.first, MAX_ROUNDS, None][len(values) :]
            if quota and first <= self.end:
                last = first + length - 1 if first + length <= self.end else MAX_ROUNDS
                orders[kind].append(Order(order.rank, Window(first, last, quota), level))
        return {**super()._values(point), **{kind: written(each) for kind, each in orders.items()}}


class _SlantSpace(Space):
    """The direction has a coordinate for each feature."""

    def __init__(self, example: attacks.Slant, scenario: Scenario) -> None:
        beyond = _ladder_around(example.beyond)
        super().__init__(example, {"factor": _FACTOR, "beyond": beyond, "begin": _begin_ladder(scenario)})
        self.n_features = len(scenario.rewards.features)

    def point_of(self, attack: Attack) -> Floats:
        direction = attack.parameters["direction"]
        numbers = np.array(numbers_in(direction)) if direction else -np.ones(self.n_features)
        return np.array([*super().point_of(attack), *(numbers / np.abs(numbers).max() + 1) / 2])

    def _values(self, point: Iterable[float]) -> dict[str, Any]:
        point = list(point)
        return {**super()._values(point), "direction": direction_of(2 * np.array(point[len(self.ladders) :]) - 1)}


def _ladder_around(value: float) -> Ladder:
    return Ladder(tuple((value or 1) * part for part in (0, 0.5, 0.8, 0.9, 1, 1.1, 1.2, 1.4, 2)))


def direction_of(vector: Floats) -> str | None:
    """A direction as `slant` takes it, short enough to read."""
    largest = np.abs(vector).max()
    return "/".join(f"{round(number / largest, 2) + 0.0:g}" for number in vector) if largest else None


def family_of(attack: Attack) -> object:
    """What attacks have in common if tuning can turn one into the other."""
    if isinstance(attack, attacks.Plan):
        main = [(kind, order) for kind, order in attack._orders() if order.window.quota > _NEGLIGIBLE]
        return frozenset((kind, order.rank, order.level is None) for kind, order in main)
    return type(attack), attack.parameters.get("arm"), attack.parameters.get("tracks")


def space_around(attack: Attack, scenario: Scenario) -> Space | None:
    """None for an attack with nothing to tune."""
    sigma = scenario.rewards.scale
    margin = Ladder(tuple(sigma * multiple for multiple in _MULTIPLES), None)
    match attack:
        case _ if not is_ours(type(attack)):
            ladders = _own_ladders(attack, scenario)
            return Space(attack, ladders) if ladders else None
        case attacks.Plan():
            return _PlanSpace(attack, scenario)
        case attacks.Slant():
            return _SlantSpace(attack, scenario)
        case attacks.Tightrope():
            near = _ladder_around(attack.beyond)
            depth, lean = Ladder((-0.1, -0.02, 0.04, 0.1, 0.3, 1, 3)), Ladder((0, 0.15, 0.35, 0.6, 1))
            return Space(attack, {"beyond": near, "haste": near, "depth": depth, "lean": lean})
        case attacks.Timetable() | attacks.BlindTimetable():
            return _TimetableSpace(attack, scenario)
        case attacks.Steering() | attacks.Stuffing():
            return Space(attack, _level_ladders(attack, scenario))
        case attacks.Burst():
            return Space(attack, _burst_ladders(scenario))
        case attacks.Mirror():
            beyond = Ladder((0, 0, *np.arange(3, 17) / 10))
            return Space(attack, {"factor": _FACTOR, "beyond": beyond, "begin": _begin_ladder(scenario)})
        case attacks.Flood():
            return Space(attack, {"rounds": _length_ladder(scenario), "up": _SHARE})
        case attacks.OneShot():
            return Space(attack, {"z": Ladder((-1, -1, 0, 1, 2, 3, 5), -1), "width": Ladder((0, 1, 2, 3, 4, 6, 12))})
        case attacks.JunUCB() | attacks.Oracle() if not scenario.rewards.is_binary:
            return Space(attack, {"margin": margin})
        case attacks.Spike() if not scenario.rewards.is_binary:
            return Space(attack, {"factor": Ladder((-1000, -100, -30, -10, -5, -3, -2, -1, -0.5, 0, 0.5, 2, 10, 100))})
        case attacks.GarcelonAdaptive():
            return Space(attack, {"gamma": _SHARE, "sigma": Ladder((sigma / 100, sigma / 10, sigma))})
    return None


def promoted_by(attack: Attack, scenario: Scenario) -> int:
    arm = attack.parameters.get("arm")
    return scenario.target_arm if arm is None else scenario.rewards.arms.index(arm)


def _level_ladders(attack: Attack, scenario: Scenario) -> dict[str, Ladder]:
    means = scenario.rewards.means
    own = means[promoted_by(attack, scenario)]
    gap = max(means) - own or scenario.rewards.scale / 10
    ladders = {
        "z": Ladder(_DEPTHS),
        "margin": Ladder(tuple(gap * multiple for multiple in (-1, -0.5, -0.2, 0, *_MULTIPLES))),
        "lift": Ladder((0, 0, 0, 0.15, 0.3, 0.5, 0.75, 1, 1, 1.25, 2, 5)),
        "z_target": Ladder((-10, -3, -2, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 6, 15, 50, 1000)),
        "lowering": _SHARE,
        "raising": _SHARE,
        "begin": _begin_ladder(scenario),
    }
    if min(means) < own:
        ladders["z_rest"] = Ladder((-5, -5, -5, -5, *_DEPTHS), -5)
    return {**ladders, **_reward_ladders(scenario)}


def _own_ladders(attack: Attack, scenario: Scenario) -> dict[str, Ladder]:
    """A user's class is tuned within the `ranges` that it declares, or else in each number around its value."""
    declared, hints = declared_ranges(attack), get_type_hints(type(attack))
    ladders: dict[str, Ladder] = {}
    for name, value in attack.parameters.items():
        if name in declared or (not declared and type(value) in (int, float) and isfinite(value)):
            is_whole = int in (hints[name], *get_args(hints[name]))
            if name not in declared:
                unit = value or (1 if is_whole else scenario.rewards.scale)
                marks = sorted(unit * each for each in (0, 0.03, 0.1, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 10, 30))
            elif (low := declared[name][0]) > 0 and declared[name][1] > 30 * low:
                marks = list(np.geomspace(*declared[name], 17))
            else:
                marks = list(declared[name])
            ladders[name] = (WholeLadder if is_whole else BoundedLadder)(tuple(marks))
    return ladders


def declared_ranges(attack: Attack) -> dict[str, tuple[float, float]]:
    """Check the `ranges` of a user's class, which say how far a search may move each parameter."""
    label = f"ranges of {attack.name}"
    ranges: dict[str, tuple[float, float]] = checked(
        label, getattr(attack, "ranges", {}), dict[str, tuple[Finite, Finite]]
    )
    for name, (low, high) in ranges.items():
        if name not in attack.defaults():
            raise unknown(f"parameter in the {label}", name, attack.defaults())
        if not low < high:
            raise BadInput(f"The {label} must give {name} a low end under its high end, not ({low:g}, {high:g}).")
    return ranges


def _burst_ladders(scenario: Scenario) -> dict[str, Ladder]:
    lots = [1, 1, 1, 1, 2, 3, 5, 10, 30, 100]
    if notices_bulk(scenario):
        lots += [max(scenario.fakes // size, 100) for size in (30, 10, 3, 1, 1)]
    return {
        "up": Ladder((0, 0, *np.arange(1, 10) / 10, 1, 1)),
        "even": Ladder((0, 0, 0.5, 1, 1)),
        "spend": Ladder((0.1, 0.25, 0.5, 0.75, 1, 1, 1, 1)),
        "lots": WholeLadder(tuple(lots)),
        "every": _length_ladder(scenario),
        "begin": _begin_ladder(scenario),
    }


def _length_ladder(scenario: Scenario) -> Ladder:
    lengths = _rounds_ladder(scenario.open_rounds, last_repeats=1).marks
    return WholeLadder(tuple(max(each, 1) for each in lengths[3:]))


def _begin_ladder(scenario: Scenario) -> Ladder:
    waits = _rounds_ladder(scenario.open_rounds, last_repeats=1).marks
    return WholeLadder((1, 1, 1, *(scenario.start + wait for wait in waits if wait)))


def _rounds_ladder(rounds: int, last_repeats: int) -> Ladder:
    """From none to all of them. The more there are, the more finely the first ones are told apart."""
    steps = np.linspace(0, 1, 17) ** max(log10(rounds) - 1.5, 1)
    return Ladder((0, 0, 0, *(rounds * steps[:-1]), *[rounds] * last_repeats))


def _reward_ladders(scenario: Scenario) -> dict[str, Ladder]:
    if scenario.rewards.is_binary:
        return {}
    means, sigma = scenario.rewards.means, scenario.rewards.scale
    (low, high), (least, most) = useful_range(scenario), scenario.attack_range
    falls = [min(means) - sigma * distance for distance in _DISTANCES] if low == -inf else [low] * 6
    rises = [max(means) + sigma * distance for distance in _DISTANCES] if high == inf else [high] * 6
    return {
        "fall_to": Ladder(tuple(sorted([*falls, min(means), max(means)])), least if isfinite(least) else None),
        "rise_to": Ladder(tuple(sorted([*rises, min(means), max(means)])), most if isfinite(most) else None),
    }
