"""Warm starts from a dated log: its window, its late rewards, a discount, durations, and arms that come or go."""

import numpy as np
import pytest
from scipy import stats

from armtwist import BadInput, learners, rewards, simulate, sweep
from armtwist._scenario.scenario import Scenario
from armtwist._studies.audit.arms import ArmsSummary, clearly_worse, likely_cheapest, worth_searching

DAYS, VISITS = 12, 400
RANDOM = np.random.default_rng(0)
COUNTS = RANDOM.multinomial(VISITS, [0.5, 0.3, 0.2], DAYS)
CLICKS = RANDOM.binomial(COUNTS, [0.5, 0.49, 0.3])
TODAY = {"warm_start": True, "batch": "1d", "horizon": "4d"}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    rows = (
        f"2026-03-{day + 1:02},{name},{COUNTS[day, arm]},{CLICKS[day, arm]}\n"
        for day in range(DAYS)
        for arm, name in enumerate("ABC")
    )
    path = tmp_path_factory.mktemp("logs") / "days.csv"
    path.write_text("day,arm,count,successes\n" + "".join(rows))
    return path


@pytest.fixture(scope="module")
def log(path):
    return rewards.Log(path)


def test_durations_are_rounds_at_the_logs_traffic(log):
    timed = {"horizon": "2w", "batch": "6h", "window": "7 days", "start": "1d", "stop": "36h", "delay": "90min"}
    spec = Scenario(log, **timed, change="3d:B=0.6", available="C:1d..2d").spec()
    assert [spec[name] for name in timed] == [5600, 100, 2800, 401, 600, 25]
    assert (spec["change"], spec["available"]) == (["1201:B=0.6"], ["C:401..800"])


@pytest.mark.parametrize(("window", "discount"), [(5, 1), (None, 0.999), (5, 0.999)])
@pytest.mark.parametrize("guards", [[], ["clip:low=0.25,high=0.5"]])
def test_a_warm_start_equals_a_learner_that_was_fed_the_days_one_by_one(log, window, discount, guards):
    weight, total = np.zeros((2, 3))
    for counts, clicks in zip(COUNTS[-(window or DAYS) :], CLICKS[-(window or DAYS) :], strict=True):
        weight = weight * discount**VISITS + counts
        total = total * discount**VISITS + ((counts + clicks) / 4 if guards else clicks)
    learner = learners.BetaThompson(discount=discount)
    scenario = Scenario(log, learner, guards=guards, window=window and f"{window}d", **TODAY)
    warm = scenario.start_policy(np.ones(1, np.int64))._layers()[-1]
    assert np.allclose(warm.weight, weight) and np.allclose(warm.total, total)


class Notes:
    """Pulls arm A, and writes down what it holds of arm C on each day."""

    def __init__(self, notes):
        self.notes = notes

    def warm_start(self, history):
        assert np.array_equal(history.batches.counts.sum(axis=0), history.counts)
        self.counts, self.totals = history.counts.copy(), history.totals.copy()

    def allocation(self, t):
        return [1, 0, 0]

    def select(self, t):
        if t > DAYS * VISITS and t % VISITS == 1:
            self.notes.append((self.counts[2], self.totals[2]))
        return 0

    def update(self, arm, reward):
        pass

    def revise(self, arm, count, total):
        self.counts[arm] += count
        self.totals[arm] += total


def held(log, trials=1, **options):
    notes = []
    simulate(log, lambda n_arms, seed: Notes(notes), trials=trials, workers=1, engine="python", **TODAY | options)
    return np.reshape(notes, (trials, -1, 2))


def test_the_logs_days_leave_the_window_one_by_one(log):
    expected = [(COUNTS[first:, 2].sum(), CLICKS[first:, 2].sum()) for first in (-3, -2, -1, DAYS)]
    assert np.array_equal(held(log, window="3d")[0], expected)


def test_the_rewards_of_the_logs_last_days_are_still_to_come(log):
    options = {"lag": "0.9,0,0.1", "change": "1:A=0.5", "horizon": "3d"}
    rate = Scenario(log, **TODAY | options).rewards.means[2]
    gains = np.diff(held(log, trials=40, **options)[:, :, 1]).sum(axis=0)
    for gain, day in zip(gains, (-2, -1), strict=True):
        waiting, chance = 40 * (COUNTS[day, 2] - CLICKS[day, 2]), 0.1 * rate / (1 - 0.9 * rate)
        assert stats.binomtest(int(gain), waiting, chance).pvalue > 1e-3
        assert stats.binomtest(int(gain), waiting, 1.7 * chance).pvalue < 1e-3


