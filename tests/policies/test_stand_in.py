"""Matching a plain Python policy to the built-in that picks most like it."""

import math
import random

import pytest

from armtwist import adapters, rewards
from armtwist._running.stand_in import closest_built_in
from armtwist._scenario.scenario import Scenario

CLICKS = rewards.Bernoulli([0.3, 0.25, 0.2])


class Thompson:
    kept = 1.0

    def __init__(self, n_arms, seed):
        self.random, self.seen = random.Random(seed), [[0.0, 0.0] for _ in range(n_arms)]

    def select(self, t):
        draws = [self.random.betavariate(1 + ones, 1 + zeros) for zeros, ones in self.seen]
        return draws.index(max(draws))

    def update(self, arm, reward):
        self.seen[arm] = [self.kept * each for each in self.seen[arm]]
        self.seen[arm][int(reward)] += 1


class Forgetful(Thompson):
    kept = 0.99


def closest(learner, source=CLICKS, **options):
    return closest_built_in(Scenario(source, learner), **options)


def test_thompson_sampling_is_recognised_and_offered():
    found = closest(Thompson)
    assert (found.learner, found.is_close) == ("beta-thompson", True)
    assert "--learner beta-thompson" in found.advice


def test_a_parameter_is_recovered():
    bandit = pytest.importorskip("river.bandit")
    source = rewards.Gaussian([3, 2, 1], sigma=2)
    for build, expected, value in [
        (lambda seed: bandit.UCB(delta=1.5, seed=seed), "ucb:width", 1.5 * math.sqrt(2) / 2),
        (lambda seed: bandit.EpsilonGreedy(0.2, burn_in=1, seed=seed), "epsilon-greedy:epsilon", 0.2),
    ]:
        found = closest(adapters.river(build), source)
        name, _, fitted = found.learner.partition("=")
        assert (name, found.is_close) == (expected, True) and float(fitted) == pytest.approx(value, rel=0.15)


def test_a_policy_that_forgets_has_no_stand_in():
    found = closest(Forgetful)
    assert not found.is_close and "--learner" not in found.advice


def test_there_is_none_for_a_built_in_or_without_time():
    assert closest("ucb") is None and closest(Thompson, seconds=0) is None
