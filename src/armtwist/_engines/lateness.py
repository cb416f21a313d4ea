"""Delivery under a window or a lag: it draws how late each reward comes, and keeps the attack's count in step."""

from typing import Any, ClassVar

import numpy as np

from .._base.arrays import Floats, Ints, frozen
from .._machine.random import Key, Purpose, Stream, binomial, multinomial
from .._rules import Inbox, Memory, Schedule
from .._scenario.scenario import Scenario


class LateInbox(Inbox):
    """Gives each record its lateness and passes it on. What the attack adds or changes is never late.

    The attack's `seen` is kept at what the learner will hold after the coming update. So it loses a batch, and gains
    the late rewards, one update ahead of the learner.
    """

    #: What an engine must compile besides, where it has this inbox.
    calls: ClassVar[tuple[str, ...]] = (*Inbox._interface, "_revise")
    _inlined = ()
    _kept = ("split",)

    def __init__(self, attack: Any, schedule: Schedule, inner: Inbox, scenario: Scenario, key: Key) -> None:
        super().__init__(attack, schedule)
        self.inner = inner
        self.foreseen = _Foreseen(attack, scenario.n_arms, schedule, scenario.window_batches, scenario.history)
        self.shares = frozen(scenario.lag_shares)
        self.split = np.zeros(len(self.shares), np.int64)
        self.unrewarded = scenario.rewards._unrewarded
        self.random = Stream(key, Purpose.LAG)
        self.waiting, self.chances, self.sizes = awaited_rewards(scenario)

    def begin(self) -> None:
        """Send off the rewards that the log's last visits still wait for."""
        for age in range(len(self.waiting)):
            self.schedule.past_age = age
            for arm in range(len(self.sizes)):
                count = binomial(self.random, self.waiting[age, arm], self.chances[age, arm])
                self.post_late(arm, self.unrewarded + self.sizes[arm], count, age + 1)
        self.schedule.past_age = -1
        self.foreseen.advance()

    def post(self, arm: int, reward: float, count: int) -> None:
        self.foreseen.hold(arm, count, count * reward, 0)
        if self.schedule.is_changed or reward == self.unrewarded or len(self.shares) == 1:
            self.inner.post(arm, reward, count)
        else:
            self.post_late(arm, reward, count, 0)

    def post_late(self, arm: int, reward: float, count: int, earliest: int) -> None:
        """Share these rewards out among the latenesses from the earliest on."""
        multinomial(self.random, count, self.shares[earliest:], self.split[earliest:])
        for lateness in range(earliest, len(self.split)):
            if self.split[lateness] > 0:
                self.schedule.lateness = lateness
                self.inner.post(arm, reward, self.split[lateness])
                if lateness > 0:
                    self.foresee(arm, self.split[lateness] * (reward - self.unrewarded), lateness)
        self.schedule.lateness = 0

    def foresee(self, arm: int, gain: float, lateness: int) -> None:
        self.foreseen.expect(arm, gain, max(self.schedule.past_age, 0), lateness)
        if self.schedule.past_age < 0:  # The attack has counted these rewards already.
            self.rule._revise(arm, 0, -gain, 0)
            self.foreseen.hold(arm, 0, -gain, 0)

    def post_fakes(self, arm: int, reward: float, count: int) -> None:
        self.schedule.open(self.schedule.round)
        self.foreseen.hold(arm, count, count * reward, 0)
        self.inner.post_fakes(arm, reward, count)

    def deliver(self, t: int) -> None:
        self.inner.deliver(t)
        self.foreseen.advance()


class _Foreseen(Memory):
    """Calls the attack through a pointer, so that it compiles once for all attacks."""

    _inlined = ()


def awaited_rewards(scenario: Scenario) -> tuple[Ints, Floats, Floats]:
    """By the age of a log's batch and by arm: its unrewarded visits, and the chance that one has a reward to come.

    Last comes each arm's size of such a reward. That is exact for 0/1 rewards. Amounts get the one size, and the
    chance of it, that have their mean and variance.
    """
    shares, history, rewards = np.array(scenario.lag_shares), scenario.history, scenario.rewards._unlevelled
    if len(shares) == 1 or not (history and history.batches):
        return frozen(np.zeros((0, 0)), np.int64), frozen(np.zeros((0, 0))), frozen(np.zeros(0))
    counts, totals = (each[::-1][: len(shares) - 1] for each in history.batches)
    means = np.pad(np.array(rewards.means) - rewards._unrewarded, (0, scenario.n_arms - len(rewards.means)))
    squares = np.abs(means) if rewards.is_binary else means**2 + history.variances
    sizes = np.divide(squares, means, out=np.ones_like(means), where=means != 0)
    rates, arrived = means / sizes, np.cumsum(shares)[: len(counts), None]
    waiting = np.clip(np.rint(counts - (totals - counts * rewards._unrewarded) / sizes), 0, counts)
    chances = rates * np.maximum(1 - arrived, 0) / np.maximum(1 - rates * arrived, 1e-300)
    return frozen(waiting, np.int64), frozen(np.minimum(chances, 1)), frozen(sizes)
