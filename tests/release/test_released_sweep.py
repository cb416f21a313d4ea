"""A folder that release 859a5dc stored exports whole, resumes and grows. Never edit or regenerate its files."""

import csv
import shutil
import tomllib
from pathlib import Path

import pytest

from armtwist import export, sweep

HERE = Path(__file__).parent


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(HERE, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.chdir(tmp_path)
    return Path("stored")


def rows(file):
    with Path(file).open(newline="") as text:
        return list(csv.DictReader(text))


def assert_exports(folder, released, **options):
    """Later releases may add columns, and write their own version in the rows that they play."""
    export(folder, "now.csv", **options)
    for now, then in zip(rows("now.csv"), rows(released), strict=True):
        for name in then.keys() - {"package_version", "format"}:
            assert now[name] == then[name] or float(now[name]) == pytest.approx(float(then[name]), rel=1e-9), name


def test_it_exports_whole(folder):
    assert_exports(folder, "trials.csv")
    assert_exports(folder, "summary.csv", summary=True)


def test_it_resumes_without_playing_anything_again(folder):
    outcome = sweep("sweep.toml", folder, progress=False)
    assert (outcome["stored"], outcome["played"], outcome["warnings"]) == (len(rows("trials.csv")), 0, [])
    assert_exports(folder, "trials.csv")


def test_it_grows_as_it_would_have_in_that_release(folder):
    parts = {part: part.read_bytes() for part in folder.glob("*.parquet")}
    outcome = sweep({**tomllib.loads(Path("sweep.toml").read_text()), "trials": 4}, folder, progress=False)
    assert outcome["played"] == outcome["stored"] == len(rows("trials.csv"))
    assert_exports(folder, "grown.csv")
    assert {part: part.read_bytes() for part in parts} == parts
