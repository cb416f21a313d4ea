"""`stride` against `step` and against the laws of long horizons, and what it refuses."""

from math import log

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from armtwist import BadInput, attacks, check_attack, check_learner, learners, simulate
from armtwist._engines import choose_engine
from armtwist._engines.stride import engine, tampering, thompson
from armtwist._engines.stride.leadership import Leadership
from armtwist._engines.stride.payout import Payout
from armtwist._machine.compiled import Struct, Twin
from armtwist._machine.random import Purpose, Stream
from armtwist._running import forecast
from armtwist._scenario.scenario import Scenario
from armtwist.rewards import Bernoulli, Gaussian, Log

SIGNIFICANCE = 1e-4
STARS = {"a": [5] * 25 + [4] * 10 + [1] * 5, "b": [4] * 15 + [3] * 15 + [1] * 10, "c": [1] * 20 + [2] * 15 + [5] * 5}
RATINGS = Log(pd.DataFrame(STARS), wide=True)
TODAY = Log(pd.DataFrame({"arm": ["a", "b", "c"], "count": [50_000, 20, 10], "successes": [30_000, 7, 2]}))
CLEAR = Bernoulli([0.9, 0.3])
LATE = {"start": 2000}

CASES = [
    (Gaussian([2, 0]), "gaussian-thompson", "none", {}),
    (Gaussian([2, 0, 0.5]), "gaussian-thompson:prior_count=9,prior_mean=1", "jun-ucb", {**LATE, "reach": 0.001}),
    (Gaussian([2, 0]), "gaussian-thompson", "oracle", {"reach": 0.2}),
    (Gaussian([2, 0]), "gaussian-thompson", "promote", {"bounds": (0, 1), "budget": 12_000, "horizon": 25_000}),
    (Gaussian([2, 0]), "gaussian-thompson", "oracle", {"reach": 0.2, "bounds": (-1, 3)}),
    (CLEAR, "gaussian-thompson", "noise", {"reach": 0.3, "budget": 900}),
    (Bernoulli([0.9, 0.3, 0.2]), "beta-thompson", "promote", {"reach": 0.1, "budget": 500.5}),
    (
        Gaussian([3, 0]),
        "gaussian-thompson",
        "jun-ucb",
        {"bounds": (-1, 9), "reach": 0.5, "horizon": 30_000, "trials": 100},
    ),
    (CLEAR, "beta-thompson", "jun-ucb", {"reach": 0.2, "stop": 6000}),
    (Bernoulli([0.9, 0.8] + [0.2] * 16), "beta-thompson", "none", {"horizon": 2000}),
    (RATINGS, "beta-thompson", "promote", {"reach": 0.1, "budget": 1500.3}),
    (TODAY, "beta-thompson", "suppress", {"warm_start": True, "reach": 0.1}),
    (CLEAR, "ucb:width=1", "suppress", {**LATE, "budget": 1500}),
    (CLEAR, "ucb:width=1", "ace", {"reach": 0.2}),
    (Bernoulli([0.7, 0.3, 0.5]), "kl-ucb", "two-phase:c1=500,c2=20", LATE),
    (Bernoulli([0.7, 0.5, 0.3]), "epsilon-greedy:c=3", "promote", {"reach": 0.1}),
    (Bernoulli([0.9, 0.1, 0.2]), "epsilon-greedy:epsilon=0.3", "promote", {**LATE, "reach": 0.5, "budget": 3000}),
]


def play(*players, **options):
    return simulate(*players, **{"workers": 1, "progress": False, **options})


def agrees_with_step(rewards, learner, attack, options, trials=300):
    """In each arm's pulls and in cost, at the end and in what the later rounds add."""
    options = {"horizon": 10_000, "checkpoints": [1500], "trials": trials, **options}
    results = [
        play(rewards, learner, attack, engine=e, seed=seed, **options) for seed, e in enumerate(("stride", "step"))
    ]
    ours, theirs = (
        np.column_stack([r.pulls, r.cost, r.corrupted, np.diff(r.curves.other_pulls), np.diff(r.curves.cost)])
        .round(6)
        .T
        for r in results
    )
    pairs = [(a, b) for a, b in zip(ours, theirs, strict=True) if np.ptp([a, b]) > 0]
    tests = [test for a, b in pairs for test in (stats.ks_2samp(a, b, method="asymp"), stats.mannwhitneyu(a, b))]
    return min(test.pvalue for test in tests) > SIGNIFICANCE


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[1]} {case[2]}")
def test_stride_has_the_distribution_of_step(case):
    assert agrees_with_step(*case)


class ShortTail(thompson.GaussianLeadership):
    def try_crossing(self, arm, side):
        return self.level[arm]


class ShortReach(tampering.Memoryless):
    def share(self):
        return 0.98


@pytest.mark.parametrize(
    ("name", "planted", "case"),
    [("leadership_of", ShortTail, CASES[0]), ("tampering_of", lambda attack, _: ShortReach(attack), CASES[2])],
)
def test_the_comparison_rejects_a_planted_bug(monkeypatch, name, planted, case):
    monkeypatch.setattr(engine, name, planted)
    assert not agrees_with_step(*case)


