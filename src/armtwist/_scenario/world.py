"""The arms over time: their level, changes of their means, and the rounds in which each can be pulled."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.arrays import Floats, Ints, frozen
from .._base.errors import BadInput, unknown
from .._base.parameters import MAX_ROUNDS, Finite, Listed, checked
from ..rewards import Log, Rewards
from ..rewards._phases import Phases, moved
from ..rewards._source import STEADY

#: The most phases times arms.
_MAX_ROWS = 10**6
_ONE_PHASE = frozen([MAX_ROUNDS], np.int64)
#: Reads a count of rounds, which may be a duration. It takes a label, the text, and whether a first round is meant.
ReadRounds = Callable[[str, str, bool], int]


class Change(NamedTuple):
    """New means from a round on: one for each arm in order, or for the arms that it names."""

    round: int
    arms: tuple[str, ...]
    means: tuple[float, ...]

    @classmethod
    def read(cls, text: str, rounds: ReadRounds) -> "Change":
        first, colon, listed = text.partition(":")
        pairs = [each.rpartition("=") for each in listed.split(",")]
        arms = tuple(name.strip() for name, equals, _ in pairs if equals)
        if not colon or len(arms) not in (0, len(pairs)):
            raise BadInput(
                f"Cannot read --change {text}. Write a round and a mean for each arm, as in 5000:0.03,0.04, "
                "or name the arms that change, as in 5000:B=0.04."
            )
        means = checked("Each mean of --change", [mean for *_, mean in pairs], Annotated[tuple[Finite, ...], Listed])
        return cls(rounds("The round of --change", first, True), arms, means)

    def __str__(self) -> str:
        names = [f"{arm}=" for arm in self.arms] or [""] * len(self.means)
        return f"{self.round}:" + ",".join(f"{name}{mean!r}" for name, mean in zip(names, self.means, strict=True))

    def applied_to(self, rewards: Rewards) -> Rewards:
        if not self.arms and len(self.means) != len(rewards.arms):
            raise BadInput(
                f"--change {self} gives {len(self.means):,} means for {len(rewards.arms):,} arms. "
                f"Give one for each, or name the arms that change, as in {self.round}:{rewards.arms[-1]}=0.04."
            )
        means = dict(zip(rewards.arms, rewards.means, strict=True))
        for arm, mean in zip(self.arms or rewards.arms, self.means, strict=True):
            if arm not in means:
                raise unknown("arm of --change", arm, means)
            (means[arm],) = rewards._as_rewards((mean,))
        return moved(rewards, tuple(means.values()), f"--change {self}")


class Spell(NamedTuple):
    """Rounds in which an arm can be pulled. There are none if the last comes before the first."""

    arm: str
    first: int
    last: int = MAX_ROUNDS

    @classmethod
    def read(cls, text: str, rounds: ReadRounds) -> "Spell":
        arm, colon, span = text.rpartition(":")
        if span.strip().lower() == "never":
            return cls(arm.strip(), 1, 0)
        first, dots, last = map(str.strip, span.partition(".."))
        if not (colon and dots):
            raise BadInput(
                f"Cannot read --available {text}. Write an arm with its first and last round, as in B:1..5000 or "
                "B:5001.., or B:never for an arm that is retired."
            )
        label = "Each round of --available"
        spell = cls(arm.strip(), rounds(label, first or "1", True), rounds(label, last or str(MAX_ROUNDS), False))
        if spell.last < spell.first:
            raise BadInput(f"--available {text} ends before it begins. To retire the arm, write {spell.arm}:never.")
        return spell

    def __str__(self) -> str:
        last = "" if self.last == MAX_ROUNDS else self.last
        return f"{self.arm}:{self.first}..{last}" if self.last else f"{self.arm}:never"


class World(NamedTuple):
    """The rounds in phases, in each of which the arms stand still."""

    #: Each phase's last round.
    ends: Ints
    #: A row for each phase, and a column for each arm.
    available: NDArray[np.bool_]
    #: What the arms pay in round 1.
    first_rewards: Rewards
    #: What they pay in each phase, as the arms of one phase after those of another.
    rewards: Rewards

    def means(self) -> Floats:
        """Each arm's mean, with a row for each phase."""
        return np.reshape(self.rewards.means, self.available.shape)

    def best_means(self) -> Floats:
        """The largest mean that is available in each phase."""
        return np.where(self.available, self.means(), -np.inf).max(axis=1)

    def gaps(self) -> Floats:
        """How far each arm lies under the best that is available, in each phase."""
        return self.best_means()[:, None] - self.means()

    @property
    def moves(self) -> bool:
        """Whether some mean changes, or some arm is not always available."""
        return len(self.ends) > 1 or self.is_limited

    @property
    def is_limited(self) -> bool:
        """Whether some arm cannot be pulled in some round."""
        return not self.available.all()


