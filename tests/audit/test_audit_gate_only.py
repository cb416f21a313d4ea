"""`--gate-only` decides as the whole gate does, on less work."""

import random
import re
from math import ceil

import pytest
from audit_support import SMALL, counts_log, leave_out, stop_after_the_gate

from armtwist import BadInput, audit, rewards
from armtwist._base import progress
from armtwist._studies.audit import gate, procedure
from armtwist._studies.audit.effort import EFFORTS
from armtwist._studies.audit.simulator import Simulator

ARMS = rewards.Bernoulli([0.5, 0.2])
GATE = SMALL | {"start": 1, "trials": 40, "defences": "none"}
#: No proof covers it.
UNPROVEN = "beta-thompson:discount=0.999999999"


@pytest.fixture
def calls(monkeypatch):
    """The searches and the proofs on plausible rates that are run."""
    made = []
    for name in ("strongest", "proves"):

        def noted(*given, name=name, work=getattr(Simulator, name), **named):  # noqa: B008
            made.append(name)
            return work(*given, **named)

        monkeypatch.setattr(Simulator, name, noted)
    return made


def whole(source=ARMS, learner=None, **options):
    with pytest.MonkeyPatch.context() as patch:
        stop_after_the_gate(patch)
        return audit(source, learner, **GATE | options)


def alone(source=ARMS, learner=None, **options):
    return audit(source, learner, gate_only=True, **GATE | options)


