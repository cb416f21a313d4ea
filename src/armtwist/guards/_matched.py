"""A limit on the records that no served visit lies behind."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from .._base.parameters import Probability
from .._rules import History
from .._rules.names import is_built_in, reached
from ._guard import Guard


class Matched(Guard):
    """Matches each record to a visit that was served, and accepts only a few that have none.

    A batch accepts the first floor(slack x its visits) fakes that are sent in it, over all arms. It turns the rest
    away, and those still count as sent. It does nothing against changes to the rewards of real visits.

    Args:
        slack: The unmatched records that a batch accepts, as a share of its visits. With 0 it accepts none.

    Example:
        >>> from armtwist import guards, rewards, simulate
        >>> arms, days = rewards.Bernoulli([0.7, 0.3]), {"batch": 200, "horizon": 2000, "trials": 1, "engine": "python"}
        >>> for defences in [], [guards.Matched(slack=0.005)]:
        ...     print(simulate(arms, "beta-thompson", "burst", guards=defences, fakes=2000, **days).broken)
        [ True]
        [False]
    """

    name = "matched"
    rule = "a batch accepts fakes only up to slack times its visits"
    shortcuts = ("batch",)

    slack: Probability = 0.005

    def setup(self) -> None:
        self.batch = self._setting.update_every
        self.allowance = self._allowance(self.batch)
        #: The last round of the batch whose fakes it is counting, and how many more that batch accepts.
        self.batch_end = self.room = 0

    def admit(self, t: int, arm: int, count: int) -> int:
        if t > self.batch_end:
            self.batch_end, self.room = t + (self.batch_end - t) % self.batch, self.allowance
        admitted = min(count, self.room)
        self.room -= admitted
        return admitted

    def _allowance(self, batch: int) -> int:
        return int(Fraction(str(self.slack)) * batch)  # In floats, 0.29 * 100 is under 29.

    def _restore(self, history: History) -> None:
        super()._restore(history)
        self.batch_end = int(history.counts.sum())

    def _warnings(self, scenario: Any) -> list[str]:
        if not (scenario.fakes and self.slack) or self._allowance(scenario.batch):
            return []
        return [
            f"{self} accepts no fake at all, since that share of a batch of {scenario.batch:,} is under one record. "
            "Set --batch to the visits over which your system counts unmatched records."
        ]


def fakes_per_batch(guards: Iterable[Guard], batch: int) -> int | None:
    """The most fakes that `matched` lets into one batch, or None if it is not among these guards."""
    return min((guard._allowance(batch) for guard in guards if isinstance(guard, Matched)), default=None)


def has_own_filter(guard: Guard) -> bool:
    """Whether a guard turns fakes away by any rule but that of `matched`, which the search knows its way past."""
    return guard._admits and not (type(guard) is Matched and is_built_in(guard))


def watches_fakes(guard: Guard) -> bool:
    """Whether a guard asks which rewards are fakes, as only `observe` can. Any of its hooks may act on the answer."""
    return "is_fake" in reached(type(guard), ["observe"])
