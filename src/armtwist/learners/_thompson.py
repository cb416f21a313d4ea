"""Thompson sampling: pull the arm whose posterior gives the largest draw."""

from math import inf, sqrt
from typing import Annotated

import numpy as np
from pydantic import Field

from .._base.arrays import Floats
from .._base.parameters import AUTO, Finite, NonNegative, Positive
from .._rules import Bypassed, History, Setting
from ._index import IndexLearner
from ._largest_draw import LargestBeta, LargestNormal
from ._learner import Cost, Leader, Learner

Discount = Annotated[Finite, Field(gt=0, le=1)]
PriorCount = Annotated[Finite, Field(ge=0.01, le=1e18)]


class _Thompson(Learner):
    """Keeps each arm's discounted count and sum of rewards.

    A reward's weight is `discount` to the power of the rounds since it arrived. So a batch's rewards
    weigh the same, and the memory is about 1 / (1 - discount) rounds.
    """

    source = "standard"
    _bypassed = Bypassed(stride=("posterior",), batch=("probabilities",))

    discount: Discount = 1.0

    def setup(self) -> None:
        self.weight = np.zeros(self.n_arms)
        self.total = np.zeros(self.n_arms)

    @property
    def _forgets(self) -> bool:
        return self.discount < 1

    def _age(self, rounds: int) -> None:
        kept = self.discount if rounds == 1 else self.discount ** float(rounds)
        for arm in range(self.n_arms):
            self.weight[arm] *= kept
            self.total[arm] *= kept

    def _absorb(self, arm: int, count: int, total: float) -> None:
        self.seen.add(arm, count, total)
        self.weight[arm] += count
        self.total[arm] += total

    def _revise(self, arm: int, count: int, total: float, age: int) -> None:
        self.seen.revise(arm, count, total)
        kept, is_held = self.discount ** float(age) if self.discount < 1 else 1.0, self.seen.count[arm] > 0
        self.weight[arm] = max(self.weight[arm] + kept * count, 0.0) * is_held
        self.total[arm] = (self.total[arm] + kept * total) * is_held
        self.revise(arm, count, total)

    def _restore(self, history: History) -> None:
        super()._restore(history)
        if self._forgets and self._warm_history and (batches := self._warm_history.batches):
            kept = self.discount ** (self._setting.update_every * np.arange(len(batches.counts), dtype=float)[::-1])
            self.weight[:], self.total[:] = kept @ batches.counts, kept @ batches.totals

    def _set_counts(self, arm: int, count: int, successes: int) -> None:
        self.seen.set(arm, count, float(successes))
        self.weight[arm], self.total[arm] = count, successes


