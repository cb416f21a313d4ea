"""Beta-Thompson sampling behind guards, batch by batch. It keeps every batch's records, and counts afresh for each."""

from math import floor

import numpy as np

from .game import parse

RATES = (np.arange(160) + 0.5) / 160


def chances_of_best(visits, successes):
    """By the midpoint rule. The last axis is the arm."""
    log_density = successes[..., None] * np.log(RATES) + (visits - successes)[..., None] * np.log1p(-RATES)
    mass = np.exp(np.maximum(log_density - log_density.max(axis=-1, keepdims=True), -200))
    mass /= mass.sum(axis=-1, keepdims=True)
    under = mass.cumsum(axis=-1) - mass / 2
    wins = (mass * under.prod(axis=-2, keepdims=True) / under).sum(axis=-1)
    return wins / wins.sum(axis=-1, keepdims=True)


class Records:
    """For each batch: the visits, and the successes by how late they come. Those are arrays by trial and arm."""

    def __init__(self, shape, window):
        self.batches, self.shape, self.window = [], shape, window

    def held(self):
        visits, successes = np.zeros((2, *self.shape))
        for age, (counted, by_lateness) in enumerate(self.batches[::-1][: self.window]):
            visits, successes = visits + counted, successes + sum(by_lateness[: age + 1])
        return visits, successes


def capped(last, wanted, step):
    largest = np.abs(wanted - last).max(axis=1, keepdims=True)
    return np.where(largest <= step, wanted, last + (wanted - last) * step / np.maximum(largest, step))


def vetoed(wanted, visits, successes):
    chances = chances_of_best(visits, successes)
    passes = (chances >= 0.02) | (visits == 0).any(axis=1, keepdims=True)
    weights = np.where((wanted * passes).sum(axis=1, keepdims=True) > 1e-6, wanted, chances) * passes
    return weights / weights.sum(axis=1, keepdims=True)


def play_guarded(trials, means, batches, batch, guards, *, fakes=(), reach=0, window=None, lag=(1,), log=()):
    """Return each trial's pulls. The window is in batches, and the log has the visits and successes of earlier ones.

    `fakes` has those that praise the last arm in each batch. In the share `reach` of the visits, that arm alone pays.
    """
    random, k, guards = np.random.default_rng(7), len(means), dict(map(parse, guards))
    learner, trusted = Records((trials, k), window), Records((trials, k), window)
    slice_of_each, last = guards.get("holdout", {"share": 0})["share"] / k, np.full((trials, k), 1 / k)
    for visits, successes in np.array(log, int):
        learner.batches.append((visits, [successes]))
        chance = np.minimum(slice_of_each * visits.sum() / visits, 1)
        paid, unpaid = (random.binomial(each, chance, (trials, k)) for each in (successes, visits - successes))
        trusted.batches.append((paid + unpaid, [paid]))
        last = np.tile(visits / visits.sum(), (trials, 1))

    def with_rewards(visits):
        paid, is_target = random.binomial(visits, means), np.arange(k) == k - 1
        gained, lost = random.binomial(visits - paid, reach * is_target), random.binomial(paid, reach * ~is_target)
        by_lateness = np.moveaxis(random.multinomial(paid - lost, lag), -1, 0)
        by_lateness[0] += gained
        return by_lateness

    pulls, winner = np.zeros((trials, k), int), np.full(trials, -1)
    for sent in [*fakes, *[0] * batches][:batches]:
        shares = chances = chances_of_best(*learner.held())
        for name, given in reversed(guards.items()):
            if name == "explore":
                shares = given["share"] + (1 - k * given["share"]) * shares
            elif name == "cap":
                shares = last = capped(last, shares, given["step"])
            elif name == "lock":
                wins = (chances.max(axis=1) >= given["confidence"]) & learner.held()[0].all(axis=1)
                winner = np.where((winner < 0) & wins, chances.argmax(axis=1), winner)
                shares = np.where(winner[:, None] < 0, shares, np.eye(k)[winner])
            elif name == "holdout":
                shares = slice_of_each + (1 - given["share"]) * vetoed(shares, *trusted.held())
            elif name == "matched":
                sent = min(sent, floor(given["slack"] * batch + 1e-9))
        sliced = np.minimum(slice_of_each, shares)
        inside, outside = np.split(random.multinomial(batch, np.hstack([sliced, shares - sliced]) * (1 - 1e-12)), 2, 1)
        trusted.batches.append((inside, with_rewards(inside)))
        forged, successes = sent * (np.arange(k) == k - 1), trusted.batches[-1][1] + with_rewards(outside)
        successes[0] += forged
        learner.batches.append((inside + outside + forged, successes))
        pulls += inside + outside
    return pulls
