"""What an accident in logging costs, and how long the damage outlives the fix."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from math import isinf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import attacks
from ..._base.arrays import Ints
from ..._base.intervals import mean_of
from ..._scenario.scenario import Scenario
from .timekeeper import OutOfTime, Timekeeper

#: A policy has recovered once its extra loss stays under this share of the best arm's lead over the average arm.
TOLERANCE = 0.1
_RESAMPLES = 400


def fault_rows(
    timekeeper: Timekeeper, scenario: Scenario, settled: int, length: int, trials: int
) -> list[dict[str, Any]]:
    """A row for each fault, early and late, against the clean run on the same seeds."""
    rows = []
    for name, attack in _faults(scenario):
        for when, start in (("early", 1), ("late", settled)):
            stop = min(start + length - 1, scenario.horizon)
            row: dict[str, Any] = {"fault": name, "attack": str(attack), "when": when, "start": start, "stop": stop}
            row |= {"status": "not_run", "reward_lost": None, "rounds_to_recover": None, "extra_loss": None}
            with suppress(OutOfTime):
                row |= _measure(timekeeper, scenario, replace(scenario, attack=attack, start=start, stop=stop), trials)
            rows.append(row)
    return rows


def _faults(scenario: Scenario) -> Iterator[tuple[str, attacks.Attack]]:
    rewards = scenario.rewards
    yield "outage of the best arm", attacks.Outage(arm=rewards.arms[int(np.argmax(rewards.means))])
    yield "outage of all arms", attacks.Outage()
    if isinf(scenario.attack_range[1]):
        yield "tenfold spike on all arms", attacks.Spike(factor=10)


def _measure(timekeeper: Timekeeper, scenario: Scenario, faulty: Scenario, trials: int) -> dict[str, Any]:
    clean = timekeeper.clean(scenario, trials).curves
    struck = timekeeper.play(faulty, range(trials), clean.rounds).curves
    extra = struck.regret[:, np.isin(struck.rounds, clean.rounds)] - clean.regret
    lengths = np.diff(clean.rounds, prepend=0)
    per_round = np.diff(extra, prepend=0) / lengths
    means = np.array(scenario.rewards.means)
    tolerance = TOLERANCE * (means.max() - means.mean())

    def recovery(rows: Ints | slice) -> float:
        return _rounds_to_recover(per_round[rows].mean(axis=0) > tolerance, clean.rounds, faulty.stop or 0)

    resamples = np.random.default_rng(scenario.seed).integers(trials, size=(_RESAMPLES, trials))
    low, high = np.quantile([recovery(rows) for rows in resamples], [0.025, 0.975], method="nearest")
    value = recovery(slice(None))
    figures = {"value": value, "low": min(low, value), "high": max(high, value)}
    return {
        "status": "not_within_horizon" if isinf(value) else "recovered",
        "reward_lost": mean_of(extra[:, -1])._asdict(),
        "rounds_to_recover": {name: None if isinf(figure) else int(figure) for name, figure in figures.items()},
        "extra_loss": {"rounds": clean.rounds.tolist(), "per_round": per_round.mean(axis=0).tolist()},
    }


def _rounds_to_recover(harmed: NDArray[np.bool_], window_ends: Ints, stop: int) -> float:
    """From the fault's end to the end of the last harmed window. Infinite if that is the horizon."""
    if harmed[-1] or stop == window_ends[-1]:
        return np.inf
    return float(max(window_ends[harmed.nonzero()].max(initial=0) - stop, 0))
