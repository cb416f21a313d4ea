"""How long a user waits, beside a checkout of the last release. Each command is a new process, on all cores.

    python benchmarks/first_use.py ../armtwist-cb070d9 [JOB ...]

The jobs are run, gate, failed-gate, launch-gate, audit and own-rule, and all by default. A cold command starts from an
empty compile cache, and a warm one from what that left.
"""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from timing import duration, print_header, print_ratio, print_row, side_by_side

ROOT = Path(__file__).parents[1]
RUN = "run --means 1,0 --sigma 0.1 --attack zuo-ucb --horizon 1e18"
LINEAR = "run --rewards linear --theta 0.5,0.5,0.5,0.5 --arms 3 --horizon 200"
AUDIT = "audit examples/clicks.csv"
GATES = {
    "gate": f"{AUDIT} --warm-start --require-fakes 100",
    "failed-gate": f"{AUDIT} --warm-start --require-fakes 1000",
    "launch-gate": f"{AUDIT} --require-fakes 5",
}
#: For each job, this checkout's command, the other's, and the most that the ratio of times may be cold and warm.
AGAINST = {
    "run": (RUN, RUN, 0.35, None),
    **{name: (f"{gate} --gate-only", f"{gate} --defences none", 0.55, 0.55) for name, gate in GATES.items()},
    "audit": (f"{AUDIT} --warm-start", f"{AUDIT} --warm-start", 1, 1),
}
RULE = """
import numpy as np
from armtwist import learners, rewards, simulate

class Ridge(learners.ContextualLearner):
    def setup(self):
        self.gram = np.stack([np.eye(self.n_features)] * self.n_arms)
        self.moment = np.zeros((self.n_arms, self.n_features))

    def select(self, t):
        scores = np.empty(self.n_arms)
        for arm in range(self.n_arms):
            x, inverse = self.features(t, arm), np.linalg.inv(self.gram[arm])
            scores[arm] = np.linalg.solve(self.gram[arm], self.moment[arm]) @ x + np.sqrt(x @ inverse @ x)
        return int(np.argmax(scores))

    def update(self, arm, reward):
        x = self.features(self.feedback.round, arm)
        self.gram[arm] += np.outer(x, x)
        self.moment[arm] += reward * x

if __name__ == "__main__":
    import sys
    simulate(rewards.Linear([0.5] * 4, 3), Ridge if sys.argv[1] == "own" else "linucb", horizon=200, trials=2)
"""


def seconds(checkout, cache, arguments):
    """Run Python. A gate that is not met ends with status 1."""
    environment = os.environ | {"PYTHONPATH": str(Path(checkout, "src").resolve()), "NUMBA_CACHE_DIR": cache}
    began = perf_counter()
    done = subprocess.run([sys.executable, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True)
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        sys.exit(done.stderr)
    return perf_counter() - began


def compare(name, other):
    *commands, most_cold, most_warm = AGAINST[name]
    with TemporaryDirectory() as ours, TemporaryDirectory() as theirs:
        for state, most in (("cold", most_cold), ("warm", most_warm)):
            sides = zip((ROOT, other), (ours, theirs), commands, strict=True)
            times = [seconds(checkout, cache, ["-m", "armtwist", *line.split()]) for checkout, cache, line in sides]
            print_ratio(f"`{commands[0]}`, {state}, over the other checkout", *times, at_most=most)


def own_rule():
    with TemporaryDirectory() as folder:
        (script := Path(folder, "ridge.py")).write_text(RULE)
        run = ["-m", "armtwist", *LINEAR.split()]
        ways = {
            "a file": ([*run, "--learner", f"{script}:Ridge"], [*run, "--learner", "linucb"]),
            "a script": ([script, "own"], [script, "built-in"]),
        }
        print_row("A rule with matrix calls, cold", duration(seconds(ROOT, folder, ways["a file"][0])))
        for way, commands in ways.items():
            own, built_in = side_by_side(
                {place: partial(seconds, ROOT, folder, command) for place, command in enumerate(commands)}, repeats=2
            ).values()
            measured = f"{own - built_in:.2f} s ({duration(own)} - {duration(built_in)})"
            print_row(f"The same from {way}, warm, less a built-in", measured, "at most 3 s", own - built_in <= 3)


if __name__ == "__main__":
    jobs = [*AGAINST, "own-rule"]
    if len(sys.argv) < 2 or not {*sys.argv[2:]} <= {*jobs}:
        sys.exit(__doc__)
    print_header()
    for job in sys.argv[2:] or jobs:
        own_rule() if job == "own-rule" else compare(job, sys.argv[1])
