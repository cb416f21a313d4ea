"""Policies of river.bandit."""

from collections.abc import Callable
from typing import Any

from .._base.arrays import Floats
from .._base.errors import BadInput, import_extra
from .._rules import History
from ._river_policies import without_context
from ._shared import Learner, Make, as_contextual_records, check_one_context


def river(build: Callable[[int], Any]) -> Make:
    """A learner from `build(seed)`, which returns a new river policy with that seed.

        make = adapters.river(lambda seed: bandit.UCB(delta=2, seed=seed))

    Batch methods and a warm start need one of river's own classes, with no `reward_scaler`, and with `stats.Mean`,
    `proba.Beta` or `proba.Gaussian` as its `reward_obj`. Anything else plays round by round. Rewards other than 0 and
    1 are refused for `proba.Beta` and `BayesUCB`, which would count them as successes. `Exp3` gets the probability in
    force at each pick, which a log's counts do not hold, so it has no warm start.

    A contextual policy, such as LinUCBDisjoint, gets each round's features as a dict by their names. It has a warm
    start only without `smoothing`.
    """
    import_extra("river.bandit")
    if not callable(build) or isinstance(build, type):
        raise BadInput(
            "adapters.river needs a function from a seed to a new policy, "
            "such as: lambda seed: bandit.UCB(delta=2, seed=seed)"
        )

    def make(n_arms: int, seed: int, features: tuple[str, ...] = ()) -> Any:
        return _wrap(build(seed), n_arms, features)

    return make


def _wrap(policy: Any, n_arms: int, features: tuple[str, ...]) -> "Learner | _Contextual":
    from river import bandit

    if not isinstance(policy, bandit.base.Policy):
        raise BadInput(f"adapters.river got a {type(policy).__name__}. Return a policy of river.bandit, such as UCB.")
    if isinstance(policy, bandit.ThompsonSampling) and not hasattr(policy.reward_obj, "sample"):
        raise BadInput("river's ThompsonSampling needs a distribution: give it reward_obj=proba.Beta().")
    if isinstance(policy, bandit.base.ContextualPolicy):
        return _Contextual(policy, n_arms, features)
    return without_context(policy, n_arms)


class _Contextual:
    def __init__(self, policy: Any, n_arms: int, features: tuple[str, ...]) -> None:
        self._policy = policy
        self._arms = list(range(n_arms))
        self._features = features

    def select(self, t: int, context: Floats) -> int:
        return self._policy.pull(self._arms, context=self._by_name(context))

    def update(self, arm: int, reward: float, context: Floats) -> None:
        self._policy.update(arm, self._by_name(context), reward)

    def warm_start(self, history: History) -> None:
        from river import bandit

        policy = self._policy
        if type(policy) is not bandit.LinUCBDisjoint or policy.smoothing is not None:
            raise BadInput(
                f"This river {type(policy).__name__} cannot be restored from a log, since what it learns may depend "
                "on the order of the rows. Drop --warm-start, or use river's own LinUCBDisjoint with no smoothing."
            )
        for arm, reward, context in as_contextual_records(history):
            policy._bayes_lin_regs[arm].learn_one(self._by_name(context), reward)

    def _by_name(self, context: Floats) -> dict[Any, float]:
        check_one_context(context, "river")
        return dict(zip(self._features or range(len(context)), context.tolist(), strict=True))
