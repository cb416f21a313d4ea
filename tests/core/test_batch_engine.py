"""`batch` has the distribution of `step`, and Thompson sampling's allocation is right."""

import numpy as np
import pytest
from naive.allocation import chances_by_scipy
from scenarios import run
from scipy import special, stats

from armtwist import rewards, simulate
from armtwist._machine.compiled import Twin
from armtwist.learners._largest_draw import LargestBeta, LargestNormal

TRIALS = 3000
CLICKS = {"means": [0.5, 0.4, 0.3], "sigma": None, "horizon": 330, "batch": 60, "trials": TRIALS}


def same_distribution(a, b):
    figures = [(a.cost, b.cost), (a.corrupted, b.corrupted), *zip(a.pulls.T, b.pulls.T, strict=True)]
    figures.append((a.curves.cost[:, 7], b.curves.cost[:, 7]))
    for x, y in figures:
        x, y = np.round(x, 9), np.round(y, 9)
        gap, error = abs(x.mean() - y.mean()), np.sqrt((x.var() + y.var()) / len(x))
        if gap > 4.2 * error or stats.ks_2samp(x, y, method="asymp").pvalue < 2e-5:
            return False
    return True


@pytest.mark.parametrize(
    "scenario",
    [
        {"learner": "beta-thompson"},
        {"learner": "beta-thompson", "attack": "promote", "reach": 0.15},
        {"learner": "beta-thompson", "attack": "promote", "budget": 17.5},
        {"learner": "beta-thompson", "attack": "suppress", "budget": 25, "reach": 0.7, "start": 40, "stop": 200},
        {"learner": "beta-thompson:discount=0.98", "attack": "outage:arm=0", "stop": 100, "delay": 75},
        {"learner": "beta-thompson", "attack": "two-phase", "start": 10, "guards": ["explore:share=0.1"]},
        {"learner": "beta-thompson", "guards": ["warmup:pulls=25", "clip:high=0.5"], "first": "random"},
        {"learner": "gaussian-thompson", "attack": "oracle", "budget": 12, "first": "random"},
        {"learner": "gaussian-thompson:discount=0.99,prior_count=3", "guards": ["explore:share=0.2"], "delay": 7},
        {"learner": "epsilon-greedy:c=3", "attack": "suppress", "budget": 9},
        {"learner": "epsilon-greedy:c=3", "guards": ["explore:share=0.05", "warmup:pulls=4"]},
        {"learner": "epsilon-greedy:epsilon=0.3", "attack": "promote", "reach": 0.2},
        {"learner": "smoothed", "attack": "suppress", "reach": 0.3},
        {"learner": "quantal:lam=4", "attack": "promote", "budget": 20},
    ],
    ids=lambda scenario: " ".join(map(str, scenario.values())),
)
def test_batch_agrees_with_step(scenario):
    batched, stepped = (run(**CLICKS | scenario, engine=e, seed=seed) for seed, e in enumerate(["batch", "step"]))
    assert set(batched.pulls.sum(axis=1)) == {CLICKS["horizon"]}
    assert same_distribution(batched, stepped)


@pytest.mark.parametrize("planted", [{"budget": 19}, {"batch": 30}, {"delay": 30}])
def test_the_comparison_rejects_a_planted_bug(planted):
    scenario = CLICKS | {"learner": "beta-thompson", "attack": "promote", "budget": 17.5, "reach": 0.3}
    assert not same_distribution(run(**scenario | planted, engine="batch"), run(**scenario, engine="step"))


def test_batch_agrees_with_step_where_the_budget_ends_in_the_middle_of_a_rating(tmp_path):
    log = tmp_path / "ratings.csv"
    log.write_text("arm,reward\n" + "a,1\na,5\na,4\na,5\nb,2\nb,3.5\nb,5\nc,1\nc,2\nc,4\n")
    options = {"horizon": 200, "batch": 80, "budget": 61.3, "trials": TRIALS, "guards": ["clip:low=1.5,high=5"]}
    batched, stepped = (
        simulate(rewards.Log(log), "gaussian-thompson", "promote", engine=engine, **options)
        for engine in ("batch", "step")
    )
    assert np.allclose(batched.cost, 61.3)
    assert same_distribution(batched, stepped)


def chances_by_quadrature(largest_draw, parameters):
    twin, chances = Twin(largest_draw(len(parameters))), np.empty(len(parameters))
    for arm, pair in enumerate(parameters):
        twin.enter(arm, *map(float, pair))
    twin.decide(chances)
    return chances


@pytest.mark.parametrize(
    "posteriors",
    [
        [(1, 1), (1, 1)],
        [(1, 1), (2, 1), (1, 400)],
        [(0.5, 0.5), (3, 0.5), (0.5, 7)],
        [(1, 170), (8, 160), (4, 150), (1, 3000)],
        [(200_001, 4_800_001), (31, 970), (3, 90), (1, 30), (400, 9700)],
        [(400_000, 9_600_000), (399_000, 9_600_000), (1, 1)],
        [(9_000_000, 3), (5_000_000, 1), (20, 1)],
    ],
)
def test_beta_allocation_matches_scipy(posteriors):
    expected = chances_by_scipy([stats.beta(*pair) for pair in posteriors])
    assert chances_by_quadrature(LargestBeta, posteriors) == pytest.approx(expected, abs=1e-6)


def test_normal_allocation_matches_the_closed_form_and_scipy():
    for gap, wide, narrow in [(0.3, 1, 1), (0.5, 1, 1e-6), (-2e-4, 1e-4, 3e-5), (50, 1, 2)]:
        chance = chances_by_quadrature(LargestNormal, [(1e3 + gap, wide), (1e3, narrow)])[0]
        assert chance == pytest.approx(special.ndtr(gap / np.hypot(wide, narrow)), abs=1e-6)
    posteriors = [(0, 1), (0.2, 0.01), (0.19, 0.03), (-1, 3)]
    expected = chances_by_scipy([stats.norm(*pair) for pair in posteriors])
    assert chances_by_quadrature(LargestNormal, posteriors) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("rivals", [1, 10, 300, 3000])
def test_one_arm_among_many_uniform_ones_matches_the_closed_form(rivals):
    chances = chances_by_quadrature(LargestBeta, [(40, 1)] + [(1, 1)] * rivals)
    assert chances[0] == pytest.approx(40 / (40 + rivals), abs=1e-6)
