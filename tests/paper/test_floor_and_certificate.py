"""Nothing costs less than the floor, something costs hardly more, and the certificate keeps its promise."""

from itertools import product
from math import inf, log, sqrt
from random import Random

import numpy as np
import pytest
from scipy.optimize import linprog

from armtwist import attacks, rewards, simulate, theory
from armtwist._engines.floor import Floor
from armtwist._machine.compiled import Twin
from armtwist._machine.random import trial_key
from armtwist._scenario.catalogue import built_in
from armtwist._scenario.scenario import Scenario
from armtwist.rewards._source import BLOCK

ATTACKS = {name: cls for name, cls in built_in("attack").items() if not cls.needs_contexts}


def sampler_of(arms, seed):
    """The one that the first trial draws from."""
    return Twin(arms._sampler(np.array([trial_key(seed, 0)], np.int64)))


def true_rewards(arms, seed, count):
    """A row for each arm."""
    sampler, drawn = sampler_of(arms, seed), np.empty((len(arms.means), -(-count // BLOCK), BLOCK))
    for arm, number in np.ndindex(drawn.shape[:2]):
        sampler.fill(arm, number * BLOCK, drawn[arm, number])
    return drawn.reshape(len(drawn), -1)[:, :count]


def running_means(drawn):
    return np.cumsum(drawn, axis=1) / np.arange(1, drawn.shape[1] + 1)


def random_scenario(attack, seed):
    random = Random(f"{attack} {seed}")
    sigma, spread = random.choice([0.05, 0.3, 1]), random.choice([0, 0.1, 1])
    means = [random.uniform(0, spread) for _ in range(random.choice([2, 2, 3, 10]))]
    limits = {"budget": 30 * sigma, "reach": 0.7, "start": 3, "stop": 200, "first": "random", "bounds": (-20, 5)}
    options = {name: value for name, value in limits.items() if random.random() < 0.2}
    if ATTACKS[attack].needs_bounds:
        options["bounds"] = limits["bounds"]
    return {
        "rewards": rewards.Gaussian(means, sigma),
        "learner": f"ucb:width={random.choice([0.5, 3, 3, 5])},sigma={sigma * random.choice([0.5, 1, 1, 2])}",
        "attack": attack,
        "target": random.choice([means.index(min(means)), random.randrange(len(means))]),
        "horizon": random.choice([50, 400, 3000]),
        "share": random.choice([0.3, 0.5, 0.75]),
        **options,
    }


def broke_certificate(result, share, certified):
    return (result.target_share >= share) & (result.cost < certified)


@pytest.mark.parametrize("attack", [name for name, cls in ATTACKS.items() if not cls.needs_fakes])
def test_no_attack_beats_the_floor_and_the_certificate_seldom_fails(attack):
    floors = 0
    for seed in range(25):
        scenario = random_scenario(attack, seed)
        result = simulate(**scenario, trials=60, seed=seed, checkpoints=[])
        assert not (result.cost < result.floor).filled(False).any(), scenario
        floors += result.floor.count()
        if (certified := theory.certificate(**scenario).value) is not None:
            assert broke_certificate(result, scenario["share"], certified).mean() <= 0.05, scenario
    assert floors


def test_a_certificate_that_forgot_the_noise_would_fail_too_often():
    arms = rewards.Gaussian([1, 0])
    result = simulate(arms, "ucb", "one-shot:z=0", trials=2000)
    certified = theory.certificate(arms, share=0.9).value
    assert broke_certificate(result, 0.9, certified).mean() <= 0.05
    assert broke_certificate(result, 0.9, certified + theory.beta(1)).mean() > 0.05


@pytest.mark.parametrize("seed", range(6))
def test_the_floor_is_its_formula(seed):
    arms, horizon, target = rewards.Gaussian([0.5, -0.2, 0, 2], 0.3), 5000, 2
    learner = "ucb:width=2,sigma=0.4"
    result = simulate(arms, learner, "jun-ucb:margin=1", target=target, horizon=horizon, trials=1, seed=seed)
    means, m = running_means(true_rewards(arms, seed, horizon)), int(result.other_pulls[0])
    n = np.arange(1, m - 4 + 3)
    best = means[target, horizon - m - 2 : horizon - 1].max()
    bonus = 2 * 0.4 * sqrt(log(horizon - m)) * (n**-0.5 - (horizon - m - 1) ** -0.5)
    expected = sum(max((n * (means[arm, n - 1] - best + bonus)).min(), 0) for arm in (0, 1, 3))
    assert result.floor[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    "options",
    [
        {"guards": ["explore"]},
        {"batch": 2},
        {"delay": 1},
        {"learner": "widened-ucb"},
        {"rewards": rewards.Bernoulli([0.1, 0.9])},
        {"learner": "ucb:width=1e300,sigma=1e10", "attack": "none", "horizon": 3},
        {"attack": "none"},  # The target gets under half of the pulls.
    ],
)
def test_there_is_no_floor_outside_its_argument(options):
    result = simulate(**{"rewards": rewards.Gaussian([1, 0]), "attack": "one-shot", "horizon": 1000, **options})
    assert result.floor.count() == 0
    assert result.summary["cost_over_floor"].mean is None


class Clairvoyant(attacks.PushDown):
    """Is told a level that was worked out from the target's future rewards."""

    shortcuts = ("leap",)

    safe_level: float

    def level(self, n, target_mean, target_pulls):
        return self.safe_level


@pytest.mark.parametrize(("means", "sigma"), [([1, 0], 1), ([0.1, 0], 2), ([2, 0], 0.1), ([1, 0.5, 0.2, 0], 1)])
@pytest.mark.parametrize("seed", range(2))
def test_an_attack_that_knows_the_future_comes_within_2_percent_of_the_floor(means, sigma, seed):
    arms, horizon, others = rewards.Gaussian(means, sigma), 10**6, len(means) - 1
    pulls = np.arange(1, horizon - others)
    target_means = running_means(true_rewards(arms, seed, horizon)[-1:])[0, pulls - 1]
    levels = target_means + 3 * sigma * np.sqrt(np.log(pulls + others + 1)) * (pulls**-0.5 - 1)
    result = simulate(arms, "ucb", Clairvoyant(safe_level=levels.min() - 1e-6), horizon=horizon, trials=1, seed=seed)
    assert result.other_pulls[0] == others
    assert result.floor[0] <= result.cost[0] <= 1.02 * result.floor[0]


def least_cost_of(sequence, drawn, bonus):
    """The cheapest corruption, up or down and of any arm, under which `ucb` may pull this sequence."""
    sequence, k = np.array(sequence), len(drawn)
    true = np.array([drawn[arm, (sequence[:t] == arm).sum()] for t, arm in enumerate(sequence)])
    rows, limits = [], []
    for t in range(k, len(sequence)):
        earlier = (sequence == np.arange(k)[:, None]) & (np.arange(len(sequence)) < t)
        averaging = earlier / earlier.sum(axis=1, keepdims=True)
        index = averaging @ true + bonus * np.sqrt(log(t + 1) / earlier.sum(axis=1))
        rows += list(averaging - averaging[sequence[t]])
        limits += list(index[sequence[t]] - index)
    solved = linprog(np.ones(2 * len(sequence)), np.hstack([rows, np.negative(rows)]), limits)
    return solved.fun if solved.success else inf


@pytest.mark.parametrize(("k", "horizon"), [(2, 5), (2, 9), (3, 7), (3, 9)])
def test_a_search_over_tiny_horizons_never_finds_less(k, horizon):
    """It would find less than a floor that was 5% higher."""
    closest = 0
    for seed, width in product(range(5), [0.5, 3]):
        arms = rewards.Gaussian(np.linspace(seed, 0, k))
        drawn, opening = true_rewards(arms, seed, horizon), np.roll(range(k), seed).tolist()
        floor = Floor(Scenario(arms, f"ucb:width={width}", horizon=horizon), sampler_of(arms, seed))
        for rest in product(range(k), repeat=horizon - k):
            made = k - 1 + sum(arm != k - 1 for arm in rest)
            if floors := [floor.under(m) for m in range(made, (horizon - 1) // 2 + 1)]:
                cost = least_cost_of([*opening, *rest], drawn, width)
                assert cost >= max(floors) - 1e-7, (seed, width, rest)
                closest = max(closest, max(floors) / max(cost, 1e-7))
    assert 1.05 * closest > 1
