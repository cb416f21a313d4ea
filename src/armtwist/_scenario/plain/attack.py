"""A user's own attack, as a plain Python object."""

from copy import copy
from numbers import Real
from types import SimpleNamespace
from typing import Any, Self

from ..._base.errors import BadInput, RuleFailed
from ..._machine.random import Key, Purpose
from ..._rules import Threat
from ...attacks._attack import Attack, AttackSetting
from .factory import Keywords, Plain, context_keywords, seed_of


class LivePlainAttack(Plain):
    _corrupt_with: Keywords | None


class PlainAttack(LivePlainAttack, Attack):
    """Stands for the object with `corrupt` or `forge`, and maybe `observe`, that a user's `make` returns."""

    factory: Any

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        if not hasattr(self.made, "corrupt"):
            return reward
        keywords = self._corrupt_with(t) if self._corrupt_with else {}
        proposal = self.factory.call(self.made.corrupt, "corrupt", t, int(arm), float(reward), **keywords)
        if type(proposal) is not float and not isinstance(proposal, Real):
            raise RuleFailed(f"corrupt() of {self} returned {proposal!r}, but it must return a reward")
        return self.factory.call(float, "corrupt", proposal)

    def _receive(self, arm: int, reward_seen: float) -> None:
        if hasattr(self.made, "observe"):
            self.factory.call(self.made.observe, "observe", int(arm), float(reward_seen))

    def forge(self, t: int) -> None:
        """The object's own `forge(t)` returns its fakes, as a list of (arm, reward, count)."""
        if hasattr(self.made, "forge"):
            for fakes in self.factory.call(lambda: list(self.made.forge(t) or ()), "forge"):
                if not (
                    isinstance(fakes, tuple | list) and len(fakes) == 3 and all(isinstance(x, Real) for x in fakes)
                ):
                    raise RuleFailed(f"forge() of {self} gave {fakes!r}, but it must list (arm, reward, count)")
                self.add_fakes(*fakes)

    def _absorb(self, arm: int, count: int, total: float) -> None:
        """It knows of its own fakes."""

    def _revise(self, arm: int, count: int, total: float, age: int) -> None:
        """It keeps its own counts."""

    def _start(self, setting: AttackSetting, key: Key, threat: Threat, stream: int = Purpose.ATTACK) -> Self:
        live = copy(self)
        live.n_arms, live._threat = setting.n_arms, threat
        fixed = {name: getattr(setting, name) for name in ("budget", "fakes", "reach", "start", "stop")}
        limits = SimpleNamespace(**fixed, **{name: getattr(live, name) for name in self._readings})
        seed = seed_of(key, stream)
        live.made = self.factory.build(setting, (setting.target,), seed, needs="corrupt|forge", limits=limits)
        live._corrupt_with = context_keywords(live.made, "corrupt", str(self), setting, key)
        if not hasattr(live.made, "corrupt") and not setting.fakes:
            raise BadInput(f"{self} only adds fake records, and may add none. Say how many with --fakes N.")
        if setting.history and hasattr(live.made, "warm_start"):
            self.factory.call(live.made.warm_start, "warm_start", setting.history)
        return live
