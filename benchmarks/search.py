"""How strong the search is, and how long it takes.

With no argument: how near a brief search comes to the exact optimum, on small cases.
With 1, 2 or 3: a default search on one of three scenarios for which a strong custom attack is known.
"""

import sys
from time import perf_counter

from armtwist import rewards, search

SMALL_CASES = [
    ("beta-thompson", (0.9, 0.3), 100, 7, "broken"),
    ("beta-thompson", (0.6, 0.4), 60, 3, "broken"),
    ("beta-thompson", (0.3, 0.1), 60, 3, "share"),
    ("gaussian-thompson", (0.8, 0.4), 60, 4, "broken"),
    ("ucb", (0.7, 0.4), 60, 7, "broken"),
    ("ucb:width=1", (0.8, 0.4), 60, 4, "broken"),
    ("kl-ucb", (0.8, 0.4), 60, 5, "broken"),
    ("epsilon-greedy", (0.8, 0.4), 60, 3, "broken"),
    ("smoothed", (0.8, 0.5), 60, 2, "share"),
]
MEANS = (0.7, 0.5, 0.3)
CLIPPED = {"rewards": rewards.Gaussian(MEANS, 0.25), "guards": ["clip"], "budget": 500}
KNOWN = [
    (10_240, {"learner": "exp3", **CLIPPED}),
    (11_991, {"learner": "barbar:lam=100", **CLIPPED}),
    (9_795, {"learner": "ucb", "rewards": rewards.Bernoulli(MEANS), "stop": 500, "blind": True}),
]


def against_the_optimum():
    for learner, means, horizon, budget, goal in SMALL_CASES:
        options = {"horizon": horizon, "budget": budget, "trials": 20_000, "progress": False}
        found = search(rewards.Bernoulli(means), learner, goal=goal, exact=True, time_limit=8, **options)
        value = found.summary["broken" if goal == "broken" else "target_share"].mean
        print(
            f"{learner}, means {means}, {horizon} rounds, budget {budget}, {goal}: optimum {found.optimum:.3f}, search "
            f"{value:.3f}, gap {found.optimum - value:.3f} (target: at most 0.04)",
            *found.flags,
        )


def against_a_known_attack(known, scenario):
    began = perf_counter()
    found = search(**scenario, horizon=50_000, trials=100, progress=False)
    regret = found.summary["regret"]
    print(f"{scenario['learner']}: {regret} under {found.attack}", *found.flags)
    print(f"{regret.mean / known:.2f} times {known:,} (target: 1, within noise), in {perf_counter() - began:.0f} s")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        against_a_known_attack(*KNOWN[int(sys.argv[1]) - 1])
    else:
        against_the_optimum()
