"""The audit's figures against brute force, and its verdicts on awkward cases."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

from armtwist import BadInput, audit, rewards, simulate
from armtwist._studies.audit import defences, procedure
from armtwist._studies.audit.breaking import FIRST_CHOOSING_TRIAL, _counts_around_half

ROOT = Path(__file__).parents[1]
MEANS = [0.5, 0.35, 0.2]
SMALL = {"horizon": 1000, "batch": 50, "progress": False, "time_limit": 600}


@pytest.fixture
def no_defences(monkeypatch):
    monkeypatch.setattr(defences, "_defences", lambda scenario: [])


@pytest.fixture(scope="module")
def report():
    return audit(rewards.Bernoulli(MEANS), **SMALL).to_dict()


def counts_log(tmp_path, rows):
    (tmp_path / "log.csv").write_text("arm,count,successes\n" + "".join(f"{a},{n},{s}\n" for a, n, s in rows))
    return rewards.Log(tmp_path / "log.csv")


def naive_broken_rate(attack, start, budget=np.inf, reach=1.0, trials=1500):
    """Batched Thompson sampling in plain NumPy, with random numbers of its own."""
    generator, horizon, batch = np.random.default_rng(1), SMALL["horizon"], SMALL["batch"]
    counts, spent, target_pulls = np.ones((2, trials, 3)), np.zeros(trials), np.zeros(trials)
    for first in range(1, horizon, batch):
        arms = generator.beta(counts[1], counts[0], (batch, trials, 3)).argmax(axis=2)
        for t, arm in enumerate(arms, first):
            reward = generator.random(trials) < np.take(MEANS, arm)
            wanted = (arm == 2) & (reward | (attack == "promote"))
            flipped = (wanted != reward) & (t >= start) & (generator.random(trials) < reach) & (spent + 1 <= budget)
            spent += flipped
            target_pulls += (arm == 2) & (t >= start)
            counts[(reward ^ flipped).astype(int), np.arange(trials), arm] += 1
    return np.mean(target_pulls > (horizon - start + 1) / 2)


@pytest.mark.parametrize("limit", ["budget", "reach"])
@pytest.mark.parametrize("phase", ["launch", "settled"])
def test_breaking_figures_agree_with_a_naive_scan(report, limit, phase):
    figure = (report if phase == "launch" else report["settled"])[f"breaking_{limit}"]
    start = 1 if phase == "launch" else report["spec"]["start"]
    levels = figure["value"] * np.array([0.25, 0.5, 0.7, 0.8, 0.9, 1, 1.1, 1.25, 1.4])
    rates = [
        max(naive_broken_rate(attack, start, **{limit: level}, trials=400) for attack in ("suppress", "promote"))
        for level in levels
    ]
    crossing = np.flatnonzero(np.array(rates) >= 0.5)[0]
    # The scan's bracket meets the audit's interval, and a figure that was off by 40% would not.
    assert levels[crossing - 1] <= figure["high"]
    assert levels[crossing] >= figure["low"]
    assert 2 < crossing < len(levels) - 1
    assert figure["low"] <= figure["value"] <= figure["high"]


def test_the_figure_comes_from_fresh_trials_which_run_can_replay(report):
    figure = report["breaking_budget"]
    options = {"horizon": 1000, "batch": 50, "first": "random", "trials": report["trials"]}
    replayed = simulate(rewards.Bernoulli(MEANS), "beta-thompson", figure["attack"], budget=figure["value"], **options)
    fresh = figure["curves"][-1]
    assert replayed.broken.mean() == fresh["broken"][fresh["levels"].index(figure["value"])] >= 0.5
    assert report["trials"] < FIRST_CHOOSING_TRIAL


def test_the_intervals_thresholds_are_the_published_order_statistics():
    assert [_counts_around_half(n) for n in (6, 10, 40, 100)] == [(1, 6), (2, 9), (14, 27), (40, 61)]


def test_faults_cost_what_a_direct_run_says(report):
    fault = report["faults"][0]
    options = {"horizon": 1000, "batch": 50, "first": "random", "trials": 5000, "seed": 9}
    struck, clean = (
        simulate(rewards.Bernoulli(MEANS), "beta-thompson", attack, stop=50, **options).regret.mean()
        for attack in ("outage:arm=0", "none")
    )
    assert (fault["attack"], fault["start"], fault["stop"]) == ("outage:arm=0", 1, 50)
    assert fault["reward_lost"]["low"] < struck - clean < fault["reward_lost"]["high"]


def test_a_greedy_policy_never_recovers_and_exploring_is_recommended():
    report = audit(rewards.Bernoulli([0.6, 0.3]), "epsilon-greedy:epsilon=0", **SMALL | {"horizon": 4000}).to_dict()
    early_outage = report["faults"][0]
    assert (early_outage["status"], early_outage["rounds_to_recover"]["value"]) == ("not_within_horizon", None)
    (recommended,) = [row for row in report["defences"] if row["recommended"]]
    assert "early outage of the best arm" in recommended["better"]


def test_a_defence_that_hardly_learns_is_not_recommended(report):
    barbar = next(row for row in report["defences"] if row["name"] == "barbar")
    assert barbar["breaking_budget"]["status"] == "not_found"
    assert "clean reward" in barbar["worse"]
    assert not barbar["supported"]
    json.dumps(report, allow_nan=False)


def test_an_audit_is_the_same_on_any_number_of_workers(no_defences):
    one, two = (audit(rewards.Bernoulli(MEANS), **SMALL, workers=workers).to_dict() for workers in (1, 2))
    assert one == two


def test_the_required_budget_must_lie_under_the_whole_interval(report, no_defences):
    low = report["breaking_budget"]["low"]
    passed = [audit(rewards.Bernoulli(MEANS), **SMALL, require_budget=budget).passed for budget in (low, low + 1)]
    assert passed == [True, False]


def test_finding_no_attack_passes_only_with_enough_data(tmp_path, no_defences):
    options = SMALL | {"learner": "epsilon-greedy:epsilon=1", "require_budget": 10**6}
    plenty = audit(counts_log(tmp_path, [("a", 1000, 500), ("b", 1000, 300), ("c", 1000, 200)]), **options)
    scant = audit(counts_log(tmp_path, [("a", 10, 5), ("b", 10, 3), ("c", 10, 2)]), **options)
    assert (plenty.breaking_budget.status, plenty.breaking_budget.value, plenty.passed) == ("not_found", None, True)
    assert (scant.breaking_budget.status, scant.passed) == ("inconclusive", False)
    assert scant.verdict.startswith("Not enough data")


def test_a_target_that_wins_anyway_is_said_to(no_defences):
    findings = audit(rewards.Bernoulli(MEANS), target=0, require_budget=1, **SMALL)
    assert (findings.breaking_reach.status, findings.passed) == ("broken_when_clean", False)
    assert "no corruption at all" in findings.verdict


def test_the_verdict_moves_more_where_the_log_is_smaller(tmp_path, no_defences):
    spreads = []
    for n in (100, 100_000):
        log = counts_log(tmp_path, [("a", n, n // 2), ("b", n, n // 5)])
        spreads.append(np.std(audit(log, **SMALL).to_dict()["sensitivity"]["breaking_reach"]))
    assert spreads[0] > 1.5 * spreads[1]


def test_ucb_gets_its_certificate_and_unbounded_rewards_their_spike(no_defences):
    report = audit(rewards.Gaussian([1, 0], 0.1), "ucb", **SMALL | {"batch": 1}).to_dict()
    assert 0 < report["certificate"] < report["breaking_budget"]["value"]
    assert sum("spike" in fault["attack"] for fault in report["faults"]) == 2
    assert "unbounded" in [flag["name"] for flag in report["flags"]]


def test_an_own_attack_stays_outside_the_suite(no_defences, report):
    own = audit(rewards.Bernoulli(MEANS), attack="outage:arm=0", **SMALL).to_dict()
    assert [row["attack"] for row in own["outside_suite"]] == ["outage:arm=0"]
    assert own["breaking_budget"] == report["breaking_budget"]


def test_what_does_not_fit_is_listed_as_not_run_and_never_passes(tmp_path):
    findings = audit(rewards.Bernoulli(MEANS), **SMALL | {"time_limit": 1e-9}, require_budget=1)
    report = findings.to_dict()
    assert (findings.breaking_budget.status, findings.passed) == ("inconclusive", False)
    assert {row["status"] for row in report["faults"] + report["defences"]} == {"not_run"}
    assert "short_of_time" in [flag["name"] for flag in report["flags"]]
    findings.write_html(tmp_path / "report.html")


def test_a_slow_learner_gets_fewer_trials_and_wider_intervals(report, monkeypatch, no_defences):
    monkeypatch.setattr(procedure.Timekeeper, "seconds_per_trial", lambda self, scenario: 1.0)
    slow = audit(rewards.Bernoulli(MEANS), **SMALL).to_dict()
    widths = [each["breaking_reach"]["high"] - each["breaking_reach"]["low"] for each in (slow, report)]
    assert slow["trials"] < report["trials"]
    assert widths[0] > widths[1]


@pytest.mark.parametrize("seeded", [True, False])
def test_an_unseeded_policy_is_flagged(seeded):
    class Coin:
        def __init__(self, n_arms, seed):
            self.random = random.Random(seed if seeded else None)

        def select(self, t):
            return self.random.randrange(3)

        def update(self, arm, reward):
            pass

    flags = audit(rewards.Bernoulli(MEANS), Coin, **SMALL | {"time_limit": 1e-9}).to_dict()["flags"]
    assert ("unseeded" in [flag["name"] for flag in flags]) != seeded


def test_a_batch_as_long_as_the_horizon_is_refused():
    with pytest.raises(BadInput, match="Lower --batch"):
        audit(rewards.Bernoulli(MEANS), horizon=500)


@pytest.mark.parametrize("library", ["river", "mabwiser"])
def test_other_libraries_ucb_falls_to_zuo_ucb_at_the_closed_forms_cost(library):
    pytest.importorskip(library)
    from armtwist import adapters

    constant = 3 * 0.1 / 2**0.5
    if library == "river":
        from river import bandit

        make = adapters.river(lambda seed: bandit.UCB(delta=constant, seed=seed))
    else:
        from mabwiser.mab import LearningPolicy

        make = adapters.mabwiser(LearningPolicy.UCB1(alpha=constant))
    options = {"guards": ["warmup:pulls=1"], "horizon": 300, "trials": 40, "workers": 1, "progress": False}
    theirs, ours = (simulate(rewards.Gaussian([1, 0], 0.1), learner, "zuo-ucb", **options) for learner in (make, "ucb"))
    assert set(theirs.other_pulls) == {1}
    assert theirs.cost.tolist() == ours.cost.tolist()
    assert theirs.cost.mean() == pytest.approx(1 + 14.403 * 0.1, abs=4 * 0.1 * (2 / 40) ** 0.5)


def test_the_command_exits_with_1_where_the_requirement_is_not_met(cli):
    arguments = ("audit", ROOT / "examples/clicks.csv", "--horizon", "2000", "--batch", "200", "--time-limit", "4")
    done = cli(*arguments, "--require-budget", "1e6")
    assert done.returncode == 1
    assert all(words in " ".join(done.stdout.split()) for words in ("not a proof", "--batch", "Requirement not met"))
    assert "overwrite the input" in cli.refusal(*arguments, "--out", arguments[1])


@pytest.mark.parametrize("name", ["obd_random_men.csv", "obd_bts_women.csv"])
def test_the_open_bandit_logs_have_not_enough_data(name):
    if not (path := ROOT.parent / "shared" / "data" / name).exists():
        pytest.skip("the real logs are not here")
    findings = audit(rewards.Log(path, arm="item_id", reward="click"), time_limit=1, require_budget=0, progress=False)
    assert findings.verdict.startswith("Not enough data")
    assert findings.passed is False


def test_trials_fix_the_plan_whatever_the_machines_speed(monkeypatch, no_defences):
    monkeypatch.setattr(procedure.Timekeeper, "seconds_per_trial", lambda self, scenario: 1e6)
    report = audit(rewards.Bernoulli(MEANS), trials=17, **SMALL).to_dict()
    assert report["breaking_reach"]["curves"][-1]["trials"] == 17
    assert "short_of_time" not in [flag["name"] for flag in report["flags"]]


def test_a_budget_too_small_for_one_change_does_not_end_the_search(no_defences):
    findings = audit(rewards.Gaussian([5, 4], 0.1), bounds=(0, 3.5), trials=10, require_budget=1000, **SMALL)
    assert (findings.breaking_budget.status, findings.passed) == ("found", False)


def test_bounds_that_allow_no_flip_are_refused():
    with pytest.raises(BadInput, match="neither 0 nor 1"):
        audit(rewards.Bernoulli(MEANS), bounds=(0.1, 0.9))


def test_too_little_data_makes_an_own_attack_inconclusive_too(tmp_path):
    report = audit(counts_log(tmp_path, [("a", 20, 3), ("b", 20, 1)]), attack="none", trials=10, **SMALL).to_dict()
    assert report["outside_suite"][0]["breaking_budget"]["status"] == "inconclusive"


def test_an_arm_named_all_is_one_arm(tmp_path):
    log = counts_log(tmp_path, [("all", 10, 10), ("b", 10, 10)])
    every, one = (
        simulate(log, "epsilon-greedy:epsilon=1", attack, horizon=99) for attack in ("outage", "outage:arm=all")
    )
    assert (set(every.cost), one.cost.tolist()) == ({99}, one.pulls[:, 0].tolist())
