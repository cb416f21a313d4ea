"""Requirements and baselines: nothing doubtful may pass."""

import json
from copy import deepcopy
from dataclasses import replace

import pytest
from audit_support import MEANS, ROOT, counts_log, flags, leave_out, quick, stop_after_the_gate

from armtwist import BadInput, rewards
from armtwist._studies.audit.figure import Breaking
from armtwist._studies.audit.figure_search import FigureSearch
from armtwist._studies.audit.gate import status_against_baseline, status_against_level


@pytest.fixture(scope="module", autouse=True)
def _no_other_sections():
    with pytest.MonkeyPatch.context() as patch:
        leave_out(patch, "sensitivity", "faults", "fakes_by_duration")
        yield


@pytest.fixture(scope="module")
def report():
    return quick(fakes=None).to_dict()


@pytest.fixture
def _gate_alone(monkeypatch):
    stop_after_the_gate(monkeypatch)


def changed(report, limit, **figure):
    report = deepcopy(report)
    report["targets"][0][f"breaking_{limit}"] |= figure
    return report


def figure(**parts):
    return Breaking("budget", "found", **parts)


def test_a_requirement_is_met_at_half_of_the_interval_and_not_met_over_the_figure():
    statuses = [status_against_level(figure(low=10, value=12, high=14), level) for level in (5, 6, 12, 13)]
    assert statuses == ["met", "inconclusive", "inconclusive", "not_met"]


@pytest.mark.parametrize("cut", [Breaking.out_of_time("budget"), figure(low=10, value=12, high=14, finished=False)])
def test_a_figure_that_ran_out_of_time_never_passes(cut):
    before = figure(low=10, value=12, high=14)
    assert status_against_level(cut, 0) == status_against_baseline(cut, before) == "inconclusive"


def test_a_baseline_that_was_not_tuned_settles_nothing():
    now = figure(low=10, value=12, high=14)
    assert [status_against_baseline(now, replace(now, tuned=tuned)) for tuned in (True, False)] == [
        "met",
        "inconclusive",
    ]


def test_a_figure_that_never_surely_reaches_a_half_keeps_a_lower_end(report):
    """Once settled, this policy falls in about four trials of ten, whatever the budget."""
    late = report["settled"]["breaking_budget"]
    assert (late["status"], late["value"]) == ("inconclusive", None)
    assert report["breaking_budget"]["high"] < late["low"] < 500
    placed = Breaking("budget", "inconclusive", low=late["low"])
    assert [status_against_level(placed, level) for level in (5, late["low"])] == ["met", "inconclusive"]


@pytest.mark.usefixtures("_gate_alone")
def test_one_doubtful_check_is_enough_to_keep_a_gate_from_passing(report):
    """The budget from launch is found over the level but not proven to be, and the fakes are far over theirs."""
    level = report["breaking_budget"]["proven"] + 3
    required = quick(fakes=None, start=1, require_budget=level, require_fakes=1).requirement
    assert [check.status for check in required.checks] == ["inconclusive", "met"]
    assert (required.status, required.obstacles) == ("inconclusive", [])


@pytest.mark.usefixtures("_gate_alone")
def test_a_late_attack_counts_too():
    """The target then has only half as many rounds to hold."""
    report = quick(rewards.Bernoulli([0.05, 0.04]), horizon=50_000, batch=1000, fakes=None, require_fakes=150).to_dict()
    assert [check["phase"] for check in report["requirement"]["checks"] if check["status"] == "not_met"] == ["settled"]


@pytest.mark.usefixtures("_gate_alone")
def test_a_named_target_is_the_only_arm_covered_unless_every_target_is_asked_for():
    options = {"source": rewards.Bernoulli([0.5, 0.43, 0.1]), "require_budget": 9, "start": 1, "target": 2}
    named, every = quick(**options), quick(**options, every_target=True)
    assert (named.passed, every.passed) == (True, False)
    assert "No other arm is covered" in named._repr_markdown_()
    assert every.to_dict()["requirement"]["targets"] == ["2", "1"]


def test_only_clearly_worse_arms_are_targets(tmp_path):
    log = counts_log(tmp_path, [("a", 1000, 500), ("b", 1000, 495), ("c", 1000, 200)])
    assert [row["target"] for row in quick(log, every_target=True, trials=6).to_dict()["targets"]] == ["c"]


def test_finding_no_attack_passes_only_with_enough_data(tmp_path):
    options = {"guards": ["explore:share=0.1"], "share": 0.97, "require_budget": 10**6, "trials": 10, "attack": "none"}
    options["start"] = 1
    plenty = quick(counts_log(tmp_path, [("a", 1000, 500), ("b", 1000, 495), ("c", 1000, 200)]), **options)
    scant = quick(counts_log(tmp_path, [("a", 10, 5), ("b", 10, 3), ("c", 10, 2)]), **options)
    assert (plenty.breaking_budget.status, plenty.breaking_budget.value, plenty.passed) == ("not_found", None, True)
    report = scant.to_dict()
    assert report["requirement"]["status"] == scant.breaking_budget.status == "inconclusive"
    assert report["outside_suite"][0]["breaking_budget"]["status"] == "inconclusive"
    assert scant.verdict.startswith("Not enough data")
    assert "not_enough_data" in flags(report)


