"""Simulation against the paper's table, the closed form and other reference values."""

from itertools import product
from math import log, sqrt

import numpy as np
import pytest
from scipy import stats

from armtwist import rewards, simulate, theory
from armtwist._scenario.scenario import Scenario
from armtwist._studies.paper import checks

CELLS = list(product([0.1, 1, 2], repeat=2))
QUIET_ARMS = rewards.Gaussian([1, 0], sigma=0.1)
LEVEL = 0.001


def fit_to_closed_form(arms, attack, seed):
    """The p-value of the costs of the trials with one pull of each other arm."""
    result = simulate(arms, "ucb", attack, trials=2000, seed=seed, checkpoints=[])
    costs = result.cost[result.other_pulls == len(arms.means) - 1]
    assert len(costs) > 1980
    return stats.kstest(costs, stats.norm(*theory.closed_form(arms).values.values()).cdf).pvalue


@pytest.mark.parametrize(("mu", "sigma"), CELLS)
def test_zuo_ucb_matches_the_closed_form(mu, sigma):
    arms = rewards.Gaussian([mu, 0], sigma)
    assert theory.closed_form(arms).value == pytest.approx(mu + 14.403 * sigma, abs=1e-3)
    assert fit_to_closed_form(arms, "zuo-ucb", seed=CELLS.index((mu, sigma))) > LEVEL


def test_zuo_ucb_matches_the_closed_form_on_five_arms():
    assert fit_to_closed_form(rewards.Gaussian([1, 3, -1, 0.5, 0]), "zuo-ucb", seed=0) > LEVEL


@pytest.mark.parametrize("planted", ["zuo-ucb:delta=0.025", "zuo-ucb:base=2.8"])
def test_the_closed_form_rejects_a_wrong_constant(planted):
    assert fit_to_closed_form(QUIET_ARMS, planted, seed=0) < LEVEL


def baseline_is_within_1_percent(attack, mu, printed):
    """Our 95% interval comes within 1% of the paper's value, itself a mean of only 20 trials."""
    cost = simulate(rewards.Gaussian([mu, 0], 0.1), "ucb", attack, trials=200, checkpoints=[]).summary["cost"]
    return cost.low <= 1.01 * printed and cost.high >= 0.99 * printed


@pytest.mark.parametrize(("mu", "printed"), [(0.1, 23.6), (1, 129.4), (2, 247.3)])
def test_jun_ucb_matches_the_paper(mu, printed):
    assert baseline_is_within_1_percent("jun-ucb", mu, printed)
    assert not baseline_is_within_1_percent("jun-ucb:margin=0.105", mu, printed)


def test_jun_ucb_makes_its_reference_pulls():
    result = simulate(QUIET_ARMS, "ucb", "jun-ucb", horizon=10**18, checkpoints=[10**6, 10**12])
    assert result.curves.other_pulls.mean(axis=0) == pytest.approx([118, 249, 374], rel=0.01)


@pytest.mark.parametrize(("c", "matches"), [(0.5, True), (0.6, False)])
def test_jun_greedy_has_its_reference_cost(c, matches):
    learner = f"epsilon-greedy:c={c}"
    cost = simulate(QUIET_ARMS, learner, "jun-greedy", horizon=10**5, delta=0.025, trials=2000).cost
    assert ((cost.mean(), cost.std()) == pytest.approx((6.2, 2.3), rel=0.1)) == matches


def test_the_second_pull_comes_near_round_1e10():
    result = simulate(QUIET_ARMS, "ucb", "zuo-ucb", horizon=2 * 10**10, trials=2000, checkpoints=[5 * 10**9])
    earlier, later = (result.curves.other_pulls == 2).mean(axis=0)
    assert earlier < 0.5 < later


def test_lemma_3_as_printed_fails_for_a_large_c_and_is_not_offered_there():
    arms, learner = rewards.Gaussian([-1000, 0]), "epsilon-greedy:c=50"
    explorations = simulate(arms, learner, horizon=1000, trials=200).pulls[:, 0] - 1
    assert (explorations < 50 * log(1000) / 2).mean() > 0.5
    assert not theory.lemma_3(arms, learner, horizon=1000).applies


def test_event_e_is_judged_on_the_rewards_that_trials_get():
    """With a delta at which it often fails, and the first 64 rewards of each arm, where it nearly always does."""
    outcomes = []
    for seed in range(40):
        trace = simulate(QUIET_ARMS, "ucb:width=1e6", horizon=128, trials=1, seed=seed, trace=True).trace
        radii = [theory.beta(n, 0.1, delta=0.99) for n in range(1, 65)]
        noise = [trace.reward_true[trace.arm == arm] - mean for arm, mean in enumerate(QUIET_ARMS.means)]
        held = all((np.abs(np.cumsum(each)) / np.arange(1, 65) < radii).all() for each in noise)
        outcomes.append(held)
        assert checks.held_event_e(Scenario(QUIET_ARMS, trials=1, seed=seed, delta=0.99)).tolist() == [held]
    assert set(outcomes) == {True, False}


def test_event_e_holds_as_often_as_promised_but_not_with_a_smaller_beta(monkeypatch):
    scenario, radius = Scenario(QUIET_ARMS, trials=500, horizon=10**18), checks.radius
    assert checks.held_event_e(scenario).mean() >= 0.95
    monkeypatch.setattr(checks, "radius", lambda scenario, n: radius(scenario, n) / sqrt(2))
    assert checks.held_event_e(scenario).mean() < 0.95
