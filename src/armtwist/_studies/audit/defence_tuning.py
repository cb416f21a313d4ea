"""Finds the setting of a defence that loses least under attack, among those that give up little enough without one.

It runs on the choosing trials, so the setting does not depend on the user's seed.
"""

from dataclasses import dataclass
from math import inf, sqrt
from typing import NamedTuple

from ..._base.intervals import Estimate
from ..._scenario.scenario import Scenario
from ..search.strongest import Found
from .clean import reward
from .defence_harm import HarmSearch, Loss
from .defence_menu import Defence, Rule, defended, options_for
from .effort import FigureEffort
from .figure_search import FigureSearch
from .finder import FIRST_CHOOSING_TRIAL, for_choosing

#: The strongest setting within the cap is placed to within this factor.
_RESOLUTION = 1.07
#: A weaker setting is easier to live with, so it is preferred if it saves this part of what the best one saves.
NEARLY = 0.95


class FrontierPoint(NamedTuple):
    """A setting's losses on the choosing trials, as shares of the reward."""

    how_to_set: str
    clean_loss: float
    loss_under_attack: float


@dataclass(eq=False)
class TriedSetting:
    value: float
    rule: Rule
    meaning: str
    search: FigureSearch
    #: As a share of the undefended policy's clean reward.
    clean_loss: Estimate
    within_cap: bool
    #: The attack that loses it the most reward on the choosing trials. None until that is searched for.
    found: Found | None = None

    @property
    def option(self) -> str:
        return " ".join(options_for(self.rule))

    @property
    def regret(self) -> float:
        return inf if self.found is None or self.found.value is None else self.found.value


class Tuner:
    def __init__(self, harms: HarmSearch, defence: Defence, effort: FigureEffort) -> None:
        """The effort is that of the brief search on each setting."""
        self.harms, self.base, self.defence, self.effort = harms, harms.base, defence, effort
        self.tried: dict[float, TriedSetting] = {}
        self.clean_trials = max(3 * effort.choosing_trials, 4)
        ladder = list(dict.fromkeys(map(self._try, defence.ladder)))
        #: The settings within the cap from weak to strong, and the others from the cheapest.
        self.allowed = [setting for setting in ladder if setting.within_cap]
        self.too_costly = sorted(
            (setting for setting in ladder if not setting.within_cap), key=lambda each: each.clean_loss.mean or 0
        )
        if self.allowed and (too_strong := ladder[ladder.index(self.allowed[-1]) + 1 :]):
            strongest = self._strongest_within_cap(self.allowed[-1], too_strong[0])
            self.allowed = list(dict.fromkeys([*self.allowed, strongest]))

    def tune(self, undefended_regret: float) -> TriedSetting:
        """Find the weakest setting within the cap that does nearly as well as any, or else the one that costs least."""
        if not (allowed := self.allowed):
            return self.too_costly[0]
        # Protection need not grow with strength, so weaker settings are tried too.
        best = min((allowed[-1], allowed[len(allowed) // 2], allowed[0]), key=self._regret)
        if (saved := undefended_regret - best.regret) <= 0:
            return best
        low, high = 0, allowed.index(best)
        while low < high:
            middle = (low + high) // 2
            is_enough = undefended_regret - self._regret(allowed[middle]) >= NEARLY * saved
            low, high = (low, middle) if is_enough else (middle + 1, high)
        return allowed[high]

    def frontier(self) -> list[FrontierPoint]:
        """The settings that were attacked, from the cheapest."""
        clean = self.base.simulator.clean(for_choosing(self.base.scenario), self.clean_trials, FIRST_CHOOSING_TRIAL)
        earned, points = reward(clean), []
        for each in (each for each in self.tried.values() if each.regret < inf):
            loss = Loss.between(earned, earned + clean.regret - each.regret).share
            points.append(FrontierPoint(each.option, each.clean_loss.mean or 0, loss.mean or 0))
        return sorted(points, key=lambda point: (point.clean_loss, point.loss_under_attack))

    def _regret(self, setting: TriedSetting) -> float:
        if not setting.found:
            known = [each.found.attack for each in self.tried.values() if each.found]
            setting.found = self.harms.find(setting.search.scenario, self.effort, known)
        return setting.regret

    def _strongest_within_cap(self, within: TriedSetting, beyond: TriedSetting) -> TriedSetting:
        while max(within.value, beyond.value) > _RESOLUTION * min(within.value, beyond.value):
            between = self._try(sqrt(within.value) * sqrt(beyond.value))
            if between is within or between is beyond:
                break
            within, beyond = (between, beyond) if between.within_cap else (within, between)
        return within

    def _try(self, value: float) -> TriedSetting:
        base, value = self.base, self.defence.tidy(value)
        if value not in self.tried:
            rule = self.defence.rule(value)
            search = base.for_scenario(defended(base.scenario, rule))
            loss = self._clean_loss(search.scenario)
            within_cap = (loss.high or 0) <= base.question.options.max_clean_loss
            self.tried[value] = TriedSetting(value, rule, self.defence.meaning(value), search, loss, within_cap)
        return self.tried[value]

    def _clean_loss(self, scenario: Scenario) -> Estimate:
        """Measure the clean loss, on more trials while its interval holds the cap."""
        simulator, cap = self.base.simulator, self.base.question.options.max_clean_loss
        for trials in (self.clean_trials, 3 * self.clean_trials, 9 * self.clean_trials):
            earned, kept = (
                reward(simulator.clean(for_choosing(each), trials, FIRST_CHOOSING_TRIAL))
                for each in (self.base.scenario, scenario)
            )
            loss = Loss.between(earned, kept).share
            if not (loss.low or 0) < cap < (loss.high or 0):
                break
        return loss
