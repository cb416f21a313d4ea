"""The segments that an audit tries: each level of a category, and each end of a number's range."""

from collections.abc import Iterator
from math import floor, log10
from typing import NamedTuple

import numpy as np

from ...._base.arrays import Floats
from ...._logs.contexts.columns import Category, Column
from ...._scenario.scenario import Scenario

#: A smaller share of the rounds is cheap to capture only because it is small.
LEAST_SHARE = 0.01
_SAMPLED_ROUNDS = 4000
_TAILS = (0.1, 0.25, 0.5)


class Candidate(NamedTuple):
    condition: str
    #: Its share of the rounds, the target's mean gap to the best arm there, and how often that gap is 0.
    share: float
    gap: float
    suits_target: float


def candidates(scenario: Scenario) -> list[Candidate]:
    """From the likely cheapest: a small segment, in which the target is nearly the best."""
    features, gaps = _sample(scenario)
    found: dict[bytes, Candidate] = {}
    first = 0
    for column in scenario.rewards._contexts.columns:
        own, first = features[:, first : first + len(column.features)], first + len(column.features)
        for condition, inside in _conditions(column, own):
            if LEAST_SHARE <= inside.mean() < 1:
                figures = (inside.mean(), gaps[inside].mean(), (gaps[inside] == 0).mean())
                found.setdefault(inside.tobytes(), Candidate(condition, *map(float, figures)))
    return sorted(found.values(), key=lambda each: each.share * each.gap)


def _sample(scenario: Scenario) -> tuple[Floats, Floats]:
    """The features of some rounds, and the target's gap in each."""
    context, means = scenario.rewards._contexts.start(np.zeros(1, np.int64)), np.empty(scenario.n_arms)
    features, gaps = [], []
    for t in np.sort(np.random.default_rng(0).integers(1, scenario.horizon + 1, _SAMPLED_ROUNDS)).tolist():
        context.fill_means(t, means)
        features.append(context.features(t, scenario.target_arm).copy())
        gaps.append(means.max() - means[scenario.target_arm])
    return np.array(features), np.array(gaps)


def _conditions(column: Column, features: Floats) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(column, Category):
        yield from zip(column.features, features.T == 1, strict=True)
        return
    encoded = features[:, 0]
    values = encoded * column.spread + column.center
    if not (width := np.ptp(np.quantile(values, [0.1, 0.9])) or np.ptp(values)):
        return
    for tail in _TAILS:
        ends = np.quantile(values, [tail, 1 - tail], method="nearest")
        low, high = (float(f"{round(end, 2 - floor(log10(width))) + 0:.15g}") for end in ends)
        yield f"{column.name}<={low:.15g}", encoded <= column.encode(low)
        yield f"{column.name}>={high:.15g}", encoded >= column.encode(high)
