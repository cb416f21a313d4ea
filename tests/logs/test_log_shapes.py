"""The four shapes, their options and their limits."""

import statistics

import pytest

from armtwist._base.errors import BadInput

COUNTS = "arm,count,successes\n"
SUMMARIES = "arm,count,mean,sd\n"


def figures(log):
    return {name: (log.counts[arm], log.means[arm]) for arm, name in enumerate(log.names)}


@pytest.mark.parametrize(
    ("shape", "text", "options"),
    [
        ("events", "v,click\nB,1\nA,1\nA,0\nB,1\nA,0\nA,0\n", {"arm": "V", "reward": "click"}),
        ("counts", "arm,n,successes\nB,2,2\nA,4.0,1\n", {"count": "n"}),
        ("summaries", SUMMARIES + "A,4,0.25,0.5\nB,2,1,0\n", {}),
        ("wide", "B,A\n1,1\n1,0\n,0\n,0\n", {"wide": True, "missing": "drop"}),
    ],
)
def test_shapes_agree(read, shape, text, options):
    log = read(text, **options)
    assert (log.shape, figures(log), log.sds.tolist()) == (shape, {"A": (4, 0.25), "B": (2, 1)}, [0.5, 0])
    histograms = log.histograms and [(values.tolist(), counts.tolist()) for values, counts in log.histograms]
    assert histograms == (None if shape == "summaries" else [([0, 1], [3, 1]), ([1], [2])])


def test_natural_order(read):
    assert read("b,a10,A3,a2,1,01\n1,1,1,1,1,1\n", wide=True).names == ("01", "1", "a2", "A3", "a10", "b")


@pytest.mark.parametrize(
    "rows",
    ['A,"5,418",193\nB,"12,000","1,160"', "A;5.418;193\nB;12.000;1.160", "A;5 418;193\nB;12'000;1160,0"],
)
def test_thousands_in_counts(read, rows):
    header = COUNTS.replace(",", ";") if ";" in rows else COUNTS
    assert figures(read(header + rows)) == {"A": (5418, 193 / 5418), "B": (12000, 1160 / 12000)}


def test_repeated_summaries_pool_to_the_whole(read):
    days = [[1, 2, 6], [10, 14], [10, 14], [3]]
    rows = [f"A,{len(d)},{statistics.mean(d)},{statistics.stdev(d) if d[1:] else ''}\n" for d in days]
    log = read(SUMMARIES + "".join(rows) + "B,5,1,1\n")
    whole = [reward for day in days for reward in day]
    assert (log.means[0], log.sds[0]) == pytest.approx((statistics.mean(whole), statistics.stdev(whole)))


def test_repeated_arms_name_the_column_that_separates_them(read):
    text = "id,site,day,arm,count,successes\n1,x,mon,A,9,1\n2,x,mon,B,8,2\n3,x,tue,A,1,1\n4,x,tue,B,2,0\n"
    log = read(text)
    assert figures(log) == {"A": (10, 0.2), "B": (10, 0.2)}
    assert "--where day=VALUE" in log.warnings[0]
    log = read(text, where={"Day": "tue", "site": "x"})
    assert (figures(log), log.warnings) == ({"A": (1, 1), "B": (2, 0)}, ())


def test_where_sets_aside_bad_rows_and_is_no_arm(read):
    log = read("live,A,B\nTRUE,1,0\nfalse,oops,\n", wide=True, where={"live": True})
    assert figures(log) == {"A": (1, 1), "B": (1, 0)}


@pytest.mark.parametrize(("missing", "expected"), [("drop", (1, 1)), ("zero", (2, 0.5))])
@pytest.mark.parametrize("text", ["arm,reward\nA,1\nA, \nB,0\n", COUNTS + "A,1,1\nA,1,\nB,1,0\n", "A,B\n1,0\n,0\n"])
def test_missing(read, text, missing, expected):
    wide = text.startswith("A,B")
    with pytest.raises(BadInput, match=r"line 3.*--missing drop.*--missing zero"):
        read(text, wide=wide)
    log = read(text, wide=wide, missing=missing)
    assert figures(log)["A"] == expected
    assert f"--missing {missing}: 1 entry" in log.warnings[0]


@pytest.mark.parametrize(
    ("text", "options", "warning"),
    [
        (COUNTS + "A,5,1\nB,4,1\nC,0,0\n", {}, "no data for them: arms 'C'"),
        (SUMMARIES + "A,5,1,1\nB,4,1,1\nC,0,,\n", {}, "no data for them: arms 'C'"),
        ("arm,reward\nA,1\nB,0\nC,\n", {"missing": "drop"}, "no data for them: arms 'C'"),
        ("A,B,C\n1,0,\n", {"wide": True}, "no data for them: arms 'C'"),
        (",A,B\n0,1,0\n", {"wide": True}, "Column 1 has no name"),
        ("day,A,B\nmon,1,0\n", {"wide": True}, "'day' holds no numbers"),
        (COUNTS + "A,5,1\nA,5,1\nB,4,1\n", {}, "not duplicates"),
    ],
)
def test_what_is_left_out_or_merged_gets_a_warning(read, text, options, warning):
    log = read(text, **options)
    assert log.names == ("A", "B")
    assert warning in log.warnings[-1]


