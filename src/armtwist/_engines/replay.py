"""Shows a built-in learner the records of another policy's run, and counts what it would have picked."""

from typing import ClassVar

from .._base.arrays import Floats, Ints
from .._machine.compiled import Struct
from ..learners._learner import Learner, Policy


class Replay(Struct):
    """`ends` holds each batch's last round. A batch's picks are added to its row of `picks`."""

    calls: ClassVar[tuple[str, ...]] = ("select", "_receive")

    def __init__(self, learner: Learner, arms: Ints, rewards: Floats, ends: Ints, picks: Ints) -> None:
        self.policy: Policy = learner
        self.arms = arms
        self.rewards = rewards
        self.ends = ends
        self.picks = picks

    def play(self) -> None:
        done = 0
        for batch, end in enumerate(self.ends):
            for t in range(done + 1, end + 1):
                self.picks[batch, self.policy.select(t)] += 1
            for i in range(done, end):
                self.policy._receive(self.arms[i], self.rewards[i])
            done = end
