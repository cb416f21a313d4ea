"""Diagnosis: on simulated logs whose accidents are known, and on real ones."""

import csv
import html
import json
import shlex
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
import traffic
from scipy import stats

from armtwist import BadInput, diagnose, rewards, simulate
from armtwist._cli.terminal import print_document
from armtwist._logs.incidents import KINDS, ScanTimeline
from armtwist._logs.incidents.baseline import ALL
from armtwist._logs.incidents.shifts import find_shifts
from armtwist._logs.incidents.split import split_p_value

pandas = pytest.importorskip("pandas")
ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "incident.csv"
DATA = ROOT.parent / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real logs are not part of the repository")


@pytest.fixture(scope="module")
def example():
    return diagnose(EXAMPLE, workers=1, progress=False)


@pytest.fixture(scope="module")
def events():
    """A clean log of about 40,000 rows. Copy it to change it."""
    return pandas.DataFrame(traffic.as_events(*traffic.hourly(0, 3000, rates=(0.2, 0.18, 0.15), floor=0.15)))


def hour(number):
    return traffic.START + np.timedelta64(number, "h")


def found(diagnosis):
    return [(each["kind"], each["arm"]) for each in diagnosis.incidents]


def false_alarms(logs):
    settings = [{"visits_a_day": 2000}, {"visits_a_day": 10**6, "days": 7, "swing": 0.7}, {"floor": 0, "swing": 0.7}]
    return sum(bool(traffic.shifts(seed, **settings[seed % 3])) for seed in range(logs))


def test_clean_logs_rarely_raise_an_incident():
    assert false_alarms(30) <= 1


def test_that_check_catches_a_search_that_does_not_allow_for_its_many_windows(monkeypatch):
    monkeypatch.setattr(
        "armtwist._logs.incidents.shifts.adjusted_p_value", lambda deviance, searched: stats.chi2.sf(deviance, 1)
    )
    assert false_alarms(4) > 1


@pytest.mark.parametrize(
    ("arm", "first", "hours", "factor"),
    [(0, 126, 24, 0), (None, 126, 24, 0), (3, 99, 3, 8), (None, 99, 3, 3), (None, 90, 246, 0)],
)
def test_accidents_are_placed_to_within_three_hours(arm, first, hours, factor):
    for seed in range(2):
        [shift] = traffic.shifts(seed, visits_a_day=50_000, accident=(arm, first, hours, factor))
        assert (shift.row, shift.ratio > 1) == (ALL if arm is None else arm, factor > 1)
        assert shift.ends == pytest.approx((first, first + hours), abs=3)


def test_the_hints_leave_out_just_the_rows_that_were_counted(example):
    whole = rewards.Log(EXAMPLE)
    assert found(example) == [("drop", "A"), ("heavy_user", "C")]
    assert example.to_dict()["data"] == whole.inspect()
    assert all("armtwist diagnose" in warning for warning in whole.warnings) and len(whole.warnings) == 2
    for incident in example.incidents:
        flag, condition = shlex.split(incident["fixes"][0])
        log = rewards.Log(EXAMPLE, where=condition)
        assert (flag, whole.counts.sum() - log.counts.sum()) == ("--where", incident["rows"])
        ranked = {arm["name"]: arm["mean"] for arm in incident["ranking"]["without"]}
        assert ranked == pytest.approx(dict(zip(log.arms, log.means, strict=True)))
    assert rewards.Log(EXAMPLE, where=[each["where"] for each in example.incidents]).warnings == ()


def test_a_user_with_a_large_share_of_an_arm_is_heavy_only_with_other_rewards(find):
    users = np.append(np.arange(3000), [-1] * 600)
    log = pandas.DataFrame({"user": users, "arm": np.where(users < 1500, "A", "B"), "reward": np.arange(3600) % 5 == 0})
    assert found(find(log)) == []
    assert found(find(log.assign(reward=log.reward & ((log.user >= 0) | (log.index % 4 == 0))))) == [
        ("heavy_user", "A")
    ]


def test_a_trend_that_changes_the_best_arm_is_found_in_less_data():
    """Its p-value of about 0.005 would not pass among all the ramps that are searched."""
    visits, fall = np.full((3, 336), 40.0), np.linspace(1.22, 0.78, 336)
    starts = traffic.START.astype(float) + 3600 * np.arange(336)

    def drifting(rates, more_is_better):
        clicks = visits * np.array(rates)[:, None] * [fall, fall**0, fall**0]
        timeline = ScanTimeline(np.arange(3), starts, 3600, visits, clicks, clicks, np.ones(3))
        return [(each.shape, each.row) for each in find_shifts(timeline, 1.0, more_is_better=more_is_better)]

    assert drifting([0.08, 0.075, 0.05], True) == [("drift", 0)]
    assert drifting([0.08, 0.05, 0.05], True) == drifting([0.08, 0.075, 0.05], False) == []


