"""Files as people save them give the rewards that were written, or a message that names the cause."""

import json
import random
import sys
from collections import Counter

import numpy as np
import pytest

from armtwist._base.errors import BadInput
from armtwist._logs import read_log
from armtwist._logs.table import connect

CLEAN = {"A": [0.5, 1], "B": [0, 1250.5]}
NAMES = ["1", "01", "NA", "1e5", "org/model", "<script>", "=1+1", "$x^$", "[bold]", "null", "it's", 'a"b']


def rewards(log):
    return {name: np.repeat(*each).tolist() for name, each in zip(log.names, log.histograms, strict=True)}


@pytest.mark.parametrize(
    "text",
    [
        "arm,reward\nA,1\nA,0.5\nB,0\nB,1250.5",
        '\ufeff"Arm","REWARD"\r\nA,1\r\nA,0.5\r\nB,0\r\nB,1250.5\r\n',
        "arm,reward\rA,1\rA,0.5\rB,0\rB,1250.5\r",
        "arm,reward\r\nA,1\nA,0.5\r\nB,0\nB,1250.5\n",
        "arm\treward\nA\tTrue\nA\t50%\nB\tFALSE\nB\t1.2505e3\n",
        "sep=;\narm;reward\nA;1\nA;0,5\nB;-0\nB;1.250,5\n",
        "arm|reward\nA|1\nA|0,500\nB|0\nB|1\u00a0250,5\n",
        ' arm , reward \n A , 1\nA, .5\n\n  \n,\nB,0\nB, "1,250.5"\n',
        "reward,arm,\n1,A\n0.5,A,\n0,B,\n1250.5,B\n,,\n",
    ],
)
def test_ways_of_saving_give_one_result(read, text):
    log = read(text)
    assert (rewards(log), log.warnings) == (CLEAN, ())


def test_random_dialects_lose_no_row(read):
    rng = random.Random(0)
    for _ in range(30):
        separator = rng.choice(",;\t|")
        ends = rng.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]])
        above = rng.choices(["", "Title, x", "  ", '"q, t"', '5" nail', '"a\nb"'], k=rng.randrange(3))
        names = [*rng.choices(["#c", "'d'", 'e"f', "g\nh", "i,j", "\\k\\"], k=6), "y", "z"]
        rows = [(name, rng.randrange(4)) for name in names]
        quoted = [('"' + name.replace('"', '""') + '"', value) for name, value in [("arm", "reward"), *rows]]
        lines = above + [f"{name}{separator}{value}" for name, value in quoted]
        text = rng.choice(["", "\ufeff"]) + "".join(line + rng.choice(ends) for line in lines)
        found = [(name, value) for name, values in rewards(read(text)).items() for value in values]
        assert Counter(found) == Counter(rows), repr(text)


class TestWhatDuckDBWouldGuessWrongly:
    @pytest.mark.parametrize("names", [("3.1", "3.10"), ("no", "yes"), ("'a'", "'b'"), ("#1", "B")])
    def test_names(self, read, names):
        assert read("arm,reward\n" + "".join(f"{name},1\n" for name in names)).names == names

    def test_late_fraction(self, read):
        assert rewards(read("arm,reward\n" + "A,1\n" * 30_000 + "B,0.4\n"))["B"] == [0.4]

    def test_rows_before_a_ragged_one(self, read):
        with pytest.raises(BadInput, match="Line 4 does not have the 2 cells"):
            read("arm,reward\nA,1\nB,0\nA,1,x\nB,0,x\nB,1,x\n")

    def test_title_with_a_comma(self, read):
        log = read("Clicks, March\narm,reward\nA,1\nB,0\n")
        assert rewards(log) == {"A": [1], "B": [0]}
        assert "Line 2 was read as the header" in log.warnings[0]
        assert rewards(read("Clicks, March\n\nA,B\n1,0\n", wide=True)) == {"A": [1], "B": [0]}

    def test_name_that_looks_like_a_pattern(self, read):
        read("arm,reward\nX,1\nY,0\n", "log1.csv")
        assert read("arm,reward\nA,1\nB,0\n", "log[1].csv").names == ("A", "B")

    def test_folder_that_looks_like_a_column(self, read):
        assert read("arm,reward\nA,1\nB,0\n", "c0=it's/log.csv").names == ("A", "B")


def test_every_format_gives_the_same_log(read, tmp_path):
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    values = np.random.default_rng(0).normal(size=240).tolist()
    columns = {"arm": NAMES * 20, "reward": values}
    frame = pandas.DataFrame(columns)
    frame.to_parquet(tmp_path / "log.parquet")
    records = [{"arm": arm, "reward": value} for arm, value in zip(NAMES * 20, values, strict=True)]
    logs = [
        read(frame.to_csv()),
        read(frame[::-1].to_csv(sep="\t"), "log.tsv"),
        read(frame.to_csv(sep=";", decimal=",")),
        read("\n".join(map(json.dumps, records)), "log.jsonl"),
        read(json.dumps(records, indent=1), "log.json"),
        read_log(tmp_path / "log.parquet"),
        read_log(frame.set_index("arm")),
        read_log(frame.astype(object)),
        read_log(polars.DataFrame(columns)),
    ]
    for log in logs:
        assert rewards(log) == {name: sorted(values[i :: len(NAMES)]) for i, name in enumerate(NAMES)}
        assert (log.names, log.means.tolist()) == (logs[0].names, logs[0].means.tolist())


