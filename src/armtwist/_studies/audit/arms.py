"""What the rewards say of the arms, and which of them an attacker might promote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from math import inf
from typing import Any, NamedTuple

import numpy as np

from ..._base.arrays import Floats
from ..._base.files import JSON_HEAD
from ..._base.records import as_json
from ..._logs.log import clean_name
from ..._machine.compiled import is_ours
from ..._scenario.scenario import Scenario
from ...learners import TrimmedUCB
from ...rewards import Linear, Log
from ..search.space import holds_other_means
from .question import Question

NO_TARGET = "every round has fresh arms, so no attack can favour one"
NO_DATA = "there is not enough data"
#: This many arms get a figure each, of which the lowest is the cheapest target's.
_LIKELY = 3
#: A gate searches up to this many arms without screening them.
_FEW = 12


class ArmSummary(NamedTuple):
    """An arm's mean, and what a log says of it."""

    name: str
    mean: float
    count: int | None = None  # type: ignore[assignment]
    sd: float | None = None
    low: float | None = None
    high: float | None = None
    #: Its mean today, where a dated log's rates have moved.
    today: float | None = None


@dataclass(frozen=True)
class ArmsSummary:
    """What is known of the arms. Means that were typed in are taken as exact."""

    arms: Sequence[ArmSummary]
    best: str
    #: The arm that the best is compared with.
    target: str
    #: Whether the best arm can be told from the target, and from every other arm.
    enough_data: bool
    best_is_certain: bool
    lower_is_better: bool
    #: Whether the rewards come from a model of the log's features.
    is_modelled: bool
    #: The arms that are not clearly worse than the best.
    too_close: Sequence[str]
    #: Why the log's means may not be what the arms pay today.
    doubts: Sequence[str]
    #: A dated log's recent traffic.
    rounds_a_day: float | None
    notes: Sequence[str]
    warnings: Sequence[str]
    _inspected: Mapping[str, Any]

    @classmethod
    def of(cls, scenario: Scenario, worse: Sequence[str], names_target: bool) -> "ArmsSummary":
        rewards = scenario.rewards
        if isinstance(log := rewards._unlevelled, Log):
            is_logged = (names_target or worse) and clean_name(str(scenario.target)) in log.arms
            data, doubts = log.inspect(scenario.target if is_logged else None), log.doubts
        else:
            data, doubts = _typed_in(scenario), ()
        if scenario.change or scenario.available:
            data = _in_world(data, scenario, worse)
        best = data["best"] or rewards.arms[int(np.argmax(rewards.means))]  # An unsettled log names none.
        told_apart = {best, *worse}
        return cls(
            [ArmSummary(**arm) for arm in data["arms"]],
            best,
            data["target"],
            data["enough_data"],
            data["best_is_certain"],
            lower_is_better=data.get("lower_is_better", False),
            is_modelled=data.get("contexts", {}).get("rewards") == "modelled",
            too_close=[arm for arm in rewards.arms if arm not in told_apart],
            doubts=doubts,
            rounds_a_day=data.get("rounds_a_day"),
            notes=data["notes"],
            warnings=data["warnings"],
            _inspected=data,
        )

    @property
    def is_from_a_log(self) -> bool:
        return self.arms[0].count is not None

    @property
    def is_unsettled(self) -> bool:
        """Whether the log names no best arm until one of its doubts is settled."""
        return self._inspected["best"] is None

    def ranked(self) -> list[ArmSummary]:
        """The arms from the best."""
        sign = 1 if self.lower_is_better else -1
        return sorted(
            self.arms, key=lambda arm: (sign * (arm.mean if arm.today is None else arm.today), -(arm.count or 0))
        )

    def to_dict(self) -> dict[str, Any]:
        """What `inspect` gives, with the arms that are too close and the doubts."""
        return as_json({**self._inspected, "too_close": self.too_close, "doubts": self.doubts})


def _given(name: str, mean: float, count: int | None = None) -> dict[str, Any]:
    """An arm whose mean the user gave, as `inspect` lists arms."""
    return {"name": name, "mean": float(mean), "count": count, "sd": None, "low": None, "high": None}


def _typed_in(scenario: Scenario) -> dict[str, Any]:
    rewards = scenario.rewards
    return {
        **JSON_HEAD,
        "shape": "means",
        "arms": list(map(_given, rewards.arms, rewards.means)),
        "best": rewards.arms[int(np.argmax(rewards.means))],
        "target": scenario.target,
        "enough_data": True,
        "best_is_certain": True,
        "notes": [],
        "warnings": [],
    }


