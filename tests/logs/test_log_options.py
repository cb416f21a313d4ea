"""Conditions, times, users, costs, and the hints that name them."""

import shlex
import shutil
import subprocess
from datetime import UTC, datetime

import numpy as np
import pytest
from scipy import stats

from armtwist import BadInput, rewards, simulate
from armtwist._base.files import printable
from armtwist._base.intervals import beta_quantile
from armtwist._logs.read import with_table
from armtwist._logs.schema import where_hint
from armtwist._logs.times import Times
from armtwist._options import LogOptions
from armtwist._scenario.scenario import Scenario

MOMENT = datetime(2026, 3, 14, 18, 5, tzinfo=UTC).timestamp()


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "log.csv").write_text(text, encoding="utf-8")
        return tmp_path / "log.csv"

    return write


@pytest.fixture
def seconds(write):
    def seconds(*cells, order=None):
        def read(table):
            return [each for (each,) in table.query(f"SELECT {Times(table, 2, order).seconds()} FROM {table.rows}")]

        return with_table(write("arm,reward,at\n" + "".join(f'A,1,"{cell}"\n' for cell in cells)), LogOptions(), read)

    return seconds


def test_every_spelling_of_a_time(seconds):
    spellings = [
        *("2026-03-14T18:05:00", "2026-03-14 18:05", "2026-03-14T18:05:00.0000000Z", "2026-03-14 18:05:00 UTC"),
        *("2026-03-14T20:05:00+02:00", "2026-03-14 13:05:00 -0500", "2026-03-14 6:05 PM", " 2026/03/14 18:05:00"),
        *("14.03.2026 18:05", "14/3/26 6:05:00 pm", "Mar 14, 2026 06:05 pm", "Sat, 14 Mar 2026 18:05:00 GMT"),
        *("14-Mar-2026 11:05 PDT", "Sat Mar 14 2026 19:05:00 GMT+0100 (CET)", "March 14, 2026 at 6:05\u202fPM"),
    ]
    assert seconds(*spellings, "", "NULL") == [MOMENT] * len(spellings) + [None, None]
    assert seconds(*(int(MOMENT) * unit for unit in (1, 10**3, 10**6, 10**9)), MOMENT + 0.5) == [
        *[MOMENT] * 4,
        MOMENT + 0.5,
    ]
    assert seconds("202603141805") == [MOMENT]
    midnight = MOMENT - MOMENT % 86400
    assert (
        seconds("2026-03-14", "3/14/2026", "3/14/2026 12:00 AM") + seconds(20260314) + seconds(46095) == [midnight] * 5
    )


def test_day_and_month_are_settled_by_the_column_or_asked_for(seconds):
    april, march = (datetime(2026, *day, tzinfo=UTC).timestamp() for day in ((4, 3), (3, 4)))
    assert seconds("03/04/2026", "13/04/2026")[0] == seconds("03/04/2026", order="dmy")[0] == april
    assert seconds("03/04/2026", "03/13/2026")[0] == seconds("03/04/2026", order="mdy")[0] == march
    for cells, order, message in [
        (["03/04/2026", "05/04/2026"], None, "line 2.*--date-order dmy or --date-order mdy"),
        (["13/04/2026", "04/13/2026"], None, "Write them one way"),
        (["13/04/2026"], "mdy", "no month 13"),
        *((["2026-03-14", cell], None, "line 3.*not a time") for cell in ("soon", "18:05", "17", "2026-02-30")),
    ]:
        with pytest.raises(BadInput, match=message):
            seconds(*cells, order=order)


ROWS = """arm,reward,size,day,note
A,1,9,2026-03-01,Trick or treat
A,2,10,2026-03-02T12:00:00+02:00,<5
A,4,"1,000.5",3/13/2026,
A,8,,,x
"""


@pytest.mark.parametrize(
    ("where", "total"),
    [
        ("size<10", 1),
        ("size <= 10", 3),
        ("size>10", 4),
        (["size>=9", "size<1e3"], 3),
        ("note!=x", 7),
        ("day>=2026-03-02T10:00:00", 6),
        ("day>2026-03-02T10:00Z", 4),
        ("size<10 or size>10 or size=", 13),
        ("note=Trick or treat", 1),
        ("note=<5 or note=Trick or treat", 3),
    ],
)
def test_where(write, where, total):
    path = write(ROWS + ROWS.partition("\n")[2].replace("A,", "B,"))
    log = rewards.Log(path, where=where)
    assert log.counts[0] * log.means[0] == pytest.approx(total)
    assert rewards.Log(path, where=log._spec()["where"]).means == log.means


def test_where_says_when_it_cannot_be_what_was_meant(write):
    path = write(ROWS + "B,1,5,2026-03-01,y\n")
    assert "leaves out no row" in rewards.Log(path, where="note!=X").warnings[0]
    for where, message in [
        ("note<5", "line 3.*'<5' is not a finite"),
        ("size<big", "numbers or times"),
        ("size", "Write"),
    ]:
        with pytest.raises(BadInput, match=message):
            rewards.Log(path, where=where)


