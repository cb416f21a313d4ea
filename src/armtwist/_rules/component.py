"""What learners, attacks and guards have in common."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from .._base.arrays import Floats
from .._base.errors import BadInput
from .._machine.compiled import Struct, is_as_shipped, is_ours
from .._machine.random import Key, Stream
from .context import Context, Contexts
from .named import Named
from .names import built_in_base, clashes, ignored_hooks, mixes_built_ins, overrides, reached, readings_in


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
    #: The most records that the attack can add.
    fakes: int
    #: The features of a round, if the source has any.
    contexts: Contexts | None = field(default=None, kw_only=True)
    #: The rounds from one of the learner's updates to the next.
    update_every: int = field(default=1, kw_only=True)
    #: Whether rewards reach the learner one by one. If not, it needs no room to keep them so.
    single_rewards: bool = field(default=True, kw_only=True)
    #: The batches that the learner holds, or 0 for all.
    window: int = field(default=0, kw_only=True)
    #: The shares of the rewards that come 0, 1, 2... updates after their visits.
    lag: tuple[float, ...] = field(default=(1.0,), kw_only=True)
    #: Whether the arms pay 0 or 1, and their largest standard deviation if a guard needs that.
    is_binary: bool = field(default=False, kw_only=True)
    deviation: float = field(default=0.0, kw_only=True)

    _hidden: ClassVar[tuple[str, ...]] = (
        *("fakes", "contexts", "update_every", "single_rewards"),
        *("window", "lag", "is_binary", "deviation"),
    )

    @cached_property
    def facts(self) -> dict[str, Any]:
        """What a rule finds on `self`."""
        return {name: value for name, value in vars(self).items() if name not in self._hidden}


class Bypassed(NamedTuple):
    """For each shortcut, the methods of a rule that its engine does without."""

    leap: tuple[str, ...] = ()
    stride: tuple[str, ...] = ()
    batch: tuple[str, ...] = ()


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
    #: The scenario's own values, which a rule's constants and parameters do not hide.
    _setting: Setting


class Component(Named, Live):
    """A rule and its parameters. Each trial works on a copy, which also holds the rule's state."""

    #: The rule in a line, and where it was published.
    rule: ClassVar[str] = ""
    source: ClassVar[str] = ""
    #: Whether the rule uses the horizon. If not, a short run is a prefix of a long one.
    knows_horizon: ClassVar[bool] = False
    #: Whether it reads a round's features, and so is refused where there are none.
    needs_contexts: ClassVar[bool] = False
    #: The engines besides `python` and `step` whose shortcuts are valid for the rule. A subclass may
    #: change the rule, so this is never inherited.
    shortcuts: ClassVar[tuple[str, ...]] = ()
    #: The methods that users may define, and that are not called in every scenario.
    _hooks: ClassVar[tuple[str, ...]] = ()
    #: What its ancestors list counts too.
    _bypassed: ClassVar[Bypassed] = Bypassed()
    #: The methods that `batch` calls once for many rounds.
    _asked_once: ClassVar[tuple[str, ...]] = ()
    #: The methods that tell a rule of something that changes from round to round. Users may take their names.
    _readings: ClassVar[tuple[str, ...]] = ()
    #: Whether it stands for a plain Python object, which cannot be compiled.
    _is_plain: ClassVar[bool] = False
    _keywords_only = True  # By position, inherited parameters would come first.

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)
        cls.shortcuts = vars(cls).get("shortcuts", ())
        super().__init_subclass__()

    @property
    def parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.defaults()}

    def setup(self) -> None:
        """Create the rule's own state, as numbers and NumPy arrays. It runs as plain Python."""

    def _automatic(self, setting: Setting) -> Mapping[str, float]:
        """Values for the parameters left at `AUTO`. Those named sigma and delta take the scenario's by themselves."""
        return {}

    def _sigma(self, setting: Setting) -> float:
        return getattr(self, "sigma", None) or setting.sigma

    def _resolved(self, setting: Setting) -> dict[str, Any]:
        """Sigma, delta and the parameters, as the rule uses them in this setting. Any other None stays None."""
        parameters = {**self._class_numbers(), **self.parameters}
        given = {name: value for name, value in parameters.items() if value is not None}
        return {**parameters, "sigma": setting.sigma, "delta": setting.delta, **self._automatic(setting), **given}

    def _check_names(self) -> None:
        cls: type = type(self)
        if is_ours(cls):
            return
        for name in clashes(cls):
            raise BadInput(f"{self.name} defines {name}, a name that its base class uses for its own state. Rename it.")
        for fault in ignored_hooks(cls):
            raise BadInput(fault)

    def _false_shortcut(self, engine: str) -> str | None:
        """Say why the engine would not follow this rule, although the rule may declare its shortcut.

        A faster engine plays many rounds by what it knows of a built-in method, and never calls that method. A subclass
        that replaces it would be played as if it had not.
        """
        return None if is_as_shipped(type(self)) else next(self._shortcut_faults(engine), None)

    def _shortcut_faults(self, engine: str) -> Iterator[str]:
        cls, name = type(self), self.name
        for base in reversed(cls.__mro__):
            for method in getattr(vars(base).get("_bypassed"), engine, ()):
                if overrides(cls, method):
                    yield f"{name} has its own {method}(), which the {engine} engine would not follow"
        if mixes_built_ins(cls):
            yield f"{name} builds on two built-in classes, and the {engine} engine would follow only one"
        for method in self._asked_once if engine == "batch" else ():
            if "random" in reached(cls, [method]):
                yield f"{method}() of {name} draws random numbers, and the batch engine would draw once for many rounds"
            for reading in readings_in(cls, method):
                yield f"{method}() of {name} reads {reading}(), and the batch engine would ask once for many rounds"

    def _check_fit(self, setting: Any) -> None:
        """Refuse a scenario in which the rule cannot work."""

    def _warnings(self, scenario: Any) -> list[str]:
        """What a user should know of this rule in this scenario."""
        return []

    def _copy_for(self, setting: Setting, key: Key, stream: int) -> Self:
        """A trial's copy. It gets the setting's values under each name that the rule does not use for itself."""
        live, own = copy(self), self._own_names()
        state = vars(live)
        state.update({name: value.copy() for name, value in state.items() if isinstance(value, np.ndarray)})
        state.update({name: value for name, value in setting.facts.items() if name not in own and name not in state})
        state.update(self._resolved(setting))
        live._setting = setting
        live.random = Stream(key, stream)
        return live

    @classmethod
    def _declares(cls, promise: str) -> bool:
        """Whether the class itself makes this promise. A subclass may change the rule, so none is inherited."""
        return bool(vars(cls).get(promise))

    @classmethod
    @cache
    def _own_names(cls) -> frozenset[str]:
        return frozenset(dir(cls))

    @classmethod
    def _class_numbers(cls) -> dict[str, float]:
        """Constants in the class body, which compiled code sees only if the instance holds them."""
        return (_built_in_numbers if is_ours(cls) else _numbers_of)(cls)  # A user may assign to them between runs.

    @classmethod
    def _built_in_parameters(cls) -> set[str]:
        """Those whose meaning is known, since a built-in class declares them."""
        return set(built_in_base(cls).defaults())

    @classmethod
    @cache
    def _constants(cls) -> tuple[str, ...]:
        return (*cls.defaults(), "n_arms", "horizon", "sigma", "delta", "low", "high", "target")


