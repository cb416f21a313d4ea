"""Several attacks that apply in order, under one set of limits."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats
from .._machine.random import Key, Purpose
from .._rules import Threat
from ..attacks._attack import Attack, AttackSetting, Shape


class Chain(Attack):
    """`second` gets each reward as `first` would deliver it. The cost is that of the change which is left."""

    first: Any
    second: Any

    def __str__(self) -> str:
        return f"{self.first} + {self.second}"

    @property
    def parts(self) -> Iterator[Attack]:
        for part in (self.first, self.second):
            yield from part.parts if isinstance(part, Chain) else [part]

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        changed = self._threat.within_bounds(reward, self.first.corrupt(t, arm, reward))
        return self._threat.within_bounds(changed, self.second.corrupt(t, arm, changed))

    def _prepare(self, t: int) -> int:
        if t > self.first_until:
            self.first_until: int = self.first._prepare(t)
        if t > self.second_until:
            self.second_until: int = self.second._prepare(t)
        return min(self.first_until, self.second_until)

    def _receive(self, arm: int, reward_seen: float) -> None:
        self.first._receive(arm, reward_seen)
        self.second._receive(arm, reward_seen)

    def _absorb(self, arm: int, count: int, total: float) -> None:
        self.first._absorb(arm, count, total)
        self.second._absorb(arm, count, total)

    def _revise(self, arm: int, count: int, total: float, age: int) -> None:
        self.first._revise(arm, count, total, age)
        self.second._revise(arm, count, total, age)

    def _shape(self, setting: AttackSetting) -> Shape:
        """Its bends are known where no part moves those of another."""
        shapes = [part._known_shape(setting) for part in self.parts]
        if any(shape.bends is None or shape.factor != 1 or shape.shifts for shape in shapes):
            return Shape()
        return Shape(bends=tuple(bend for shape in shapes for bend in shape.bends or ()))

    def _phase_ends(self) -> list[int]:
        return sorted({end for part in self.parts for end in part._phase_ends()})

    def _spared_arms(self) -> NDArray[np.bool_]:
        return self.first._spared_arms() & self.second._spared_arms()

    def _follow_means(self, means: Floats) -> None:
        for part in self.parts:
            part._follow_means(means)

    def _check(self) -> None:
        """It declares what follows from the declarations of its parts."""
        both, declared = (self.first, self.second), vars(self)
        for name in ("knows_horizon", "knows_means", "sees_pull", "needs_fakes", "_forges"):
            declared[name] = any(getattr(part, name) for part in both)
        declared["memoryless"] = all(part.memoryless for part in both)
        shared = [name for name in self.first.shortcuts if name in self.second.shortcuts]
        declared["shortcuts"] = tuple(name for name in shared if name != "batch" or self.memoryless)
        declared["name"] = str(self)

    def _check_fit(self, setting: AttackSetting) -> None:
        for part in self.parts:
            part._check_fit(setting)

    def _start(self, setting: AttackSetting, key: Key, threat: Threat, stream: int = Purpose.ATTACK) -> Self:
        live = self._copy_for(setting, key, stream)
        own_stream = Purpose.CHAINED_ATTACKS + len(list(self.parts))
        first, second = self.first._start(setting, key, threat), self.second._start(setting, key, threat, own_stream)
        vars(live).update(first=first, second=second, _threat=threat, first_until=0, second_until=0)
        return live
