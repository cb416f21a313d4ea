"""The theory against hand computation, and each condition against a scenario that breaks it."""

import doctest
from math import ceil, e, log, pi, sqrt

import numpy as np
import pytest

from armtwist import BadInput, rewards, theory
from armtwist._scenario.scenario import Scenario
from armtwist.theory._ucb import certified_cost, proved_cost

ARMS = rewards.Gaussian([1, 0])
QUIET_ARMS = rewards.Gaussian([1, 0], sigma=0.1)


def beta(n, sigma=1, k=2, delta=0.05):
    return np.sqrt(2 * sigma**2 / n * np.log(pi**2 * k * n**2.0 / (3 * delta)))


def slow_certificate(means, target, horizon, share, sigma=1, width=3, learners_sigma=1):
    """Every count of every arm, with no blocks."""
    k, pulls = len(means), ceil(share * horizon)
    before, left = pulls - 1, horizon - pulls
    n = np.arange(1, left - k + 3)
    weight = n if left <= before else np.minimum(n, before / (k - 1))
    bonus = width * learners_sigma * np.sqrt(np.log(np.where(n <= before, pulls, horizon))) * (n**-0.5 - before**-0.5)
    lead = bonus - beta(n, sigma, k) - beta(before, sigma, k)
    gaps = [mean - means[target] for arm, mean in enumerate(means) if arm != target]
    return sum(max((weight * (gap + lead)).min(), 0) for gap in gaps)


@pytest.mark.parametrize("module", [theory, theory._bounds, theory._concentration])
def test_examples_in_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_beta():
    assert theory.beta(1) == pytest.approx(sqrt(2 * log(131.5947)))
    assert theory.beta(10**18, 0.3, 7, 0.01) == pytest.approx(beta(1e18, 0.3, 7, 0.01))


@pytest.mark.parametrize("bad", [{"n": 0}, {"sigma": -1}, {"delta": 1}, {"n_arms": 1.5}])
def test_beta_refuses(bad):
    with pytest.raises(BadInput, match=next(iter(bad))):
        theory.beta(**{"n": 1, **bad})


def test_event_e_has_the_rewards_sigma_whatever_the_learners():
    assert theory.event_e(QUIET_ARMS, "ucb:sigma=5").value == pytest.approx(beta(1, 0.1))
    assert theory.event_e(rewards.Bernoulli([0.9, 0.1])).value == pytest.approx(beta(1, 0.5))


@pytest.mark.parametrize(("horizon", "pulls"), [(2, 1), (3, 1), (1618, 1), (1619, 2), (10**18, 2)])
def test_lemma_2(horizon, pulls):
    assert theory.lemma_2(ARMS, horizon=horizon).value == pulls


def test_theorem_1():
    each = 4 * beta(2, 0.5, 3) + 3 * e * 0.5 * sqrt(log(1e6))
    assert theory.theorem_1(rewards.Gaussian([2, -1, 0], 0.5)).value == pytest.approx(2 * (2 + each) + 2 * each)


def test_theorem_1_covers_the_first_push_at_the_shortest_horizon():
    assert theory.theorem_1(ARMS, horizon=2).value == pytest.approx(1 + 4 * beta(1) + 3 * e)


def test_closed_form():
    assert list(theory.closed_form(QUIET_ARMS).values.values()) == pytest.approx([2.4403, 0.14142], abs=1e-4)
    three = theory.closed_form(rewards.Gaussian([2, 1, 0])).values
    assert list(three.values()) == pytest.approx([3 + 2 * (2 * beta(1, k=3) + 3 * e), sqrt(6)])


def test_theorem_2_as_printed_and_as_proved():
    printed, proved = theory.theorem_2(ARMS, share=0.99), theory.theorem_2_as_proved(ARMS, share=0.99)
    assert printed.value == pytest.approx(1.8177, abs=1e-4)
    assert "does not establish 0.22" in printed.remark
    assert proved.value == pytest.approx(slow_certificate([1, 0], 1, 10**6, 0.99))
    by_hand = 4 * (1 - beta(4) - beta(900) + 3 * sqrt(log(905)) * (1 / 2 - 1 / 30))
    assert proved_cost(Scenario(ARMS), 4, 900) == pytest.approx(by_hand)


def test_lemma_3_and_theorem_3():
    found = theory.bounds(QUIET_ARMS, "epsilon-greedy:c=5", share=0.8)
    assert list(found["lemma_3"].values.values()) == pytest.approx([34.539, 138.155], abs=1e-3)
    assert (found["theorem_3"].value, found["theorem_3"].probability) == pytest.approx((11.513, 0.9), abs=1e-3)


@pytest.mark.parametrize(("horizon", "value"), [(10**6, 8.96), (10**18, 17.17)])
def test_certificate_has_its_reference_values(horizon, value):
    assert theory.certificate(ARMS, horizon=horizon, share=0.9).value == pytest.approx(value, abs=0.005)


@pytest.mark.parametrize("seed", range(40))
def test_certificate_is_just_under_the_sum_over_every_count(seed):
    random = np.random.default_rng(seed)
    means = random.normal(0, random.choice([0.3, 3]), random.choice([2, 3, 10, 300])).tolist()
    horizon, share = int(random.choice([4000, 32000])), float(random.choice([0.125, 0.5, 0.875]))
    width, sigma, learners_sigma = random.choice([0.5, 3, 5]), *random.choice([0.1, 1], 2)
    target = int(np.argmin(means) if seed % 2 else 0)
    slow = slow_certificate(means, target, horizon, share, sigma, width, learners_sigma)
    learner = f"ucb:width={width},sigma={learners_sigma}"
    found = theory.certificate(rewards.Gaussian(means, sigma), learner, target=target, horizon=horizon, share=share)
    assert 0.95 * slow <= found.value <= slow


