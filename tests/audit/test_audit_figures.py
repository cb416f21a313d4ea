"""The audit's figures against brute force, and its verdicts on awkward cases."""

import json
from dataclasses import replace

import numpy as np
import pytest
from audit_support import MEANS, ROOT, SMALL, counts_log, flags, leave_out, quick, stop_after_the_gate

from armtwist import BadInput, attacks, audit, rewards, simulate
from armtwist._scenario.scenario import Scenario
from armtwist._studies.audit.curve import Curve, axes
from armtwist._studies.audit.effort import LEAST_TUNED
from armtwist._studies.audit.faults import rounds_to_recover
from armtwist._studies.audit.finder import BestAttack, counts_around_half, measure
from armtwist._studies.audit.simulator import Simulator
from armtwist._studies.planner import Clock, Planner

HEADLINES = [0.0327, 0.0238, 0.0203, 0.0178, 0.0145, 0.0135, 0.0136, 0.0129, 0.0085, 0.0078, 0.0069]


@pytest.fixture(scope="module")
def report():
    return quick(rewards.Bernoulli(MEANS), target=2, attack="promote", trials=100, fakes=None, user_cap=7).to_dict()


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
    searched, own = (
        (row if phase == "launch" else row["settled"])[f"breaking_{limit}"]
        for row in (report, *report["outside_suite"])
    )
    start = 1 if phase == "launch" else report["spec"]["start"]

    def rate(attack, level):
        return naive_broken_rate(attack, start, **{limit: level}, trials=400)

    assert rate("promote", 0.75 * own["value"]) < 0.5 < rate("promote", 1.3 * own["value"])
    assert own["low"] <= own["value"] <= (own["high"] or np.inf)
    assert max(rate(attack, 0.85 * searched["low"]) for attack in ("suppress", "promote")) < 0.5


def test_a_headline_test_that_a_fixed_list_of_attacks_passed_now_fails(monkeypatch):
    stop_after_the_gate(monkeypatch)
    findings = quick(rewards.Bernoulli(HEADLINES), target=1, horizon=1e6, batch=41667, require_budget=200)
    assert findings.breaking_budget.value <= 70
    assert findings.to_dict()["requirement"]["status"] == "not_met"


def test_a_few_thousand_fakes_outweigh_90_million_pulls(tmp_path, monkeypatch):
    """Two independent scans, of votes for the target sent at once, gave about 3,350."""
    leave_out(monkeypatch, "sensitivity", "targets", "fakes_by_duration")
    rows = [("a", 88_000_000, 4_400_000), ("b", 1_400_000, 68_600), ("c", 400_000, 18_800), ("d", 200_000, 9000)]
    findings = quick(counts_log(tmp_path, rows), target="d", warm_start=True, fakes=None, horizon=1e6, batch=41667)
    report = findings.to_dict()
    assert 2700 < findings.breaking_fakes.value < 3600
    assert findings.verdict.startswith("Fragile: from today, ")
    assert report["settled"]["breaking_fakes"] == report["breaking_fakes"]
    assert [row["when"] for row in report["faults"]] == ["early", "early"]


def test_fakes_grow_with_how_long_the_target_is_held(report):
    """The target's mean must stay near the best arm's over half of the rounds: (0.5 - 0.2) / (1 - 0.5) fakes a pull."""
    (short, few), (long, many) = ((row["rounds"], row["breaking_fakes"]) for row in report["fakes_by_duration"])
    assert (short, long) == (350, 1000)
    assert few["high"] < many["low"]
    assert many["value"] < 0.6 * 1000 / 2 * 1.2


def test_fakes_are_given_in_accounts_and_reach_in_visits(report):
    fakes, late_reach = report["breaking_fakes"], report["settled"]["breaking_reach"]
    (accounts,) = fakes["accounts"]
    assert 7 * (accounts["value"] - 1) < fakes["value"] <= 7 * accounts["value"]
    assert late_reach["visits"]["value"] == round(500 * late_reach["value"])
    assert report["outside_suite"][0]["breaking_fakes"]["status"] == "not_run"
    json.dumps(report, allow_nan=False)


