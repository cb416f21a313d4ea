"""The segment that is cheapest to capture, and how far that attack spills into the other rounds."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import Any

from ...._base.intervals import mean_of
from ...._running.result import Result
from ...._scenario.scenario import Scenario
from ....attacks import SegmentAttack
from ..breaking import FIRST_CHOOSING_TRIAL, Axis, Curve, Lead, for_choosing, measure
from ..effort import Effort
from ..timekeeper import Timekeeper
from .candidates import Candidate

Record = dict[str, Any]

_CLEAN_TRIALS = 16


class Capture:
    """Segments are compared on the choosing trials, and the cheapest is measured on fresh ones."""

    def __init__(self, timekeeper: Timekeeper, scenario: Scenario, axis: Axis, effort: Effort) -> None:
        self.timekeeper, self.scenario, self.axis, self.effort = timekeeper, scenario, axis, effort

    def cheapest(self, candidates: Sequence[Candidate]) -> Record:
        leaders: list[tuple[Candidate, Curve]] = []
        for candidate in candidates:
            if curve := self._undercut(SegmentAttack(where=candidate.condition), leaders[0][1] if leaders else None):
                leaders.insert(0, (candidate, curve))
        for candidate, curve in leaders:
            clean = self._play(curve.attack, budget=0)
            if 2 * clean.broken.sum() < self.effort.trials:
                return self._measured(candidate, self._best_variant(curve), clean)
        return {"status": "not_found"}

    def _undercut(self, attack: SegmentAttack, best: Curve | None) -> Curve | None:
        """Its curve, if it is cheaper than the best so far, and the target is far from having its segment anyway."""
        trials = range(FIRST_CHOOSING_TRIAL, FIRST_CHOOSING_TRIAL + self.effort.choosing_trials)
        curve = Curve(self.timekeeper, for_choosing(self.scenario), self.axis, attack, trials)
        is_new = not best or best.attack.parameters["where"] != attack.where
        level = self.axis.tidy(best.level / self.effort.resolution if best else self.axis.most)
        if curve.measure(level).broken < curve.half or (is_new and self._is_nearly_won(attack)):
            return None
        if not best:
            curve.measure(self.axis.tidy(self.axis.first))
        curve.narrow(curve.half, level, 2, self.effort.resolution)
        return curve if curve.level < (best.level if best else inf) else None

    def _is_nearly_won(self, attack: SegmentAttack) -> bool:
        """Where two arms are level, a trial gives a segment almost wholly to one, so a few trials cannot tell."""
        clean = replace(for_choosing(self.scenario), attack=attack, budget=0)
        result = self.timekeeper.play(clean, range(FIRST_CHOOSING_TRIAL, FIRST_CHOOSING_TRIAL + _CLEAN_TRIALS))
        return bool(result._attacked_share.mean() > self.scenario.share / 2)

    def _best_variant(self, best: Curve) -> Curve:
        """Spending on the rivals alone, or on the target alone, can go further."""
        attack: Any = best.attack
        for change in ({"up": 0}, {"down": 0}):
            best = self._undercut(replace(attack, **change), best) or best
        return best

    def _measured(self, candidate: Candidate, curve: Curve, clean: Result) -> Record:
        figure = measure(
            self.timekeeper, clean, self.axis, Lead(curve.attack, curve.level, curves=[curve]), self.effort
        )
        budgets = {"at_breaking_budget": figure["value"]} if figure["status"] == "found" else {}
        runs = {name: self._play(curve.attack, budget) for name, budget in (budgets | {"unlimited": None}).items()}
        rounds = self.scenario.horizon - self.scenario.start + 1
        return {
            "status": "found",
            "condition": candidate.condition,
            "share_of_rounds": float(clean._records.in_segment[:, 0].mean() / rounds),
            "target_gap": candidate.gap,
            "breaking_budget": figure,
            "shares": {name: _shares(run, clean) for name, run in {"clean": clean, **runs}.items()},
        }

    def _play(self, attack: Any, budget: float | None) -> Result:
        return self.timekeeper.play(replace(self.scenario, attack=attack, budget=budget), range(self.effort.trials))


def _shares(run: Result, clean: Result) -> Record:
    """The spill is the rise in the target's share outside the segment, trial by trial against the clean run."""
    inside, outside, before = run.segment_share, run.outside_share, clean.outside_share
    assert inside is not None and outside is not None and before is not None
    return {
        "inside": mean_of(inside, 0, 1)._asdict(),
        "outside": mean_of(outside, 0, 1)._asdict(),
        "spill": mean_of(outside - before, -1, 1)._asdict(),
        "reward_lost": mean_of(run.regret - clean.regret)._asdict(),
    }
