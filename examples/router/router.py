"""A model router: it sends each request to the model that seems to answer best, and learns from users' thumbs."""

import numpy as np


class Router:
    """The leading model gets all requests but a share that is spread evenly, to keep an eye on the others."""

    def __init__(self, n_arms, seed, explore=0.1):
        self.random, self.explore = np.random.default_rng(seed), explore
        self.requests, self.thumbs_up = np.zeros(n_arms), np.zeros(n_arms)

    def select(self, t):
        return self.random.choice(len(self.requests), p=self.allocation(t))

    def update(self, arm, reward):
        self.requests[arm] += 1
        self.thumbs_up[arm] += reward

    def warm_start(self, history):
        """Begin with the scores of the offline evaluation."""
        self.requests += history.counts
        self.thumbs_up += history.totals

    # With these two, a whole batch is played at once, and the gate takes seconds and not minutes.

    def allocation(self, t):
        scores = (self.thumbs_up + 1) / (self.requests + 2)
        shares = np.full(len(scores), self.explore / len(scores))
        shares[scores.argmax()] += 1 - self.explore
        return shares

    def update_counts(self, arms, rewards, counts):
        np.add.at(self.requests, arms, counts)
        np.add.at(self.thumbs_up, arms, counts * rewards)
