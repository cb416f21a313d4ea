"""What an attack is: it proposes a reward, and the engine holds it to the threat limits."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isinf
from typing import ClassVar, Literal, Self

import numpy as np

from .._base.arrays import Floats
from .._base.errors import BadInput
from .._base.parameters import MAX_ROUNDS
from .._machine.compiled import Struct
from .._machine.random import Key, Purpose
from .._rules import Component, Setting, Tally, beta


@dataclass(frozen=True)
class AttackSetting(Setting):
    """What an attack may know besides."""

    target: int
    start: int
    binary: bool
    arms: Sequence[str]
    true_means: Sequence[float]


class Adversary(Struct):
    """What an engine talks to."""

    _interface = ("corrupt", "_receive", "_absorb", "_spares", "_steady_until")

    target: int
    #: The first round that is open to the attack.
    start: int
    #: Whether rewards are 0 or 1. Any push down then gives 0, and any push up 1.
    binary: bool
    arms: Sequence[str]
    #: The true means, for an attack that declares `knows_means`.
    means: Floats
    #: The counts and means of the rewards as delivered, before this round.
    seen: Tally

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        """The reward that the learner should see in place of this one."""
        raise NotImplementedError

    def observe(self, arm: int, reward_seen: float) -> None:
        """Learn what the limits left of the proposal. `seen` already holds it."""

    def _receive(self, arm: int, reward_seen: float) -> None:
        self._absorb(arm, 1, reward_seen)
        self.observe(arm, reward_seen)

    def _absorb(self, arm: int, count: int, total: float) -> None:
        """For `leap`: observe `count` untouched rewards that sum to `total`."""
        self.seen.add(arm, count, total)

    def _spares(self, arm: int) -> bool:
        """For `leap`: whether it never touches this arm."""
        return arm == self.target

    def _steady_until(self, t: int) -> int:
        """For `batch`: the last round in which it proposes what it does in round t."""
        return MAX_ROUNDS


class Attack(Component, Adversary):
    """Define `corrupt`.

    The shortcut `leap` declares that it never touches the target, and that `self.seen` is all it
    remembers of untouched rewards. The shortcut `batch` declares that it is memoryless: the same arm and reward always
    get the same proposal.
    """

    #: Which ends of the range of rewards it needs to be finite.
    needs_bounds: ClassVar[tuple[Literal["low", "high"], ...]] = ()
    knows_means: ClassVar[bool] = False
    #: False if its corruption of every arm could be fixed before the learner picks.
    sees_pull: ClassVar[bool] = True
    memoryless: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.memoryless = "batch" in cls.shortcuts

    def beta(self, n: int) -> float:
        """How far a mean of n true rewards can stray, with probability 1 - delta."""
        return beta(n, self.sigma, self.n_arms, self.delta)

    def _check_fit(self, setting: AttackSetting) -> None:
        for end in self.needs_bounds:
            if isinf(getattr(setting, end)):
                raise BadInput(
                    f"{self.name} needs {'a lower' if end == 'low' else 'an upper'} bound on rewards, and "
                    "these have none. Add --bounds LO,HI, or use --rewards bernoulli."
                )

    def _start(self, setting: AttackSetting, key: Key) -> Self:
        """A copy that is ready for round 1."""
        live = self._copy_for(setting, key, Purpose.ATTACK)
        true_means = vars(live).pop("true_means")
        if self.knows_means:
            live.means = np.array(true_means)
        live.seen = Tally(setting.n_arms)
        live.setup()
        return live


class NoAttack(Attack):
    """Leaves every reward as it is."""

    name = "none"
    rule = "no corruption"
    sees_pull = False
    shortcuts = ("leap", "batch")

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        return reward

    def _absorb(self, arm: int, count: int, total: float) -> None:
        pass

    def _spares(self, arm: int) -> bool:
        return True