def test_a_surge_from_accounts_with_one_visit_each(find, events):
    assert (find(events).incidents, rewards.Log(events).warnings) == ([], ())
    times = hour(100) + np.arange(300) * np.timedelta64(36, "s")
    bots = pandas.DataFrame({"time": times, "user": 10**6 + np.arange(300), "arm": "C", "reward": 1})
    [incident] = find(pandas.concat([events, bots])).incidents
    assert (incident["kind"], incident["arm"], incident["user"]) == ("surge", "C", None)
    assert (incident["from"], incident["to"]) == (str(hour(100)), str(hour(103)))
    assert found(find(pandas.concat([events, bots.assign(user=-1)]))) == [("heavy_user", "C")]


def test_users_are_counted_the_same_in_parts_as_a_large_logs_are(find, events, monkeypatch):
    log = pandas.concat([events, events[:200].assign(user=-1, arm="B", reward=1)])
    monkeypatch.setattr("armtwist._logs.census._CHUNK", 150)
    diagnosis, arms = find(log), log.groupby("user").arm.nunique()
    assert [(each["user"], each["rows"]) for each in diagnosis.incidents] == [("-1", 200)]
    assert f"{(arms > 1).sum():,} of the {len(arms):,} users saw several arms" in " ".join(diagnosis.to_dict()["notes"])


@pytest.mark.parametrize("kind", ["amounts", "latencies", "successes", "losses"])
def test_other_kinds_of_reward(find, events, kind):
    random, log = np.random.default_rng(0), events.copy()
    log["reward"] = {
        "amounts": log.reward * random.lognormal(3, 1, len(log)),
        "latencies": random.gamma(4, 0.25, len(log)),
        "successes": random.random(len(log)) < 0.98,
        "losses": random.normal(-5, 1, len(log)),
    }[kind].astype(float)
    assert find(log).incidents == []
    log.loc[log.time.between(hour(200), hour(224), "left") & (log.arm == "A"), "reward"] = 0
    diagnosis = find(log, lower_is_better=kind == "latencies")
    assert found(diagnosis) == [("surge" if kind == "losses" else "drop", "A")]
    assert abs(np.datetime64(diagnosis.incidents[0]["from"]) - hour(200)) <= np.timedelta64(3, "h")
    means = [arm["mean"] for arm in diagnosis.to_dict()["ranking"]["with"]]
    assert means == sorted(means, reverse=kind != "latencies")


def test_daily_counts_with_a_row_that_has_no_date(find, tmp_path):
    hours = pandas.DataFrame(traffic.as_counts(*traffic.hourly(1, days=28, accident=(0, 480, 48, 0), floor=0.2)))
    days = hours.groupby([hours.time.dt.strftime("%d.%m.%Y").rename("Day"), "arm"])[["count", "successes"]].sum()
    (path := tmp_path / "log.csv").write_text(days.to_csv() + ",A,100,5\n")
    [incident] = find(path).incidents
    assert (incident["kind"], incident["arm"], incident["from"], incident["to"]) == (
        "drop",
        "A",
        str(hour(480)),
        str(hour(528)),
    )
    assert rewards.Log(path).counts.sum() - rewards.Log(path, where=incident["where"]).counts.sum() == incident["rows"]


def test_what_could_not_be_checked_is_said(find, events):
    diagnosis = find(ROOT / "examples" / "clicks.csv")
    unchecked = {each["kind"] for each in diagnosis.to_dict()["not_checked"]}
    assert (unchecked, diagnosis.verdict) == (set(KINDS), "Nothing could be checked.")
    vague = events[:50].assign(time="03/04/2026")
    assert "--date-order" in find(vague).to_dict()["not_checked"][0]["reason"]
    with pytest.raises(BadInput, match="--date-order"):
        find(rewards.Log(vague), time="time")


def test_what_is_absent_gets_a_note(find, events):
    log = events[~events.time.between(hour(50), hour(60), "left")].assign(
        reward=lambda log: log.reward * (log.arm != "B")
    )
    *_, silent, gap = find(log).to_dict()["notes"]
    assert "Every reward of 'B' is 0" in silent and "from 2026-03-04 02:00 to 2026-03-04 12:00" in gap
    assert "too few different" in find(events[:500].assign(user="web")).to_dict()["not_checked"][0]["reason"]


