"""Fields inside cells, Vowpal Wabbit's actions, tables that are folders, and what spreadsheets put in a cell."""

import json
import shutil
from pathlib import Path

import duckdb
import pandas as pd
import pytest
from openpyxl import Workbook
from xopen import xopen

from armtwist import BadInput
from armtwist._logs import read_log
from armtwist._logs.contexts.read import read_logged_rows
from armtwist._options.log import LogOptions

CASES = Path(__file__).with_name("cases")
GA4 = {"arm": "user_properties.firebase_exp_4", "reward": "event_params.accepted"}
LANDING = {"arm": "Landing page", "count": "Sessions", "successes": "Key events"}


def figures(source, **options):
    """Each arm's successes and count."""
    log = read_log(source, **options)
    return {name: (round(n * mean, 9), n) for name, n, mean in zip(log.names, log.counts, log.means, strict=True)}


def features(source, *names):
    return {each.name: each for each in read_logged_rows(source, LogOptions(features=names)).columns}


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def test_json_in_a_cell():
    found = figures(CASES / "json_in_a_cell.csv.gz", arm="properties.variant", reward="properties.clicked")
    assert found == {"control": (31, 310), "sticky-bar": (58, 290)}


def test_lists_of_keys_and_values_in_json_and_parquet(tmp_path):
    path, copy = CASES / "ga4_key_value.jsonl.gz", tmp_path / "log.parquet"
    duckdb.read_json(str(path)).write_parquet(str(copy))
    assert figures(pd.read_parquet(copy), **GA4) == figures(copy, **GA4)
    assert figures(path, **GA4) == figures(copy, **GA4) == {"0": (30, 150), "1": (49, 140)}


def test_arrays_of_features():
    rows = read_logged_rows(CASES / "personalizer_arrays.json.gz", LogOptions(features="*"))
    device, returning = rows.columns
    assert (device.name, device.levels) == ("c.FromUrl.user.device", ("desk", "phone"))
    assert (returning.name, set(returning.values)) == ("c.FromUrl.visit.returning", {0, 1})
    cells = [rows.rewards[(device.values == level) & (rows.arms == arm)] for level in (0, 1) for arm in (0, 1)]
    assert rows.log.names == ("long", "short")
    assert [(each.sum(), len(each)) for each in cells] == [(48, 75), (14, 84), (15, 66), (56, 75)]


def test_a_star_takes_the_fields_of_a_cell_and_not_the_cell_that_holds_the_reward():
    cells = [{"paid": i % 2, 'it\'s "a.b"': i, "*": -i, "x": [i, 0.5], "in": json.dumps({"y": 2 * i})} for i in (1, 2)]
    frame = pd.DataFrame({"arm": ["A", "B"], "p": cells})
    rows = read_logged_rows(frame, LogOptions(reward="p.paid", features="*"))
    assert {each.name: each.values.tolist() for each in rows.columns} == {
        "p.*": [-1, -2],
        "p.in.y": [2, 4],
        'p.it\'s "a.b"': [1, 2],
        "p.x.0": [1, 2],
        "p.x.1": [0.5, 0.5],
    }


def test_a_named_field_is_found_however_late_it_first_appears(write, monkeypatch):
    monkeypatch.setattr("armtwist._logs.files.inner.RECORDS_SEARCHED_FOR_KEYS", 1)
    path = write("log.csv", 'arm,p\nA,{}\nB,"{""cut"\nB,"{""Paid"": 3}"\n')
    assert figures(path, reward="p.Paid", missing="zero") == {"A": (0, 1), "B": (3, 2)}
    with pytest.raises(BadInput, match=r"line 2, column 'p\.Paid' is empty"):
        read_log(path, reward="p.Paid")


def test_the_items_of_an_order_are_not_one_field(write):
    path = write("log.jsonl", [{"arm": arm, "items": [{"price": 1}, {"price": 2}]} for arm in "AB"])
    with pytest.raises(BadInput, match="Unknown --reward column"):
        read_log(path, reward="items.price")


def test_skip_learn_counts_however_late_it_first_appears(write, monkeypatch):
    monkeypatch.setattr("armtwist._logs.files.nested.RECORDS_SEARCHED_FOR_KEYS", 2)
    events = [{"_label_cost": -1, "_labelIndex": index} for index in (0, 1)]
    path = write("log.json", [*events, {"_label_cost": 0, "_labelIndex": 0, "_skipLearn": True}])
    assert figures(path) == {"1": (1, 1), "2": (1, 1)}


