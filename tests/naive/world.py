"""A bandit with a window, late rewards and moving arms. It keeps every visit, and counts afresh at each update."""

import numpy as np


def play_world(trials, means, horizon, batch, *, window=None, lag=(1,), changes=(), closed=(), fakes=0, discount=1):
    """Return each trial's pulls and regret under Beta-Thompson sampling.

    `changes` are (first round, means), and `closed` are (arm, first round, last round). The fakes praise the last arm,
    and are sent in round 1.
    """
    random, every, n_arms = np.random.default_rng(5), np.arange(trials), len(means)
    visits, pulls, regret = [], np.zeros((trials, n_arms), int), np.zeros(trials)
    counts, successes = np.zeros((2, trials, n_arms))
    for t in range(1, horizon + 1):
        means = np.array(dict(changes).get(t, means))
        is_open = np.array([not any(a == arm and lo <= t <= hi for a, lo, hi in closed) for arm in range(n_arms)])
        arms = np.where(is_open, random.beta(1 + successes, 1 + counts - successes), -1).argmax(axis=1)
        pulls[every, arms] += 1
        regret += means[is_open].max() - means[arms]
        update = -(-t // batch)
        comes = update + random.choice(len(lag), trials, p=lag)
        visits.append((update, arms, 1, random.random(trials) < means[arms], comes))
        if t == 1:
            visits.append((update, n_arms - 1, fakes, True, update))
        if t % batch == 0:
            counts, successes = np.zeros((2, trials, n_arms))
            for made, arms, count, paid, comes in visits:
                if window is None or update - made < window // batch:
                    weight = count * discount ** ((update - made) * batch)
                    counts[every, arms] += weight
                    successes[every, arms] += weight * (paid & (comes <= update))
    return pulls, regret
