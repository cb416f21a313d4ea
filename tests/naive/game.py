"""One trial, as the docs describe a round."""

from functools import cache
from math import inf, sqrt
from types import SimpleNamespace

import numpy as np

from armtwist._machine.random import Purpose, Stream, normal, trial_key, uniform

from . import attacks, learners


class Draws:
    """The package's random numbers, by their addresses."""

    def __init__(self, seed, trial):
        self.key = trial_key(seed, trial)
        self.walk = cache(self.walk)

    def at(self, purpose, position, depth=0):
        stream = Stream(np.array([self.key]), Purpose[purpose] + depth)
        stream.seek(position)
        return stream

    def walk(self, arm, n):
        if n == 0:
            return 0.0
        z, reach = normal(self.key, Purpose.ARMS + arm, n, 0), n & -n
        if n == reach:
            return self.walk(arm, n // 2) + sqrt(n - n // 2) * z
        return (self.walk(arm, n - reach) + self.walk(arm, n + reach)) / 2 + sqrt(2 * reach) / 2 * z

    def reward(self, arm, n, mean, sigma):
        if sigma is None:
            return float(uniform(self.key, Purpose.ARMS + arm, n, 0) >= 1 - mean)
        return mean + sigma * (self.walk(arm, n) - self.walk(arm, n - 1))


def play(means, sigma, learner, attack, *, horizon, seed=0, trial=0, draws=None, **options):
    """Rows of (arm, reward_true, reward_seen). A sigma of None means Bernoulli arms."""
    k, draws = len(means), draws or Draws(seed, trial)
    defaults = {"target": k - 1, "batch": 1, "delay": 0, "budget": inf, "reach": 1, "start": 1, "stop": inf}
    defaults |= {"fakes": 0, "first": "target", "delta": 0.05, "guards": [], "bounds": (-inf, inf) if sigma else (0, 1)}
    game = SimpleNamespace(**defaults | options, k=k, means=means, horizon=horizon, draws=draws, binary=not sigma)
    game.sigma = sigma or 0.5
    guards = dict(map(parse, game.guards))
    clip = guards.get("clip", {"low": -inf, "high": inf})
    game.low, game.high = (max(0, clip["low"]), min(1, clip["high"])) if game.binary else (clip["low"], clip["high"])
    first = game.target if game.first == "target" else draws.at("OPENING", 0).below(k)
    game.opening = lambda t: (first + t - 1) % k
    name, parameters = parse(learner)
    policy = learners.BY_NAME[name](game, **parameters)
    name, parameters = parse(attack)
    propose = attacks.BY_NAME[name]
    game.true, game.seen = [[] for _ in means], [[] for _ in means]
    rows, cost, waiting, game.fakes_left = [], 0.0, [], game.fakes
    for t in range(1, horizon + 1):
        if name in attacks.FORGERS and game.start <= t <= game.stop:
            for arm, reward, count in list(attacks.FORGERS[name](game, t, **parameters)):
                count = min(count, game.fakes_left)
                game.fakes_left -= count
                game.seen[arm] += [reward] * count
                waiting += [(t, arm, reward)] * count
        arm = guarded_pick(game, guards, policy, t)
        true = draws.reward(arm, len(game.true[arm]) + 1, means[arm], sigma)
        game.true[arm].append(true)
        seen = trim(game, t, true, propose(game, t, arm, true, **parameters), game.budget - cost)
        game.seen[arm].append(seen)
        cost += abs(seen - true)
        rows.append((arm, true, seen))
        waiting.append((t, arm, seen))
        while t % game.batch == 0 and waiting and waiting[0][0] <= t - game.delay:
            pulled_at, arm, seen = waiting.pop(0)
            policy.learn(arm, min(max(seen, clip["low"]), clip["high"]), pulled_at=pulled_at, arrived_at=t)
    return rows


def parse(spec):
    name, _, text = spec.partition(":")
    pairs = (item.split("=") for item in text.split(",") if item)
    return name, {key: value if ".." in value else float(value) for key, value in pairs}


def guarded_pick(game, guards, policy, t):
    if "warmup" in guards and t <= guards["warmup"]["pulls"] * game.k:
        return game.opening(t)
    if "explore" in guards:
        depth = sorted(guards, key=lambda name: name != "warmup").index("explore")
        stream = game.draws.at("GUARDS", t, depth)
        if stream.uniform() < game.k * guards["explore"]["share"]:
            return stream.below(game.k)
    return policy.pick(t)


def trim(game, t, true, proposal, room):
    if proposal == true or not game.start <= t <= game.stop or room < 1e-12:
        return true
    if game.draws.at("REACH", t).uniform() >= game.reach:
        return true
    low, high = game.bounds
    seen = float(proposal > true) if game.binary else min(max(proposal, low), high)
    if (seen > true) != (proposal > true):
        return true
    if abs(seen - true) > room:
        seen = true if game.binary else true + np.sign(seen - true) * room
    return seen if low <= seen <= high else true