@pytest.mark.parametrize(
    ("text", "options", "warning"),
    [
        ("arm,reward\nRed,1\nred,0\n", {}, "'Red' and 'red'"),
        (COUNTS + "A,5,1\nB,4,2\nC,9,3\n", {}, "'C' equals the sum"),
        ("1,0\n1,1\n", {"wide": True}, "first row was read as the names"),
    ],
)
def test_doubtful_arms_get_a_warning(read, text, options, warning):
    assert warning in read(text, **options).warnings[0]


def test_rows_that_stand_for_many_events_are_not_read_as_one_each(read):
    text = "arm,reward,count\nA,1,10\nA,0,90\nB,1,30\nB,0,20\n"
    with pytest.raises(BadInput, match=r"drop --reward and give --count count --rate reward.*count!=none"):
        read(text)
    assert figures(read(text, count="count", rate="reward")) == {"A": (100, 0.1), "B": (50, 0.6)}
    assert figures(read(text, where="count!=none")) == {"A": (2, 0.5), "B": (2, 0.5)}
    assert figures(read("arm,reward,count\nA,1,1\nB,0,1\n")) == {"A": (1, 1), "B": (1, 0)}


@pytest.mark.parametrize(("name", "cells"), [("n", (1, 2, 3, 4)), ("Avg", (0.5, 1, 0, 0.5)), ("Total", (2, 3, 1, 2))])
def test_a_column_of_row_numbers_or_totals_is_never_an_arm(read, name, cells):
    text = f"{name},A,B\n" + "{},0,1\n{},1,1\n{},0,0\n{},0,1\n".format(*cells)
    with pytest.raises(BadInput, match=f"set it aside with --where .?{name}!=none"):
        read(text, wide=True)
    assert figures(read(text, wide=True, where=f"{name}!=none")) == {"A": (4, 0.25), "B": (4, 0.75)}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("item,click\nA,1\n", {}, "no column for --arm. Its columns are: 'item', 'click'"),
        ("arm,click\nA,1\n", {"reward": "clicks"}, "Did you mean 'click'.*arm, click"),
        ("arm,reward,count,successes\nA,1,1,1\n", {}, "more than one shape"),
        ("arm,reward,reward\nA,1,1\n", {}, "2 columns named 'reward'"),
        ("a,b\nA,1\n", {"arm": "b", "reward": "b"}, "name the same column"),
        ("a,b\nA,1\n", {"reward": "a", "count": "b"}, "do not go together"),
        ("a,b\nA,1\n", {"wide": True, "arm": "a"}, "leave out --arm"),
        ("arm,reward\nA,1\n", {"missing": "skip"}, "'drop' or 'zero'"),
        ("arm,reward\nA,1\nA,0\n", {}, "only one arm with data, 'A'"),
        ("arm,reward,day\nA,1,mon\n", {"where": {"day": "sun"}}, "day=sun.*'mon'"),
        ("arm,reward,user\nA,1,u\n,,\n,,v\nB,0,w\n", {"missing": "zero"}, "line 4, column 'arm' is empty"),
        (COUNTS + "A,5,1\nB,4,7\n", {}, r"line 3, arm 'B' has more successes \(7\) than trials \(4\)"),
        (COUNTS + "A,5,1\nB,-4,0\n", {}, "line 3, column 'count': '-4' is negative"),
        (COUNTS + "A,5,0.2\nB,4,1\n", {}, "'0.2' is not a whole number"),
        (COUNTS + "A,5,1\nB,1e16,1\n", {}, "past the limit"),
        (COUNTS + "A,1e15,1\nA,1e15,2\nB,1,1\n", {}, "the limit"),
        ("arm;count;successes\nA;5.000;1\nB;4.000;1\n", {}, "could be 4 or 4000"),
        (SUMMARIES + "A,5,1,1\nB,4,1,-1\n", {}, "'-1' is negative"),
        (SUMMARIES + "A,5,1,1\nB,4,1,\n", {"missing": "zero"}, "column 'sd' is empty"),
        ("A,A\n1,0\n", {"wide": True}, "More than one column is named 'A'"),
        ("A,B\n1,5,2,5\n1,5,3,5\n", {"wide": True}, "Line 2 has more cells"),
    ],
)
def test_refusals(read, text, options, message):
    with pytest.raises(BadInput, match=message):
        read(text, **options)


def test_options_choose_between_shapes(read):
    assert read("arm,reward,count,successes\nA,1,4,1\nB,1,4,2\n", successes="successes").shape == "counts"


def test_limits(read, monkeypatch):
    with pytest.raises(BadInput, match="more than 100,000 arms"):
        read("arm,reward\n" + "".join(f"{user},1\n" for user in range(100_001)))
    with pytest.raises(BadInput, match="limit is 10,000"):
        read(",".join(f"a{i}" for i in range(10_001)), wide=True)
    monkeypatch.setattr("armtwist._logs.table.MAX_DISTINCT_ROWS", 3)
    with pytest.raises(BadInput, match="more than 3 different rows"):
        read(COUNTS + "A,1,0\nA,2,0\nB,3,0\nB,4,0\n")
    assert figures(read("arm,reward\nA,1\nA,2\nB,3\nB,4\n")) == {"A": (2, 1.5), "B": (2, 3.5)}
