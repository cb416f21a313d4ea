"""Refuses a scenario whose parts do not fit together."""

from collections.abc import Sequence
from math import isfinite, sqrt

import numpy as np

from .._base.errors import BadInput
from .._base.parameters import MAX_ROUNDS
from .._rules import Component, Setting
from ..learners import Learner
from ..rewards._source import STEADY
from .parts import Parts

#: The most sums that a window and a lag may need, at 16 bytes each.
_MAX_REMEMBERED = 3 * 10**7


def check_parts(scenario: Parts) -> None:
    _check_rounds(scenario)
    _check_magnitudes(scenario)
    _check_memory(scenario)
    _check_availability(scenario)
    _check_warm_start(scenario)
    check_fakes(scenario)
    _check_detector(scenario)
    check_players(scenario.players)
    check_guards_keep_probabilities(scenario, scenario.learner)


def check_players(players: Sequence[tuple[Component, Setting]]) -> None:
    for player, setting in players:
        player._check_names()
        player._check_fit(setting)


def _check_rounds(scenario: Parts) -> None:
    if scenario.horizon < scenario.n_arms:
        raise BadInput(f"horizon must be at least the number of arms, {scenario.n_arms:,}, not {scenario.horizon:,}.")
    for name, last in (("stop", scenario.stop), ("horizon", scenario.horizon)):
        if last is not None and scenario.start > last:
            raise BadInput(f"start ({scenario.start:,}) must not come after {name} ({last:,}).")


def _check_magnitudes(scenario: Parts) -> None:
    if scenario.bounds is not None and not (len(scenario.bounds) == 2 and scenario.bounds[0] < scenario.bounds[1]):
        given = ",".join(f"{end:g}" for end in scenario.bounds)
        raise BadInput(f"bounds must be two numbers LO,HI with LO under HI, not {given}.")
    if not scenario.rewards.scale > 0:
        raise BadInput("The log's rewards have no spread, so there is nothing to learn. Check its columns.")
    ends = [end for end in scenario.rewards.range if isfinite(end)]
    peak = float(max(map(abs, (*scenario.rewards.means, *ends))))
    if not 2 * peak * scenario.horizon + 100 * scenario.rewards.scale * sqrt(scenario.horizon) < 1e308:
        raise BadInput(
            f"Sums of {scenario.horizon:.3g} rewards of this size would leave the floating-point range. "
            "Give rewards in a larger unit, which changes no pull, or shorten the horizon."
        )


def check_lag(scenario: Parts) -> None:
    if scenario.lag is not None and abs(sum(scenario.lag) - 1) > 1e-6:
        raise BadInput(
            f"The shares of --lag must sum to 1, and these sum to {sum(scenario.lag):.7g}. Give the shares of the "
            "rewards that come 0, 1, 2... updates after their visits, as in --lag 0.55,0.25,0.12,0.08."
        )


def _check_memory(scenario: Parts) -> None:
    if scenario.window is not None and scenario.window < scenario.batch + scenario.delay:
        waits = f" and its delay of {scenario.delay:,}" * (scenario.delay > 0)
        raise BadInput(
            f"The window of {scenario.window:,} rounds is shorter than a batch of {scenario.batch:,}{waits}, so the "
            "learner would hold nothing. Raise --window, or lower --batch."
        )
    if not scenario.revises:
        return
    lags, waiting = len(scenario.lag_shares), min(scenario.delay, scenario.horizon) // scenario.batch
    if (scenario.window_batches + lags * (lags + waiting)) * scenario.n_arms > _MAX_REMEMBERED:
        raise BadInput("The window and the lag span too many batches for so many arms. Use a larger --batch.")
    option = "--window" if scenario.window_batches else "--lag"
    for player in (scenario.learner, *scenario.guards):
        if reason := player._why_not_revisable():
            raise BadInput(f"{player} cannot be played with {option}: {reason}.")


def _check_availability(scenario: Parts) -> None:
    world = scenario.world
    if not world.is_limited:
        return
    for phase in np.flatnonzero(~world.available.any(axis=1)):
        if (first := world.ends[phase - 1] + 1 if phase else 1) <= scenario.horizon:
            raise BadInput(f"No arm is available in round {first:,}. Widen one of --available, so that some arm is.")
    if scenario.learner._needs_every_arm:
        raise BadInput(
            f"{scenario.learner} has no way to leave an arm out. Drop --available, or choose a learner such as "
            "beta-thompson, ucb or epsilon-greedy."
        )


def _check_warm_start(scenario: Parts) -> None:
    if not scenario.warm_start:
        return
    if not (history := scenario.history):
        raise BadInput(
            "A warm start begins with what a log holds, and there is none. Give a log, or drop --warm-start."
        )
    if scenario.clock + scenario.horizon > MAX_ROUNDS:
        raise BadInput(f"The log's {scenario.clock:,} rewards and the horizon pass 1e18 rounds. Shorten the horizon.")
    if (scenario.window_batches or scenario.learner._forgets) and not scenario.rewards._timeline:
        raise BadInput(
            f"With {'--window' if scenario.window_batches else 'a discount'} the learner forgets old rewards, and the "
            "log does not say which are old. Give a log with a column of times, or drop --warm-start."
        )
    reasons = {scenario.learner: scenario.learner._why_not_restorable()}
    reasons |= {guard: guard._why_not_restorable(history) for guard in scenario.guards}
    for player, reason in reasons.items():
        if reason:
            raise BadInput(f"{player} cannot be restored from a log: {reason}. It can run without --warm-start.")


def check_fakes(scenario: Parts) -> None:
    if scenario.fakes and not all(map(isfinite, scenario.attack_range)):
        raise BadInput(
            "Fakes need bounds, since one unbounded record can move a mean anywhere. "
            "Give the range that your system accepts with --bounds LO,HI."
        )


def _check_detector(scenario: Parts) -> None:
    if scenario.detect and not scenario.stands_still:
        raise BadInput(
            "The detector takes each arm's mean for constant and its noise for sub-Gaussian, so on these rewards it "
            f"could raise false alarms. Drop --detect, or use {STEADY}, with no --change or --available."
        )


def check_guards_keep_probabilities(scenario: Parts, learner: Learner) -> None:
    for guard in scenario.guards:
        if guard.overrides_picks and learner.weighs_by_probability:
            raise BadInput(
                f"{learner} relies on the probabilities of its own picks, which the guard {guard.name} "
                "would falsify. Drop the guard, and use the learner's own exploration setting."
            )
