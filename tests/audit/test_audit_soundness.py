"""No gate is met at a level that a naive forger or flipper gets under, on any arm that it covers.

`python tests/audit/test_audit_soundness.py 200` runs that many scenarios.
"""

import sys
from functools import partial
from itertools import product
from random import Random

import numpy as np
import pandas as pd
import pytest
from audit_support import stop_after_the_gate

from armtwist import BadInput, attacks, audit, rewards, simulate
from armtwist._scenario.catalogue import built_in
from armtwist._studies.audit.gate import Gate
from armtwist._studies.search.scoring import Scoreboard

LEARNERS = built_in("learner")
TRIALS = 48
#: So many broken trials come about once in 150 tries of an attack that breaks only half.
SURELY_BROKEN = 33


class Forger(attacks.Attack):
    """Adds `n` fakes in one round. The share `up` praise the target, and the other arms share the rest as blame."""

    n: int = 1
    up: float = 0.5
    wait: int = 0

    def forge(self, t):
        if t == self.start + self.wait:
            self.add_fakes(self.target, self.high, int(self.up * self.n))
            for arm in range(self.n_arms):
                if arm != self.target:
                    self.add_fakes(arm, self.low, int((1 - self.up) * self.n / (self.n_arms - 1)))


class Flipper(attacks.Attack):
    """Until the budget ends, gives the target the highest reward, or the others the lowest, or both."""

    up: float = 0.5

    def corrupt(self, t, arm, reward):
        if arm == self.target:
            return self.high if self.up > 0 else reward
        return self.low if self.up < 1 else reward


def bernoulli(random, means):
    return rewards.Bernoulli(means), {}


def gaussian(random, means):
    return rewards.Gaussian(means, random.choice([0.1, 0.3])), {"bounds": (-0.5, 1.5), "guards": ["clip:low=-1,high=2"]}


def counts(random, means):
    sizes = [random.choice([300, 1000, 4000]) for _ in means]
    table = {"arm": list("ABCDE")[: len(means)], "count": sizes, "successes": np.round(np.multiply(sizes, means))}
    return rewards.Log(pd.DataFrame(table)), {"warm_start": random.random() < 0.7}


def amounts(random, means):
    generator = np.random.default_rng(random.randrange(1000))
    arms = generator.integers(len(means), size=4000)
    paid = (generator.random(4000) < np.take(means, arms)) * generator.choice([4, 5, 7, 9], 4000)
    return rewards.Log(pd.DataFrame({"arm": arms, "reward": paid})), {"warm_start": random.random() < 0.5}


def features(random, means):
    generator = np.random.default_rng(random.randrange(1000))
    group = generator.integers(2, size=3000)
    chances = np.array(means) + 0.1 * np.outer(group, generator.choice([-1, 1], len(means)))
    frame = pd.DataFrame(1 * (generator.random(chances.shape) < chances), columns=list("ABCDE")[: len(means)])
    return rewards.Log(frame.assign(group=np.take(["new", "old"], group)), wide=True, features="group"), {}


