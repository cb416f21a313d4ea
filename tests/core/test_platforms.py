"""The options that the manual gives for each platform run, and its figures for a lock are right."""

import shlex

import pytest
from docs_support import ROOT, Page, json_of

from armtwist import rewards, simulate

PAGE = Page("docs/policies.md", ROOT)


@pytest.mark.parametrize("row", PAGE.table("| Platform |"), ids=lambda row: row[0])
def test_a_platforms_options_run_from_a_dated_log(row):
    brief = ["--warm-start", "--horizon", "1000", "--trials", "1", "--workers", "1", "--engine", "python"]
    options = shlex.split(row[1].strip("`"))
    run = json_of(["run", "--log", "examples/days.csv", *options, *brief], ROOT)
    assert run["spec"]["learner"] == options[1]
    assert sum(run["trials"]["pulls"][0]) == 1000


def test_a_lock_lowers_the_figure_as_the_manual_says():
    figures = PAGE.says("with about # fakes if there is no lock, and with about # behind the lock")
    log, options = rewards.Log(ROOT / "examples/clicks.csv"), {"target": "B", "horizon": 50_000, "batch": 500}
    for figure, guards in zip(map(int, figures), (["warmup"], ["warmup", "lock"]), strict=True):
        fewer, more = (
            simulate(log, "beta-thompson", "burst:up=1", guards=guards, fakes=fakes, trials=100, workers=1, **options)
            for fakes in (round(figure / 1.4), round(figure * 1.4))
        )
        assert fewer.broken.mean() < 0.5 < more.broken.mean()