def test_sample_ratio(find):
    counts = pandas.DataFrame({"arm": ["A", "B, new"], "count": [9000, 1130], "successes": 50})
    for split in ("90,10", "B, new=10%,A=90%", {"A": 0.9, "B, new": 0.1}):
        [incident] = find(counts, split=split).incidents
        assert incident["p_value"] == pytest.approx(stats.chisquare([9000, 1130], [9117, 1013]).pvalue)
    assert find(counts, split=[8, 1]).incidents == []
    assert found(find(counts, split="A=8,B, new=1,C=1")) == [("sample_ratio", None)]
    for split, message in [
        ("A=1,b=1", "Unknown arm"),
        ("A=1", "no share for"),
        ("1,2,3", "each of"),
        ("1,0", "greater"),
    ]:
        with pytest.raises(BadInput, match=message):
            find(counts, split=split)


def test_the_split_is_of_users_and_a_mismatch_is_placed(find):
    random = np.random.default_rng(0)
    times = hour(0) + np.arange(24_000) * np.timedelta64(36, "s")
    log = pandas.DataFrame(
        {"time": times, "arm": random.choice(["A", "B"], 24_000), "reward": random.random(24_000) < 0.2}
    )
    log["user"] = log.index
    again = log[log.arm == "A"][::4].assign(time=lambda log: log.time + np.timedelta64(1, "s"))
    assert find(pandas.concat([log, again]), split="even").incidents == []
    [incident] = find(log[~(log.time.between(hour(100), hour(130), "left") & (log.arm == "B"))], split="even").incidents
    assert (incident["kind"], incident["from"], incident["to"]) == ("sample_ratio", str(hour(100)), str(hour(130)))


def test_the_forecast_agrees_with_plain_runs(example):
    forecast = example.to_dict()["forecast"]
    lost = {each["remedy"]: each["reward_lost"] for each in forecast["remedies"]}
    assert example.recommended == "remove" and lost["remove"]["high"] < lost["leave"]["low"]
    clean = rewards.Log(EXAMPLE, where=[each["where"] for each in example.incidents])
    settings = {name: forecast["spec"][name] for name in ("learner", "horizon", "batch")}
    fresh = simulate(clean, **settings, first="random", trials=100, workers=1, progress=False).summary["regret"]
    assert lost["reset"]["low"] < fresh.high and fresh.low < lost["reset"]["high"]


def test_a_learner_that_was_misled_for_good_or_not_at_all():
    def forecast(arm):
        visits = np.full((2, 336), 2000)
        clicks = np.random.default_rng(0).binomial(visits, [[0.05], [0.04]])
        clicks[arm, 100:220] = 0
        diagnosis = diagnose(pandas.DataFrame(traffic.as_counts(visits, clicks)), horizon=20_000, trials=10, workers=1)
        return diagnosis.recommended, diagnosis.to_dict()["forecast"]["remedies"][0]

    recommended, alone = forecast(0)
    assert (recommended, alone["rounds_to_recover"]) == ("remove", None)
    assert alone["reward_lost"]["mean"] == pytest.approx(0.01 * 20_000, rel=0.1)
    recommended, alone = forecast(1)
    assert (recommended, alone["rounds_to_recover"], alone["reward_lost"]["mean"]) == ("leave", 0, 0)


