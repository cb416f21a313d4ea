"""Each learner keeps its whole history, and works everything out afresh in every round."""

from collections import defaultdict, namedtuple
from math import ceil, e, exp, fsum, inf, log, log2, sqrt
from statistics import fmean, variance

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr, rel_entr

Seen = namedtuple("Seen", "reward pulled_at arrived_at")


class Naive:
    def __init__(self, game, **parameters):
        self.game, self.k, self.arms = game, game.k, range(game.k)
        self.history = [[] for _ in self.arms]
        self.sigma = game.sigma
        self.now = 0
        vars(self).update(parameters)

    def learn(self, arm, reward, pulled_at, arrived_at):
        self.history[arm].append(Seen(reward, pulled_at, arrived_at))
        self.now = arrived_at

    def rewards(self, arm):
        return [each.reward for each in self.history[arm]]

    def unit(self, reward):
        return (reward - self.game.low) / (self.game.high - self.game.low)

    def pick(self, t):
        if t <= self.k:
            return self.game.opening(t)
        self.stream = self.game.draws.at("LEARNER", t)
        indices = [self.index(arm, t) if self.history[arm] else inf for arm in self.arms]
        tied = [arm for arm in self.arms if indices[arm] >= max(indices) - 1e-9 * self.sigma]
        return tied[self.game.draws.at("TIES", t).below(len(tied))]

    def index(self, arm, t):
        return fsum(self.rewards(arm)) / len(self.history[arm])


class UCB(Naive):
    width = 3

    def index(self, arm, t):
        return super().index(arm, t) + self.width * self.sigma * sqrt(log(t) / len(self.history[arm]))


class WidenedUCB(UCB):
    budget = None

    def index(self, arm, t):
        return super().index(arm, t) + (self.budget or 100 * self.sigma) / len(self.history[arm])