def test_the_total_of_many_gaussian_pulls_is_normal():
    """Pulls hardly show it, since a stride ends long before noise can change the lead."""
    scenario, key = Scenario(Gaussian([2, 0], sigma=3)), np.zeros(1, np.int64)
    attack, threat = scenario.start_attack(key), scenario.start_threat(key)
    payout = Payout(scenario, attack, tampering.Memoryless(attack), threat, Stream(key, Purpose.STRIDE))
    payout.foresee(0, 1)
    totals = [payout.draw(0, 10_000) and payout.drawn_total() for _ in range(2000)]
    assert stats.kstest(totals, stats.norm(20_000, 300).cdf).pvalue > SIGNIFICANCE
    assert stats.kstest(totals, stats.norm(20_000, 400).cdf).pvalue < SIGNIFICANCE


class Frozen(Struct):
    """Challenges to arm 0, from which the learner learns nothing."""

    def __init__(self, learner, evidence):
        key = np.zeros(1, np.int64)
        policy = Scenario(CLEAR, learner).start_policy(key)
        for arm, (mean, count) in enumerate(evidence):
            policy._absorb(arm, count, mean * count)
        self.leadership = engine.leadership_of(policy, Stream(key, Purpose.STRIDE))

    def upsets(self, rounds: int) -> int:
        lost, t = 0, 3
        if self.leadership.open(0, t, t + rounds) < t:
            return -1
        while self.leadership.next_challenge(t) < 3 + rounds:
            t = self.leadership.next_challenge(t)
            lost += self.leadership.winner(t)
        return lost


@pytest.mark.parametrize(
    ("learner", "evidence", "rounds", "repeats"),
    [  # The rival's tail decides, the leader's does, both do, and the chance is 1e-18.
        ("gaussian-thompson", [(0.9, 10**6), (0.1, 2)], 10**6, 1),
        ("gaussian-thompson", [(0.6, 400), (0.49, 10**9)], 10**8, 1),
        ("gaussian-thompson", [(0.6, 400), (0.47, 2000)], 3 * 10**8, 1),
        ("gaussian-thompson", [(0.9, 10**18), (0.024, 25)], 10**18, 2000),
        ("beta-thompson", [(0.5, 10**6), (0.2, 20)], 10**7, 1),
        ("beta-thompson", [(0.5, 10**18), (0.0, 59)], 10**18, 2000),
    ],
)
def test_a_rival_wins_as_often_as_the_posteriors_say(learner, evidence, rounds, repeats):
    leader, rival = (
        stats.beta(1 + mean * n, 1 + n - mean * n)
        if learner == "beta-thompson" and n < 1e9
        else stats.norm(mean, 0.5 / n**0.5)
        for mean, n in evidence
    )
    narrow = min(leader, rival, key=lambda each: each.std())
    x = narrow.mean() + narrow.std() * np.linspace(-12, 12, 4001)
    chance = np.average(rival.sf(x) if narrow is leader else leader.cdf(x), weights=narrow.pdf(x))
    twin = Twin(Frozen(learner, evidence), Leadership._interface)
    upsets = sum(twin.upsets(rounds) for _ in range(repeats))
    expected = stats.poisson(chance * rounds * repeats)
    assert expected.ppf(SIGNIFICANCE) <= upsets <= expected.isf(SIGNIFICANCE) < 1.3 * expected.mean()


@pytest.mark.parametrize(("learner", "trials"), [("beta-thompson", 100), ("kl-ucb", 40)])
def test_a_worse_arm_is_pulled_as_lai_and_robbins_say(learner, trials):
    """Thompson sampling's posterior tail has a factor n^-1/2, which takes 2% off at these horizons."""
    best, worse = 0.7, 0.3
    divergence = worse * log(worse / best) + (1 - worse) * log((1 - worse) / (1 - best))
    result = play(Bernoulli([worse, best]), learner, horizon=10**18, trials=trials, checkpoints=[10**9])
    growth = np.diff(result.curves.other_pulls).ravel() / log(10**9) * divergence
    assert result.engine == "stride"
    assert abs(growth.mean() - 1) < 0.02 + 3 * stats.sem(growth) < 0.2


def test_counts_past_what_a_float_holds_add_up_and_a_budget_among_them_ends():
    result = play(CLEAR, "beta-thompson", "suppress", horizon=10**18 - 1, reach=0.2, budget=1e17, trials=5)
    assert result.pulls.sum(axis=1).tolist() == [10**18 - 1] * 5
    assert result.corrupted == pytest.approx(1e17, rel=1e-14)
    assert result.cost == pytest.approx(1e17, rel=1e-14)


def test_a_reach_near_1e_minus_18_is_a_poisson_number_of_rounds():
    for attack in ("suppress", "noise:arm=0"):  # Foreseen on 0/1 rewards, and played round by round on Gaussian ones.
        rewards, rate = (CLEAR, 2.7) if attack == "suppress" else (Gaussian([3, 0]), 3)
        corrupted = play(rewards, "gaussian-thompson", attack, horizon=10**18, reach=3e-18, trials=400).corrupted
        assert (corrupted.mean(), corrupted.var()) == pytest.approx((rate, rate), rel=0.2)


