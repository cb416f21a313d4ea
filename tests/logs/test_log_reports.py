"""Rows of totals, money, rates and the other things that reports have in them."""

import pytest

from armtwist._base.errors import BadInput

COUNTS = "arm,count,successes\n"
ARMS = "A,5210,188\nB,5174,243\n"
EXPECTED = {"A": (5210, 188), "B": (5174, 243)}
DAILY = "day,arm,count,successes\nmon,A,3000,100\nmon,B,2000,43\n{}tue,A,2210,88\ntue,B,3174,200\n{}"


def sums(log):
    return {name: (n, round(n * mean, 6)) for name, n, mean in zip(log.names, log.counts, log.means, strict=True)}


@pytest.mark.parametrize(
    "text",
    [
        *(
            f'{COUNTS}{ARMS}{label},"10,384",431\n'
            for label in ("TOTAL:", "Grand Total", "All variants", "Overall", "Sum", "合計", "Kokku", "--", "", "Σ")
        ),
        f"{COUNTS}Totals,10384,431\n{ARMS}Totals,10384,431\n",
        f"{COUNTS}{ARMS}Total,9001,431\n",
        f"{COUNTS}{ARMS}Total,10384\n",
        f"{COUNTS}{ARMS}Total,,\n",
        f"{COUNTS}{ARMS}Total - account,12000,500\n",
        f"{COUNTS},10384,431,Grand total\n{ARMS}",
        f"{COUNTS}(name),(visits),(orders)\n{ARMS}",
        f"{COUNTS}{ARMS}Total,10384,431\nAverage,5192,215.5\n",
        f"{COUNTS}A,5210,188\nA Total,5210,188\nB,5174,243\nB Total,5174,243\nGrand Total,10384,431\n",
        f"{COUNTS}A,5210,188\nSearch total,5210,188\nB,5174,243\nDisplay total,5174,243\n",
        f"{COUNTS}A,5210,188\n{COUNTS}B,5174,243\n",
        DAILY.format("mon,Total,5000,143\n", "tue,Total,5384,288\n"),
        DAILY.format("", "Total,A,5210,188\nTotal,B,5174,243\nTotal,,10384,431\n"),
        DAILY.format("", "All,A,5210,188\nAll,B,5174,243\n"),
        DAILY.format("mon,,5000,143\n", "tue,,5384,288\n,A,5210,188\n,B,5174,243\n,,10384,431\n"),
        DAILY.format("", "Total for March,2 arms,10384,431\n"),
    ],
)
def test_totals_are_skipped_with_a_note(read, text):
    log = read(text)
    assert sums(log) == EXPECTED
    assert log.warnings[0].startswith("Skipped")


@pytest.mark.parametrize("name", ["Total Care", "Total-Clean", "All", "Sum", "mean", "Totally new", "NA"])
@pytest.mark.parametrize("count", [5000, 10384])
def test_an_arm_may_have_such_a_name(read, name, count):
    if count == 10384 and name in ("All", "Sum", "mean"):
        count = 5300
    log = read(f"{COUNTS}{ARMS}{name},{count},399\n")
    assert (sums(log), log.warnings) == (EXPECTED | {name: (count, 399)}, ())
    assert sums(read(f"{COUNTS}{ARMS}{name},{count},399\nTotal,{10384 + count},830\n")) == sums(log)


def test_totals_are_found_before_where_trims_and_after_it_picks(read):
    assert sums(read(f"{COUNTS}{ARMS}C,77,3\nKokku,10461,434\n", where="arm!=C")) == EXPECTED
    assert sums(read(DAILY.format("", "All,A,5210,188\nAll,B,5174,243\n"), where="day=All")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("arm,reward\nA,1\nA,2\nB,4\nB,5\nGrand Total,12\nAverage,3\n", {}),
        ("id,arm,reward\n1,A,1\n2,A,2\n3,B,4\n4,B,5\nTotal,,12\n", {}),
        ("id,arm,reward\n1,A,1\n2,A,2\nTotal,A,3\n3,B,4\n4,B,5\nTotal,B,9\n", {}),
        ("day,A,B\nmon,1,4\ntue,2,5\nTotal,3,9\n", {"wide": True}),
        ("day,A,B\n2026-03-01,1,4\n2026-03-02,2,5\nAverage,1.5,4.5\n", {"wide": True, "time": "day"}),
        ("day,arm,reward\n2026-03-01,A,1\n2026-03-01,A,2\n2026-03-02,B,4\n2026-03-02,B,5\nMean,,3\n", {"time": "day"}),
        ("A,B,Total\n1,4,5\n2,5,7\n", {"wide": True}),
        ("arm,reward\nA,1\nA,2\nB,4\nB,5\n\nExported on 8 March\n", {}),
    ],
)
def test_totals_of_single_rewards(read, text, options):
    log = read(text, **options)
    assert sums(log) == {"A": (2, 3), "B": (2, 9)}
    assert any(word in " ".join(log.warnings) for word in ("Skipped", "skipped", "sums up"))


