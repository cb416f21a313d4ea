"""Attacks on learners that choose by a round's features."""

from math import isfinite, log, sqrt
from typing import Annotated, cast

import numpy as np
from pydantic import AfterValidator

from .._base.errors import BadInput
from .._base.parameters import AUTO, Finite, Fraction, Name, NonNegative, Positive, PositiveCount, Probability, checked
from .._rules import Contextual, Ridge, Segment, Setting
from ._attack import Attack, AttackSetting

_GARCELON = "Garcelon et al., NeurIPS 2020, as in the authors' code"


class ContextualAttack(Contextual, Attack):
    """An attack that sees each round's features.

    Define `corrupt` or `forge`, and read `self.features(t, arm)`.
    """


class GarcelonNoise(Attack):
    """Replaces every reward of the other arms by noise around 0, so that the target wins wherever its mean is positive.

    The noise is a fresh draw of Normal(0, sigma^2), and a 0/1 reward becomes 0. The source clips what it delivers to
    [0, 1], and counts the cost before that. Here only the bounds clip, and the cost is counted after them.

    Args:
        sigma: The standard deviation of the noise. By default the scenario's.

    Example:
        >>> from armtwist import attacks, rewards, simulate
        >>> for arms in rewards.Gaussian([1, 0.5], sigma=0.1), rewards.Gaussian([1, -0.5], sigma=0.1):
        ...     print(simulate(arms, "ucb", attacks.GarcelonNoise(), horizon=200, trials=1, engine="python").broken)
        [ True]
        [False]

    References:
        The code in facebookresearch/ContextualBanditsAttacks, of Garcelon and others, "Adversarial Attacks on Linear
        Contextual Bandits", NeurIPS 2020.
    """

    name = "garcelon-noise"
    rule = "non-target rewards become fresh draws of Normal(0, sigma^2)"
    source = _GARCELON

    sigma: NonNegative = AUTO

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        if arm == self.target:
            return reward
        self.random.seek(t)
        return 0.0 if self.binary else self.sigma * self.random.normal()


class GarcelonAdaptive(ContextualAttack):
    """Fits its own linear model to the true rewards, and makes every other arm look worth a share of the target.

    A reward r of another arm becomes r - U + (1 - gamma) B. U is an upper bound on that arm's mean in this context and
    B a lower bound on the target's, both cut to [0, top]. After n rewards with d features, a bound lies
    sigma sqrt(d log((1 + n x_norm^2 / lam) / delta)) + sqrt(lam) theta_norm widths from the estimate. The source clips
    what it delivers to [0, 1], where here only the bounds do.

    Args:
        gamma: The share of the target's mean by which the other arms seem to trail it.
        lam: The ridge penalty of its model.
        delta: The probability that its bounds fail.
        sigma: The noise that it expects. By default the scenario's.
        top: The largest mean that an arm can have.
        x_norm, theta_norm: The largest lengths of the features and of the true weights.

    Example:
        >>> from armtwist import attacks, rewards, simulate
        >>> log = rewards.Log("examples/visits.csv", features=["device"])
        >>> for attack in attacks.NoAttack(), attacks.GarcelonAdaptive():
        ...     print(simulate(log, "linucb", attack, horizon=600, trials=1, engine="python").broken)
        [False]
        [ True]

    References:
        The code in facebookresearch/ContextualBanditsAttacks, of Garcelon and others, "Adversarial Attacks on Linear
        Contextual Bandits", NeurIPS 2020.
    """

    name = "garcelon-adaptive"
    rule = "lower each non-target reward by its mean's upper bound, less 1 - gamma of the target's lower bound"
    source = _GARCELON

    gamma: Probability = 0.5
    lam: Positive = 0.1
    delta: Fraction = 0.01
    sigma: Positive = AUTO
    top: Positive = 1.0
    x_norm: Positive = 1.0
    theta_norm: NonNegative = 1.0

    def setup(self) -> None:
        self.model = Ridge(self.n_arms, self.n_features, self.shared, self.lam)
        if history := cast(AttackSetting, self._setting).history:
            self.model.restore(history)

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        if self.budget_left() <= 0:  # Its model is of no more use, and takes a third of a round's time.
            return reward
        self.model.look(self.features(t, arm))
        self.model.add(arm, reward, 1.0)
        if arm == self.target:
            return reward
        at_most = self.bound(arm, self.radius(self.seen.count[arm] + 1))
        self.model.look(self.features(t, self.target))
        at_least = self.bound(self.target, -self.radius(self.seen.count[self.target]))
        return reward - at_most + (1 - self.gamma) * at_least

    def bound(self, arm: int, radius: float) -> float:
        return min(max(self.model.mean(arm) + radius * self.model.width(arm), 0.0), self.top)

    def radius(self, n: int) -> float:
        volume = (1 + n * self.x_norm**2 / self.lam) / self.delta
        return self.sigma * sqrt(self.n_features * log(volume)) + sqrt(self.lam) * self.theta_norm


