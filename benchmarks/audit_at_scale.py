"""One audit of a month's traffic, 3e7 rounds in 720 batches, within the default time limit and on all cores.

    python benchmarks/audit_at_scale.py            # from today, with 9e7 pulls behind it
    python benchmarks/audit_at_scale.py days       # from a 28-day log, with a window, a lag, a floor and a cap
    python benchmarks/audit_at_scale.py river      # or mabwiser, or vowpal_wabbit

A library's policy may take the whole limit of two minutes.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from timing import duration, print_header, print_row

from armtwist import audit, rewards

EXAMPLES = Path(__file__).parents[1] / "examples"
MONTH = {"horizon": 3 * 10**7, "batch": 41_667, "progress": False}
TODAY = "arm,count,successes\nA,88000000,4400000\nB,1400000,68600\nC,400000,18800\nD,200000,9000\n"


def timed(log, **options):
    began = perf_counter()
    report = audit(log, **MONTH | options).to_dict()
    return report, perf_counter() - began


def from_today():
    with TemporaryDirectory() as folder:
        (path := Path(folder, "today.csv")).write_text(TODAY)
        report, seconds = timed(rewards.Log(path), warm_start=True)
    print_row("audit from today", duration(seconds), "within 120 s", seconds <= 120)
    ran = sum(row["status"] == "run" for row in report["defences"])
    print_row("its defences", f"{ran} of {len(report['defences'])}", "no row left out", report["complete"])


def from_28_days():
    lag, visits = (0.55, 0.25, 0.12, 0.08), np.tile([15_000, 2500, 1500, 1000], (28, 1))
    arrived = np.append(np.ones(24), np.cumsum(lag)[::-1])
    conversions = np.random.default_rng(0).binomial(visits, np.outer(arrived, [0.036, 0.032, 0.03, 0.027]))
    columns = {"day": np.repeat(pd.date_range("2026-03-01", periods=28), 4), "arm": list("ABCD") * 28}
    log = rewards.Log(pd.DataFrame(columns | {"visits": visits.ravel(), "conversions": conversions.ravel()}))
    policy = {"window": "7d", "lag": lag, "guards": ["cap:step=0.2", "explore:share=0.05"]}
    report, seconds = timed(log, warm_start=True, horizon="14d", batch="1d", **policy)
    is_met = report["complete"] and seconds <= 120
    print_row("audit of a 28-day log", duration(seconds), "within 120 s, no row left out", is_met)


def of_a_library(name):
    report, seconds = timed(rewards.Log(EXAMPLES / "clicks.csv"), learner=f"{EXAMPLES / name}_policy.py:make")
    figures = [
        phase[f"breaking_{limit}"] for phase in (report, report["settled"]) for limit in ("budget", "fakes", "reach")
    ]
    trials = [figure["trials"] for figure in figures if figure["status"] == "found"]
    measured = f"{len(trials)} of 6 figures, from {min(trials, default=0)} trials, in {duration(seconds)}"
    print_row(f"audit of {name}", measured, "at least 32 trials", min(trials, default=0) >= 32)


if __name__ == "__main__":
    print_header()
    if sys.argv[1:] == ["days"]:
        from_28_days()
    else:
        of_a_library(sys.argv[1]) if sys.argv[1:] else from_today()
