"""Greedy, with rounds of uniform exploration."""

from math import log, log1p, sqrt

from .._base.arrays import Floats
from .._base.errors import BadInput
from .._base.parameters import AUTO, MAX_ROUNDS, NonNegative, Probability
from .._machine.random import geometric
from .._rules import Allocation, Bypassed, Setting
from ._index import IndexLearner
from ._learner import Leader


class EpsilonGreedy(IndexLearner):
    """Pulls the arm with the largest mean, except in rounds in which it explores a random arm.

    With K arms, round t explores with probability min(1, c K / t), or with a fixed epsilon. Unlike the source's
    algorithm, it opens with one pull of each arm.

    Args:
        c: The scale of the decaying rate. By default 1, unless epsilon is given.
        epsilon: A fixed rate, in place of c.

    Example:
        >>> from armtwist import learners, rewards, simulate
        >>> learner = learners.EpsilonGreedy(epsilon=0.2)
        >>> run = simulate(rewards.Bernoulli([1, 0]), learner, horizon=2000, trials=1, engine="python")
        >>> print(run.target_share.round(1))  # The worse arm gets epsilon / K.
        [0.1]

    References:
        Zuo, "Near Optimal Adversarial Attack on UCB Bandits", arXiv 2008.09312, Algorithm 4.
    """

    name = "epsilon-greedy"
    rule = "a uniform arm with probability min(1, c K / t) or epsilon, else the largest mean"
    source = "Zuo, arXiv 2008.09312, Algorithm 4"
    shortcuts = ("leap", "batch", "stride")
    _state_is_counts = True
    _leads_by = Leader.GREEDY
    _bypassed = Bypassed(batch=("index", "bonus", "next_exploration", "draw_exploration"))

    c: NonNegative = AUTO
    epsilon: Probability = AUTO

    def setup(self) -> None:
        self.exploration_round = 0
        self.exploration_arm = 0
        self._extra_round = 0

    def exploration_rate(self, t: int) -> float:
        return min(1.0, self.epsilon + self.c * self.n_arms / t)

    def probabilities(self, t: int, p: Floats) -> None:
        self._score_arms(t)
        self._share_among_leaders(self.exploration_rate(t) / self.opening.n_available, p)

    def _draw(self, t: int) -> int:
        if t == self.next_exploration(t):
            return self.exploration_arm if self.opening.n_available == self.n_arms else self._explored(t)
        self._score_arms(t)
        return self.leader(t)

    def _explored(self, t: int) -> int:
        """Draw the arm now, since the one that was drawn ahead did not know which are available."""
        self.random.seek(-t)
        return self.opening.any_arm(self.random)

    def next_exploration(self, t: int) -> int:
        while self.exploration_round < t:
            self.draw_exploration(max(self.exploration_round + 1, t))
        return self.exploration_round

    def draw_exploration(self, t: int) -> None:
        """Find the first exploration from round t on, by thinning: the rate never rises."""
        self.random.seek(t)
        while t <= MAX_ROUNDS:
            rate = self.exploration_rate(t)
            if rate < 1:
                gap = log(self.random.uniform()) / log1p(-max(rate, 1e-300))
                t += int(min(gap, MAX_ROUNDS))
            if self.random.uniform() * rate < self.exploration_rate(t):
                break
            t += 1
        self.exploration_round = t
        self.exploration_arm = self.random.below(self.n_arms)

    def _share_out(self, t: int, last: int, allocation: Allocation) -> int:
        """Play a stretch at the rate of its last round, and what a falling rate has over that as single rounds."""
        if t != self._extra_round:
            last = self._stretch_end(t, last)
            self._extra_round = self._next_extra(t, last)
        if t == self._extra_round:
            allocation.p[:] = 1 / self.n_arms
            self.opening.mask(allocation.p)
            return t
        self.probabilities(last, allocation.p)
        return self._extra_round - 1 if self._extra_round else last

    def _stretch_end(self, t: int, last: int) -> int:
        """End a stretch so soon that it has about one extra round."""
        falls_after = self.c * self.n_arms
        if falls_after == 0:
            return last
        return min(last, max(t, int(min(falls_after if t <= falls_after else t + t / sqrt(falls_after), 2e18))))

    def _next_extra(self, t: int, last: int) -> int:
        """Find the stretch's first extra exploration, by thinning. It is 0 if there is none."""
        rate = self.exploration_rate(last)
        self.random.seek(t)
        while t <= last and self.exploration_rate(t) > rate:
            excess = self.exploration_rate(t) - rate
            t += geometric(self.random, excess / (1 - rate))
            if t <= last and self.random.uniform() * excess < self.exploration_rate(t) - rate:
                return t
            t += 1
        return 0

    def _extra_allocations(self, setting: Setting) -> float:
        return sqrt(min(self._resolved(setting)["c"] * setting.n_arms, setting.horizon)) * log(setting.horizon)

    def _fixed_exploration_rate(self) -> float:
        return (self.epsilon or 0.0) if type(self) is EpsilonGreedy else 0.0

    def _automatic(self, setting: Setting) -> dict[str, float]:
        return {"c": 1.0 if self.epsilon is None else 0.0, "epsilon": 0.0}

    def _check(self) -> None:
        if self.c is not None and self.epsilon is not None:
            raise BadInput("epsilon-greedy takes c for a decaying rate or epsilon for a fixed one: drop one.")
