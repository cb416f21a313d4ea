"""A user's own learner, as a plain Python object."""

from collections.abc import Hashable
from copy import copy
from functools import cached_property, partial
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from ..._base.errors import BadInput, RuleFailed
from ..._machine.random import Key, Purpose
from ..._rules import Allocation, Allocator, Feedback, History, Inbox, Opening, Schedule, Setting
from ...learners._learner import Learner
from ...rewards import Rewards
from .batches import Batches
from .bridge import Bridge
from .check import disagreement
from .factory import Keywords, Plain, context_keywords, context_parameter, seed_of
from .practice import PracticeArms

_NO_BATCH_METHODS = (
    "the policy has no batch methods. Give its object allocation(t) and update_counts(arms, rewards, counts), "
    "as docs/policies.md shows"
)
_NO_PROBABILITIES = (
    "the policy weighs by probability, and so needs allocation(t), "
    "and update_counts or update_many to take the probabilities"
)


class _Scenario(Protocol):
    """What is read here of a scenario, whose module imports this one."""

    rewards: Rewards

    @property
    def policy_settings(self) -> list[Setting]: ...

    @property
    def history(self) -> History | None: ...


class Checked(NamedTuple):
    """What the check of a policy's batch methods found."""

    methods: set[str]
    #: Why it cannot play in batches.
    obstacle: str | None
    #: Whether it declares that values with the rewards' mean and variance teach it the same.
    learns_from_moments: bool


class LivePlainLearner(Plain):
    """What a trial's copy holds besides the object."""

    _key: Key
    _seed: int
    _select_with: Keywords | None
    _update_with: Keywords | None


