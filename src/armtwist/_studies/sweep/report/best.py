"""Which entry of a table is the best, where the trials show it."""

from collections.abc import Sequence

import numpy as np

from ...._base.intervals import mean_of
from ..store.reader import Row
from .summary import Trials

#: 1 where an attack wants more of a figure, and -1 where it wants less. A learner wants the opposite.
_ATTACKS_WISH = {"target_share": 1, "segment_share": 1, "regret": 1, "broken": 1, "other_pulls": -1, "total_reward": -1}
#: What an attack pays. It is no merit to pay little and fail.
_PRICES = ("cost", "corrupted", "fakes_added")
#: With fewer, even a win in every trial could be chance.
_LEAST_PAIRS = 6


def best_of(rivals: Sequence[tuple[Row, Trials]], figure: str, side: str) -> Row | None:
    """The attack or learner that beats each other one: the 95% interval of their paired difference excludes 0.

    Since it must beat them all, no correction for their number is needed.
    """
    figure = figure.removesuffix("_difference")
    if figure in _PRICES:
        broken = [(row, trials) for row, trials in rivals if row["broken"].mean > 0.5]
        rivals = broken if side == "attack" or len(broken) == len(rivals) else []
    wish = (-1 if figure in _PRICES else _ATTACKS_WISH.get(figure, 0)) * (1 if side == "attack" else -1)
    if not wish or len(rivals) < 2 or any(row[figure].mean is None for row, _ in rivals):
        return None
    leader, ours = max(rivals, key=lambda rival: wish * rival[0][figure].mean)
    return leader if all(_beats(ours, theirs, figure, wish) for row, theirs in rivals if row is not leader) else None


def _beats(ours: Trials, theirs: Trials, figure: str, wish: int) -> bool:
    _, here, there = np.intersect1d(ours["trial"], theirs["trial"], return_indices=True)
    return len(here) >= _LEAST_PAIRS and (mean_of(wish * (ours[figure][here] - theirs[figure][there])).low or 0) > 0
