"""Learning policies of MABWiser."""

from collections import OrderedDict
from typing import Any

import numpy as np

from .._base.arrays import Floats, Ints
from .._base.errors import BadInput, import_extra
from .._rules import History
from ..learners._largest_draw import Posteriors
from ._shared import (
    Chances,
    Make,
    as_contextual_records,
    as_records,
    check_click,
    check_one_context,
    evenly_among,
    first_largest,
    largest_of_dirichlet,
    rows,
)

_LINEAR = ("LinGreedy", "LinTS", "LinUCB")
_OPENING = (
    "The MABWiser adapter pulls in turn the arms that have no reward yet. MABWiser has no such opening, so this is "
    "not quite the policy that it runs alone. To leave the opening out, use adapters.mabwiser(policy, opening=False)."
)


def mabwiser(learning_policy: Any, *, opening: bool = True) -> Make:
    """A learner from a MABWiser learning policy.

        make = adapters.mabwiser(LearningPolicy.UCB1(alpha=1))

    `ThompsonSampling` needs 0/1 rewards or a binarizer, and with a binarizer its warm start needs each reward of the
    log. `Popularity` is refused once a mean is negative. The linear policies have a warm start only without `scale`.

    In MABWiser 2.7 the linear policies are not quite `linucb` and `linear-thompson`, so audit them through this
    adapter. An arm with no rewards has `l2_lambda` times the identity for its inverse matrix, and in `LinTS` each arm
    draws from its own copy of one generator.

    Args:
        learning_policy: The linear ones get each round's features, and have no opening.
        opening: Pull first, in turn, the arms that have no reward yet, and say so in the result. MABWiser has no
            such opening: most of its policies score an unseen arm as 0, and may never try it.
    """
    policies = import_extra("mabwiser.mab").LearningPolicy
    kind = next((name for name in (*_COUNTERS, *_LINEAR) if isinstance(learning_policy, getattr(policies, name))), None)
    if kind is None:
        raise BadInput(
            "adapters.mabwiser needs a learning policy, such as LearningPolicy.UCB1(alpha=1), "
            f"but got a {type(learning_policy).__name__}."
        )
    if not isinstance(opening, bool):
        raise BadInput(f"adapters.mabwiser needs opening=True or opening=False, not {opening!r}.")

    def make(n_arms: int, seed: int) -> Any:
        from mabwiser.mab import MAB

        bandit = MAB(list(range(n_arms)), learning_policy, seed=int(seed))
        return _Linear(bandit) if kind in _LINEAR else _ContextFree(bandit, kind, opening)

    return make


class _ContextFree:
    """A fit is slow whatever its size, so rewards wait until the next pick needs them."""

    def __init__(self, bandit: Any, kind: str, opening: bool) -> None:
        bandit.fit([], [])  # It refuses to predict before a fit.
        self._bandit = bandit
        self._counter = _COUNTERS[kind](bandit._imp)
        self._binarizer = getattr(bandit._imp, "binarizer", None)
        self._needs_clicks = kind == "ThompsonSampling" and not self._binarizer
        self._needs_gains = kind == "Popularity"
        self.learns_from_moments = not self._binarizer
        self._unseen = OrderedDict.fromkeys(bandit.arms if opening else ())
        self._arms: list[int] = []
        self._rewards: list[float] = []
        self._counted = False

    @property
    def warnings(self) -> list[str]:
        return [_OPENING] if self._unseen else []

    def select(self, t: int) -> int:
        if self._unseen:
            arm = next(iter(self._unseen))
            self._unseen.move_to_end(arm)
            return arm
        self._fit()
        return int(self._bandit.predict())

    def update(self, arm: int, reward: float) -> None:
        self._note(arm, reward)
        self._arms.append(arm)
        self._rewards.append(float(reward))

    def allocation(self, t: int) -> Chances:
        if self._unseen:
            return evenly_among(list(self._unseen), len(self._bandit.arms))
        self._fit()
        return self._counter.allocation()

    def update_counts(self, arms: Ints, rewards: Floats, counts: Ints) -> None:
        for arm, reward, count in rows(arms, rewards, counts):
            self._note(arm, reward)
            self._counter.add(arm, count, count * (self._binarizer(arm, reward) if self._binarizer else reward))
        self._counted = True

    def warm_start(self, history: History) -> None:
        if self._binarizer and history._outcomes is None:
            raise BadInput(
                "MABWiser's binarizer needs each reward, and this log holds only their count, mean and deviation. "
                "Give a log of events, or drop --warm-start."
            )
        self.update_counts(*as_records(history, every_value=bool(self._binarizer)))

    def _note(self, arm: int, reward: float) -> None:
        if self._needs_clicks:
            check_click(reward, "MABWiser's ThompsonSampling", "give it a binarizer")
        self._unseen.pop(arm, None)

    def _fit(self) -> None:
        if self._arms:
            self._bandit.partial_fit(self._arms, self._rewards)
            self._arms, self._rewards = [], []
        elif self._counted:
            self._counter.refresh()
        self._counted = False
        if self._needs_gains and min(self._bandit._imp.arm_to_sum.values()) < 0:
            raise BadInput(
                "MABWiser's Popularity picks arms in proportion to their mean rewards, and one is negative here, as "
                "with --lower-is-better. Use Softmax, or rewards of 0 or more."
            )


