"""The `batch` engine's speed and accuracy, and how `trimmed-ucb` slows with its history, on one core."""

import sys
from functools import partial
from math import log
from pathlib import Path

from timing import print_header, print_ratio, print_row, side_by_side, use_one_core

use_one_core()
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import numpy as np
from naive.allocation import chances_by_scipy
from scipy import stats

from armtwist import rewards, simulate
from armtwist._machine.compiled import Twin
from armtwist.learners._largest_draw import LargestBeta

play = partial(simulate, workers=1, progress=False)


def batch_against_step():
    source = rewards.Bernoulli([0.05, 0.045, 0.04, 0.03, 0.02])
    thompson = partial(play, source, "beta-thompson", horizon=10**7, batch=10**5)
    jobs = {"step": partial(thompson, engine="step", trials=1), "batch": partial(thompson, engine="batch", trials=100)}
    best = side_by_side(jobs, repeats=2)
    print_ratio(
        "step over batch, beta-thompson, 5 arms, 1e7 rounds in batches of 1e5", best["step"], best["batch"] / 100, 300
    )


def allocation_error(cases=60):
    random, worst = np.random.default_rng(0), 0.0
    largest_draw, chances = Twin(LargestBeta(5)), np.empty(5)
    for case in range(cases):
        pulls = (10 ** random.uniform(0, 7 if case % 2 else 3, 5)).astype(int)
        pulls[0] = pulls[0] if case % 3 else 5 * 10**6
        clicks = random.binomial(pulls, random.choice([0.003, 0.04, 0.5]))
        posteriors = np.transpose([1.0 + clicks, 1.0 + pulls - clicks])
        for arm, (a, b) in enumerate(posteriors):
            largest_draw.enter(arm, a, b)
        largest_draw.decide(chances)
        worst = max(worst, np.abs(chances - chances_by_scipy([stats.beta(*pair) for pair in posteriors])).max())
    print_row(
        f"allocation's error against SciPy, worst of {cases}, up to 1e7 pulls an arm",
        f"{worst:.1e}",
        "under 1e-6",
        worst < 1e-6,
    )


def trimmed_ucb_growth():
    trimmed = partial(play, rewards.Gaussian([1, 0]), "trimmed-ucb")
    best = side_by_side({n: partial(trimmed, horizon=n, trials=10**7 // n) for n in (10**4, 10**7)}, repeats=2)
    per_round = best[10**7] / 10**7, best[10**4] / 10**7
    print_ratio("trimmed-ucb, a round at 1e7 over a round at 1e4", *per_round, at_most=log(10**7) / log(10**4))


if __name__ == "__main__":
    print_header()
    batch_against_step()
    allocation_error()
    trimmed_ucb_growth()
