"""How the policy does with no corruption."""

from dataclasses import dataclass

import numpy as np

from ..._base.arrays import Floats
from ..._base.intervals import Estimate, mean_of, rate_of
from ..._running.result import Result
from ..search.flags import Flag
from .arms import phase_lengths

#: A policy learns if, by the end of a run with no attack, it earns this share of the best arm's lead over the average.
_LEARNED = 0.5
LEARNS_POORLY = Flag(
    "learns_poorly",
    "With no attack, the policy ends up earning under half of the best arm's lead over the average arm. One that "
    "hardly learns is hard to bend, which is no safety.",
    "Check that --horizon and the learner's parameters, such as its sigma or scale, are those of your system.",
)


@dataclass(frozen=True)
class CleanRun:
    #: The share of trials in which the best arm is pulled most, and its share of the pulls.
    finds_best: Estimate
    best_share: Estimate
    target_share: Estimate
    broken: Estimate
    regret: Estimate
    reward: Estimate
    reward_per_round: Estimate
    #: The share of the best arm's lead over the average that is earned when late attacks start, and at the end.
    settledness: float | None
    learned: float | None

    @classmethod
    def of(cls, clean: Result, settled: int) -> "CleanRun":
        world, horizon = clean.scenario.world, clean.scenario.horizon
        is_best = world.available & (world.gaps() == 0)
        best = is_best[phase_lengths(clean.scenario) > 0].any(axis=0)
        return cls(
            finds_best=rate_of(best[clean.pulls.argmax(axis=1)]),
            best_share=mean_of(clean.pulls[:, best].sum(axis=1) / horizon, 0, 1),
            target_share=clean.summary["target_share"],
            broken=clean.summary["broken"],
            regret=clean.summary["regret"],
            reward=mean_of(reward(clean)),
            reward_per_round=mean_of(reward(clean) / horizon),
            settledness=_lead_earned(clean, settled - 1),
            learned=_lead_earned(clean, horizon),
        )

    @property
    def fails_to_learn(self) -> bool:
        return self.learned is not None and self.learned < _LEARNED


def best_mean(result: Result) -> float:
    """What a round earns when there is no regret."""
    if result.reward is not None:
        return float((result.reward + result.regret).mean()) / result.scenario.horizon
    scenario = result.scenario
    return float(phase_lengths(scenario) / scenario.horizon @ scenario.world.best_means())


def reward(result: Result) -> Floats:
    """Each trial's total of true mean rewards."""
    if result.reward is not None:
        return result.reward
    return result.scenario.horizon * best_mean(result) - result.regret


def _lead_earned(clean: Result, rounds: int) -> float | None:
    """The share of the best arm's lead over the average arm that is earned in the last fifth of so many rounds."""
    curves, world = clean.curves, clean.scenario.world
    phase = np.searchsorted(world.ends, rounds)
    means = world.means()[phase, world.available[phase]]
    best = means.max() if clean.reward is None else best_mean(clean)
    # With features, the arms may be level on average, and all that there is to learn is which suits whom.
    lead = max(means.max() - means.mean(), (best - means.mean()) / 4)
    if not rounds or lead <= 0:
        return None
    ends, regrets = np.append(0, curves.rounds), np.append(0, curves.regret.mean(axis=0))
    first, last = np.searchsorted(ends, [0.8 * rounds, rounds])
    first = min(first, last - 1)
    earned = best - (regrets[last] - regrets[first]) / (ends[last] - ends[first])
    return float((earned - np.mean(means)) / lead)