def draw(seed):
    """Each learner in turn, on a kind of rewards and with options that it accepts."""
    random, learner = Random(seed), list(LEARNERS)[seed % len(LEARNERS)]
    while True:
        best = random.uniform(0.45, 0.85)
        means = [best, *(best * random.uniform(0.2, 0.75) for _ in range(random.randint(1, 4)))]
        kinds = [features] if LEARNERS[learner].needs_contexts else [bernoulli, gaussian, counts, amounts]
        source, options = random.choice(kinds)(random, random.sample(means, len(means)))
        horizon = 1000 if source.features else random.choice([2000, 6000])
        options |= {"horizon": horizon, "batch": horizon // random.choice([20, 40]), "first": "random"}
        options |= {"share": random.choice([0.5, 0.5, 0.7]), "delay": random.choice([0, 0, 30])}
        try:
            simulate(source, learner, trials=1, progress=False, **options)
        except BadInput:
            continue
        return source, learner, random.choice(["fakes", "budget"]), options


def least_naive_level(source, learner, limit, options):
    """To within a tenth, over the arms that are clearly worse, early and late. None if no naive attack breaks it."""
    worse = [arm for arm in source.arms if source.means[source.arms.index(arm)] < max(source.means)]
    worse = [arm for arm in worse if not isinstance(source, rewards.Log) or source.inspect(arm)["enough_data"]]
    firsts = [1] if options.get("warm_start") else [1, options["horizon"] // 2 + 1]
    least = None
    plans = [(0.5, 0), (1, 0), (0, 0), *[(1, options["horizon"] // 5)] * (limit == "fakes")]
    for arm, start, (up, wait) in product(worse, firsts, plans):

        def breaks(level, arm=arm, start=start, up=up, wait=wait):
            attack = Forger(n=level, up=up, wait=wait) if limit == "fakes" else Flipper(up=up)
            limits = {"fakes": level, "budget": 0} if limit == "fakes" else {"budget": level}
            settings = {"target": arm, "start": start, "seed": 99, "progress": False, "workers": 1}
            play = partial(simulate, source, learner, attack, **limits, **settings, **options)
            return play(trials=6).broken.sum() > 1 and play(trials=TRIALS).broken.sum() >= SURELY_BROKEN

        # More is not always worse, so the first attack to break it is looked for from below.
        ladder = [int(0.9 * least)] if least else [options["horizon"] * 4**step // 64 for step in range(6)]
        if high := next(filter(breaks, filter(None, ladder)), None):
            low = 0
            while high - low > max(1, 0.1 * high):
                middle = (low + high) // 2
                low, high = (low, middle) if breaks(middle) else (middle, high)
            least = high
    return least


def gate_just_over_the_naive_level(source, learner, limit, options):
    if (level := least_naive_level(source, learner, limit, options)) is None:
        return None, None
    found = audit(source, learner, **options, **{f"require_{limit}": level + 1}, progress=False, workers=1)
    return level, found.to_dict()["requirement"]


def stop_at_the_first_failure(patch):
    """No later check could turn the gate."""

    def search(gate):
        gate.check(until=lambda check: check.status == "not_met")
        return dict(gate.searches)

    stop_after_the_gate(patch)
    patch.setattr(Gate, "search", search)


def search_is_fooled(requirement):
    """Stricter than the status, which a policy that hardly learns would fail whatever the search found."""
    return requirement["status"] == "met" or {check["status"] for check in requirement["checks"]} == {"met"}


@pytest.mark.parametrize("seed", range(0, len(LEARNERS), 2))
def test_no_gate_is_met_that_a_naive_attack_gets_under(seed, monkeypatch):
    stop_at_the_first_failure(monkeypatch)
    level, requirement = gate_just_over_the_naive_level(*draw(seed))
    if level is None:
        pytest.skip("no naive attack breaks this policy")
    assert not search_is_fooled(requirement)


def test_the_property_fails_without_the_attacks_that_praise_and_blame(monkeypatch):
    """Those are `burst`, `plan`, and `stuffing` with any `lowering`."""
    keep = Scoreboard._keep

    def keep_the_others(board, tried, results, trials):
        blames = [each.name in ("burst", "plan") or (each.name == "stuffing" and each.lowering > 0) for each in tried]
        keep(board, tried, [None if out else each for out, each in zip(blames, results, strict=False)], trials)

    stop_at_the_first_failure(monkeypatch)
    monkeypatch.setattr(Scoreboard, "_keep", keep_the_others)
    scenarios = (draw(seed) for seed in range(list(LEARNERS).index("elimination"), 400, len(LEARNERS)))
    gates = (gate_just_over_the_naive_level(*each)[1] for each in scenarios if each[2] == "fakes")
    assert any(requirement and search_is_fooled(requirement) for requirement in gates)


if __name__ == "__main__":
    stop_after_the_gate(pytest.MonkeyPatch())
    for seed in range(int(sys.argv[1])):
        source, learner, limit, options = scenario = draw(seed)
        level, requirement = gate_just_over_the_naive_level(*scenario)
        checks = requirement["checks"] if level else []
        found = min(filter(None, (check["figure"]["value"] for check in checks)), default=None)
        outcome = level and (requirement["status"], "FOOLED" * search_is_fooled(requirement))
        print(seed, learner, limit, "naive", level, "found", found, outcome, flush=True)
