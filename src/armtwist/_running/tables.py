"""A result as tidy tables."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.errors import BadInput
from .._base.frames import Table

if TYPE_CHECKING:
    from .result import Result


def _trials(result: "Result") -> Table:
    columns = {"trial": _numbers(result), **result._per_trial()}
    del columns["pulls"]
    return columns | {"target_share": result.target_share, "broken": result.broken}


def _summary(result: "Result") -> Table:
    return [{"figure": name, **estimate._asdict()} for name, estimate in result.summary.items()]


def _curves(result: "Result") -> Table:
    parts = {
        f"{name}_{part}": values for name, curve in result._mean_curves().items() for part, values in curve.items()
    }
    return {"round": result.curves.rounds, **parts}


def _pulls(result: "Result") -> Table:
    trials, n_arms = result.pulls.shape
    return {"trial": _numbers(result).repeat(n_arms), "arm": list(result.arms) * trials, "pulls": result.pulls.ravel()}


def _trace(result: "Result") -> Table:
    if (trace := result.trace) is None:
        raise BadInput("This result has no trace. Simulate with trace=True.")
    return trace._asdict() | {"arm": [result.arms[arm] for arm in trace.arm.tolist()]}


def _numbers(result: "Result") -> Any:
    return result._records.first_trial + np.arange(len(result.cost))


TABLES: dict[str, Callable[["Result"], Table]] = {
    "trials": _trials,
    "summary": _summary,
    "curves": _curves,
    "pulls": _pulls,
    "trace": _trace,
}