def test_an_arm_that_is_new_today_can_be_the_target(log):
    options = {"target": "N", "change": "1:N=0", "window": "3d", "lag": "0.5,0.5", "trials": 2, "engine": "python"}
    result = simulate(log, "ucb:width=0", **TODAY, **options)
    assert result.arms == ("A", "B", "C", "N")
    assert set(result.pulls[:, 3]) == {VISITS}  # It is tried for a day, as an arm with no records is.
    assert result.spec["available"] == ["N:1.."]


@pytest.mark.parametrize(
    ("options", "best", "worse"),
    [
        ({}, None, ["C"]),
        ({"level": 1.2}, None, ["C"]),
        ({"available": "C:never"}, None, []),
        ({"available": ["A:never", "B:1..1d"]}, "C", []),
        ({"change": "1:B=0.1"}, "A", ["C", "B"]),
        ({"change": "1d:C=0.7"}, "C", ["A", "B"]),
        ({"change": "1:N=0.4", "target": "N"}, None, ["N", "C"]),
        ({"change": "1:N=0.4", "available": "N:3d.."}, None, ["N", "C"]),  # A late attack can promote it.
    ],
)
def test_an_audit_covers_the_arms_that_are_worse_in_its_world(log, options, best, worse):
    scenario = Scenario(log, **TODAY | options)
    assert sorted(clearly_worse(scenario)) == sorted(worse)
    assert ArmsSummary.of(scenario, worse, True).best == (best or log.inspect()["best"])


def test_an_arm_that_the_learner_remembers_as_nearly_best_is_searched(tmp_path):
    rows = ["best,1000,100", "fallen,1000,95", *(f"o{i},1000,{40 + i}" for i in range(13))]
    (tmp_path / "log.csv").write_text("arm,count,successes\n" + "\n".join(rows))
    scenario = Scenario(rewards.Log(tmp_path / "log.csv"), warm_start=True, change="1:fallen=0.01")
    worse = [name for name in scenario.rewards.arms if name != "best"]
    assert "fallen" in likely_cheapest(scenario, worse) and worth_searching(scenario, worse) == worse


def test_a_sweep_takes_the_options_as_axes(path, tmp_path):
    grid = {"log": str(path), "learner": "beta-thompson", **TODAY, "trials": 1, "engine": "python", "horizon": "2d"}
    axes = {"window": ["none", "1d"], "lag": [0.5, 0.5], "level": [1, 0.9], "available": [["A:1..1d", "B:1.."]]}
    rows = sweep(grid | axes, out=tmp_path / "out", progress=False).to_frame(library="polars")
    assert set(rows.select("window", "level").rows()) == {(w, f) for w in (None, VISITS) for f in (None, 0.9)}
    assert set(rows.select("lag", "available").rows()) == {("0.5,0.5", "A:1..400 + B:1..")}


def test_a_sweep_notices_the_same_totals_on_other_days(path, tmp_path):
    copy, text = tmp_path / "days.csv", path.read_text()
    grid = {"log": str(copy), **TODAY, "horizon": 9, "window": "2d", "trials": 1, "engine": "python"}
    copy.write_text(text)
    sweep(grid, out=tmp_path / "out", progress=False)
    copy.write_text(text.replace("03-01", "x").replace("03-02", "03-01").replace("x", "03-02"))
    with pytest.raises(BadInput, match="other content of the dates of"):
        sweep(grid, out=tmp_path / "out", progress=False)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": "N"}, "give its mean in a scenario, as in --change 1:N=0.02"),
        ({"available": "N:401..", "change": "900:N=0.1"}, "If it is new, give its mean, as in --change 401:N=0.02"),
        ({"change": "1:b=0.1"}, "Did you mean 'B'"),
        ({"window": "12h"}, "shorter than a batch"),
        ({"batch": "1s"}, "under one visit"),
        ({"lag": [0] * DAYS + [1]}, "too few days"),
    ],
)
def test_bad_input_names_its_cause(log, options, words):
    with pytest.raises(BadInput, match=words):
        Scenario(log, **TODAY | options)


@pytest.mark.parametrize("options", [{"window": 100}, {"learner": "beta-thompson:discount=0.99"}])
def test_a_learner_that_forgets_needs_a_dated_log(options):
    with pytest.raises(BadInput, match="the log does not say which are old"):
        Scenario(rewards.Log("examples/clicks.csv"), warm_start=True, **options)
