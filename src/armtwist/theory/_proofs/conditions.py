"""What the proofs assume of a scenario. Anything that is not known to meet a condition fails it."""

from collections.abc import Sequence
from inspect import isfunction
from math import inf, isfinite

import numpy as np

from ..._machine.compiled import is_as_shipped, is_ours
from ..._rules.names import assigned_by, built_in_base, is_built_in, mixes_built_ins, own_code, reached
from ..._scenario.scenario import Scenario
from ...guards import Cap, Explore, Guard, Matched, Warmup
from ...guards._matched import fakes_per_batch
from ...learners import (
    KLUCB,
    UCB,
    BetaThompson,
    EpsilonGreedy,
    GaussianThompson,
    IndexLearner,
    Learner,
    RandomizedLearner,
    Uniform,
    WidenedUCB,
)
from ...rewards import Log

#: Counts are floats here, which are exact below 9e15.
MAX_COUNT = 10**15
_PROVEN = (BetaThompson, GaussianThompson, UCB, WidenedUCB, KLUCB, EpsilonGreedy, Uniform)
#: The methods in which a user's learner may state its allocation.
_STATEMENT = ("bonus", "confidence", "index", "probabilities")


class NoProof(Exception):
    """A scenario lies outside the proofs. The message gives the reason, as a clause."""


class Unbounded(NoProof):
    """The rewards are unbounded, and all other conditions are met."""


def check_conditions(scenario: Scenario) -> None:
    """Raise `NoProof` unless a bound is true of the scenario, given that a user's learner is monotone."""
    rewards, setting = scenario.rewards, scenario.policy_settings[0]
    if rewards.features:
        raise NoProof("the arms have contexts")
    if scenario.world.is_limited:
        raise NoProof("some arm is not available in every round")
    if not scenario.stands_still:
        raise NoProof("the arms are not known to pay the same in every round")
    if scenario.history and not scenario.history.counts.all():
        raise NoProof("an arm is new today")
    if scenario.revises:
        raise NoProof("the learner has a window" if scenario.window_batches else "rewards come late")
    if isinstance(rewards, Log) and rewards.doubts:
        raise NoProof("the log's means may not be what the arms pay today")
    _check_learner(scenario.learner)
    _check_guards(scenario.guards, scenario.learner)
    opens_late = scenario.learner._opens and scenario.clock + scenario.batch < scenario.n_arms
    if opens_late and any(isinstance(guard, Cap) for guard in scenario.guards):  # Its turns are then not fixed.
        raise NoProof("a cap mixes the opening pass with what is learnt after the first batch")
    if scenario.clock + scenario.horizon + scenario.fakes > MAX_COUNT:
        raise NoProof("the counts pass 1e15")
    has_prior = isinstance(learner := scenario.learner, GaussianThompson) and learner.prior_count
    if has_prior and not setting.low <= learner.prior_mean <= setting.high:
        raise NoProof("the prior's mean lies outside the rewards' range")
    if not (isfinite(setting.high - setting.low) and rewards._outcomes is not None):
        raise Unbounded("the rewards are unbounded")


def check_state(scenario: Scenario, live: Learner) -> None:
    """Raise `NoProof` unless a trial's copy of the learner begins with the scenario's range and records alone."""
    history, setting = scenario.history, scenario.policy_settings[-1]
    counts, totals = (history.counts, history.totals) if history else (0, 0)
    is_same = np.all(live.seen.count == counts) and np.all(live.seen.rounded + live.seen.lost == totals)
    if not (is_same and (live.low, live.high) == (setting.low, setting.high)):
        raise NoProof(f"{live.name} begins with records or a range of its own")


def most_admitted(scenario: Scenario) -> float:
    """The most fakes that get past the guards before the last batch begins. Later ones change no pull."""
    per_batch = fakes_per_batch(scenario.guards, scenario.batch)
    return inf if per_batch is None else per_batch * ((scenario.horizon - 1) // scenario.batch)


def is_users_rule(learner: Learner) -> bool:
    """Whether a user states its allocation, which must then be checked to be monotone."""
    return bool(own_code(learner)) or built_in_base(type(learner)) not in _PROVEN


def reads_horizon(learner: Learner) -> bool:
    """Whether a short run may differ from the beginning of a long one."""
    names = reached(type(learner), ["setup", "_automatic", *_STATEMENT])
    return is_users_rule(learner) and bool(learner.knows_horizon or {"horizon", "_setting"} & names)


def _check_guards(guards: Sequence[Guard], learner: Learner) -> None:
    for guard in guards:
        if not (type(guard) in (Cap, Explore, Matched, Warmup) and is_built_in(guard)):
            raise NoProof(f"no bound is known for the guard {guard.name}")
    caps = sum(isinstance(guard, Cap) for guard in guards)
    if caps > 1:
        raise NoProof("no bound is known for one cap around another")
    if caps and isinstance(learner, IndexLearner) and not isinstance(learner, GaussianThompson):
        raise NoProof(f"no bound is known for a cap around {learner.name}, or any other index learner")


def _check_learner(learner: Learner) -> None:
    cls, name = type(learner), learner.name
    built_in, own = built_in_base(cls), own_code(learner)
    if learner.weighs_by_probability:
        raise NoProof(f"{name} weighs rewards by the probabilities of their pulls")
    if learner._is_plain:
        raise NoProof("the policy is plain Python, so its state is not known to be its counts")
    if learner._forgets:
        raise NoProof(f"{name} forgets old rewards")
    if not is_as_shipped(built_in) or mixes_built_ins(cls) or (is_ours(cls) and cls not in _PROVEN):
        raise NoProof(f"no bound is known for {name}")
    if built_in in (BetaThompson, GaussianThompson, EpsilonGreedy) and own:
        raise NoProof(f"{name} changes the methods of {built_in.name}")
    if not is_users_rule(learner):
        return
    if built_in not in (IndexLearner, UCB, WidenedUCB, KLUCB, RandomizedLearner, Uniform):
        raise NoProof(f"{name} does not state its allocation, as an IndexLearner or a RandomizedLearner does")
    allowed = {"setup", *(_STATEMENT[-1:] if isinstance(learner, RandomizedLearner) else _STATEMENT[:-1])}
    for method in sorted(own.keys() - allowed):
        if hasattr(built_in, method):
            raise NoProof(f"{name} has its own {method}(), so its state is not known to be its counts")
    used = reached(cls, list(allowed - {"setup"}))
    if "random" in used:
        raise NoProof(f"{name} draws random numbers of its own")
    for method in sorted(own.keys() & used):
        if not isfunction(own[method]) or any(assigned_by(own[method])):
            raise NoProof(f"{method}() of {name} keeps state, so that is not known to be its counts")
