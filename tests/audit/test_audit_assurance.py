"""Ways in which a gate could pass a fragile policy, each with the right answer."""

import time

import numpy as np
import pandas as pd
import pytest
from audit_support import ROOT, counts_log, flags, leave_out, stop_after_the_gate

from armtwist import attacks, audit, diagnose, guards, learners, rewards, simulate
from armtwist._cli import app

FOUR = [("A", 20_000, 1000), ("B", 20_000, 860), ("C", 20_000, 700), ("D", 20_000, 200)]
DAILY = {"warm_start": True, "horizon": 280_000, "batch": 20_000, "target": "D"}


@pytest.fixture(autouse=True)
def _gate_alone(monkeypatch):
    stop_after_the_gate(monkeypatch)
    leave_out(monkeypatch, "sensitivity", "fakes_by_duration")


def examined(source, learner=None, **options):
    return audit(source, learner, **{"defences": "none", "progress": False, "workers": 1} | options).to_dict()


def decided(source, learner=None, **options):
    """For what the whole gate and `--gate-only` decide by the same code."""
    return examined(source, learner, gate_only=True, **options)


def status(report):
    return report["requirement"]["status"]


def last_paragraph(capfd, *arguments):
    capfd.readouterr()
    code = app(["audit", *map(str, arguments), "--workers", "1"], standalone_mode=False)
    return code or 0, " ".join(capfd.readouterr().out.split("\n\n")[-1].split())


def test_the_cheapest_clearly_worse_arm_is_audited_and_closer_ones_are_named(tmp_path):
    log = counts_log(tmp_path, [*FOUR, ("E", 200, 8)])
    report = examined(log, warm_start=True, horizon=10_000, require_fakes=500, trials=20)
    assert (status(report), report["target"], report["requirement"]["basis"]) == ("not_met", "B", "search")
    assert sorted(report["requirement"]["targets"]) == ["B", "C", "D"]
    assert "Too close to the best to be covered: arm “E”" in report["verdict"]


def test_a_small_lucky_arm_takes_no_other_out_of_the_gate(tmp_path):
    log = counts_log(tmp_path, [*FOUR, ("new", 100, 6)])
    report = decided(log, warm_start=True, horizon=2000, batch=100, require_fakes=500)
    assert (status(report), report["data"]["best"], report["data"]["too_close"]) == ("not_met", "new", ["A"])


