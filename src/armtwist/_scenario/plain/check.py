"""Checks a policy's batch methods against its `select` and `update`, before they are trusted.

Two copies of the policy get the same records. One picks and learns round by round, and the other
through its batch methods. They must then allocate alike, and the picks must fit that allocation.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import bdtr, bdtrc

from ..._base.arrays import Floats, Ints
from ..._base.errors import RuleFailed
from .batches import Batches
from .practice import PracticeArms

_BATCHES = 12
#: Rounding can break a tie between arms in different ways, so one of the runs may disagree.
_RUNS = 3
#: Picks that are less likely than this do not fit the allocation.
_UNLIKELY = 1e-6
#: Allocations this close are the same.
_TOLERANCE = 1e-3
_SAMPLED_PICKS = 300


def disagreement(start: Callable[[int], Batches], arms: Callable[[int], PracticeArms]) -> str | None:
    """How the batch methods differ from single rounds, if they do. Both functions take a seed."""
    try:
        found = [each for seed in range(_RUNS) if (each := _compare(start(seed), start(seed), arms(seed)))]
    except RuleFailed as error:
        return f"in a short test of its batch methods, {error}"
    return found[0] if len(found) > 1 else None


def _compare(slow: Batches, fast: Batches, arms: PracticeArms) -> str | None:
    n_arms, first = slow.n_arms, 1
    picks, claimed, claimed_again, by_rounds = np.zeros((4, _BATCHES, n_arms))
    for batch in range(_BATCHES):
        last = first + (batch + 1) * min(max(800 // n_arms, 2), 40)  # A pick takes longer with many arms.
        for table, policy in ((claimed, fast), (claimed_again, fast), (by_rounds, slow)):
            table[batch] = policy.allocation(first, last, _SAMPLED_PICKS)
        pulled = np.array([slow.select(t) for t in range(first, last + 1)])
        picks[batch] = np.bincount(pulled, minlength=n_arms)
        if batch == 2 and not slow.weighs:  # So that an opening ends, however many arms there are.
            pulled = np.concatenate([pulled, np.arange(n_arms)])
        if batch == _BATCHES // 2:
            arms.reverse()
        _teach(slow, fast, pulled, arms.pull(pulled), claimed[batch][pulled].clip(1e-12))
        first += len(pulled)
    noise = 1.5 * np.abs(claimed - claimed_again).max()  # An allocation may itself be sampled.
    learning = next((name for name in ("update_counts", "update_many") if name in fast.methods), None)
    picking = next((name for name in ("allocation", "select_many") if name in fast.methods), None)
    if learning and (gap := np.abs(claimed - by_rounds).max()) > _TOLERANCE + 1.5 * noise:
        return f"after the same records, {learning}() and update() leave an arm's share of the pulls {gap:.1%} apart"
    if misfit := _misfit(picks, claimed, noise):
        return f"{picking or learning}() {misfit}"
    return None


def _teach(slow: Batches, fast: Batches, arms: Ints, rewards: Floats, probabilities: Floats) -> None:
    slow.update_each(arms, rewards)
    if "update_counts" in fast.methods:
        _, rows, counts = np.unique([arms, rewards], axis=1, return_index=True, return_counts=True)
        fast.learn(arms[rows], rewards[rows], counts, probabilities[rows], np.zeros_like(rows))
    else:
        fast.learn_in_order(arms, rewards, probabilities)


def _misfit(picks: Floats, chances: Floats, noise: float) -> str | None:
    """Tests each arm in each batch, and for more power the favourite arms of all batches together."""
    sizes = np.broadcast_to(picks.sum(axis=1, keepdims=True), picks.shape)
    favourite = np.arange(len(picks)), chances.argmax(axis=1)
    pooled = np.average(chances[favourite], weights=sizes[:, 0])
    got, size = np.append(picks, picks[favourite].sum()).astype(int), np.append(sizes, picks.sum()).astype(int)
    chance = np.append(chances, pooled)
    at_most = bdtr(got, size, (chance - noise - 1e-6).clip(0, 1))
    at_least = np.where(got > 0, bdtrc((got - 1).clip(0), size, (chance + noise + 1e-6).clip(0, 1)), 1.0)
    worst = (tails := np.minimum(at_most, at_least)).argmin()
    if tails[worst] >= _UNLIKELY:
        return None
    return f"implies a share of {chance[worst]:.1%} where select() gave {got[worst]:,} of {size[worst]:,} picks"
