"""Bounds the probabilities of a learner that states them, for the two chains.

It asks the learner itself, at the corners of the target's box and a rival's, with every other arm at its worst.
"""

from typing import Any

import numpy as np

from ..._machine.compiled import Struct
from ..._rules.names import reached, reads_round
from ..._scenario.scenario import Scenario
from .chains import SPANS, ChainRace
from .head_start import HeadStart
from .race import Limit
from .tapes import Box, Prior

#: The count of an arm at its worst.
_COUNTLESS = 10**15


class Allocating(Struct):
    """Gives a learner's probabilities in any state."""

    _interface = ("set", "allocate", "probability")

    def set(self, arm: int, mean: float, count: float) -> None:
        raise NotImplementedError

    def allocate(self, t: float) -> None:
        raise NotImplementedError

    def probability(self, arm: int) -> float:
        raise NotImplementedError


class LearnersAllocating(Allocating):
    _inlined = ("learner",)

    def __init__(self, learner: Any) -> None:
        self.learner = learner
        self.p = np.zeros(learner.n_arms)

    def set(self, arm: int, mean: float, count: float) -> None:
        self.learner.seen.set(arm, int(count), mean * int(count))

    def allocate(self, t: float) -> None:
        self.learner.probabilities(int(t), self.p)

    def probability(self, arm: int) -> float:
        return float(self.p[arm])


class Corners(Struct):
    """The target's largest probability, and a rival's least odds against it, over the corners of two boxes."""

    def __init__(self, learner: Any) -> None:
        self.learner = LearnersAllocating(learner)
        self.low, self.n_arms = float(learner.low), learner.n_arms
        #: It is asked at both ends only of what it reads.
        self.reads_counts = bool({"count", "total"} & reached(type(learner), ["probabilities"]))
        self.rounds = 1 + reads_round(type(learner).probabilities)
        #: For the target and the rival: the mean, the fewest records and the most. Then the first and the last round.
        self.ends = np.zeros(8)
        #: The probability and the odds.
        self.found = np.zeros(2)

    def clear(self) -> None:
        for arm in range(self.n_arms):
            self.learner.set(arm, self.low, _COUNTLESS)

    def count(self, corner: int, fewest: float, most: float) -> float:
        """The count at a corner of a box, or -1 if there is no such corner. An arm with no record is a case apart."""
        if corner == 0:
            return 0.0 if fewest < 1 else -1.0
        if most < 1 or (corner == 2 and not self.reads_counts):
            return -1.0
        return max(fewest, 1.0) if corner == 1 else most

    def visit(self, target_arm: int, rival_arm: int) -> None:
        ends, found = self.ends, self.found
        found[0], found[1] = 0.0, 1.0
        for corner in range(9):
            counts = self.count(corner % 3, ends[1], ends[2]), self.count(corner // 3, ends[4], ends[5])
            if min(counts[0], counts[1]) < 0:
                continue
            self.learner.set(target_arm, ends[0], counts[0])
            self.learner.set(rival_arm, ends[3], counts[1])
            for end in range(self.rounds):
                self.learner.allocate(ends[6 + end])
                target, rival = self.learner.probability(target_arm), self.learner.probability(rival_arm)
                if not (target >= 0 and rival >= 0):
                    target, rival = 1.0, 0.0
                found[0] = max(found[0], target * (1 + 1e-9))
                found[1] = min(found[1], rival / target * (1 - 1e-9)) if target > 0 else found[1]
        for arm in target_arm, rival_arm:
            self.learner.set(arm, self.low, _COUNTLESS)


class AllocationRace(ChainRace):
    _inlined = ("tapes", "cells", "corners")

    def __init__(self, scenario: Scenario, limit: Limit, head_start: HeadStart, learner: Any, climbs: bool) -> None:
        """Only where it `climbs` are the odds at the corners known to hold whatever the other arms do."""
        super().__init__(scenario, limit, head_start, Prior(), lucky=0.0)
        self.corners, self.climbs = Corners(learner), climbs
        self.target = np.zeros((SPANS, 3))
        self.rival = np.zeros((len(self.tapes.grid), 3))

    def prepare_trial(self) -> None:
        self.cells.cut()
        self.corners.clear()

    def set_target(self, span: int, box: Box) -> None:
        self.target[span, 0], self.target[span, 1], self.target[span, 2] = box

    def set_rival(self, row: int, cell: int, box: Box) -> None:
        self.rival[cell, 0], self.rival[cell, 1], self.rival[cell, 2] = box

    def least_odds(self, window: int, row: int, cell: int) -> float:
        if not self.climbs:
            return 0.0
        self.visit(window, row, cell, cell + 1)
        return float(self.corners.found[1])

    def best_chance(self, stretch: int, row: int, first_cell: int, stop_cell: int) -> float:
        self.visit(stretch, row, first_cell, stop_cell)
        return float(self.corners.found[0])

    def visit(self, span: int, row: int, first_cell: int, stop_cell: int) -> None:
        corners, tapes, ends = self.corners, self.tapes, self.corners.ends
        ends[0], ends[1], ends[2] = tapes.reward(0, self.target[span, 0]), self.target[span, 1], self.target[span, 2]
        ends[3] = tapes.reward(row, self.rival[first_cell:stop_cell, 0].max())
        ends[4], ends[5] = self.rival[first_cell, 1], self.rival[stop_cell - 1, 2]
        ends[6], ends[7] = self.elapsed + self.first[span] - self.pulled(0) + 1, self.elapsed + self.rounds
        corners.visit(tapes.arms[0], tapes.arms[row])
