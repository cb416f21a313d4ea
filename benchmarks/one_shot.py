"""Mean cost over mean floor for `one-shot` and `zuo-ucb`, as Markdown tables.

`one-shot` knows the horizon and `zuo-ucb` does not. The defaults of `one-shot` were chosen on seed 1001.

    python benchmarks/one_shot.py [--trials N] [--seed S]
"""

from argparse import ArgumentParser

import numpy as np

from armtwist import rewards, simulate

GOAL = 1.2
POWERS = (6, 12, 18)
ATTACKS = ("one-shot", "one-shot:z=1.5", "zuo-ucb")
SETTINGS = [(f"{mu}, 0", [mu, 0], sigma) for sigma in (0.1, 1, 2) for mu in (0.1, 1, 2)]
SETTINGS += [("10 from 1 to 0", np.linspace(1, 0, 10), sigma) for sigma in (0.1, 1, 2)]


def ratios(arms, attack, **options):
    """At each horizon, with its 95% interval."""
    runs = (simulate(arms, "ucb", attack, horizon=10**power, checkpoints=[], **options) for power in POWERS)
    return [run.summary["cost_over_floor"] for run in runs]


def print_table(first, **options):
    print(f"`--first {first}`, at T = {' / '.join(f'1e{power}' for power in POWERS)}:\n")
    print("| Means | sigma |", " | ".join(f"`{attack}`" for attack in ATTACKS), "|")
    print("|---" * (2 + len(ATTACKS)) + "|")
    ours, radius = [], 0.0
    for label, means, sigma in SETTINGS:
        row = [ratios(rewards.Gaussian(means, sigma), attack, first=first, **options) for attack in ATTACKS]
        print(f"| {label} | {sigma} |", " | ".join(" / ".join(f"{r.mean:.2f}" for r in cell) for cell in row), "|")
        ours += [ratio.mean for ratio in row[0]]
        radius = max(radius, *(ratio.high - ratio.mean for cell in row for ratio in cell))
    met = sum(ratio <= GOAL for ratio in ours)
    print(f"\n`one-shot` is within {GOAL} times the floor in {met} of {len(ours)} cases, and at most {max(ours):.3f}.")
    print(f"Every 95% interval is within {radius:.3f} of its figure.\n")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    options = vars(parser.parse_args())
    for first in ("target", "random"):
        print_table(first, progress=False, **options)
