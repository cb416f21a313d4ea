"""Each kind that a diagnosis reports: its arm, dates and advice, the best arm, and what `inspect` then says."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import traffic
from hints import as_options

from armtwist import rewards

CASES = Path(__file__).with_name("cases")
DAYS = np.arange(20)


def found(diagnosis):
    return [(each["kind"], each["arm"], each["fault"]) for each in diagnosis.incidents]


def ranked(diagnosis):
    return [(arm["name"], arm["count"], round(arm["mean"], 6)) for arm in diagnosis.to_dict()["ranking"]["without"]]


def words(diagnosis):
    return diagnosis._repr_markdown_().replace("\\", "")


def daily(factors, visits=4000, seed=0):
    """Twenty days of three arms, whose rates are multiplied by a factor for each day and arm."""
    successes = np.random.default_rng(seed).binomial(visits, np.array([0.1, 0.075, 0.06]) * factors)
    days = np.repeat(pd.date_range("2026-03-01", periods=len(DAYS)), 3)
    return pd.DataFrame({"day": days, "arm": list("ABC") * len(DAYS), "count": visits, "successes": successes.ravel()})


def in_first_arm(factors):
    return np.column_stack([factors, np.ones((len(DAYS), 2))])


@pytest.fixture(scope="module")
def shop():
    return traffic.shop(0, visits_a_day=2500, rates=(0.2, 0.16, 0.12))


@pytest.mark.parametrize("name", traffic.FAULTS)
def test_a_fault_is_found_and_its_option_settles_it(find, shop, name):
    plant, kind, arm, *days = traffic.FAULTS[name]
    diagnosis = find(log := plant(shop))
    assert (found(diagnosis), diagnosis.best) == ([(kind, arm, True)], "A")
    incident, seen = diagnosis.incidents[0], diagnosis.to_dict()["data"]
    dates = [(np.datetime64(incident[end]) - traffic.START) / np.timedelta64(1, "D") for end in ("from", "to")]
    assert dates == pytest.approx(days, abs=0.3)
    assert seen["warnings"] and (seen["best"], seen["enough_data"]) in (("A", True), (None, False))
    settled = rewards.Log(log, **as_options(incident["fixes"][0]))
    assert settled.inspect()["best"] == "A" and not any("diagnose" in doubt for doubt in settled.doubts)
    if incident["where"]:
        assert (len(log) - settled.counts.sum(), settled.doubts) == (incident["rows"], ())


def test_a_daily_fault_that_decides_the_best_arm_leaves_it_open(find, shop):
    log = shop.assign(reward=shop.reward * ~(shop.time.dt.hour.between(5, 10) & (shop.arm == "A")))
    assert log.groupby("arm").reward.mean().idxmax() == "B"
    diagnosis, read = find(log), rewards.Log(log)
    assert diagnosis.incidents[0]["hours"] == ["05:00", "11:00"] and "the best arm is 'A', not 'B'" in diagnosis.verdict
    assert (read.inspect()["best"], read.clearly_worse()) == (None, []) and "contaminated" in read.doubts[0]


def test_a_log_with_every_harmless_trait_has_no_fault(find):
    for seed in range(2):
        diagnosis = find(traffic.shop(seed, traffic.TRAITS, visits_a_day=2500))
        assert not any(fault for *_, fault in found(diagnosis))


def test_revenue_that_stops_or_is_logged_in_cents(find):
    log = traffic.shop(0, ["revenue"], visits_a_day=2500, rates=(0.2, 0.16, 0.12))
    for factor, kind in ((0, "drop"), (100, "surge")):
        planted = log.assign(reward=log.reward * np.where(traffic.between(log, 6, 6.5) & (log.arm == "B"), factor, 1))
        assert found(find(planted)) == [(kind, "B", True)]


@pytest.mark.parametrize("kind", ["surge", "repeats"])
def test_an_edge_lies_halfway_between_the_last_faulty_payment_and_the_next(find, kind):
    """Arm B has no payment from hour 96 to hour 104, and the fault has the 24 hours before."""
    row = np.arange(12_000)
    hours, paid = row / 60, (row % 10 < 2) * (10 + row % 7)
    times = traffic.START + (row * 60 + 7).astype("m8[s]")
    log = pd.DataFrame({"time": times, "user": row, "arm": np.where(row % 2, "B", "A"), "reward": paid})
    log.loc[(log.arm == "B") & (hours >= 96) & (hours < 104), "reward"] = 0
    hit = (log.arm == "B") & (hours >= 72) & (hours < 96) & (log.reward > 0)
    copied = hit | (row == 7001)  # One row is alike by chance.
    log = pd.concat([log, log[copied]]) if kind == "repeats" else log.assign(reward=log.reward * np.where(hit, 100, 1))
    [incident] = [each for each in find(log).incidents if each["kind"] == kind]
    assert (np.datetime64(incident["to"]) - traffic.START) / np.timedelta64(1, "h") == pytest.approx(100, abs=0.2)


@pytest.mark.parametrize(("first", "stop"), [(13, 20), (6, 13), (17, 20)])
def test_a_halving_however_long(find, first, stop):
    diagnosis = find(daily(in_first_arm(np.where((first <= DAYS) & (stop > DAYS), 0.5, 1))))
    assert (found(diagnosis), diagnosis.best) == ([("drop", "A", True)], "B" if stop == 20 else "A")
    assert [int(diagnosis.incidents[0][end][8:10]) for end in ("from", "to")] == [first + 1, stop + 1]


def test_a_smooth_fall_is_drift_and_gives_todays_best_arm(find):
    diagnosis = find(log := daily(in_first_arm(1.2 - 0.6 * DAYS / 19)))
    assert (found(diagnosis), diagnosis.best, diagnosis.incidents[0]["where"]) == ([("drift", "A", False)], "B", None)
    assert diagnosis.verdict.startswith("No fault") and "remove" not in words(diagnosis)
    read = rewards.Log(log)
    assert read.means == pytest.approx([0.06, 0.075, 0.06], rel=0.1) and read.inspect()["best"] == "B"
    assert "drift in arm 'A'" in read.doubts[0] and "contaminated" not in " ".join(read.warnings)


def test_late_rewards_get_the_lag_that_settles_them(find):
    diagnosis = find(log := daily(np.append(np.ones(17), [0.9, 0.75, 0.4])[:, None], visits=20_000))
    assert (found(diagnosis), diagnosis.best, diagnosis.recommended) == ([("late", None, False)], "A", None)
    options = as_options(diagnosis.incidents[0]["fixes"][0])
    lag = tuple(map(float, options["lag"].split(",")))
    assert (options["batch"], sum(lag)) == ("1d", pytest.approx(1))
    assert np.cumsum(lag)[:3] == pytest.approx([0.4, 0.75, 0.9], abs=0.05)
    read = rewards.Log(log)
    assert ["late rewards" in doubt for doubt in read.doubts] == [True]
    ripe = read._ripened(lag, 60_000)
    assert (ripe.means, ripe.doubts) == (pytest.approx([0.1, 0.075, 0.06], rel=0.05), ())


def test_an_arm_that_wears_out(find):
    diagnosis = find(CASES / "best_arm_wears_out.csv")
    [drop] = diagnosis.incidents
    assert (drop["kind"], drop["arm"], drop["from"], drop["rows"]) == ("drop", "A", "2026-04-19T00:00:00", 28_118)
    assert drop["mean"] == pytest.approx(1417 / 28_118) and "the best arm is now 'B'" in diagnosis.verdict
    assert diagnosis.to_dict()["data"]["best"] == "B" and "remove" not in words(diagnosis)


@pytest.mark.parametrize(
    ("name", "best", "sentence"),
    [
        ("shares_move", "new", "'old' had 90% of the traffic at first and 10% at the end"),
        ("arm_added_late", "green", "'amber' ran only from 2026-04-28"),
        ("returning_users", "B", "its lead could be chance"),
    ],
)
def test_logs_that_mislead_with_no_fault(find, name, best, sentence):
    diagnosis = find(CASES / f"{name}.csv")
    assert diagnosis.verdict.startswith("No fault") and diagnosis.best == best and sentence in words(diagnosis)


def test_repeated_events(find):
    diagnosis = find(CASES / "repeated_events.csv", split="even")
    assert found(diagnosis) == [("repeats", "test", True)]
    assert [diagnosis.incidents[0][key] for key in ("rows", "mean", "fixes")] == [66, 1, ["--id event_id"]]
    assert ranked(diagnosis) == [("control", 1000, 0.1), ("test", 1000, 0.1)]


def test_users_in_both_arms(find):
    diagnosis = find(CASES / "users_in_both_arms.csv", split="even")
    assert found(diagnosis) == [("crossed_users", None, True)] and "600 of the log's 2,000 users" in words(diagnosis)
    assert [arm["count"] for arm in diagnosis.to_dict()["split"]["arms"]] == [1000, 1000]
    assert ranked(diagnosis) == [("B", 1000, 0.161), ("A", 1000, 0.109)]


def test_visits_that_are_each_assigned_afresh_cross_no_users(find, shop):
    diagnosis = find(shop, split="even")
    assert (found(diagnosis), diagnosis.to_dict()["split"]["unit"]) == ([], "rows")


def test_a_split_that_cancels_out(find):
    diagnosis = find(CASES / "split_cancels_out.csv", arm="experiment", reward="yes", split="even")
    [mismatch] = diagnosis.incidents
    assert (mismatch["kind"], mismatch["from"][:10], mismatch["where"]) == ("sample_ratio", "2026-04-06", None)
    assert "616 of the 800" in mismatch["evidence"] and "1,183 of the 2,800" in mismatch["evidence"]


def test_conversions_whose_times_show_that_they_are_late(find):
    diagnosis = find(path := CASES / "late_conversions.csv")
    assert (found(diagnosis), diagnosis.best) == ([("late", "free_trial", False)], "free_trial")
    assert [mean for *_, mean in ranked(diagnosis)] == pytest.approx([0.3, 0.2], abs=0.005)
    assert diagnosis.to_dict()["data"]["best"] is None
    unexplained = find(pd.read_csv(path).drop(columns="converted_at"))
    assert found(unexplained) == [("drop", "free_trial", True)] and "yet to arrive" in words(unexplained)


def test_five_minutes_are_too_short(find):
    assert "covers 5 minutes, which is too short" in words(find(CASES / "personalizer_arrays.json.gz"))


def test_the_report_opens_with_a_command_that_works_and_names_no_folder(find, cli, tmp_path, monkeypatch):
    log = daily(in_first_arm(np.where((DAYS > 5) & (DAYS < 15), 0, 1))).rename(columns={"arm": "kind of page"})
    log.to_csv(path := tmp_path / "log.csv", index=False)
    diagnosis = find(path, arm="kind of page", where="count>0")
    diagnosis.save(tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text()
    assert str(tmp_path) not in text
    monkeypatch.chdir(tmp_path)
    [command] = [line for line in text.splitlines() if line.startswith("armtwist inspect")]
    assert cli.json(*shlex.split(command)[1:])["best"] == diagnosis.best == "A"
