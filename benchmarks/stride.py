"""A `stride` trial of 1e18 rounds against a stepped trial of 1e6, and `auto` where `stride` cannot skip."""

from functools import partial

from timing import print_header, print_ratio, side_by_side, use_one_core

use_one_core()

import numpy as np

from armtwist import simulate
from armtwist.rewards import Bernoulli, Gaussian

play = partial(simulate, workers=1, progress=False)


def spread(arms, best, second, worst):
    return [best, *np.linspace(second, worst, arms - 1)]


def against_step(name, source, learner, attack="none", trials=10, target=None, **limits):
    job = partial(play, source, learner, attack, **limits)
    jobs = {"stride": partial(job, horizon=10**18, trials=trials), "step": partial(job, horizon=10**6, trials=1)}
    best = side_by_side({engine: partial(each, engine=engine) for engine, each in jobs.items()}, repeats=1)
    print_ratio(f"stride over step, {learner}, {name}", best["stride"] / trials, best["step"], at_most=target)


def two_arms():
    coins, compare = Bernoulli([0.6, 0.4]), partial(against_step, target=0.1)
    for learner in ("gaussian-thompson", "epsilon-greedy", "ucb"):
        compare("Gaussian 1, 0", Gaussian([1, 0]), learner)
    for learner in (
        "beta-thompson",
        "gaussian-thompson",
        "epsilon-greedy",
        "epsilon-greedy:epsilon=0.1",
        "kl-ucb",
        "ucb",
    ):
        compare("rates 0.6, 0.4", coins, learner)
    compare("rates 0.04, 0.02", Bernoulli([0.04, 0.02]), "beta-thompson")
    compare("rates 0.6, 0.4, promote with reach 0.5", coins, "beta-thompson", "promote", reach=0.5)


def many_arms():
    for arms in (10, 100):
        against_step(f"{arms} Gaussian arms", Gaussian(spread(arms, 1, 0.5, 0)), "gaussian-thompson", trials=2)
        for learner in ("beta-thompson", "ucb"):
            against_step(f"{arms} 0/1 arms", Bernoulli(spread(arms, 0.9, 0.6, 0.1)), learner, trials=1)


def auto_where_nothing_is_skipped():
    for learner, attack in (("gaussian-thompson", "oracle:margin=0"), ("gaussian-thompson", "noise")):
        job = partial(play, Gaussian([1, 0]), learner, attack, horizon=2 * 10**6, trials=1)
        best = side_by_side({engine: partial(job, engine=engine) for engine in ("auto", "step")}, repeats=3)
        print_ratio(f"auto over step, {learner} under {attack}", best["auto"], best["step"], at_most=1.5)


if __name__ == "__main__":
    print_header()
    two_arms()
    many_arms()
    auto_where_nothing_is_skipped()
