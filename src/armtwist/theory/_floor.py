"""A floor under a breaking figure: no attack that spends less breaks half of the trials."""

from dataclasses import dataclass, replace
from math import ceil, floor
from typing import NamedTuple

import numpy as np

from .._base.arrays import Floats
from .._running.sharing import Runner
from .._scenario.scenario import Scenario
from ..guards import Cap, Matched
from ._proofs.capped import MOST_CHANCE, first_shares, is_out_of_reach
from ._proofs.conditions import MAX_COUNT, NoProof, Unbounded, is_users_rule, most_admitted
from ._proofs.race import Limit
from ._proofs.trials import MAX_RIVALS, USUAL_TRIALS, Trials
from ._proven import RISK, Proven, most_chance, tidied
from ._ucb import certificate

#: The trials and the rivals with which a level is tried, and the part of the risk that each try takes.
_EFFORTS = ((14, 3, 0.125), (36, 3, 0.125), (200, MAX_RIVALS, 0.25))
#: A gate that fails to prove a level quickly goes on to a whole floor, so each of the two takes half of the risk.
_RISK_OF_A_FLOOR = RISK / 2
_FIRST_TRIALS, _CURVE_POINTS = 30, 20


class ProvenCurve(NamedTuple):
    """At each level, the most probability with which an attack that spends less breaks a trial."""

    levels: list[float]
    broken: list[float]


@dataclass(frozen=True)
class Floor(Proven):
    curve: ProvenCurve | None = None
    #: A guard that slows attacks down by more than the proof counts on, so that the floor may be far under them all.
    loosened_by: str | None = None


class Prover:
    """Proves floors under one policy's breaking budget or fakes, each spent alone.

    Its methods take the scenario again, which may then have another target or other means.
    """

    def __init__(self, scenario: Scenario, limit: Limit, runner: Runner | None = None) -> None:
        self._limit = limit
        self._races: Trials | NoProof
        try:
            self._races = Trials(scenario, runner or Runner())
            _check_closeness(scenario, self._races)
        except NoProof as reason:
            self._races = reason
        #: By the rewards' scale, which is all that a learner may take from other means.
        self._first_shares: dict[float, Floats | None] = {}
        self._has_certificate = isinstance(self._races, Unbounded) and limit == "budget" and not scenario.bounds

    def floor(self, scenario: Scenario, most: float, trials: int = USUAL_TRIALS) -> Floor:
        """The highest floor that so many trials prove, up to `most`."""
        if self._is_held_by_a_cap(scenario):
            return Floor(most, curve=ProvenCurve([most], [MOST_CHANCE]))
        # An attack that spends less than a level can break only the trials that cost less. So many may be broken.
        place = int(np.searchsorted(most_chance(np.arange(trials), trials, _RISK_OF_A_FLOOR), 0.5)) - 1
        try:
            first = np.minimum(self._costs(scenario, _FIRST_TRIALS, -1, most), most)
            # Only the costs near that place decide the floor, so the first trials say where to take care.
            low, high = np.nextafter(np.quantile(first, 0.2), -1), np.quantile(first, 0.7)
            if (costs := self._costs(scenario, trials, low, high))[place] <= low:
                costs = self._costs(scenario, trials, -1, high)
        except NoProof as reason:
            return self._by_certificate(scenario, most) or Floor(None, str(reason))
        value = tidied(min(float(costs[place]), most), floor) if place >= 0 else 0
        is_monotone = is_users_rule(scenario.learner)
        # The factor leaves room for the other rates that a gate must prove it on.
        if self._limit == "fakes" and value > 2 * most_admitted(scenario):
            return Floor(most, assumes_monotone=is_monotone, curve=ProvenCurve([most], [0.5]))
        costs = np.minimum(costs, most)
        levels = np.unique([*first, *costs[np.linspace(0, trials - 1, _CURVE_POINTS).astype(int)], value])
        levels = levels[levels >= first[0]]
        chances = [most_chance(np.searchsorted(each, levels), len(each), RISK / 2) for each in (first, costs)]
        curve = ProvenCurve(levels.tolist(), np.minimum(*chances).tolist())
        slowing = (Cap, Matched) if self._limit == "fakes" else Cap
        guard = next((each.name for each in scenario.guards if isinstance(each, slowing)), None)
        return Floor(value, assumes_monotone=is_monotone, curve=curve, loosened_by=guard)

    def reaches(self, scenario: Scenario, level: float) -> bool:
        """Whether a floor at this level can be proven. It tries first with a few trials and rivals, which is quick."""
        under = ceil(level) - 1 if self._limit == "fakes" or scenario.rewards.is_binary else level
        under = min(under, most_admitted(scenario)) if self._limit == "fakes" else under

        def is_proven(trials: int, rivals: int, part_of_risk: float) -> bool:
            costs = self._costs(scenario, trials, under, under, rivals)
            return bool(most_chance(np.count_nonzero(costs <= under), trials, RISK * part_of_risk) < 0.5)

        try:
            return level <= 0 or self._is_held_by_a_cap(scenario) or any(is_proven(*effort) for effort in _EFFORTS)
        except NoProof:
            return (self._by_certificate(scenario, level) or Floor(0)).value == level

    def _is_held_by_a_cap(self, scenario: Scenario) -> bool:
        if isinstance(self._races, NoProof):
            return False
        if (scale := scenario.rewards.scale) not in self._first_shares:
            self._first_shares[scale] = first_shares(scenario)
        shares = self._first_shares[scale]
        return shares is not None and is_out_of_reach(scenario, float(shares[scenario.target_arm]))

    def _by_certificate(self, scenario: Scenario, most: float) -> Floor | None:
        """Fall back on the paper's argument for `ucb`, which needs no bounds on the rewards."""
        if not (self._has_certificate and scenario.delta < 0.5 and (value := certificate(scenario).value)):
            return None
        value = min(tidied(value, floor), most)
        return Floor(value, curve=ProvenCurve([value], [scenario.delta]))

    def _costs(self, scenario: Scenario, trials: int, low: float, high: float, rivals: int = MAX_RIVALS) -> Floats:
        """The trials' least costs, in rising order."""
        if isinstance(self._races, NoProof):
            raise self._races
        unit = self._races.width if self._limit == "budget" else 1.0
        alone, ends = replace(scenario, attack=None, fakes=0), np.minimum(np.divide([low, high], unit), MAX_COUNT)
        return np.sort(self._races.least_costs(alone, self._limit, trials, ends[0], ends[1], rivals)) * unit


def _check_closeness(scenario: Scenario, trials: Trials) -> None:
    """A gate passes only by proof where one covers it, so one that is far under every attack would only do harm."""
    (low, high), (least, most) = scenario.rewards.range, scenario.attack_range
    if least > low or most < high:
        raise NoProof("the bounds are narrower than the rewards' range, which no proof makes use of")
    is_capped = any(isinstance(guard, Cap) for guard in scenario.guards)
    if (is_capped or not trials.climbs) and not (scenario.warm_start or scenario.start > 1):
        raise NoProof(f"no bound for {scenario.learner.name}{' under a cap' * is_capped} comes close from launch")
