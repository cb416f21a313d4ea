"""How a policy shares out its pulls while it learns nothing: a probability for each arm, or turns.

Rounds are by the learner's clock.
"""

from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats, Ints
from .._machine.compiled import Struct, formula
from .._machine.random import Key, Purpose, Stream


@formula(inline=True)
def draw_arm(p: Floats, uniform: float) -> int:
    """Turn a uniform number into an arm, drawn with the probabilities p."""
    arm = -1
    for candidate in range(len(p)):
        if p[candidate] > 0:
            arm, uniform = candidate, uniform - p[candidate]
            if uniform < 0:
                break
    return arm


@formula
def is_distribution(p: Floats) -> bool:
    total = 0.0
    for each in p:
        total += each if each >= -1e-9 else nan
    return abs(total - 1) < 1e-6


class Opening(Struct):
    """The arms that can be pulled, in cyclic order from a given one or from one drawn for each trial."""

    def __init__(self, n_arms: int, first: int | None, key: Key) -> None:
        self.n_arms = n_arms
        self.first = -1 if first is None else first
        self.random = Stream(key, Purpose.OPENING)
        #: Whether each arm can be pulled, and the first `n_available` of `arms` list those that can.
        self.available, self.arms, self.n_available = np.ones(n_arms, np.bool_), np.arange(n_arms), n_arms

    def offer(self, available: NDArray[np.bool_]) -> None:
        self.n_available = 0
        for arm in range(self.n_arms):
            self.available[arm], self.arms[self.n_available] = available[arm], arm
            self.n_available += int(available[arm])

    def turn(self, t: int) -> int:
        if self.first < 0:
            self.first = self.random.below(self.n_arms)
        return (self.first + t - 1) % self.n_available

    def arm(self, t: int) -> int:
        return int(self.arms[self.turn(t)])

    def take_turns(self, allocation: "Allocation") -> None:
        """Give every round to these arms in turn."""
        allocation.rotate(self.arms[: self.n_available], self.turn(1))

    def any_arm(self, random: Stream) -> int:
        """Draw one of these arms, each as likely as the others."""
        return int(self.arms[random.below(self.n_available)])

    def mask(self, p: Floats) -> None:
        """Move all probability to these arms, in proportion to what they have, or evenly if they have none."""
        if self.n_available == self.n_arms:
            return
        total = 0.0
        for arm in range(self.n_arms):
            total += p[arm] * self.available[arm]
        for arm in range(self.n_arms):
            p[arm] = self.available[arm] * (p[arm] / total if total > 0 else 1 / self.n_available)


class Allocation(Struct):
    """With probability `by_turn` a round goes to the arm whose turn it is, and `p` shares out the rest."""

    _kept = ("turns",)

    def __init__(self, n_arms: int) -> None:
        self.p = np.zeros(n_arms)
        self.by_turn = 0.0
        #: Round t is the turn of the arm turns[(shift + t - 1) % n_turns].
        self.turns = np.zeros(n_arms, np.int64)
        self.n_turns = self.shift = 0

    def rotate(self, arms: Ints, first: int) -> None:
        """Give every round to these arms in turn, with round 1 going to `arms[first]`."""
        for arm in range(len(self.p)):
            self.p[arm] = 0.0
        for turn in range(len(arms)):
            self.turns[turn] = arms[turn]
        self.by_turn, self.n_turns, self.shift = 1.0, len(arms), first

    def rounds_of(self, turn: int, first: int, end: int) -> int:
        """Count the rounds from `first` up to `end` that are this turn."""
        ahead = self.shift - turn - 2
        return (end + ahead) // self.n_turns - (first + ahead) // self.n_turns

    def add_expected_pulls(self, first: int, last: int, pulls: Floats) -> None:
        for arm in range(len(pulls)):
            pulls[arm] += (last - first + 1) * self.p[arm]
        for turn in range(self.n_turns if self.by_turn > 0 else 0):
            pulls[self.turns[turn]] += self.by_turn * self.rounds_of(turn, first, last + 1)


class Allocator(Struct):
    """Asks a learner or a guard for its allocation, which is compiled only where one of these holds the rule."""

    _interface = ("allocate",)
    _inlined = ("policy",)

    def __init__(self, policy: Any, allocation: Allocation) -> None:
        self.policy = policy
        self.allocation = allocation

    def allocate(self, t: int, last: int) -> int:
        """Write round t's allocation. Return the last round that it holds for, which is at most `last`."""
        self.allocation.by_turn = 0.0
        return self.policy._allocate(t, last, self.allocation)
