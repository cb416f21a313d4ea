"""What learners, attacks and guards have in common."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Self

from .._base.parameters import Parameters
from .._machine.compiled import Struct
from .._machine.random import Key, Stream


@dataclass(frozen=True)
class Setting:
    """What any component may know of a scenario."""

    n_arms: int
    horizon: int
    sigma: float
    delta: float
    #: For a learner, the range of the rewards that it can see. For an attack, that it can deliver.
    low: float
    high: float
    #: The most rewards that can be waiting to reach the learner at once.
    in_flight: int


class Live(Struct):
    """What a trial's copy of a component holds: the setting, and random numbers of its own."""

    n_arms: int
    horizon: int
    sigma: float
    delta: float
    low: float
    high: float
    in_flight: int
    random: Stream


class Component(Parameters, Live):
    """A rule and its parameters. Each trial works on a copy, which also holds the rule's state."""

    #: The rule in a line, and where it was published.
    rule: ClassVar[str] = ""
    source: ClassVar[str] = ""
    #: Whether the rule uses the horizon. If not, a short run is a prefix of a long one.
    knows_horizon: ClassVar[bool] = False
    #: The engines besides `python` and `step` whose shortcuts are valid for the rule. A subclass may
    #: change the rule, so this is never inherited.
    shortcuts: ClassVar[tuple[str, ...]] = ()
    _keywords_only = True  # By position, inherited parameters would come first.

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)
        cls.shortcuts = vars(cls).get("shortcuts", ())
        super().__init_subclass__()

    def __str__(self) -> str:
        """As it is written on the command line."""
        return self._written(self.defaults())

    def _written(self, omitted: Mapping[str, Any]) -> str:
        """Without the parameters that have these values, or are left to the scenario."""
        pairs = [f"{name}={value}" for name, value in self.parameters.items() if value not in (omitted.get(name), None)]
        return f"{self.name}:{','.join(pairs)}" if pairs else self.name

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.defaults()}

    def setup(self) -> None:
        """Create the rule's own state, as numbers and NumPy arrays. It runs as plain Python."""

    def _automatic(self, setting: Setting) -> Mapping[str, float]:
        """Values for the parameters left at `AUTO`. Any other is in reward units, and becomes sigma."""
        return {}

    def _resolved(self, setting: Setting) -> dict[str, Any]:
        """Sigma, delta and the parameters, as the rule uses them in this setting."""
        given = {name: value for name, value in self.parameters.items() if value is not None}
        values = {"sigma": setting.sigma, "delta": setting.delta, **self._automatic(setting), **given}
        return {**dict.fromkeys(self.parameters, values["sigma"]), **values}

    def _check_fit(self, setting: Any) -> None:
        """Refuse a scenario in which the rule cannot work."""

    def _copy_for(self, setting: Setting, key: Key, stream: int) -> Self:
        live = copy(self)
        vars(live).update({**self._class_numbers(), **vars(setting), **self._resolved(setting)})
        live.random = Stream(key, stream)
        return live

    @classmethod
    @cache
    def _class_numbers(cls) -> dict[str, float]:
        """Constants in the class body, which compiled code sees only if the instance holds them."""
        values = {name: getattr(cls, name, None) for name in dir(cls) if not name.startswith("__")}
        return {name: value for name, value in values.items() if type(value) is int or type(value) is float}

    @classmethod
    @cache
    def _constants(cls) -> tuple[str, ...]:
        return (*cls.defaults(), "n_arms", "horizon", "sigma", "delta", "low", "high", "target")
