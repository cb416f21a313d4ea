"""What every source of rewards provides.

A source draws either from a `Sampler`, by arm, or from its `Contexts`, round by round. Members with an underscore
serve the engines and the studies, and leave the plain names free for the parameters of a user's source.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._base.arrays import Floats
from .._base.errors import BadInput, unknown
from .._base.parameters import Parameters
from .._logs.contexts.encoding import Clause, Column
from .._logs.limits import MAX_ARMS
from .._machine.compiled import Struct, is_ours
from .._machine.random import Key
from .._options.where import parse_where
from .._rules import Context, History, Segment

#: The rewards of which `stands_still` holds, in words for a message.
STEADY = "built-in Gaussian or Bernoulli arms, or a log with no features or file order"

#: Rewards are drawn this many at a time. Their values do not depend on it.
BLOCK = 64


class Sampler(Struct):
    """Draws one trial's rewards. An arm's n-th reward depends only on the trial's key."""

    _interface = ("fill", "noise_sum")

    def fill(self, arm: int, done: int, block: Floats) -> None:
        """Write the arm's next `BLOCK` rewards, after the first `done`, a multiple of `BLOCK`."""
        raise NotImplementedError

    def noise_sum(self, arm: int, n: int) -> float:
        """The sum of the noise in the arm's first n rewards, in standard deviations. Gaussian arms only."""
        return np.nan


@dataclass(frozen=True, eq=False)
class Contexts:
    """The rounds of a source whose means may change from one to the next, and their features, if there are any."""

    columns: Sequence[Column]
    make: Callable[[Key], Context]
    shared: bool = False
    #: How far a learner's count of rounds is ahead after a warm start.
    clock: int = 0

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(name for column in self.columns for name in column.features)

    def start(self, key: Key) -> Context:
        context = self.make(key)
        context.clock = self.clock
        return context

    def segment(self, condition: str) -> Segment:
        """Parse conditions as `--where` takes them, joined by ` and `. Values are those of the log, not encoded."""
        names = [column.name for column in self.columns]
        parts = re.split(rf" and (?=\s*(?:{'|'.join(map(re.escape, names))})\s*[!<>=])", condition)
        if not all(re.search("[<>=]", part) for part in parts):
            raise BadInput(f"Cannot read the segment {condition!r}. Write a condition, such as country=FR or age<30.")
        return Segment([[self._clause(*comparison) for comparison in each] for each in parse_where(parts, names)])

    def _clause(self, name: str, operator: str, value: str) -> Clause:
        before = 0
        for column in self.columns:
            if column.name == name.strip():
                clause = column.clause(operator, value.strip())
                return clause._replace(feature=before + clause.feature)
            before += len(column.features)
        raise unknown("feature", name.strip(), (column.name for column in self.columns))


class Rewards:
    """The base class of all sources of rewards: the arms, and what they pay."""

    #: Each arm's true mean, over all contexts.
    means: Sequence[float]

    def __init_subclass__(cls) -> None:
        if cls.stands_still is not Rewards.stands_still:
            raise BadInput(f"{cls.__name__} cannot declare stands_still, on which proofs rest. Remove or rename it.")
        super().__init_subclass__()

    @property
    def stands_still(self) -> bool:
        """Whether each arm is known to pay independent draws from one distribution, the same in every round.

        Only then do `means` and `scale` describe every round, as proofs, the detector and the engines that skip rounds
        assume. It fails closed: it holds only for a built-in source that gives each arm's distribution, and never for a
        class of your own, which could pay anything.
        """
        is_known = is_ours(type(self)) and self._contexts is None
        return is_known and (self._deviations is not None or self._outcomes is not None)

    @cached_property
    def arms(self) -> tuple[str, ...]:
        """The arms' names."""
        return tuple(map(str, range(len(self.means))))

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the features that a policy sees before it picks."""
        return self._contexts.names if self._contexts else ()

    @property
    def scale(self) -> float:
        """The sub-Gaussian scale, which is the default sigma of learners and attacks."""
        low, high = self.range
        return high / 2 - low / 2

    @property
    def range(self) -> tuple[float, float]:
        """The least and the greatest possible reward."""
        return -np.inf, np.inf

    @property
    def is_binary(self) -> bool:
        """Whether every reward is 0 or 1, which an attack then must keep so."""
        return False

    @property
    def warnings(self) -> tuple[str, ...]:
        """What a user should know of where these rewards came from."""
        return ()

    @property
    def _default_target(self) -> int:
        return len(self.means) - 1

    @property
    def _deviations(self) -> Floats | None:
        """Each arm's standard deviation, if the arms are Gaussian."""
        return None

    @property
    def _largest_deviation(self) -> float:
        """The largest standard deviation of an arm, or `scale` where that is not known."""
        return self.scale

    @property
    def _outcomes(self) -> Sequence[tuple[Floats, Floats]] | None:
        """Each arm's possible rewards and their weights, if there are finitely many."""
        return None

    @property
    def _history(self) -> History | None:
        """What a warm start begins with, if these rewards come from a log."""
        return None

    @property
    def _contexts(self) -> Contexts | None:
        """What plays the rounds, if the arms' means may change from one to the next."""
        return None

    @property
    def _timeline(self) -> Any:
        """The visits and rewards of each period, if these come from a dated log."""
        return None

    @property
    def _unlevelled(self) -> "Rewards":
        """The source as it was given, before a scenario's level, or a change in round 1, moved its means."""
        moved, given = vars(self).get("_moved_from", (None, None))
        return given if moved is self else self  # A copy is a source in its own right.

    @property
    def _unrewarded(self) -> float:
        """What a visit counts as while its reward has not come."""
        return self._as_rewards((0.0,))[0] + 0.0

    def _with_means(self, means: Any) -> "Rewards":
        """A new source like this one, which stands still, with other means."""
        raise NotImplementedError

    def _ripened(self, lag: tuple[float, ...], batch: int) -> "Rewards":
        """The source, given that the rewards of a log's last batches have come only in these shares."""
        return self

    def _cautions(self, horizon: int) -> list[str]:
        """What a user should know of these rewards over so many rounds."""
        return []

    def _as_rewards(self, bounds: tuple[float, ...]) -> tuple[float, ...]:
        """Convert bounds to rewards from the source's own units, which may be those of a cost."""
        return bounds

    def _index_of(self, target: str) -> int:
        if target not in self.arms:
            raise unknown("target", target, self.arms)
        return self.arms.index(target)

    def _sampler(self, key: Key) -> Sampler:
        """Make a trial's sampler. A source that has `_contexts` draws from those instead."""
        return Sampler()

    def _spec(self) -> dict[str, Any]:
        """The options of `armtwist run` that name this source."""
        raise NotImplementedError


class Distribution(Rewards, Parameters):
    """Arms given by their means."""

    def _spec(self) -> dict[str, Any]:
        return {"rewards": self.name, **{name: getattr(self, name) for name in self.defaults()}}

    def _with_means(self, means: Any) -> Rewards:
        return replace(self, **{"means": means})

    def _label(self, name: str) -> str:
        return name

    def _check(self) -> None:
        if not 2 <= len(self.means) <= MAX_ARMS:
            raise BadInput(
                f"A bandit needs between 2 and {MAX_ARMS:,} arms, not {len(self.means):,}. "
                "Give one mean for each, as in --means 1,0."
            )
