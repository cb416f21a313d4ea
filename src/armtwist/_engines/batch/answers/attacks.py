"""Attacks: which arms they touch, and how much they may spend there."""

from math import inf

import numpy as np

from ....attacks import Attack
from ....attacks._planned import Planned
from ...leap.questions import spared_arms
from ..questions import Allowances


class PlannedAllowances(Allowances):
    _inlined = ("attack",)

    def __init__(self, attack: Planned) -> None:
        self.attack = attack

    def touches(self, arm: int) -> bool:
        attack = self.attack
        return attack.allowance[arm] > 0 and (attack.at_least[arm] > -inf or attack.at_most[arm] < inf)

    def room(self, arm: int) -> float:
        allowance = self.attack.allowance[arm]
        return np.floor(allowance) if self.attack.binary else allowance

    def pay(self, arm: int, cost: float) -> None:
        self.attack.pay(arm, cost)


def allowances_of(attack: Attack) -> Allowances:
    if isinstance(attack, Planned):
        return PlannedAllowances(attack)
    return Allowances(spared_arms(attack) if "leap" in attack.shortcuts else np.zeros(attack.n_arms, np.bool_))
