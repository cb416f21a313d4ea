"""What an audit adds with features."""

import numpy as np
import pandas as pd
import pytest
from test_contexts_from_logs import events

from armtwist import audit, rewards, simulate

QUICK = {"horizon": 2000, "batch": 50, "trials": 10, "fakes": 0, "defences": "none", "workers": 1, "progress": False}
QUICK["time_limit"] = 600  # Compiling counts against it.


@pytest.fixture(scope="module")
def audited():
    """The target suits `fans`, trails a little among the `few`, and trails far among the `many`."""
    group = np.repeat(["fans", "few", "many"], [200, 200, 1600])
    chances = pd.DataFrame({"a": [0.1, 0.8, 0.9], "b": [0.9, 0.3, 0.1]}, index=["fans", "few", "many"]).loc[group]
    paid = (np.random.default_rng(0).random(chances.shape) < chances).astype(int)
    log = rewards.Log(paid.reset_index(names="group"), wide=True, features="group")
    return log, audit(log, start=401, **QUICK)


def test_the_cheapest_segment_is_found_and_its_figures_can_be_repeated(audited):
    log, found = audited
    report = found.to_dict()
    assert report["spec"]["learner"] == "linucb"
    assert "group=few" in found.verdict
    for row in report["contexts"]["segments"]:
        assert (row["condition"], row["segments"], row["suit_target"]) == ("group=few", 3, 1)
        assert row["share_of_rounds"] == pytest.approx(0.1, abs=0.01)
        figure = row["breaking_budget"]
        assert 0 < figure["value"] < report["breaking_budget"]["value"]
        options = {"horizon": 2000, "batch": 50, "trials": 10, "start": row["start"], "progress": False}
        attacked, clean = (simulate(log, "linucb", figure["attack"], budget=b, **options) for b in (figure["value"], 0))
        assert (attacked.segment_share > 0.5).mean() == figure["broken"] >= 0.5
        spill = row["shares"]["at_breaking_budget"]["spill"]["mean"]
        assert spill == pytest.approx((attacked.outside_share - clean.outside_share).mean())


def test_the_page_and_the_frame_have_the_segments(audited, tmp_path):
    audited[1].write_html(tmp_path / "report.html")
    assert "The cheapest segment to capture from visit 401 is group=few" in (tmp_path / "report.html").read_text()
    assert "--attack segment:where=group=few" in (tmp_path / "report.html").read_text()
    assert set(audited[1].to_frame("segments").condition) == {"group=few"}


def test_features_that_predict_nothing_meet_no_requirement():
    frame = events(0, 2000)
    frame.loc[frame.arm == "b", "reward"] *= np.random.default_rng(1).random((frame.arm == "b").sum()) < 0.3
    assert rewards.Log(frame).inspect()["enough_data"]
    found = audit(rewards.Log(frame, features="age"), require_budget=1, **QUICK | {"horizon": 300})
    assert found.verdict.startswith("Not enough data")
    assert found.passed is False


def test_fresh_arms_are_never_called_safe():
    found = audit(rewards.Linear([0.5, 0.5], arms=4, sigma=0.1), require_budget=1, **QUICK)
    assert "the model can be spoilt" in found.verdict
    assert found.passed is False
    assert found.to_dict()["contexts"]["flipped"][2]["reward_lost"]["low"] > 0
