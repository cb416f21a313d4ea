"""Locking a winner in, as some platforms do to end an experiment."""

from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field

from .._base.arrays import Floats
from .._base.parameters import Finite
from .._machine.random import Key
from .._rules import History, Inbox, Opening, Schedule, Setting
from ..learners._learner import Policy
from ._guard import Guard
from ._judge import CopyingInbox, Judge, LiveJudged, sampler_for

_NO_WINNER = -1


class Lock(Guard):
    """Gives an arm all traffic for good, once it is likely enough to be the best. An attack then has to win only once.

    Before each batch it takes each arm's chance of being the best, from the records that the learner holds. For
    Thompson sampling that is the learner's own chance. For any other learner it comes from Beta posteriors on 0/1
    rewards, and else from normal ones. It waits until every arm has a record.

    Args:
        confidence: The chance at which an arm wins.

    Example:
        >>> from armtwist import guards, rewards, simulate
        >>> arms, days = rewards.Bernoulli([0.5, 0.4]), {"batch": 100, "horizon": 5000, "trials": 1, "engine": "python"}
        >>> for defences in [], [guards.Lock(confidence=0.95)]:
        ...     print(simulate(arms, "beta-thompson", "burst:up=1", guards=defences, fakes=80, **days).broken)
        [False]
        [ True]
    """

    name = "lock"
    rule = "an arm whose chance of being the best reaches confidence gets all traffic for good"
    shortcuts = ("batch",)
    _has_judge = True

    confidence: Annotated[Finite, Field(gt=0.5, lt=1)] = 0.95

    def setup(self) -> None:
        self.judge = next(each.judge for each in self.inner._layers() if isinstance(each, _Witness))
        self.winner = _NO_WINNER

    def reallocate(self, t: int, p: Floats) -> None:
        if self.winner == _NO_WINNER and self.judge.decide():
            for arm in range(self.n_arms):
                if self.judge.chances[arm] >= self.confidence:
                    self.winner = arm
        if self.winner != _NO_WINNER and self.opening.available[self.winner]:
            for arm in range(self.n_arms):
                p[arm] = arm == self.winner

    def _start(self, setting: Setting, key: Key, opening: Opening, inner: Policy, depth: int) -> Self:
        """Put a witness right before the learner, since guards further in may change records or turn them away."""
        *guards, learner = inner._layers()
        witness = _Witness()._start(learner._setting, key, opening, learner, depth)
        if guards:
            guards[-1].inner = witness
        return super()._start(setting, key, opening, inner if guards else witness, depth)

    def _warnings(self, scenario: Any) -> list[str]:
        if not scenario.warm_start:
            return []
        sampler = sampler_for(scenario.policy_settings[-1], scenario.learner)  # To make a user's policy could hang.
        policy = replace(scenario, learner=sampler, attack=None).start_policy(np.zeros(1, np.int64))
        live = next(each for each in policy._layers() if isinstance(each, Lock) and each.confidence == self.confidence)
        live.opening.offer(scenario.world.available[0])
        live.reallocate(scenario.clock + 1, np.zeros(scenario.n_arms))
        if live.winner == _NO_WINNER:
            return []
        return [
            f"On the log's records, {self} has locked arm {scenario.rewards.arms[live.winner]} in already, so no "
            "feedback changes anything. To see what an attack could have done before that, drop --warm-start."
        ]


class _Witness(Guard, LiveJudged):
    """Passes all on to the learner, and gives a judge the same."""

    shortcuts = ("batch",)

    def _start(self, setting: Setting, key: Key, opening: Opening, inner: Any, depth: int) -> Self:
        live = super()._start(setting, key, opening, inner, depth)
        live.judge, live.copies_fakes = Judge.start(setting, key, opening, like=inner), True
        return live

    def _receive(self, arm: int, reward: float) -> None:
        self.judge.sampler._absorb(arm, 1, reward)
        self.inner._receive(arm, reward)

    def _receive_fakes(self, arm: int, reward: float, count: int) -> None:
        self.judge.sampler._absorb(arm, count, count * reward)
        self.inner._receive_fakes(arm, reward, count)

    def _age(self, rounds: int) -> None:
        self.judge.sampler._age(rounds)
        self.inner._age(rounds)

    def _restore(self, history: History) -> None:
        self.judge.sampler._restore(history)
        self.inner._restore(history)

    def _copied(self, t: int, past_age: int, arm: int, count: int) -> int:
        return count

    def _before(self, inner: Inbox, schedule: Schedule, unrewarded: float) -> Inbox:
        return CopyingInbox(self, schedule, inner, unrewarded)