@pytest.mark.parametrize("condition", ["a b=c", "a<5", "price=$5", 'say="hi"', "it's!=x", "a=`b`", "a=b\\c", "a=wow!"])
def test_a_hint_is_one_word_to_a_shell(condition):
    hint = where_hint(condition)
    assert shlex.split(hint) == ["--where", condition]
    assert hint.endswith("'") or not set("$`") & set(hint)


@pytest.mark.skipif(not shutil.which("bash"), reason="It needs bash.")
@pytest.mark.parametrize("condition", ["arm!=two\nlines", "arm=it's\N{NO-BREAK SPACE}50 €", "arm=a\\n\t$HOME"])
def test_a_hint_with_unprintable_characters_is_read_back_as_a_report_shows_it(condition):
    shown = printable(where_hint(condition))
    echoed = subprocess.run(["bash", "-c", f"printf '%s|' {shown}"], capture_output=True, check=True).stdout
    assert echoed.decode() == f"--where|{condition}|"


@pytest.mark.parametrize(
    ("rule", "options", "expected"),
    [("first", {}, 2), ("first", {"time": "at"}, 1), ("max", {}, 6), ("mean", {}, 3), ("sum", {}, 9)],
)
def test_per_user(write, rule, options, expected):
    text = "who,arm,reward,at\nu,A,$2,2026-03-02\nu, A,$6,2026-03-03\n u,A,$1,2026-03-01\nu,B,1,\n,B,2,\n,B,6,\nv,B,,\n"
    log = rewards.Log(write(text), user="who", per_user=rule, missing="drop", **options)
    assert (log.counts.tolist(), log.means) == ([1, 3], (expected, 3))
    assert "no user count as a user each: 2" in log.warnings[-1]


def test_per_user_needs_users_and_events(write):
    with pytest.raises(BadInput, match="Name that column with --user"):
        rewards.Log(write("arm,reward\nA,1\nB,0\n"), per_user="max")
    with pytest.raises(BadInput, match="needs a row for each event"):
        rewards.Log(write("user,arm,count,successes\nu,A,2,1\nv,B,2,0\n"), per_user="max")


def test_values_that_are_false_in_python_are_still_choices():
    frame = pytest.importorskip("pandas").DataFrame({0: ["A", "B", "C"], 1: [1, 0, 1], "": [0, 0, 7], "arm": "decoy"})
    assert rewards.Log(frame, arm=0, reward=1).means == (1, 0, 1)
    assert rewards.Log(frame, arm=0, reward="").means == (0, 0, 7)
    assert rewards.Log(frame, arm=0, reward=1, where={"": 0}).arms == ("A", "B")
    assert rewards.Log(frame, arm="", reward=1).inspect(target=0)["target"] == "0"
    for option in ({"arm": False}, {"missing": ""}, {"missing": 0}, {"where": ""}, {"where": 0}, {"per_user": ""}):
        with pytest.raises(BadInput):
            rewards.Log(frame, **{"arm": 0, "reward": 1} | option)


def test_lower_is_better_keeps_outcomes_0_or_1(write):
    log = rewards.Log(write("arm,count,successes\nsafe,100,10\nbuggy,100,40\n"), lower_is_better=True)
    assert (log.is_binary, log.means, log._history.totals.tolist()) == (True, (0.6, 0.9), [60, 90])
    result = simulate(log, "beta-thompson", horizon=300, trials=2, engine="python", progress=False)
    assert result.target == "buggy" and (result.target_share < 0.3).all()
    assert result.regret == pytest.approx(0.3 * result.pulls[:, 0])


def test_bounds_are_in_the_units_of_a_cost(write):
    log = rewards.Log(write("arm,reward\nfast,1\nfast,2\nslow,3\nslow,5\n"), lower_is_better=True)
    assert (log.means, log.range) == ((-1.5, -4), (-5, -1))
    scenario = Scenario(log, bounds=(0, 30))
    assert (scenario.target, scenario.attack_range, scenario.spec()["bounds"]) == ("slow", (-30, 0), [0, 30])


@pytest.mark.parametrize("trials", [2 * 10**6, 3 * 10**8, 10**13, 10**15])
def test_intervals_of_rare_clicks_are_poissons(write, trials):
    arm = rewards.Log(write(f"arm,count,successes\nA,{trials},1000\nB,{trials},1\n")).inspect()["arms"][0]
    expected = stats.chi2.ppf([0.025, 0.975], [2000, 2002]) / 2
    assert [arm["low"] * trials, arm["high"] * trials] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("a", "b"), [(3, 2e6), (2e6, 3), (4e5, 2e6), (3e6, 2e6), (4e9, 9e9)])
def test_large_beta_quantiles_have_their_level(a, b):
    levels = np.array([0.025, 0.975])
    assert stats.beta.cdf([beta_quantile(a, b, level) for level in levels], a, b) == pytest.approx(levels, abs=1e-4)