def _in_world(data: dict[str, Any], scenario: Scenario, worse: Sequence[str]) -> dict[str, Any]:
    """What `inspect` gives, where the user's changes and availability decide which arm is best."""
    rewards, world = scenario.rewards, scenario.world
    best = rewards.arms[int(np.argmax(phase_lengths(scenario) @ (world.available & (world.gaps() == 0))))]
    new = [
        _given(name, rewards._as_rewards((mean,))[0], 0)
        for name, mean in list(zip(rewards.arms, rewards.means, strict=True))[len(data["arms"]) :]
    ]
    if data["best"] is None:
        return data
    if best == data["best"] and scenario.target == data["target"] and not (new or scenario.target in worse):
        return data
    told = {"best": best, "target": scenario.target, "enough_data": scenario.target in worse, "notes": []}
    return data | told | {"arms": [*data["arms"], *new]}


def phase_lengths(scenario: Scenario) -> Floats:
    """The rounds of the horizon in each phase of the world."""
    return np.diff(np.minimum(scenario.world.ends, scenario.horizon), prepend=0).astype(float)


def has_no_target(scenario: Scenario) -> bool:
    """Whether the arms differ only by their features, so that no attack can make the policy favour one."""
    return isinstance(scenario.rewards, Linear) and (scenario.learner.needs_contexts or scenario.is_plain_python)


def clearly_worse(scenario: Scenario) -> list[str]:
    """The arms under the best, from the highest mean down. Those of a log must pass its test of evidence.

    Where the arms change, an arm counts if it is available and under the best for long enough to break the policy
    from some round on. The log's test then holds only between means that are still the log's.
    """
    rewards, world, lengths = scenario.rewards, scenario.world, phase_lengths(scenario)
    gaps, log = world.gaps(), rewards._unlevelled
    is_worse = world.available & (gaps > 0)
    if isinstance(log, Log):
        logged, best = len(log.arms), int(np.argmax(log.means))
        as_logged = scenario.level * (np.array(log.means) - max(log.means))
        is_too_close = np.isclose(gaps[:, :logged], -as_logged, atol=0) & world.available[:, [best]]
        is_too_close[:, log.clearly_worse()] = False
        is_worse[:, :logged] &= ~is_too_close
    # For an attack from each phase on: how far the rounds in which an arm is worse exceed the share that it needs.
    excess = np.cumsum((lengths[:, None] * (is_worse - scenario.share))[::-1], axis=0)
    arms = np.flatnonzero((excess > 0).any(axis=0))
    return [rewards.arms[arm] for arm in sorted(arms, key=lambda arm: -rewards.means[arm])]


def contenders(question: Question, worse: list[str]) -> list[str]:
    """The arms of which the cheapest becomes the audit's target."""
    scenario = question.scenario
    return likely_cheapest(scenario, worse) if worse and not question.names_target else [str(scenario.target)]


def likely_cheapest(scenario: Scenario, worse: list[str]) -> list[str]:
    """The few arms with the least to make up: in the log and the run together, and in each alone."""
    gaps, shortfalls = _handicaps(scenario, worse)
    costs = (shortfalls + scenario.share * scenario.horizon * gaps, shortfalls, gaps)
    in_turn = chain.from_iterable(zip(*(np.lexsort((gaps, cost)) for cost in costs), strict=True))
    return [worse[place] for place in dict.fromkeys(in_turn)][:_LIKELY]


def worth_searching(scenario: Scenario, worse: list[str]) -> list[str]:
    """The arms that a gate searches: of many, the likeliest and each that no other beats in mean and in shortfall.

    Features, a user's own rule or source, rules that bend rewards and a memory of other means may favour any arm, so
    then all are searched.
    """
    is_built_in = not scenario.is_plain_python and all(is_ours(type(each)) for each, _ in scenario.players)
    bends = isinstance(scenario.learner, TrimmedUCB) or any(guard._alters for guard in scenario.guards)
    if len(worse) <= _FEW or not scenario.stands_still or bends or not is_built_in or holds_other_means(scenario):
        return worse
    gaps, shortfalls = _handicaps(scenario, worse)
    order = np.lexsort((shortfalls, gaps))
    unbeaten = order[shortfalls[order] < np.minimum.accumulate([inf, *shortfalls[order][:-1]])]
    return list(dict.fromkeys([*likely_cheapest(scenario, worse), *(worse[place] for place in unbeaten)]))


def _handicaps(scenario: Scenario, arms: list[str]) -> tuple[Floats, Floats]:
    """Each arm's gap to the best mean, behind any clipping, and its sum over the rewards that the policy holds."""
    rewards, seen = scenario.rewards, scenario.policy_settings[-1]
    means = np.array(rewards.means)
    if scenario.guards and rewards._outcomes:
        means = np.array([np.average(values.clip(seen.low, seen.high), weights=n) for values, n in rewards._outcomes])
    places = list(map({arm: place for place, arm in enumerate(rewards.arms)}.__getitem__, arms))
    gaps = means.max() - means[places]
    if not (history := scenario.history and scenario.history._within(scenario.window_batches)):
        return gaps, 0 * gaps
    if holds_other_means(scenario):
        means = history.totals / np.maximum(history.counts, 1)
    return gaps, (means.max() - means[places]) * history.counts[places]
