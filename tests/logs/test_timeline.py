"""A dated log's traffic and batches, the names that are found without flags, and logs that pay other means."""

import numpy as np
import pandas as pd
import pytest

from armtwist import BadInput, rewards

DAY = 86_400


def daily(visits, conversions, every="D", **options):
    """Read a log with a row for each time and arm. The arrays have a column for each arm."""
    times = np.repeat(pd.date_range("2026-03-01", periods=len(visits), freq=every), len(visits[0]))
    columns = {"visits": np.ravel(visits), "conversions": np.ravel(conversions)}
    return rewards.Log(
        pd.DataFrame({"day": times, "arm": list("ABC"[: len(visits[0])]) * len(visits), **columns}), **options
    )


@pytest.fixture(scope="module")
def days():
    random = np.random.default_rng(0)
    visits = random.multinomial(1000, [0.7, 0.29, 0.01], 10)
    return visits, random.binomial(visits, [0.5, 0.4, 0.6])


@pytest.fixture(scope="module")
def log(days):
    return daily(*days)


def test_traffic_is_that_of_the_last_whole_week_and_not_of_a_partial_last_day():
    traffic = np.array([100] * 7 + [1000, 1000, 1000, 1000, 1000, 3000, 6000] + [20])[:, None] * [1, 1]
    assert daily(traffic, traffic // 10)._timeline.rounds_in(14 * DAY) == 14 * 4000


def test_months_of_unequal_length_are_periods():
    timeline = daily(np.full((6, 2), 1550), np.full((6, 2), 100), every="MS")._timeline
    assert (timeline.ages.tolist(), timeline.rounds_in(DAY)) == ([5, 4, 3, 2, 1, 0], 100)


@pytest.mark.parametrize("batch", [999, 1000, 1001])
def test_a_batch_of_a_day_is_a_day_of_the_log(log, days, batch):
    assert np.array_equal(log._timeline.in_batches(batch), days)


def test_batches_are_cut_back_from_the_end(log, days):
    expected = [np.add.reduceat(each, [0, 1, 4, 7]) for each in days]
    assert np.array_equal(log._timeline.in_batches(3000), expected)


def test_a_day_is_spread_evenly_over_its_hours(log, days):
    for found, logged in zip(log._timeline.in_batches(42), days, strict=True):
        assert np.array_equal(found.reshape(10, 24, 3).sum(axis=1), logged)
    assert abs(log._timeline.in_batches(42)[0] - np.repeat(days[0], 24, axis=0) / 24).max() < 1


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_batches_hold_whole_successes_and_the_whole_history(days, lower_is_better):
    conversions = days[1] + 0.3
    conversions[4, 2] = days[0][4, 2] + 5  # Clicks may be counted on another day than their impressions.
    log = daily(days[0], conversions, lower_is_better=lower_is_better)
    for batch in (1, 7, 333, 1500, 10**6):
        counts, totals = log._timeline.in_batches(batch)
        assert ((totals % 1 == 0) & (totals >= 0) & (totals <= counts)).all()
        assert np.array_equal([counts.sum(axis=0), totals.sum(axis=0)], [log._history.counts, log._history.totals])


def test_too_many_batches_are_refused(days):
    with pytest.raises(BadInput, match="Use a larger batch"):
        daily(days[0] * 1000, days[1] * 1000)._timeline.in_batches(1)


def test_events_fall_in_their_days_despite_wrong_clocks():
    n = np.arange(4320)
    times = pd.Series(pd.Timestamp("2026-03-01") + pd.to_timedelta(n, "min"))
    frame = pd.DataFrame({"time": times, "arm": n % 2, "reward": np.random.default_rng(0).gamma(2, size=len(n))})
    expected = frame.groupby([n // 1440, "arm"]).reward.sum().unstack().to_numpy()
    frame.loc[[3, 4], "time"] = pd.NaT, pd.Timestamp("2031-01-01")
    log = rewards.Log(frame)
    counts, totals = log._timeline.in_batches(round(log._timeline.rounds_in(DAY)))
    assert (counts.tolist(), log.doubts) == ([[720, 720]] * 3, ())
    assert totals == pytest.approx(expected)


def test_a_date_of_export_is_no_timeline():
    assert daily([[100, 100]], [[5, 9]])._timeline is None


def test_usual_names_of_counts_need_no_flags_unless_several_would_do():
    frame = pd.DataFrame({"arm": ["A", "B"], "Impressions": 100, "Clicks": [10, 20], "Conversions": [1, 2]})
    assert rewards.Log(frame.drop(columns="Conversions")).means == (0.1, 0.2)
    assert rewards.Log(frame, successes="Conversions").means == (0.01, 0.02)
    with pytest.raises(BadInput, match="--successes Conversions or --successes Clicks"):
        rewards.Log(frame)


def amounts(*arms):
    return rewards.Log(pd.DataFrame(dict(zip("AB", arms, strict=True))), wide=True)


def test_other_means_keep_the_history_and_change_the_digest(log):
    other = log._with_means([0.1, 1.0, 0.0])
    assert [values @ weights for values, weights in other._outcomes] == [0.1, 1.0, 0.0]
    assert (other._history, other._timeline, other._spec()) == (log._history, log._timeline, log._spec())
    assert other.digest != log.digest
    with pytest.raises(BadInput, match=r"'B' cannot have a rate of 1\.2"):
        log._with_means([0.1, 1.2, 0.0])


def test_amounts_with_zeros_pay_more_often_and_not_more():
    values, weights = amounts([0, 0, 0, 2, 8], [0, 0, 1, 2, 3])._with_means([3, 1.2])._outcomes[0]
    assert (values.tolist(), weights.tolist()) == ([0, 2, 8], pytest.approx([0.4, 0.3, 0.3]))


@pytest.mark.parametrize("mean", [1, 1.1, 3.3, 8.5, 20])
def test_other_amounts_reach_any_mean_in_the_range(mean):
    other = amounts([1, 2, 2, 4, 20], [3, 3, 3, 3, 3])._with_means([mean, mean])
    for values, weights in other._outcomes:
        assert (values @ weights, weights.sum()) == pytest.approx((mean, 1))
        assert weights.min() >= 0 and 1 <= values.min() <= values.max() <= 20
