"""Users' own learners and attacks, as plain Python objects that a `make` function returns."""

from collections.abc import Callable, Mapping
from copy import copy
from inspect import Parameter, signature
from math import isinf
from numbers import Integral, Real
from typing import Any, Self

from .._base.errors import BadInput, RuleFailed, describe, unknown
from .._machine.random import Key, Purpose, bits
from .._rules import Feedback, History, Opening, Setting, Threat
from ..attacks._attack import Attack, AttackSetting
from ..learners._learner import Learner

_OFFERED = ("horizon", "sigma", "bounds")


class Factory:
    """A user's `make`, with the values of its own parameters."""

    def __init__(self, make: Callable[..., Any], label: str, parameters: Mapping[str, Any]) -> None:
        self.make = make
        self.label = label
        self.parameters = dict(parameters)
        try:
            self.accepted = dict(signature(make).parameters)
        except ValueError:
            raise BadInput(f"{label} does not say what arguments it takes. Wrap it in a Python function.") from None
        if all(each.kind is not Parameter.VAR_KEYWORD for each in self.accepted.values()):
            for name in self.parameters.keys() - self.accepted.keys():
                own = self.accepted.keys() - {"n_arms", "target", "seed"}
                raise unknown(f"parameter of {label}", name, sorted(own))

    def build(self, setting: Setting, leading: tuple[int, ...], key: Key, stream: int, needs: str) -> Any:
        unbounded = isinf(setting.low) and isinf(setting.high)
        values = (setting.horizon, setting.sigma, None if unbounded else (setting.low, setting.high))
        offered = {name: value for name, value in zip(_OFFERED, values, strict=True) if name in self.accepted}
        seed = bits(key[0], int(stream), 0, 0) % 2**31  # Every library accepts a seed of this size.
        try:
            made = self.make(setting.n_arms, *leading, seed, **{**offered, **self.parameters})
        except (Exception, SystemExit) as error:
            call = "make(n_arms, target, seed)" if leading else "make(n_arms, seed)"
            raise BadInput(f"{self.label}, called as {call}, raised {describe(error)}.") from error
        for choices in (each.split("|") for each in needs.split()):
            if not any(callable(getattr(made, method, None)) for method in choices):
                raise BadInput(f"{self.label} returned {made!r}, which needs a method {choices[0]}().")
        return made

    def call(self, method: Callable[..., Any], name: str, *arguments: object) -> Any:
        try:
            return method(*arguments)
        except (Exception, SystemExit) as error:
            raise RuleFailed(f"{name}() of {self.label} raised {describe(error)}") from error


class _Plain:
    factory: Factory
    #: What `make` returned for this trial.
    made: Any

    def __str__(self) -> str:
        return self.factory.label


class PlainLearner(_Plain, Learner):
    """Stands for the object with `select` and `update` that a user's `make` returns."""

    factory: Any

    def select(self, t: int) -> int:
        arm = self.factory.call(self.made.select, "select", t)
        whole = type(arm) is int or (isinstance(arm, Integral) and not isinstance(arm, bool))
        if not (whole and 0 <= arm < self.n_arms):
            raise RuleFailed(f"select() of {self} returned {arm!r}, but the arms are 0 to {self.n_arms - 1}")
        return int(arm)

    def _receive(self, arm: int, reward: float) -> None:
        self.factory.call(self.made.update, "update", int(arm), float(reward))

    def _receive_many(self, arm: int, reward: float, count: int) -> None:
        for _ in range(count):
            self._receive(arm, reward)

    def _restore(self, history: History) -> None:
        if not hasattr(self.made, "warm_start"):
            raise BadInput(
                f"{self} cannot begin with a log's rewards. Give its object a method warm_start(history), "
                "which reads history.counts and history.totals, or drop --warm-start."
            )
        self.factory.call(self.made.warm_start, "warm_start", history)

    def _start(self, setting: Setting, key: Key, opening: Opening) -> Self:
        live = copy(self)
        live.n_arms = setting.n_arms
        live._feedback = Feedback()
        live.made = self.factory.build(setting, (), key, Purpose.LEARNER, needs="select update")
        vars(live)["weighs_by_probability"] = getattr(live.made, "weighs_by_probability", False)
        return live


class PlainAttack(_Plain, Attack):
    """Stands for the object with `corrupt` or `forge`, and maybe `observe`, that a user's `make` returns."""

    factory: Any

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        if not hasattr(self.made, "corrupt"):
            return reward
        proposal = self.factory.call(self.made.corrupt, "corrupt", t, int(arm), float(reward))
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

    def _start(self, setting: AttackSetting, key: Key, threat: Threat, stream: int = Purpose.ATTACK) -> Self:
        live = copy(self)
        live.n_arms, live._threat = setting.n_arms, threat
        live.made = self.factory.build(setting, (setting.target,), key, stream, needs="corrupt|forge")
        if not hasattr(live.made, "corrupt") and not setting.fakes:
            raise BadInput(f"{self} only adds fake records, and may add none. Say how many with --fakes N.")
        if setting.history and hasattr(live.made, "warm_start"):
            self.factory.call(live.made.warm_start, "warm_start", setting.history)
        return live