def test_unlabelled_sums_under_wide_columns(read):
    log = read("A,B\n1,0\n1,0\n1,1\n0,1\n3,2\n", wide=True)
    assert sums(log) == {"A": (4, 3), "B": (4, 2)} and "line 6" in log.warnings[0]


def test_a_total_under_a_long_log(read):
    assert sums(read("arm,reward\n" + "A,1\nB,0\n" * 11_000 + "Total,11000\n")) == {
        "A": (11000, 11000),
        "B": (11000, 0),
    }


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("$1,234", 1234),
        ("-$5.25", -5.25),
        ("($5.25)", -5.25),
        ("$ (5.25)", -5.25),
        ("$ -", 0),
        ("1.234,50 €", 1234.5),
        ("R$ 12,5", 12.5),
        ("USD 0.004", 0.004),
        ("₹1,23,456.5", 123456.5),
    ],
)
def test_money(read, cell, value):
    assert read(f'arm,reward\nA,"{cell}"\nB,7\n').means[0] == value


@pytest.mark.parametrize(
    ("header", "first", "second"), [("rate", "5%", "0.5 %"), ("rate", "0.05", "0.005"), ("CTR (%)", "5", "0.5")]
)
def test_rates_are_weighed_by_their_counts(read, header, first, second):
    log = read(f"arm,count,{header}\nA,1000,{first}\nA,3000,{second}\nB,0,--\nB,200,{first}\n", rate=header)
    assert (sums(log), log.is_binary) == ({"A": (4000, 65), "B": (200, 10)}, True)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("arm,reward\nA,$5\nB,€5\n", {}, "another currency"),
        ("arm,reward\nA,€1.234\nB,€5\n", {}, "could be 1.234 or 1234"),
        ("arm,count,rate\nA,10,3.2\nB,10,4\n", {}, "rate over 1"),
        ("arm,count,CTR %\nA,10,0.3\nB,10,0.4\n", {"rate": "CTR %"}, "percentage or a fraction"),
        ("arm,count,Conv rate\nA,100,3.2\nB,100,4\n", {"successes": "Conv rate"}, '--rate "Conv rate"'),
        ("arm,count,successes\nA,9000,1.234\nB,9000,7\n", {}, "parts thousands"),
        ("arm,reward\nA,1\nB,NA\n", {}, "line 3.*'NA'.*--missing drop"),
        ("arm,views,click\nA,100,7\nB,100,9\n", {}, "more than 0 and 1.*--successes click"),
        pytest.param(f"arm,reward,text\nA,1,x\nB,0,{'x' * 2_100_000}\n", {}, "line 3 is longer than 2 MB", id="long"),
    ],
)
def test_refusals(read, text, options, message):
    with pytest.raises(BadInput, match=message):
        read(text, **options)


def test_padding_before_a_quote_is_no_part_of_a_cell(read):
    assert sums(read('reward,arm\n1,  "A"\n1,A\n0,B\n')) == {"A": (2, 2), "B": (1, 0)}
    assert sums(read('reward,arm,site\n1,A,   "x"\n1,A,x\n0,B,x\n', where="site=x")) == {"A": (2, 2), "B": (1, 0)}


def test_a_column_called_click_needs_no_option(read):
    assert sums(read("arm,Click\nA,1\nB,0\n")) == {"A": (1, 1), "B": (1, 0)}
    assert sums(read("arm,click,reward\nA,1,5\nB,0,6\n")) == {"A": (1, 5), "B": (1, 6)}


def test_running_totals_in_any_order(read):
    rows = [f"2026-03-0{day},{arm},{100 * day + day % 2},{7 * day}\n" for day in range(1, 7) for arm in "AB"]
    for ordered in (rows, rows[::-1], rows[5:] + rows[:5]):
        assert "--where date=2026-03-06." in read("date," + COUNTS + "".join(ordered)).warnings[0]
    daily = [f"2026-03-0{day},{arm},{100 + day},{7 + day % 3}\n" for day in range(1, 7) for arm in "AB"]
    assert not read("date," + COUNTS + "".join(daily)).warnings
    rewards = [f"{arm},{day * size}\n" for day in range(1, 9) for arm, size in (("A", 3), ("B", 5))]
    assert "running totals" in read("arm,reward\n" + "".join(rewards)).warnings[0]


def test_only_an_amount_that_dwarfs_the_rest_gets_a_warning(read):
    rows = "arm,reward\n" + "".join(f"{'AB'[i % 2]},{i * 7 % 40 * (i % 3 == 0)}\n" for i in range(60))
    assert read(rows + "A,150\n").warnings == ()
    assert '--where "reward>-9000"' in read(rows + "A,-9000\nB,-9500\n").warnings[0]
