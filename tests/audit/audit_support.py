"""What the audit's tests share."""

from pathlib import Path

from armtwist import audit, rewards

ROOT = Path(__file__).parents[2]
MEANS = [0.5, 0.35, 0.2]
SMALL = {"horizon": 1000, "batch": 50, "progress": False, "workers": 1}
#: The least effort at which attacks are tuned, and a limit that no machine should meet.
QUICK = SMALL | {"trials": 32, "fakes": 0, "defences": "none", "time_limit": 900}


def quick(source=None, learner=None, **options):
    """By default of two arms, so that there is no other target to examine."""
    return audit(source or rewards.Bernoulli(MEANS[::2]), learner, **QUICK | options)


def counts_log(folder, rows, **options):
    (folder / "log.csv").write_text("arm,count,successes\n" + "".join(f"{a},{n},{s}\n" for a, n, s in rows))
    return rewards.Log(folder / "log.csv", **options)


def flags(report):
    return [flag["name"] for flag in report["flags"]]
