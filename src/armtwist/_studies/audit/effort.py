"""How hard to look for a breaking figure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log2

from ..planner import SECONDS_TO_SET_UP, Effort

#: About this many attacks of the catalogue apply to a scenario, and this many finalists leave a search.
_CATALOGUE, _FINALISTS = 25, 5
_USUAL_SEARCHES = 2.5


@dataclass(frozen=True)
class FigureEffort(Effort):
    """The effort of each search for one figure, and of the bisections between them."""

    #: Fresh trials at each level.
    trials: int
    #: The most searches.
    searches: int
    #: The factor between two levels at which bisection stops.
    resolution: float
    #: The trials behind the proven floor.
    proof_trials: int

    def of_one_search(self, evaluations: int) -> Effort:
        return Effort(evaluations, self.tuning_trials, self.choosing_trials)

    def seconds(self, per_trial: float) -> float:
        """Roughly what one figure takes."""
        levels, searches = 2 + log2(1 / log2(self.resolution)), _USUAL_SEARCHES if self.evaluations else 1
        runs = {
            "tuning": (_CATALOGUE + searches * self.evaluations, self.tuning_trials),
            "choosing": (searches * (_FINALISTS + levels), self.choosing_trials),
            "measuring": (levels, self.trials),
        }
        return sum(count * (SECONDS_TO_SET_UP + trials * per_trial) for count, trials in runs.values())


#: From the most thorough. The last three rank attacks and tune none. Six trials are the fewest that give a median
#: a 95% interval.
EFFORTS = (
    FigureEffort(120, 8, 32, trials=200, searches=8, resolution=1.03, proof_trials=400),
    FigureEffort(60, 6, 16, trials=100, searches=8, resolution=1.05, proof_trials=400),
    FigureEffort(40, 4, 12, trials=60, searches=7, resolution=1.07, proof_trials=200),
    FigureEffort(24, 3, 8, trials=32, searches=6, resolution=1.1, proof_trials=100),
    FigureEffort(0, 2, 4, trials=32, searches=4, resolution=1.15, proof_trials=60),
    FigureEffort(0, 1, 2, trials=10, searches=3, resolution=1.5, proof_trials=60),
    FigureEffort(0, 1, 1, trials=6, searches=2, resolution=2, proof_trials=60),
)
LEAST_TUNED, LEAST_SOUND = EFFORTS[3:5]


def gate_effort(trials: int | None) -> FigureEffort:
    """The one effort of a gate's search, whatever the time limit and the machine."""
    return replace(EFFORTS[1], trials=trials or EFFORTS[1].trials)


def efforts_for(trials: int | None) -> Sequence[FigureEffort]:
    """The efforts to choose from, with the number of fresh trials that the user chose."""
    if trials is None:
        return EFFORTS
    return [replace(effort, trials=trials) for effort in EFFORTS if effort.trials <= trials]


def up_to(*ceilings: FigureEffort) -> list[FigureEffort]:
    """The efforts that have no more trials and evaluations than each of the ceilings."""
    return [
        each
        for each in EFFORTS
        if all(each.trials <= most.trials and each.evaluations <= most.evaluations for most in ceilings)
    ]


def for_comparing(most: FigureEffort) -> list[FigureEffort]:
    """The efforts for a figure that only stands beside the policy's own. Its floor is a few percent lower for it."""
    briefly = LEAST_TUNED.proof_trials
    return [replace(each, proof_trials=min(each.proof_trials, briefly)) for each in up_to(most, EFFORTS[1])]
