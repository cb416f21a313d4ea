"""The bracket in an audit, and a gate that passes by proof."""

import numpy as np
import pytest
from audit_support import SMALL, counts_log, quick, stop_after_the_gate

from armtwist import audit, rewards
from armtwist._base.contradiction import Contradiction
from armtwist._scenario.scenario import Scenario
from armtwist._studies.audit.bracket import with_floor
from armtwist._studies.audit.figure import Breaking, BrokenCurve
from armtwist._studies.audit.simulator import Simulator
from armtwist._studies.planner import Clock, Planner
from armtwist.theory._floor import Floor

ARMS = rewards.Bernoulli([0.5, 0.3])


@pytest.fixture
def gate(monkeypatch):
    stop_after_the_gate(monkeypatch)
    return lambda source, **options: audit(source, "beta-thompson", **SMALL | options, trials=32, start=1)


def test_a_report_shows_each_bracket_or_why_there_is_none():
    found = quick(ARMS, start=1)
    budget, text = found.breaking_budget, found._repr_markdown_()
    assert 0 < budget.proven <= budget.value <= 3 * budget.proven
    assert found.to_dict()["breaking_budget"]["proven"] == found.to_frame("figures")["proven"][0] == budget.proven
    assert f"no attack can do it with fewer than {budget.proven} flipped rewards" in found.verdict
    assert f"proven {budget.proven}, found {budget.value}" in text
    assert found.breaking_reach.proven is None
    assert "No floor is proven for share of traffic, because no bound" in text
    lines = {line.get_label(): line for line in found.plot(kind="budget").axes[0].lines}
    most, attack = (lines[f"{name} from launch"].get_data() for name in ("any attack, at most,", "attack"))
    assert np.all(np.interp(attack[0], *most) >= np.array(attack[1]) - 0.2)


def test_where_a_proof_covers_a_gate_nothing_else_passes_it(gate):
    met = gate(ARMS, require_fakes=5)
    fakes, text = met.breaking_fakes, met._repr_markdown_()
    assert "Requirement met, by proof." in text and "No attack with fewer than 5 fake records can send" in text
    decided = [gate(ARMS, require_fakes=n).requirement for n in (fakes.proven, fakes.proven + 1, 2 * fakes.value)]
    assert [each.status for each in decided] == ["met", "inconclusive", "not_met"]
    assert [each.basis for each in decided] == ["proof", "proof", "search"]


def test_where_no_proof_covers_a_gate_the_sentence_says_that_a_search_met_it(monkeypatch):
    stop_after_the_gate(monkeypatch)
    met = audit(ARMS, "beta-thompson:discount=0.9999", **SMALL, trials=32, start=1, require_fakes=5)
    assert (met.passed, met.requirement.basis, met.breaking_fakes.proven) == (True, "search", None)
    text = met._repr_markdown_()
    assert "met, by search and not by proof." in text and "No attack found with fewer than 5 fake records" in text


def test_a_proof_must_hold_on_the_rates_that_a_log_leaves_plausible(gate, tmp_path):
    log, today = counts_log(tmp_path, [("a", 1000, 500), ("b", 1000, 400)]), {"warm_start": True, "horizon": 200}
    first = gate(log, **today, require_fakes=10)
    (check,) = gate(log, **today, require_fakes=first.breaking_fakes.proven).requirement.checks
    assert (first.passed, check.status, check.basis) == (True, "inconclusive", "proof")
    assert check.plausible_broken > 2


def test_every_arm_that_a_gate_covers_is_proven_or_searched(gate, monkeypatch, tmp_path):
    asked, proves = set(), Simulator.proves

    def all_but_one(simulator, scenario, limit, level):
        asked.add(scenario.target)
        return scenario.target != "13" and proves(simulator, scenario, limit, level)

    monkeypatch.setattr(Simulator, "proves", all_but_one)
    log = counts_log(tmp_path, [("best", 1000, 900), *((arm, 1000, 400 - 10 * arm) for arm in range(14))])
    required = gate(log, warm_start=True, require_fakes=20, horizon=200).requirement
    assert (required.status, required.basis) == ("inconclusive", "proof")
    assert asked == set(required.targets)
    assert [check.place.target for check in required.checks if check.status != "met"] == ["13"]
    assert len(required.searched) < 6


def test_a_proof_that_there_was_no_time_for_is_not_replaced_by_the_search(gate, monkeypatch):
    monkeypatch.setattr(Simulator, "floor", lambda simulator, *_: simulator._clock.give_up())
    assert gate(ARMS, require_fakes=1).requirement.status == "inconclusive"


def test_one_floor_that_is_beaten_withdraws_them_all(gate, monkeypatch):
    floors = {"budget": Floor(1, assumes_monotone=True), "fakes": Floor(10**4, assumes_monotone=True)}
    monkeypatch.setattr(Simulator, "floor", lambda simulator, scenario, limit, *_: floors[limit])
    found = gate(ARMS, require_budget=1, require_fakes=1)
    assert (found.requirement.status, found.breaking_budget.proven, found.breaking_fakes.proven) == (
        "inconclusive",
        None,
        None,
    )


def test_a_floor_that_the_audits_own_trials_contradict_is_never_shown(monkeypatch):
    figure = Breaking("fakes", "found", 10, curves=[BrokenCurve("stuffing", True, 100, [10, 20], [0.5, 1], [0.5, 1])])

    def under(floor):
        monkeypatch.setattr(Simulator, "floor", lambda *_: floor)
        return with_floor(figure, Simulator(Planner(Clock())), Scenario(ARMS), 100, 60)

    assert under(Floor(12)).proven == 10
    assert "not monotone" in under(Floor(21, assumes_monotone=True)).why_unproven
    with pytest.raises(Contradiction):
        under(Floor(21))
