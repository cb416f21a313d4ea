"""Today's rates, on logs whose true rates are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from armtwist import BadInput, diagnose, rewards
from armtwist._logs import Timeline, Today, levels
from armtwist._logs.log import Arm, assemble

DAYS, RATES = np.arange(21), np.array([0.05, 0.04, 0.03])
SALE, WEEKLY = np.where(DAYS >= 18, 1.4, 1), np.where(DAYS % 7 >= 5, 1.25, 0.9)
LAG = (0.5, 0.3, 0.2)


def draw(level, seed=0, visits=100_000):
    """Visits and conversions by day and arm. Traffic moves to the first arm, as under a bandit."""
    others = np.geomspace(visits / 3, visits / 1000, len(DAYS)).astype(int)
    sizes = np.column_stack([visits - 2 * others, others, others])
    return sizes, np.random.default_rng(seed).binomial(sizes, RATES * np.reshape(level, (len(DAYS), -1)))


def frame(sizes, successes):
    day = np.repeat(pd.date_range("2026-03-01", periods=len(sizes)), 3)
    columns = {"visits": sizes.ravel(), "conversions": successes.ravel()}
    return pd.DataFrame({"day": day, "arm": list("ABC") * len(sizes), **columns})


def fitted(sizes, successes):
    """The fit alone, without the time that reading takes."""
    counts, totals = sizes.sum(axis=0), successes.sum(axis=0)
    log = assemble(dict(zip("ABC", map(Arm.of_clicks, totals, counts), strict=True)), "counts", ())
    sums = np.array([sizes, successes] * 2, float)
    return Today(replace(log, timeline=Timeline.of("day", 86_400.0 * DAYS, 900, sums, counts, totals, True)))


@pytest.mark.parametrize(
    ("level", "today"),
    [
        (SALE, 1.4),
        (1 + DAYS / 40, 1.5),
        (1 - DAYS / 60, 2 / 3),
        (WEEKLY, 1),
        (np.roll(WEEKLY, 2), 1),
        (WEEKLY * SALE, 1.4),
        (np.where((DAYS > 2) & (DAYS < 7), 0.01, 1), 1),
    ],
    ids=["sale", "rise", "fall", "weekend last", "weekday last", "weekly and sale", "old outage"],
)
def test_todays_rates_are_found(level, today):
    fit = fitted(*draw(level))
    assert (abs(fit.means / (RATES * today) - 1) < [0.03, 0.06, 0.06]).all()  # Over three standard errors.
    assert fit.doubts == ()


def test_a_steady_log_keeps_its_means_and_its_digest():
    dated = frame(*draw(DAYS * 0 + 1))
    log, pooled = rewards.Log(dated), rewards.Log(dated.drop(columns="day"))
    assert (log.means, log.digest, log.warnings) == (pooled.means, pooled.digest, ())
    assert "today" not in log.inspect()["arms"][0]


def test_after_a_sale_the_arms_pay_todays_rates_and_the_history_is_the_whole_log():
    sizes, successes = draw(SALE)
    log = rewards.Log(frame(sizes, successes))
    assert [values @ weights for values, weights in log._outcomes] == pytest.approx(1.4 * RATES, rel=0.06)
    assert tuple(arm["today"] for arm in log.inspect()["arms"]) == log.means
    assert np.array_equal(log._history.totals, successes.sum(axis=0))
    assert (log.doubts, log.warnings) == ((), ())


@pytest.mark.parametrize("kind", ["costs", "common successes", "summaries"])
def test_other_kinds_of_reward_follow_the_sale(kind):
    sizes, successes = draw(SALE)
    if kind == "summaries":
        columns = {"mean": 10 * (successes / sizes).ravel(), "sd": 2}
        means = np.array(rewards.Log(frame(sizes, successes).drop(columns="conversions").assign(**columns)).means) / 10
    else:
        logged = frame(sizes, successes if kind == "costs" else sizes - successes)
        means = 1 - np.array(rewards.Log(logged, lower_is_better=kind == "costs").means)
    assert means == pytest.approx(1.4 * RATES, rel=0.06)


def test_an_arm_that_came_with_the_sale_is_not_the_best():
    sizes = np.column_stack([DAYS * 0 + 20_000, (DAYS >= 18) * 20_000, DAYS * 0 + 20_000])
    log = rewards.Log(frame(sizes, np.random.default_rng(0).binomial(sizes, np.outer(SALE, RATES))))
    found = log.inspect()
    assert max(found["arms"], key=lambda arm: arm["mean"])["name"] == "B"
    assert (found["best"], log.clearly_worse()) == ("A", [1, 2])


def test_arms_that_move_apart_are_doubted():
    (doubt,) = fitted(*draw(np.where(DAYS[:, None] > 6, [1, 1, 1.4], 1))).doubts
    assert "moving apart: since 1970-01-08, that of arm 'C'" in doubt


def test_late_rewards_are_doubted_until_the_lag_is_given():
    log = rewards.Log(frame(*draw(np.append(np.ones(19), [0.8, 0.5]))))
    assert ["give --lag" in doubt for doubt in log.doubts] == [True]
    ripe = log._ripened(LAG, 100_000)
    assert (ripe.means, ripe.doubts, ripe.warnings) == (pytest.approx(RATES, rel=0.04), (), ())
    assert ripe is log._ripened(LAG, 100_000) and ripe._ripened((1.0,), 100_000) is log
    drawn = ripe.plausible(np.random.default_rng(0))
    assert drawn.means == pytest.approx(RATES, rel=0.15)
    assert drawn._ripened(LAG, 100_000) is drawn
    # Half-day batches: the last day's two halves have 50% and 80%.
    assert log._timeline.arrived(LAG, 50_000)[-3:] == pytest.approx([1, 1, 0.65])
    with pytest.raises(BadInput, match="too few days to fit"):
        log._ripened(LAG, 700_000)


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_rewards_that_have_just_fallen_are_doubted_however_they_are_logged(lower_is_better):
    sizes, failures = draw(SALE)
    log = rewards.Log(frame(sizes, failures if lower_is_better else sizes - failures), lower_is_better=lower_is_better)
    change = "risen from about 0.04" if lower_is_better else "fallen from about 0.95"
    assert [f"has just {change}" in doubt for doubt in log.doubts] == [True]


def test_two_days_are_pooled_and_doubted():
    sizes, successes = (each[17:19] for each in draw(SALE))
    log = rewards.Log(frame(sizes, successes))
    assert log.means == pytest.approx(successes.sum(axis=0) / sizes.sum(axis=0))
    assert ["rates are moving" in doubt for doubt in log.doubts] == [True]


def misses(logs=12):
    """In how many small logs a rise of 15% on the last day lies above 19 in 20 draws. It is too small to be seen."""
    random, count = np.random.default_rng(0), 0
    for seed in range(logs):
        fit = fitted(*draw(np.where(DAYS == 20, 1.15, 1), seed, visits=4000))
        count += np.quantile([fit.draw(RATES, random)[0] for _ in range(100)], 0.95) < 1.15 * RATES[0]
    return count


def test_the_draws_allow_for_a_move_that_the_log_cannot_show(monkeypatch):
    assert misses() <= 4
    monkeypatch.setattr(levels, "_UNSEEN_STEP", 0)
    assert misses() > 4


def test_the_forecast_plays_the_window_the_level_and_durations():
    """The best arm's tracker was dead for ten days, which a window of five has forgotten."""
    sizes = np.full((len(DAYS), 3), 20_000)
    successes = np.random.default_rng(0).binomial(sizes, RATES)
    successes[4:14, 0] = 0

    def lost(**options):
        found = diagnose(frame(sizes, successes), horizon="2d", batch="1d", trials=8, workers=1, **options).to_dict()
        assert found["forecast"]["spec"].items() >= {"horizon": 120_000, "level": options.get("level", 1)}.items()
        return found["forecast"]["remedies"][0]["reward_lost"]["mean"]

    assert lost() == pytest.approx(0.01 * 120_000, rel=0.25)
    assert lost(level=2) == pytest.approx(2 * lost(), rel=0.01)
    assert lost(window="5d") < 10