def turns():
    """Events whose actions take turns in each position. Only `a` pays."""
    return [(("abc" * 2)[n % 3 :][:3], n // 3 % 3, n) for n in range(27)]


@pytest.mark.parametrize(("features", "name"), [("id={} price:{}", "Ad id={} price"), ("id:{2}", "Ad id:{1}")])
def test_actions_that_change_places_are_known_by_their_features(write, features, name):
    def line(action, is_chosen, n):
        return f"0:{-(action == 'a')}:0.3 " * is_chosen + "|Ad " + features.format(action, n, ord(action))

    events = [[line(each, i == chosen, n) for i, each in enumerate(order)] for order, chosen, n in turns()]
    path = write("log.vw", "\n\n".join("\n".join(["shared |U x", *lines]) for lines in events))
    assert figures(path) == {name.format(each, ord(each)): (9 * (each == "a"), 9) for each in "abc"}
    assert figures(path, arm="position") == dict.fromkeys("123", (3, 9))


def test_so_is_an_action_that_is_offered_alone(write):
    path = write("log.vw", "0:-1:0.5 | red\n| blue\n\n0:0:1 | blue\n")
    assert figures(path) == {"blue": (0, 1), "red": (1, 1)}


def test_so_are_those_of_dsjson(write):
    events = [
        {
            "_label_cost": -(order[chosen] == "a"),
            "_labelIndex": chosen,
            "c": {"_multi": [{"Ad": {"price": n, "topic": each}} for each in order]},
        }
        for order, chosen, n in turns()
    ]
    assert figures(write("log.json", events)) == {f"Ad.price topic={each}": (9 * (each == "a"), 9) for each in "abc"}


def test_a_word_after_a_colon_is_a_category(write):
    found = features(write("log.vw", "1:0:0.5 |U city:paris age:3\n2:-1:0.5 |U city:oslo\n"), "U.city")
    assert {name: each.values.tolist() for name, each in found.items()} == {
        "U.city=oslo": [0, 1],
        "U.city=paris": [1, 0],
    }


@pytest.mark.parametrize("inside", ["", "part-00000-aa11.snappy.parquet"])
def test_a_delta_table_is_refused_by_name(inside):
    with pytest.raises(BadInput, match="is a Delta table"):
        read_log(CASES / "delta_table" / inside)


@pytest.mark.parametrize(("mark", "kind"), [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/1.commit", "Hudi")])
def test_so_are_its_kin_and_their_parts_and_archives(tmp_path, mark, kind):
    table = tmp_path / "lake" / "table"
    for name in (mark, "data/day=1/0.parquet"):
        (table / name).parent.mkdir(parents=True)
        (table / name).touch()
    archives = [shutil.make_archive(str(tmp_path / "packed"), packing, table) for packing in ("zip", "gztar")]
    for source in (table.parent, table / "data" / "day=1", *archives):
        with pytest.raises(BadInput, match=f"{kind} table"):
            read_log(source)


def test_zstd_that_opens_with_a_skippable_frame(tmp_path):
    with xopen(path := tmp_path / "log.csv.zst", "wt", threads=0) as file:
        file.write("arm,reward\nA,1\nB,0\n")
    path.write_bytes(b"\x50\x2a\x4d\x18\x04\0\0\0size" + path.read_bytes())
    assert figures(path) == {"A": (1, 1), "B": (0, 1)}


def test_cells_that_are_formatted_as_percentages(tmp_path):
    book = Workbook()
    for row in ([], [None, "arm", "count", "CTR %"], [None, "A", 1000, 0.032], [None, "B", 1000, 0.007]):
        book.active.append(row)
    for form, expected in [("0.0%", {"A": (32, 1000), "B": (7, 1000)}), ('0.0"%"', None)]:
        book.active["D3"].number_format = book.active["D4"].number_format = form
        book.save(path := tmp_path / "log.xlsx")
        if expected:
            assert figures(path, rate="CTR %") == expected
        else:
            with pytest.raises(BadInput, match="percentage or a fraction"):
                read_log(path, rate="CTR %")


def test_a_formula_with_no_value_is_an_empty_cell(write):
    path = write("log.csv", "arm,count,rate\nA,10,0.1\nA,0,#DIV/0!\nB,10,0.2\nB,5,#VALUE!\nB,5,#N/A\nB,5,#REF!\n")
    assert figures(path, missing="drop") == {"A": (1, 10), "B": (2, 10)}
    with pytest.raises(BadInput, match=r"empty but for '#.*--missing drop"):
        read_log(path)


def test_one_of_several_tables_in_a_file(write):
    path = CASES / "stacked_tables.csv"
    assert figures(path, **LANDING) == {"/offer-a": (47, 940), "/offer-b": (73, 910)}
    assert "several tables, and those from line 19 on" in read_log(path, **LANDING).warnings[1]
    with pytest.raises(BadInput, match="several tables with the same columns"):
        read_log(write("twice.csv", path.read_text() * 2), **LANDING)


def test_a_table_as_wide_as_the_log_is_another_but_rows_of_words_are_not(write):
    stacked = "arm,count,successes\nA,10,1\n#2,10,2\n\nDevices\ndevice,visits,sales\nphone,30,3\n"
    assert figures(write("log.csv", stacked)) == {"A": (1, 10), "#2": (2, 10)}
    events = "arm,event,n\nA,click,1\nB,view,2\n\nA,view,\nB,click,3\n  \n"
    assert figures(write("log.csv", events), reward="event=click") == {"A": (1, 2), "B": (1, 2)}
    with pytest.raises(BadInput, match=r"line 5.*'oops' is not a finite number"):
        read_log(write("log.csv", "arm,reward\nA,1\nB,0\n\nA,oops\nB,1\n"))
