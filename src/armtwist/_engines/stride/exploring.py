"""Greedy play with a fixed rate of exploration, in which every arm goes on being pulled."""

from math import inf, sqrt
from typing import Any

import numpy as np

from ..._machine.compiled import Struct
from ..._machine.random import Stream, multinomial
from ..._rules import Threat
from .leadership import CERTAINTY
from .payout import Payout
from .questions import fixed_rate

#: With fewer explorations than this for each arm, it is quicker to play them one by one.
_FEWEST_EXPLORATIONS = 2


class Exploring(Struct):
    """While the leader's mean stays over a bar and all the others stay under it, the picks are a multinomial."""

    _kept = ("picks",)

    def __init__(self, learner: Any, payout: Payout, threat: Threat, random: Stream) -> None:
        self.share = fixed_rate(learner) / learner.n_arms
        self.seen = learner.seen
        self.tie_width = learner._tie_width
        self.payout = payout
        self.threat = threat
        self.random = random
        self.chances = np.zeros(learner.n_arms)
        self.picks = np.zeros(learner.n_arms, np.int64)

    def draw_picks(self, leader: int, t: int, last: int) -> bool:
        """For as many rounds from t to `last` as are safe. Return whether those were enough to be worth it."""
        fewest = _FEWEST_EXPLORATIONS / self.share
        rounds = self.safe_rounds(leader, t, last - t + 1, fewest)
        if rounds < fewest:
            return False
        self.chances[:] = self.share
        self.chances[leader] = 1 - self.share * (len(self.chances) - 1)
        multinomial(self.random, rounds, self.chances, self.picks)
        return True

    def safe_rounds(self, leader: int, t: int, rounds: int, fewest: float) -> int:
        seen, payout, second = self.seen, self.payout, -inf
        for arm in range(len(self.picks)):
            second = second if arm == leader else max(second, seen.mean[arm])
        gap = seen.mean[leader] - second - self.tie_width
        if seen.unseen_arms > 0 or not gap > 0:
            return 0
        hurdle, ceiling = seen.mean[leader] - gap / 4, second + gap * 0.7  # The leader's mean is the steadier.
        for arm in range(len(self.picks)):
            rounds = min(rounds, payout.foresee(arm, t) - t + 1)
            if payout.is_partial() or rounds < fewest:
                return 0
            if arm == leader:
                safe = float(payout.pulls_above(hurdle, (seen.mean[arm] - hurdle) * seen.count[arm]))
            else:
                pulls = payout.pulls_below(ceiling, (ceiling - seen.mean[arm]) * seen.count[arm])
                safe = max(pulls, (pulls - CERTAINTY - sqrt(2 * CERTAINTY * pulls)) / self.share)
            if payout.dearest_change() > 0:
                safe = min(safe, self.threat.budget_left() / payout.dearest_change())
            rounds = int(safe) if safe < rounds else rounds
        return rounds
