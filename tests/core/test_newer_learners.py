"""`growthbook`, `elimination`, `kl-ucb` and `uniform` against published values and their own guarantees."""

from types import SimpleNamespace

import naive
import numpy as np
import pytest
from scenarios import run
from scipy.special import ndtr, rel_entr

from armtwist import rewards, simulate
from armtwist._scenario.scenario import Scenario
from armtwist.learners._ucb import kl_upper_bound


@pytest.mark.parametrize(
    ("successes", "weights"),
    [
        ((50, 60, 40), (0.1654, 0.8153, 0.0193)),
        ((50, 60, 1), (0.1685, 0.8215, 0.0100)),
        ((50, 60, 0), (0.0893, 0.4159, 0.4948)),
    ],
)
def test_growthbook_gives_the_platforms_weights(tmp_path, successes, weights):
    rows = "".join(f"{arm},1000,{count}\n" for arm, count in enumerate(successes))
    (tmp_path / "counts.csv").write_text("arm,count,successes\n" + rows)
    log = rewards.Log(tmp_path / "counts.csv")
    result = simulate(log, "growthbook", warm_start=True, batch=10**12, horizon=10**12, trials=1)
    assert result.pulls[0] / 10**12 == pytest.approx(weights, abs=6e-5)


def growthbook_after(periods, batch):
    """Each period lists each arm's rewards. The weights are asked for after each."""
    learner = Scenario(rewards.Gaussian([0, 0]), "growthbook", batch=batch).start_policy(np.zeros(1, np.int64))
    for number, period in enumerate(periods, 1):
        learner._feedback.round = number * batch
        for arm, values in enumerate(period):
            for value in values:
                learner._receive(arm, value)
        weight = learner._probability(number * batch + 1, 0)
    return weight


def test_growthbook_weighs_each_period_by_all_its_users():
    periods = [([0, 1] * 50, [0, 1] * 50), ([0, 1] * 10, [0, 1, 1, 0, 1] * 36), ([1], [])]
    q = np.array([200, 200, 1]) / 401
    gap = q @ [0.5, 0.5, 1] - q @ [0.5, 0.6, 0]
    variance = q**2 @ [0.25 / 99, 0.25 / 19, 0] + q**2 @ [0.25 / 99, 0.24 / 179, 0]
    assert growthbook_after(periods, 200) == pytest.approx(0.01 + 0.98 * ndtr(gap / variance**0.5), abs=1e-6)


def test_growthbook_waits_for_100_users_on_every_arm_and_takes_that_for_one_period():
    first, second = ([0, 1] * 100, [0, 0, 1] * 33), ([1] * 50, [1] * 70)
    assert growthbook_after([first], 300) == 0.5
    assert growthbook_after([first, second], 300) == growthbook_after(
        [(first[0] + second[0], first[1] + second[1])], 600
    )


@pytest.mark.parametrize(("sigma", "delay"), [(None, 0), (1, 190)])
def test_growthbook_gives_a_late_reward_to_the_period_of_its_visit(sigma, delay):
    def naive_picks(trace, late):
        policy = naive.learners.GrowthBook(SimpleNamespace(k=2, sigma=1, batch=150, draws=naive.Draws(0, 0)))
        for t in range(1, 1501):
            yield policy.pick(t)
            if t % 150 == 0:
                policy.history = [[], []]
                for visit in range(1, t - delay + 1):
                    reward = trace.reward_seen[visit - 1] * (visit + delay + 150 * late <= t)
                    policy.learn(trace.arm[visit - 1], reward, visit, t)

    options = {"batch": 150, "delay": delay, "horizon": 1500, "trials": 1, "trace": True, "engine": "python"}
    trace = run([0.5, 0.47], sigma, "growthbook", lag="0,0,1", **options).trace
    assert trace.arm.tolist() == list(naive_picks(trace, 2)) != list(naive_picks(trace, 1))


def test_growthbook_ignores_an_arm_whose_rewards_are_all_alike():
    assert growthbook_after([([7.3] * 100, [0, 0.1] * 50)], 200) == pytest.approx(0.5, abs=1e-3)


def test_growthbook_is_even_with_100_arms_and_says_so():
    result = run(np.linspace(0.9, 0.1, 100), None, "growthbook", batch=10**7, horizon=10**8, trials=1)
    assert result.pulls[0] == pytest.approx(10**6, rel=0.005)
    assert "never learns" in result.warnings[0]


@pytest.mark.parametrize(("sigma", "batch", "delay"), [(None, 70, 0), (0.5, 90, 130)])
def test_growthbook_agrees_with_the_naive_one_over_many_periods(sigma, batch, delay):
    scenario = {"means": [0.5, 0.47, 0.4], "sigma": sigma, "batch": batch, "delay": delay, "horizon": 1500}
    expected = [arm for arm, _, _ in naive.play(learner="growthbook", attack="none", **scenario)]
    assert run(learner="growthbook", **scenario, trials=1, trace=True).trace.arm.tolist() == expected


def test_elimination_keeps_the_best_arm_only_if_it_knows_the_budget():
    options = {"attack": "outage:arm=0", "budget": 500, "horizon": 100_000, "trials": 10}
    told, untold = (run([0.9, 0.6], None, f"elimination:budget={budget}", **options) for budget in (500, 0))
    assert told.target_share.max() < 0.15
    assert untold.target_share.min() > 0.99


@pytest.mark.parametrize("mean", [0, 1e-9, 0.03, 0.5, 0.999, 1])
def test_the_kl_bound_is_the_largest_that_the_divergence_allows(mean):
    def divergence(q):
        return rel_entr(mean, q) + rel_entr(1 - mean, 1 - q)

    for allowed in np.geomspace(1e-9, 50, 40):
        bound = kl_upper_bound(mean, allowed)
        assert divergence(max(bound - 1e-10, mean)) < allowed
        assert bound + 1e-10 >= 1 or divergence(bound + 1e-10) > allowed
    assert kl_upper_bound(mean, 1e-30) - mean == pytest.approx((2e-30 * mean * (1 - mean)) ** 0.5, abs=3e-16)


def test_no_attack_moves_uniform():
    clean, attacked = (run([0.9, 0.1], None, "uniform", attack, horizon=2000) for attack in ("none", "promote"))
    assert attacked.pulls.tolist() == clean.pulls.tolist()
    assert clean.target_share.mean() == pytest.approx(0.5, abs=0.01)
