"""Logs whose pooled means mislead: the best arm and "enough data" are right, or withheld until they are settled."""

import re
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hints import first_hint

from armtwist import BadInput, rewards
from armtwist._logs import compare_arms, read_log
from armtwist._logs.statistics import few_units_factor, significance_test

CASES = Path(__file__).parent / "cases"


def inspect(name, **options):
    return rewards.Log(CASES / name, **options).inspect()


def arms(data):
    return {arm["name"]: (arm["count"], pytest.approx(arm["mean"], abs=5e-7)) for arm in data["arms"]}


def refusal(name, **options):
    with pytest.raises(BadInput) as raised:
        inspect(name, **options)
    return str(raised.value)


def test_arms_are_compared_within_the_same_days():
    moved, late = inspect("shares_move.csv"), inspect("arm_added_late.csv")
    assert arms(moved) == {"new": (2100, 440 / 2100), "old": (2100, 549 / 2100)}
    assert (moved["best"], late["best"], late["target"]) == ("new", "green", "amber")


def test_times_by_another_name_are_asked_about_if_they_decide_the_best_arm(read, find):
    moved = pd.read_csv(CASES / "shares_move.csv")
    moved = moved.rename(columns={moved.columns[0]: "Served on"})
    log = read_log(moved)
    assert log.is_unsettled and find(moved).best is None
    assert rewards.Log(moved, **first_hint(log.warnings[0])).inspect()["best"] == "new"
    assert not read_log(
        moved.assign(**{"Served on": np.random.default_rng(0).permutation(moved["Served on"])})
    ).warnings


@pytest.mark.parametrize(
    ("name", "options", "cause", "settled"),
    [
        ("repeated_events.csv", {}, "66 rows repeat", {"control": (1000, 0.1), "test": (1000, 0.1)}),
        (
            "two_experiments.csv",
            {"arm": "variant", "reward": "converted"},
            "2 experiments",
            {"control": (500, 0.3), "treatment": (500, 0.26)},
        ),
    ],
)
def test_there_is_no_best_arm_until_the_hint_is_followed(name, options, cause, settled):
    log = rewards.Log(CASES / name, **options)
    data = log.inspect()
    assert (data["best"], data["enough_data"], log.clearly_worse()) == (None, False, [])
    assert cause in data["warnings"][0] and data["warnings"][0] in log.doubts
    followed = inspect(name, **options, **first_hint(data["warnings"][0]))
    assert (arms(followed), followed["best"]) == (settled, "control")


CLICKS = {"A": (12000, 410 / 12000), "B": (11800, 365 / 11800), "C": (12100, 298 / 12100)}


def test_a_row_of_counts_for_each_arm_needs_no_option():
    assert arms(inspect("impressions_and_clicks.csv")) == CLICKS


def test_a_column_called_yes_is_a_header():
    assert "no header" not in refusal("split_cancels_out.csv")


@pytest.mark.parametrize("reward", ["converted_at", "converted_at!="])
def test_a_filled_cell_pays(reward):
    data = inspect("late_conversions.csv", reward=reward, missing="zero")
    assert arms(data) == {"free_trial": (1400, 220 / 1400), "pay_now": (1400, 279 / 1400)}


def test_a_filled_time_in_seconds_pays(read):
    assert read("arm,paid_at\na,1775000000\na,\nb,NULL\nb,\n", reward="paid_at").means.tolist() == [0.5, 0]


def test_a_row_belongs_to_its_users_last_exposure(read):
    rows = ["5,u1,,9", "1,u1,a,", "3,u1,,2", "4,u1,b,", "1,u2,,50", "2,u2,a,", "2,u2,,1", "1,u3,,70"]
    text = "time,user,arm,reward\n" + "".join(f"2026-03-0{row}\n" for row in rows)
    log = read(text, per_user="sum", missing="zero")
    assert (log.counts.tolist(), log.means.tolist()) == ([2, 1], [1.5, 9])
    assert "Left out: 2 rows of users not yet shown an arm." in log.warnings


def test_ids_that_are_missing_or_of_other_arms_are_no_repeats(read):
    text = "event_id,arm,reward\n1,a,1\n1,b,0\n,a,0\n,a,0\n(not set),b,1\n(not set),b,1\n2,a,1\n"
    assert not read(text).is_unsettled
    assert read(text + "2,a,1\n").is_unsettled
    assert read(text + "2,a,1\n", id="event_id").counts.tolist() == [4, 3]