class PlainLearner(LivePlainLearner, Learner):
    """Stands for the object with `select` and `update` that a user's `make` returns."""

    shortcuts = ("batch",)
    _needs_values = _needs_every_arm = True

    factory: Any

    def select(self, t: int) -> int:
        if self._select_with:
            return self.factory.pick(self.made, self.n_arms, t, **self._select_with(t))
        return self.factory.pick(self.made, self.n_arms, t)

    def _allocate(self, t: int, last: int, allocation: Allocation) -> int:
        allocation.p[:] = self._batches.allocation(t, last)
        return last

    def _allocator(self, allocation: Allocation) -> Allocator:
        return Allocator(self, allocation) if self._setting.single_rewards else self._bridge.allocator(allocation)

    def _inbox(self, schedule: Schedule, allocation: Allocation) -> Inbox:
        return self._bridge.inbox(schedule)

    def _reviser(self) -> Any:
        if self._update_with:
            raise BadInput(f"{self} needs each reward with its context, so it takes no --window or --lag. Drop them.")
        if not hasattr(self.made, "revise"):
            raise BadInput(
                f"{self} cannot be played with --window or --lag, which change records that it has been given. "
                "Give its object a method revise(arm, count, total), as docs/policies.md shows, or choose a built-in "
                "learner such as beta-thompson."
            )
        return self if self._setting.single_rewards else self._bridge

    def _revise(self, arm: int, count: int, total: float, age: int) -> None:
        self._batches.revise(arm, count, total)

    def _why_not_revisable(self) -> None:
        """Only its object can say, and to make one here could hang past a time limit."""

    def _why_no_allocation(self) -> str | None:
        if self._select_with:
            return f"the picks of {self} depend on a context"
        return None if "allocation" in self._batches.methods else f"{self} has no method allocation(t)"

    def _receive(self, arm: int, reward: float) -> None:
        keywords = self._update_with(self._feedback.round) if self._update_with else {}
        self.factory.call(self.made.update, "update", int(arm), float(reward), **keywords)

    def _probability(self, t: int, arm: int) -> float:
        """For a fake. The object notes the probabilities of its own picks."""
        asks = self._batches.weighs and self._batches.takes_probabilities and not self._update_with
        return float(self._batches.allocation(t, t)[arm]) if asks else 1.0

    def _receive_fakes(self, arm: int, reward: float, count: int) -> None:
        if self._batches.weighs and not self._batches.takes_probabilities:
            raise BadInput(f"{self} cannot take fakes, which it never picked: {_NO_PROBABILITIES}. Or drop --fakes.")
        if not self._update_with:
            records = (arm, reward, count, self._feedback.probability, self._feedback.round)
            self._batches.learn(*(np.array([each]) for each in records))
        elif self._batches.weighs:
            raise BadInput(
                f"{self} weighs each reward by the probability of its pick, and with contexts a fake has none. "
                "Drop --fakes."
            )
        else:
            for _ in range(count):
                self._receive(arm, reward)

    def _absorb(self, arm: int, count: int, total: float) -> None:
        """Never called, but compiled with a guard that holds this learner."""

    def _restore(self, history: History) -> None:
        if not hasattr(self.made, "warm_start"):
            raise BadInput(
                f"{self} cannot begin with a log's rewards. Give its object a method warm_start(history), "
                "which reads history.counts and history.totals, or drop --warm-start."
            )
        try:
            self.factory.call(self.made.warm_start, "warm_start", history._within(self._setting.window))
        except RuleFailed as error:
            refused = isinstance(error.__cause__, BadInput)
            raise BadInput(str(error.__cause__) if refused else f"{error}.") from error.__cause__
        self._warm_history = history
        self._note_warnings(history)

    def _start(self, setting: Setting, key: Key, opening: Opening) -> Self:
        live = self._seeded(setting, seed_of(key, Purpose.LEARNER))
        live._select_with, live._update_with = (
            context_keywords(live.made, method, str(self), setting, key) for method in ("select", "update")
        )
        live._key, live.opening = key, opening
        live._note_warnings(None)
        return live

    def _seeded(self, setting: Setting, seed: int) -> Self:
        live = copy(self)
        live.n_arms, live._setting, live._seed = setting.n_arms, setting, seed
        live._feedback, live._warm_history = Feedback(), None
        live.made = self.factory.build(setting, (), seed, needs="select update")
        vars(live)["weighs_by_probability"] = getattr(live.made, "weighs_by_probability", False)
        return live

    def _start_trial(self) -> Batches:
        """Make a new object for the trial whose key is now in force."""
        live = self._seeded(self._setting, seed_of(self._key, Purpose.LEARNER))
        vars(live).pop("_batches", None)
        if self._warm_history:
            live._restore(self._warm_history)
        return live._batches

    @cached_property
    def _bridge(self) -> Bridge:
        return Bridge(self._start_trial, self.n_arms, self._setting.update_every)

    @cached_property
    def _batches(self) -> Batches:
        return Batches(self.factory, self.made, self.n_arms, self._seed)

    def _wants_contexts(self) -> bool:
        """Whether a log that has features should bring them unasked. It makes an object, to look at its `select`."""
        try:
            made = self._seeded(Setting(2, 1000, 1.0, 0.05, 0.0, 1.0, 1, 0), 0).made
        except BadInput:  # It may need the names of the features.
            return "features" in self.factory.accepted
        return context_parameter(made, "select") is not None

    def _note_warnings(self, history: History | None) -> None:
        given = getattr(self.made, "warnings", ())
        listed = given if isinstance(given, list | tuple) else [given]
        self.factory.warnings[_kind(self._setting, history)] = [each for each in listed if isinstance(each, str)]

    def _warnings(self, scenario: _Scenario) -> list[str]:
        """Those that its objects have given so far. To make one here could hang past a time limit."""
        kind = _kind(scenario.policy_settings[-1], scenario.history)
        obstacle = self._checked_methods(scenario) and self._checked(scenario).obstacle
        slowed = [f"{self} was played round by round, and not a batch at once: {obstacle}."] if obstacle else []
        return [*self.factory.warnings.get(kind, ()), *slowed]

    def _checked_methods(self, scenario: _Scenario) -> set[str]:
        """Its batch methods. None are known until they have been checked."""
        checked = self.factory.checks.get(_kind(scenario.policy_settings[-1]))
        return checked.methods if checked else set()

    def _learns_from_moments(self, scenario: _Scenario) -> bool:
        """False until it has been checked."""
        checked = self.factory.checks.get(_kind(scenario.policy_settings[-1]))
        return bool(checked and checked.learns_from_moments)

    def _checked(self, scenario: _Scenario) -> Checked:
        """The first call plays the policy for some thousands of rounds, if it has batch methods."""
        setting = scenario.policy_settings[-1]
        if (kind := _kind(setting)) not in self.factory.checks:
            batches = self._seeded(setting, 0)._batches
            if not batches.methods:
                obstacle: str | None = _NO_BATCH_METHODS
            elif batches.weighs and not batches.takes_probabilities:
                obstacle = _NO_PROBABILITIES
            else:
                arms = partial(PracticeArms, scenario.rewards, setting)
                obstacle = disagreement(lambda seed: self._seeded(setting, seed)._batches, arms)
            declared = getattr(batches.made, "learns_from_moments", False) is True
            self.factory.checks[kind] = Checked(batches.methods, obstacle, declared)
        return self.factory.checks[kind]


def _kind(setting: Setting, history: History | None = None) -> Hashable:
    """What a policy shows of itself holds for all of a study's scenarios, which differ in attack and length."""
    features = setting.contexts.names if setting.contexts else ()
    return setting.n_arms, setting.low, setting.high, features, history.counts.tobytes() if history else None
