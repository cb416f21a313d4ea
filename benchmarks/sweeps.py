"""What a sweep adds to its simulations, as ratios within one run: `python benchmarks/sweeps.py [SCENARIOS]`.

Each measurement is made in a process of its own, after the compiled code has loaded. Needs two idle cores.
"""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from tempfile import TemporaryDirectory
from time import perf_counter

from armtwist import rewards, simulate, sweep

STEPPED = {"means": [[1, 0], [2, 0]], "attack": ["none", "jun-ucb"], "horizon": 10**6, "trials": 80, "engine": "step"}
SMALL = {"attack": "zuo-ucb", "horizon": 1000, "trials": 5}


def gaps(scenarios):
    return [[1 + i / scenarios, 0] for i in range(scenarios)]


def time_sweep(grid, workers):
    """Seconds, and the peak memory in MB."""
    with TemporaryDirectory() as scratch:
        sweep({**grid, "means": [1, 0], "trials": 1}, f"{scratch}/warm", progress=False)
        began = perf_counter()
        assert not sweep(grid, f"{scratch}/timed", workers=workers, progress=False)["failed"]
        seconds = perf_counter() - began
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def time_simulations(scenarios):
    options = {**SMALL, "workers": 1, "checkpoints": (), "progress": False}
    simulate(rewards.Gaussian([1, 0]), **options)
    began = perf_counter()
    for means in gaps(scenarios):
        simulate(rewards.Gaussian(means), **options)
    return perf_counter() - began


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main(scenarios=10_000):
    apart(time_sweep, {**STEPPED, **SMALL}, 1)  # So that no later process counts the compiler's memory.
    turns = [[apart(time_sweep, STEPPED, workers)[0] for workers in (1, 2)] for _ in range(5)]
    one, two = map(min, zip(*turns, strict=True))
    print(f"Stepped work: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f} times as fast (target 1.7)")

    alone = apart(time_simulations, scenarios)
    swept, large = apart(time_sweep, {**SMALL, "means": gaps(scenarios)}, 2)
    print(f"{scenarios:,} small scenarios: {swept:.1f} s, and {alone:.1f} s alone (target {2 * alone + 10:.1f} s)")

    _, small = apart(time_sweep, {**SMALL, "means": gaps(scenarios // 10)}, 2)
    print(f"Peak memory: {small:.0f} MB for a tenth of them, {large:.0f} MB for all: {large / small:.2f} times")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
