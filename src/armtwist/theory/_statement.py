"""A result of the theory, as it stands for one scenario."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from .._scenario.scenario import Scenario
from ..rewards._source import STEADY


class Condition(NamedTuple):
    """Something that a result assumes, and whether the scenario meets it."""

    text: str
    holds: bool


@dataclass(frozen=True)
class Statement:
    """A claim, its conditions and its figures. Unless every condition holds, the figures are None."""

    title: str
    claim: str
    conditions: tuple[Condition, ...]
    #: The figures that the claim names.
    values: Mapping[str, float | None]
    #: The least probability with which the claim is true. None for one that gives a distribution.
    probability: float | None
    remark: str = ""

    @property
    def applies(self) -> bool:
        return not self.unmet

    @property
    def unmet(self) -> tuple[str, ...]:
        """The conditions that do not hold."""
        return tuple(text for text, holds in self.conditions if not holds)

    @property
    def value(self) -> float | None:
        """The first of `values`, which for most statements is the only one."""
        return next(iter(self.values.values()))

    def to_dict(self) -> dict[str, Any]:
        conditions = [condition._asdict() for condition in self.conditions]
        figures = {"applies": self.applies, "value": self.value, "values": dict(self.values)}
        return {**vars(self), **figures, "conditions": conditions}


def state(
    scenario: Scenario,
    title: str,
    claim: str,
    conditions: Iterable[tuple[str, object]],
    values: Mapping[str, Callable[[], float]],
    probability: float | None,
    remark: str = "",
) -> Statement:
    """Make a statement, with the condition on the rewards that all of them share.

    The values are worked out only where the conditions hold: elsewhere they may not even be defined.
    """
    steady = (f"the rewards are known to be steady and sub-Gaussian: {STEADY}", scenario.stands_still)
    met = [Condition(text, bool(holds)) for text, holds in (steady, *conditions)]
    figures: Mapping[str, float | None] = dict.fromkeys(values)
    if all(holds for _, holds in met):
        with np.errstate(all="ignore"):
            found = {name: value() for name, value in values.items()}
        if all(map(isfinite, found.values())):
            figures = found
        else:
            met.append(Condition("the figure is within the floating-point range", False))
    return Statement(title, claim, tuple(met), figures, probability, remark)
