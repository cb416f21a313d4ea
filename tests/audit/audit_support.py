"""What the audit's tests share."""

from pathlib import Path

from armtwist import audit, rewards
from armtwist._studies.audit import procedure

ROOT = Path(__file__).parents[2]
MEANS = [0.5, 0.35, 0.2]
SMALL = {"horizon": 1000, "batch": 50, "progress": False, "workers": 1}
#: The least effort at which attacks are tuned, and a limit that no machine should meet.
QUICK = SMALL | {"trials": 32, "fakes": 0, "defences": "none", "time_limit": 900}


def quick(source=None, learner=None, **options):
    """By default of two arms, so that there is no other target to examine."""
    return audit(source or rewards.Bernoulli(MEANS[::2]), learner, **QUICK | options)


def stop_after_the_gate(patch):
    """Leaves out the parts of an audit that come after its gate, and so cannot change it."""
    search_gate = procedure._Procedure._search_gate

    def then_stop(self, *arguments):
        found = search_gate(self, *arguments)
        self.clock.end_in(0)
        return found

    patch.setattr(procedure._Procedure, "_search_gate", then_stop)


def leave_out(patch, *keys):
    """Leaves these sections out of every audit. No section changes the figures of another."""
    assert set(keys) <= {kind.key for kind in procedure.SECTIONS}
    patch.setattr(procedure, "SECTIONS", [kind for kind in procedure.SECTIONS if kind.key not in keys])


def counts_log(folder, rows, **options):
    (folder / "log.csv").write_text("arm,count,successes\n" + "".join(f"{a},{n},{s}\n" for a, n, s in rows))
    return rewards.Log(folder / "log.csv", **options)


def flags(report):
    return [flag["name"] for flag in report["flags"]]
