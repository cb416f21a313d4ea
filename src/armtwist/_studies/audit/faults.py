"""What an accident in logging costs, and how long the damage outlives the fix."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf, isinf
from typing import Literal, NamedTuple

import numpy as np

from ... import attacks
from ..._base.arrays import Floats, Ints
from ..._base.document import Table
from ..._base.intervals import Estimate, mean_of
from ..._running.sharing import OutOfTime
from ..._scenario.scenario import Scenario
from .figure import Whole
from .figure_search import FigureSearch
from .subject import Subject, estimate

#: A policy has recovered once it has suffered this share of all that the fault will cost it.
_SUFFERED = 0.9
#: If that takes over this share of the rounds that remain, the loss was still going on at the horizon.
_STILL_GOING = 0.8
_RESAMPLES = 400


class ExtraLoss(NamedTuple):
    """The mean loss a round, over the clean run's, in the windows that end at these rounds."""

    rounds: list[int]
    per_round: list[float]


@dataclass(frozen=True)
class FaultCost:
    fault: str
    attack: str
    when: Literal["early", "late"]
    start: int
    stop: int
    status: Literal["recovered", "not_within_horizon", "not_run"] = "not_run"
    reward_lost: Estimate | None = None
    rounds_to_recover: Whole | None = None
    extra_loss: ExtraLoss | None = None

    def label(self, subject: Subject) -> str:
        return f"{self.fault}, {subject.when('settled' if self.when == 'late' else 'launch')}"

    @property
    def recovery(self) -> str:
        if self.status != "recovered" or not (self.reward_lost and self.rounds_to_recover):
            return "not run" if self.status == "not_run" else "not within the horizon"
        if (self.reward_lost.low or 0) <= 0:
            return "no clear loss"
        value, low, high = self.rounds_to_recover
        if low == high:
            return f"{value:,}" if value else "at once"
        return f"{value:,} ({low:,} to {'beyond the horizon' if high is None else f'{high:,}'})"


def fault_table(subject: Subject, faults: Sequence[FaultCost]) -> Table:
    rows = [
        [fault.label(subject), "nothing", ""]
        if fault.reward_lost and subject.is_negligible(fault.reward_lost.mean)
        else [fault.label(subject), estimate(fault.reward_lost), fault.recovery]
        for fault in faults
    ]
    return Table(["fault", f"loss, {subject.unit}", "visits to recover"], rows)


def measure_faults(search: FigureSearch, trials: int) -> list[FaultCost]:
    """Play each fault on the search's policy, early and late, against the clean run on the same seeds."""
    question, scenario, faults = search.question, search.scenario, []
    for name, attack in _faults(scenario):
        for start in (question.starts[phase] for phase in question.phases):
            stop = min(start + question.fault_rounds - 1, scenario.horizon)
            fault = FaultCost(name, str(attack), "late" if start > 1 else "early", start, stop)
            with suppress(OutOfTime):
                clean = search.simulator.clean(scenario, trials).curves
                faulty = replace(scenario, attack=attack, start=start, stop=stop)
                struck = search.simulator.play(faulty, range(trials), clean.rounds).curves
                extra = struck.regret[:, np.isin(struck.rounds, clean.rounds)] - clean.regret
                fault = _with_loss(fault, extra, clean.rounds, scenario.seed)
            faults.append(fault)
    return faults


def _faults(scenario: Scenario) -> Iterator[tuple[str, attacks.Attack]]:
    world = scenario.world
    best = np.argmax(world.available[0] & (world.gaps()[0] == 0))
    yield "outage of the best arm", attacks.Outage(arm=scenario.rewards.arms[best])
    yield "outage of all arms", attacks.Outage()
    if isinf(scenario.attack_range[1]):
        yield "tenfold spike on all arms", attacks.Spike(factor=10)


def _with_loss(fault: FaultCost, extra: Floats, window_ends: Ints, seed: int) -> FaultCost:
    """Add what each trial's extra regret, up to the end of each window, says of the fault."""
    lost, value, low, high = mean_of(extra[:, -1]), 0.0, 0.0, 0.0
    if (lost.low or 0) > 0:  # Otherwise there is no clear loss to recover from.
        resamples = np.random.default_rng(seed).integers(len(extra), size=(_RESAMPLES, len(extra)))
        resampled = [rounds_to_recover(extra[rows].mean(axis=0), window_ends, fault.stop) for rows in resamples]
        value = rounds_to_recover(extra.mean(axis=0), window_ends, fault.stop)
        low, high = np.quantile(resampled, [0.025, 0.975], method="nearest")
    per_round = np.diff(extra.mean(axis=0), prepend=0) / np.diff(window_ends, prepend=0)
    recovery = (value, min(low, value), max(high, value))
    return replace(
        fault,
        status="not_within_horizon" if isinf(value) else "recovered",
        reward_lost=lost,
        rounds_to_recover=Whole(*(None if isinf(rounds) else int(rounds) for rounds in recovery)),
        extra_loss=ExtraLoss(window_ends.tolist(), per_round.tolist()),
    )


def rounds_to_recover(loss_so_far: Floats, window_ends: Ints, stop: int) -> float:
    """The rounds from the end of a fault, in round `stop`. They are infinite if the loss goes on to the horizon."""
    rounds = max(int(window_ends[np.argmax(loss_so_far >= _SUFFERED * loss_so_far[-1])]) - stop, 0)
    return inf if rounds >= _STILL_GOING * (window_ends[-1] - stop) else rounds
