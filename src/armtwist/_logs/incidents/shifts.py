"""Windows of time in which one arm's rate, or that of all, drops or surges.

Every window is screened against the usual cycle. The most surprising is then left out of the fit, its edges are
moved to where they fit best, and it is tested against that fit. One that passes is masked, and the search goes on.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..._base.arrays import Floats
from .cycle import Cycle, Usual
from .surprise import chance, surprise
from .timeline import Timeline

#: The chance of a false alarm in a whole log.
ERROR_RATE = 0.04
FEWEST_PERIODS = 6
MAX_SHIFTS = 20
_MAX_REJECTED = 4
# A deviance past which one account of some counts is clearly better than another.
_CLEAR = 10


@dataclass(frozen=True)
class Shift:
    #: Of the timeline. None for all arms.
    row: int | None
    first: int
    stop: int
    rises: bool
    #: The mean on the scale that its rewards should have had.
    expected: float = 0.0
    p_value: float = 1.0

    @property
    def rows(self) -> slice:
        return slice(None) if self.row is None else slice(self.row, self.row + 1)

    @property
    def periods(self) -> slice:
        return slice(self.first, self.stop)


def find_shifts(timeline: Timeline, sway: float) -> list[Shift]:
    return sorted(_Search(timeline, sway).shifts(), key=lambda shift: (shift.first, shift.row or 0))


class _Search:
    def __init__(self, timeline: Timeline, sway: float) -> None:
        self._timeline, self._cycle = timeline, Cycle(timeline, sway)
        self._steady = Cycle(timeline, sway, trend=False)
        self._firsts, self._stops = timeline.windows()
        self._known = np.zeros(timeline.sizes.shape, bool)
        #: A row for each arm that is searched by itself, and a last one for all together.
        self._open = np.ones((len(timeline.arms) + 1, len(self._firsts)), bool)

    def shifts(self) -> list[Shift]:
        found = list(self._silences())
        # A trend would take up much of a long drop, so the first look is without one.
        found += [*self._find(self._steady, rejections=1), *self._find(self._cycle, _MAX_REJECTED)]
        del found[MAX_SHIFTS:]
        # What stood out only against another incident is no longer surprising once that one is masked.
        for shift in list(found) if len(found) > 1 else ():
            others = [each for each in found if each is not shift]
            self._known[:] = False
            for each in others:
                self._known[each.rows, each.periods] = True
            again = self._tested(self._placed(shift))
            found = [*others, again] if again.p_value <= ERROR_RATE else others
        return found

    def _silences(self) -> Iterator[Shift]:
        """A tracker that is dead for much of the log would set the usual rate, so it is looked for by its zeros."""
        for row in (None, *range(len(self._timeline.arms))):
            events = self._timeline.events[Shift(row, 0, 0, False).rows].sum(axis=0)
            bounds = np.array([-1, *np.flatnonzero(events), len(events)])
            longest = np.diff(bounds).argmax()
            shift = Shift(row, int(bounds[longest]) + 1, int(bounds[longest + 1]), rises=False)
            long = 0.25 * len(events) < shift.stop - shift.first < len(events) and events.sum() > _CLEAR
            if long and not self._known.any() and (shift := self._tested(self._placed(shift))).p_value <= ERROR_RATE:
                self._known[shift.rows, shift.periods] = True
                yield shift

    def _find(self, cycle: Cycle, rejections: int) -> Iterator[Shift]:
        for _ in range(MAX_SHIFTS + rejections):
            if not rejections or not (candidate := self._screen(cycle.fit(self._known))):
                return
            shift = self._tested(self._placed(candidate))
            if shift.p_value <= ERROR_RATE:
                self._known[shift.rows, shift.periods] = True
                yield shift
                continue
            rejections -= 1
            overlapping = (self._firsts < candidate.stop) & (self._stops > candidate.first)
            # Much shorter windows inside it may still hold something.
            alike = overlapping & (4 * (self._stops - self._firsts) > candidate.stop - candidate.first)
            self._open[-1 if candidate.row is None else candidate.row, alike] = False

    def _screen(self, usual: Usual) -> Shift | None:
        seen, expected = (self._in_windows(each) for each in (usual.seen, usual.expected))
        outside = usual.seen.sum(axis=1, keepdims=True) - seen
        expected *= (outside + 0.5) / (usual.expected.sum(axis=1, keepdims=True) - expected + 0.5)
        deviances, rises = self._deviances(seen, expected, outside, usual.wobble, usual.arm_wobble)
        # Rewards get lost for a long time, but a rate that is higher most of the time is the usual one.
        deviances *= self._open & ~(rises & (2 * (self._stops - self._firsts) > len(self._timeline.starts)))
        row, window = map(int, np.unravel_index(deviances.argmax(), deviances.shape))
        if chance(2 * deviances[row, window], deviances.size) > ERROR_RATE:  # The fit has taken up part of it.
            return None
        first, stop = int(self._firsts[window]), int(self._stops[window])
        return Shift(row if row < len(self._timeline.arms) else None, first, stop, bool(rises[row, window]))

    def _in_windows(self, cells: Floats) -> Floats:
        running = np.cumsum(np.pad(cells, ((0, 0), (1, 0))), axis=1)
        return np.maximum(running[:, self._stops] - running[:, self._firsts], 0)

    def _deviances(
        self, seen: Floats, expected: Floats, outside: Floats, variance: float, arm_variance: float
    ) -> tuple[Floats, np.ndarray]:
        """Of each arm against what the cycle and the other arms say of a window, and of all against the cycle."""
        doubt = 1 / (np.maximum(outside, 0) + 0.5)  # Of an arm's level.
        all_seen, all_expected = seen.sum(axis=0), expected.sum(axis=0) + 1e-12
        all_doubt = (expected**2 * doubt).sum(axis=0)
        rest = np.maximum(all_expected - expected, 1e-12)
        # The others tell of the cycle only as far as their own levels are known.
        weight = 1 / (1 + rest * np.maximum(all_doubt - expected**2 * doubt, 0) / rest**2)
        shape = 1 / variance + weight * np.maximum(all_seen - seen, 0)
        own = expected * shape / (1 / variance + weight * rest)
        arms = len(self._timeline.arms)
        seen, expected = np.vstack([seen[:arms], all_seen]), np.vstack([own[:arms], all_expected])
        variances = np.vstack([(1 / shape + doubt + arm_variance)[:arms], variance + all_doubt / all_expected**2])
        return surprise(seen, expected, variances), seen > expected

    def _placed(self, shift: Shift) -> Shift:
        for cycle in (self._steady, self._steady, self._cycle):
            usual = cycle.fit(self._known, shift.periods)
            shift = self._with_edges(self._with_arms(shift, usual), usual)
        if shift.rises and shift.first == 0 and 3 * shift.stop > (periods := len(self._timeline.starts)):
            return Shift(shift.row, shift.stop, periods, rises=False)  # What a log long began with is its usual rate.
        return shift

    def _tested(self, shift: Shift) -> Shift:
        usual = self._cycle.fit(self._known, shift.periods)
        seen, expected = (each[:, shift.periods].sum(axis=1, keepdims=True) for each in (usual.seen, usual.expected))
        outside = usual.seen.sum(axis=1, keepdims=True) - seen
        variance = usual.variance(shift.periods, usual.expected[shift.rows, shift.periods].sum(axis=0))
        deviances, rises = self._deviances(seen, expected, outside, variance, usual.arm_wobble)
        row = -1 if shift.row is None else shift.row
        sizes = (self._timeline.sizes * ~self._known)[shift.rows, shift.periods].sum()
        mean = (expected[:, 0] * self._timeline.units)[shift.rows].sum() * usual.dispersion / max(sizes, 1)
        p_value = chance(deviances[row, 0], self._open.size) if rises[row, 0] == shift.rises else 1.0
        return replace(shift, expected=float(mean), p_value=p_value)

    def _with_arms(self, shift: Shift, usual: Usual) -> Shift:
        """All arms if the others moved with the one that moved most, and none clearly stayed. Otherwise that one."""
        seen, expected = (each[:, shift.periods].sum(axis=1) for each in (usual.seen, usual.expected))
        variance = usual.variance(shift.periods, usual.expected[:, shift.periods].sum(axis=0))
        moved = surprise(seen, expected, variance)[: len(self._timeline.arms)]
        # Against the others, one arm's drop looks like another's surge. The cycle tells which it was.
        row = shift.row if shift.row is not None and moved.max() < 2 * moved[shift.row] + 2 else int(moved.argmax())
        shift = shift if row == shift.row else replace(shift, rises=bool(seen[row] > expected[row]))
        ratio = (seen.sum() + 0.5) / (expected.sum() + 0.5)
        rest = seen.sum() - seen[row], expected.sum() - expected[row]
        if_stayed = surprise(*rest, variance) * ((rest[0] > rest[1]) == shift.rises)
        if_moved = surprise(rest[0], rest[1] * (seen[row] + 0.5) / (expected[row] + 0.5), usual.arm_wobble)
        stayed = surprise(seen, expected * ratio, 0.1) - surprise(seen, expected, variance) > _CLEAR
        # Arms that are already known to be hit here were hit alone.
        together = (
            if_stayed > min(if_moved, _CLEAR) and not stayed.any() and not self._known[:, shift.periods].all(1).any()
        )
        return replace(shift, row=None if together else row)

    def _with_edges(self, shift: Shift, usual: Usual) -> Shift:
        """The window around its middle in which its ratio to the usual rate is likeliest."""
        seen, expected = usual.seen[shift.rows].sum(axis=0), usual.expected[shift.rows].sum(axis=0)
        first, stop = shift.first, shift.stop
        for _ in range(3):
            ratio = (seen[first:stop].sum() + 0.5) / (expected[first:stop].sum() + 0.5)
            # A period with no data is left out, as it gains nothing.
            gains = np.cumsum([0, *(seen * np.log(ratio) - expected * (ratio - 1) - 1e-9)])
            middle = first + int(np.diff(gains)[first:stop].argmax())
            first, stop = int(gains[: middle + 1].argmin()), middle + 1 + int(gains[middle + 1 :].argmax())
        return replace(shift, first=first, stop=stop) if stop - first < len(seen) else shift