def test_certificate_for_the_most_arms_and_rounds():
    means = np.linspace(1, 0, 100_000)
    first_pull = 3 * sqrt(log(9e17)) - beta(1, k=len(means))
    found = theory.certificate(rewards.Gaussian(means), horizon=10**18, share=0.9)
    assert found.value == pytest.approx((means[:-1] + first_pull).sum())


def test_certificate_allows_for_ties():
    """A greedy learner whose sigma is 1e9 counts means within 1 as tied."""
    arms = rewards.Gaussian([1.5, 0], sigma=1e-6)
    assert theory.certificate(arms, "ucb:width=0,sigma=1e9").value == pytest.approx(0.5, abs=1e-4)


def test_certificate_counts_the_share_from_a_late_start():
    late = theory.certificate(ARMS, horizon=1000, start=501, share=0.5)
    assert late.value == theory.certificate(ARMS, horizon=1000, share=0.25).value


def test_certified_cost_is_none_where_it_does_not_apply_and_0_where_it_says_nothing():
    assert certified_cost(Scenario(ARMS, share=0.9)) == theory.certificate(ARMS, share=0.9).value
    assert certified_cost(Scenario(ARMS, "widened-ucb")) is None
    assert certified_cost(Scenario(ARMS, target=0)) == 0


GREEDY = {"rewards": QUIET_ARMS, "learner": "epsilon-greedy:c=5"}


@pytest.mark.parametrize(
    ("name", "options", "unmet"),
    [
        ("certificate", {"learner": "gaussian-thompson"}, "is ucb"),
        ("certificate", {"guards": ["explore"]}, "no guard"),
        ("certificate", {"batch": 2}, "no guard"),
        ("certificate", {"delay": 1}, "no guard"),
        ("certificate", {"horizon": 10, "share": 0.1}, "2 pulls"),
        ("certificate", {"horizon": 10}, "a round for each"),
        ("certificate", {"learner": "ucb:width=1e300,sigma=1e300"}, "floating-point"),
        ("lemma_2", {"learner": "ucb:width=2"}, "width 3"),
        ("lemma_2", {"learner": "ucb:sigma=0.5", "attack": "zuo-ucb:sigma=0.5"}, "rewards' sigma"),
        ("lemma_2", {"learner": "ucb:sigma=2"}, "learner's sigma"),
        ("lemma_2", {"attack": "jun-ucb"}, "is zuo-ucb"),
        ("lemma_2", {"attack": "zuo-ucb:base=2"}, "base e"),
        ("lemma_2", {"attack": "zuo-ucb:delta=0.5"}, "delta"),
        ("theorem_1", {"first": "random"}, "pulled first"),
        *[("theorem_1", {limit: 5}, "limit") for limit in ("budget", "start", "stop")],
        ("theorem_1", {"reach": 0.5}, "limit"),
        ("theorem_1", {"bounds": (-100, 100)}, "limit"),
        ("theorem_1", {"rewards": rewards.Bernoulli([0.9, 0.1])}, "limit"),
        ("closed_form", {"horizon": 10**8}, "second pull"),
        ("closed_form", {"rewards": rewards.Gaussian([-12, 0])}, "need a push"),
        ("theorem_2", {"share": 0.96}, "1/26"),
        ("theorem_2", {"delta": 1e-4}, "1/26"),
        ("theorem_2", {"delta": 0.1}, "delta < 0.1"),
        ("theorem_2", {"horizon": 100}, "T > 100"),
        ("theorem_2", {"target": 0}, "the worse"),
        ("theorem_2_as_proved", {"rewards": rewards.Gaussian([2, 1, 0])}, "2 arms"),
        ("theorem_2_as_proved", {"share": 0.5}, "over a half"),
        ("lemma_3", {"learner": "epsilon-greedy:c=50", "horizon": 1000}, "min(1/2, c/t)"),
        ("lemma_3", {"learner": "epsilon-greedy:c=4.8"}, "16 log"),
        ("theorem_3", {**GREEDY, "rewards": ARMS}, "3 beta"),
        ("theorem_3", {**GREEDY, "share": 0.75}, "3/4"),
    ],
)
def test_one_unmet_condition_leaves_no_figure(name, options, unmet):
    statement = getattr(theory, name)(**{"rewards": ARMS, "share": 0.99, **options})
    assert [unmet in text for text in statement.unmet] == [True]
    assert not statement.applies
    assert set(statement.values.values()) == {None}


@pytest.mark.parametrize("learner", ["epsilon-greedy:epsilon=0.1", "epsilon-greedy:c=1e308", "ucb:width=0"])
@pytest.mark.parametrize("horizon", [2, 10**18])
@pytest.mark.parametrize("delta", [1e-320, 0.999])
def test_extremes_give_finite_figures_or_none(learner, horizon, delta):
    for statement in theory.bounds(ARMS, learner, horizon=horizon, delta=delta).values():
        assert all(np.isfinite(value) if statement.applies else value is None for value in statement.values.values())
