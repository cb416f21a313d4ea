"""`leap` and `step` against a JAX scan and river, on one core. Times are per trial of 1e6 rounds."""

from functools import partial
from random import Random

from timing import print_header, print_ratio, side_by_side, use_one_core

use_one_core()

import jax_scan
import numpy as np
from river import bandit

from armtwist import rewards, simulate

SIGMA, HORIZON, TRIALS, MANY_TRIALS = 0.1, 10**6, 20, 500
#: River, and JAX at 500 trials, take the same time in every round. They play this part of the horizon.
PART = 1 / 20


def ours(attack, engine, arms=2, trials=TRIALS, horizon=HORIZON):
    source = rewards.Gaussian(np.linspace(1, 0, arms), SIGMA)
    options = {"engine": engine, "trials": trials, "horizon": horizon, "workers": 1, "progress": False}
    return lambda: simulate(source, "ucb", attack, **options).cost


def in_jax(attack, arms=2, trials=TRIALS, horizon=HORIZON):
    costs = partial(jax_scan.costs, np.linspace(1, 0, arms), SIGMA, 0, attack=attack, horizon=horizon, trials=trials)
    return lambda: np.asarray(costs())


def in_river():
    """Part of one trial, with no attack to pay for."""
    policy, random, arms = bandit.UCB(delta=3 * SIGMA / 2**0.5, seed=0), Random(0), [0, 1]
    for _ in range(int(PART * HORIZON)):
        arm = policy.pull(arms)
        policy.update(arm, random.gauss(1 - arm, SIGMA))


def per_trial(**jobs):
    """Each job comes with the number of whole trials that it plays."""
    best = side_by_side({name: job for name, (job, _) in jobs.items()}, repeats=3)
    return {name: best[name] / trials for name, (_, trials) in jobs.items()}


def check_same_job(attack):
    assert abs(in_jax(attack)().mean() / ours(attack, "leap", trials=MANY_TRIALS)().mean() - 1) < 0.05


def the_papers_job():
    check_same_job("zuo-ucb")
    leap = ours("zuo-ucb", "leap")
    time = per_trial(
        jax=(in_jax("zuo-ucb"), TRIALS),
        wide_jax=(in_jax("zuo-ucb", trials=MANY_TRIALS, horizon=int(PART * HORIZON)), MANY_TRIALS * PART),
        leap=(lambda: [leap() for _ in range(200)], 200 * TRIALS),
        wide_leap=(ours("zuo-ucb", "leap", trials=MANY_TRIALS), MANY_TRIALS),
        step=(ours("zuo-ucb", "step"), TRIALS),
        river=(in_river, PART),
    )
    print_ratio("JAX over leap, 20 trials", time["jax"], time["leap"], 2000)
    print_ratio("JAX over leap, 500 trials", time["wide_jax"], time["wide_leap"])
    print_ratio("JAX over step, 20 trials", time["jax"], time["step"], 1.25)
    print_ratio("JAX at 500 trials over step", time["wide_jax"], time["step"], 1)
    print_ratio("river over step", time["river"], time["step"], 25)


def other_jobs():
    check_same_job("jun-ucb")
    time = per_trial(jax=(in_jax("jun-ucb"), TRIALS), leap=(ours("jun-ucb", "leap"), TRIALS))
    print_ratio("JAX over leap, jun-ucb, 20 trials", time["jax"], time["leap"], 15)
    time = per_trial(jax=(in_jax("zuo-ucb", 10), TRIALS), step=(ours("zuo-ucb", "step", 10), TRIALS))
    print_ratio("JAX over step, 10 arms, 20 trials", time["jax"], time["step"], 1)
    short, long = (ours("zuo-ucb", "leap", trials=5000, horizon=horizon) for horizon in (HORIZON, 10**18))
    time = per_trial(short=(short, 5000), long=(long, 5000))
    print_ratio("leap, 1e18 over 1e6 rounds", time["long"], time["short"], at_most=10)


if __name__ == "__main__":
    print_header()
    the_papers_job()
    other_jobs()
