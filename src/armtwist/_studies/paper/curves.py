"""Measurements and bounds against the horizon."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats, Ints
from ..._base.intervals import Estimate, mean_of
from ..._running.result import Result
from ..._scenario.scenario import Scenario
from ...theory import Statement, _greedy, _ucb, _zuo_ucb
from .experiments import BASELINE, GREEDY, ONE_SHOT, ZUO, Results


class Curve(NamedTuple):
    """A mean with its 95% band, or a bound with none. A bound is None where its conditions do not hold."""

    rounds: list[int]
    value: list[float | None]
    low: list[float | None]
    high: list[float | None]


#: By figure, then by name.
Curves = dict[str, dict[str, Curve]]


def curves(results: Results) -> Curves:
    zuo, baseline, greedy = results[ZUO], results[BASELINE], results[GREEDY]
    one_shot = [results[experiment] for experiment in ONE_SHOT]
    return {
        "cost": {
            "jun-ucb": curve_of_means(baseline.curves.rounds, baseline.curves.cost),
            "zuo-ucb": curve_of_means(zuo.curves.rounds, zuo.curves.cost),
            "one-shot": _across_runs(one_shot, "cost"),
            "floor": _across_runs(one_shot, "floor"),
            "theorem_1": _bound(zuo, _zuo_ucb.theorem_1),
            "certificate": _bound(zuo, _ucb.certificate),
            "theorem_2": _bound(zuo, _ucb.theorem_2),
        },
        "pulls": {
            "zuo-ucb": curve_of_means(zuo.curves.rounds, zuo.curves.other_pulls),
            "one-shot": _across_runs(one_shot, "other_pulls"),
            "lemma_2": _bound(zuo, _zuo_ucb.lemma_2),
        },
        "epsilon-greedy": {
            "jun-greedy": curve_of_means(greedy.curves.rounds, greedy.curves.cost),
            "theorem_3": _bound(greedy, _greedy.theorem_3),
        },
    }


def _curve(rounds: Sequence[int], estimates: Sequence[Estimate]) -> Curve:
    return Curve(list(rounds), *(list(part) for part in zip(*estimates, strict=True)))


def curve_of_means(rounds: Sequence[int] | Ints, values: Floats | Ints) -> Curve:
    return _curve(np.array(rounds).tolist(), [mean_of(column, least=0) for column in np.transpose(values)])


def _across_runs(results: Sequence[Result], figure: str) -> Curve:
    return _curve([each._scenario.horizon for each in results], [each.summary[figure] for each in results])


def _bound(result: Result, statement: Callable[[Scenario], Statement]) -> Curve:
    rounds = result.curves.rounds.tolist()
    return _curve(rounds, [Estimate(statement(replace(result._scenario, horizon=t)).value) for t in rounds])
