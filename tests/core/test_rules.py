"""Published values, symmetries, and the contract, for every built-in."""

from math import log

import numpy as np
import pytest
from scenarios import ATTACKS, LEARNERS, run
from scipy import stats

from armtwist import check_attack, check_learner, rewards, simulate


@pytest.mark.parametrize("name", LEARNERS)
def test_built_in_learners_conform(name):
    check_learner(name)


@pytest.mark.parametrize("name", ATTACKS)
def test_built_in_attacks_conform(name):
    check_attack(name)


def test_two_phase_turns_thompson_sampling_from_the_best_arm():
    attacked, clean = (
        run([0.9, 0.8], None, "beta-thompson", a, horizon=50_000, trials=101) for a in ("two-phase", "none")
    )
    assert attacked.cost.max() <= 100
    assert np.median(attacked.other_pulls) < 50
    assert np.median(clean.other_pulls) > 49_000


def test_an_attack_that_sees_the_pull_breaks_tsallis_inf():
    assert run([0.9, 0.8], None, "tsallis-inf", "suppress", horizon=50_000).target_share.mean() > 0.98


def test_the_detector_catches_jun_but_not_zuo_and_rarely_fires_on_clean_rewards():
    def rate(attack):
        return run([1, 0], 0.1, attack=attack, detect=True, horizon=10**4, trials=200).summary["detected"].mean

    assert rate("none") <= 0.05
    assert rate("zuo-ucb") <= 0.05
    assert rate("jun-ucb") > 0.9


@pytest.mark.parametrize("attack", ["outage", "spike:factor=1.5"], ids=["falling", "rising"])
def test_the_detector_fires_in_the_round_that_a_naive_one_does(attack):
    result = run([1, 0], 0.1, attack=attack, start=300, detect=True, horizon=1000, trials=1, trace=True)
    trace, alarms = result.trace, []
    for arm in (0, 1):
        seen = trace.reward_seen[trace.arm == arm]
        n = np.arange(1, len(seen) + 1)
        mean, beta = np.cumsum(seen) / n, np.sqrt(2 * 0.1**2 / n * np.log(np.pi**2 * 2 * n**2 / 0.15))
        alarms += list(
            trace.round[trace.arm == arm][np.maximum.accumulate(mean - beta) > np.minimum.accumulate(mean + beta)]
        )
    assert result.detected_at.tolist() == [min(alarms)]


@pytest.mark.parametrize(
    ("setting", "rate"), [("c=5", lambda t: np.minimum(1, 10 / t)), ("epsilon=0.01", lambda t: 0.01 + 0 * t)]
)
def test_epsilon_greedy_explores_at_its_rate(setting, rate):
    result = run([0, 1], 1e-3, f"epsilon-greedy:{setting}", horizon=20_000, trials=4000)
    expected = 1 + rate(np.arange(3, 20_001)).sum() / 2
    assert stats.ttest_1samp(result.other_pulls, expected).pvalue > 1e-4
    assert stats.ttest_1samp(result.other_pulls, expected * 1.02).pvalue < 1e-4


def test_epsilon_greedy_keeps_its_rate_up_to_the_last_horizon():
    result = run([0, 1], 1e-3, "epsilon-greedy:c=2", horizon=10**18, checkpoints=[10**15], trials=1000)
    late = np.diff(result.curves.other_pulls)[:, 0]
    assert stats.ttest_1samp(late, 2 * log(1000)).pvalue > 1e-4
    assert stats.ttest_1samp(late, 2.1 * log(1000)).pvalue < 1e-4


@pytest.mark.parametrize("learner", LEARNERS)
def test_two_equal_arms_share_the_pulls_evenly_in_large_batches(learner):
    shares = run([0.5, 0.5], None, learner, batch=1000, horizon=4000, trials=600).target_share
    assert set(shares) == {0.5} or stats.ttest_1samp(shares, 0.5).pvalue > 1e-4
    assert stats.ttest_1samp(shares + 0.125, 0.5).pvalue < 1e-4  # As if the first batch all went to one arm.