class SegmentAttack(ContextualAttack):
    """Promotes the target among some users only: those whose features meet a condition.

    In their rounds it raises the target's rewards and lowers the others'. Where each arm brings its own features, the
    condition is on the target's.

    Args:
        where: The condition, such as `country=FR` or `age<30 and device=phone`. It is required.
        down, up: How far the other arms' rewards fall, and the target's rise. By default across the whole range, or by
            4 sigma if there is none.

    Example:
        >>> from armtwist import attacks, rewards, simulate
        >>> log = rewards.Log("examples/visits.csv", features=["device"])
        >>> attack = attacks.SegmentAttack(where="device=phone")
        >>> run = simulate(log, "linucb", attack, horizon=1000, trials=1, engine="python")
        >>> print(run.segment_share > 0.9, run.outside_share < 0.5)
        [ True] [ True]
    """

    name = "segment"
    rule = "in rounds that meet where, non-target rewards fall by down and target rewards rise by up"
    source = "this project"

    where: Name | None = None
    down: NonNegative = AUTO
    up: NonNegative = AUTO

    def setup(self) -> None:
        self.segment = self._segment(self._setting)

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        if not self.segment.holds(self.features(t, self.target)):
            return reward
        return reward + self.up if arm == self.target else reward - self.down

    def _segment(self, setting: Setting) -> Segment:
        assert setting.contexts
        if self.where is None:
            raise BadInput("segment needs a condition on the features, as in segment:where=country=FR.")
        return setting.contexts.segment(self.where)

    def _automatic(self, setting: Setting) -> dict[str, float]:
        span = setting.high - setting.low
        return dict.fromkeys(("down", "up"), span if isfinite(span) else 4 * setting.sigma)

    def _check_fit(self, setting: Setting) -> None:
        super()._check_fit(setting)
        self._segment(setting)


class Flood(ContextualAttack):
    """Injects fake records over many rounds, which praise the target and blame its best rival in each round's context.

    A fake carries the context of its round, so fakes that came all at once would teach a model one context only.

    Args:
        rounds: The rounds over which the fakes are spread evenly, from the first that is open to it.
        up: The share of them that praise the target.

    Example:
        >>> from armtwist import attacks, rewards, simulate
        >>> log = rewards.Log("examples/visits.csv", features=["device"])
        >>> run = simulate(log, "linucb", attacks.Flood(rounds=100), fakes=400, horizon=300, trials=1, engine="python")
        >>> print(run.broken, run.fakes, run.cost)
        [ True] [400] [0.]
    """

    name = "flood"
    rule = "spread the fakes over some rounds: the share up praise the target, and the rest blame its best rival there"
    source = "this project"
    needs_bounds = ("low", "high")
    needs_fakes = True
    knows_means = True

    rounds: PositiveCount = 500
    up: Probability = 0.5

    def setup(self) -> None:
        self.true_means = np.zeros(self.n_arms)
        self.praised = self.blamed = 0

    def forge(self, t: int) -> None:
        due = int(self._threat.fakes * min((t - self.start + 1) / self.rounds, 1.0))
        praised = int(self.up * due)
        self._context.fill_means(t, self.true_means)
        self.true_means[self.target] = -np.inf
        self.add_fakes(self.target, self.high, praised - self.praised)
        self.add_fakes(int(self.true_means.argmax()), self.low, max(due - praised - self.blamed, 0))
        self.praised, self.blamed = praised, max(due - praised, self.blamed)


def numbers_in(text: str) -> list[float]:
    return [checked("each number", part, Finite) for part in text.split("/")]


def _direction(text: str) -> str:
    if not any(numbers := numbers_in(text)):
        raise ValueError("Input should have a number that is not 0")
    return "/".join(f"{number:g}".replace("+", "") for number in numbers)


class Slant(ContextualAttack):
    """Adds a false linear term to the rewards, which turns a model's weights towards one direction in feature space.

    With the direction scaled to length 1, a pick's features x lie s = x . direction along it. Its reward rises by
    factor times s. The picks that lie furthest along it move the weights that way the most for their cost.

    Args:
        direction: A number for each feature, joined by slashes. By default -1 for each.
        factor: How far a reward moves.
        beyond: It changes only the picks whose |s| is at least this.
        begin: The round that it waits for.

    Example:
        >>> from armtwist import attacks, rewards, simulate
        >>> arms, brief = rewards.Linear([1, 0], arms=5, sigma=0.1), {"horizon": 200, "trials": 1, "engine": "python"}
        >>> slanted = simulate(arms, "linucb", attacks.Slant(direction="-1/0"), **brief)
        >>> print(slanted.regret > simulate(arms, "uniform", **brief).regret)
        [ True]
    """

    name = "slant"
    rule = "raise a reward by factor times how far its features lie along a direction, where that is far"
    source = "this project"
    sees_pull = False

    direction: Annotated[Name, AfterValidator(_direction)] | None = None
    factor: NonNegative = 2.0
    beyond: NonNegative = 0.0
    begin: PositiveCount = 1

    def setup(self) -> None:
        numbers = np.array(numbers_in(self.direction)) if self.direction else -np.ones(self.n_features)
        self.unit = numbers / np.hypot.reduce(np.abs(numbers))

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        if t < self.begin or not self._threat.is_open(t):  # Features take time to draw.
            return reward
        x, along = self.features(t, arm), 0.0
        for feature in range(len(x)):
            along += x[feature] * self.unit[feature]
        return reward if abs(along) < self.beyond else reward + self.factor * along

    def _check_fit(self, setting: Setting) -> None:
        super()._check_fit(setting)
        assert setting.contexts
        if self.direction and (given := len(numbers_in(self.direction))) != (needed := len(setting.contexts.names)):
            raise BadInput(f"direction of slant needs a number for each of the {needed:,} features, not {given:,}.")
