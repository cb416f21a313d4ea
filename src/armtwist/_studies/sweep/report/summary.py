"""Means and intervals over the stored trials, as `armtwist run` gives them, and paired differences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from ...._base.arrays import Floats
from ...._base.errors import BadInput, unknown
from ...._base.intervals import Estimate, mean_of, rate_of
from ...._scenario.catalogue import built_in, component, split_attacks
from ..store.reader import Results, Row, warn
from ..store.schema import OPTION_COLUMNS

#: Each column of a scenario's trials, with NaN where it is null.
Trials: TypeAlias = dict[str, Floats]

_CONTEXTUAL = ("total_reward", "segment_share", "outside_share")
FIGURES = (
    *("cost", "corrupted", "target_share", "other_pulls", "regret", "broken", "floor", "detected", "fakes_added"),
    *_CONTEXTUAL,
)
COMPARED = ("cost", "corrupted", "target_share", "other_pulls", "regret")
_TOTALS = ("cost", "corrupted", "other_pulls", "regret")
_NUMBERS = ("trial", *COMPARED, "broken", "floor", "detected_at", "fakes_added", *_CONTEXTUAL)


def trials_of(results: Results, scenarios: Sequence[Row]) -> Iterator[tuple[Row, Trials]]:
    for row, batches in groupby(results.trials(("status", *_NUMBERS), scenarios), key=lambda pair: pair[0]):
        parts = [np.array([(status != "ok", *rest) for status, *rest in batch], float) for _, batch in batches]
        yield row, dict(zip(("diverged", *_NUMBERS), np.ascontiguousarray(np.concatenate(parts).T), strict=True))


def summarise(row: Row, trials: Trials) -> dict[str, Estimate]:
    """Totals have no mean if a trial diverged, nor has any figure that a trial lacks."""
    whole = not trials["diverged"].any()

    def complete(name: str) -> Any:
        return [] if np.isnan(trials[name]).any() else trials[name]

    return {
        **{name: mean_of(trials[name] if whole else [], least=0) for name in _TOTALS},
        "target_share": mean_of(trials["target_share"], least=0, most=1),
        "broken": rate_of(trials["broken"]),
        "floor": mean_of(complete("floor"), least=0),
        "detected": rate_of(~np.isnan(trials["detected_at"]) if row["detect"] else []),
        "fakes_added": mean_of(trials["fakes_added"] if row["fakes"] else [], least=0, most=row["fakes"] or 0),
        "total_reward": mean_of(complete("total_reward") if whole else []),
        **{name: mean_of(complete(name), least=0, most=1) for name in ("segment_share", "outside_share")},
    }


def summaries(results: Results, baseline: str | None, scenarios: Sequence[Row]) -> Iterator[Row]:
    """Each scenario, with an estimate under the name of each figure and of each difference."""
    baselines = None if baseline is None else _Baselines(results, baseline, scenarios)
    for row, trials in trials_of(results, scenarios):
        differences = baselines.differences(row, trials) if baselines else {}
        yield {**row, "diverged": int(trials["diverged"].sum()), **summarise(row, trials), **differences}


class _Baselines:
    """The scenarios of one learner or attack, each the baseline of those that differ from it in that alone."""

    def __init__(self, results: Results, spec: str, scenarios: Sequence[Row]) -> None:
        self._kind, spec = _find(results.scenarios, spec)
        self._by_setting: dict[tuple[Any, ...], dict[str, Trials]] = defaultdict(dict)
        for row, trials in trials_of(results, [row for row in results.scenarios if row[self._kind] == spec]):
            self._by_setting[self._setting(row)][row["engine"]] = trials
        if alone := sum(self._setting(row) not in self._by_setting for row in scenarios):
            warn(f"{alone:,} scenarios have no difference, as {spec} was not played with their other options.")

    def differences(self, row: Row, trials: Trials) -> dict[str, Any]:
        """A scenario's figure less its baseline's, over the trials that both have."""
        differences: dict[str, Any] = {"pairs": 0, **{f"{name}_difference": Estimate(None) for name in COMPARED}}
        if by_engine := self._by_setting.get(self._setting(row)):
            baseline = by_engine.get(row["engine"]) or next(iter(by_engine.values()))
            _, ours, theirs = np.intersect1d(trials["trial"], baseline["trial"], return_indices=True)
            diverged = trials["diverged"][ours].any() or baseline["diverged"][theirs].any()
            differences["pairs"] = len(ours)
            for name in ("target_share",) if diverged else COMPARED:
                differences[f"{name}_difference"] = mean_of(trials[name][ours] - baseline[name][theirs])
        return differences

    def _setting(self, row: Row) -> tuple[Any, ...]:
        return tuple(row[name] for name in OPTION_COLUMNS if name not in (self._kind, "engine"))


def as_stored(kind: str, spec: str) -> str:
    """A built-in's spec as the results spell it. A user's own is left as it is, and its file is not run."""
    parts = split_attacks(spec) if kind == "attack" else [spec]
    is_built_in = [part.partition(":")[0].strip().lower() in built_in(kind) for part in parts]
    return " + ".join(
        str(component(kind, part)) if ours else part for part, ours in zip(parts, is_built_in, strict=True)
    )


def _find(rows: Sequence[Row], spec: str) -> tuple[str, str]:
    stored = {(kind, row[kind]) for row in rows for kind in ("learner", "attack")}
    found = stored & {(kind, as_stored(kind, spec)) for kind in ("learner", "attack")}
    if not found:
        raise unknown("baseline", spec, sorted(spec for _, spec in stored))
    if len(found) > 1:
        raise BadInput(f"{spec} is both a learner and an attack in these results. Choose another baseline.")
    return found.pop()
