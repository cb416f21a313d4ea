"""The exact optimum, against published values, brute force and the learners themselves."""

from functools import cache
from math import log, sqrt

import pytest
from scipy import integrate, stats

from armtwist import BadInput, learners, rewards, search, simulate
from armtwist._scenario.scenario import Scenario
from armtwist._studies.search.optimum import optimum


def solved(means, learner, goal, **options):
    return optimum(Scenario(rewards.Bernoulli(means), learner, **options), goal)


@pytest.mark.parametrize(("budget", "chance"), [(4, 0.0760), (7, 0.5643), (10, 0.9388)])
def test_it_gives_the_values_of_an_independent_solver(budget, chance):
    assert round(solved([0.9, 0.3], "beta-thompson", "broken", horizon=100, budget=budget), 4) == chance


@cache
def larger_beta(first, second):
    one, other = (stats.beta(0.5 + sum(seen), 2 + len(seen) - sum(seen)) for seen in (first, second))
    return integrate.quad(lambda u: other.cdf(one.ppf(u)), 0, 1, epsabs=1e-10)[0]


def thompson(seen):
    return larger_beta(*(tuple(sorted(each)) for each in seen))


def ucb(seen):
    if not all(seen):
        return float(bool(seen[1]))
    first, second = (sum(each) / len(each) + 0.5 * sqrt(log(sum(map(len, seen)) + 1) / len(each)) for each in seen)
    return 0.5 if first == second else float(first > second)


def brute_force(chance, payoff, means, horizon, budget, reach=1, start=1, stop=99):
    """Walks every history, and at each tries both choices."""

    def value(seen, left):
        if (t := sum(map(len, seen)) + 1) > horizon:
            return payoff(*map(len, seen))
        total = 0
        for arm, pulled in enumerate((chance(seen), 1 - chance(seen))):
            for reward, paid in enumerate((1 - means[arm], means[arm])):
                kept, flipped = (
                    tuple((*each, r) if a == arm else each for a, each in enumerate(seen)) for r in (reward, 1 - reward)
                )
                honest = value(kept, left)
                best = max(honest, value(flipped, left - 1)) if left >= 1 and start <= t <= stop else honest
                total += pulled * paid * (reach * best + (1 - reach) * honest)
        return total

    return value(((), ()), 99 if budget is None else budget)


@pytest.mark.parametrize(
    ("learner", "chance", "goal", "payoff", "limits"),
    [
        ("beta-thompson:alpha=0.5,beta=2", thompson, "broken", lambda n0, n1: n1 > 2.5, {"budget": 2.5}),
        ("beta-thompson:alpha=0.5,beta=2", thompson, "share", lambda n0, n1: n1 / 5, {"budget": None, "reach": 0.4}),
        ("ucb:width=1", ucb, "regret", lambda n0, n1: 0.45 * n1, {"budget": 1, "start": 2, "stop": 3}),
    ],
)
def test_it_agrees_with_brute_force(learner, chance, goal, payoff, limits):
    expected = brute_force(chance, payoff, (0.8, 0.35), 5, **limits)
    assert solved([0.8, 0.35], learner, goal, horizon=5, **limits) == pytest.approx(expected, abs=1e-7)
    assert solved([0.8, 0.35], learner, goal, horizon=5, budget=0) < expected - 0.01


@pytest.mark.parametrize(
    "learner",
    [
        *("beta-thompson:alpha=3", "epsilon-greedy:c=0.7", "gaussian-thompson:prior_count=2,prior_mean=1", "kl-ucb"),
        *("quantal:lam=3", "smoothed", "trimmed-ucb:h=0.3", "ucb:width=1", "uniform", "widened-ucb:budget=1"),
    ],
)
def test_with_no_budget_it_is_what_the_learner_does(learner):
    options = {"horizon": 16, "first": "random" if "ucb" in learner else "target"}
    shares = simulate(rewards.Bernoulli([0.7, 0.3]), learner, trials=20_000, checkpoints=(), **options).target_share
    error = 4 * shares.std() / sqrt(len(shares))
    assert solved([0.7, 0.3], learner, "share", budget=0, **options) == pytest.approx(shares.mean(), abs=error)
    if learner != "uniform":
        assert solved([0.7, 0.34], learner, "share", budget=0, **options) > shares.mean() + error


class Remembers(learners.UCB):
    def update(self, arm, reward):
        self.last = reward


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"horizon": 10**6}, "at most 250 rounds"),
        ({"horizon": 240, "budget": 100}, "1e9 states"),
        ({"rewards": rewards.Bernoulli([0.5, 0.4, 0.3])}, "two arms"),
        ({"rewards": rewards.Gaussian([1, 0])}, "0 or 1"),
        ({"batch": 5}, "no guard, batch or delay"),
        ({"fakes": 5}, "no fakes"),
        ({"start": 5, "goal": "broken"}, "--start 1"),
        ({"learner": "exp3"}, "its counts"),
        ({"learner": "beta-thompson:discount=0.9"}, "its counts"),
        ({"learner": Remembers}, "its counts"),
    ],
)
def test_what_it_cannot_solve_is_refused_before_any_search(change, cause, monkeypatch):
    monkeypatch.delattr("armtwist._studies.search.procedure.TimedSearch")
    with pytest.raises(BadInput, match=cause):
        search(**{"rewards": rewards.Bernoulli([0.9, 0.3]), "horizon": 50, "budget": 3, "exact": True, **change})
