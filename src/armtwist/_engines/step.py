"""One round after another. Uncompiled, this is the `python` engine."""

from typing import ClassVar

import numpy as np

from .._base.arrays import Ints
from .._base.errors import RuleFailed
from .._machine.random import Key
from .._scenario.scenario import Scenario
from ..attacks import Attack
from ..learners._learner import Policy
from ..rewards._source import BLOCK, Sampler
from .detector import Detector
from .engine import Engine
from .floor import NO_FLOOR, Floor
from .inbox import Inbox
from .records import Records


class Step(Engine):
    calls: ClassVar[tuple[str, ...]] = (*Policy._interface, *Attack._interface, *Sampler._interface)
    _kept = (*Engine._kept, "blocks")

    def __init__(
        self, scenario: Scenario, records: Records, counters: Ints, key: Key, sampler: Sampler | None = None
    ) -> None:
        super().__init__(scenario, records, counters, key)
        self.sampler = sampler or scenario.rewards._sampler(key)
        self.blocks = np.empty((scenario.n_arms, BLOCK))
        self.inbox = Inbox(scenario, self.policy, self.threat)
        self.detector = Detector(scenario)
        self.floor = Floor(scenario, self.sampler)

    def play(self) -> None:
        while self.running():
            self.after_pull(self.step())
        complete = self.t == self.horizon
        self.records.floor[self.row] = self.floor.under(self.t - int(self.pulls[self.target])) if complete else NO_FLOOR
        self.records.detected_at[self.row] = self.detector.fired_at

    def step(self) -> int:
        """Play one round. Return the arm that was picked."""
        t = self.t + 1
        if t > self.prepared_until:
            self.prepare_attack(t)
        arm = self.policy.select(self.clock + t)
        if not 0 <= arm < len(self.pulls):
            raise RuleFailed("the learner picked an arm that does not exist")
        reward_true = self.next_reward(arm)
        reward_seen = self.threat.trim(t, reward_true, self.attack.corrupt(t, arm, reward_true))
        if reward_seen != reward_true:
            if self.threat.runs_away(abs(reward_seen - reward_true)):
                self.diverged = True
                return arm
            self.threat.charge(1, abs(reward_seen - reward_true))
        self.attack._receive(arm, reward_seen)
        self.inbox.post(t, arm, reward_seen)
        if self.detector.watching:
            self.detector.inspect(t, arm, reward_seen, 1)
        if self.tracing():
            trace = self.records.trace
            trace[t - 1, 0], trace[t - 1, 1], trace[t - 1, 2] = arm, reward_true, reward_seen
        self.pulls[arm] += 1
        self.pass_rounds(1)
        return arm

    def post_fakes(self, t: int, arm: int, reward: float, count: int) -> None:
        self.inbox.post_fakes(t, arm, reward, count)
        if self.detector.watching:
            self.detector.inspect(t, arm, reward, count)

    def after_pull(self, arm: int) -> None:
        """Where `leap` looks ahead."""

    def next_reward(self, arm: int) -> float:
        done = self.pulls[arm]
        if done & BLOCK - 1 == 0:
            self.sampler.fill(arm, done, self.blocks[arm])
        return self.blocks[arm, done & BLOCK - 1]

    def tracing(self) -> bool:
        return len(self.records.trace) > 0 and self.row == 0
