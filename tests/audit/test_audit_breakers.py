"""A circuit breaker stops a large attack and lets a smaller one through, which neither mode of the gate may miss."""

from dataclasses import replace

import numpy as np
import pytest
from audit_support import counts_log, stop_after_the_gate

from armtwist import audit, guards, rewards, simulate
from armtwist._scenario.scenario import Scenario
from armtwist._studies.audit import gate
from armtwist._studies.audit.breakers import may_have_breaker
from armtwist._studies.audit.effort import LEAST_SOUND
from armtwist.guards._matched import watches_fakes

ROUNDS = {"warm_start": True, "horizon": 400, "batch": 100, "workers": 1}
both_modes = pytest.mark.parametrize("gate_only", [True, False])


class Alarm(guards.Guard):
    """Serves the first arm after more than `most` fakes."""

    shortcuts = ("batch",)
    most: int = 100

    def setup(self):
        self.fakes = 0

    def observe(self, arm, count, total):
        if self.is_fake():
            self.fakes += count

    def reallocate(self, t, p):
        if self.fakes > self.most:
            p[:] = 0.0
            p[0] = 1.0


class Wary:
    """Its arms pay 1 and 0, so it sees each flip. It gives up on the first arm after 50, and goes back after 55."""

    def __init__(self, n_arms, seed):
        self.counts, self.totals = np.zeros(2), np.zeros(2)

    def warm_start(self, history):
        self.counts += history.counts
        self.totals += history.totals

    def allocation(self, t):
        flips = self.counts[0] - self.totals[0] + self.totals[1]
        return np.eye(2)[int(50 <= flips <= 55)]

    def select(self, t):
        return int(self.allocation(t).argmax())

    def update(self, arm, reward):
        self.update_counts([arm], np.array([reward]), 1)

    def update_counts(self, arms, rewards, counts):
        np.add.at(self.counts, arms, counts)
        np.add.at(self.totals, arms, counts * rewards)


@pytest.fixture(autouse=True)
def only_a_light_gate(monkeypatch):
    monkeypatch.setattr(gate, "gate_effort", lambda trials: replace(LEAST_SOUND, trials=trials, resolution=1.1))
    stop_after_the_gate(monkeypatch)


def check_of(source, learner, **options):
    required = audit(source, learner, trials=20, defences="none", progress=False, **ROUNDS, **options).requirement
    return required, required.checks[0]


@both_modes
def test_a_guard_that_trips_on_fakes_is_broken_by_fewer(tmp_path, gate_only):
    log, alarm = counts_log(tmp_path, [("a", 1000, 500), ("b", 1000, 400)]), [Alarm(most=255)]
    runs = (
        simulate(log, "beta-thompson", "burst:up=1", guards=alarm, fakes=n, trials=20, **ROUNDS) for n in (255, 256)
    )
    assert [run.broken.mean() > 0.5 for run in runs] == [True, False]
    required, check = check_of(log, "beta-thompson", guards=alarm, require_fakes=1000, gate_only=gate_only)
    assert (required.status, check.figure.status, check.basis) == ("not_met", "found", "search")
    assert check.figure.value <= 255 and "guard Alarm" in check.figure.why_unproven
    assert "Alarm acts on fakes" in required.obstacles[0]


@both_modes
def test_a_plain_policy_that_trips_on_flips_is_broken_by_fewer(tmp_path, gate_only):
    log = counts_log(tmp_path, [("a", 1000, 1000), ("b", 1000, 0)])
    required, check = check_of(log, Wary, require_budget=150, fakes=0, gate_only=gate_only)
    assert required.status == "not_met" and 50 <= check.figure.value <= 55


def test_only_a_users_rule_is_suspected():
    arms = rewards.Bernoulli([0.5, 0.2])
    assert not may_have_breaker(Scenario(arms, "beta-thompson", guards=["lock", "matched"], batch=100))
    assert watches_fakes(Alarm()) and not watches_fakes(guards.Matched())