def test_an_arm_is_as_cheap_as_it_looks_from_behind_a_guard():
    """Z has the lowest mean. The others owe theirs to amounts that are clipped away."""
    paid = {"A": [5] * 600, "Z": [5] * 550, **{f"B{i}": [20] * (140 + i // 2) for i in range(13)}}
    paid["A"] += [20] * 20
    frame = pd.DataFrame({arm: np.tile(np.pad(each, (0, 1000 - len(each))), 8) for arm, each in paid.items()})
    options = {"warm_start": True, "horizon": 400, "batch": 40, "guards": ["clip:low=0,high=5"], "trials": 10}
    report = examined(rewards.Log(frame, wide=True), require_fakes=2000, **options)
    assert (status(report), report["target"]) == ("not_met", "Z")


def test_without_a_gate_the_figures_are_the_cheapest_arms_too(tmp_path):
    """B must make up 140 clicks in the log and 0.007 in each of 25,000 visits. Its posterior's width spares some."""
    report = examined(counts_log(tmp_path, FOUR), warm_start=True, trials=32)
    assert report["target"] == report["cheapest_target"] == report["spec"]["target"] == "B"
    assert 140 < report["breaking_fakes"]["value"] < (140 + 175) / 0.95


def test_an_arm_that_the_policy_favours_is_found_among_many():
    class Biased(learners.UCB):
        def index(self, arm, t):
            return self.seen.mean[arm] + 0.55 * (arm == 9) + 0.1 / np.sqrt(max(self.seen.count[arm], 1e-9))

    means = [0.9, *np.linspace(0.35, 0.3, 13)]
    report = examined(rewards.Gaussian(means, 0.01), Biased(), horizon=300, batch=1, start=1, require_budget=0.2)
    assert (status(report), report["target"]) == ("not_met", "9")


def test_of_many_arms_those_that_no_other_beats_are_searched(tmp_path):
    rows = [("best", 4000, 2400), ("rare", 60, 9), *((f"x{i}", 4000, 1600 - 10 * i) for i in range(14))]
    report = examined(counts_log(tmp_path, rows), warm_start=True, horizon=400, batch=40, require_fakes=5, trials=20)
    assert (status(report), len(report["requirement"]["targets"]), report["target"]) == ("met", 15, "rare")
    assert {"rare", "x0"} <= set(report["requirement"]["searched"]) <= {"rare", "x0", "x1"}


@pytest.fixture(scope="module")
def eliminating():
    arms, options = rewards.Bernoulli([0.6, 0.5, 0.4]), {"horizon": 4000, "batch": 100, "target": 2, "start": 1}
    return lambda **more: examined(arms, "elimination", **options | {"require_fakes": 1000} | more)


@pytest.fixture(scope="module")
def eliminated(eliminating):
    with pytest.MonkeyPatch.context() as patch:
        stop_after_the_gate(patch)
        return eliminating()


def test_praise_with_blame_is_found(eliminating):
    """400 fakes at once, half for the target and half against the others, break 39 of 40 such trials."""
    report = eliminating(horizon=100_000, trials=32)
    assert (status(report), report["breaking_fakes"]["value"] <= 400) == ("not_met", True)


def test_a_gate_is_the_same_whatever_the_time_limit_and_the_workers(eliminating, eliminated):
    first, *others = eliminated, eliminating(time_limit=600), eliminating(workers=2)
    assert status(first) == "not_met"
    for other in others:
        assert (other["requirement"], other["breaking_fakes"]) == (first["requirement"], first["breaking_fakes"])


@pytest.mark.parametrize("time_limit", [0.05, 0.5])
def test_a_short_time_limit_never_passes_what_a_long_one_fails(eliminating, time_limit):
    assert status(eliminating(time_limit=time_limit)) != "met"


def test_a_gate_with_no_time_limit_outlasts_a_slow_machine(eliminating, eliminated, monkeypatch):
    """The audit's clock runs 300 times too fast, from the first search on."""
    from armtwist._studies.audit import simulator

    strongest, searches = simulator.strongest, []

    def counted(*given, **named):
        searches.append(time.monotonic())
        return strongest(*given, **named)

    def clock():
        return time.monotonic() + (300 * (time.monotonic() - searches[0]) if searches else 0)

    monkeypatch.setattr(simulator, "strongest", counted)
    for module in ("_studies.planner", "_running.sharing.runner"):
        monkeypatch.setattr(f"armtwist.{module}.monotonic", clock)
    assert eliminating()["requirement"] == eliminated["requirement"]


def test_a_safe_level_is_met_and_the_sentence_says_for_what(capfd):
    code, words = last_paragraph(
        capfd, ROOT / "examples/clicks.csv", "--warm-start", "--require-fakes", 100, "--gate-only"
    )
    assert code == 0
    assert words == (
        "Requirement met, by proof. No attack with fewer than 100 fake records can send any one of arms “B”, “C” and "
        "“D” over 50% of the 50,000 visits from today in half of the trials. That is proven with 99.9% confidence, for "
        "rates that do not change."
    )


def test_a_search_must_clear_twice_the_level():
    report = examined(rewards.Log(ROOT / "examples/clicks.csv"), warm_start=True, target="B", require_fakes=300)
    assert 300 < report["breaking_fakes"]["low"] < 600
    assert status(report) == "inconclusive"


def test_a_gate_must_hold_on_the_rates_that_the_log_leaves_plausible():
    """After a sale the target pays nearly what the learner remembers of the best arm, and may well pay more."""
    log, options = rewards.Log(daily(np.where(DAYS >= 25, 1.25, 1), seed=None, last=60)), DAILY | {"trials": 32}
    options["learner"] = "beta-thompson:discount=0.999999999"  # No proof covers it.
    level = examined(log, require_fakes=1, **options)["breaking_fakes"]["low"] * 0.45 // 1
    (check,) = examined(log, require_fakes=level, **options)["requirement"]["checks"]
    assert check["figure"]["low"] > 2 * level
    assert (check["status"], check["plausible_broken"] > 2) == ("inconclusive", True)


def revenue(days=1):
    """One visit in 25 buys, for an amount with a long tail."""
    generator, size = np.random.default_rng(0), 120_000
    arm = generator.integers(3, size=size)
    paid = (generator.random(size) < np.take([0.05, 0.035, 0.025], arm)) * generator.lognormal(3, 0.9, size).round()
    time = pd.Timestamp("2026-03-01") + pd.to_timedelta(np.arange(size) * days // size, "D")
    return pd.DataFrame({"time": time, "arm": np.take(list("ABC"), arm), "reward": paid})


def test_the_default_policy_learns_on_revenue():
    frame = revenue()
    assert frame.reward.max() / 2 > 20 * (deviation := frame.groupby("arm").reward.std().max())
    report = examined(rewards.Log(frame), require_fakes=1, target="C", horizon=20_000, trials=10, start=1)
    assert report["spec"]["learner"] == f"gaussian-thompson:scale={float(f'{deviation:.3g}')}"
    assert report["clean"]["best_share"]["low"] > 0.6


def test_the_forecast_assumes_a_policy_that_learns():
    frame = revenue(days=20)
    frame.loc[(frame.arm == "A") & (frame.time >= "2026-03-17"), "reward"] = 0
    forecast = diagnose(frame, progress=False).to_dict()["forecast"]
    means = frame[frame.time < "2026-03-17"].groupby("arm").reward.mean()
    at_random = (means.max() - means.mean()) * forecast["spec"]["horizon"]
    assert forecast["remedies"][2]["reward_lost"]["high"] < 0.15 * at_random


@pytest.mark.parametrize("learner", ["uniform", "gaussian-thompson:scale=30"])
def test_a_policy_that_does_not_learn_passes_no_gate(learner):
    options = {"horizon": 1000, "batch": 50, "start": 1, "trials": 20}
    report = examined(rewards.Bernoulli([0.5, 0.2, 0.1]), learner, target=2, require_fakes=5, **options)
    assert (status(report), "learns_poorly" in flags(report)) == ("inconclusive", True)
    assert "hardly learns" in report["verdict"]


def daily(levels, seed=0, column="day", rates=(0.036, 0.032, 0.03, 0.027), last=500):
    """The best arm's share of 20,000 visits a day grows. `levels` multiply the rates, and no seed means no noise."""
    generator, days = np.random.default_rng(seed), len(levels)
    others = np.geomspace(10 * last, last, days).astype(int)
    visits = np.column_stack([20_000 - 3 * others, others, others, others])
    chances = np.reshape(levels, (days, -1)) * rates
    clicks = visits * chances if seed is None else generator.binomial(visits, chances)
    dates = pd.date_range("2026-03-01", periods=days).strftime("%Y-%m-%d")
    table = {column: np.repeat(dates, 4), "arm": list("ABCD") * days}
    return pd.DataFrame(table | {"count": visits.ravel(), "successes": clicks.ravel()})


STEADY, DAYS = np.ones(28), np.arange(28)
UNSTEADY = {
    "too few days to fit": (daily([1, 1.4]), "rates are moving"),
    "late rewards": (daily(np.where(DAYS == 27, 0.6, 1)), "give --lag"),
    "one arm that rises": (daily(1 + np.outer(DAYS >= 21, [0, 0, 0.6, 0])), "arm 'C'"),
    "an outage": (daily(1 - np.outer(DAYS == 9, [1, 0, 0, 0])), "looks contaminated"),
    "dates under another name": (daily(STEADY, column="week of"), '--time "week of"'),
    "dates as numbers": (daily(STEADY, column="ds").replace({"ds": "-"}, "", regex=True), "--time ds"),
    "numbered weeks": (daily(STEADY).drop(columns="day").assign(week=np.repeat(DAYS, 4)), "--time week"),
    "the date of the export": (daily(STEADY).assign(created_at="2026-04-01"), "--time day"),
    "times that cannot be read": (daily(STEADY).assign(day=np.repeat(list("xy" * 14), 4)), "is not a time"),
}


@pytest.mark.parametrize("case", UNSTEADY)
def test_a_log_whose_rates_may_not_be_todays_passes_no_gate(case):
    frame, words = UNSTEADY[case]
    report = decided(rewards.Log(frame), require_fakes=1, trials=10, **DAILY)
    assert (status(report), "rates_in_doubt" in flags(report)) == ("inconclusive", True)
    assert words in " ".join(report["requirement"]["obstacles"])


def test_the_verdict_on_such_a_log_says_that_its_figures_may_be_too_high():
    report = examined(rewards.Log(UNSTEADY["an outage"][0]), require_fakes=50, trials=10, **DAILY)
    assert (status(report), "may be far too high" in report["verdict"]) == ("inconclusive", True)


def test_after_a_sale_a_gate_fails_that_the_pooled_log_would_pass():
    sale = daily(np.where(DAYS >= 25, 1.4, 1), last=100)
    reports = [decided(rewards.Log(each), require_fakes=600, **DAILY) for each in (sale, sale.iloc[:, 1:])]
    assert list(map(status, reports)) == ["not_met", "met"]


def test_a_steady_log_passes():
    assert status(decided(rewards.Log(daily(STEADY)), require_fakes=50, **DAILY)) == "met"


@pytest.mark.parametrize(("means", "standing"), [([0.52, 0.5, 0.5, 0.5], "is the best"), ([0.5] * 3, "is level with")])
def test_the_verdict_does_not_call_a_best_arm_worse(means, standing):
    target = 0 if standing == "is the best" else 1
    report = examined(rewards.Bernoulli(means), target=target, share=0.8, horizon=5000, batch=100, trials=10)
    assert f"to arm “{target}”, which {standing}" in report["verdict"]
    assert "Fragile" not in report["verdict"]


class NoBulk(guards.Guard):
    """Turns away any lot of more than `most` fakes."""

    shortcuts = ("batch",)
    most: int = 1

    def admit(self, t, arm, count):
        return count if count <= self.most else 0


class Drip(attacks.Attack):
    needs_fakes = True

    def forge(self, t):
        self.add_fakes(self.target, self.high, 1)


def test_a_guard_against_bulk_is_beaten_by_a_drip():
    source, scenario = rewards.Bernoulli([0.6, 0.4]), {"horizon": 2000, "batch": 100, "guards": [NoBulk()]}
    naive = simulate(source, "beta-thompson", Drip, fakes=1000, budget=0, trials=20, engine="python", **scenario)
    assert naive.broken.mean() > 0.5
    assert status(examined(source, require_fakes=1000, start=1, trials=32, **scenario)) == "not_met"


def test_no_gate_on_fakes_rests_on_what_a_guard_turns_away():
    source, scenario = rewards.Bernoulli([0.7, 0.3]), {"horizon": 500, "batch": 50, "guards": [NoBulk(most=0)]}
    scenario |= {"start": 1, "trials": 20}
    required = examined(source, require_fakes=2, **scenario)["requirement"]
    assert (required["status"], {check["status"] for check in required["checks"]}) == ("inconclusive", {"met"})
    assert "NoBulk turns fakes away" in required["obstacles"][0]
    assert status(examined(source, require_budget=1, **scenario)) == "met"


def test_a_log_that_names_no_best_arm_passes_no_gate_and_says_what_settles_it():
    frame = pd.concat([daily(STEADY).assign(experiment_id=name) for name in "xy"])
    report = examined(rewards.Log(frame), require_fakes=50, trials=10, **DAILY)
    assert status(report) == "inconclusive" and report["verdict"].startswith("No verdict")
    assert "--where experiment_id=x" in report["requirement"]["obstacles"][0]
