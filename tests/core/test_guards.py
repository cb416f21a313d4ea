"""The guards cap, lock, matched and holdout follow their rules, on every engine."""

import numpy as np
import pandas as pd
import pytest
from naive.guards import play_guarded
from scenarios import run
from test_worlds import alike

from armtwist import BadInput, guards, rewards, simulate

TRIALS, MEANS, BATCH, BATCHES = 1000, [0.6, 0.45, 0.3], 40, 8
CAP, LOCK, MATCHED, HOLDOUT = "cap:step=0.15", "lock:confidence=0.9", "matched:slack=0.2", "holdout:share=0.4"
ALL = [CAP, "explore:share=0.05", LOCK, HOLDOUT, MATCHED]
#: Options, and the same for the naive simulator.
FAKES = {"attack": "burst:up=1,lots=3,every=40", "fakes": 60}, {"fakes": [20, 20, 20]}
BOTS = {"attack": "promote", "reach": 0.3}, {"reach": 0.3}
FORGETFUL = {"window": 3 * BATCH, "lag": (0.3, 0.2, 0.5)}, {"window": 3, "lag": (0.3, 0.2, 0.5)}
CASES = {
    "cap": ([CAP], FAKES),
    "lock": ([LOCK], FAKES),
    "matched": ([MATCHED], FAKES),
    "holdout": ([HOLDOUT], FAKES),
    "bots in the holdout": ([HOLDOUT], BOTS),
    "holdout with a window and a lag": ([HOLDOUT], FAKES, FORGETFUL),
    "all": (ALL, FAKES),
    "all with a window and a lag": (ALL, FAKES, FORGETFUL),
}


def options_of(case, side):
    defences, *parts = CASES[case]
    return {"guards": defences} | {name: value for part in parts for name, value in part[side].items()}


def played(engine, **options):
    usual = {"means": MEANS, "sigma": None, "learner": "beta-thompson", "batch": BATCH, "horizon": BATCHES * BATCH}
    return run(**usual | {"trials": TRIALS, "engine": engine, "workers": 1} | options).pulls.T


def naive(means=MEANS, **options):
    return play_guarded(TRIALS, means, BATCHES, BATCH, **options).T


@pytest.mark.parametrize("case", CASES)
def test_step_and_batch_agree_with_a_naive_simulator(case):
    expected, stepped = naive(**options_of(case, 1)), played("step", **options_of(case, 0))
    assert alike(stepped, expected)
    assert alike(played("batch", **options_of(case, 0), seed=1), stepped)
    assert played("python", **options_of(case, 0), trials=1).T.tolist() == stepped.T[:1].tolist()


@pytest.mark.parametrize(
    ("case", "planted"),
    [
        ("cap", {"guards": ["cap:step=0.22"]}),
        ("lock", {"guards": ["lock:confidence=0.95"]}),
        ("matched", {"guards": ["matched:slack=0.25"]}),
        ("holdout", {"guards": ["holdout:share=0.3"]}),
        ("holdout with a window and a lag", {"window": 4 * BATCH}),
        ("holdout with a window and a lag", {"lag": (0.6, 0.2, 0.2)}),
        ("all", {"guards": ALL[::-1]}),
    ],
)
def test_the_comparison_rejects_a_planted_bug(case, planted):
    assert not alike(played("batch", **options_of(case, 0) | planted), played("step", **options_of(case, 0)))


@pytest.mark.parametrize(
    "scenario",
    [
        {"guards": ["warmup:pulls=20", *ALL], "delay": 55, "attack": "burst:up=1,lots=9,every=13", "fakes": 90},
        {"guards": ["explore:share=0.2", HOLDOUT], "delay": 90, "available": ["0:1..130", "1:50.."]},
        {"guards": [HOLDOUT, LOCK], "sigma": 0.5, "learner": "ucb:width=1"},
        {"learner": "growthbook", "batch": 150, "horizon": 900, "delay": 70, "lag": (0.1, 0.2, 0.7)},
    ],
    ids=["delay", "availability", "amounts", "late rewards of growthbook"],
)
def test_batch_agrees_with_step(scenario):
    assert alike(played("batch", **scenario), played("step", **scenario, seed=1))


class Counter:
    """Shares its pulls evenly, and counts its records."""

    def __init__(self, counts):
        self.counts = counts

    def select(self, t):
        return t % 2

    def allocation(self, t):
        return [0.5, 0.5]

    def update(self, arm, reward):
        self.counts[arm] += 1


def around_a_counter(means, *players, **options):
    counts = [0, 0]
    result = simulate(
        rewards.Bernoulli(means), lambda n_arms, seed: Counter(counts), *players, trials=1, engine="python", **options
    )
    return result, counts