def test_it_decides_as_the_whole_gate_does_around_a_proven_bracket():
    figure = whole(require_fakes=1).breaking_fakes
    levels = [figure.proven // 2, figure.proven, figure.proven + 1, figure.value + 1, 3 * figure.value]
    required = [alone(require_fakes=level).requirement for level in levels]
    assert [each.status for each in required] == [gate.status_against_level(figure, level) for level in levels]
    assert [each.status for each in required] == ["met", "met", "inconclusive", "not_met", "not_met"]
    assert [each.basis for each in required] == ["proof"] * 3 + ["search"] * 2


def test_without_a_proof_it_decides_a_close_call_by_the_whole_gates_own_search():
    figure = whole(learner=UNPROVEN, require_fakes=1).breaking_fakes
    for level, status in {int(figure.low * 0.4): "met", ceil(figure.low * 0.7): "inconclusive"}.items():
        required = alone(learner=UNPROVEN, require_fakes=level).requirement
        assert (required.status, required.basis) == (status, "search")
        assert required == whole(learner=UNPROVEN, require_fakes=level).requirement
    (check,) = alone(learner=UNPROVEN, require_fakes=2 * figure.value).requirement.checks
    assert (check.status, check.figure.tuned) == ("not_met", True)
    assert check.figure.value < 1.3 * figure.value


def test_a_level_far_under_every_attack_is_passed_with_no_figure_and_fewer_searches(calls):
    figure = whole(learner=UNPROVEN, require_fakes=5).breaking_fakes
    in_whole = len(calls)
    (check,) = alone(learner=UNPROVEN, require_fakes=5).requirement.checks
    assert (check.status, check.figure.status, check.figure.searched_up_to) == ("met", "not_found", 15)
    assert check.figure.tuned and figure.low > 15 and len(calls) - in_whole < in_whole


def test_a_pass_by_proof_searches_nothing_and_says_what_was_not_run(calls):
    findings = alone(rewards.Bernoulli([0.5, 0.3, 0.2]), require_fakes=2, require_budget=1, start=None)
    report = findings.to_dict()
    assert (findings.requirement.status, len(findings.requirement.checks), calls) == ("met", 8, [])
    assert set(findings.to_frame()["status"]) == {"not_run"}
    assert (report["complete"], report["time_limit_needed"], report["remedy"]) == (True, None, None)
    with pytest.raises(BadInput, match="made with --gate-only"):
        alone(rewards.Bernoulli([0.5, 0.3, 0.2]), start=None, baseline=report)


def test_a_failure_is_found_on_an_arm_that_is_not_the_first(tmp_path):
    """The rare arm is furthest behind, but has the least to make up in the log."""
    log = counts_log(tmp_path, [("best", 4000, 2400), ("near", 4000, 1600), ("rare", 60, 9)])
    findings = alone(log, warm_start=True, horizon=400, batch=40, require_fakes=800, target="near", every_target=True)
    assert (findings.requirement.status, findings.to_dict()["target"]) == ("not_met", "rare")
    assert findings.breaking_fakes.value < 800


def test_it_must_hold_on_the_rates_that_a_thin_log_leaves_plausible(tmp_path):
    log = counts_log(tmp_path, [("a", 50, 28), ("b", 50, 12)])
    level = int(whole(log, require_fakes=1).breaking_fakes.proven * 0.9)
    (check,) = alone(log, require_fakes=level).requirement.checks
    assert (check.status, check.basis, check.plausible_broken > 2) == ("inconclusive", "proof", True)


def test_what_never_passes_the_whole_gate_does_not_pass(tmp_path):
    thin = alone(counts_log(tmp_path, [("a", 10, 5), ("b", 10, 3)]), require_fakes=1)
    idle = alone(learner="gaussian-thompson:scale=30", require_fakes=1)
    assert [each.requirement.status for each in (thin, idle)] == ["inconclusive"] * 2
    assert "Too little data" in thin.requirement.obstacles[0] and "hardly learns" in idle.requirement.obstacles[0]
    assert alone(share=0.01, require_fakes=0).requirement.status == "not_met"


def test_it_compares_with_a_baseline(monkeypatch):
    leave_out(monkeypatch, "faults")
    before = audit(ARMS, guards=["warmup:pulls=200"], fakes=0, time_limit=900, **GATE)
    same, weaker = (alone(guards=guards, fakes=0, baseline=before) for guards in (["warmup:pulls=200"], []))
    assert (same.requirement.status, weaker.requirement.status) == ("met", "not_met")


def test_an_attack_of_ones_own_is_played_and_costs_no_second_proof(tmp_path, calls):
    log = counts_log(tmp_path, [("a", 1000, 500), ("b", 1000, 200)])
    required = alone(log, require_budget=1, attack="promote").requirement
    assert (required.status, [check.place.own_attack for check in required.checks]) == ("met", [None, "promote"])
    assert 18 <= calls.count("proves") <= 20

    class Broken:
        def __init__(self, n_arms, target, seed):
            pass

        def corrupt(self, t, arm, reward):
            return float("nan")

    with pytest.raises(BadInput, match="round 1"):
        alone(log, require_budget=1, attack=Broken)


@pytest.mark.parametrize("decide", [alone, whole])
def test_a_gate_that_runs_out_of_time_claims_no_proof(decide):
    findings = decide(learner=UNPROVEN, require_fakes=1, time_limit=1e-9)
    assert (findings.requirement.status, findings.requirement.basis) == ("inconclusive", "search")
    assert not findings.to_dict()["complete"]


class Greedy:
    def __init__(self, n_arms, seed):
        self.random, self.totals, self.counts = random.Random(seed), [1.0] * n_arms, [2] * n_arms

    def select(self, t):
        if self.random.random() < 0.1:
            return self.random.randrange(2)
        return int(self.totals[1] / self.counts[1] > self.totals[0] / self.counts[0])

    def update(self, arm, reward):
        self.totals[arm] += reward
        self.counts[arm] += 1


@pytest.mark.parametrize("decide", [alone, whole])
def test_a_slow_policy_is_told_so_first_and_failed_with_no_search(decide, calls, monkeypatch, capsys):
    monkeypatch.setattr(procedure, "_LONG_IN_PYTHON", 400)
    monkeypatch.setattr(procedure, "_SECONDS_WORTH_A_NOTE", 0)
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(procedure._Procedure, "_prepare", lambda *_: (EFFORTS[-1], None))
    monkeypatch.setattr(procedure._Procedure, "_measure", lambda self, *_: self.clock.end_in(0))
    findings = decide(learner=Greedy, horizon=400, require_fakes=2000, trials=None, progress=True)
    note, *lines = capsys.readouterr().err.splitlines()
    assert (findings.requirement.status, calls) == ("not_met", [])
    assert re.search(r"about \d+ minutes? .* allocation\(t\)", note)
    done = [int(found[1]) for line in lines if (found := re.match(r"Measuring the attack: (\d+)%", line))]
    assert done == sorted(done) and done[-1] > done[0]
