"""Policies of river.bandit."""

from collections.abc import Callable
from typing import Any

from .._base.errors import BadInput, import_extra
from ._shared import Learner, Make, Picks, check_click

_HEAVIEST_WEIGHT = 1e100


def river(build: Callable[[int], Any]) -> Make:
    """A learner from `build(seed)`, which returns a new river policy with that seed.

    make = adapters.river(lambda seed: bandit.UCB(delta=2, seed=seed))
    """
    import_extra("river.bandit")
    if not callable(build) or isinstance(build, type):
        raise BadInput(
            "adapters.river needs a function from a seed to a new policy, "
            "such as: lambda seed: bandit.UCB(delta=2, seed=seed)"
        )

    def make(n_arms: int, seed: int) -> Learner:
        return _wrap(build(seed), n_arms)

    return make


def _wrap(policy: Any, n_arms: int) -> Learner:
    from river import bandit, proba

    if not isinstance(policy, bandit.base.Policy) or isinstance(policy, bandit.base.ContextualPolicy):
        raise BadInput(
            f"adapters.river got a {type(policy).__name__}. "
            "Return a policy of river.bandit that needs no context, such as UCB."
        )
    if isinstance(policy, bandit.ThompsonSampling) and not hasattr(policy.reward_obj, "sample"):
        raise BadInput("river's ThompsonSampling needs a distribution: give it reward_obj=proba.Beta().")
    uses_beta = isinstance(policy, bandit.BayesUCB) or isinstance(policy.reward_obj, proba.Beta)
    return (_Exp3 if isinstance(policy, bandit.Exp3) else _Policy)(policy, n_arms, uses_beta)


class _Policy:
    weighs_by_probability = False

    def __init__(self, policy: Any, n_arms: int, uses_beta: bool) -> None:
        self._policy = policy
        self._arms = list(range(n_arms))
        self._uses_beta = uses_beta

    def select(self, t: int) -> int:
        return self._policy.pull(self._arms)

    def update(self, arm: int, reward: float) -> None:
        if self._uses_beta:  # It would count any other reward, even a negative one, as a success.
            check_click(reward, "river's Beta distribution", "a policy without it, such as UCB")
        self._policy.update(arm, reward)


class _Exp3(_Policy):
    """Exp3 keeps only its latest probabilities, which are the wrong ones for a delayed reward."""

    weighs_by_probability = True

    def __init__(self, policy: Any, n_arms: int, uses_beta: bool) -> None:
        super().__init__(policy, n_arms, uses_beta)
        self._picks = Picks()

    def select(self, t: int) -> int:
        self._policy._probabilities = {}
        arm = super().select(t)
        # A pick during burn-in is certain, and leaves no probabilities.
        self._picks.add(arm, self._policy._probabilities.get(arm, 1.0))
        return arm

    def update(self, arm: int, reward: float) -> None:
        self._policy._probabilities = {arm: self._picks.settle(arm)}
        weights = self._policy._weights
        try:
            super().update(arm, reward)
        except OverflowError:
            raise BadInput(
                f"river's Exp3 overflows on a reward of {reward:g}. Keep rewards in [0, 1] with --bounds 0,1."
            ) from None
        # Only the weights' ratios matter, and left alone they overflow in a long run.
        if (heaviest := weights[arm]) > _HEAVIEST_WEIGHT:
            for each in self._arms:
                weights[each] /= heaviest
