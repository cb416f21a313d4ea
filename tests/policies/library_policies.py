"""The libraries' policies by name, each built only when a test asks for it."""

import pytest

from armtwist import adapters

RIVER = {
    "thompson": lambda bandit, proba, seed: bandit.ThompsonSampling(proba.Beta(2, 3), seed=seed),
    "normal-thompson": lambda bandit, proba, seed: bandit.ThompsonSampling(proba.Gaussian(), burn_in=1, seed=seed),
    "ucb": lambda bandit, proba, seed: bandit.UCB(delta=0.3, seed=seed),
    "ucb-of-modes": lambda bandit, proba, seed: bandit.UCB(delta=1, reward_obj=proba.Beta(), seed=seed),
    "bayes-ucb": lambda bandit, proba, seed: bandit.BayesUCB(seed=seed),
    "greedy": lambda bandit, proba, seed: bandit.EpsilonGreedy(0.3, decay=1e-3, burn_in=2, seed=seed),
    "random": lambda bandit, proba, seed: bandit.RandomPolicy(seed=seed),
    "exp3": lambda bandit, proba, seed: bandit.Exp3(0.1, burn_in=1, seed=seed),
}
MABWISER = {
    "thompson": lambda policies: policies.ThompsonSampling(),
    "binarizer": lambda policies: policies.ThompsonSampling(lambda arm, reward: int((reward > 0.5) != (arm == 1))),
    "ucb": lambda policies: policies.UCB1(alpha=0.3),
    "greedy": lambda policies: policies.EpsilonGreedy(0.2),
    "softmax": lambda policies: policies.Softmax(tau=0.1),
    "popularity": lambda policies: policies.Popularity(),
    "random": lambda policies: policies.Random(),
}
VOWPAL_WABBIT = {
    "greedy": "--epsilon 0.1",
    "softmax": "--cb_explore_adf --softmax --lambda 5",
    "sgd": "--squarecb --sgd",
}
NAMES = [
    f"{library}:{name}"
    for library, names in (("river", RIVER), ("mabwiser", MABWISER), ("vowpalwabbit", VOWPAL_WABBIT))
    for name in names
]
WEIGHING = [name for name in NAMES if name == "river:exp3" or name.startswith("vowpalwabbit")]
COUNTING = [name for name in NAMES if name not in WEIGHING]


def library_policy(full_name):
    library, name = full_name.split(":")
    pytest.importorskip(library)
    if library == "river":
        from river import bandit, proba

        return adapters.river(lambda seed: RIVER[name](bandit, proba, seed))
    if library == "mabwiser":
        from mabwiser.mab import LearningPolicy

        return adapters.mabwiser(MABWISER[name](LearningPolicy))
    return adapters.vowpal_wabbit(VOWPAL_WABBIT[name])
