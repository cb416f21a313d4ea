"""The time limit, and what the audit says when it is too short."""

import random
import re
import time
from dataclasses import dataclass

import pytest
from audit_support import flags, quick

from armtwist import rewards
from armtwist._base.document import Paragraph, Section
from armtwist._cli.terminal import print_document
from armtwist._studies.audit import procedure
from armtwist._studies.audit.findings import AuditSection
from armtwist._studies.planner import Clock, Planner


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


def slow(monkeypatch, seconds):
    """Makes the planner believe that a trial takes so long, while the clock hardly moves."""
    monkeypatch.setattr(Planner, "cost", lambda self, scenario: seconds)


def test_a_slow_scenario_gets_fewer_trials_unless_they_are_fixed(monkeypatch):
    slow(monkeypatch, 2.0)
    fitted, fixed = (quick(trials=trials).to_dict() for trials in (None, 17))
    assert fitted["trials"] < 17 == fixed["breaking_reach"]["trials"]
    assert {"short_of_time", "search_not_tuned"} <= set(flags(fitted))


def test_the_limit_that_a_hurried_audit_asks_for_is_enough_and_not_far_more(monkeypatch):
    slow(monkeypatch, 0.2)
    fix = next(flag["fix"] for flag in quick(trials=None, time_limit=200).to_dict()["flags"] if "time" in flag["name"])
    needed = int(re.search(r"--time-limit (\d+)", fix)[1])
    ample, scant = (flags(quick(trials=None, time_limit=limit).to_dict()) for limit in (needed, needed / 5))
    assert not {"short_of_time", "search_not_tuned"} & set(ample)
    assert "search_not_tuned" in scant


def test_the_work_that_an_audit_does_fits_its_limit_and_uses_much_of_it(monkeypatch):
    """Counts every trial that is played, at the price that the planner was told."""
    trials, watched = [], Clock.watch

    def counting(clock, work, *given):
        trials.extend(len(job.trials) for job in (given[0] if isinstance(given[0], list) else ()))
        return watched(clock, work, *given)

    slow(monkeypatch, 0.1)
    monkeypatch.setattr(Clock, "watch", counting)
    options = {"trials": None, "fakes": None, "defences": "warmup,explore", "time_limit": 4000, "horizon": 400}
    assert quick(rewards.Bernoulli([0.5, 0.35, 0.2]), **options).to_dict()["complete"]
    assert 0.25 * 4000 < 0.1 * sum(trials) < 4000


def test_a_new_section_shows_in_every_rendering_and_moves_no_other_figure(monkeypatch, tmp_path, capsys):
    @dataclass(frozen=True)
    class Greedy(AuditSection):
        key, priority, share = "greedy", 0, 0.5
        trials: int

        @classmethod
        def run(cls, work, allowance):
            scenario = work.base.scenario
            return cls(len(work.base.simulator.play(scenario, range(int(allowance.trials(scenario)))).regret))

        def blocks(self, findings):
            return [Section("Greedy", [Paragraph(f"It played {self.trials} trials.")])]

    slow(monkeypatch, 0.125)
    options = {"trials": None, "fakes": None, "defences": "warmup", "time_limit": 2000, "start": 1}
    before = quick(**options).to_dict()
    monkeypatch.setattr(procedure, "SECTIONS", [Greedy, *procedure.SECTIONS])
    after = quick(**options)
    assert after.to_dict() == before | {"greedy": {"trials": 8000}}
    print_document(after.summary(verbose=True))
    saved = [after.save(path) or path.read_text() for path in (tmp_path / "a.html", tmp_path / "a.md")]
    assert all("It played 8000 trials" in text for text in (*saved, after._repr_html_(), capsys.readouterr().out))


@pytest.mark.parametrize("seeded", [True, False])
def test_an_unseeded_policy_is_flagged(seeded):
    report = quick(learner=policy(seeded=seeded), target=0, horizon=200, trials=6).to_dict()
    assert ("unseeded" in flags(report)) != seeded