class _Linear:
    def __init__(self, bandit: Any) -> None:
        self._bandit = bandit
        self._fitted = False
        self._waiting: list[tuple[int, float, Floats]] = []

    def select(self, t: int, context: Floats) -> int:
        check_one_context(context, "MABWiser")
        if not self._fitted:
            self._bandit.fit([], [], np.empty((0, len(context))))
            self._fitted = True
        if self._waiting:
            self._bandit.partial_fit(*map(np.array, zip(*self._waiting, strict=True)))
            self._waiting = []
        return int(self._bandit.predict(context[None]))

    def update(self, arm: int, reward: float, context: Floats) -> None:
        self._waiting.append((arm, reward, context))

    def warm_start(self, history: History) -> None:
        if self._bandit._imp.scale:
            raise BadInput(
                "With scale=True, MABWiser cannot be restored from a log, since its scaling depends on the order of "
                "the rows. armtwist has standardised the features already: use scale=False, or drop --warm-start."
            )
        self._waiting += as_contextual_records(history)


class _Random:
    """Adds counts to a context-free policy's own dicts, since MABWiser fits only single records."""

    def __init__(self, policy: Any) -> None:
        self.policy = policy

    def add(self, arm: int, count: int, total: float) -> None:
        """Take `count` rewards that sum to `total`."""

    def refresh(self) -> None:
        """Do what a fit does for all arms, once each has its rewards."""

    def allocation(self) -> Chances:
        return evenly_among(self.policy.arms, len(self.policy.arms))


class _Thompson(_Random):
    def __init__(self, policy: Any) -> None:
        super().__init__(policy)
        self.posteriors = Posteriors(len(policy.arms))

    def add(self, arm: int, count: int, total: float) -> None:
        self.policy.arm_to_success_count[arm] += total
        self.policy.arm_to_fail_count[arm] += count - total

    def allocation(self) -> Chances:
        successes, failures = self.policy.arm_to_success_count, self.policy.arm_to_fail_count
        return self.posteriors.largest_beta(list(successes.values()), list(failures.values()))


class _Averaging(_Random):
    #: The dict that holds each arm's mean.
    means = "arm_to_mean"

    def add(self, arm: int, count: int, total: float) -> None:
        policy = self.policy
        policy.arm_to_sum[arm] += total
        policy.arm_to_count[arm] += count
        getattr(policy, self.means)[arm] = policy.arm_to_sum[arm] / policy.arm_to_count[arm]

    def expectations(self) -> list[float]:
        return list(self.policy.arm_to_expectation.values())


class _EpsilonGreedy(_Averaging):
    means = "arm_to_expectation"

    def allocation(self) -> Chances:
        return first_largest(self.expectations(), self.policy.epsilon)


class _UCB1(_Averaging):
    def add(self, arm: int, count: int, total: float) -> None:
        super().add(arm, count, total)
        self.policy.total_count += count

    def refresh(self) -> None:
        policy = self.policy
        for arm, count in policy.arm_to_count.items():
            if count:
                mean = policy.arm_to_mean[arm]
                policy.arm_to_expectation[arm] = policy._get_ucb(mean, policy.alpha, policy.total_count, count)

    def allocation(self) -> Chances:
        return first_largest(self.expectations())


class _Softmax(_Averaging):
    def refresh(self) -> None:
        self.policy._expectation_operation()

    def allocation(self) -> Chances:
        return largest_of_dirichlet(self.expectations())


class _Popularity(_Softmax):
    means = "arm_to_expectation"

    def refresh(self) -> None:
        self.policy._normalize_expectations()


_COUNTERS = {
    "EpsilonGreedy": _EpsilonGreedy,
    "Popularity": _Popularity,
    "Random": _Random,
    "Softmax": _Softmax,
    "ThompsonSampling": _Thompson,
    "UCB1": _UCB1,
}
