"""Times that need more than one cell to be read: no year, a short year, numbered days, and a zone's letters."""

from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from armtwist import BadInput, rewards
from armtwist._logs.cells import BadCell
from armtwist._logs.dates import Dates
from armtwist._logs.read import with_table
from armtwist._logs.times import Times, in_words, span_in_words
from armtwist._options.log import LogOptions

CASES = Path(__file__).with_name("cases")
DAY = 86_400


def seconds(*cells, name="date", order=None, **others):
    def read(table):
        return [each for (each,) in table.query(f"SELECT {Times(table, 0, order).seconds()} FROM {table.rows}")]

    return with_table(pd.DataFrame({name: cells, **others}), LogOptions(), read)


def dates(*cells, order=None):
    """As `seconds`, but with no database."""
    return list(Dates({cell: cell for cell in cells}, order).seconds.values())


def words(*cells, **options):
    return list(map(in_words, dates(*cells, **options)))


@pytest.mark.parametrize(
    ("file", "options", "arms", "drop", "said"),
    [
        (
            "dates_without_year.csv",
            {"arm": "Group", "count": "Pageviews", "successes": "Clicks", "time": "Date"},
            [(20042, 250953), (20530, 250330)],
            ("Experiment", "Apr 22", "Apr 24", 17845),
            "from Apr 22 through Apr 23",
        ),
        (
            "day_numbers.csv",
            {"time": "day"},
            [(6153, 82518), (7429, 84858)],
            ("Control", "10", "12", 5963),
            "from day 10 through day 11",
        ),
    ],
)
def test_an_outage_is_told_in_the_logs_own_terms(find, file, options, arms, drop, said):
    log = rewards.Log(CASES / file, **options)
    assert log.means == pytest.approx([paid / count for paid, count in arms])
    assert log._timeline.width == DAY
    result = find(CASES / file, **options)
    [found] = result.to_dict()["incidents"]
    assert (found["arm"], found["from"], found["to"], found["rows"]) == drop
    assert said in str(result.document())
    clean = rewards.Log(CASES / file, **options, where=found["where"])
    assert (sum(clean.counts), clean.doubts) == (sum(log.counts) - drop[-1], ())


@pytest.mark.parametrize(
    ("cells", "days", "first"),
    [
        (["Dec 30", "Jan 2", "31-Dec"], [0, 3, 1], "Dec 30"),
        (["Feb 28", "Mar 1"], [0, 1], "Feb 28"),
        (["Feb 28", "Mar 1", "29 February"], [0, 2, 1], "Feb 28"),
        (["Wed, Feb 28", "Fri, Mar 1"], [0, 2], "Feb 28"),
        (["4/12", "4/13 6:00 PM"], [0, 1.75], "Apr 12"),
        (["30.04.", "01.05."], [0, 1], "Apr 30"),
        (["Apr 10 06:00:00", "Apr 11 06:00:00"], [0, 1], "Apr 10 06:00"),
        ([0, 1, 40], [0, 1, 40], "day 0"),
        ([-3.0, 4.0], [0, 7], "day -3"),
        (["Day 9", "day 10"], [0, 1], "day 9"),
        (["Week 1", "Week 3"], [0, 14], "week 1"),
    ],
)
def test_days_with_no_year_keep_their_distances(cells, days, first):
    is_numbered = first.startswith(("day", "week"))
    found = seconds(*cells) if is_numbered or ":" in cells[-1] else dates(*cells)
    assert ([(each - found[0]) / DAY for each in found], in_words(found[0])) == (days, first)


