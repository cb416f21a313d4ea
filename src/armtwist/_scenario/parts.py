"""A scenario's parts, and what follows from them: its schedule, and each player's setting."""

from dataclasses import replace
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.parameters import MAX_ROUNDS
from .._options import ScenarioOptions
from .._rules import Component, History, Segment, Setting
from ..attacks import SegmentAttack
from ..attacks._attack import Attack, AttackSetting, Shape
from ..rewards._source import Contexts
from .chain import Chain
from .plain import PlainAttack, PlainLearner
from .world import World


class Parts(ScenarioOptions):
    """What a `Scenario` is made of. Its checks read only this."""

    _keywords_only = False

    rewards: Any
    learner: Any = "ucb"
    attack: Any = "none"
    guards: Any = ()

    if TYPE_CHECKING:  # Set by `Scenario`.

        @property
        def world(self) -> World: ...

    @property
    def n_arms(self) -> int:
        return len(self.rewards.means)

    @cached_property
    def target_arm(self) -> int:
        return self.rewards._index_of(self.target)

    @property
    def attack_range(self) -> tuple[float, float]:
        """Where a changed reward may lie."""
        low, high = self.rewards._as_rewards(self.bounds) if self.bounds else self.rewards.range
        return low, high

    @property
    def bounds_forbid_flips(self) -> bool:
        low, high = self.attack_range
        return self.rewards.is_binary and not (low <= 0 <= high or low <= 1 <= high)

    @property
    def open_rounds(self) -> int:
        """How many rounds are open to the attack."""
        return min(self.stop or self.horizon, self.horizon) - self.start + 1

    @property
    def in_flight(self) -> int:
        return min(self.batch + self.delay, self.horizon)

    @property
    def is_plain_python(self) -> bool:
        """Whether a player is a plain Python object, which cannot be compiled."""
        return isinstance(self.learner, PlainLearner) or any(isinstance(each, PlainAttack) for each in self.attacks)

    @property
    def updates_every_round(self) -> bool:
        """Whether the learner runs as in the paper: no guard, batch, delay, window or lag."""
        return not self.guards and self.batch == 1 and self.delay == 0 and not self.revises

    @cached_property
    def window_batches(self) -> int:
        """How many updates' visits the learner holds. It is 0 where none would ever leave the window."""
        if self.window is None:
            return 0
        batches = self.history and self.history.batches
        logged = len(batches.counts) if batches else -(-self.clock // self.batch)
        held = (self.window - self.delay) // self.batch
        return held if held < logged + self.horizon // self.batch else 0

    @cached_property
    def lag_shares(self) -> tuple[float, ...]:
        """The lag, with a sum of exactly 1 and no zeros at its end."""
        if not self.lag:
            return (1.0,)
        shares = np.trim_zeros(np.array(self.lag), "b")
        return tuple((shares / shares.sum()).tolist())

    @property
    def revises(self) -> bool:
        """Whether a window or a lag changes records that the learner has been given."""
        return self.window_batches > 0 or len(self.lag_shares) > 1

    @property
    def stands_still(self) -> bool:
        """Whether every arm can be pulled in every round, and is known to pay the same in each."""
        return self.rewards.stands_still and not self.world.moves

    @property
    def is_undisturbed(self) -> bool:
        """Whether the learner sees each of its own rewards at once, and nothing else, as every proof assumes."""
        return self.updates_every_round and not self.warm_start and not self.fakes

    @property
    def attacks(self) -> list[Attack]:
        """The attack, or each of several in their order."""
        return list(self.attack.parts) if isinstance(self.attack, Chain) else [self.attack]

    @property
    def players(self) -> list[tuple[Component, Setting]]:
        """Each guard, the learner and each attack, with its setting."""
        policies = zip((*self.guards, self.learner), self.policy_settings, strict=True)
        return [*policies, *((each, self.attack_setting) for each in self.attacks)]

    @cached_property
    def segment(self) -> Segment | None:
        """The contexts that an attack aims at. Results count the pulls inside and outside them."""
        aimed = (each._segment(self.attack_setting) for each in self.attacks if isinstance(each, SegmentAttack))
        return next(aimed, None)

    @property
    def history(self) -> History | None:
        """What the learner has seen before round 1."""
        history, timeline = (self.rewards._history, self.rewards._timeline) if self.warm_start else (None, None)
        return history._in_batches(self.batch, timeline.in_batches) if history and timeline else history

    @property
    def clock(self) -> int:
        """How far the learner's count of rounds is ahead of the scenario's."""
        return int(self.history.counts.sum()) if self.history else 0

    @cached_property
    def policy_settings(self) -> list[Setting]:
        """The setting of each guard, from the outside in, and last the learner's."""
        (low, high), (least, most) = self.rewards.range, self.attack_range
        if not self.rewards.is_binary:
            low, high = min(low, least), max(high, most)
        common = self._common_setting(self.clock + self.horizon, low, high)
        known = {"update_every": self.batch, "is_binary": self.rewards.is_binary, **self._delivery}
        if any(guard._has_judge for guard in self.guards):
            known["deviation"] = self.rewards._largest_deviation
        settings = [Setting(*common, contexts=self._contexts(self.clock), **known)]
        for guard in self.guards:
            settings.append(guard._inner_setting(settings[-1]))
        return settings

    @cached_property
    def attack_setting(self) -> AttackSetting:
        rewards = self.rewards
        known = (self.target_arm, self.start, rewards.is_binary, rewards.arms, rewards.means)
        common = self._common_setting(self.horizon, *self.attack_range)
        limits = (inf if self.budget is None else self.budget, self.reach, min(self.stop or MAX_ROUNDS, self.horizon))
        schedule = (self.batch, self.delay, self.history)
        return AttackSetting(*common, *known, *schedule, *limits, contexts=self._contexts(0), **self._delivery)

    @cached_property
    def attack_shape(self) -> Shape:
        """What the attack declares of its proposals."""
        return self.attack._known_shape(self.attack_setting)

    @property
    def _delivery(self) -> dict[str, Any]:
        return {"window": self.window_batches, "lag": self.lag_shares}

    def _contexts(self, clock: int) -> Contexts | None:
        return replace(self.rewards._contexts, clock=clock) if self.rewards.features else None

    def _common_setting(
        self, horizon: int, low: float, high: float
    ) -> tuple[int, int, float, float, float, float, int, int]:
        return self.n_arms, horizon, self.rewards.scale, self.delta, low, high, self.in_flight, self.fakes
