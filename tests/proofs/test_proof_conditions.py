"""Which scenarios get a proof and which a reason, and how the search shows that."""

from math import exp, inf, log, sin, sqrt

import numpy as np
import pandas as pd
import pytest

from armtwist import guards, learners, rewards, search, simulate
from armtwist._base.contradiction import Contradiction
from armtwist._scenario.scenario import Scenario
from armtwist._studies.search import api
from armtwist.theory import certificate
from armtwist.theory._ceiling import ceiling
from armtwist.theory._floor import Prover
from armtwist.theory._proven import Proven

ARMS = rewards.Bernoulli([0.5, 0.3])
ROUNDS = {"horizon": 2000, "batch": 100}


def counts(successes, visits=1000):
    arms = [f"arm{arm}" for arm in range(len(successes))]
    return rewards.Log(pd.DataFrame({"arm": arms, "count": visits, "successes": successes}))


def floor(source=ARMS, learner="ucb", limit="fakes", **options):
    scenario = Scenario(source, learner, **ROUNDS | options)
    return Prover(scenario, limit).floor(scenario, 10**5, 60)


def with_an_outage():
    days = np.repeat(pd.date_range("2025-03-01", periods=20).astype(str), 2)
    successes = np.array([2000, 1200] * 17 + [1500, 1200] * 3)
    frame = pd.DataFrame({"date": days, "arm": ["a", "b"] * 20, "count": 40_000, "successes": successes})
    return rewards.Log(frame, time="date")


class Drifting(rewards.Bernoulli):
    pass


class Plain:
    def __init__(self, n_arms, seed):
        pass

    def select(self, t):
        return 0

    def update(self, arm, reward):
        pass


class Remembers(learners.UCB):
    def update(self, arm, reward):
        pass


class Counts(learners.IndexLearner):
    def setup(self):
        self.calls = 0

    def bonus(self, n, t):
        self.calls += 1
        return 1 / n


class Dithers(learners.IndexLearner):
    def bonus(self, n, t):
        return self.random.uniform() / n


class Wavy(learners.IndexLearner):
    def bonus(self, n, t):
        return 1 / n + 0.01 * (n == 1234)


class ExploresFirst(learners.IndexLearner):
    def bonus(self, n, t):
        return inf if t < 900 else 1 / n


class Prejudiced(learners.UCB):
    def setup(self):
        self.seen.add(1, 2000, 1600.0)


class Rescaled(learners.BetaThompson):
    high = 2.0


class Notes(learners.IndexLearner):
    def setup(self):
        self.most = np.zeros(1)

    def bonus(self, n, t):
        self.most[0] = max(self.most[0], n)
        return 1 / n


class Halves(learners.RandomizedLearner):
    def probabilities(self, t, p):
        p[1] = 0.9 if t <= self.horizon // 2 else 0.5
        p[0] = 1 - p[1]


class Envious(learners.IndexLearner):
    def index(self, arm, t):
        return self.seen.mean[arm] + 0.1 * self.seen.mean[1 - arm]


class Softmax(learners.RandomizedLearner):
    wobble: float = 0.0

    def probabilities(self, t, p):
        total = 0.0
        for arm in range(self.n_arms):
            p[arm] = exp(20 * self.seen.mean[arm] + self.wobble * sin(90 * self.seen.mean[arm]))
            total += p[arm]
        for arm in range(self.n_arms):
            p[arm] /= total


class OwnUCB(learners.IndexLearner):
    def bonus(self, n, t):
        return 1.5 * sqrt(log(t) / n)


class OwnFloor(guards.Explore):
    pass


