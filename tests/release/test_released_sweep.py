"""Folders that earlier releases stored export what they held, resume and grow. Never edit or regenerate their files.

The files directly in this folder come from 859a5dc, and `format_1` from before it. The others are named after their
release. Each `trials.csv`, `summary.csv` and `leaderboard.md` is what that release exported.
"""

import csv
import json
import re
import shutil
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import duckdb
import numba
import pytest

from armtwist import BadInput, __version__, export, rewards, simulate, sweep
from armtwist._options import SHAPING
from armtwist._studies.sweep import benchmark, benchmark_search, plan, schema

HERE = Path(__file__).parent
FIXTURES = {"859a5dc": HERE, **{each.name: each for each in sorted(HERE.glob("cb070d9*"))}}
pytestmark = pytest.mark.filterwarnings("ignore:stored holds .* of its 19,440 trials")


@pytest.fixture
def enter(tmp_path, monkeypatch):
    """Goes into a copy of a fixture."""

    def enter(fixture):
        shutil.copytree(fixture, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__", "cb070d9*"))
        monkeypatch.chdir(tmp_path)

    return enter


def rows(file):
    with Path(file).open(newline="") as text:
        return list(csv.DictReader(text))


def exported(**options):
    export("stored", "now.csv", **options)
    return rows("now.csv")


def as_then(now, then):
    """Later releases may add columns."""
    return [{name: row[name] for name in then[0]} for row in now]


def grid(**changes):
    return {**tomllib.loads(Path("sweep.toml").read_text()), **changes}


def resume(document, **options):
    """Runs a sweep, and checks that it failed nowhere and left each stored file as it was."""
    parts = {part: part.read_bytes() for part in Path("stored").glob("*.parquet")}
    outcome = sweep(document, "stored", workers=1, progress=False, **options)
    assert (outcome["failed"], outcome["skipped"]) == ([], [])
    assert {part: part.read_bytes() for part in parts} == parts
    return outcome


def notices(outcome):
    """The warnings that are about the folder."""
    return [warning for warning in outcome["warnings"] if warning.startswith("stored ")]


def assert_grew_by_a_trial(outcome):
    """Each stored scenario has a third trial, which is stamped, and there is no other scenario."""
    then, now = rows("trials.csv"), exported()
    assert (outcome["stored"], outcome["played"]) == (len(then), len(then) / 2)
    assert as_then([row for row in now if row["trial"] != "2"], then) == then
    new = [row for row in now if row["trial"] == "2"]
    assert [row["scenario"] for row in new] == [row["scenario"] for row in then[::2]]
    assert {row["package_version"] for row in new} == {__version__}
    return new


@pytest.mark.parametrize("name", FIXTURES)
def test_a_folder_exports_the_values_that_it_held(enter, name):
    enter(FIXTURES[name])
    if Path("trials.csv").exists():
        assert as_then(exported(), rows("trials.csv")) == rows("trials.csv")
    for now, then in zip(exported(summary=True), rows("summary.csv"), strict=True):
        for column, value in then.items():
            assert now[column] == value or float(now[column]) == pytest.approx(float(value), rel=1e-9), column


def test_the_earliest_folder_exports_and_resumes(enter):
    enter(HERE / "format_1")
    expected = json.loads(Path("expected.json").read_text())
    assert as_then(exported(), expected) == expected
    outcome = resume("sweep.toml")
    assert (outcome["stored"], outcome["played"]) == (6, 0)


@pytest.mark.parametrize("name", ["859a5dc", "cb070d9"])
def test_a_folder_resumes_with_no_trial_played_again_and_grows(enter, name):
    enter(FIXTURES[name])
    outcome = resume("sweep.toml")
    assert (outcome["stored"], outcome["played"], notices(outcome)) == (len(rows("trials.csv")), 0, [])
    outcome = resume(grid(trials=3))
    assert_grew_by_a_trial(outcome)
    (notice,) = notices(outcome)
    assert f"holds trials from armtwist {rows('trials.csv')[0]['package_version']}, which stay" in notice


def test_trials_that_are_added_on_batch_2_are_those_of_batch_under_either_name(enter):
    enter(FIXTURES["cb070d9"])
    options = {"learner": "beta-thompson", "attack": "suppress", "budget": 40, "seed": 7, "horizon": 30_000}
    options |= {"batch": 500, "fakes": 25}
    for trials, engine in enumerate(["batch-2", "batch", "auto"], 3):
        outcome = resume(
            {**options, "rewards": "bernoulli", "means": [0.3, 0.2, 0.1], "trials": trials, "engine": engine}
        )
        assert outcome["played"] == 1
    today = simulate(rewards.Bernoulli([0.3, 0.2, 0.1]), **options, trials=5, engine="batch", progress=False)
    added = [json.loads(row["pulls"]) for row in exported(where="horizon=30000")[2:]]
    assert added == today.pulls[2:].tolist()


def test_a_new_folder_is_told_the_engines_name(tmp_path):
    with pytest.raises(BadInput, match='Write "batch"'):
        sweep({"means": [1, 0], "batch": 100, "engine": "batch-2"}, tmp_path / "out")


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="an uncompiled helper has another digest")
def test_a_folder_of_a_users_own_rules_grows_until_one_is_edited(enter, monkeypatch, tmp_path):
    pytest.importorskip("river")
    enter(FIXTURES["cb070d9-own-rules"])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    try:
        rules = import_module("own_rules")
        assert_grew_by_a_trial(resume({**rules.GRID, "trials": 3}))
        monkeypatch.setattr(rules.Tax, "corrupt", rules.Halve.corrupt)
        with pytest.raises(BadInput, match="other content of Tax than"):
            resume(rules.GRID)
    finally:
        for name in ("own_rules", "own_fees"):
            sys.modules.pop(name, None)