def test_an_id_with_two_rewards_is_merged_and_not_cut(read):
    text = "impression_id,arm,reward\n1,a,0\n1,a,1\n2,a,0\n3,b,0\n"
    with pytest.raises(BadInput, match="In line 3, an earlier 'impression_id' comes again with another reward"):
        read(text, id="impression_id")
    assert read(text, **first_hint(read(text).warnings[0])).means.tolist() == [0.5, 0]


def test_a_second_name_for_the_arm_is_no_second_experiment(read):
    assert not read("experiment,arm,reward\non,a,1\noff,b,0\non,a,0\n").is_unsettled
    assert read("Test Name,arm,count,successes\nx,a,9,1\nx,b,9,2\ny,a,9,3\ny,b,9,4\n").is_unsettled


def test_totals_give_the_spread_of_single_rewards(read):
    random = np.random.default_rng(0)
    sizes = random.integers(5, 200, 400)
    rows = (f"{'ab'[i % 2]},{n},{random.normal(3, 2, n).sum()}\n" for i, n in enumerate(sizes))
    assert read("arm,count,total\n" + "".join(rows)).sds == pytest.approx([2, 2], rel=0.15)
    single = read("arm,count,total\na,1000,50\nb,1000,900\n")
    assert single.means.tolist() == [0.05, 0.9] and single.doubts and not compare_arms(single).enough_data


def test_returning_users_count_once():
    data = inspect("returning_users.csv", user="user_id")
    assert not data["enough_data"]
    assert re.match(r"120 users have 15 rows each.* --per-user mean", data["warnings"][0])


def test_equal_arms_with_returning_users_seldom_have_enough_data(read):
    """One log of 17 equal arms holds many comparisons."""
    random = np.random.default_rng(0)
    users = np.repeat(np.arange(17 * 30), random.integers(5, 60, 17 * 30))
    clicks = random.random(len(users)) < random.beta(1, 2, 17 * 30)[users]
    log = read("user,arm,reward\n" + "".join(f"u{u},{u % 17},{c:d}\n" for u, c in zip(users, clicks, strict=True)))

    def told(log):
        pairs = [sorted(pair, key=lambda arm: -log.means[arm]) for pair in combinations(range(17), 2)]
        return np.mean([significance_test(log, high, 0.025)(low) for high, low in pairs])

    assert told(log) < 0.1 and told(replace(log, design_effects=None)) > 0.35


@pytest.mark.parametrize("kind", ["clicks", "amounts"])
@pytest.mark.parametrize("name", [int, "u{}".format, " user {}".format])
def test_the_design_effect_is_that_of_the_users_sums(kind, name):
    random = np.random.default_rng(0)
    users = random.zipf(1.5, 600) % 300
    rewarded = (random.random(600) < random.beta(1, 2, 300)[users]) * (1 if kind == "clicks" else 1 + users % 7)
    log = pd.DataFrame({"user": list(map(name, users)), "arm": random.integers(2, size=600), "reward": rewarded})
    log["user"] = log.user.convert_dtypes().mask(log.index % 10 == 0)
    deviations = log.reward - log.groupby("arm").reward.transform("mean")
    sums = deviations.groupby([log.arm, np.where(log.user.isna(), -1 - log.index, users)]).sum()
    count = sums.groupby("arm").size()
    effects = (
        (sums**2).groupby("arm").sum() * count / (count - 1) / log.groupby("arm").reward.agg(lambda r: len(r) * r.var())
    )
    assert read_log(log).design_effects == pytest.approx((effects * few_units_factor(count)).to_numpy(), rel=1e-5)


@pytest.mark.parametrize(
    "twin", ["red", "<b>Red</b>", "**Red**", "'Red'", "[ Red ]", "\x1b[32mRed\x1b[0m", "&quot;Red&quot;"]
)
def test_names_that_look_alike_get_a_warning_and_may_leave_the_best_arm_open(read, twin):
    decides = twin in ("red", "**Red**")
    log = read(f"arm,count,successes\nRed,100,30\n{twin},900,{90 if decides else 260}\nBlue,1000,200\nRed',9,0\n")
    assert sorted(re.findall("Red|red|Blue", log.warnings[0]), key=str.lower) in (["Red", "Red"], ["Red", "red"])
    assert "look alike" in log.warnings[0] and log.is_unsettled == decides