def test_frames_figure_and_page(example, tmp_path):
    assert example.to_frame()["rows"].tolist() == [each["rows"] for each in example.incidents]
    assert example.to_frame("forecast", library="polars")["recommended"].to_list() == [False, True, False]
    assert example.to_frame("timeline")["count"].sum() == rewards.Log(EXAMPLE).counts.sum()
    assert [len(axes.patches) for axes in example.plot().axes] == [3 + 2] * 2  # The arms, and the incidents.
    hostile = EXAMPLE.read_text().replace(",A,", ",<script>$x^$,").replace("u9999", "<script>")
    (tmp_path / "log.csv").write_text(hostile)
    diagnosis = diagnose(tmp_path / "log.csv", trials=2, workers=1)
    diagnosis.save(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.count("<img") == 3 and "&lt;script&gt;" in page and "<script" not in page + diagnosis._repr_html_()


def test_the_command_prints_what_python_returns(cli, example, tmp_path):
    header, *rows = EXAMPLE.read_text().splitlines(keepends=True)
    for name, part in (("a.csv", rows[:5000]), ("b.csv", rows[5000:])):
        (tmp_path / name).write_text("".join([header, *part]))
    report = cli.json("diagnose", tmp_path / "a.csv", tmp_path / "b.csv", "--workers", "1", "--out", tmp_path / "a.md")
    assert report | {"log": None} == json.loads(json.dumps(example.to_dict())) | {"log": None}
    assert f"# {example.verdict}\n" in (tmp_path / "a.md").read_text()


def test_every_rendering_gives_the_verdict_the_advice_and_each_fix(example, capsys, tmp_path):
    print_document(example.document())
    example.save(tmp_path / "report.md")
    shown = (capsys.readouterr().out, (tmp_path / "report.md").read_text(), html.unescape(example._repr_html_()))
    fixes = [fix for incident in example.incidents for fix in incident["fixes"]]
    for text in shown:
        assert all(part in " ".join(text.split()) for part in (example.verdict, "Fix the cause, and remove", *fixes))


def test_a_saved_report_has_the_fix_of_every_incident_however_many(find, tmp_path):
    visits = np.full((3, 336), 2000)
    clicks = np.random.default_rng(0).binomial(visits, [[0.05], [0.04], [0.03]])
    for outage in range(8):
        clicks[outage % 3, 30 + 37 * outage :][:10] = 0
    diagnosis = find(pandas.DataFrame(traffic.as_counts(visits, clicks)))
    diagnosis.save(tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text().replace("\\", "")
    assert [text.count(each["fixes"][0]) for each in diagnosis.incidents] == [2] * 8  # In the command too.


def test_one_of_many_small_tests_with_broken_randomisation(find):
    """A twin of the next test."""
    random, tests = np.random.default_rng(0), {"sound": [0.25] * 4, "cached": [0.34, 0.22, 0.22, 0.22]}
    rows = [
        (test, f"headline {arm}", shown, random.binomial(shown, 0.02))
        for test, shares in tests.items()
        for arm, shown in enumerate(random.multinomial(12_000, shares))
    ]
    log = pandas.DataFrame(rows, columns=["test_id", "arm", "impressions", "clicks"])
    seen = [found(find(log, where={"test_id": test}, split="even")) for test in tests]
    assert seen == [[], [("sample_ratio", None)]]


@needs_data
def test_upworthys_broken_randomisation(find):
    tests, path = defaultdict(list), DATA / "upworthy_incident.csv"
    with path.open() as file:
        for row in csv.DictReader(file):
            tests["2013-06-25" <= row["created"] <= "2014-01-10", row["test_id"]].append(float(row["impressions"]))
    failed = {key: split_p_value(np.array(n), np.full(len(n), 1 / len(n))) < 0.001 for key, n in tests.items()}
    inside, outside = ([fails for (within, _), fails in failed.items() if within == side] for side in (True, False))
    assert (sum(inside), len(inside), sum(outside), len(outside)) == (734, 1049, 19, 3824)
    for key in [next(key for key in failed if key[0] and failed[key] == fails) for fails in (True, False)]:
        diagnosis = find(path, count="impressions", successes="clicks", where={"test_id": key[1]}, split="even")
        assert found(diagnosis) == [("sample_ratio", None)] * failed[key]


def test_bots_among_people_in_arms_of_very_different_sizes(find):
    """A twin of the next test. Its times are to the minute, so a bot's rows are alike, and yet no repeats."""
    random = np.random.default_rng(0)
    people = random.zipf(2.5, 3000).clip(max=40)
    users = np.repeat(np.arange(3000), people)
    channels = np.array(list("abcdefgh"))[random.geometric(0.4, 3000).clip(max=8) - 1][users]
    bots = {"fixer": ("c", 3000, 0), "creator": ("e", 400, 0.95), "linker": ("g", 150, 0)}
    parts = [pandas.DataFrame({"user": users.astype(str), "arm": channels, "reward": random.random(len(users)) < 0.1})]
    parts += [
        pandas.DataFrame({"user": name, "arm": arm, "reward": random.random(rows) < rate})
        for name, (arm, rows, rate) in bots.items()
    ]
    log = pandas.concat(parts).assign(time=lambda log: hour(0) + random.integers(1440, size=len(log)).astype("m8[m]"))
    assert [(each["kind"], each["user"]) for each in find(log).incidents] == [("heavy_user", name) for name in bots]


@needs_data
def test_wikipedias_bots(find):
    edits = pandas.read_csv(DATA / "wiki_edits_bots.csv")
    blind, options = edits.drop(columns="is_robot"), {"arm": "channel", "reward": "is_new", "user": "user_id"}
    named = [each["user"] for each in find(blind, **options).incidents if each["kind"] == "heavy_user"]
    assert named[:6] == edits.user_id.value_counts().index[:6].tolist()
    assert edits[edits.user_id.isin(named)].is_robot.mean() > 0.95
    for rule, expected in [(None, [0.0017, 0.0704]), ("mean", [0.1807, 0.0466])]:
        log = rewards.Log(blind, per_user=rule, **options)
        assert [round(log.means[log.arms.index(name)], 4) for name in ("vi", "en")] == expected
