"""What an accident in logging costs, and how long the damage outlives the fix."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from math import inf, isinf
from typing import Any

import numpy as np

from ... import attacks
from ..._base.arrays import Floats, Ints
from ..._base.intervals import mean_of
from ..._running.sharing import OutOfTime
from ..._scenario.scenario import Scenario
from .question import Question
from .timekeeper import Timekeeper

#: A policy has recovered once it has suffered this share of all that the fault will cost it.
_SUFFERED = 0.9
#: If that takes over this share of the rounds that remain, the loss was still going on at the horizon.
_STILL_GOING = 0.8
_RESAMPLES = 400


def fault_rows(timekeeper: Timekeeper, question: Question, scenario: Scenario, trials: int) -> list[dict[str, Any]]:
    """A row for each fault, early and late, against the clean run on the same seeds."""
    rows, starts = [], {"early": 1} | ({"late": late} if (late := question.starts["settled"]) > 1 else {})
    for name, attack in _faults(scenario):
        for when, start in starts.items():
            stop = min(start + question.fault_rounds - 1, scenario.horizon)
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
    lost, stop = mean_of(extra[:, -1]), faulty.stop or 0
    value = low = high = 0.0
    if (lost.low or 0) > 0:  # Otherwise there is no clear loss to recover from.
        resamples = np.random.default_rng(scenario.seed).integers(trials, size=(_RESAMPLES, trials))
        spread = [rounds_to_recover(extra[rows].mean(axis=0), clean.rounds, stop) for rows in resamples]
        value = rounds_to_recover(extra.mean(axis=0), clean.rounds, stop)
        low, high = np.quantile(spread, [0.025, 0.975], method="nearest")
    figures = {"value": value, "low": min(low, value), "high": max(high, value)}
    per_round = np.diff(extra.mean(axis=0), prepend=0) / np.diff(clean.rounds, prepend=0)
    return {
        "status": "not_within_horizon" if isinf(value) else "recovered",
        "reward_lost": lost._asdict(),
        "rounds_to_recover": {name: None if isinf(figure) else int(figure) for name, figure in figures.items()},
        "extra_loss": {"rounds": clean.rounds.tolist(), "per_round": per_round.tolist()},
    }


def rounds_to_recover(loss_so_far: Floats, window_ends: Ints, stop: int) -> float:
    """From the fault's end, in round `stop`. Infinite if the loss goes on to the horizon."""
    rounds = max(int(window_ends[np.argmax(loss_so_far >= _SUFFERED * loss_so_far[-1])]) - stop, 0)
    return inf if rounds >= _STILL_GOING * (window_ends[-1] - stop) else rounds