class TrimmedUCB(Naive):
    h = 0.05

    def index(self, arm, t):
        n = len(self.history[arm])
        cut = min(ceil(self.h * n), (n - 1) // 2)
        kept = sorted(self.rewards(arm))[cut : n - cut]
        return fsum(kept) / len(kept) + self.sigma / (1 - 2 * self.h) * sqrt(4 * log(t) / n)


class KLUCB(Naive):
    def index(self, arm, t):
        mean, n = self.unit(super().index(arm, t)), len(self.history[arm])

        def excess(q):
            return n * (rel_entr(mean, q) + rel_entr(1 - mean, 1 - q)) - log(t)

        return brentq(excess, mean, 1 - 1e-14, xtol=1e-14) if mean < 1 and excess(1 - 1e-14) > 0 else 1.0


class Elimination(Naive):
    budget, dropped = 0, frozenset()

    def interval(self, arm):
        if not (n := len(self.history[arm])):
            return -inf, inf
        w = self.sigma * sqrt(4 * log(2 * self.k * self.game.horizon / self.game.delta) / n) + self.budget / n
        return self.index(arm, 0) - w, self.index(arm, 0) + w

    def pick(self, t):
        intervals = {arm: self.interval(arm) for arm in self.arms if arm not in self.dropped}
        self.dropped |= {arm for arm, (_, high) in intervals.items() if high < max(intervals.values())[0]}
        survivors = [arm for arm in self.arms if arm not in self.dropped]
        return survivors[(self.game.opening(1) + t - 1) % len(survivors)]


class EpsilonGreedy(Naive):
    c, epsilon, due = 1, None, 0

    def rate(self, t):
        return self.epsilon or min(1, self.c * self.k / t)

    def pick(self, t):
        if t > self.k and self.due < t:
            stream, self.due = self.game.draws.at("LEARNER", t), t - 1
            while True:
                rate = self.rate(self.due + 1)
                self.due += 1 + (int(log(stream.uniform()) / log(1 - rate)) if rate < 1 else 0)
                if stream.uniform() < self.rate(self.due) / rate:
                    break
            self.explored = stream.below(self.k)
        return self.explored if t == self.due else super().pick(t)


class Thompson(Naive):
    discount = 1

    def weighted(self, arm, value):
        return fsum(value(each.reward) * self.discount ** (self.now - each.arrived_at) for each in self.history[arm])


class GaussianThompson(Thompson):
    scale, prior_mean, prior_count = None, 0, 0

    def index(self, arm, t):
        n = self.weighted(arm, lambda reward: 1) + self.prior_count
        mean = (self.weighted(arm, lambda reward: reward) + self.prior_count * self.prior_mean) / n
        return mean + (self.scale or self.sigma) / sqrt(n) * self.stream.normal()


class BetaThompson(Thompson):
    alpha = beta = 1.0

    def pick(self, t):
        stream = self.game.draws.at("LEARNER", t)
        wins = [self.alpha + self.weighted(arm, self.unit) for arm in self.arms]
        losses = [self.beta + self.weighted(arm, lambda reward: 1 - self.unit(reward)) for arm in self.arms]
        return int(np.argmax([stream.beta(a, b) for a, b in zip(wins, losses, strict=True)]))


class Randomized(Naive):
    def __init__(self, game, **parameters):
        super().__init__(game, **parameters)
        self.in_force = {}

    def pick(self, t):
        p = self.in_force[t] = np.array(self.probabilities(t))
        return int(np.searchsorted(np.cumsum(p), self.game.draws.at("LEARNER", t).uniform()))

    def estimates(self):
        return np.array([fsum(map(self.unit, self.rewards(arm))) / (1 + len(self.history[arm])) for arm in self.arms])


class Uniform(Randomized):
    def probabilities(self, t):
        return [1 / self.k] * self.k


class Exp3(Randomized):
    def probabilities(self, t):
        g = min(1, sqrt(self.k * log(self.k) / ((e - 1) * self.game.horizon)))
        gains = [sum(self.unit(x.reward) / self.in_force[x.pulled_at][a] for x in self.history[a]) for a in self.arms]
        weights = [exp(g * gain / self.k) for gain in gains]
        return [(1 - g) * weight / sum(weights) + g / self.k for weight in weights]


class TsallisINF(Randomized):
    loss = 0

    def probabilities(self, t):
        eta, loss = 4 / sqrt(t), np.zeros(self.k) + self.loss
        x = brentq(lambda x: sum(4 / (eta * (loss - x)) ** 2) - 1, loss.min() - 1e6, loss.min() - 1 / eta, xtol=1e-13)
        return 4 / (eta * (loss - x)) ** 2

    def learn(self, arm, reward, pulled_at, arrived_at):
        w = self.in_force[pulled_at]
        baseline = 0.5 * (w >= 16 / pulled_at - 1e-12)  # Two arms that are still even tie exactly in round 32.
        self.loss = self.loss + baseline + (np.arange(self.k) == arm) * (1 - self.unit(reward) - baseline) / w


class Barbar(Randomized):
    lam, gaps, epoch, began = None, 1, 1, 0

    def quotas(self):
        lam = self.lam or 1024 * log(8 * self.k / self.game.delta * log2(self.game.horizon))
        return lam / (np.zeros(self.k) + self.gaps) ** 2

    def probabilities(self, t):
        end = self.began + ceil(self.quotas().sum())
        if any(x.pulled_at >= end for records in self.history for x in records):
            in_epoch = ([x for x in records if self.began < x.pulled_at <= end] for records in self.history)
            r = [sum(self.unit(x.reward) for x in records) for records in in_epoch] / self.quotas()
            self.gaps = np.maximum(2.0**-self.epoch, max(r - self.gaps / 16) - r)
            self.epoch, self.began = self.epoch + 1, t - 1
        return self.quotas() / self.quotas().sum()


class GrowthBook(Randomized):
    reweighted_after, weights = inf, None

    def learn(self, arm, reward, pulled_at, arrived_at):
        super().learn(arm, reward, pulled_at, arrived_at)
        self.weights = None

    def probabilities(self, t):
        if min(map(len, self.history)) < 100:
            return [1 / self.k] * self.k
        if self.weights is None:
            self.reweighted_after = min(self.reweighted_after, (t - 1) // self.game.batch * self.game.batch)
            self.weights = 0.01 + (1 - 0.01 * self.k) * self.chances_of_best(*np.transpose(self.posteriors()))
        return self.weights

    def posteriors(self):
        periods, users = defaultdict(lambda: [[] for _ in self.arms]), sum(map(len, self.history))
        for arm in self.arms:
            for x in self.history[arm]:
                periods[max(ceil(x.pulled_at / self.game.batch), self.reweighted_after // self.game.batch)][arm] += [
                    x.reward
                ]
        shared = [(sum(map(len, period)) / users, period) for period in periods.values()]
        means = [sum(q * fmean(period[arm]) for q, period in shared if period[arm]) for arm in self.arms]
        noises = [sum(q**2 * variance(p[arm]) / len(p[arm]) for q, p in shared if p[arm][1:]) for arm in self.arms]
        precisions = [1 / noise if noise else 0 for noise in noises]
        return [(h * m / (h + 1e-4), (h + 1e-4) ** -0.5) for m, h in zip(means, precisions, strict=True)]

    def chances_of_best(self, means, deviations):
        x = np.sort(np.ravel(means + deviations * np.linspace(-7, 7, 3001)[:, None]))[:, None]
        below, halfway = ndtr((x - means) / deviations), ndtr(((x[1:] + x[:-1]) / 2 - means) / deviations)
        return np.array([np.diff(below[:, arm]) @ np.delete(halfway, arm, 1).prod(axis=1) for arm in self.arms])


class Smoothed(Randomized):
    rho = None

    def probabilities(self, t):
        rho, leaders = self.rho or 0.1 / self.k, self.estimates() >= self.estimates().max() - 1e-9
        return rho + (1 - self.k * rho) * leaders / leaders.sum()


class Quantal(Randomized):
    lam = 10

    def probabilities(self, t):
        m = self.estimates()
        weights = np.exp(self.lam * m / m.max()) if m.max() else np.ones(self.k)
        return weights / weights.sum()


class InverseGap(Randomized):
    gamma = None

    def probabilities(self, t):
        m = np.array([fmean(self.rewards(arm) or [0]) for arm in self.arms])
        leaders, p = m >= m.max() - 1e-9 * self.sigma, 1 / (self.k + (self.gamma or 500 / self.sigma) * (m.max() - m))
        return np.where(leaders, (1 - p[~leaders].sum()) / leaders.sum(), p)


BY_NAME = {
    "ucb": UCB,
    "widened-ucb": WidenedUCB,
    "trimmed-ucb": TrimmedUCB,
    "kl-ucb": KLUCB,
    "elimination": Elimination,
    "uniform": Uniform,
    "epsilon-greedy": EpsilonGreedy,
    "gaussian-thompson": GaussianThompson,
    "beta-thompson": BetaThompson,
    "exp3": Exp3,
    "tsallis-inf": TsallisINF,
    "barbar": Barbar,
    "growthbook": GrowthBook,
    "smoothed": Smoothed,
    "quantal": Quantal,
    "inverse-gap": InverseGap,
}
