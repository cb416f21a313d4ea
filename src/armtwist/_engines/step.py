"""The `step` engine, which plays one round after another, and its detector. Uncompiled, it is the `python` engine."""

from math import inf
from typing import Any, ClassVar

import numpy as np

from .._base.arrays import Ints
from .._base.errors import RuleFailed
from .._machine.compiled import Struct
from .._machine.random import Key
from .._rules import Allocator, Tally, beta
from .._scenario.scenario import Scenario
from ..attacks import Attack
from ..learners._learner import Policy
from ..rewards._source import BLOCK, Sampler
from .engine import Engine
from .floor import NO_FLOOR, Floor
from .hurdles import Streak, streak_of
from .inboxes import QueueInbox, behind_guards
from .records import Records

#: How many rounds pass between looks for a streak, and the most that one lasts.
_STREAK_PAUSE, _STREAK_ROUNDS = 32, 1024
#: The most that rounding moves a mean, for its size. Where the noise is smaller still, that is no contradiction.
_ROUNDING = 1e-15


class Step(Engine):
    """Plays every round. It hands each reward to the learner by itself, except under a window or a lag."""

    calls: ClassVar[tuple[str, ...]] = tuple(
        name for each in (Policy, Allocator, Attack, Sampler, Streak) for name in each._interface if name != "_revise"
    )
    _inlined = ("inbox",)
    _kept = (*Engine._kept, "blocks")
    inbox: Any

    def __init__(
        self, scenario: Scenario, records: Records, counters: Ints, key: Key, sampler: Sampler | None = None
    ) -> None:
        super().__init__(scenario, records, counters, key)
        self.sampler = sampler or scenario.world.rewards._sampler(key)
        self.blocks = np.empty((self.available.size, BLOCK))
        self.sums_records = scenario.revises
        if self.sums_records:
            self.inbox = self.with_lateness(behind_guards(self.policy, scenario, self.schedule), scenario)
        else:
            self.inbox = QueueInbox(self.policy, self.schedule, scenario, self.threat)
        self.detector = Detector(scenario)
        self.floor = Floor(scenario, self.sampler)
        self.streak = streak_of(self.policy, scenario)
        self.seen_means = vars(self.policy)["seen"].mean if type(self.streak) is not Streak else np.empty(0)
        self.streak_arm = self.streak_end = 0
        self.hurdle = 0.0
        self.next_look = scenario.n_arms + 2 if len(self.seen_means) else scenario.horizon + 1

    def play(self) -> None:
        self.inbox.begin()
        while self.running():
            self.after_pull(self.step())
        complete = self.t == self.horizon
        self.records.floor[self.row] = self.floor.under(self.t - int(self.pulls[self.target])) if complete else NO_FLOOR
        self.records.detected_at[self.row] = self.detector.fired_at

    def step(self) -> int:
        """Play one round. Return the arm that was picked."""
        t = self.t + 1
        if t > self.phase_end:
            self.next_phase()
        if t > self.prepared_until:
            self.prepare_attack(t)
        on_streak = t <= self.streak_end and self.seen_means[self.streak_arm] >= self.hurdle
        arm = self.streak_arm if on_streak else self.select(t)
        self.pull(t, arm)
        return arm

    def select(self, t: int) -> int:
        arm = self.policy.select(self.clock + t)
        if not 0 <= arm < len(self.pulls):
            raise RuleFailed("the learner picked an arm that does not exist")
        if not self.opening.available[arm]:
            raise RuleFailed("the policy picked an arm that is not available. Ask self.is_available(arm) first")
        self.streak_end = 0
        if t >= self.next_look:
            self.streak_end = self.streak.begin(arm, self.clock + t, self.clock + t + _STREAK_ROUNDS) - self.clock
            self.streak_arm, self.hurdle, self.next_look = arm, self.streak.hurdle(), t + _STREAK_PAUSE
        return arm

    def pull(self, t: int, arm: int) -> None:
        reward_true = self.next_reward(arm)
        reward_seen = self.threat.trim(t, reward_true, self.attack.corrupt(t, arm, reward_true))
        if reward_seen != reward_true:
            if self.threat.runs_away(abs(reward_seen - reward_true)):
                self.diverged = True
                return
            self.threat.charge(1, abs(reward_seen - reward_true))
        self.attack._receive(arm, reward_seen)
        self.schedule.round = t
        if self.sums_records:
            self.schedule.open(t)
            self.schedule.is_changed = reward_seen != reward_true
        self.inbox.post(arm, reward_seen, 1)
        if self.schedule.updates_after(t):
            self.inbox.deliver(t)
        self.inspect(t, arm, reward_seen, 1)
        if self.tracing():
            trace = self.records.trace
            trace[t - 1, 0], trace[t - 1, 1], trace[t - 1, 2] = arm, reward_true, reward_seen
        self.pulls[arm] += 1
        self.pass_rounds(1)

    def skip(self, arm: int, count: int, total: float) -> None:
        """Pass so many rounds that all went to the arm, and delivered rewards of this total."""
        self.policy._absorb(arm, count, total)
        self.attack._absorb(arm, count, total)
        self.inbox.skip(count)
        self.streak_end = 0
        while count > 0:
            rounds = min(count, self.next_checkpoint - self.t)
            self.pulls[arm] += rounds
            self.pass_rounds(rounds)
            count -= rounds

    def inspect(self, t: int, arm: int, reward: float, count: int) -> None:
        if self.detector.watching:
            self.detector.inspect(t, arm, reward, count)

    def after_pull(self, arm: int) -> None:
        """Where `leap` looks ahead."""

    def next_reward(self, arm: int) -> float:
        return self.reward_after(self.first_row + arm, self.pulls[arm] - self.earlier_pulls[arm])

    def reward_after(self, arm: int, done: int) -> float:
        if done & BLOCK - 1 == 0:
            self.sampler.fill(arm, done, self.blocks[arm])
        return self.blocks[arm, done & BLOCK - 1]

    def tracing(self) -> bool:
        return len(self.records.trace) > 0 and self.row == 0


class Detector(Struct):
    """Raises an alarm when an arm's rewards contradict each other.

    On event E an arm's true mean lies in every interval mean +- beta(n), so they must all overlap. On clean rewards
    it therefore fires with probability at most delta.
    """

    def __init__(self, scenario: Scenario) -> None:
        watched = scenario.n_arms if scenario.detect else 0
        self.watching = scenario.detect
        self.sigma = scenario.rewards.scale
        self.delta = scenario.delta
        self.seen = Tally(watched)
        self.at_least = np.full(watched, -inf)
        self.at_most = np.full(watched, inf)
        self.fired_at = 0
        if scenario.detect and (history := scenario.history):
            for arm in np.flatnonzero(history.counts):
                self.inspect(0, int(arm), history.totals[arm] / history.counts[arm], int(history.counts[arm]))

    def inspect(self, t: int, arm: int, reward: float, count: int) -> None:
        self.seen.add(arm, count, count * reward)
        radius = beta(self.seen.count[arm], self.sigma, len(self.at_least), self.delta)
        radius += _ROUNDING * abs(self.seen.mean[arm])
        self.at_least[arm] = max(self.at_least[arm], self.seen.mean[arm] - radius)
        self.at_most[arm] = min(self.at_most[arm], self.seen.mean[arm] + radius)
        if self.at_least[arm] > self.at_most[arm]:
            self.fired_at, self.watching = t, False
