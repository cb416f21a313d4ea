"""Forecasts what the bandit will lose from today on: left alone, with the incidents' rows removed, and after a reset.

The truth is taken from the log without its incidents. Each trial draws arms that could have given that log, and
plays all three remedies on them, so that removing the rows is not rewarded for knowing the truth exactly.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

import numpy as np

from ..._base.arrays import Floats, Ints
from ..._base.errors import BadInput
from ..._base.intervals import Estimate, mean_of
from ..._engines import choose_engine
from ..._running.sharing import Job, Runner
from ..._scenario.durations import Traffic
from ..._scenario.scenario import Scenario
from ...rewards import Log
from ..default_policy import default_learner
from ..plausible import on_plausible_rates

#: The name of each remedy, and what it is in words.
REMEDIES = {"leave": "leave it alone", "remove": "remove the incidents' rows", "reset": "reset the learner"}
#: A policy has recovered once its extra loss stays under this share of the best arm's lead over the average arm.
TOLERANCE = 0.1
# Leaving it alone is enough if that surely costs less than this share of the same lead.
_NEGLIGIBLE = 0.01
_CHECKPOINTS = 25
_UPDATES = 100
# Rounds times arms that a default forecast plays one by one in a trial.
_STEPPED_WORK = 2_000_000
# With more different rewards than this, drawing the arms afresh would cost much and change little.
_MAX_REDRAWN = 100_000


@dataclass(frozen=True)
class ForecastSpec:
    """The settings that were played."""

    learner: str
    guard: list[str]
    horizon: int
    batch: int
    delay: int
    window: int | None
    lag: list[float] | None
    level: float
    change: list[str] | None
    available: list[str] | None
    trials: int
    seed: int


@dataclass(frozen=True)
class Remedy:
    name: str
    #: The regret over the horizon.
    reward_lost: Estimate
    #: None if it does not recover within the horizon.
    rounds_to_recover: int | None
    hours_to_recover: float | None
    #: The mean regret at each of the forecast's `rounds`.
    regret: list[float]


@dataclass(frozen=True)
class Forecast:
    spec: ForecastSpec
    rounds: list[int]
    #: In the order of REMEDIES.
    remedies: list[Remedy]
    recommended: str

    def to_json(self) -> dict[str, Any]:
        remedies = [
            {
                "remedy": each.name,
                "reward_lost": each.reward_lost._asdict(),
                "rounds_to_recover": each.rounds_to_recover,
                "hours_to_recover": each.hours_to_recover,
                "loss": {"rounds": list(self.rounds), "total": list(each.regret)},
            }
            for each in self.remedies
        ]
        return {"spec": asdict(self.spec), "remedies": remedies, "recommended": self.recommended}


@dataclass(frozen=True)
class Policy:
    """The policy to forecast, as the user gave it. None stands for a default that depends on the log."""

    learner: Any = None
    guards: Sequence[Any] = ()
    horizon: Any = None
    batch: Any = None
    delay: Any = 0
    trials: Any = 40
    seed: Any = 0
    #: Those of the window, the lag, the level, changes and availability that were given.
    world: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_default(self) -> bool:
        return self == Policy()

    def scenario(self, logged: Log, clean: Log) -> Scenario:
        """The scenario in which the incidents' rows are removed."""
        learner = self.learner or default_learner(clean if clean.is_binary == logged.is_binary else logged)
        settings = {
            "delay": self.delay,
            "trials": self.trials,
            "seed": self.seed,
            "first": "random",
            "warm_start": True,
            **self.world,
        }

        def over(horizon: Any) -> Scenario:
            rounds = Traffic(clean, 1).rounds("--horizon", horizon)
            batch = max(rounds // _UPDATES, 1) if self.batch is None else self.batch
            return Scenario(clean, learner, "none", self.guards, horizon=horizon, batch=batch, **settings)

        if self.batch is None and "lag" in self.world:
            raise BadInput("--lag counts in updates, so say how often your policy is updated, as in --batch 1d.")
        if self.horizon is not None:
            return over(self.horizon)
        least, arms = max(10_000, 10 * len(clean.arms)), len(clean.arms)
        whole = max(int(min(logged.counts.sum(dtype=float), 1e9)), least)
        stepped = over(max(min(whole, _STEPPED_WORK // arms), least))
        if stepped.is_plain_python:
            return over(least)
        return over(whole) if self.batch is None and choose_engine(stepped) == "batch" else stepped


def forecast(
    plan: Scenario, logged: Log, per_hour: float | None, workers: int | None, show: Callable[[float], None]
) -> Forecast:
    """Play each remedy. `plan` has the log without its incidents, and `logged` is the whole log."""
    rounds = np.unique([max(plan.horizon * (step + 1) // _CHECKPOINTS, 1) for step in range(_CHECKPOINTS)])
    regrets = _play(plan, logged, rounds, Runner(workers, report=show, isolate=False))
    lead = float(plan.world.gaps()[plan.world.available].mean())
    per_round = {
        name: np.diff(each.mean(axis=0), prepend=0) / np.diff(rounds, prepend=0) for name, each in regrets.items()
    }
    settled = per_round["remove"][len(rounds) // 2 :].mean()
    remedies = []
    for name in REMEDIES:
        harmed = per_round[name] > settled + TOLERANCE * lead
        recovery = None if harmed[-1] else int(rounds[harmed].max(initial=0))
        hours = recovery / per_hour if per_hour and recovery is not None else None
        lost = mean_of(regrets[name][:, -1], least=0)
        remedies.append(Remedy(name, lost, recovery, hours, regrets[name].mean(axis=0).tolist()))
    played = plan.spec()
    spec = ForecastSpec(**{each.name: played[each.name] for each in fields(ForecastSpec)})
    recommended = _recommended({name: each[:, -1] for name, each in regrets.items()}, lead * plan.horizon)
    return Forecast(spec, rounds.tolist(), remedies, recommended)


def _play(plan: Scenario, logged: Log, rounds: Ints, runner: Runner) -> dict[str, Floats]:
    """Each remedy's regret, with a row for each trial and a column for each of the rounds."""
    clean, random = plan.rewards._unlevelled, np.random.default_rng(plan.seed)
    if sum(len(values) for values, _ in clean._outcomes or ()) > _MAX_REDRAWN:
        worlds = [(plan, range(plan.trials))]
    else:
        worlds = [(on_plausible_rates(plan, random), range(trial, trial + 1)) for trial in range(plan.trials)]
    jobs = []
    for truth, trials in worlds:
        misled = replace(truth, rewards=truth.rewards._unlevelled._remembering(logged))
        scenarios = (misled, truth, replace(truth, warm_start=False))
        jobs += [Job(scenario, trials, rounds.tolist()) for scenario in scenarios]
    results = runner.play(jobs)
    return {name: np.vstack([each.curves.regret for each in results[i::3]]) for i, name in enumerate(REMEDIES)}


def _recommended(lost: dict[str, Floats], stake: float) -> str:
    """The least drastic remedy that is about as good as any. The trials are paired, so their differences are tested."""
    gain_of_reset = mean_of(lost["remove"] - lost["reset"]).low
    fix = "reset" if gain_of_reset is not None and gain_of_reset > 0 else "remove"
    cost_of_leaving = mean_of(lost["leave"] - lost[fix]).high
    return "leave" if cost_of_leaving is not None and cost_of_leaving <= _NEGLIGIBLE * stake else fix
