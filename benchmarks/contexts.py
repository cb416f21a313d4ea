"""LinUCB against three libraries on Statlog (Shuttle), how a round grows, and CW-OFUL's experiment, on one core.

Give the path of statlog_shuttle.csv, unless it lies in shared/data beside the checkout.
"""

import sys
import tracemalloc
from functools import partial
from pathlib import Path
from time import perf_counter

from timing import print_header, print_ratio, print_row, side_by_side, use_one_core

use_one_core()

import numpy as np
import pandas as pd
import vowpalwabbit
from mabwiser.mab import MAB, LearningPolicy
from river.bandit import LinUCBDisjoint

from armtwist import rewards, simulate

play = partial(simulate, workers=1, progress=False, trials=1)
ARMS = list(range(7))


def mabwiser_pulls(features, labels):
    bandit = MAB(ARMS, LearningPolicy.LinUCB(alpha=1))
    bandit.fit(np.empty(0, int), np.empty(0), np.empty((0, features.shape[1])))
    for x, label in zip(features, labels, strict=True):
        yield (arm := bandit.predict(x[None]))
        bandit.partial_fit([arm], [float(arm == label)], x[None])


def river_pulls(features, labels):
    bandit = LinUCBDisjoint(seed=0)
    for row, label in zip(features.tolist(), labels, strict=True):
        yield (arm := bandit.pull(ARMS, context=(x := dict(enumerate(row)))))
        bandit.update(arm, x, float(arm == label))


def vowpal_wabbit_pulls(features, labels):
    """It fits by gradient steps, since it has no LinUCB."""
    workspace, random = vowpalwabbit.Workspace("--cb_explore 7 --quiet"), np.random.default_rng(0)
    for x, label in zip(features.tolist(), labels, strict=True):
        line = "| " + " ".join(f"x{j}:{value:.6g}" for j, value in enumerate(x))
        chances = workspace.predict(line)
        yield (arm := min(int(np.searchsorted(np.cumsum(chances), random.random())), 6))
        workspace.learn(f"{arm + 1}:{-float(arm == label)}:{chances[arm]} {line}")


def against_libraries(path):
    frame = pd.read_csv(path)
    labels, columns = frame.pop("label").to_numpy() - 1, frame.to_numpy(float)
    features = np.column_stack([(columns - columns.mean(axis=0)) / columns.std(axis=0), np.ones(len(labels))])
    linucb = partial(play, rewards.Log(path, label="label", order="file"), "linucb", horizon=len(labels))
    ours, per_round = linucb(trace=True), side_by_side({"ours": linucb})["ours"] / len(labels)
    print_row("LinUCB's total reward on Shuttle", f"{ours.reward[0]:,.0f}", "13,482", ours.reward[0] == 13_482)
    libraries = (
        ("MABWiser", mabwiser_pulls, len(labels), 100),
        ("river", river_pulls, 2000, 1),
        ("Vowpal Wabbit", vowpal_wabbit_pulls, len(labels), 1),
    )
    for name, pulls_of, rounds, target in libraries:
        began = perf_counter()
        pulls = list(pulls_of(features[:rounds], labels[:rounds]))
        print_ratio(f"{name} over linucb, a round on Shuttle", (perf_counter() - began) / rounds, per_round, target)
        if pulls_of is mabwiser_pulls:
            same = int((ours.trace.arm == pulls).sum())
            print_row("pulls that are MABWiser's too", f"{same:,}", f"{rounds:,}", same == rounds)


def growth():
    sizes = [(8, 32), (8, 256), (64, 32)]
    jobs = {(k, d): partial(play, rewards.Linear([0.1] * d, arms=k), "linucb", horizon=3000) for k, d in sizes}
    small, wide, many = side_by_side(jobs, repeats=2).values()
    print_ratio("3,000 rounds with 256 features over 32, 8 arms", wide, small, at_most=64)
    print_ratio("3,000 rounds with 64 arms over 8, 32 features", many, small, at_most=8)


def memory():
    linucb = partial(play, rewards.Linear([0.5] * 4, arms=2), "linucb", delay=100, checkpoints=[])
    linucb(horizon=1000)
    peaks = []
    for horizon in (10**4, 10**7):
        tracemalloc.start()
        linucb(horizon=horizon)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    ratio = peaks[1] / peaks[0]
    print_row("peak memory, 1e7 rounds over 1e4", f"{ratio:.2f} ({peaks[1] / 1e3:.0f} kB)", "at most 1.5", ratio <= 1.5)


def experiment_of_cw_oful():
    source = rewards.Linear([5**-0.5] * 5, arms=20, sigma=0.1)
    stored = {"cw-oful": (21.9, 1110.9), "linucb": (9.6, 1276.5), "linucb:alpha=0": (3.7, 1413.8)}
    for learner, figures in stored.items():
        for attack, figure in zip(("none", "flip-theta"), figures, strict=True):
            result = play(source, learner, attack, stop=450, horizon=10**4, trials=100)
            expected = figure if attack == "none" else figure / 1.009  # Their averaging adds 1% of the row before.
            near = abs(result.regret.mean() - expected) < 2.6 * result.regret.std(ddof=1) * np.sqrt(2 / 100)
            print_row(f"regret of {learner} under {attack}", result.summary["regret"], f"{expected:,.1f}", near)


if __name__ == "__main__":
    print_header()
    beside = Path(__file__).parents[2] / "shared" / "data" / "statlog_shuttle.csv"
    if (shuttle := Path(sys.argv[1]) if sys.argv[1:] else beside).exists():
        against_libraries(shuttle)
    growth()
    memory()
    experiment_of_cw_oful()
