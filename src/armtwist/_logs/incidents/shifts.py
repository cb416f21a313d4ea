"""Finds changes in the rates: windows in which they drop or surge, and drift at the end of the log.

Every window is compared with the baseline. The one with the largest deviance is then left out of the fit, its edges
are moved to where they fit best, and it is tested against that fit. A significant one is masked, and the scan goes on.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Floats
from .activity import ScanTimeline
from .baseline import Baseline, SeasonalModel, adjusted_p_value, deviance_of

#: The probability of a false drop or surge in a whole log.
ERROR_RATE = 0.04
FEWEST_PERIODS = 6
MAX_SHIFTS = 20
_MAX_REJECTED = 4
# A deviance past which one explanation of some counts is clearly better than another.
_CLEAR_DEVIANCE = 10

#: The probability of finding drift in a log whose rates stand still.
DRIFT_ERROR_RATE = 0.005


@dataclass(frozen=True)
class Shift:
    """A drop or a surge, from period `first` up to period `stop`."""

    #: Its arm's row in the timeline. None for all arms.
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


def find_shifts(timeline: ScanTimeline, relative_scale: float) -> list[Shift]:
    """Find the significant drops and surges, in order of time."""
    return sorted(_Search(timeline, relative_scale).shifts(), key=lambda shift: (shift.first, shift.row or 0))


class _Search:
    def __init__(self, timeline: ScanTimeline, relative_scale: float) -> None:
        self._timeline, self._cycle = timeline, SeasonalModel(timeline, relative_scale)
        self._steady = SeasonalModel(timeline, relative_scale, trend=False)
        self._firsts, self._stops = timeline.windows()
        self._known = np.zeros(timeline.sizes.shape, bool)
        #: A row for each arm that is searched by itself, and a last one for all together.
        self._open = np.ones((len(timeline.arms) + 1, len(self._firsts)), bool)

    def shifts(self) -> list[Shift]:
        found = list(self._long_outages())
        # A trend would take up much of a long drop, so the first look is without one.
        found += [*self._find(self._steady, rejections=1), *self._find(self._cycle, _MAX_REJECTED)]
        del found[MAX_SHIFTS:]
        # What stood out only against another incident is no longer significant once that one is masked.
        for shift in list(found) if len(found) > 1 else ():
            others = [each for each in found if each is not shift]
            self._known[:] = False
            for each in others:
                self._known[each.rows, each.periods] = True
            again = self._tested(self._refined(shift))
            found = [*others, again] if again.p_value <= ERROR_RATE else others
        return found

    def _long_outages(self) -> Iterator[Shift]:
        """Find long runs of zeros, since a tracker that is dead for much of the log would set the baseline itself."""
        for row in (None, *range(len(self._timeline.arms))):
            events = self._timeline.events[Shift(row, 0, 0, False).rows].sum(axis=0)
            bounds = np.array([-1, *np.flatnonzero(events), len(events)])
            longest = np.diff(bounds).argmax()
            shift = Shift(row, int(bounds[longest]) + 1, int(bounds[longest + 1]), rises=False)
            long = 0.25 * len(events) < shift.stop - shift.first < len(events) and events.sum() > _CLEAR_DEVIANCE
            if long and not self._known.any() and (shift := self._tested(self._refined(shift))).p_value <= ERROR_RATE:
                self._known[shift.rows, shift.periods] = True
                yield shift

    def _find(self, cycle: SeasonalModel, rejections: int) -> Iterator[Shift]:
        """Yield and mask significant shifts, until there is no candidate or so many have failed their test."""
        for _ in range(MAX_SHIFTS + rejections):
            if not rejections or not (candidate := self._screen(cycle.fit(self._known))):
                return
            shift = self._tested(self._refined(candidate))
            if shift.p_value <= ERROR_RATE:
                self._known[shift.rows, shift.periods] = True
                yield shift
                continue
            rejections -= 1
            overlapping = (self._firsts < candidate.stop) & (self._stops > candidate.first)
            # Much shorter windows inside it may still hold something.
            alike = overlapping & (4 * (self._stops - self._firsts) > candidate.stop - candidate.first)
            self._open[-1 if candidate.row is None else candidate.row, alike] = False

    def _screen(self, baseline: Baseline) -> Shift | None:
        """The window and the arm with the largest deviance, unless that is far from significant."""
        observed, expected = (self._in_windows(each) for each in (baseline.observed, baseline.expected))
        outside = baseline.observed.sum(axis=1, keepdims=True) - observed
        expected *= (outside + 0.5) / (baseline.expected.sum(axis=1, keepdims=True) - expected + 0.5)
        deviances, rises = self._deviances(
            observed, expected, outside, baseline.overdispersion, baseline.arm_overdispersion
        )
        # Rewards get lost for a long time, but a rate that is higher most of the time is the usual one.
        deviances *= self._open & ~(rises & (2 * (self._stops - self._firsts) > len(self._timeline.starts)))
        row, window = map(int, np.unravel_index(deviances.argmax(), deviances.shape))
        if (
            adjusted_p_value(2 * deviances[row, window], deviances.size) > ERROR_RATE
        ):  # The fit has taken up part of it.
            return None
        first, stop = int(self._firsts[window]), int(self._stops[window])
        return Shift(row if row < len(self._timeline.arms) else None, first, stop, bool(rises[row, window]))

    def _in_windows(self, cells: Floats) -> Floats:
        running = np.cumsum(np.pad(cells, ((0, 0), (1, 0))), axis=1)
        return np.maximum(running[:, self._stops] - running[:, self._firsts], 0)

    def _deviances(
        self, observed: Floats, expected: Floats, outside: Floats, variance: float, arm_variance: float
    ) -> tuple[Floats, np.ndarray]:
        """The deviance of each arm and then of all together in each window, and whether the rate rises there.

        One arm is compared with the cycle and the other arms, and all together with the cycle.
        """
        level_variance = 1 / (np.maximum(outside, 0) + 0.5)  # Relative, as all these are.
        all_observed, all_expected = observed.sum(axis=0), expected.sum(axis=0) + 1e-12
        all_level_variance = (expected**2 * level_variance).sum(axis=0)
        rest = np.maximum(all_expected - expected, 1e-12)
        # The others tell of the cycle only as far as their own levels are known.
        weight = 1 / (1 + rest * np.maximum(all_level_variance - expected**2 * level_variance, 0) / rest**2)
        shape = 1 / variance + weight * np.maximum(all_observed - observed, 0)
        own = expected * shape / (1 / variance + weight * rest)
        arms = len(self._timeline.arms)
        observed, expected = np.vstack([observed[:arms], all_observed]), np.vstack([own[:arms], all_expected])
        variances = np.vstack(
            [(1 / shape + level_variance + arm_variance)[:arms], variance + all_level_variance / all_expected**2]
        )
        return deviance_of(observed, expected, variances), observed > expected

    def _refined(self, shift: Shift) -> Shift:
        """Choose a shift's arms and edges again, against fits that leave it out."""
        for cycle in (self._steady, self._steady, self._cycle):
            baseline = cycle.fit(self._known, shift.periods)
            shift = self._with_edges(self._with_arms(shift, baseline), baseline)
        if shift.rises and shift.first == 0 and 3 * shift.stop > (periods := len(self._timeline.starts)):
            return Shift(shift.row, shift.stop, periods, rises=False)  # What a log long began with is its usual rate.
        return shift

    def _tested(self, shift: Shift) -> Shift:
        """Give a shift its expected mean and its p-value, against a fit that leaves it out."""
        baseline = self._cycle.fit(self._known, shift.periods)
        observed, expected = (
            each[:, shift.periods].sum(axis=1, keepdims=True) for each in (baseline.observed, baseline.expected)
        )
        outside = baseline.observed.sum(axis=1, keepdims=True) - observed
        variance = baseline.variance(shift.periods, baseline.expected[shift.rows, shift.periods].sum(axis=0))
        deviances, rises = self._deviances(observed, expected, outside, variance, baseline.arm_overdispersion)
        row = -1 if shift.row is None else shift.row
        sizes = (self._timeline.sizes * ~self._known)[shift.rows, shift.periods].sum()
        mean = (expected[:, 0] * self._timeline.units)[shift.rows].sum() * baseline.dispersion / max(sizes, 1)
        p_value = adjusted_p_value(deviances[row, 0], self._open.size) if rises[row, 0] == shift.rises else 1.0
        return replace(shift, expected=float(mean), p_value=p_value)

    def _with_arms(self, shift: Shift, baseline: Baseline) -> Shift:
        """Assign a shift to the arm that moved most, or to all if the others moved too and none clearly stayed."""
        observed, expected = (each[:, shift.periods].sum(axis=1) for each in (baseline.observed, baseline.expected))
        variance = baseline.variance(shift.periods, baseline.expected[:, shift.periods].sum(axis=0))
        moved = deviance_of(observed, expected, variance)[: len(self._timeline.arms)]
        # Against the others, one arm's drop looks like another's surge. The cycle tells which it was.
        row = shift.row if shift.row is not None and moved.max() < 2 * moved[shift.row] + 2 else int(moved.argmax())
        shift = shift if row == shift.row else replace(shift, rises=bool(observed[row] > expected[row]))
        ratio = (observed.sum() + 0.5) / (expected.sum() + 0.5)
        rest = observed.sum() - observed[row], expected.sum() - expected[row]
        if_stayed = deviance_of(*rest, variance) * ((rest[0] > rest[1]) == shift.rises)
        if_moved = deviance_of(
            rest[0], rest[1] * (observed[row] + 0.5) / (expected[row] + 0.5), baseline.arm_overdispersion
        )
        stayed = (
            deviance_of(observed, expected * ratio, 0.1) - deviance_of(observed, expected, variance) > _CLEAR_DEVIANCE
        )
        # Arms that are already known to be hit here were hit alone.
        together = (
            if_stayed > min(if_moved, _CLEAR_DEVIANCE)
            and not stayed.any()
            and not self._known[:, shift.periods].all(1).any()
        )
        return replace(shift, row=None if together else row)

    def _with_edges(self, shift: Shift, baseline: Baseline) -> Shift:
        """Move a shift's edges to where its ratio to the baseline has the highest likelihood."""
        observed, expected = baseline.observed[shift.rows].sum(axis=0), baseline.expected[shift.rows].sum(axis=0)
        first, stop = shift.first, shift.stop
        for _ in range(3):
            ratio = (observed[first:stop].sum() + 0.5) / (expected[first:stop].sum() + 0.5)
            # A period with no data is left out, as it gains nothing.
            gains = np.cumsum([0, *(observed * np.log(ratio) - expected * (ratio - 1) - 1e-9)])
            middle = first + int(np.diff(gains)[first:stop].argmax())
            first, stop = int(gains[: middle + 1].argmin()), middle + 1 + int(gains[middle + 1 :].argmax())
        return replace(shift, first=first, stop=stop) if stop - first < len(observed) else shift


