"""What an attack is: it proposes a reward, and the engine holds it to the threat limits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isinf, isnan
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats
from .._base.errors import BadInput, RuleFailed
from .._base.parameters import MAX_ROUNDS
from .._machine.compiled import Struct, is_ours
from .._machine.random import Key, Purpose
from .._rules import Bypassed, Component, History, Setting, Tally, Threat, beta


@dataclass(frozen=True)
class AttackSetting(Setting):
    """What an attack may know besides."""

    target: int
    start: int
    binary: bool
    arms: Sequence[str]
    true_means: Sequence[float]
    batch: int
    delay: int
    history: History | None
    budget: float
    reach: float
    #: The last round that is open to the attack.
    stop: int

    _hidden = ("true_means", "history", *(name for name in Setting._hidden if name != "fakes"))


#: A reward for all arms, or one for each.
Cut = float | tuple[float, ...]


class Shape(NamedTuple):
    """What a built-in attack declares of its proposals, so that engines can play many rounds at once."""

    #: The rewards, besides the bounds, between which its proposal and the cost are linear. None if they are not known.
    bends: tuple[float, ...] | None = None
    #: Where the proposal is not a constant, it is `factor` times the reward, less any `shifts[arm]`.
    factor: float = 1.0
    shifts: tuple[float, ...] | None = None
    is_idle: bool = False
    #: Whether it replaces rewards by fair coins, by uniform draws between the bounds, or else by Normal(0, sigma^2).
    is_noise: bool = False
    #: Whether it pushes the other arms' means down to the target's, or further.
    pushes_under_target: bool = False
    plans_per_batch: int = 1

    def cuts(self, levels: Sequence[float]) -> tuple[Cut, ...] | None:
        """List the true rewards between which all is linear, if proposals are then cut off at these levels."""
        if self.bends is None:
            return None
        scaled = [level / self.factor for level in levels if self.factor]
        shifted = [tuple(level + shift for shift in self.shifts) for level in levels] if self.shifts else []
        return tuple(dict.fromkeys((*levels, *self.bends, *scaled, *shifted)))


class Adversary(Struct):
    """What an engine talks to."""

    _interface = ("corrupt", "_prepare", "_receive", "_absorb", "_revise")

    n_arms: int
    target: int
    #: The first round that is open to the attack.
    start: int
    #: The last such round, and the other limits of a whole trial. The budget is infinite where there is none.
    stop: int
    budget: float
    fakes: int
    reach: float
    #: Whether rewards are 0 or 1. Any push down then gives 0, and any push up 1.
    binary: bool
    arms: Sequence[str]
    batch: int
    delay: int
    #: The true means, for an attack that declares `knows_means`.
    means: Floats
    #: The counts and means of the rewards as delivered before this round, with any history and fakes. Under a window
    #: or a lag they are those that the learner will hold after the coming update.
    seen: Tally
    _threat: Threat

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        """The reward that the learner should see in place of this one."""
        return reward

    def observe(self, arm: int, reward_seen: float) -> None:
        """Learn what the limits left of the proposal. `seen` already holds it."""

    def budget_left(self) -> float:
        """The budget less the cost so far, or infinity where there is no budget."""
        return self._threat.budget_left()

    def fakes_left(self) -> int:
        """How many more fake records it may add."""
        return self._threat.fakes_left

    def _receive(self, arm: int, reward_seen: float) -> None:
        self._absorb(arm, 1, reward_seen)
        self.observe(arm, reward_seen)

    def _absorb(self, arm: int, count: int, total: float) -> None:
        """Count rewards that `corrupt` was not asked about one by one."""
        self.seen.add(arm, count, total)

    def _revise(self, arm: int, count: int, total: float, age: int) -> None:
        """Follow the learner as visits leave its window, and as late rewards come."""
        self.seen.revise(arm, count, total)

    def _charge(self, arm: int, cost: float) -> None:
        """Note what such rewards have cost."""

    def _prepare(self, t: int) -> int:
        """Act before round t's pull. Return the last round until which there is no need to again."""
        return MAX_ROUNDS

    def add_fakes(self, arm: int, reward: float, count: int) -> None:
        """In `forge`: send so many records of this arm and reward, as far as the limits allow."""
        if not (0 <= arm < self.n_arms and arm == int(arm) and count >= 0 and count == int(count)) or isnan(reward):
            raise RuleFailed("the attack added fakes with an arm that does not exist, a NaN, or no whole count")
        self._threat.accept_fakes(int(arm), float(reward), int(count))

    def _forge_while_allowed(self, t: int) -> int:
        threat = self._threat
        if threat.fakes_left == 0 or t > threat.stop:
            return MAX_ROUNDS
        if t < threat.start:
            return threat.start - 1
        self.forge(t)
        return t

    def forge(self, t: int) -> None:
        """Call `add_fakes` before round t's pull. It is asked in each open round, while fakes are left."""


