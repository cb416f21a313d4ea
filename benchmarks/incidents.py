"""How often the diagnosis raises a false alarm, and the smallest incident that it finds, against traffic.

    python benchmarks/incidents.py [--logs 30]

The logs are those of tests/logs/traffic.py: two weeks of Thompson sampling on four arms whose click rates are 3% to
5%, with daily and weekly cycles. An incident hits the best arm, at a random hour of days 4 to 11.
"""

import argparse
import sys
from bisect import bisect_left
from pathlib import Path

import numpy as np
from timing import print_header, print_row

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "logs"))
from traffic import shifts

TRAFFIC = (1_000, 10_000, 100_000, 1_000_000)
#: From the smallest incident to the largest, each with its hours and its factor on the rate.
LADDERS = {
    "outage": {f"{hours} h": (hours, 0) for hours in (1, 2, 4, 8, 12, 24, 48)},
    "drop for a day": {f"{lost}%": (24, 1 - lost / 100) for lost in (20, 30, 40, 50, 60, 80, 100)},
    "surge for three hours": {f"x{factor}": (3, factor) for factor in (1.5, 2, 3, 4, 6, 10, 15)},
}


def is_found(visits, hours, factor):
    """Whether 8 logs of 10 show an incident of the right kind that overlaps the true one."""
    hits = 0
    for seed in range(10):
        first = int(np.random.default_rng(seed).integers(72, 264))
        found = shifts(seed, visits_a_day=visits, accident=(0, first, hours, factor))
        hits += any(each.rises == (factor > 1) and each.first < first + hours and each.stop > first for each in found)
        if hits == 8 or seed + 1 - hits > 2:
            break
    return hits == 8


def smallest(visits, ladder):
    place = bisect_left(list(ladder.values()), True, key=lambda incident: is_found(visits, *incident))
    return [*ladder, "none of those tried"][place]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--logs", type=int, default=30, help="clean logs at each level of traffic")
    logs = parser.parse_args().logs
    print_header()
    alarms = sum(bool(shifts([visits, seed], visits_a_day=visits)) for visits in TRAFFIC for seed in range(logs))
    total = logs * len(TRAFFIC)
    print_row("Clean logs with an incident", f"{alarms} of {total}", "at most 5%", alarms <= 0.05 * total)
    print(f"\n| Visits a day | {' | '.join(LADDERS)} |\n|---|---|---|---|")
    for visits in TRAFFIC:
        print(f"| {visits:,} | {' | '.join(smallest(visits, ladder) for ladder in LADDERS.values())} |", flush=True)


if __name__ == "__main__":
    main()
