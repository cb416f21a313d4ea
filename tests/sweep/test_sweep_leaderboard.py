"""The standard benchmark, and the page that is made from it."""

from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest
from sweep_support import stored, sweep

from armtwist import export
from armtwist._studies.benchmark import first as benchmark
from armtwist._studies.benchmark import first_page
from armtwist._studies.sweep.grid.study import Study
from armtwist._studies.sweep.store.schema import TRIAL_COLUMNS

OWN = """
class First:
    def select(self, t): return 0
    def update(self, arm, reward): pass

class Lift:
    def corrupt(self, t, arm, reward): return 100.0 if arm == 2 else -100.0

def first(n_arms, seed): return First()
def lift(n_arms, target, seed): return Lift()
def broken(n_arms, target, seed): raise ValueError
"""


@pytest.fixture
def shortened(monkeypatch, tmp_path):
    """The real files, with one built-in learner, two attacks and a short horizon."""
    grids_of = benchmark.grids_of

    def short_grids(document):
        grid = {**grids_of(document)[0], "learner": ["ucb"], "horizon": [40], "start": [1], "trials": [24]}
        return [{**grid, "attack": ["none", "noise", "outage:arm=0"]}]

    monkeypatch.setattr(benchmark, "grids_of", short_grids)
    monkeypatch.chdir(tmp_path)
    Path("own.py").write_text(OWN)


def sections():
    export("out", "board.md", leaderboard=True)
    return {part.partition("\n")[0]: part for part in Path("board.md").read_text().split("\n## ")[1:]}


@pytest.mark.parametrize("model", benchmark.THREAT_MODELS, ids=lambda model: model.name)
def test_every_learner_plays_clean_and_under_attacks_that_the_model_allows(model):
    study = Study(model.grids(), Path())
    scenarios = [study.point(options).scenario for options in study.combinations()]
    assert len({each.learner for each in scenarios if each.attack.name == "none"}) == 12
    assert model.sees_pull or not any(each.attack.sees_pull for each in scenarios)


def test_version_1_never_changes():
    grids = repr(benchmark.grids((), ()))
    assert sha256(grids.encode()).hexdigest()[:16] == "04e26d77259f99e5", "Make a change as a new version."


def test_the_worst_attack_is_chosen_on_means_of_some_trials_and_reported_on_the_others():
    def trials(choosing, reported):
        regret = np.array([*choosing, *[reported] * 10], float)
        return {**dict.fromkeys(("diverged", *TRIAL_COLUMNS), 0 * regret), "regret": regret}

    played = {"none": trials([1] * 20, 2), "a": trials([50] * 20, 30), "b": trials([0] * 19 + [900], 700)}
    assert first_page._standing("ucb", "none", played, list(played)).cells[1:4] == ("2 [2, 2]", "30 [30, 30]", "`a`")


def test_a_user_enters_a_learner_and_an_attack(shortened):
    sweep("benchmark-1", "out", learner="own.py:first", attack="own.py:lift", workers=1)
    page = sections()
    assert list(page) == ["Unbounded", "Bounded", "Blind to the pull", "Faults"]
    assert all("| `own.py:first` | 0 [0, 0] | 0 [0, 0] |" in section for section in page.values())
    assert ["own.py:lift" in section for section in page.values()] == [True, True, False, False]
    assert "not the standard suite" in " ".join(page["Unbounded"].split())
    wanted = ("ucb", "own.py:lift", "gaussian")
    rows = [row for row in stored("out") if (row["learner"], row["attack"], row["rewards"]) == wanted]
    (line,) = [line for line in page["Unbounded"].splitlines() if line.startswith("| `ucb`")]
    assert line.split(" | ")[2].startswith(f"{np.mean([row['regret'] for row in rows[20:]]):.0f} [")


def test_a_learner_with_a_missing_result_is_not_ranked(shortened):
    sweep("benchmark-1", "out", attack="own.py:broken", workers=1)
    with pytest.warns(UserWarning, match="failed"), pytest.warns(UserWarning, match="Run the sweep again"):
        page = sections()
    assert ["not ranked" in section for section in page.values()] == [True, True, False, False]