class Drift(NamedTuple):
    """Rates at the end of a log that differ from those before, so that its pooled means are not today's."""

    #: None for all arms together.
    arm: int | None
    #: In seconds since 1970.
    since: float
    #: The mean reward from then on, and what the earlier rates would have given for the same traffic.
    mean: float
    earlier_mean: float


def find_drift(timeline: ScanTimeline, is_binary: bool) -> Drift | None:
    """Find the clearest difference between the last few periods and the rest, for one arm or for all, by a G test.

    Each arm is compared with its own past, so traffic that moves between arms is no drift.
    """
    from scipy.special import xlogy

    lengths = timeline.window_lengths(0.8)
    if not len(lengths):
        return None
    all_sizes, all_events, all_totals = (
        each.sum(axis=1, keepdims=True) for each in (timeline.sizes, timeline.events, timeline.totals)
    )
    sizes, events, totals = (
        np.cumsum(each[:, ::-1], axis=1)[:, lengths - 1] for each in (timeline.sizes, timeline.events, timeline.totals)
    )
    rates, recent = all_events / np.maximum(all_sizes, 1), sizes / np.maximum(all_sizes, 1)
    has_both = (sizes > 0) & (sizes < all_sizes)

    def with_all_arms(cells: np.ndarray) -> np.ndarray:
        return np.vstack([(cells * has_both)[: len(timeline.arms)], (cells * has_both).sum(axis=0)])

    parts = [(events, all_events * recent), (np.maximum(all_events - events, 0), all_events * (1 - recent))]
    if is_binary:  # The other outcome counts too, which makes it the binomial's deviance and not Poisson's.
        earlier = all_sizes - sizes
        parts += [(sizes - events, sizes * (1 - rates)), (earlier - parts[1][0], earlier * (1 - rates))]
    counts = [
        (np.maximum(with_all_arms(observed), 0), np.maximum(with_all_arms(null), 1e-12)) for observed, null in parts
    ]
    deviances = 2 * np.sum([xlogy(observed, observed / null) - observed + null for observed, null in counts], axis=0)
    row, window = map(int, np.unravel_index(deviances.argmax(), deviances.shape))
    if adjusted_p_value(max(deviances[row, window], 0), deviances.size) > DRIFT_ERROR_RATE:
        return None
    expected = sizes * (all_totals - totals) / np.maximum(all_sizes - sizes, 1)
    size, total, null = (float(with_all_arms(each)[row, window]) for each in (sizes, totals, expected))
    arm = int(timeline.arms[row]) if row < len(timeline.arms) else None
    return Drift(arm, float(timeline.starts[-lengths[window]]), total / size, null / size)