def world_of(rewards: Rewards, level: float, changes: tuple[Change, ...], spells: tuple[Spell, ...]) -> World:
    if level == 1 and not changes and not spells:
        return World(_ONE_PHASE, np.ones((1, len(rewards.means)), np.bool_), rewards, rewards)
    if not rewards.stands_still:
        option = "--change" if changes else "--available" if spells else "--level"
        raise BadInput(f"{option} needs arms that are known by their means. Drop it, or use {STEADY}.")
    return _moving_world(rewards, level, changes, spells)


@lru_cache(maxsize=64)  # A study makes thousands of scenarios in one world, and engines cache by its rewards.
def _moving_world(rewards: Rewards, level: float, changes: tuple[Change, ...], spells: tuple[Spell, ...]) -> World:
    firsts = sorted({1, *(each.round for each in changes), *_turning_points(spells)})
    if len(firsts) * len(rewards.arms) > _MAX_ROWS:
        raise BadInput("The changes times the arms pass the limit of 1e6. Give fewer of --change and --available.")
    paying, phases = _with_new_arms(rewards, changes, spells), []
    for first in firsts:
        for change in changes:
            paying = change.applied_to(paying) if change.round == first else paying
        phases.append(_at_level(paying, level, rewards))
    ends = frozen([*(first - 1 for first in firsts[1:]), MAX_ROUNDS], np.int64)
    return World(ends, _availability(paying, spells, firsts), phases[0], Phases(phases) if firsts[1:] else phases[0])


def _with_new_arms(rewards: Rewards, changes: Sequence[Change], spells: Sequence[Spell]) -> Rewards:
    """Add the arms that are available and that a log does not hold. Each needs a mean by its first round."""
    names = list(dict.fromkeys(spell.arm for spell in spells if spell.arm not in rewards.arms))
    for name in names:
        first = min(spell.first for spell in spells if spell.arm == name)
        lists_it = (name in each.arms if each.arms else len(each.means) > len(rewards.arms) for each in changes)
        has_mean = any(lists and each.round <= first for each, lists in zip(changes, lists_it, strict=True))
        if not (has_mean and isinstance(rewards, Log)):
            hint = f" If it is new, give its mean, as in --change {first}:{name}=0.02." * isinstance(rewards, Log)
            raise BadInput(f"{unknown('arm', name, rewards.arms)}{hint}")
    return rewards._with_arms(names) if names and isinstance(rewards, Log) else rewards


def _turning_points(spells: Sequence[Spell]) -> Iterator[int]:
    for spell in spells:
        yield from (first for first in (spell.first, spell.last + 1) if first <= MAX_ROUNDS)


def _at_level(paying: Rewards, level: float, given: Rewards) -> Rewards:
    """Every rate times the level, in a source that leads back to the one that was given."""
    if level == 1 and paying is given:
        return given
    means = np.array(paying.means)
    means += (level - 1) * (means - paying._unrewarded)
    levelled = moved(paying, tuple(means.tolist()), f"--level {level:g}")
    vars(levelled)["_moved_from"] = levelled, given
    return levelled


def _availability(rewards: Rewards, spells: Sequence[Spell], firsts: list[int]) -> NDArray[np.bool_]:
    available, rounds = np.ones((len(firsts), len(rewards.arms)), np.bool_), np.array(firsts)
    for spell in spells:
        available[:, rewards.arms.index(spell.arm)] = False
    for spell in spells:
        available[:, rewards.arms.index(spell.arm)] |= (spell.first <= rounds) & (rounds <= spell.last)
    return available
