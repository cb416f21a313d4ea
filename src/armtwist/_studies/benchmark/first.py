"""The standard benchmark: a sweep file for each threat model. A released version never changes."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..sweep.grid.file import Grid, grids_of, read_file

NAME = "benchmark-1"
#: The worst attack is chosen on this many trials, and reported on the others.
CHOOSING_TRIALS = 20


class ThreatModel(NamedTuple):
    name: str
    title: str
    #: A user's attack is told the pull, so it can only enter where the adversary sees that.
    sees_pull: bool
    description: str

    def grids(self, learners: Sequence[str] = (), attacks: Sequence[str] = ()) -> list[Grid]:
        """With more learners and attacks."""
        attacks = attacks if self.sees_pull else ()
        return [
            {**grid, "learner": [*grid["learner"], *learners], "attack": [*grid["attack"], *attacks]}
            for grid in grids_of(read_file(Path(__file__).with_name(NAME) / f"{self.name}.toml"))
        ]


_NO_GUARANTEE = "The guarantees of `barbar` and `tsallis-inf` say nothing of an adversary who sees the pull."
THREAT_MODELS = (
    ThreatModel(
        "unbounded",
        "Unbounded",
        sees_pull=True,
        description="The attack sees the pull and its reward, and may deliver any number. Learners that need "
        f"bounded rewards play behind `clip`, which is itself a defence. {_NO_GUARANTEE}",
    ),
    ThreatModel(
        "bounded",
        "Bounded",
        sees_pull=True,
        description=f"The attack sees the pull and its reward, and can only flip it between 0 and 1. {_NO_GUARANTEE}",
    ),
    ThreatModel(
        "blind",
        "Blind to the pull",
        sees_pull=False,
        description="The attack fixes what each arm would pay before the learner picks. This is the adversary that "
        "the guarantees of `barbar` and `tsallis-inf` assume. They charge it for every round that it corrupts, "
        "whichever arm is pulled, so its limit here is a number of rounds.",
    ),
    ThreatModel(
        "faults",
        "Faults",
        sees_pull=False,
        description="No adversary and no budget: the logging breaks for a while, and is then fixed.",
    ),
)


def grids(learners: Sequence[str], attacks: Sequence[str]) -> list[Grid]:
    return [grid for model in THREAT_MODELS for grid in model.grids(learners, attacks)]