def test_one_numbered_period_is_named_alone():
    assert span_in_words(*seconds(3, 4, name="week")) == "in week 3"


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["Apr 10", "2026-04-11"], {}, "has no year, as other dates have"),
        ([29, 30, 31, 1, 2], {}, "starts again"),
        ([2, 1, 31, 30, 29], {}, "starts again"),
        ([1, 2, 1, 2], {"month": [4, 4, 5, 5]}, "starts again"),
        ([0, 12, 23], {"name": "hour"}, "starts again"),
        ([1, 2, 3], {"name": "day_of_week"}, "not a time"),
        ([1, 2, 3], {"name": "time"}, "name it `day`"),
        (["1", "2", "x"], {}, "row 3.*not the number of a day"),
        (["26-07-14", "26-07-15"], {}, "year first or last"),
    ],
)
def test_times_that_are_ambiguous_are_refused(cells, options, message):
    with pytest.raises(BadInput, match=message):
        seconds(*cells, **options)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["Apr 10", "Apr 11, 2026"], "has no year, as other dates have"),
        (["Fri, Apr 10", "Sat, Apr 10"], "Add the years"),
        (["Jan-26", "Feb-26"], "Add the years"),
        (pd.date_range("2026-03-01", periods=28, freq="2W").strftime("%b %d"), "Add the years"),
        (["26-Jul-14", "26-Jul-15"], "year first or last"),
        (["2026-06-10 12:00 XYZT"], "unknown zone XYZT"),
    ],
)
def test_so_are_such_dates(cells, message):
    with pytest.raises(BadCell, match=message):
        dates(*cells)


def test_seven_numbered_days_get_a_warning_and_no_doubt():
    log = rewards.Log(CASES / "day_numbers.csv", where="day<=7")
    assert (log.doubts, log._timeline.rounds_in(DAY) > 5000) == ((), True)
    assert "If it is the day of the week" in log.warnings[0]


def test_an_offset_counts_for_more_than_letters():
    zones = ["+0600 BST", "GMT+0600 (BST)", "BST+6", "GMT+0600 (Bangladesh Standard Time)"]
    found = Dates({f"2026-06-10 12:00 {zone}": "" for zone in zones} | {"10/Jun/2026:07:00 +0100": ""}, None)
    assert (set(map(in_words, found.seconds.values())), found.notes) == ({"2026-06-10 06:00"}, [])


def test_where_compares_in_the_columns_own_terms():
    frame = pd.DataFrame({"arm": list("ABABAB"), "reward": 1})
    for days, since in [(["Dec 31", "Jan 1", "Jan 2"], "Jan 1"), (["Day 9", "Day 10", "Day 11"], "10")]:
        dated = frame.assign(day=[day for day in days for _ in "AB"])
        assert list(rewards.Log(dated, where=f"day>={since}").counts) == [2, 2]


def test_years_of_two_digits():
    assert words("26-07-14", order="ymd") == words("14-07-26", order="dmy") == ["2026-07-14"]
    assert words("26-Jul-14", order="ymd") == ["2026-07-14"]
    assert words("14/07/26", "15/07/26") == ["2026-07-14", "2026-07-15"]
    assert words("12/31/99", "1/1/00", "31-Dec-70") == ["1999-12-31", "2000-01-01", "1970-12-31"]


@pytest.mark.parametrize(
    ("zone", "offset"),
    [
        ("BST", "+01:00"),
        ("AST", "-04:00"),
        ("CST", "-06:00"),
        ("IST", "+05:30"),
        ("PST", "-08:00"),
        ("GMT+2", "+02:00"),
    ],
)
def test_a_zone_means_the_same_however_the_date_is_spelt(zone, offset):
    spellings = [f"{date} 12:00:00 {zone}" for date in ("2026-06-10", "Jun 10, 2026", "2026/06/10")]
    assert seconds(*spellings) == [datetime.fromisoformat(f"2026-06-10T12:00{offset}").timestamp()] * 3


def test_letters_that_several_zones_share_get_a_warning(find):
    log = rewards.Log(CASES / "zone_letters.csv")
    assert (list(log.counts), log.means) == ([111, 129], pytest.approx([39 / 111, 41 / 129]))
    assert "BST was taken as British Summer Time" in log.warnings[0]
    assert "from 2026-06-09 23:00 to 2026-06-10 23:00" in str(find(CASES / "zone_letters.csv").document())


def test_merging_by_user_keeps_what_was_assumed_and_the_logs_own_terms(find):
    users = np.arange(7000)
    log = {"day": users % 7 + 1, "user": users, "arm": users % 2, "reward": (users % 3 == 0) & (users % 14 != 2)}
    diagnosis = find(pd.DataFrame(log), per_user="max", user="user")
    assert "on day 3" in diagnosis.verdict and diagnosis.incidents[0]["where"] == "day<3 or day>=4 or arm!=0"
    assert "read as days in a row" in diagnosis.warnings[0]