@pytest.mark.parametrize(
    ("source", "learner", "options", "reason"),
    [
        (rewards.Linear([1, 0], arms=3), "linucb", {}, "contexts"),
        (Drifting([0.5, 0.3]), "ucb", {}, "not known to pay the same in every round"),
        (with_an_outage, "beta-thompson", {"warm_start": True}, "may not be what the arms pay today"),
        (rewards.Gaussian([1, 0]), "gaussian-thompson", {}, "unbounded"),
        (rewards.Gaussian([1, 0]), "ucb", {"bounds": (0, 1)}, "unbounded"),
        (ARMS, "exp3", {}, "weighs rewards by the probabilities"),
        (ARMS, "tsallis-inf", {}, "weighs rewards by the probabilities"),
        (ARMS, "beta-thompson:discount=0.99", {}, "forgets"),
        (ARMS, "trimmed-ucb", {}, "no bound is known"),
        (ARMS, "gaussian-thompson:prior_count=5,prior_mean=2", {}, "prior's mean"),
        (ARMS, "ucb", {"guards": ["clip:high=0.5"]}, "the guard clip"),
        (ARMS, "ucb", {"guards": [OwnFloor]}, "the guard OwnFloor"),
        (ARMS, "beta-thompson", {"guards": ["lock"]}, "the guard lock"),
        (ARMS, "beta-thompson", {"guards": ["holdout"]}, "the guard holdout"),
        (ARMS, "beta-thompson", {"guards": ["cap", "cap"], "start": 50}, "one cap around another"),
        (rewards.Bernoulli([0.5] * 20), "gaussian-thompson", {"guards": ["cap"], "batch": 15}, "the opening pass"),
        (ARMS, "ucb", {"guards": ["cap"], "start": 50}, "a cap around ucb"),
        (ARMS, "ucb", {"horizon": 10**16}, "1e15"),
        (ARMS, Plain, {}, "plain Python"),
        (ARMS, Remembers, {}, "its own update"),
        (ARMS, Counts, {}, "keeps state"),
        (ARMS, Dithers, {}, "random numbers"),
        (ARMS, Wavy, {}, "not monotone"),
        (ARMS, ExploresFirst, {}, "not monotone"),
        (ARMS, Prejudiced, {}, "records or a range of its own"),
        (ARMS, Rescaled, {}, "records or a range of its own"),
        (ARMS, Notes, {}, "changes self.most"),
        (ARMS, Halves, {"start": 1001}, "reads the horizon"),
        (ARMS, Envious, {}, "depends on more"),
        (ARMS, Softmax(wobble=1), {}, "not monotone"),
    ],
)
def test_a_scenario_outside_the_conditions_gets_no_number_and_one_reason(source, learner, options, reason):
    source = source() if callable(source) else source
    over = ceiling(Scenario(source, learner, budget=5, **ROUNDS | options), "regret")
    for bound in floor(source, learner, "budget", **options), over:
        assert bound.value is None
        assert reason in bound.reason


def test_a_users_index_gets_the_floor_of_the_built_in_that_it_copies():
    own, built_in = floor(learner=OwnUCB), floor()
    assert own.value == pytest.approx(built_in.value, rel=0.04)
    assert (own.assumes_monotone, built_in.assumes_monotone) == (True, False)


def test_a_users_probabilities_get_a_floor_just_under_an_attack():
    today, source = {"warm_start": True, "target": "arm1"}, counts([500, 300, 200])
    fakes = floor(source, Softmax(), **today).value
    attacked = {"attack": "stuffing", "budget": 0, "trials": 60, "progress": False, **today, **ROUNDS}
    for factor in 1, 1.5:
        assert (simulate(source, Softmax(), fakes=int(factor * fakes), **attacked).broken.mean() > 0.5) == (factor > 1)


def test_the_first_batch_of_a_learner_that_reads_the_horizon_is_not_played_with_another():
    assert ceiling(Scenario(ARMS, Halves, horizon=10_000, batch=5000), "share", 200).value >= 0.7


def test_the_certificate_is_the_floor_on_unbounded_rewards(monkeypatch):
    arms = rewards.Gaussian([1, 0], sigma=0.1)
    assert floor(arms, limit="budget", batch=1).value == pytest.approx(certificate(arms, horizon=2000).value, rel=1e-3)
    assert floor(arms, limit="budget", batch=1, bounds=(0, 1)).value is None
    monkeypatch.setattr(learners.UCB, "bonus", lambda self, n, t: 0.0)
    assert floor(arms, limit="budget", batch=1).value is None


def test_a_cost_is_proven_like_the_reward_that_mirrors_it():
    frame = pd.DataFrame({"arm": ["arm0", "arm1"], "count": 1000, "successes": [500, 700]})
    mirrored = floor(rewards.Log(frame, lower_is_better=True), warm_start=True).value
    assert mirrored == pytest.approx(floor(counts([500, 300]), warm_start=True).value, rel=0.03)


def test_the_ceiling_of_a_learner_that_ignores_rewards_is_its_regret():
    assert ceiling(Scenario(rewards.Gaussian([1, 0.5, 0]), "uniform", horizon=1000), "regret").value == 500


def test_a_search_gives_its_ceiling_or_the_reason(monkeypatch):
    options = {"budget": 30, "time_limit": 6, "progress": False, "workers": 1, **ROUNDS}
    found = search(rewards.Bernoulli([0.9, 0.1]), "ucb", **options)
    assert found.summary["regret"].mean < found.to_dict()["ceiling"] < 0.8 * 2000 / 3
    assert "No attack within these limits can bring the mean regret above" in found._repr_markdown_()
    assert api._uncontradicted(Proven(1, assumes_monotone=True), [found.result], "regret").value is None
    with pytest.raises(Contradiction):
        api._uncontradicted(Proven(1), [found.result], "regret")
    unproven = search(ARMS, "exp3", **options | {"time_limit": 2})
    assert unproven.ceiling is None
    assert "No ceiling is proven, because exp3 weighs" in unproven._repr_markdown_()
