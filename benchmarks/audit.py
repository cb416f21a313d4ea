"""The default audit on all cores, and its `batch` rows at 100 times the horizon and batch.

It audits headline test 52582399f6354cdf7c0074d4 of the Upworthy Research Archive (Matias, Munger, Aubin
Le Quere and Ebersole, 2021). Give it the archive as a CSV of test_id, arm, impressions and clicks:

    python benchmarks/audit.py upworthy_exploratory_counts.csv
"""

import sys
from dataclasses import replace
from time import perf_counter

from timing import duration, print_header, print_ratio, print_row

from armtwist import audit, rewards
from armtwist._engines import choose_engine
from armtwist._studies.audit import defences


def timed_audit(log, **options):
    began = perf_counter()
    report = audit(log, progress=False, **options).to_dict()
    return perf_counter() - began, (report["trials"], [row.get("trials") for row in report["defences"]])


def only_rows_on_the_batch_engine():
    every_defence = defences._defences
    defences._defences = lambda scenario: (
        row for row in every_defence(scenario) if choose_engine(replace(scenario, **row[2])) == "batch"
    )


if __name__ == "__main__":
    log = rewards.Log(
        sys.argv[1], count="impressions", successes="clicks", where={"test_id": "52582399f6354cdf7c0074d4"}
    )
    print_header()
    timed_audit(log)  # Compiles.
    seconds, _ = timed_audit(log)
    print_row("default audit", duration(seconds), "about 30 s", seconds < 33)
    only_rows_on_the_batch_engine()
    (short, plan), (long, same_plan) = timed_audit(log), timed_audit(log, horizon=5 * 10**6, batch=50_000)
    assert plan == same_plan
    print_ratio("its batch rows, at 100 times the horizon and batch", long, short, at_most=2)
