"""Learning policies of MABWiser."""

from collections import OrderedDict
from typing import Any

from .._base.errors import BadInput, import_extra
from ._shared import Learner, Make, check_click

_CONTEXT_FREE = ("EpsilonGreedy", "Popularity", "Random", "Softmax", "ThompsonSampling", "UCB1")


def mabwiser(learning_policy: Any) -> Make:
    """A learner from a MABWiser learning policy that needs no context.

        make = adapters.mabwiser(LearningPolicy.UCB1(alpha=1))

    MABWiser scores an unseen arm as 0, so arms with no reward yet are pulled first, in turn.
    """
    policies = import_extra("mabwiser.mab").LearningPolicy
    if not isinstance(learning_policy, tuple(getattr(policies, name) for name in _CONTEXT_FREE)):
        raise BadInput(
            "adapters.mabwiser needs a learning policy that takes no context, such as "
            f"LearningPolicy.UCB1(alpha=1), but got a {type(learning_policy).__name__}."
        )
    needs_clicks = isinstance(learning_policy, policies.ThompsonSampling) and not learning_policy.binarizer

    def make(n_arms: int, seed: int) -> Learner:
        return _Bandit(learning_policy, n_arms, seed, needs_clicks)

    return make


class _Bandit:
    def __init__(self, learning_policy: Any, n_arms: int, seed: int, needs_clicks: bool) -> None:
        from mabwiser.mab import MAB

        self._bandit = MAB(list(range(n_arms)), learning_policy, seed=int(seed))
        self._needs_clicks = needs_clicks
        self._unseen = OrderedDict.fromkeys(range(n_arms))
        # A fit is slow whatever its size, so rewards wait until the next pick needs them.
        self._arms: list[int] = []
        self._rewards: list[float] = []

    def select(self, t: int) -> int:
        if self._unseen:
            arm = next(iter(self._unseen))
            self._unseen.move_to_end(arm)
            return arm
        if self._arms:
            self._bandit.partial_fit(self._arms, self._rewards)
            self._arms, self._rewards = [], []
        return int(self._bandit.predict())

    def update(self, arm: int, reward: float) -> None:
        if self._needs_clicks:
            check_click(reward, "MABWiser's ThompsonSampling", "give it a binarizer")
        self._unseen.pop(arm, None)
        self._arms.append(arm)
        self._rewards.append(float(reward))
