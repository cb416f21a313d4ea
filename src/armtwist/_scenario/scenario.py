"""One fully checked experiment: the arms, the players, the threat limits and the length."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from math import isfinite
from typing import Any, Self

from .._base.errors import BadInput
from .._base.parameters import MAX_ROUNDS, Duration
from .._logs.log import clean_name
from .._machine.random import Key
from .._rules import Opening, Threat
from ..attacks._attack import Attack
from ..guards import Guard, Warmup
from ..learners._learner import Policy
from ..rewards import Log, Rewards
from .catalogue import component
from .checks import check_fakes, check_guards_keep_probabilities, check_lag, check_parts, check_players
from .durations import Traffic
from .parts import Parts
from .plain import PlainLearner
from .world import Change, Spell, world_of

_LIMITS = {"budget", "fakes", "reach", "trials"}


class Scenario(Parts):
    """One experiment, with the parameters of `simulate`. Once it is made, its specs are components."""

    name = "a scenario"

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
        check_fakes(other)
        check_players(other.players[0 if other.fakes != self.fakes else -len(other.attacks) :])
        return other

    def start_policy(self, key: Key, single_rewards: bool = True) -> Policy:
        """The learner inside its guards, ready for round 1."""
        opening = Opening(self.n_arms, self.target_arm if self.first == "target" else None, key)
        setting = self.policy_settings[-1]
        policy = self.learner._start(
            setting if single_rewards else replace(setting, single_rewards=False), key, opening
        )
        check_guards_keep_probabilities(self, policy)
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

    def _check(self) -> None:
        if not isinstance(self.rewards, Rewards):
            raise BadInput(f"rewards must be a source such as rewards.Gaussian([1, 0]), not {self.rewards!r}.")
        traffic, is_timed = Traffic(self.rewards, self.batch), isinstance(self.window, Duration)
        traffic.resolve(self)
        if is_timed and self.window and self.window > self.batch:  # Traffic is an estimate, and must not cost a batch.
            vars(self)["window"] = round(self.window / self.batch) * self.batch
        check_lag(self)
        vars(self)["rewards"] = self.rewards._unlevelled._ripened(self.lag_shares, self.batch)
        self._resolve_names()
        self._bring_features()
        self._resolve_world(traffic)
        check_parts(self)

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
