"""A plain Python learner, asked and taught a batch at a time through whichever batch methods it has."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._base.arrays import Floats, Ints
from ..._base.errors import RuleFailed
from .factory import Factory

#: How many picks stand for a batch's, where the allocation cannot be asked for.
SAMPLED_PICKS = 1000
#: The most records that are spelled out at once, which bounds the memory.
_MAX_ROWS = 10**6
_METHODS = ("allocation", "select_many", "update_counts", "update_many")


class Batches:
    """What a missing method would do is done with `select` and `update`."""

    def __init__(self, factory: Factory, made: Any, n_arms: int, seed: int) -> None:
        self.factory = factory
        self.made = made
        self.n_arms = n_arms
        self.random = np.random.default_rng([seed, 1])  # Apart from a policy's generator with the same seed.
        self.methods = {name for name in _METHODS if callable(getattr(made, name, None))}
        self.weighs = bool(getattr(made, "weighs_by_probability", False))

    @property
    def takes_probabilities(self) -> bool:
        """Whether it can say how likely a pick is, and be told that with a record."""
        return "allocation" in self.methods and not self.methods.isdisjoint(("update_counts", "update_many"))

    def select(self, t: int) -> int:
        return self.factory.pick(self.made, self.n_arms, t)

    def allocation(self, first: int, last: int, picks: int = SAMPLED_PICKS) -> Floats:
        """Each arm's share of rounds `first` to `last`: as the policy gives it, or among so many picks."""
        if "allocation" in self.methods:
            return self._asked(first)
        if "select_many" in self.methods and first < last:
            arms = self._picked_at_once(first, picks)
        else:
            rounds = np.sort(self.random.integers(first, last + 1, picks)).tolist() if first < last else [first]
            arms = np.array([self.select(t) for t in rounds])
        return np.bincount(arms, minlength=self.n_arms) / len(arms)

    def learn(self, arms: Ints, rewards: Floats, counts: Ints, probabilities: Floats, rounds: Ints) -> None:
        """Take `counts[i]` records like the i-th. Those that share a round have no order among them."""
        if self.weighs:  # Only a fake can have had no chance. It counts as one record.
            probabilities = np.where(probabilities > 0, probabilities, 1.0)
        if "update_counts" in self.methods:
            self._call("update_counts", arms, rewards, counts, *([probabilities] if self.weighs else []))
            return
        for t in np.unique(rounds):
            for rows in self._shuffled(counts * (rounds == t)):
                self.learn_in_order(arms[rows], rewards[rows], probabilities[rows])

    def revise(self, arm: int, count: int, total: float) -> None:
        self._call("revise", int(arm), int(count), float(total))

    def learn_in_order(self, arms: Ints, rewards: Floats, probabilities: Floats) -> None:
        if "update_many" in self.methods:
            self._call("update_many", arms, rewards, *([probabilities] if self.weighs else []))
        else:
            self.update_each(arms, rewards)

    def update_each(self, arms: Ints, rewards: Floats) -> None:
        for arm, reward in zip(arms.tolist(), rewards.tolist(), strict=True):
            self._call("update", arm, reward)

    def _call(self, name: str, *arguments: Any) -> Any:
        return self.factory.call(getattr(self.made, name), name, *arguments)

    def _asked(self, t: int) -> Floats:
        given = self._call("allocation", t)
        try:
            chances = np.asarray(given, float)
            listed = chances.tolist()
            if chances.shape == (self.n_arms,) and min(listed) > -1e-9 and abs((total := sum(listed)) - 1) < 1e-3:
                return np.maximum(chances / total, 0.0)  # Rounding may leave a chance just under 0.
        except (TypeError, ValueError):
            pass
        raise self._misreturned("allocation", given, f"a probability for each of {self.n_arms:,} arms, with a sum of 1")

    def _picked_at_once(self, t: int, count: int) -> Ints:
        given = self._call("select_many", t, count)
        arms = self.factory.call(np.asarray, "select_many", given)
        if arms.shape == (count,) and arms.dtype.kind in "iu" and 0 <= arms.min() <= arms.max() < self.n_arms:
            return np.asarray(arms, np.int64)
        raise self._misreturned("select_many", given, f"{count:,} arms, each from 0 to {self.n_arms - 1}")

    def _misreturned(self, name: str, given: Any, wanted: str) -> RuleFailed:
        return RuleFailed(f"{name}() of {self.factory.label} returned {given!r:.80}, but it must return {wanted}")

    def _shuffled(self, counts: Ints) -> Iterator[Ints]:
        """Each row's index as often as its count says, in random order, a part at a time."""
        for parts_left in range(-(-int(counts.sum()) // _MAX_ROWS), 0, -1):
            part = self.random.binomial(counts, 1 / parts_left)
            counts = counts - part
            yield self.random.permutation(np.repeat(np.arange(len(counts)), part))
