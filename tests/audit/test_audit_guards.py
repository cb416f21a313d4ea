"""The search and the gate behind the guards cap, lock, matched and holdout, against attacks that are made by hand."""

import pytest
from audit_support import quick, stop_after_the_gate

from armtwist import guards, rewards, simulate
from armtwist.guards._matched import has_own_filter

ARMS, ROUNDS = rewards.Bernoulli([0.6, 0.4]), {"horizon": 2000, "batch": 100}


def gate(defences, **options):
    with pytest.MonkeyPatch.context() as patch:
        stop_after_the_gate(patch)
        return quick(ARMS, "beta-thompson", guards=defences, **ROUNDS | {"fakes": None, "start": 1} | options).to_dict()


def broken(defences, attack, **limits):
    return simulate(
        ARMS, "beta-thompson", attack, guards=defences, **ROUNDS, **limits, trials=100, workers=1
    ).broken.mean()


def test_the_search_fills_each_batch_behind_matched():
    defences = ["matched:slack=0.3"]
    assert broken(defences, "burst:up=1", fakes=10_000) < 0.1
    assert broken(defences, "burst:up=1,per_batch=30", fakes=600) > 0.7
    report = gate(defences, require_fakes=600)
    assert report["requirement"]["status"] == "not_met"
    assert "per_batch=30" in report["breaking_fakes"]["attack"]


@pytest.mark.parametrize(
    ("guard", "basis"),
    [("matched:slack=0", "proof"), ("matched:slack=0.05", "search"), ("holdout:share=0.2", "search")],
)
def test_a_gate_on_fakes_can_be_met_behind_a_guard_that_ships(guard, basis):
    required = gate([guard], require_fakes=1000)["requirement"]
    assert (required["status"], required["basis"]) == ("met", basis)


def test_a_subclass_of_matched_is_a_filter_that_the_search_does_not_know():
    class Strict(guards.Matched):
        def admit(self, t, arm, count):
            return 0

    assert has_own_filter(Strict()) and not has_own_filter(guards.Matched())


def test_a_lock_has_to_be_won_only_once():
    assert broken([], "burst:up=1", fakes=100) < 0.1 < 0.7 < broken(["lock"], "burst:up=1", fakes=100)
    figure = gate(["lock"], require_fakes=100)["breaking_fakes"]
    assert figure["value"] < 100
    assert "win only once" in figure["attack_in_words"]
