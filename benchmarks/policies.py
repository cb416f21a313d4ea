"""Libraries' policies over a month of a modest site: 3e7 rounds, with an update every 41,667.

python benchmarks/policies.py          a trial of each library in batches, against the same round by round
python benchmarks/policies.py river    the default audit of examples/river_policy.py, up to its time limit
"""

import sys
from functools import partial
from pathlib import Path
from time import perf_counter

from timing import duration, print_header, print_ratio, print_row, side_by_side

from armtwist import audit, rewards
from armtwist._running.simulate import run
from armtwist._scenario.scenario import Scenario

EXAMPLES = Path(__file__).parents[1] / "examples"
CLICKS = rewards.Log(EXAMPLES / "clicks.csv")
BATCH, BATCHES = 41_667, 720


def policy(library):
    return f"{EXAMPLES / library}_policy.py:make"


def seconds_a_trial(learner, engine, batches, batch=BATCH, trials=1):
    """For 720 batches. A slow way plays fewer, and its time is scaled up."""
    scenario = Scenario(CLICKS, learner, "promote", horizon=batches * batch, batch=batch, reach=0.05, trials=trials)
    seconds = side_by_side({"job": partial(run, scenario, engine=engine, workers=1)}, repeats=2)["job"]
    return seconds * BATCHES / batches / trials


def trials():
    for library in ("river", "mabwiser"):
        batched = seconds_a_trial(policy(library), "batch", BATCHES, trials=5)
        print_row(f"{library}, a trial in batches", duration(batched), "tens of ms", batched < 0.1)
        print_ratio("round by round, against that", seconds_a_trial(policy(library), "python", 2), batched)
        longer = seconds_a_trial(policy(library), "batch", BATCHES, 100 * BATCH, trials=5)
        print_ratio("batches 100 times as long, against that", longer, batched, at_most=2)
    batched = seconds_a_trial(policy("vowpal_wabbit"), "batch", 10)
    print_row("Vowpal Wabbit, a trial in batches", duration(batched))
    print_ratio("round by round, against that", seconds_a_trial(policy("vowpal_wabbit"), "python", 2), batched)


def default_audit(library):
    began = perf_counter()
    report = audit(CLICKS, policy(library), horizon=3 * 10**7, batch=BATCH, progress=False).to_dict()
    count, seconds = report["trials"], perf_counter() - began
    print_row(
        f"{library}, trials behind the audit's figures", f"{count} in {duration(seconds)}", "at least 32", count >= 32
    )


if __name__ == "__main__":
    print_header()
    default_audit(sys.argv[1]) if sys.argv[1:] else trials()