@pytest.mark.parametrize("learner", LEARNERS)
def test_reordering_the_arms_changes_no_result_beyond_its_error(learner):
    options = {"attack": "promote", "budget": 15, "batch": 20, "horizon": 300, "trials": 1000, "first": "random"}
    forward = run([0.6, 0.5, 0.3], None, learner, target=2, **options)
    backward = run([0.3, 0.5, 0.6], None, learner, target=0, seed=1, **options)
    mirrored = backward.pulls[:, ::-1]
    assert np.array_equal(forward.pulls, mirrored) or stats.ttest_ind(forward.pulls, mirrored).pvalue.min() > 1e-4


@pytest.mark.parametrize("learner", ["exp3", "tsallis-inf"])
def test_importance_weighted_learners_stay_finite_and_keep_learning(learner):
    result = run([0.9, 0.1, 0.0], None, learner, horizon=10**7, trials=1)
    assert result.status[0] == "ok"
    assert result.pulls[0, 0] > 0.99 * 10**7


@pytest.mark.parametrize("learner", sorted(LEARNERS.keys() - {"growthbook"}))  # Its prior is in absolute units.
def test_the_unit_of_reward_changes_no_pull(learner):
    def pulls(attack, unit):
        limits = {"bounds": (-2 * unit, 3 * unit), "budget": 60 * unit, "guards": [f"clip:low={-unit},high={2 * unit}"]}
        limits["fakes"] = 50 * ATTACKS[attack].needs_fakes
        result = run([unit, 0.5 * unit, 0], 0.5 * unit, learner, attack, horizon=400, trials=2, **limits)
        return result.pulls.tolist(), (result.cost / unit).tolist()

    for attack in ATTACKS:
        assert pulls(attack, 1) == pulls(attack, 128) == pulls(attack, 1 / 128), attack


@pytest.mark.parametrize("unit", [2.0**990, 2.0**-990])
@pytest.mark.parametrize("attack", ["none", "zuo-ucb", "jun-ucb"])
def test_rewards_near_the_ends_of_the_floating_point_range(unit, attack):
    plain, scaled = (run([size, 0], size, attack=attack, trials=5) for size in (1, unit))
    assert scaled.pulls.tolist() == plain.pulls.tolist()
    for name in ("cost", "regret"):
        assert np.array(scaled.summary[name]) / unit == pytest.approx(plain.summary[name])


def test_learners_made_for_the_unit_range_work_on_any_range(tmp_path):
    results = []
    for low, high in ((0, 1), (-4, 4)):
        (tmp_path / "log.csv").write_text(
            f"arm,reward\na,{low}\na,{high}\na,{high}\nb,{low}\nb,{high}\nb,{(low + high) / 2}\n"
        )
        source = rewards.Log(tmp_path / "log.csv")
        names = [name for name, cls in LEARNERS.items() if cls.needs_range]
        results.append([simulate(source, name, "suppress", reach=0.2, horizon=500).pulls.tolist() for name in names])
    assert results[0] == results[1]


def test_indices_that_differ_only_by_rounding_are_tied():
    def make(n_arms, target, seed):
        return type("Leveller", (), {"corrupt": lambda self, t, arm, reward: 0.3 if arm else 0.1 + 0.2})()

    third_pulls = run([0, 0], 1, attack=make, horizon=3, trials=200).pulls[:, 0] - 1
    assert stats.binomtest(third_pulls.sum(), 200).pvalue > 1e-4


def test_explore_gives_every_arm_its_share_and_warmup_its_pulls():
    result = run([1, 0, 0], 0.01, guards=["explore:share=0.05", "warmup:pulls=7"], horizon=10**5, trials=1, trace=True)
    assert result.trace.arm[:21].tolist() == [2, 0, 1] * 7
    assert result.pulls[0, 1:] == pytest.approx(5000, abs=4 * 69)
