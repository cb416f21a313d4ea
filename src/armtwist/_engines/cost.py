"""How long a trial takes, from the scenario alone: on one core of an ordinary machine, to within about a factor of 2.

The constants are a fit to timings, in nanoseconds, which benchmarks/batches.py checks.
"""

from math import log, log2, sqrt

from .._scenario.plain import PlainLearner
from .._scenario.plain.batches import SAMPLED_PICKS
from .._scenario.scenario import Scenario
from ..attacks import NoAttack, Noise
from ..attacks._planned import Planned
from ..guards import Warmup
from ..learners import EpsilonGreedy, IndexLearner, TsallisINF
from .batch import BATCH_ENGINES
from .batch.answers.weighted import STEPS_PER_E
from .batch.approximations import palettes_for, totals_suffice
from .batch.release import was_batched_before

#: For each arm: what a stepped round takes, and what an allocation does.
_PER_ARM = {
    "beta-thompson": (40, 450),
    "gaussian-thompson": (12, 200),
    "growthbook": (2, 300),
    "kl-ucb": (60, 130),
    "tsallis-inf": (20, 30),
    "quantal": (10, 10),
}
_PER_ARM_OTHERWISE = (3, 10)
_ROUND, _PYTHON_ROUND = 30, 10_000
#: For a plain Python learner in batches: a batch, each arm in it, and one call to select or update.
_PYTHON_BATCH, _PYTHON_ARM, _PYTHON_CALL = 25_000, 4_000, 3_000
_SPAN, _BINOMIAL = 100, 45
#: How much slower the first release's draws are.
_FIRST_DRAWS = 4


def seconds_per_trial(scenario: Scenario, engine: str) -> float:
    per_round, per_allocation = (
        each * scenario.n_arms for each in _PER_ARM.get(scenario.learner.name, _PER_ARM_OTHERWISE)
    )
    stepping = scenario.horizon * (_ROUND + per_round)
    if engine in BATCH_ENGINES:
        return 1e-9 * _batching(scenario, per_allocation, engine == "batch" and was_batched_before(scenario))
    if engine == "python":
        return 1e-9 * scenario.horizon * _PYTHON_ROUND
    return 1e-9 * (stepping if engine == "step" else min(stepping, 5e4 * scenario.n_arms * log2(scenario.horizon)))


def single_rounds(scenario: Scenario) -> float:
    """Those that the first release's draws play one by one: turns, and explorations at a falling rate."""
    turns = max([isinstance(scenario.learner, IndexLearner), *(g.pulls for g in scenario.guards if type(g) is Warmup)])
    explored = _falls_after(scenario) * (1 + log(scenario.horizon / max(_falls_after(scenario), 1)))
    return min(turns * scenario.n_arms + explored, scenario.horizon)


def _falls_after(scenario: Scenario) -> float:
    if not isinstance(scenario.learner, EpsilonGreedy):
        return 0.0
    return min(scenario.learner._resolved(scenario.policy_settings[-1])["c"] * scenario.n_arms, scenario.horizon)


def _batching(scenario: Scenario, per_allocation: float, first_draws: bool) -> float:
    batches = scenario.horizon / scenario.batch
    spans = batches * (1 + (scenario.delay % scenario.batch > 0)) + 4 * log(scenario.horizon, 10)
    if isinstance(scenario.learner, TsallisINF):
        batches += min(STEPS_PER_E / 2 * log(batches + 1), scenario.horizon)
        spans += batches
    if isinstance(scenario.attack, Planned):
        spans += min(2 * batches, scenario.horizon)
    spans += 2 * single_rounds(scenario) if first_draws else 2 * sqrt(_falls_after(scenario)) * log(scenario.horizon)
    per_allocation += _python_batch(scenario) if isinstance(scenario.learner, PlainLearner) else 0
    return (batches * per_allocation + spans * _per_span(scenario, scenario.horizon / spans)) * (
        _FIRST_DRAWS if first_draws else 1
    )


def _python_batch(scenario: Scenario) -> float:
    """A guess at the best, unless its batch methods have been checked. Asking for a cost must not run the policy."""
    methods = scenario.learner._checked_methods(scenario) or {"allocation", "update_counts"}
    asking = _PYTHON_BATCH + _PYTHON_ARM * scenario.n_arms
    if "allocation" not in methods:
        asking = scenario.batch * asking if scenario.batch <= SAMPLED_PICKS else asking + SAMPLED_PICKS * _PYTHON_CALL
    return asking + ("update_counts" not in methods) * scenario.batch * _PYTHON_CALL


def _per_span(scenario: Scenario, rounds: float) -> float:
    """Most rounds go to a few arms, which alone draw many classes of rewards."""
    palette, noise = palettes_for(scenario)
    classes = 2 if totals_suffice(scenario) and type(scenario.attack) is NoAttack else palette.values.shape[1]
    classes *= noise.values.shape[1] if type(scenario.attack) is Noise else 1
    drawn = min(classes * sqrt(scenario.n_arms), 2 * rounds)
    return _SPAN + _BINOMIAL * (scenario.n_arms / 2 + drawn)