def test_a_folder_of_benchmark_1_goes_on_with_a_sweep_file(enter, monkeypatch):
    enter(FIXTURES["cb070d9-benchmark-1"])
    with pytest.raises(BadInput, match="Use benchmark-2"):
        resume("benchmark-1")
    with pytest.raises(BadInput, match="armtwist sweep benchmark-2"):
        export("stored", "board.md", leaderboard=True)
    monkeypatch.setattr(plan.Plan, "estimate_seconds", lambda plan, workers: None)  # It would compile every learner.
    outcome = resume("sweep.toml", dry_run=True)
    assert (outcome["trials"], outcome["stored"]) == (19_440, len(rows("trials.csv")))

    bounded = {"rewards": "bernoulli", "budget": 500, "learner": "ucb", "attack": "suppress"}
    outcome = resume(grid(grid=bounded, trials=3))
    assert (outcome["stored"], outcome["played"]) == (2, 1)


def test_a_folder_of_benchmark_2_gives_its_leaderboard_and_grows_with_no_new_search(enter, monkeypatch):
    """It holds a part of one table."""
    enter(FIXTURES["cb070d9-benchmark-2"])
    table = benchmark.TABLES[3]._replace(learners=("beta-thompson", "uniform"), levels=(100, 500))
    monkeypatch.setattr(benchmark, "TABLES", (table,))
    monkeypatch.setattr(benchmark_search, "_searched", lambda *given: pytest.fail("A cell was searched again."))
    export("stored", "now.md", leaderboard=True)
    now, then = (tables_in(Path(page)) for page in ("now.md", "leaderboard.md"))
    full = [row for row in rows("now.csv") if row["limit"] == "500"]
    for row, figures, earlier in zip(now, full, then[: len(now)], strict=True):
        assert (row["Learner"], row["Best known"]) == (earlier["Learner"], earlier["Best known"])
        for name in ("clean", "published"):
            ends = (float(figures[name + end]) for end in ("", "_low", "_high"))
            assert "{:,.0f} [{:,.0f}, {:,.0f}]".format(*ends) == earlier[name.capitalize()]
    assert [(row["Ceiling"], row["Rank"]) for row in now] == [("none", "1 to 2")] * 2
    outcome = resume("benchmark-2")  # It lacks the published attacks at the lower budget.
    assert (outcome["stored"], outcome["played"]) == (280, 2 * 40)
    assert resume("benchmark-2", attack="outage:arm=2")["played"] == 4 * 40


def tables_in(page):
    """The rows of a page's tables, by their headings and without markup."""
    rows = []
    for table in re.findall(r"(?:^\|.*\n)+", re.sub(r"[\\*]", "", page.read_text()), re.MULTILINE):
        header, _, *lines = ([cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines())
        rows += (dict(zip(header, line, strict=True)) for line in lines)
    return rows


def test_every_option_is_stored_and_no_column_changes_its_type_or_place():
    options = {name for group in SHAPING for name in group.declared()} - {"trials"}
    assert options <= schema.OPTION_COLUMNS.keys(), "Add the new option to _LATER_DEFAULTS."
    now = schema.SCENARIO_COLUMNS | schema.TRIAL_COLUMNS | schema.VERSION_COLUMNS
    then = duckdb.read_parquet(str(min(FIXTURES["cb070d9"].glob("stored/*.parquet"))))
    assert [each for each in now.items() if each[0] in then.columns] == list(
        zip(then.columns, map(str, then.types), strict=True)
    )