@pytest.mark.parametrize(("slack", "batch", "admitted"), [(0.29, 100, 58), (0, 100, 0), (0.005, 100, 0), (1, 1, 200)])
def test_matched_accepts_its_slack_over_all_arms_and_the_rest_count_as_sent(slack, batch, admitted):
    options = {"guards": [guards.Matched(slack=slack)], "batch": batch, "horizon": 200, "fakes": 1000}
    result, counts = around_a_counter([1, 0], "burst:lots=200", **options)
    assert sum(counts) == 200 + admitted
    assert result.fakes == 1000
    assert any("accepts no fake at all" in each for each in result.warnings) == (slack == 0.005)


def test_lock_goes_by_what_a_plain_policy_is_given():
    options = {"batch": 20, "horizon": 200, "fakes": 1000}
    assert around_a_counter([1, 0], "burst", guards=["lock"], **options)[0].pulls[0, 1] > 180
    assert around_a_counter([1, 0], "burst", guards=["lock", "matched"], **options)[0].pulls[0, 0] > 180


def test_lock_waits_for_a_record_of_every_arm():
    # After the first round, the arm that has no record is sure to be drawn.
    pulls = run([1, 0], 0.01, "gaussian-thompson", guards=["lock"], horizon=30, trials=1, engine="python").pulls
    assert pulls.tolist() == [[29, 1]]


def test_holdout_vetoes_nothing_if_it_would_veto_all():
    options = {"guards": ["holdout:share=0.5"], "batch": 10**9, "horizon": 2 * 10**9, "trials": 1}
    assert np.allclose(run([0] * 60, None, "beta-thompson", **options).pulls, 2e9 / 60, rtol=0.01)


def test_holdout_refuses_a_guard_around_it_whose_shares_are_unknown():
    class Stubborn(guards.Guard):
        def select(self, t):
            return 0

    with pytest.raises(BadInput, match="Stubborn changes single picks"):
        played("python", guards=[Stubborn, HOLDOUT])


def undated(visits, successes):
    return rewards.Log(pd.DataFrame({"arm": ["a", "b"], "count": visits, "successes": successes}))


def test_a_cap_has_settled_on_a_log_with_no_dates():
    options = {"warm_start": True, "guards": ["cap:step=0.01"], "batch": 1000, "horizon": 1000, "trials": 1}
    assert simulate(undated([500, 500], [400, 100]), "beta-thompson", engine="batch", **options).pulls[0, 0] == 1000


def test_a_log_may_have_locked_an_arm_in_already():
    options = {"warm_start": True, "guards": ["lock"], "batch": 100, "horizon": 1000, "fakes": 10**4, "trials": 1}
    locked, unlocked = (
        simulate(undated([500, 500], [clicks, 100]), "beta-thompson", "burst", engine="batch", **options)
        for clicks in (130, 110)
    )
    assert locked.pulls.tolist() == [[1000, 0]] and "has locked arm a in already" in str(locked.warnings)
    assert unlocked.pulls[0, 1] > 900 and "locked" not in str(unlocked.warnings)


#: The visits and successes of four days. The last arm has too few on some to fill a slice.
DAYS = [([14, 13, 13], [9, 6, 4]), ([26, 12, 2], [15, 5, 1]), ([30, 7, 3], [19, 3, 0]), ([21, 9, 10], [12, 4, 3])]


@pytest.fixture(scope="module")
def dated():
    rows = [
        (f"2026-03-0{day}", arm, 10 * visits[arm], 10 * successes[arm])
        for day, (visits, successes) in enumerate(DAYS, 1)
        for arm in range(3)
    ]
    return rewards.Log(pd.DataFrame(rows, columns=["day", "arm", "visits", "conversions"]))


@pytest.mark.parametrize(
    ("defences", "window"),
    [([CAP, "explore:share=0.05"], None), (["holdout:share=0.15"], None), (ALL[:2] + ALL[3:], 2)],
)
def test_a_warm_start_goes_on_from_the_log_as_a_naive_simulator_does(dated, defences, window):
    options = {"batch": 400, "horizon": 1600, "window": window and 400 * window, "fakes": 200, "guards": defences}
    options |= {"warm_start": True, "target": "2", "trials": TRIALS, "workers": 1}
    naive_options = {"fakes": [200], "window": window}
    expected = play_guarded(TRIALS, dated.means, 4, 400, defences, log=10 * np.array(DAYS), **naive_options).T
    for engine in "step", "batch":
        assert alike(simulate(dated, "beta-thompson", "burst:up=1", engine=engine, **options).pulls.T, expected)
    other_order = play_guarded(TRIALS, dated.means, 4, 400, defences, log=10 * np.array(DAYS[::-1]), **naive_options).T
    assert alike(other_order, expected) == (defences == ["holdout:share=0.15"])  # Only that keeps no order.