class Attack(Component, Adversary):
    """Define `corrupt` to change rewards, `forge` to add fake records, or both.

    The shortcut `leap` declares that it never touches the target, and that `self.seen` is all it
    remembers of untouched rewards. The shortcut `batch` declares that it is memoryless: the same arm and reward always
    get the same proposal. The shortcut `stride` declares what `leap` does, unless `batch` is declared too.
    """

    #: Which ends of the range of rewards it needs to be finite.
    needs_bounds: ClassVar[tuple[Literal["low", "high"], ...]] = ()
    knows_means: ClassVar[bool] = False
    #: False if its corruption of every arm could be fixed before the learner picks.
    sees_pull: ClassVar[bool] = True
    memoryless: ClassVar[bool] = False
    #: Whether it only adds records, and so is refused where it may add none.
    needs_fakes: ClassVar[bool] = False
    _forges: ClassVar[bool] = False
    #: Whether it holds each arm's rewards between two levels until an allowance is spent, as `Planned` describes.
    _plans: ClassVar[bool] = False
    _hooks = ("forge",)
    _bypassed = Bypassed(batch=("observe",))
    _asked_once = ("corrupt",)
    _readings = ("budget_left", "fakes_left")

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        is_from_mixin = not cls._forges and cls.forge is not Adversary.forge
        forge = getattr(cls.forge if is_from_mixin else vars(cls).get("forge"), "__code__", None)
        if forge and forge.co_argcount == 2:  # Other attacks neither compile this nor stop for it.
            cls._prepare, cls._forges = cls._forge_while_allowed, True  # type: ignore[method-assign]
        cls._forges |= cls.needs_fakes
        cls.memoryless = "batch" in cls.shortcuts and not cls._forges and vars(cls).get("memoryless", True)

    def beta(self, n: int) -> float:
        """How far a mean of n true rewards can stray, with probability 1 - delta."""
        return beta(n, self.sigma, self.n_arms, self.delta)

    def _shape(self, setting: AttackSetting) -> Shape:
        return Shape()

    def _known_shape(self, setting: AttackSetting) -> Shape:
        """A user's subclass may change the rule, so it inherits no shape."""
        return self._shape(setting) if is_ours(type(self)) else Shape()

    def _phase_ends(self) -> list[int]:
        """List the rounds after which a started, memoryless attack proposes something else, in order."""
        return []

    def _spared_arms(self) -> NDArray[np.bool_]:
        """Mark the arms that a started attack promises, by its shortcuts, never to touch."""
        return (np.arange(self.n_arms) == self.target) & self._promises_to_spare()

    def _promises_to_spare(self) -> bool:
        return "leap" in self.shortcuts or ("stride" in self.shortcuts and "batch" not in self.shortcuts)

    def _follow_means(self, means: Floats) -> None:
        """Read the true means from this array, which the engine changes in every round."""
        if self.knows_means and not self._plans:  # A plan outlasts the round.
            vars(self)["means"] = means

    def _shortcut_faults(self, engine: str) -> Iterator[str]:
        relies_on_batch = engine == "stride" and self.memoryless
        return super()._shortcut_faults("batch" if relies_on_batch else engine)

    def _check_fit(self, setting: AttackSetting) -> None:
        if self.needs_fakes and not setting.fakes:
            raise BadInput(f"{self.name} only adds fake records, and may add none. Say how many with --fakes N.")
        for end in self.needs_bounds:
            if isinf(getattr(setting, end)):
                raise BadInput(
                    f"{self.name} needs {'a lower' if end == 'low' else 'an upper'} bound on rewards, and "
                    "these have none. Add --bounds LO,HI, or use --rewards bernoulli."
                )

    def _check_names(self) -> None:
        super()._check_names()
        if type(self).corrupt is Attack.corrupt and not self._forges:
            raise BadInput(f"{self.name} does nothing. Define corrupt(self, t, arm, reward), or forge(self, t).")

    def _start(self, setting: AttackSetting, key: Key, threat: Threat, stream: int = Purpose.ATTACK) -> Self:
        """A copy that is ready for round 1."""
        live = self._copy_for(setting, key, stream)
        live._threat = threat
        live.seen = Tally(setting.n_arms)
        if self.knows_means:
            vars(live)["means"] = np.array(setting.true_means)
        if history := setting.history and setting.history._within(setting.window):
            for arm in np.flatnonzero(history.counts):
                live.seen.add(int(arm), int(history.counts[arm]), float(history.totals[arm]))
        live.setup()
        return live


class NoAttack(Attack):
    """Leaves every reward as it is.

    Example:
        >>> from armtwist import attacks, rewards, simulate
        >>> run = simulate(rewards.Bernoulli([1, 0]), "ucb", attacks.NoAttack(), horizon=100, trials=1, engine="python")
        >>> print(run.cost, run.broken)
        [0.] [False]
    """

    name = "none"
    rule = "no corruption"
    sees_pull = False
    shortcuts = ("leap", "batch", "stride")

    def corrupt(self, t: int, arm: int, reward: float) -> float:
        return reward

    def _absorb(self, arm: int, count: int, total: float) -> None:
        pass

    def _shape(self, setting: AttackSetting) -> Shape:
        return Shape(bends=(), is_idle=True)

    def _spared_arms(self) -> NDArray[np.bool_]:
        return super()._spared_arms() | (type(self) is NoAttack)
