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


@pytest.mark.parametrize("twin", ["red", "<b>Red</b>", "**Red**", "'Red'", "\x1b[32mRed\x1b[0m", "&quot;Red&quot;"])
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


def test_arms_that_never_ran_side_by_side_have_no_best(read):
    rows = [f"2026-04-{day:02},{'ab'[day > 7]},10000,{500 + 100 * (day > 7) + day % 3}\n" for day in range(1, 15)]
    assert read("day,arm,visits,conversions\n" + "".join(rows)).is_unsettled