def test_a_few_busy_users_cannot_choose_the_best_arm(read):
    rows = [f"a{i},a,{i % 5 == 0:d}\n" for i in range(500)] + [f"b{i},b,{i % 10 == 0:d}\n" for i in range(500)]
    text = "user,arm,reward\n" + "".join(rows + [f"x{i % 12},b,1\n" for i in range(180)])
    log = read(text)
    assert log.is_unsettled and log.means[1] > log.means[0]
    settled = read(text, **first_hint(log.warnings[0]))
    assert settled.means[0] > settled.means[1]


def test_a_short_log_whose_shares_moved_has_no_best_arm_until_it_is_cut(read):
    rows = ["03,old,990000,20000", "03,new,10000,230", "04,old,500000,5000", "04,new,500000,6000"]
    text = "day,arm,visits,conversions\n" + "".join(f"2026-04-{row}\n" for row in rows)
    log = read(text)
    assert log.is_unsettled and log.means[1] > log.means[0]
    assert read(text, **first_hint(log.warnings[-1])).means.tolist() == [0.012, 0.01]
    assert not read(text.replace("990000,20000", "10000,200")).is_unsettled


def test_arms_that_never_ran_side_by_side_have_no_best(read, find, tmp_path):
    rows = [f"2026-04-{day:02},{'ab'[day > 7]},10000,{500 + 100 * (day > 7) + day % 3}\n" for day in range(1, 15)]
    assert read("day,arm,visits,conversions\n" + "".join(rows)).is_unsettled
    assert find(tmp_path / "log.csv").best is None


def moved_shares():
    """`new` leads on each of 11 days, and `old` in all. The times are a series."""
    rows = [
        (day, arm, int(place < size * (rate + lead)))
        for day, (share, rate) in enumerate([(0.1, 0.4)] * 5 + [(0.9, 0.1)] * 6)
        for arm, size, lead in [("new", round(400 * share), 0.05), ("old", round(400 * (1 - share)), 0)]
        for place in range(size)
    ]
    frame = pd.DataFrame(rows, columns=["day", "variant", "click"])
    return frame.drop(columns="day"), pd.Timestamp("2025-09-01 09:30") + pd.to_timedelta(frame["day"], "D")


@pytest.mark.parametrize(
    "columns",
    [
        lambda times: {"date": times.dt.strftime("%F"), "time": times.dt.strftime("%T")},
        lambda times: {"date": times.dt.strftime("%F"), "time": times.index % 300},
        lambda times: {"ts": times.dt.strftime('{"$date": "%FT%TZ"}')},
        lambda times: {"timestamp": times.astype(str).mask(times.index == 4000, "Invalid Date")},
    ],
)
def test_dates_are_found_beside_what_only_sounds_like_them(columns):
    frame, times = moved_shares()
    data = rewards.Log(frame.assign(**columns(times))).inspect()
    assert data["best"] == "new" and "a drop in all arms since 2025-09-06" in data["warnings"][0]


def test_parquet_times_may_have_a_zone_and_nanoseconds(tmp_path):
    frame, times = moved_shares()
    frame.assign(time=times.dt.as_unit("ns").dt.tz_localize("UTC")).to_parquet(tmp_path / "log.parquet")
    assert rewards.Log(tmp_path / "log.parquet").inspect()["best"] == "new"


@pytest.mark.parametrize(
    ("columns", "fix"),
    [
        (lambda times: {"timestamp": times.dt.strftime("%d/%m/%Y")}, {"date_order": "dmy"}),
        (lambda times: {"timestamp": times.dt.strftime("%y-%m-%d %H:%M")}, {"date_order": "ymd"}),
        (lambda times: {"timestamp": "2025-10-01 03:00", "visit_day": times.dt.strftime("%F")}, {"time": "visit_day"}),
        (lambda times: {"week": "2025-W" + (times.dt.day + 20).astype(str)}, {"time": "week"}),
        (lambda times: {"timestamp": times.astype(str).mask(times.index == 4000, "soon")}, None),
        (lambda times: {"period": times.dt.day}, None),
    ],
)
def test_times_that_were_not_read_leave_the_best_arm_open(find, columns, fix):
    frame, times = moved_shares()
    frame = frame.assign(**columns(times))
    data = rewards.Log(frame).inspect()
    assert (data["best"], data["enough_data"], find(frame).best) == (None, False, None)
    if fix:
        assert first_hint(data["warnings"][0].replace("ymd,", "ymd or")) == fix
        assert rewards.Log(frame, **fix).inspect()["best"] == "new"


