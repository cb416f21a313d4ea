"""`auto` against the better of the engines that it chooses between, and the command's start-up, on one core."""

import subprocess
import sys
from functools import partial

from timing import duration, print_header, print_ratio, print_row, side_by_side, use_one_core

use_one_core()

from armtwist import rewards, simulate

BATCH_LEARNERS = (
    "beta-thompson",
    "gaussian-thompson",
    "epsilon-greedy",
    "epsilon-greedy:epsilon=0.1",
    "smoothed",
    "quantal",
)


def auto_against_the_better_engine():
    """On the scenarios that suit a shortcut least."""
    equal, clicks = rewards.Gaussian([0, 0]), rewards.Bernoulli([0.04, 0.03, 0.02])
    cases = {
        "equal means": (equal, {}),
        "10 equal means": (rewards.Gaussian([0] * 10), {}),
        "100 rounds": (equal, {"horizon": 100, "trials": 10_000}),
        "fixed epsilon": (equal, {"learner": "epsilon-greedy:epsilon=0.1"}),
        "every round attacked": (equal, {"attack": "noise"}),
        **{
            f"{learner}, batch {batch}": (clicks, {"learner": learner, "batch": batch})
            for learner in BATCH_LEARNERS
            for batch in (*range(5, 15), 20, 30, 31, 32, 45, 80)
        },
    }
    ratios = {}
    for name, (source, options) in cases.items():
        play = partial(simulate, source, workers=1, progress=False, **{"horizon": 50_000, "trials": 4, **options})
        engines = ("step", "batch" if source is clicks else "leap")
        best = side_by_side({engine: partial(play, engine=engine) for engine in engines}, repeats=3)
        ratios[name] = best[play().engine], min(best.values())
    worst = max(ratios, key=lambda name: ratios[name][0] / ratios[name][1])
    print_ratio(f"auto over the better engine, worst of {len(cases)}: {worst}", *ratios[worst], at_most=1.5)


def start_up():
    for arguments, target in (("--help", "at once"), ("run --means 1,0 --attack zuo-ucb", "about 1.5 s")):
        command = [sys.executable, "-m", "armtwist", *arguments.split()]
        seconds = side_by_side({0: partial(subprocess.run, command, check=True, capture_output=True)})[0]
        print_row(f"`armtwist {arguments}`", duration(seconds), target)


if __name__ == "__main__":
    print_header()
    auto_against_the_better_engine()
    start_up()
