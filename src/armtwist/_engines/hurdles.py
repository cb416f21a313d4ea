"""Finds a hurdle: a mean above which the leading arm is sure to stay in the lead for some rounds.

`step` and `stride` ask how long a streak can be, and `leap` asks what hurdle a given span needs.
"""

from math import inf
from typing import Any

from .._base.parameters import MAX_ROUNDS
from .._machine.compiled import Struct, is_ours
from .._scenario.scenario import Scenario
from ..learners._learner import Leader

#: The share of its lead that an arm may lose. The rest covers rounding, and an index that is steeper than the mean.
_USABLE = 0.95


class Streak(Struct):
    """Rounds in which one arm is sure to be picked while its mean stays at a hurdle or above. These find none."""

    _interface = ("begin", "hurdle")

    def begin(self, arm: int, first: int, last: int) -> int:
        """The last round of a streak that starts with round `first`, and ends by round `last`."""
        return first - 1

    def hurdle(self) -> float:
        return inf


class IndexStreak(Streak):
    """For an index that rises with the arm's mean and with the round, and falls with the arm's count."""

    _inlined = ("learner",)

    def __init__(self, learner: Any) -> None:
        self.learner = learner
        self.mean_per_index = learner._setting.high - learner._setting.low if learner.needs_range else 1.0
        self.least_mean = inf

    def hurdle(self) -> float:
        return self.least_mean

    def begin(self, arm: int, first: int, last: int) -> int:
        learner = self.learner
        if first <= learner._opening_rounds or learner.seen.unseen_arms > 0:
            return first - 1
        mean = learner.seen.mean[arm]
        lead = self.least_index(arm, mean, first, first) - self.best_rival(arm, first)
        if not lead > 0:
            return first - 1
        while True:  # Time favours the rivals. End the streak while a fair part of the lead is left.
            rival = self.best_rival(arm, last)
            left = self.least_index(arm, mean, first, last) - rival
            if left >= lead / 8 or last == first:
                break
            last = first + int((last - first) * (0.8 * lead / (lead - left) if left > -inf else 0.5))
        fall = _USABLE * left * self.mean_per_index
        while 0 < fall < inf and not self.least_index(arm, mean - fall, first, last) > rival:
            fall /= 2
        self.least_mean = mean - fall
        return last if 0 <= fall < inf else first - 1

    def best_rival(self, arm: int, t: int) -> float:
        best = -inf
        for other in range(self.learner.n_arms):
            if other != arm:
                best = max(best, self.learner.index(other, t))
        return best

    def least_index(self, arm: int, mean: float, first: int, last: int) -> float:
        """What the arm's index cannot fall under in these rounds with such a mean, less the width of a tie."""
        learner, seen = self.learner, self.learner.seen
        true_mean, true_count = seen.mean[arm], seen.count[arm]
        seen.mean[arm], seen.count[arm] = mean, true_count + (last - first)
        index = learner.index(arm, first)
        seen.mean[arm], seen.count[arm] = true_mean, true_count
        return index - learner._tie_width


def streak_of(policy: Any, scenario: Scenario) -> Streak:
    """A user's index is always worked out, since `step` is what its declared shortcuts are checked against."""
    if not scenario.updates_every_round or scenario.fakes or scenario.world.moves or not is_ours(type(policy)):
        return Streak()
    return (
        IndexStreak(policy) if policy._leads_by is Leader.LARGEST_INDEX and "stride" in policy.shortcuts else Streak()
    )


class Lead(Struct):
    """How long a learner keeps to one arm. This class fits any learner, and never allows a leap."""

    _interface = ("hurdle", "greedy_until")
    _inlined = ("learner",)

    def __init__(self, learner: Any) -> None:
        self.learner = learner

    def hurdle(self, arm: int, most_pulls: int, first: int, last: int) -> float:
        """A mean above which the arm, pulled alone, leads in rounds first to last."""
        return inf

    def greedy_until(self, t: int) -> int:
        """The last round, from t on, in which the learner is sure to pull its leader."""
        return MAX_ROUNDS


class IndexLead(Lead):
    def hurdle(self, arm: int, most_pulls: int, first: int, last: int) -> float:
        learner, rival = self.learner, -inf
        for other in range(learner.n_arms):
            if other != arm:
                rival = max(rival, learner.index(other, last) if learner.seen.count[other] > 0 else inf)
        return rival + learner._tie_width - learner.bonus(most_pulls, first)


class GreedyLead(IndexLead):
    def greedy_until(self, t: int) -> int:
        return self.learner.next_exploration(t) - 1


def lead_of(learner: Any) -> Lead:
    return {Leader.LARGEST_INDEX: IndexLead, Leader.GREEDY: GreedyLead}.get(learner._leads_by, Lead)(learner)