class GaussianThompson(_Thompson, IndexLearner):
    """Thompson sampling with normal posteriors: draws a mean for each arm, and pulls the largest.

    An arm whose n rewards sum to S draws from Normal((S + n0 m0) / (n + n0), scale^2 / (n + n0)), where n0 is the
    prior's count and m0 its mean. Each arm is pulled once first.

    Args:
        scale: The noise that it expects. By default the scenario's sigma.
        prior_mean: The mean of the prior.
        prior_count: How many rewards the prior counts for. With 0 there is no prior.
        discount: The factor by which a reward's weight in n and S falls with each round since it arrived.

    Example:
        >>> from armtwist import learners, rewards, simulate
        >>> arms = rewards.Gaussian([1, 0], sigma=0.1)
        >>> for learner in learners.GaussianThompson(), learners.GaussianThompson(scale=1e4):
        ...     print(simulate(arms, learner, horizon=2000, trials=1, engine="python").target_share.round(1))
        [0.]
        [0.5]
    """

    name = "gaussian-thompson"
    rule = "largest draw from Normal(mean, scale^2 / n)"
    shortcuts = ("batch", "stride")
    _state_is_counts = True
    _leads_by = Leader.LARGEST_NORMAL_DRAW
    _bypassed = Bypassed(stride=("index",), batch=("index",))
    _asked_once = ()
    _cost = Cost(18, 350)

    scale: Positive = AUTO
    prior_mean: Finite = 0.0
    prior_count: NonNegative = 0.0

    def setup(self) -> None:
        super().setup()
        self._largest = LargestNormal(self.n_arms)
        self._tie_width = 0.0  # Draws tie only where rounding makes them equal.

    def posterior(self, arm: int) -> tuple[float, float]:
        """The mean and the standard deviation."""
        n = max(self.weight[arm] + self.prior_count, 1e-12)  # Discounting can wear the evidence away.
        return (self.total[arm] + self.prior_count * self.prior_mean) / n, self.scale / sqrt(n)

    def index(self, arm: int, t: int) -> float:
        mean, deviation = self.posterior(arm)
        return mean + deviation * self.random.normal()

    def probabilities(self, t: int, p: Floats) -> None:
        for arm in range(self.n_arms):
            if self.seen.count[arm] == 0 and self.opening.available[arm]:  # Such arms tie, with infinite indices.
                self._score_arms(t)
                self._share_among_leaders(0.0, p)
                return
            mean, deviation = self.posterior(arm)
            self._largest.enter(arm, mean, deviation)
        self._largest.decide_among(self.opening.available, p)

    _share_out = Learner._share_out  # Unlike other indices, a draw does not move with t.

    def _separable_gap(self, setting: Setting, best: float, second: float) -> float:
        return 20 * self._resolved(setting)["scale"]

    def _automatic(self, setting: Setting) -> dict[str, float]:
        return {"scale": self._sigma(setting)}


class BetaThompson(_Thompson):
    """Thompson sampling with Beta posteriors: draws a rate for each arm, and pulls the largest.

    An arm draws from Beta(alpha + successes, beta + failures). A reward inside the range counts as a fraction of a
    success.

    Args:
        alpha: The prior's successes.
        beta: The prior's failures.
        discount: The factor by which a reward's weight falls with each round since it arrived. The memory is about
            1 / (1 - discount) rounds.

    Example:
        >>> from armtwist import learners, rewards, simulate
        >>> for learner in learners.BetaThompson(), learners.BetaThompson(discount=0.9):
        ...     run = simulate(rewards.Bernoulli([1, 0]), learner, horizon=1000, trials=1, engine="python")
        ...     print(run.pulls[0, 1] > 15)  # One that forgets keeps returning to the worse arm.
        False
        True

    References:
        Chapelle and Li, "An Empirical Evaluation of Thompson Sampling", NeurIPS 2011.
    """

    name = "beta-thompson"
    rule = "largest draw from Beta(alpha + successes, beta + failures)"
    needs_range = True
    shortcuts = ("batch", "stride")
    _state_is_counts = True
    _leads_by = Leader.LARGEST_BETA_DRAW
    _bypassed = Bypassed(stride=("unit",))
    _cost = Cost(65, 450)

    alpha: PriorCount = 1.0
    beta: PriorCount = 1.0

    def setup(self) -> None:
        super().setup()
        self._largest = LargestBeta(self.n_arms)

    def posterior(self, arm: int) -> tuple[float, float]:
        n = self.weight[arm]
        successes = min(max((self.total[arm] - n * self.low) / (self.high - self.low), 0.0), n)
        return self.alpha + successes, self.beta + (n - successes)

    def probabilities(self, t: int, p: Floats) -> None:
        for arm in range(self.n_arms):
            a, b = self.posterior(arm)
            self._largest.enter(arm, a, b)
        self._largest.decide_among(self.opening.available, p)

    def _draw(self, t: int) -> int:
        self.random.seek(t)
        chosen, best = 0, -inf
        for arm in range(self.n_arms):
            a, b = self.posterior(arm)
            odds = self.random.gamma(a) / self.random.gamma(b)  # Ordered as the draws, but exact near 1.
            if odds > best and self.opening.available[arm]:
                chosen, best = arm, odds
        return chosen

    def _separable_gap(self, setting: Setting, best: float, second: float) -> float:
        return 20 * sqrt(max((best - setting.low) * (setting.high - second), 0.0))
