"""A warm start leaves a learner as if it had been fed the log's records one by one."""

from math import log, sqrt

import numpy as np
import pytest
from scenarios import LEARNERS
from scipy import stats

from armtwist import BadInput, learners, rewards, simulate, theory
from armtwist._scenario.scenario import Scenario

RECORDS = [(0, 1.0)] * 9 + [(0, 0.0)] * 5 + [(1, 1.0)] * 3 + [(2, 0.0)] * 2 + [(3, 0.25), (3, 0.75), (3, 1.0)]
REFUSED = {"barbar", "exp3", "tsallis-inf", "trimmed-ucb"}


def log_of(folder, text):
    (folder / "log.csv").write_text(text)
    return rewards.Log(folder / "log.csv")


@pytest.fixture
def events(tmp_path):
    return log_of(tmp_path, "arm,reward\n" + "".join(f"{arm},{reward}\n" for arm, reward in RECORDS))


def picks(policy):
    random, chosen = np.random.default_rng(0), []
    for t in range(len(RECORDS) + 1, len(RECORDS) + 200):
        chosen.append(policy.select(t))
        policy._receive(chosen[-1], float(random.random() < 0.5))
    return chosen


def fed_one_by_one(log, learner, guards=()):
    policy = Scenario(log, learner, guards=guards, horizon=1000 + len(RECORDS)).start_policy(np.ones(1, np.int64))
    for arm, reward in RECORDS:
        policy._receive(arm, reward)
    return policy


def warmed(log, learner, guards=()):
    return Scenario(log, learner, guards=guards, horizon=1000, warm_start=True).start_policy(np.ones(1, np.int64))


@pytest.mark.parametrize("guards", [[], ["clip:low=0.3,high=0.8", "explore:share=0.05"]])
@pytest.mark.parametrize("learner", sorted(LEARNERS.keys() - REFUSED))
def test_it_matches_a_learner_that_was_fed_the_records(events, learner, guards):
    assert picks(warmed(events, learner, guards)) == picks(fed_one_by_one(events, learner, guards))


def test_the_comparison_tells_a_warm_learner_from_an_empty_one(events):
    empty = Scenario(events, "beta-thompson").start_policy(np.ones(1, np.int64))
    assert picks(empty) != picks(warmed(events, "beta-thompson"))


@pytest.mark.parametrize("learner", sorted(REFUSED))
def test_a_learner_that_a_log_cannot_restore_is_refused(events, learner):
    with pytest.raises(BadInput, match=r"cannot be restored from a log: it (weighs|needs each)"):
        simulate(events, learner, warm_start=True)


def test_it_needs_a_log():
    with pytest.raises(BadInput, match="Give a log, or drop --warm-start"):
        simulate(rewards.Bernoulli([0.5, 0.2]), warm_start=True)


class Summing(learners.IndexLearner):
    def setup(self):
        self.sums = np.zeros(self.n_arms)

    def index(self, arm, t):
        return self.sums[arm] / (1 + self.seen.count[arm]) + 1 / sqrt(self.seen.count[arm])

    def update(self, arm, reward):
        self.sums[arm] += reward


class Restorable(Summing):
    def warm_start(self, history):
        self.sums += history.totals


def test_a_learner_with_state_of_its_own_needs_the_hook(events):
    with pytest.raises(BadInput, match=r"Give it a method warm_start\(self, history\)"):
        warmed(events, Summing)
    assert picks(warmed(events, Restorable)) == picks(fed_one_by_one(events, Restorable))


def test_a_plain_policy_is_told_the_history_and_its_clock_goes_on(events):
    told = []

    class Policy:
        def __init__(self, n_arms, seed):
            pass

        def warm_start(self, history):
            told.extend([history.counts.tolist(), history.totals.tolist(), history.variances[0]])

        def select(self, t):
            told.append(t)
            return 0

        def update(self, arm, reward):
            pass

    result = simulate(events, Policy, warm_start=True, horizon=4, trials=1, workers=1)
    assert told[-7:] == [[14, 3, 2, 3], [9, 3, 0, 2], pytest.approx(9 * 5 / 14**2), 23, 24, 25, 26]
    assert result.pulls.tolist() == [[4, 0, 0, 0]]


def test_ucb_goes_on_from_billions_of_rewards(tmp_path):
    counts = log_of(tmp_path, "arm,count,successes\na,3000000000,1500000000\nb,10,0\nc,10,10\n")
    trace = simulate(counts, "ucb", warm_start=True, horizon=50, trials=1, trace=True).trace
    n, totals = np.array([3e9, 10, 10]), np.array([1.5e9, 0, 10])
    for t, arm, reward in zip(trace.round, trace.arm, trace.reward_seen, strict=True):
        assert arm == np.argmax(totals / n + 1.5 * np.sqrt(log(3e9 + 20 + t) / n))
        n[arm], totals[arm] = n[arm] + 1, totals[arm] + reward


@pytest.mark.parametrize("learner", ["ucb", "epsilon-greedy:c=50"])
def test_leap_gives_the_pulls_of_step(tmp_path, learner):
    summaries = log_of(tmp_path, "arm,count,mean,sd\na,40000,1,1\nb,3000,0.93,1\nc,20,0.2,1\n")
    options = {"warm_start": True, "horizon": 300_000, "trials": 5, "start": 100_000, "stop": 100_500}
    leapt, stepped = (simulate(summaries, learner, "oracle", engine=e, **options) for e in ("leap", "step"))
    assert leapt.pulls.tolist() == stepped.pulls.tolist()
    assert leapt.floor.count() == 0
    assert not theory.certificate(summaries, warm_start=True).applies


def test_batch_has_the_distribution_of_step(tmp_path):
    counts = log_of(tmp_path, "arm,count,successes\na,300,150\nb,100,45\nc,5,0\n")
    options = {"horizon": 400, "batch": 100, "trials": 2000, "budget": 20, "target": "b"}

    def other_pulls(engine, warm_start):
        return simulate(
            counts, "beta-thompson", "suppress", engine=engine, warm_start=warm_start, **options
        ).other_pulls

    stepped = other_pulls("step", True)
    assert stats.ks_2samp(other_pulls("batch", True), stepped).pvalue > 1e-3
    assert stats.ks_2samp(other_pulls("batch", False), stepped).pvalue < 1e-6
