"""Shows a built-in learner the records of another policy's run, and counts what it would have picked."""

from typing import ClassVar

from .._base.arrays import Floats, Ints
from .._machine.compiled import Struct
from ..learners._learner import Learner, Policy


class Replay(Struct):
    """`arms` and `rewards` have a row for each batch. Each batch's picks are added to that row of `picks`."""

    calls: ClassVar[tuple[str, ...]] = ("select", "_receive", "_age")

    def __init__(self, learner: Learner, arms: Ints, rewards: Floats, picks: Ints) -> None:
        self.policy: Policy = learner
        self.forgets = learner._forgets
        self.arms = arms
        self.rewards = rewards
        self.picks = picks

    def play(self) -> None:
        batches, size = self.arms.shape
        for batch in range(batches):
            for i in range(size):
                self.picks[batch, self.policy.select(batch * size + i + 1)] += 1
            if self.forgets:
                self.policy._age(size)
            for i in range(size):
                self.policy._receive(self.arms[batch, i], self.rewards[batch, i])