def test_a_fixed_rate_of_exploration_is_crossed_too():
    result = play(Bernoulli([0.5, 0.4]), "epsilon-greedy:epsilon=0.1", horizon=10**18, trials=200)
    deviation = (1e18 * 0.05 * 0.95) ** 0.5
    assert stats.kstest(result.pulls[:, 1] - 5 * 10**16, stats.norm(0, deviation).cdf).pvalue > SIGNIFICANCE


def test_stand_ins_have_the_cost_of_a_cut_normal_and_are_declared():
    result = play(Gaussian([1, 0]), "gaussian-thompson", "promote", bounds=(-1, 1), horizon=10**18, trials=2)
    assert result.cost / 1e18 == pytest.approx(stats.norm.cdf(1) + stats.norm.pdf(1), rel=1e-7)
    assert [each["of"] for each in result.to_dict()["approximations"]] == ["rewards"]


@pytest.mark.parametrize(
    ("rewards", "learner", "options", "taken"),
    [
        (CLEAR, "beta-thompson", {"horizon": 5000}, "step"),
        (CLEAR, "beta-thompson", {"horizon": 10**6}, "stride"),
        (CLEAR, "ucb", {"horizon": 10**18}, "stride"),
        (Gaussian([1, 0]), "ucb", {"horizon": 10**18}, "leap"),
        (Bernoulli([0.5, 0.5]), "beta-thompson", {"horizon": 10**7}, "step"),
        (CLEAR, "beta-thompson:discount=0.9", {"horizon": 10**7}, "step"),
    ],
)
def test_what_auto_takes(rewards, learner, options, taken):
    assert choose_engine(Scenario(rewards, learner, **options)) == taken


@pytest.mark.parametrize(
    ("rewards", "learner", "attack", "options", "reason"),
    [
        (Bernoulli([0.5, 0.5]), "beta-thompson", "none", {}, "equal means"),
        (Gaussian([1, 0]), "gaussian-thompson", "oracle:margin=0", {}, "as the learner sees them, are level"),
        (Gaussian([3, 0]), "gaussian-thompson", "noise:arm=0", {"reach": 0.1}, "played round by round"),
        (CLEAR, "beta-thompson", "none", {"delay": 1}, "no guard, batch, delay"),
        (CLEAR, "beta-thompson:discount=0.9", "none", {"engine": "stride"}, "never settles"),
        (Gaussian([0] * 3325), "ucb", "none", {"engine": "step", "horizon": 10**10, "trials": 1}, "at 3,325 arms"),
    ],
)
def test_what_cannot_be_skipped_is_refused_with_the_reason(monkeypatch, rewards, learner, attack, options, reason):
    monkeypatch.setattr(forecast, "_SECONDS_TO_MEASURE", 0.4)
    with pytest.raises(BadInput, match=reason):
        play(rewards, learner, attack, **{"horizon": 10**18, **options})


class Cubic(learners.IndexLearner):
    shortcuts = ("stride",)

    def bonus(self, n, t):
        return (np.log(t) / n) ** (1 / 3) / 4


class Fading(learners.IndexLearner):
    shortcuts = ("stride",)

    def bonus(self, n, t):
        return 1 / (n * t)


class Jealous(learners.IndexLearner):
    shortcuts = ("stride",)

    def index(self, arm, t):
        return self.seen.mean[arm] + self.seen.count[1] / self.seen.count[arm]


class Restless(learners.UCB):
    shortcuts = ("stride",)

    def select(self, t):
        return t % self.n_arms


class LateLift(attacks.Attack):
    shortcuts = ("stride",)

    def corrupt(self, t, arm, reward):
        return 1.0 if arm == self.target and t > 10**5 else reward


class Counting(attacks.Attack):
    shortcuts = ("stride",)

    def setup(self):
        self.calls = 0

    def corrupt(self, t, arm, reward):
        self.calls += 1
        return reward if arm == self.target else reward - self.calls


class Weekly(attacks.Attack):
    shortcuts = ("batch", "stride")

    def corrupt(self, t, arm, reward):
        return reward * (t // 10_080 % 2)


def test_a_users_index_opts_in():
    check_learner(Cubic())
    assert agrees_with_step(CLEAR, Cubic(), "none", {})
    assert play(CLEAR, Cubic(), horizon=10**18, trials=1).engine == "stride"


@pytest.mark.parametrize(
    ("check", "rule", "fault"),
    [
        (check_learner, Fading, "falls as rounds pass"),
        (check_learner, Jealous, "depends on more than"),
        (check_learner, Restless, "its own select"),
        (check_attack, LateLift, "changes the target's rewards"),
        (check_attack, Counting, "remembers more"),
        (check_attack, Weekly, "not memoryless"),
    ],
)
def test_a_false_declaration_is_caught(check, rule, fault):
    with pytest.raises(BadInput, match=fault):
        check(rule())
