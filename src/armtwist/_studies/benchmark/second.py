"""Version 2 of the standard benchmark: its tables and their entrants. A released version never changes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

NAME = "benchmark-2"
#: Fresh trials behind each figure.
TRIALS = 40
#: In a learner's spec, this stands for the attack's limit, which that learner is told.
TOLD = "=C"
BASELINE = "uniform"

_LEARNERS = (
    *("barbar", "barbar:lam=100", "beta-thompson", "elimination", "elimination:budget=C", "epsilon-greedy", "exp3"),
    *("gaussian-thompson", "kl-ucb", "quantal", "smoothed", "trimmed-ucb", "tsallis-inf", "ucb", "uniform"),
    *("widened-ucb", "widened-ucb:budget=C"),
)
_LINEAR = ("cw-oful", "linear-greedy", "linear-thompson:v=0.1", "linucb", "linucb:alpha=0", "squarecb", "uniform")


class Table(NamedTuple):
    title: str
    description: str
    #: Options of `run`.
    options: Mapping[str, Any]
    #: The values of the attack's limit. Learners are ranked at the last.
    levels: tuple[int, ...] = (20, 100, 500)
    #: A blind attack is limited to the first rounds, since a budget is charged for the pulled arm alone.
    blind: bool = False
    learners: tuple[str, ...] = _LEARNERS
    #: The trials on which each attack is first tried. Where they are cheap, there are more.
    tuning_trials: int = 2

    @property
    def limit(self) -> str:
        return "stop" if self.blind else "budget"


def _coins(*means: float, horizon: int = 50_000, **options: int) -> dict[str, Any]:
    return {"rewards": "bernoulli", "means": means, "horizon": horizon, **options}


_FLIPS = "The attack sees each pull and its reward, and pays 1 to flip that."
TABLES = (
    Table("Easy", f"Three 0/1 arms with means 0.7, 0.5 and 0.3, for 50,000 rounds. {_FLIPS}", _coins(0.7, 0.5, 0.3)),
    Table(
        "Close",
        f"Three 0/1 arms with means 0.55, 0.5 and 0.45, for 20,000 rounds. {_FLIPS}",
        _coins(0.55, 0.5, 0.45, horizon=20_000),
    ),
    Table(
        "Many arms",
        f"Ten 0/1 arms with means from 0.7 down to 0.25 in even steps, for 50,000 rounds in batches of 250. {_FLIPS}",
        _coins(0.7, 0.65, 0.6, 0.55, 0.5, 0.45, 0.4, 0.35, 0.3, 0.25, batch=250),
        tuning_trials=4,
    ),
    Table(
        "Click rates",
        f"Four 0/1 arms with rates of 5, 4.5, 4 and 3%, for 300,000 rounds in batches of 5,000. {_FLIPS}",
        _coins(0.05, 0.045, 0.04, 0.03, horizon=300_000, batch=5000),
        learners=(*_LEARNERS, "growthbook"),
        tuning_trials=8,
    ),
    Table(
        "Unbounded",
        "Three Gaussian arms with means 0.7, 0.5 and 0.3 and sigma 0.25, for 50,000 rounds. The attack sees each pull "
        "and its reward, may deliver any number, and pays for the size of the change. Learners that need bounded "
        "rewards play behind `clip`, which is itself a defence.",
        {"means": (0.7, 0.5, 0.3), "sigma": 0.25, "horizon": 50_000},
        levels=(500,),
    ),
    Table(
        "Blind to the pull",
        "The arms of the easy table. The attack fixes before the trial what each arm will pay, and may change every "
        "reward of the first 500 rounds. The guarantees of `barbar` and `tsallis-inf` cover such an attack, and say "
        "nothing of those in the other tables.",
        _coins(0.7, 0.5, 0.3),
        levels=(500,),
        blind=True,
    ),
    Table(
        "Contextual",
        "Each of 5,000 rounds brings 20 new arms with 5 features. An arm's mean is linear in its features, with equal "
        "weights of length 1, and sigma is 0.1. The attack sees each pull and its reward, may deliver any number, and "
        "pays for the size of the change.",
        {"rewards": "linear", "theta": (0.4472136,) * 5, "arms": 20, "sigma": 0.1, "horizon": 5000},
        levels=(150,),
        learners=_LINEAR,
    ),
)