def test_empty_cells_of_frames():
    pandas, polars = pytest.importorskip("pandas"), pytest.importorskip("polars")
    columns = {"arm": ["A", "B", "B"], "reward": [1.0, float("nan"), 2.0], "tags": [[1], [2], []]}
    with pytest.raises(BadInput, match="row 2, column 'reward' is empty"):
        read_log(pandas.DataFrame(columns))
    with pytest.raises(BadInput, match="row 2, column 'reward': 'nan'"):
        read_log(polars.DataFrame(columns), missing="drop")


def test_polars_without_pyarrow_says_what_to_install(monkeypatch):
    frame = pytest.importorskip("polars").DataFrame({"arm": ["A", "B"], "reward": [1, 0]})
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(BadInput, match="pip install pyarrow"):
        read_log(frame)


class TestManyDifferentRewards:
    ROWS = "".join(f"A;{i}\n" for i in range(100))

    def test_plain_and_other_spellings_are_merged(self, read):
        log = read(f"arm;reward\n{self.ROWS}A;true\nA;\nB;1,250.5\nB;2.5\nB;1.125\n", missing="zero")
        assert rewards(log) == {"A": sorted([0, 1, *range(100)]), "B": [1.125, 2.5, 1250.5]}

    @pytest.mark.parametrize(
        ("rows", "message"),
        [
            ("B;1.250", "could be 1.25 or 1250"),
            ("B;2.5\nB;2,5", "has a decimal comma, while '2.5'"),
            ("B;1_2", "line 102.*'1_2' is not a finite number"),
            ("B;inf", "'inf' is not a finite number"),
            ("B;1e200", "past the limit"),
            (";5", "line 102, column 'arm' is empty"),
        ],
    )
    def test_bad_cells_are_still_caught(self, read, rows, message):
        with pytest.raises(BadInput, match=message):
            read(f"arm;reward\n{self.ROWS}{rows}\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\ufeff \n", "is empty"),
        (",,\n", "no header"),
        ("arm,reward\n", "no rows"),
        ("arm,reward\nA,1\nB\xe9,0\n".encode("latin-1"), "not UTF-8"),
        pytest.param(b"arm,reward\n" + b"A,1\n" * 9000 + b"B\xe9,0\n", "not UTF-8", id="late-byte"),
        ("arm,reward\nA,1\nB,0\n".encode("utf-16-le"), "not UTF-8"),
        (b"PK\x03\x04", "Cannot unpack"),
        (b"\x1f\x8b", "Cannot unpack"),
        (b"PAR1\x15 cut short", "Cannot read the log"),
        ('arm,reward\nA,1\n"B,0\nB,1\n', "Line 3 has a double quote"),
        ("arm,reward\nA,1\nB\n", "Line 3 does not have"),
        ("arm,reward\nA,1\nB,0,5\n", "Line 3 does not have"),
        ('Title\n\narm,reward\n"A\nA",1\n\nB,NaN\n', "line 7, column 'reward': 'NaN'"),
        ("arm,reward\r\nA,1\r\n\r\nB,x\r\n", "line 4, column 'reward': 'x'"),
        ("arm,reward\nA,1\n \n,\nB,-inf\n", "line 5, column 'reward': '-inf'"),
        ('arm,reward\nA,1\nB,"1,234"\n', "could be 1.234 or 1234"),
        ('{"arm": "A", "reward": 1}\n{"arm": "B", "reward": [1]}', r"record 2, column 'reward': '\[1\]'"),
        ('{"arm": "A", "reward": 1}\n{"arm": "B", "rew', "Line 2 is not a whole JSON object"),
        ('{"arm": "A", "reward": 1}\n3\n', "Line 2 is not a whole JSON object"),
        ('{"arm": "A", "reward": 1}\n{"Arm": "B", "reward": 1}', "differ only in case"),
    ],
)
def test_bad_files_name_their_cause(read, content, message):
    with pytest.raises(BadInput, match=message):
        read(content)


def test_a_log_is_local_and_named_in_full(tmp_path):
    (tmp_path / "log.csv").write_text("arm,reward\nA,1\nB,0\n")
    for source, message in [
        (f"file://{tmp_path}/log.csv", "is a URL"),
        (tmp_path / "*.csv", "Patterns are not expanded"),
        (tmp_path / "absent.csv", "no file"),
        ([tmp_path, tmp_path / "log.csv"], "named twice"),
        ([("A", 1)], "not a list"),
    ]:
        with pytest.raises(BadInput, match=message):
            read_log(source)


def test_names_and_values_stay_text_in_sql(read):
    column, value = "a\"'; --", "x' OR ''='"
    rows = [("A", value), ("B", value), ("C", "y")]
    text = "\n".join(json.dumps({"arm": arm, "reward": 1, column: each}) for arm, each in rows)
    assert read(text, "log.jsonl", where={column: value}).names == ("A", "B")


def test_duckdb_fetches_no_extensions():
    with connect() as (database, _):
        sql = "SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"
        assert database.execute(sql).fetchall() == [("false",), ("false",)]