def test_dates_in_either_order_only_get_a_warning_if_no_order_changes_the_best_arm():
    frame, times = moved_shares()
    shuffled = np.random.default_rng(0).permutation(times.dt.strftime("%d/%m/%Y"))
    data = rewards.Log(frame.assign(date=shuffled)).inspect()
    assert data["best"] == "old" and "--date-order" in data["warnings"][0]


@pytest.mark.parametrize("lower_is_better", [False, True])
@pytest.mark.parametrize("part", ["file", "campaign_id"])
def test_a_lead_that_comes_from_pooling_two_tests_is_no_lead(tmp_path, find, part, lower_is_better):
    frame, times = moved_shares()
    frame["click"] ^= lower_is_better
    tests = np.where(times.dt.day > 5, "search", "cart")
    for name, rows in frame.groupby(tests):
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
    source, options = (
        tmp_path if part == "file" else frame.assign(**{part: tests}),
        {"lower_is_better": lower_is_better},
    )
    data = rewards.Log(source, **options).inspect()
    assert data["best"] is None and find(source, **options).best is None
    assert rewards.Log(source, **options, **first_hint(data["warnings"][0])).inspect()["best"] == "new"
    assert rewards.Log(source, **options, where=f"{part}!=none").inspect()["best"] == "old"


def test_files_are_the_arms_only_if_no_column_is(tmp_path):
    frame, times = moved_shares()
    for name in ("variant", "treatment"):
        (tmp_path / name).mkdir()
        for week, rows in frame.assign(date=times).rename(columns={"variant": name}).groupby(times.dt.day > 5):
            rows.to_csv(tmp_path / name / f"week{week + 1}.csv", index=False)
    assert rewards.Log(tmp_path / "variant").inspect()["best"] == "new"
    options = first_hint(refusal(tmp_path / "treatment"))
    assert rewards.Log(tmp_path / "treatment", **options).inspect()["best"] == "new"


def test_retries_under_a_plain_id_are_repeats_and_a_users_visits_are_not(find):
    times = pd.date_range("2026-03-01", periods=4000, freq="5min")
    frame = pd.DataFrame({"time": times, "arm": ["a", "b"] * 2000, "converted": np.arange(4000) % 20 < 2})
    events = frame.assign(id=frame.index)
    retries = events.query("arm == 'b' and converted")[::2].assign(time=lambda rows: rows.time + pd.Timedelta("3s"))
    log = read_log(retried := pd.concat([events, retries]))
    assert log.is_unsettled and [(each["kind"], each["rows"]) for each in find(retried).incidents] == [("repeats", 100)]
    assert read_log(retried, **first_hint(log.warnings[0])).means.tolist() == [0.1, 0.1]
    assert not read_log(frame.assign(id=frame.index % 3002)).is_unsettled


def test_a_daily_report_is_no_list_of_events_whatever_its_count_is_called(read):
    days = [f"2026-03-{day:02}" for day in range(1, 15)]
    text = "date,arm,Plays,clicks\n" + "".join(f"{day},big,5000,100\n{day},small,1000,50\n" for day in days)
    with pytest.raises(BadInput, match="--count Plays --successes clicks"):
        read(text, reward="clicks")
    assert read(text.replace(",5000,", ",3,"), reward="clicks").means.tolist() == [100, 50]


@pytest.mark.parametrize("name", ["email", "Cookie", "user_hash"])
def test_users_by_other_names_count_once(name):
    frame = pd.read_csv(CASES / "returning_users.csv").rename(columns={"user_id": name})
    assert not rewards.Log(frame).inspect()["enough_data"]


def test_users_who_all_return_to_one_arm_have_crossed(find):
    """As many cross as would if each visit were assigned afresh."""
    users = pd.DataFrame({"user": range(3000), "arm": list("abc") * 1000, "click": np.arange(3000) % 10 == 0})
    assert [each["kind"] for each in find(pd.concat([users, users[:600].assign(arm="a")]), split="even").incidents] == [
        "crossed_users"
    ]
