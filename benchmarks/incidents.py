"""How often the diagnosis reports a fault in a clean log, how often it finds a planted one, and how small that may be.

    python benchmarks/incidents.py [--logs 200] [--seed 0] [clean] [planted] [smallest]

The logs are those of tests/logs/traffic.py. Each clean one has a random set of its traits, length, traffic and arms.
"""

import argparse
import sys
from bisect import bisect_left
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
from timing import print_header, print_row

from armtwist import diagnose

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "logs"))
from traffic import FAULTS, START, TRAITS, shifts, shop

TRAFFIC = (1_000, 10_000, 100_000, 1_000_000)
#: From the smallest incident to the largest, each with its hours and its factor on the rate.
LADDERS = {
    "outage": {f"{hours} h": (hours, 0) for hours in (1, 2, 4, 8, 12, 24, 48)},
    "drop for a day": {f"{lost}%": (24, 1 - lost / 100) for lost in (20, 30, 40, 50, 60, 80, 100)},
    "surge for three hours": {f"x{factor}": (3, factor) for factor in (1.5, 2, 3, 4, 6, 10, 15)},
}


def examine(log):
    with patch("armtwist._studies.diagnosis.procedure.forecast", return_value=None):
        diagnosis = diagnose(log, progress=False)
    return diagnosis, [each for each in diagnosis.incidents if each["fault"]]


def clean_log(seed):
    random = np.random.default_rng([seed, 1])
    traits = [trait for trait in TRAITS if random.random() < 0.5]
    rates = random.choice([0.03, 0.1, 0.3]) * 0.85 ** np.arange(random.choice([2, 3, 6]))
    days, visits = random.choice([7, 14, 28]), random.choice([500, 3000, 15_000])
    return traits, shop(seed, traits, days, visits, rates, counts=random.random() < 0.25)


def clean(options):
    logs, alarms = Counter(), Counter()
    for seed in range(options.seed, options.seed + options.logs):
        traits, log = clean_log(seed)
        logs.update(["", *traits])
        alarms.update(["", *traits] if examine(log)[1] else [])
    print_row("Clean logs with a fault", f"{alarms['']} of {logs['']}", "at most 5%", alarms[""] <= 0.05 * logs[""])
    for trait in TRAITS:
        print_row(f"Those with the trait `{trait}`", f"{alarms[trait]} of {logs[trait]}")


def planted(options):
    """A fault is found if it is the only one, with its kind, arm and days, and the best arm is right."""
    for name, (plant, kind, arm, *days) in FAULTS.items():
        hits = 0
        for seed in range(options.seed, options.seed + 10):
            diagnosis, faults = examine(plant(shop(seed, ["weekly", "returning"][: seed % 3], visits_a_day=10_000)))
            if [(each["kind"], each["arm"]) for each in faults] == [(kind, arm)] and diagnosis.best == "A":
                found = [(np.datetime64(faults[0][end]) - START) / np.timedelta64(1, "D") for end in ("from", "to")]
                hits += np.allclose(found, days, atol=max(0.15, 0.05 * np.ptp(days)), rtol=0)
        print_row(f"Found: {name}", f"{hits} of 10", "at least 9", hits >= 9)


def is_found(visits, hours, factor):
    """Whether 8 logs of 10 show an incident of the right kind that overlaps the true one."""
    hits = 0
    for seed in range(10):
        first = int(np.random.default_rng(seed).integers(72, 264))
        found = shifts(seed, visits_a_day=visits, accident=(0, first, hours, factor))
        hits += any((each.ratio > 1) == (factor > 1) and each.periods[first : first + hours].any() for each in found)
        if hits == 8 or seed + 1 - hits > 2:
            break
    return hits == 8


def smallest(options):
    """The logs are two weeks of Thompson sampling on click rates of 3% to 5%, and an incident hits the best arm."""
    print(f"\n| Visits a day | {' | '.join(LADDERS)} |\n|---|---|---|---|")
    for visits in TRAFFIC:
        cells = []
        for ladder in LADDERS.values():
            place = bisect_left(list(ladder.values()), True, key=lambda incident, n=visits: is_found(n, *incident))
            cells.append([*ladder, "none of those tried"][place])
        print(f"| {visits:,} | {' | '.join(cells)} |", flush=True)


def main():
    parts = {part.__name__: part for part in (clean, planted, smallest)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--logs", type=int, default=200, help="clean logs")
    parser.add_argument("--seed", type=int, default=0, help="that of the first log")
    options = parser.parse_args()
    print_header()
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
