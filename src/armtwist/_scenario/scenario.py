"""One fully checked experiment: the arms, the players, the threat limits and the length."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from math import inf, isfinite, sqrt
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from .._base.errors import BadInput
from .._base.parameters import MAX_ROUNDS, Duration
from .._logs.log import clean_name
from .._machine.random import Key
from .._options import ScenarioOptions
from .._rules import Component, History, Opening, Segment, Setting, Threat
from ..attacks import SegmentAttack
from ..attacks._attack import Attack, AttackSetting, Shape
from ..guards import Guard, Warmup
from ..learners import Learner
from ..learners._learner import Policy
from ..rewards import Log, Rewards
from ..rewards._source import STEADY, Contexts
from .catalogue import component
from .chain import Chain
from .durations import Traffic
from .plain import PlainAttack, PlainLearner
from .world import Change, Spell, World, world_of

#: The most sums that a window and a lag may need, at 16 bytes each.
_MAX_REMEMBERED = 3 * 10**7
_LIMITS = {"budget", "fakes", "reach", "trials"}


class Scenario(ScenarioOptions):
    """One experiment, with the parameters of `simulate`. Once it is made, its specs are components."""

    name = "a scenario"
    _keywords_only = False

    rewards: Any
    learner: Any = "ucb"
    attack: Any = "none"
    guards: Any = ()

    if TYPE_CHECKING:  # Set by `_check`.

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

    def under(self, attack: Any, **limits: Any) -> Self:
        """The scenario with another attack, and any other budget, fakes, reach or trials.

        It is what `dataclasses.replace` gives, but checks only what these can change. A study makes thousands.
        """
        if not limits.keys() <= _LIMITS or (isinstance(self.rewards, Log) and self.rewards._holds_unread_features):
            return replace(self, attack=attack, **limits)
        other = copy(self)
        state = vars(other)
        for name, value in limits.items():
            state[name] = value if value is self.defaults()[name] else self._checked_value(name, value)
        state["attack"] = component("attack", "none" if attack is None else attack)
        stale = ["attack_shape", "segment"] + ["attack_setting"] * bool(limits.keys() - {"trials"})
        for name in stale + ["policy_settings"] * (other.fakes != self.fakes):
            state.pop(name, None)
        _check_fakes(other)
        _check_players(other.players[0 if other.fakes != self.fakes else -len(other.attacks) :])
        return other

    def start_policy(self, key: Key, single_rewards: bool = True) -> Policy:
        """The learner inside its guards, ready for round 1."""
        opening = Opening(self.n_arms, self.target_arm if self.first == "target" else None, key)
        setting = self.policy_settings[-1]
        policy = self.learner._start(
            setting if single_rewards else replace(setting, single_rewards=False), key, opening
        )
        _check_guards_keep_probabilities(self, policy)
        for depth, guard in reversed(list(enumerate(self.guards))):
            policy = guard._start(self.policy_settings[depth], key, opening, policy, depth)
        if self.history:
            policy._restore(self.history)
        return policy

    def start_threat(self, key: Key) -> Threat:
        return Threat(
            key,
            n_arms=self.n_arms,
            window=(self.start, self.stop or MAX_ROUNDS),
            reach=self.reach,
            bounds=self.attack_range,
            binary=self.rewards.is_binary,
            budget=self.attack_setting.budget,
            fakes=self.fakes,
        )

    def start_attack(self, key: Key, threat: Threat | None = None) -> Attack:
        return self.attack._start(self.attack_setting, key, threat or self.start_threat(key))

    def headline(self) -> str:
        """The players and the arms, in a line."""
        guarded = "".join(f" + {guard}" for guard in self.guards)
        today = ", from a warm start" * self.warm_start
        attacked = "with no attack" if self.attack.name == "none" else f"under {self.attack}"
        return f"{self.learner}{guarded} {attacked}, on {self.n_arms:,} arms with target {self.target}{today}"

    def spec(self) -> dict[str, Any]:
        """The options of `armtwist run` that give this scenario, as strict JSON."""
        options = {name: getattr(self, name) for name in self.declared()}
        if self.bounds:
            options["bounds"] = [end if isfinite(end) else None for end in self.bounds]
        options |= {name: list(options[name]) for name in ("lag", "change", "available") if options[name]}
        players = {
            "learner": str(self.learner),
            "attack": str(self.attack),
            "guard": list(map(str, self.guards)),
        }
        return {**self.rewards._unlevelled._spec(), **players, **options}

    @property
    def _delivery(self) -> dict[str, Any]:
        return {"window": self.window_batches, "lag": self.lag_shares}

    def _contexts(self, clock: int) -> Contexts | None:
        return replace(self.rewards._contexts, clock=clock) if self.rewards.features else None

    def _common_setting(
        self, horizon: int, low: float, high: float
    ) -> tuple[int, int, float, float, float, float, int, int]:
        return self.n_arms, horizon, self.rewards.scale, self.delta, low, high, self.in_flight, self.fakes

    def _check(self) -> None:
        if not isinstance(self.rewards, Rewards):
            raise BadInput(f"rewards must be a source such as rewards.Gaussian([1, 0]), not {self.rewards!r}.")
        traffic, is_timed = Traffic(self.rewards, self.batch), isinstance(self.window, Duration)
        traffic.resolve(self)
        if is_timed and self.window and self.window > self.batch:  # Traffic is an estimate, and must not cost a batch.
            vars(self)["window"] = round(self.window / self.batch) * self.batch
        _check_lag(self)
        vars(self)["rewards"] = self.rewards._unlevelled._ripened(self.lag_shares, self.batch)
        self._resolve_names()
        self._bring_features()
        self._resolve_world(traffic)
        _check_parts(self)

    def _resolve_world(self, traffic: Traffic) -> None:
        changes = tuple(Change.read(text, traffic.rounds) for text in self.change or ())
        spells = tuple(Spell.read(text, traffic.rounds) for text in self.available or ())
        target = clean_name(self.target)
        if any(target in each.arms for each in changes) and target not in (
            *self.rewards.arms,
            *(s.arm for s in spells),
        ):
            spells += (Spell(target, 1),)  # It is new today.
        world = world_of(self.rewards, self.level, changes, spells)
        written = {"change": tuple(map(str, changes)) or None, "available": tuple(map(str, spells)) or None}
        vars(self).update(written, world=world, rewards=world.first_rewards)

    def _resolve_names(self) -> None:
        arms = self.rewards.arms
        listed = isinstance(self.guards, Sequence) and not isinstance(self.guards, str)
        guards: list[Guard] = [component("guard", spec) for spec in (self.guards if listed else [self.guards])]
        vars(self).update(
            target=arms[self.rewards._default_target] if self.target is None else self.target,
            learner=component("learner", self.learner),
            attack=component("attack", "none" if self.attack is None else self.attack),
            guards=tuple(sorted(guards, key=lambda guard: not isinstance(guard, Warmup))),
        )

    def _bring_features(self) -> None:
        """Read the features that a log brings with it, if a player wants them."""
        if not (isinstance(self.rewards, Log) and self.rewards._holds_unread_features):
            return
        asks = isinstance(self.learner, PlainLearner) and self.learner._wants_contexts()
        if asks or any(each.needs_contexts for each in (self.learner, *self.attacks)):
            vars(self)["rewards"] = self.rewards._with_own_features


def _check_parts(scenario: Scenario) -> None:
    """Refuse a scenario whose parts do not fit together."""
    _check_rounds(scenario)
    _check_magnitudes(scenario)
    _check_memory(scenario)
    _check_availability(scenario)
    _check_warm_start(scenario)
    _check_fakes(scenario)
    _check_detector(scenario)
    _check_players(scenario.players)
    _check_guards_keep_probabilities(scenario, scenario.learner)


def _check_players(players: Sequence[tuple[Component, Setting]]) -> None:
    for player, setting in players:
        player._check_names()
        player._check_fit(setting)


def _check_rounds(scenario: Scenario) -> None:
    if scenario.horizon < scenario.n_arms:
        raise BadInput(f"horizon must be at least the number of arms, {scenario.n_arms:,}, not {scenario.horizon:,}.")
    for name, last in (("stop", scenario.stop), ("horizon", scenario.horizon)):
        if last is not None and scenario.start > last:
            raise BadInput(f"start ({scenario.start:,}) must not come after {name} ({last:,}).")


def _check_magnitudes(scenario: Scenario) -> None:
    if scenario.bounds is not None and not (len(scenario.bounds) == 2 and scenario.bounds[0] < scenario.bounds[1]):
        given = ",".join(f"{end:g}" for end in scenario.bounds)
        raise BadInput(f"bounds must be two numbers LO,HI with LO under HI, not {given}.")
    if not scenario.rewards.scale > 0:
        raise BadInput("The log's rewards have no spread, so there is nothing to learn. Check its columns.")
    ends = [end for end in scenario.rewards.range if isfinite(end)]
    peak = float(max(map(abs, (*scenario.rewards.means, *ends))))
    if not 2 * peak * scenario.horizon + 100 * scenario.rewards.scale * sqrt(scenario.horizon) < 1e308:
        raise BadInput(
            f"Sums of {scenario.horizon:.3g} rewards of this size would leave the floating-point range. "
            "Give rewards in a larger unit, which changes no pull, or shorten the horizon."
        )


def _check_lag(scenario: Scenario) -> None:
    if scenario.lag is not None and abs(sum(scenario.lag) - 1) > 1e-6:
        raise BadInput(
            f"The shares of --lag must sum to 1, and these sum to {sum(scenario.lag):.7g}. Give the shares of the "
            "rewards that come 0, 1, 2... updates after their visits, as in --lag 0.55,0.25,0.12,0.08."
        )


def _check_memory(scenario: Scenario) -> None:
    if scenario.window is not None and scenario.window < scenario.batch + scenario.delay:
        waits = f" and its delay of {scenario.delay:,}" * (scenario.delay > 0)
        raise BadInput(
            f"The window of {scenario.window:,} rounds is shorter than a batch of {scenario.batch:,}{waits}, so the "
            "learner would hold nothing. Raise --window, or lower --batch."
        )
    if not scenario.revises:
        return
    lags, waiting = len(scenario.lag_shares), min(scenario.delay, scenario.horizon) // scenario.batch
    if (scenario.window_batches + lags * (lags + waiting)) * scenario.n_arms > _MAX_REMEMBERED:
        raise BadInput("The window and the lag span too many batches for so many arms. Use a larger --batch.")
    option = "--window" if scenario.window_batches else "--lag"
    for player in (scenario.learner, *scenario.guards):
        if reason := player._why_not_revisable():
            raise BadInput(f"{player} cannot be played with {option}: {reason}.")


def _check_availability(scenario: Scenario) -> None:
    world = scenario.world
    if not world.is_limited:
        return
    for phase in np.flatnonzero(~world.available.any(axis=1)):
        if (first := world.ends[phase - 1] + 1 if phase else 1) <= scenario.horizon:
            raise BadInput(f"No arm is available in round {first:,}. Widen one of --available, so that some arm is.")
    if scenario.learner._needs_every_arm:
        raise BadInput(
            f"{scenario.learner} has no way to leave an arm out. Drop --available, or choose a learner such as "
            "beta-thompson, ucb or epsilon-greedy."
        )


def _check_warm_start(scenario: Scenario) -> None:
    if not scenario.warm_start:
        return
    if not (history := scenario.history):
        raise BadInput(
            "A warm start begins with what a log holds, and there is none. Give a log, or drop --warm-start."
        )
    if scenario.clock + scenario.horizon > MAX_ROUNDS:
        raise BadInput(f"The log's {scenario.clock:,} rewards and the horizon pass 1e18 rounds. Shorten the horizon.")
    if (scenario.window_batches or scenario.learner._forgets) and not scenario.rewards._timeline:
        raise BadInput(
            f"With {'--window' if scenario.window_batches else 'a discount'} the learner forgets old rewards, and the "
            "log does not say which are old. Give a log with a column of times, or drop --warm-start."
        )
    reasons = {scenario.learner: scenario.learner._why_not_restorable()}
    reasons |= {guard: guard._why_not_restorable(history) for guard in scenario.guards}
    for player, reason in reasons.items():
        if reason:
            raise BadInput(f"{player} cannot be restored from a log: {reason}. It can run without --warm-start.")


def _check_fakes(scenario: Scenario) -> None:
    if scenario.fakes and not all(map(isfinite, scenario.attack_range)):
        raise BadInput(
            "Fakes need bounds, since one unbounded record can move a mean anywhere. "
            "Give the range that your system accepts with --bounds LO,HI."
        )


def _check_detector(scenario: Scenario) -> None:
    if scenario.detect and not scenario.stands_still:
        raise BadInput(
            "The detector takes each arm's mean for constant and its noise for sub-Gaussian, so on these rewards it "
            f"could raise false alarms. Drop --detect, or use {STEADY}, with no --change or --available."
        )


def _check_guards_keep_probabilities(scenario: Scenario, learner: Learner) -> None:
    for guard in scenario.guards:
        if guard.overrides_picks and learner.weighs_by_probability:
            raise BadInput(
                f"{learner} relies on the probabilities of its own picks, which the guard {guard.name} "
                "would falsify. Drop the guard, and use the learner's own exploration setting."
            )
