"""Each mistake gets one message, which names the cause and the fix."""

import dataclasses
from math import inf, nan

import numpy as np
import pytest
from scenarios import run

from armtwist import BadInput, learners, rewards, simulate


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"means": [1]}, "between 2 and 100,000 arms, not 1"),
        ({"means": [0] * 100_001}, "not 100,001"),
        ({"means": [1, nan]}, "means must be a finite number, not nan"),
        ({"means": [1, inf]}, "finite"),
        ({"means": "1;0"}, "means must be a valid number, not '1;0'"),
        ({"means": [1.5, 0], "sigma": None}, "less than or equal to 1, not 1.5"),
        ({"means": [1e305, 0]}, "floating-point range"),
        ({"sigma": -1}, "sigma must be greater than 0"),
        ({"delta": 0}, "delta must be greater than 0"),
        ({"delta": 1}, "delta must be less than 1"),
        ({"learner": "ucd"}, "Did you mean 'ucb'"),
        ({"learner": "ucb:widht=2"}, "Did you mean 'width'"),
        ({"learner": "ucb:width"}, "name:key=value"),
        ({"learner": "ucb:width=-1"}, "width of ucb must be greater than or equal to 0"),
        ({"learner": "epsilon-greedy:c=1,epsilon=0.1"}, "drop one"),
        ({"learner": "missing.py:make"}, "no file missing.py"),
        ({"learner": "mine.py"}, "mine.py:make"),
        ({"learner": "beta-thompson"}, "--guard clip"),
        ({"learner": "beta-thompson", "bounds": (0, 1)}, "--guard clip"),
        ({"learner": "exp3", "sigma": None, "guards": ["explore"]}, "would falsify"),
        ({"learner": "smoothed:rho=0.6", "sigma": None}, "at most 1 / K"),
        ({"learner": "trimmed-ucb", "horizon": 5e8}, "at most 100,000,000"),
        (
            {
                "learner": "tsallis-inf",
                "means": [0.5] * 1000,
                "sigma": None,
                "batch": 3e6,
                "horizon": 1e7,
                "engine": "step",
            },
            "GB",
        ),
        ({"attack": "zuo_ucb"}, "Did you mean 'zuo-ucb'"),
        ({"attack": "suppress"}, "lower bound.*--bounds"),
        ({"attack": "promote", "bounds": (0, inf)}, "upper bound"),
        ({"attack": "outage:arm=7"}, "Unknown arm '7'"),
        ({"attack": learners.UCB()}, "is no attack"),
        ({"guards": ["explore:share=0.6"]}, "share=0.5 or less"),
        ({"guards": ["clip:low=1,high=0"]}, "low under high"),
        ({"target": 2}, "Unknown target '2'"),
        ({"horizon": 10.5}, "whole number"),
        ({"horizon": "1e999999999"}, "less than or equal to 1e18"),
        ({"horizon": "nan"}, "whole number"),
        ({"horizon": 1}, "at least the number of arms"),
        ({"horizon": 10**18 + 1}, "less than or equal to 1e18"),
        ({"trials": 0}, "trials must be greater than or equal to 1"),
        ({"trials": 10**10}, "GB.*at most"),
        ({"learner": "builtins:int"}, "Wrap it"),
        ({"checkpoints": 5}, "checkpoints must"),
        ({"means": [0] * 6, "guards": ["explore:share=0.5"]}, "share=0.1 or less"),
        ({"seed": -1}, "seed must"),
        ({"workers": 0}, "workers must"),
        ({"reach": 1.5}, "reach must"),
        ({"budget": -1}, "budget must"),
        ({"bounds": (1, 0)}, "LO under HI"),
        ({"bounds": (nan, 1)}, "LO under HI"),
        ({"start": 9, "stop": 5}, "must not come after stop"),
        ({"first": "last"}, "'target' or 'random'"),
        ({"engine": "lep"}, "Did you mean 'leap'"),
        ({"engine": "leap", "sigma": None}, "needs Gaussian"),
        ({"engine": "leap", "batch": 2}, "no guard, batch, delay"),
        ({"engine": "leap", "detect": True}, "detector"),
        ({"engine": "leap", "learner": "gaussian-thompson"}, "gaussian-thompson does not declare"),
        ({"engine": "batch", "attack": "jun-ucb"}, "jun-ucb does not declare"),
        ({"engine": "batch", "learner": "beta-thompson", "sigma": None, "trace": True}, "trace"),
        ({"engine": "step", "learner": lambda n_arms, seed: None}, "plain Python"),
        ({"engine": "step", "horizon": 1e12}, "horizon of at most 5e10"),
        ({"trace": True, "horizon": 1e8}, "at most 10,000,000 rounds"),
        ({"means": [0, 0], "horizon": 1e18}, r"A horizon of \de\d+ is feasible"),
        ({"learner": "epsilon-greedy:epsilon=0.1", "horizon": 1e18}, r"A horizon of \de1[01] is feasible"),
        (
            {
                "means": [1e6 + 1e-2, 1e6],
                "sigma": 1e-4,
                "learner": "epsilon-greedy",
                "attack": "jun-greedy",
                "horizon": 1e18,
            },
            r"A horizon of \de1\d is feasible",
        ),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_mistake_is_refused(mistake, message):
    with pytest.raises(BadInput, match=message):
        run(**{"means": [1, 0], "sigma": 1} | mistake)


@pytest.mark.parametrize("horizon", ["1e18", 1e18, "1_000_000_000_000_000_000", np.int64(10**18), "10E17"])
def test_horizons_are_exact(horizon):
    assert run([1, 0], 1, horizon=horizon, trials=1).pulls.sum() == 10**18


def test_the_last_digit_of_a_horizon_counts():
    assert run([1, 0], 1, horizon="999999999999999999", trials=1).pulls.sum() == 10**18 - 1


def test_a_hundred_thousand_arms_run():
    result = simulate(rewards.Gaussian(np.linspace(1, 0, 100_000)), attack="zuo-ucb", horizon=200_000, trials=1)
    assert result.pulls[0, :-1].min() == 1


def test_components_are_immutable_values():
    learner = learners.UCB(width=2)
    with pytest.raises(AttributeError):
        learner.width = 1
    assert {learner} == {dataclasses.replace(learners.UCB(), width="2")}