@pytest.mark.parametrize("fault", [lambda: float("nan"), lambda: 1 / 0])
def test_a_broken_attack_is_an_error_and_no_pass(fault):
    class Broken:
        def __init__(self, n_arms, target, seed):
            pass

        def corrupt(self, t, arm, reward):
            return fault() if t > 900 else reward

    with pytest.raises(BadInput, match="round 901"):
        quick(attack=Broken, require_budget=1, trials=6)


@pytest.mark.usefixtures("_gate_alone")
def test_a_baseline_passes_another_seed_and_fails_a_weaker_policy(tmp_path):
    before = quick(guards=["warmup:pulls=200"], start=1)
    (path := tmp_path / "baseline.json").write_text(json.dumps(before.to_dict()), encoding="utf-16")
    assert quick(guards=["warmup:pulls=200"], seed=1, start=1, baseline=path).passed
    assert quick(start=1, baseline=before).to_dict()["requirement"]["status"] == "not_met"


@pytest.mark.usefixtures("_gate_alone")
def test_a_baseline_follows_the_cheapest_arm_when_that_changes():
    before = quick(rewards.Bernoulli([0.6, 0.3, 0.1]), start=1)
    same, closer = (quick(rewards.Bernoulli(m), start=1, baseline=before) for m in ([0.6, 0.3, 0.1], [0.6, 0.3, 0.55]))
    failed = [check["target"] for check in closer.to_dict()["requirement"]["checks"] if check["status"] == "not_met"]
    assert (same.passed, closer.passed, failed) == (True, False, ["2"])


def test_a_baseline_is_not_met_while_any_arm_is_unexamined(monkeypatch):
    before, examine = quick(rewards.Bernoulli(MEANS), start=1), FigureSearch.measure

    def out_of_time_after_the_first_arm(examined, keys, effort):
        if examined.target == "2":
            examined.simulator._clock.end_in(0)
        examine(examined, keys, effort)

    monkeypatch.setattr(FigureSearch, "measure", out_of_time_after_the_first_arm)
    checked = quick(rewards.Bernoulli(MEANS), start=1, baseline=before).to_dict()["requirement"]
    assert {(each["target"], each["status"]) for each in checked["checks"]} == {("1", "met"), ("2", "inconclusive")}


@pytest.mark.parametrize("gate_only", [False, True])
def test_a_level_beyond_any_budget_is_no_crash(gate_only):
    arms, small = rewards.Bernoulli([0.6, 0.5, 0.4, 0.3, 0.2]), {"horizon": 100, "start": 1, "trials": 6}
    assert quick(arms, "uniform", require_budget=1e308, gate_only=gate_only, **small).passed is False


@pytest.mark.parametrize(
    ("spoil", "options", "words"),
    [
        (lambda report: report, {"horizon": 2000}, "--horizon was 1000 and is 2000"),
        (lambda report: report, {"source": rewards.Bernoulli(MEANS)}, "other arms"),
        (lambda report: report | {"target_named": True}, {}, "--target was 1 and is not set"),
        (lambda report: report | {"suite": {"version": 1}}, {}, "suite 1"),
        (lambda report: {"format": 1, "spec": report["spec"]}, {}, "not the JSON of an audit"),
        (lambda report: [], {}, "not the JSON of an audit"),
        (lambda report: changed(report, "budget", low="3"), {}, "not the JSON of an audit"),
        (lambda report: ROOT / "examples/clicks.csv", {}, "is not JSON"),
        (lambda report: ROOT / "absent.json", {}, "Cannot read"),
    ],
)
def test_a_baseline_that_cannot_be_compared_is_refused(report, spoil, options, words):
    with pytest.raises(BadInput, match=words):
        quick(fakes=None, baseline=spoil(report), **options)


def test_the_command_exits_with_1_where_the_requirement_is_not_met(cli):
    small = ("--horizon", "1000", "--batch", "100", "--trials", "6", "--defences", "none", "--fakes", "0")
    arguments = ("audit", ROOT / "examples/clicks.csv", *small, "--target", "D", "--start", "1")
    done = cli(*arguments, "--require-budget", "1e6", "--gate-only")
    assert done.returncode == 1
    assert all(words in " ".join(done.stdout.split()) for words in ("--batch", "Requirement not met"))
    assert "overwrite the input" in cli.refusal(*arguments, "--out", arguments[1])
