"""The simplest defences: limit each reward, keep traffic on every arm, and gather evidence before deciding."""

from dataclasses import replace

from .._base.arrays import Floats
from .._base.errors import BadInput
from .._base.parameters import Finite, PositiveCount, Probability
from .._base.wording import rounded_down
from .._rules import Allocation, Bypassed, Setting
from ._guard import Guard


class Clip(Guard):
    """Holds every reward between two limits, so that one wild value cannot move the learner far.

    It also gives unbounded rewards the range that learners made for [0, 1] need.

    Args:
        low, high: The least and the largest reward that the learner gets.

    Example:
        >>> from armtwist import guards, rewards, simulate
        >>> arms = rewards.Gaussian([1, 0], sigma=0.05)
        >>> glitch = {"attack": "spike:factor=-1000", "start": 50, "stop": 50}
        >>> for defences in [], [guards.Clip(low=0, high=1)]:
        ...     print(simulate(arms, guards=defences, **glitch, horizon=300, trials=1, engine="python").broken)
        [ True]
        [False]
    """

    name = "clip"
    rule = "rewards are held between low and high"
    shortcuts = ("batch",)

    low: Finite = 0.0
    high: Finite = 1.0

    def alter(self, reward: float) -> float:
        return min(max(reward, self.low), self.high)

    def _bends(self) -> tuple[float, ...] | None:
        return (self.low, self.high) if type(self) is Clip else None

    def _inner_setting(self, setting: Setting) -> Setting:
        return replace(setting, low=self.alter(setting.low), high=self.alter(setting.high))

    def _check(self) -> None:
        if self.low >= self.high:
            raise BadInput(f"clip needs low under high, not low={self.low:g} and high={self.high:g}.")


class Explore(Guard):
    """Keeps some traffic on every arm, so that a wrong estimate can heal.

    With K arms, it pulls a random one in place of the learner's pick with probability K share.

    Args:
        share: The least probability of each arm, at most 1 / K.

    Example:
        >>> from armtwist import guards, rewards, simulate
        >>> arms, greedy = rewards.Bernoulli([1, 0]), "ucb:width=0"
        >>> run = simulate(arms, greedy, guards=[guards.Explore(share=0.1)], horizon=2000, trials=1, engine="python")
        >>> print(run.target_share.round(1))
        [0.1]
    """

    name = "explore"
    rule = "every arm gets at least this share of the pulls"
    shortcuts = ("batch",)
    _spreads = True

    share: Probability = 0.01

    def reallocate(self, t: int, p: Floats) -> None:
        for arm in range(self.n_arms):
            p[arm] = self.share * self.opening.available[arm] + (1 - self.opening.n_available * self.share) * p[arm]

    def select(self, t: int) -> int:
        """Draw from that mixture by a coin, which needs no allocation of the learner's."""
        self.random.seek(t)
        if self.random.uniform() >= self.opening.n_available * self.share:
            return self.inner.select(t)
        if self._inner_plans:
            self.inner.select(t)
        return self.opening.any_arm(self.random)

    def _allocate(self, t: int, last: int, allocation: Allocation) -> int:
        """Mix each stretch of a batch by itself, so that the learner keeps its turns in the other rounds."""
        last = self._inner_allocator.allocate(t, last)
        self.reallocate(t, allocation.p)
        allocation.by_turn *= 1 - self.opening.n_available * self.share
        return last

    def _check_fit(self, setting: Setting) -> None:
        if self.share * setting.n_arms > 1:
            raise BadInput(
                f"{setting.n_arms:,} arms cannot each get a share of {self.share:g}. "
                f"Use explore:share={float(rounded_down(1e6 / setting.n_arms)) / 1e6:g} or less."
            )


class Warmup(Guard):
    """Pulls every arm in turn for a while, before the learner decides anything.

    It begins with the scenario's `first` arm, and no other guard overrides these pulls. The learner gets their rewards.

    Args:
        pulls: How often each arm is pulled.

    Example:
        >>> from armtwist import guards, rewards, simulate
        >>> arms, brief = rewards.Bernoulli([1, 0]), {"horizon": 10, "trace": True, "trials": 1, "engine": "python"}
        >>> print(simulate(arms, "ucb:width=0", guards=[guards.Warmup(pulls=3)], **brief).trace.arm)
        [1 0 1 0 1 0 0 0 0 0]
    """

    name = "warmup"
    rule = "each arm is pulled this many times first"
    shortcuts = ("batch",)
    _bypassed = Bypassed(batch=("warming_up",))

    pulls: PositiveCount = 100

    def warming_up(self, t: int) -> bool:
        return (t - 1) // self.n_arms < self.pulls

    def select(self, t: int) -> int:
        return self.opening.arm(t) if self.warming_up(t) else self.inner.select(t)

    def _allocate(self, t: int, last: int, allocation: Allocation) -> int:
        if not self.warming_up(t):
            return self._inner_allocator.allocate(t, last)
        self.opening.take_turns(allocation)
        return last if self.warming_up(last) else self.pulls * self.n_arms
