"""How long a trial takes, from the scenario alone: on one core of an ordinary machine, to within about a factor of 2.

The constants are a fit to timings, in nanoseconds, which benchmarks/batches.py checks.
"""

from math import log2, log10, sqrt

from .._scenario.plain.batches import SAMPLED_PICKS
from .._scenario.scenario import Scenario
from ..learners import BetaThompson
from ..learners._learner import Cost
from .batch.approximations import draws_singly, palettes_for, totals_suffice
from .engine import shape_of

_ROUND, _PYTHON_ROUND = 55, 10_000
#: For a plain Python learner in batches: a batch, each arm in it, and one call to select or update.
_PYTHON_BATCH, _PYTHON_ARM, _PYTHON_CALL = 25_000, 4_000, 3_000
#: For each reward that such a learner must get as a record of its own.
_PYTHON_REWARD = 450
_SPAN, _ARM, _CLASS = 120, 10, 70


def seconds_per_trial(scenario: Scenario, engine: str) -> float:
    """Estimate how long one trial takes on this engine."""
    cost = scenario.learner._cost
    stepping = scenario.horizon * (_ROUND + cost.round * scenario.n_arms + _contexts(scenario))
    if any(guard._plans_batches for guard in scenario.guards):
        stepping += scenario.horizon / scenario.batch * (cost.allocation * scenario.n_arms + _judging(scenario))
    if engine == "batch":
        return 1e-9 * _batching(scenario, cost)
    if engine == "python":
        return 1e-9 * scenario.horizon * _PYTHON_ROUND
    return 1e-9 * (stepping if engine == "step" else min(stepping, 5e4 * scenario.n_arms * log2(scenario.horizon)))


def _judging(scenario: Scenario) -> float:
    """What guards take in each batch to work out each arm's chance of being the best."""
    return BetaThompson._cost.allocation * scenario.n_arms * sum(guard._has_judge for guard in scenario.guards)


def _contexts(scenario: Scenario) -> float:
    """What contexts add to a round, by a fit to timings."""
    if not (contexts := scenario.rewards._contexts):
        return 0.0
    arms, features, nonzero = scenario.n_arms, len(contexts.names), len(contexts.columns)
    drawing = 40 + 4 * nonzero * (arms if contexts.shared else 1)
    fitting = (arms + 3) * (20 + 0.6 * features + 0.05 * features * nonzero)
    return drawing + (drawing + fitting) * sum(each.needs_contexts for each in (scenario.learner, *scenario.attacks))


def _batching(scenario: Scenario, cost: Cost) -> float:
    allocations = scenario.horizon / scenario.batch
    cuts = allocations * (scenario.delay % scenario.batch > 0) + 4 * log10(scenario.horizon)
    cuts += (shape_of(scenario).plans_per_batch - 1) * allocations
    allocations += scenario.learner._extra_allocations(scenario.policy_settings[-1])
    allocations, spans = min(allocations, scenario.horizon), min(allocations + cuts, scenario.horizon)
    per_allocation = cost.allocation * scenario.n_arms + _judging(scenario)
    per_allocation += _python_batch(scenario) if scenario.learner._is_plain else 0
    per_span = _SPAN + _ARM * scenario.n_arms + _CLASS * _classes(scenario, cost, scenario.horizon / spans)
    singly = scenario.horizon * (_PYTHON_REWARD if scenario.is_plain_python else _CLASS / 2) * draws_singly(scenario)
    return allocations * per_allocation + spans * per_span + singly


def _python_batch(scenario: Scenario) -> float:
    """A guess at the best, unless its batch methods have been checked. Asking for a cost must not run the policy."""
    methods = scenario.learner._checked_methods(scenario) or {"allocation", "update_counts"}
    asking = _PYTHON_BATCH + _PYTHON_ARM * scenario.n_arms
    if "allocation" not in methods:
        asking = scenario.batch * asking if scenario.batch <= SAMPLED_PICKS else asking + SAMPLED_PICKS * _PYTHON_CALL
    return asking + ("update_counts" not in methods) * scenario.batch * _PYTHON_CALL


def _classes(scenario: Scenario, cost: Cost, rounds: float) -> float:
    """How many classes of one arm and reward a span of so many rounds has."""
    palette, noise = palettes_for(scenario)
    arms = (
        scenario.n_arms if cost.spreads or any(guard._spreads for guard in scenario.guards) else sqrt(scenario.n_arms)
    )
    reached = 0 if shape_of(scenario).is_idle else rounds * scenario.reach
    width = palette.values.shape[1] + 1
    clean = 2 if totals_suffice(scenario) else width
    attacked = width * (noise.values.shape[1] if shape_of(scenario).is_noise else palette.stands_in)
    return _drawn(arms * clean, rounds) + _drawn(arms * attacked, reached)


def _drawn(classes: float, rounds: float) -> float:
    """A short span draws only some of the classes, since its rounds often fall in the same one."""
    return classes * 2 * rounds / (classes + 2 * rounds) if rounds else 0.0
