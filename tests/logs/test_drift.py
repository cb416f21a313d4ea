"""The check for rates that move: rare false alarms, and an alarm where today's rates are not the log's."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from armtwist import rewards
from armtwist._logs.incidents import ScanTimeline, moving

DAYS = 28


def timeline(sizes, events):
    sizes, events = np.array(sizes, float), np.array(events, float)
    arms, periods = sizes.shape
    return ScanTimeline(np.arange(arms), 86_400.0 * np.arange(periods), 86_400, sizes, events, events, np.ones(arms))


def alarms(rates, levels, logs=400):
    """Traffic moves from the other arms to the first, as under a bandit."""
    random, others = np.random.default_rng(0), np.geomspace(5000, 30, DAYS).astype(int)
    sizes = np.array([20_000 - 2 * others, others, others])
    found = (timeline(sizes, random.binomial(sizes, np.outer(rates, levels))) for _ in range(logs))
    return sum(moving.find_drift(each, is_binary=True) is not None for each in found)


@pytest.mark.parametrize("rates", [(0.036, 0.03, 0.01), (0.6, 0.5, 0.3), (0.001, 0.0005, 0.0001)])
def test_steady_rates_rarely_raise_the_alarm(rates):
    assert alarms(rates, np.ones(DAYS)) <= 6  # Over 6 of 400 has a chance under 0.5% at a rate of 1 in 200.


def test_that_check_catches_a_search_that_does_not_allow_for_its_many_windows(monkeypatch):
    adjusted = moving.adjusted_p_value
    monkeypatch.setattr(moving, "adjusted_p_value", lambda deviance, searched: adjusted(deviance, 1))
    assert alarms((0.036, 0.03, 0.01), np.ones(DAYS)) > 6


@pytest.mark.parametrize("levels", [np.where(np.arange(DAYS) > 24, 1.2, 1), np.linspace(1, 0.75, DAYS)])
def test_a_sale_and_a_slow_fall_raise_it(levels):
    assert alarms((0.036, 0.03, 0.01), levels, logs=100) == 100


def test_its_statistic_is_that_of_the_g_test(monkeypatch):
    deviances = []
    monkeypatch.setattr(moving, "adjusted_p_value", lambda deviance, searched: deviances.append(deviance) or 0)
    found = moving.find_drift(timeline([[1000, 500]], [[400, 260]]), is_binary=True)
    expected = chi2_contingency([[400, 600], [260, 240]], correction=False, lambda_="log-likelihood").statistic
    assert deviances == [pytest.approx(expected)]
    assert (found.since, found.mean, found.earlier_mean) == (86_400, 0.52, 0.4)


@pytest.mark.parametrize(("factor", "is_moving"), [(1, False), (1.6, True)])
@pytest.mark.parametrize("options", [{}, {"features": "hour"}, {"per_user": "sum", "time": "time"}])
def test_amounts_that_move_are_fitted_or_else_doubted_however_the_log_is_read(factor, is_moving, options):
    random, day = np.random.default_rng(1), np.arange(20_000) // 5000
    paid = (random.random(len(day)) < 0.2) * random.lognormal(2, 0.5, len(day)) * np.where(day == 3, factor, 1)
    columns = {"time": pd.Timestamp("2026-03-01") + pd.to_timedelta(day, "D"), "user": np.arange(len(day))}
    frame = pd.DataFrame(columns | {"arm": np.arange(len(day)) % 2, "hour": np.arange(len(day)) % 7, "reward": paid})
    log, is_fitted = rewards.Log(frame, **options), "features" not in options
    assert ["rates are moving: since 2026-03-04" in each for each in log.doubts] == [True] * (is_moving > is_fitted)
    assert (np.mean(log.means) > 1.2 * paid.mean()) == (is_moving and is_fitted)