def _numbers_of(cls: type) -> dict[str, float]:
    values = {name: getattr(cls, name, None) for name in dir(cls) if not name.startswith("__")}
    return {name: value for name, value in values.items() if type(value) is int or type(value) is float}


_built_in_numbers: Callable[[type], dict[str, float]] = cache(_numbers_of)


def no_features(label: str) -> BadInput:
    return BadInput(
        f"{label} needs features, and these rewards have none. Give a log with --features COL,COL or --label COL, "
        "or use --rewards linear."
    )


class LiveContextual(Struct):
    """What a trial's copy of a contextual rule holds."""

    n_features: int
    #: Whether each arm brings its own features. If not, `features` is the same for every arm.
    shared: bool
    _context: Context


class Contextual(Component, LiveContextual):
    needs_contexts = True

    def features(self, t: int, arm: int) -> Floats:
        """An arm's features in round t. The array is reused once another round is asked for."""
        return self._context.features(t, arm)

    def _check_fit(self, setting: Setting) -> None:
        if setting.contexts is None:
            raise no_features(self.name)
        super()._check_fit(setting)

    def _copy_for(self, setting: Setting, key: Key, stream: int) -> Self:
        assert setting.contexts
        live = super()._copy_for(setting, key, stream)
        live.n_features = len(setting.contexts.names)
        live.shared = setting.contexts.shared
        live._context = setting.contexts.start(key)
        return live
