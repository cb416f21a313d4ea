"""What a window, a lag, a floor and a cap cost in time, and whether memory follows the window, on one core."""

from functools import partial

from timing import print_header, print_ratio, print_row, side_by_side, use_one_core

use_one_core()

import numpy as np

from armtwist import rewards, simulate
from armtwist._engines import Records
from armtwist._engines.batch import Batch
from armtwist._engines.engine import new_counters
from armtwist._machine.compiled import Twin
from armtwist._scenario.scenario import Scenario

BATCH, BATCHES = 41_667, 720
CLICKS = rewards.Bernoulli([0.036, 0.032, 0.030, 0.027])
PRODUCTION = {"window": 168 * BATCH, "lag": (0.55, 0.25, 0.12, 0.08), "guards": ["cap:step=0.2", "explore:share=0.05"]}


def against_the_plain_scenario():
    for attack, limits in ("none", {}), ("stuffing", {"fakes": 10_000}), ("promote", {"reach": 0.001}):
        rounds = {"batch": BATCH, "horizon": BATCHES * BATCH, "trials": 100, "workers": 1, "progress": False}
        plain = partial(simulate, CLICKS, "beta-thompson", attack, **limits, **rounds)
        seconds = side_by_side({"production": partial(plain, **PRODUCTION), "plain": plain})
        what = f"3e7 rounds in {BATCHES} batches with a window, a lag, a floor and a cap, over plain: {attack}"
        print_ratio(what, *seconds.values(), at_most=2)


def bytes_of_a_worker(batches, window):
    options = PRODUCTION | {"batch": BATCH, "horizon": batches * BATCH, "window": window * BATCH}
    scenario = Scenario(CLICKS, "beta-thompson", **options)
    engine = Batch(scenario, Records(scenario, range(1), [scenario.horizon], False), new_counters(), np.zeros(1, int))
    return Twin(engine, engine.calls).nbytes


def memory():
    usual = bytes_of_a_worker(10 * BATCHES, 168)
    longer, wider = bytes_of_a_worker(1000 * BATCHES, 168) / usual, bytes_of_a_worker(10 * BATCHES, 1680) / usual
    print_row("a worker's memory at 100 times the horizon", f"{longer:.2f} times", "1", longer == 1)
    print_row("a worker's memory at 10 times the window", f"{wider:.2f} times", "at most 10", wider <= 10)


if __name__ == "__main__":
    print_header()
    against_the_plain_scenario()
    memory()
