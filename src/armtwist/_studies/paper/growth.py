"""How the cost of bending UCB and Thompson sampling grows to 10^18 rounds, with and without bounds on rewards.

The expected slopes keep only the leading term. With unbounded rewards, an arm that was pulled once must be pushed past
UCB's bonus of 3 sigma sqrt(log T), or past the largest of T normal draws, which is about sigma sqrt(2 log T). With
bounded rewards the better arm seems to pay 0, which is the target's mean m under the target. UCB then pulls it
(3 sigma / m)^2 log T times, Gaussian Thompson sampling 2 (sigma / m)^2 log T times, and Beta Thompson sampling
log T / -log(1 - m) times. Each such pull costs that arm's mean.

These are the costs of particular attacks, so they show what is enough to bend a learner, and not what is needed.
"""

from collections.abc import Callable
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._base.intervals import mean_of
from ..._running.simulate import run
from ..._scenario.scenario import Scenario
from ...rewards import Bernoulli, Gaussian
from .experiments import PAPERS_HORIZON, a_tenth_of
from .measurements import Curve, curve_of_means

BETTER, TARGET, SIGMA = 0.9, 0.5, 0.5
HORIZONS = [10**power for power in range(2, 19, 2)]


class Case(NamedTuple):
    """A learner and its attack, on "bounded" or "unbounded" rewards."""

    rewards: str
    learner: str
    attack: str
    #: The slope that the learner's rule leads one to expect.
    expected: float

    @property
    def name(self) -> str:
        return f"{self.learner}, {self.rewards}"


#: The cost is linear in this power of log T.
POWERS = {"unbounded": 0.5, "bounded": 1.0}
CASES = [
    Case("unbounded", "ucb", "one-shot", 3 * SIGMA),
    Case("unbounded", "gaussian-thompson", "one-shot:width=1.414", sqrt(2) * SIGMA),
    Case("bounded", "ucb", "suppress", BETTER * (3 * SIGMA / TARGET) ** 2),
    Case("bounded", "gaussian-thompson", "suppress", BETTER * 2 * (SIGMA / TARGET) ** 2),
    Case("bounded", "beta-thompson", "suppress", BETTER / -log(1 - TARGET)),
]


class Slope(NamedTuple):
    """The least-squares line, from 10^6 rounds on, of cost against log T, or its root if rewards are unbounded."""

    rewards: str
    learner: str
    attack: str
    slope: float | None
    low: float | None
    high: float | None
    intercept: float
    expected: float
    #: The slope of log cost against log log T, which assumes neither law.
    power: float


def growth(
    trials: int, seed: int, workers: int, report: Callable[[float], None]
) -> tuple[dict[str, Curve], list[Slope]]:
    curves, slopes = {}, []
    for done, case in enumerate(CASES):
        costs = _costs(case, a_tenth_of(trials), seed, workers)
        curves[case.name] = curve_of_means(HORIZONS, costs)
        slopes.append(_fit(case, costs))
        report((done + 1) / len(CASES))
    return curves, slopes


def _costs(case: Case, trials: int, seed: int, workers: int) -> Floats:
    """Play a case, and return its costs with a row for each trial and a column for each horizon."""
    means = [BETTER, TARGET]
    rewards = Bernoulli(means) if case.rewards == "bounded" else Gaussian(means, SIGMA)
    scenarios = [Scenario(rewards, case.learner, case.attack, horizon=t, trials=trials, seed=seed) for t in HORIZONS]
    if scenarios[0].attack.knows_horizon:
        return np.transpose([run(each, engine="stride", workers=workers, checkpoints=[]).cost for each in scenarios])
    return run(scenarios[-1], engine="stride", workers=workers, checkpoints=HORIZONS).curves.cost


def _fit(case: Case, costs: Floats) -> Slope:
    """Fit the line. Trials are independent and horizons are not, so the interval comes from each trial's own slope."""
    first = HORIZONS.index(PAPERS_HORIZON)
    log_t, costs = np.log(np.array(HORIZONS[first:], float)), costs[:, first:]
    slopes, intercepts = np.polyfit(log_t ** POWERS[case.rewards], costs.T, 1)
    power = np.polyfit(np.log(log_t), np.log(costs.mean(axis=0)), 1)[0]
    return Slope(*case[:3], *mean_of(slopes), float(intercepts.mean()), case.expected, float(power))