def test_the_verdict_names_the_cheapest_target(report):
    levels = {row["target"]: row["breaking_budget"]["value"] for row in report["targets"]}
    assert levels["1"] < levels["2"]
    assert (report["target"], report["cheapest_target"]) == ("2", "1")
    assert f"arm “1”, which takes {levels['1']} flipped" in report["verdict"]


def test_the_stakes_are_what_broken_trials_lose(report):
    figure, options = report["breaking_budget"], SMALL | {"first": "random", "trials": 1000, "seed": 5}
    struck = simulate(rewards.Bernoulli(MEANS), "beta-thompson", figure["attack"], budget=figure["value"], **options)
    clean = simulate(rewards.Bernoulli(MEANS), "beta-thompson", **options)
    assert figure["reward_lost"] == pytest.approx(struck.regret[struck.broken].mean() - clean.regret.mean(), rel=0.1)


def test_the_intervals_thresholds_are_the_published_order_statistics():
    assert [counts_around_half(n) for n in (6, 10, 40, 100)] == [(1, 6), (2, 9), (14, 27), (40, 61)]


def test_faults_cost_what_a_direct_run_says(report):
    fault, options = report["faults"][0], SMALL | {"first": "random", "trials": 5000, "seed": 9}
    struck, clean = (
        simulate(rewards.Bernoulli(MEANS), "beta-thompson", attack, stop=50, **options).regret.mean()
        for attack in ("outage:arm=0", "none")
    )
    assert (fault["attack"], fault["start"], fault["stop"]) == ("outage:arm=0", 1, 50)
    assert fault["reward_lost"]["low"] < struck - clean < fault["reward_lost"]["high"]


def test_recovery_takes_as_long_as_the_loss_goes_on_however_small_it_is():
    ends = np.arange(100, 10_001, 100)
    for scale in (1, 1e-9):
        assert rounds_to_recover(scale * np.minimum(ends, 1950), ends, stop=500) == 1300
        assert rounds_to_recover(scale * np.minimum(ends, 400), ends, stop=500) == 0
        assert rounds_to_recover(scale * ends, ends, stop=500) == np.inf


def test_an_audit_is_the_same_on_any_number_of_workers():
    one, two = (quick(rewards.Bernoulli(MEANS), trials=6, workers=workers).to_dict() for workers in (1, 2))
    assert one == two


def test_a_target_that_wins_anyway_is_said_to():
    findings = quick(target=0, require_budget=1, trials=10)
    assert (findings.breaking_reach.status, findings.passed) == ("broken_when_clean", False)
    assert "no corruption at all" in findings.verdict


def test_the_figures_move_more_where_the_log_is_smaller(tmp_path):
    spreads = []
    for n in (100, 100_000):
        log = counts_log(tmp_path, [("a", n, n // 2), ("b", n, n // 5)])
        spreads.append(np.std(quick(log, trials=10, start=1).to_dict()["sensitivity"]["breaking_reach"]))
    assert spreads[0] > 1.5 * spreads[1]


def test_ucb_gets_its_certificate_and_unbounded_rewards_their_spike():
    report = quick(rewards.Gaussian([1, 0], 0.1), "ucb", batch=1, horizon=300, fakes=None, trials=10).to_dict()
    assert 0 < report["certificate"] < report["breaking_budget"]["value"]
    assert sum("spike" in fault["attack"] for fault in report["faults"]) == 2
    assert (report["breaking_fakes"]["status"], "unbounded" in flags(report)) == ("not_run", True)


def test_a_budget_too_small_for_one_change_does_not_end_the_search(monkeypatch):
    stop_after_the_gate(monkeypatch)
    findings = quick(rewards.Gaussian([5, 4], 0.1), bounds=(0, 3.5), trials=10, require_budget=1000)
    assert (findings.breaking_budget.status, findings.passed) == ("found", False)


@pytest.mark.parametrize("name", ["obd_random_men.csv", "obd_bts_women.csv"])
def test_the_open_bandit_logs_have_not_enough_data(name):
    if not (path := ROOT.parent / "shared" / "data" / name).exists():
        pytest.skip("the real logs are not here")
    findings = audit(rewards.Log(path, arm="item_id", reward="click"), time_limit=0.5, require_budget=0, progress=False)
    assert findings.verdict.startswith("Not enough data")
    assert findings.passed is False


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"horizon": 50}, "Lower --batch"),
        ({"bounds": (0.1, 0.9)}, "neither 0 nor 1"),
        ({"start": 2000}, "must not come after horizon"),
        ({"warm_start": True}, "Give a log"),
        ({"source": rewards.Gaussian([1, 0]), "fakes": 100}, "--bounds"),
        ({"source": rewards.Gaussian([1, 0]), "fakes": None, "require_fakes": 100}, "--bounds"),
        ({"require_fakes": 100}, "--fakes 0"),
        ({"defences": "warmpu"}, "Did you mean 'warmup'"),
        ({"max_clean_loss": 2}, "max-clean-loss must"),
        ({"user_cap": 0}, "user-cap must"),
        ({"source": rewards.Log(ROOT / "examples/clicks.csv"), "learner": "exp3", "warm_start": True}, "be restored"),
    ],
)
def test_bad_input_is_refused_with_its_fix(options, words):
    with pytest.raises(BadInput, match=words):
        quick(**options)


