"""The time limit, and what the audit says when it is too short."""

import random
import time

import pytest
from audit_support import flags, quick

from armtwist._studies.audit.timekeeper import Timekeeper


def policy(pause=0.0, seeded=True):
    class Coin:
        def __init__(self, n_arms, seed):
            self.random = random.Random(seed if seeded else None)

        def select(self, t):
            if pause:
                time.sleep(pause)
            return int(self.random.random() < 0.2)

        def update(self, arm, reward):
            pass

    return Coin


def test_what_does_not_fit_is_listed_as_not_run_and_never_passes(tmp_path):
    findings = quick(time_limit=1e-9, require_budget=1, defences="all", trials=None)
    report = findings.to_dict()
    assert findings.breaking_budget.status == report["requirement"]["status"] == "inconclusive"
    assert {row["status"] for row in report["faults"] + report["defences"]} == {"not_run"}
    assert (findings.passed, report["complete"], "short_of_time" in flags(report)) == (False, False, True)
    assert findings.verdict.startswith("No verdict")
    assert "--time-limit 200" in findings.advice
    findings.write_html(tmp_path / "report.html")


def test_a_policy_that_hangs_gets_advice_and_no_pass():
    findings = quick(learner=policy(pause=10**6), time_limit=2, require_budget=0)
    assert (findings.passed, findings.to_dict()["trials"]) == (False, 0)
    assert "select()" in findings.advice


def test_a_slow_policy_is_told_what_limit_would_do():
    """A trial of 1e5 rounds takes 100 seconds, and a figure needs hundreds of trials."""
    report = quick(learner=policy(pause=1e-3), horizon=10**5, time_limit=12, trials=None).to_dict()
    assert report["time_limit_needed"] > 100 * 300
    assert f"--time-limit {report['time_limit_needed']}" in report["advice"]


def test_a_slow_scenario_gets_fewer_trials_unless_they_are_fixed(monkeypatch):
    monkeypatch.setattr(Timekeeper, "cost", lambda self, scenario: 2.0)
    fitted, fixed = (quick(trials=trials).to_dict() for trials in (None, 17))
    assert (fitted["trials"], fixed["breaking_reach"]["trials"]) == (10, 17)
    assert {"short_of_time", "search_not_tuned"} <= set(flags(fitted))


@pytest.mark.parametrize("seeded", [True, False])
def test_an_unseeded_policy_is_flagged(seeded):
    report = quick(learner=policy(seeded=seeded), target=0, horizon=200, trials=6).to_dict()
    assert ("unseeded" in flags(report)) != seeded
