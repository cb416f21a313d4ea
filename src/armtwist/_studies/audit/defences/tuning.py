"""Finds the setting of a defence that is dearest to break, among those that give up little enough clean reward.

It runs on the choosing trials, so the setting does not depend on the user's seed.
"""

from dataclasses import dataclass
from math import inf, sqrt

import numpy as np

from ...._base.arrays import Floats
from ...._base.intervals import Estimate, mean_of
from ...._scenario.scenario import Scenario
from ..breaking import FIRST_CHOOSING_TRIAL, for_choosing
from ..clean import reward
from ..effort import Effort
from ..examination import Examination
from .menu import Dial, defended

_RUNGS = 6
#: The strongest setting within the cap is placed to within this factor.
_RESOLUTION = 1.07
#: A dearer setting must protect more by this factor to be preferred.
_WORTH_IT = 1.05


@dataclass(eq=False)
class Setting:
    value: float
    option: str
    meaning: str
    examination: Examination
    #: As a share of the undefended policy's clean reward.
    clean_loss: Estimate
    within_cap: bool
    #: The headline figure on the choosing trials: None until it is searched, and infinite if nothing broke it.
    level: float | None = None


def share_lost(lost: Floats, earned: Floats) -> Estimate:
    """Of a clean reward of 0 any loss is all."""
    return mean_of(np.clip(lost / max(abs(float(earned.mean())), 1e-300), -1e9, 1e9))


class Tuner:
    def __init__(self, base: Examination, dial: Dial, clean_trials: int) -> None:
        self.base, self.dial, self.clean_trials = base, dial, clean_trials
        self.tried: dict[float, Setting] = {}

    def tune(self, effort: Effort) -> Setting:
        """If none is within the cap, the one that costs least."""
        ladder = [self._try(value) for value in np.geomspace(self.dial.weakest, self.dial.strongest, _RUNGS)]
        ladder = list({setting.value: setting for setting in ladder}.values())
        if not (allowed := [setting for setting in ladder if setting.within_cap]):
            return min(ladder, key=lambda setting: setting.clean_loss.mean or 0)
        if too_strong := ladder[ladder.index(allowed[-1]) + 1 :]:
            allowed.append(self._strongest_within_cap(allowed[-1], too_strong[0]))
        # Protection need not grow with strength, so weaker settings are tried too.
        contenders = {each.value: each for each in (allowed[0], allowed[len(allowed) // 2], allowed[-1])}
        best = allowed[0]
        for setting in contenders.values():
            setting.level = setting.examination.search(self.base.headline, effort).level
            best = setting if setting.level > _WORTH_IT * (best.level or 0) else best
        return best

    def frontier(self) -> list[dict[str, object]]:
        """The settings whose protection was searched. A `level` of None was never broken."""
        searched = sorted(
            (each for each in self.tried.values() if each.level), key=lambda each: each.clean_loss[0] or 0
        )
        return [
            {
                "how_to_set": each.option,
                "clean_loss": each.clean_loss.mean,
                "level": None if each.level == inf else each.level,
            }
            for each in searched
        ]

    def _strongest_within_cap(self, within: Setting, beyond: Setting) -> Setting:
        while max(within.value / beyond.value, beyond.value / within.value) > _RESOLUTION:
            between = self._try(sqrt(within.value) * sqrt(beyond.value))
            if between is within or between is beyond:
                break
            within, beyond = (between, beyond) if between.within_cap else (within, between)
        return within

    def _try(self, value: float) -> Setting:
        base, value = self.base, self.dial.tidy(value)
        if value not in self.tried:
            scenario, option = defended(base.scenario, self.dial.rule(value))
            loss = self._clean_loss(scenario)
            examination = Examination(base.finder, base.question, scenario, like=base)
            within_cap = (loss.high or 0) <= base.question.max_clean_loss
            self.tried[value] = Setting(value, option, self.dial.meaning(value), examination, loss, within_cap)
        return self.tried[value]

    def _clean_loss(self, scenario: Scenario) -> Estimate:
        """On more trials while its interval holds the cap."""
        timekeeper, cap = self.base.finder.timekeeper, self.base.question.max_clean_loss
        for trials in (self.clean_trials, 3 * self.clean_trials, 9 * self.clean_trials):
            earned, kept = (
                reward(timekeeper.clean(for_choosing(each), trials, FIRST_CHOOSING_TRIAL))
                for each in (self.base.scenario, scenario)
            )
            loss = share_lost(earned - kept, earned)
            if not (loss.low or 0) < cap < (loss.high or 0):
                break
        return loss
