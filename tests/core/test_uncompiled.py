"""A small run needs no compiler, and gives the same bits as a compiled one."""

import os
from itertools import cycle
from random import Random

import numpy as np
import pytest
from scenarios import ATTACKS, LEARNERS, random_scenario

from armtwist import rewards
from armtwist._running import uncompiled
from armtwist._running.sharing import Job, play_here
from armtwist._scenario.scenario import Scenario


@pytest.fixture
def _empty_cache(monkeypatch):
    monkeypatch.setattr(uncompiled, "is_compiled", lambda *given: False)
    monkeypatch.setattr(uncompiled, "process_time", lambda: 0.0)


def job_of(means, sigma, engine, **options):
    source = rewards.Gaussian(means, sigma) if sigma else rewards.Bernoulli(means)
    return Job(Scenario(source, **options), engine=engine)


def assert_same_bits(job):
    plain, compiled = (vars(result.records) for result in (uncompiled.play_uncompiled(job), play_here(job)))
    for name, column in compiled.items():
        assert np.asarray(plain[name]).tobytes() == np.asarray(column).tobytes(), (name, job.scenario.spec())


@pytest.mark.usefixtures("_empty_cache")
def test_every_rule_steps_to_the_same_bits():
    for seed, (attack, learner) in enumerate(zip(ATTACKS, cycle(LEARNERS))):
        options = random_scenario(seed, learner, attack) | {"horizon": 150, "trials": 2, "guards": []}
        options |= {"sigma": None, "bounds": None} if LEARNERS[learner].needs_range else {}
        assert_same_bits(job_of(engine="step", **options))


@pytest.mark.usefixtures("_empty_cache")
@pytest.mark.parametrize("attack", ["none", "zuo-ucb", "jun-ucb"])
def test_leaps_to_1e18_give_the_same_bits(attack):
    means = [1, Random(attack).random() / 2, 0]
    assert_same_bits(job_of(means, 0.1, "leap", attack=attack, horizon=10**18, stop=300, trials=2))


@pytest.mark.usefixtures("_empty_cache")
def test_a_job_that_proves_long_is_given_up(monkeypatch):
    clock = iter(np.arange(0, 100, 0.001))
    monkeypatch.setattr(uncompiled, "process_time", lambda: next(clock))
    assert uncompiled.play_uncompiled(job_of([0, 0], 1, "leap", horizon=10**18)) is None
    assert next(clock) < 1, "the first of 20 trials must not use up the time of all"


def test_code_that_is_in_the_cache_is_used():
    play_here(job := job_of([1, 0], 0.1, "leap", horizon=100))
    assert uncompiled.play_uncompiled(job) is None


def test_the_first_command_compiles_nothing(cli, tmp_path):
    command = ["run", "--means", "1,0", "--sigma", "0.1", "--attack", "zuo-ucb", "--horizon", "1e18"]
    printed = cli.json(*command, env={**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)})
    assert not [*tmp_path.glob("*/*")]
    compiled = play_here(job_of([1, 0], 0.1, "leap", attack="zuo-ucb", horizon=10**18))
    assert printed["trials"]["cost"] == compiled.cost.tolist()
