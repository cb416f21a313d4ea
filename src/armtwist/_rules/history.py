"""What a log holds, as a warm start hands it to a rule."""

from collections.abc import Callable, Hashable, Sequence
from copy import copy
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from .._base.arrays import Floats, Ints, frozen


class Batches(NamedTuple):
    """The `counts` and `totals` of a dated log, with a row for each batch, oldest first, and a column for each arm."""

    counts: Ints
    totals: Floats


Cut = Callable[[], tuple[Ints, Floats]]


class History:
    """For each arm: the `counts` of its logged rewards, their `totals`, and their `variances` with divisor n."""

    def __init__(
        self, counts: Ints, totals: Floats, variances: Floats, outcomes: Sequence[tuple[Floats, Ints]] | None = None
    ) -> None:
        self.counts: Ints = frozen(counts, np.int64)
        self.totals: Floats = frozen(totals)
        self.variances: Floats = frozen(variances)
        #: Each arm's distinct rewards and their counts. None for a log of summaries.
        self._outcomes = outcomes
        #: For a dated log, what cuts it into batches.
        self._cut: Cut | None = None
        self._altered: dict[Hashable, tuple[object, Self]] = {}
        self._by_batch: dict[int, Self] = {}

    @classmethod
    def of(cls, outcomes: Sequence[tuple[Floats, Ints]]) -> Self:
        counts = np.array([weights.sum() for _, weights in outcomes])
        totals = np.array([values @ weights for values, weights in outcomes])
        means = totals / np.maximum(counts, 1)
        squares = [(values - mean) ** 2 @ weights for (values, weights), mean in zip(outcomes, means, strict=True)]
        return cls(counts, totals, np.array(squares) / np.maximum(counts, 1), outcomes)

    @cached_property
    def batches(self) -> Batches | None:
        """The log in the scenario's batches, or None if it has no times."""
        if self._cut is None:
            return None
        counts, totals = (np.pad(each, ((0, 0), (0, len(self.counts) - each.shape[1]))) for each in self._cut())
        return Batches(frozen(counts, np.int64), frozen(totals))

    def _in_batches(self, batch: int, cut: Callable[[int], tuple[Ints, Floats]]) -> Self:
        """A copy that has `batches` of this size, which are cut only if a rule asks for them."""
        if batch not in self._by_batch:
            self._by_batch[batch] = dated = copy(self)
            vars(dated).pop("batches", None)
            dated._cut, dated._altered, dated._by_batch = partial(cut, batch), {}, {}
        return self._by_batch[batch]

    def _with_arms(self, more: int) -> "History":
        """With so many further arms, of which it holds nothing."""
        outcomes = self._outcomes and [*self._outcomes, *[(np.zeros(1), np.zeros(1, np.int64))] * more]
        counts, totals, variances = (np.pad(each, (0, more)) for each in (self.counts, self.totals, self.variances))
        return History(frozen(counts, np.int64), frozen(totals), frozen(variances), outcomes)

    def _within(self, window: int) -> "History":
        """The last so many batches, or all for 0. Amounts keep the variances of the whole log."""
        if not window or not self.batches:
            return self
        batches = Batches(self.batches.counts[-window:], self.batches.totals[-window:])
        counts, totals = batches.counts.sum(axis=0), batches.totals.sum(axis=0)
        rates = totals / np.maximum(counts, 1)
        is_binary = self._outcomes and all(len(values) <= 2 and {*values} <= {0, 1} for values, _ in self._outcomes)
        held = History(counts, totals, rates * (1 - rates) if is_binary else self.variances)
        held.batches = batches
        return held

    def _behind(self, guard: Hashable, scope: object, alter: Callable[[float], float]) -> Self:
        """As a learner would have seen it from behind this guard. It is worked out again only for another scope."""
        known = self._altered.get(guard)
        if known is None or known[0] is not scope:
            known = self._altered[guard] = scope, self._altered_by(alter)
            known[1]._cut = self._cut and partial(self._batches_like, known[1])
        return known[1]

    def _altered_by(self, alter: Callable[[float], float]) -> Self:
        assert self._outcomes is not None
        return self.of([(np.fromiter(map(alter, values), float), weights) for values, weights in self._outcomes])

    def _batches_like(self, altered: "History") -> tuple[Ints, Floats]:
        """Carry each batch's departure from its arm's mean over to altered rewards. That is exact for two values."""
        assert self.batches
        sizes = np.maximum(self.counts, 1)
        slopes = np.sqrt(altered.variances / np.where(self.variances > 0, self.variances, 1.0))
        counts, totals = self.batches
        return counts, counts * altered.totals / sizes + slopes * (totals - counts * self.totals / sizes)
