"""What a guard is: a policy around another, which passes on all that it does not change."""

from typing import ClassVar, Self

from .._base.arrays import Floats
from .._machine.random import Key, Purpose
from .._rules import Component, Opening, Setting
from ..learners._learner import Policy


class Wrapper(Policy):
    #: The learner, or the next guard in.
    inner: Policy
    opening: Opening


class Guard(Component, Wrapper):
    """Define `alter` to change rewards, or `select` to change picks, with `self.inner.select(t)` to defer."""

    source = "standard"
    #: Whether it pulls arms that the learner did not pick, which falsifies the learner's probabilities.
    overrides_picks: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.overrides_picks = cls.select is not Guard.select

    def alter(self, reward: float) -> float:
        """What the learner gets in place of this reward."""
        return reward

    def select(self, t: int) -> int:
        return self.inner.select(t)

    def _receive(self, arm: int, reward: float) -> None:
        self.inner._receive(arm, self.alter(reward))

    def _age(self, rounds: int) -> None:
        self.inner._age(rounds)

    def _absorb(self, arm: int, count: int, total: float) -> None:
        self.inner._absorb(arm, count, total)

    def _allocate(self, t: int, chances: Floats) -> int:
        return self.inner._allocate(t, chances)

    def _admit(self, reward: float) -> float:
        return self.inner._admit(self.alter(reward))

    def _inner_setting(self, setting: Setting) -> Setting:
        """The setting as it looks from behind this guard."""
        return setting

    def _start(self, setting: Setting, key: Key, opening: Opening, inner: Policy, depth: int) -> Self:
        """A copy that is ready for round 1."""
        live = self._copy_for(setting, key, Purpose.GUARDS + depth)
        live.inner = inner
        live.opening = opening
        live.setup()
        return live