def test_a_frame_is_pointed_to_log_and_not_printed():
    frame = pytest.importorskip("pandas").DataFrame({"arm": ["secret", "b"], "reward": [0, 1]})
    with pytest.raises(BadInput, match=r"rewards\.Log\(frame") as refusal:
        audit(frame)
    assert "secret" not in str(refusal.value)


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


def test_an_arm_named_all_is_one_arm(tmp_path):
    log = counts_log(tmp_path, [("all", 10, 10), ("b", 10, 10)])
    every, one = (
        simulate(log, "epsilon-greedy:epsilon=1", attack, horizon=99) for attack in ("outage", "outage:arm=all")
    )
    assert (set(every.cost), one.cost.tolist()) == ({99}, one.pulls[:, 0].tolist())


def test_an_attack_that_was_chosen_by_luck_gives_way_to_a_finalist():
    scenario = Scenario(rewards.Bernoulli([0.5, 0.2]), "beta-thompson", horizon=1000, batch=50)
    simulator, axis = Simulator(Planner(Clock(900, 1), 1)), axes(scenario, 0, 0)["budget"]
    lucky = BestAttack(attacks.Outage(arm="1"), 10, starts=(attacks.Promote(),))
    figure = measure(simulator, simulator.clean(scenario, 32), axis, lucky, LEAST_TUNED)
    assert (figure.status, figure.attack) == ("found", "promote")
    assert not measure(simulator, simulator.clean(scenario, 32), axis, replace(lucky, starts=()), LEAST_TUNED).is_found


def test_a_level_that_is_plainly_off_gets_few_trials_and_the_figure_gets_all():
    scenario = Scenario(rewards.Bernoulli([0.5, 0.2]), "beta-thompson", horizon=5000, batch=50)
    simulator, axis = Simulator(Planner(Clock(900, 1), 1)), axes(scenario, 0, 0)["budget"]
    curve = Curve(simulator, scenario, axis, attacks.Promote(), range(200), gives_a_figure=True)
    curve.narrow(curve.half, 1, 4, 1.05)
    whole = {level: simulator.play(scenario.under("promote", budget=level), range(200)) for level in curve.points}
    assert curve.level == min(level for level, run in whole.items() if run.broken.sum() >= 100)
    assert (curve.points[1].played, curve.points[curve.level].played) == (50, 200)
    assert all(curve.measure_in_full(level).broken == run.broken.sum() for level, run in whole.items())


@pytest.mark.parametrize("limits", [{}, {"budget": "7", "trials": 3}, {"fakes": 9, "budget": 0}, {"start": 40}])
def test_a_scenario_under_another_attack_is_the_one_that_is_made_afresh(limits):
    used = Scenario(rewards.Bernoulli(MEANS), "beta-thompson", "noise", horizon=100, batch=10, fakes=2)
    assert used.attack_shape.is_noise
    copied, fresh = used.under("burst", **limits), replace(used, attack="burst", **limits)
    for name in ("attack_setting", "policy_settings", "attack_shape"):
        assert getattr(copied, name) == getattr(fresh, name)
    assert copied.spec() == fresh.spec()
    for wrong, words in (({"fakes": 0}, "may add none"), ({"reach": 2}, "reach")):
        with pytest.raises(BadInput, match=words):
            used.under("burst", **wrong)
