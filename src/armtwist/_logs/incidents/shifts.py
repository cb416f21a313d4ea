"""Finds the changes in a log's rates: drops and surges, drift, and rewards that are still on their way.

Each is one more term in the baseline, for one arm or for all: a window of time, some hours of every day, a ramp, or a
curve of arrival. A scan scores every such term against the fit. The best of each shape are fitted in full, and the one
with most evidence is kept if a likelihood-ratio test passes. That is repeated until none does.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from ..._base.arrays import Floats
from ..timeline import DAY, HOUR
from .activity import ScanTimeline
from .baseline import ALL, SLOPE, Fit, Noise, adjusted_p_value, deviance_of, usual_terms

Shape: TypeAlias = Literal["window", "daily", "drift", "late"]

#: The probability of a false change of each shape in a whole log, were the model exact.
ERROR_RATES = {"window": 0.005, "daily": 0.005, "drift": 0.02, "late": 0.02}
FEWEST_PERIODS = 6
MAX_SHIFTS = 20
#: A rate under this share of the usual one is a tracker that has stopped.
DEAD = 0.1
# Hours that recur are the arm's own cycle unless their rate is off by this factor.
_DAILY_FAULT = 3
# The prior standard deviation of a change's logarithm, and of the power of a curve of arrival: for all arms, or one.
_SPREAD, _LATE_SPREAD, _ARM_LATE_SPREAD = 4.0, 0.35, 0.15
# The deviance by which a change must beat a plainer one: for being one arm's, for each edge that was free to fit the
# noise, and for its choice of hours.
_ARM_HANDICAP, _EDGE_HANDICAP, _HOURS_HANDICAP = 6, 3, 10
# A deviance past which an arm clearly had no part in a change, or a period at its edge clearly had.
_CLEAR = 10
# From this share on, a period's rewards count as having arrived.
_ARRIVED = 0.9


@dataclass(frozen=True, eq=False)
class Shift:
    """A change in the rate of one row of the timeline, or of ALL."""

    shape: Shape
    row: int
    #: The logarithm of the factor on the rate in each period. It is 0 where nothing has changed.
    effect: Floats
    #: For a daily one, whether each period lies in its hours.
    hours: np.ndarray | None = None
    #: The events that its periods should have had, on the timeline's scale.
    expected: Floats | None = None
    p_value: float = 1.0

    @property
    def rows(self) -> slice:
        return slice(None) if self.row == ALL else slice(self.row, self.row + 1)

    @property
    def periods(self) -> np.ndarray:
        """Whether each period is part of it. A drift has those in which the rate moves."""
        if self.shape == "drift":
            moves = np.abs(np.diff(self.effect)) > 1e-9
            return np.append(moves, False) | np.append(False, moves)
        return np.abs(self.effect) > (min(-np.log(_ARRIVED), -self.effect[-1] / 2) if self.shape == "late" else 0)

    @property
    def ends(self) -> tuple[int, int]:
        """Its first period, and the one after its last."""
        periods = np.flatnonzero(self.periods)
        return int(periods[0]), int(periods[-1]) + 1

    @property
    def ratio(self) -> float:
        """The factor on the rate at its end."""
        return float(np.exp(self.effect[self.ends[1] - 1]))

    def halfway_to(self, known: np.ndarray) -> "Shift":
        """Move a window's edges halfway to the nearest periods outside it that are `known` to be usual."""
        if self.shape != "window":
            return self
        (first, stop), periods = self.ends, np.arange(len(known))
        before, after = periods[known & (periods < first)], periods[known & (periods >= stop)]
        first = (before[-1] + 1 + first) // 2 if len(before) else first
        stop = (stop + after[0] + 1) // 2 if len(after) else stop
        return replace(self, effect=np.log(self.ratio) * ((periods >= first) & (periods < stop)))

    @property
    def is_fault(self) -> bool:
        return self.shape == "window" or (self.shape == "daily" and abs(np.log(self.ratio)) > np.log(_DAILY_FAULT))


def find_shifts(
    timeline: ScanTimeline, relative_scale: float, may_be_late: bool = True, more_is_better: bool = True
) -> list[Shift]:
    """Find the significant changes, in order of time. A row has at most one drift, and one curve of arrival."""
    search = _Search(timeline, relative_scale, may_be_late, more_is_better)
    while len(search.faults) < MAX_SHIFTS > len(search.smooth) and search.keep_best():
        pass
    return sorted([*search.faults, *search.fitted_smooth()], key=lambda shift: (shift.ends[0], shift.row))


class _Search:
    def __init__(self, timeline: ScanTimeline, relative_scale: float, may_be_late: bool, more_is_better: bool) -> None:
        self._timeline, self._scale, self._windows = timeline, relative_scale, timeline.windows()
        self._sign = 1 if more_is_better else -1
        self._profiles, self._handicaps = _profiles(timeline, may_be_late)
        #: Faults are left out of the fit. The other changes stay in it, as its last terms.
        self.faults: list[Shift] = []
        self.smooth: list[Shift] = []
        sizes = timeline.sizes / timeline.units[:, None]
        self._exposures = sizes * (timeline.events.sum() + 0.5) / max(sizes.sum(), 1e-300)
        self._refit()

    def keep_best(self) -> bool:
        """Keep the significant change with most evidence, if there is one."""
        tested = [found for candidate in self._candidates() if (found := self._tested(candidate))]
        if not tested:
            return False
        shift = max(tested, key=lambda each: each[0])[1]
        late = next((each for _, each in tested if (each.shape, each.row) == ("late", ALL)), None)
        if late and self._yields_to(shift, late):
            shift = late
        if shift.is_fault:
            self.faults.append(shift)
            self._exposures[shift.rows, shift.periods] = 0
        else:
            self.smooth.append(shift)
        self._refit()
        return True

    def _yields_to(self, shift: Shift, late: Shift) -> bool:
        """Whether late rewards go first. They blur one arm's changes, and no curve fits their own fall exactly."""
        if shift.row != ALL:
            return shift.ratio > 1 or not shift.periods[-1]
        if not shift.is_fault:
            return False
        self.smooth.append(late)
        self._refit()
        is_explained = self._tested(shift) is None
        self.smooth.pop()
        return is_explained

    def fitted_smooth(self) -> Iterator[Shift]:
        """Each row's drift and lateness, summed over their terms. The shared slope is the drift of all arms."""
        fit, start = self._fit, len(self._fit.weights) - len(self.smooth)
        covariance, parts = np.linalg.inv(fit.precision), defaultdict(list)
        for place, shift in enumerate(self.smooth, start):
            parts[shift.shape, shift.row].append((place, shift))
        slope = Shift("drift", ALL, fit.terms.values[SLOPE])
        parts["drift", ALL].append((SLOPE, slope))
        for (shape, _), terms in parts.items():
            places, first = [place for place, _ in terms], terms[0][1]
            values = fit.terms.values[places] - fit.terms.values[places, :1] * (shape == "drift")
            effect = fit.weights[places] @ values + sum(each.effect for _, each in terms) * (shape == "late")
            # What stood out only until a fault was found is no longer significant.
            variance = values[:, -1] @ covariance[np.ix_(places, places)] @ values[:, -1]
            p_value = adjusted_p_value(effect[-1] ** 2 / max(variance, 1e-12), 4 if first is slope else 1)
            if shape != "daily" and p_value <= ERROR_RATES[shape] and (shape == "drift" or effect[-1] < 0):
                yield self._against(
                    fit, replace(first, effect=effect, p_value=p_value if first is slope else first.p_value)
                )

    def _refit(self) -> None:
        """Fit the baseline with the least noise, and then with the noise that it leaves."""
        self._noise = Noise.least(self._scale)
        rough = self._fitted(np.zeros(0))
        self._noise = self._noise.raised_by(self._timeline, rough.observed, rough.expected)
        self._fit = self._fitted(rough.weights)

    def _fitted(self, start: Floats, *candidate: Shift) -> Fit:
        terms = usual_terms(self._timeline, self._scale, self._noise.daily)
        exposures = self._exposures / self._noise.dispersion
        for shift in (*self.smooth, *candidate):
            if shift.shape == "late":  # Its prior is around the curve, and not around no change.
                exposures[shift.rows] *= np.exp(shift.effect)
                values = shift.effect * (_LATE_SPREAD if shift.row == ALL else _ARM_LATE_SPREAD)
            else:
                values = _SPREAD * shift.effect / shift.effect[np.abs(shift.effect).argmax()]
            terms = terms.plus(shift.row, values)
        return Fit.of(terms, self._timeline.events * (exposures > 0) / self._noise.dispersion, exposures, start)

    def _searched(self, shape: Shape) -> float:
        """The number of changes that the test allows for. Neighbouring ramps, or curves, are nearly the same."""
        count = len(self._windows[0]) if shape in ("window", "daily") else len(self._profiles[shape]) / 4
        return (len(self._timeline.arms) + 1) * max(count, 1)

    def _overtaking(self, row: int, change: float) -> int | None:
        """If so large a trend through the whole log gives it another best arm, the number of such trends.

        To miss one is to name the wrong arm, so they have an error rate of their own: the leader's fall, and the rise
        of any other.
        """
        arms, exposures, events = len(self._timeline.arms), self._exposures, self._fit.expected
        amounts = events * self._timeline.units[:, None]
        sizes = exposures * self._timeline.units[:, None]
        usual = sizes @ (amounts.sum(axis=0) / np.maximum(sizes.sum(axis=0), 1e-300))
        merits = self._sign * np.log((amounts.sum(axis=1) + 1e-9) / (usual + 1e-9))[:arms]
        leader = merits.argmax()
        if row == ALL or (merits + (np.arange(arms) == row) * self._sign * change / 2).argmax() == leader:
            return None
        return 1 if row == leader else arms

    def _candidates(self) -> Iterator[Shift]:
        """For each shape and direction, the best change of one arm and of all, unless it is far from significant.

        The best is taken both by the score and by the tempered score, since a small change may hide a short, deep one.
        """
        covariance, periods = np.linalg.inv(self._fit.precision).astype(float), np.arange(len(self._timeline.starts))
        best: dict[tuple[Shape, bool, bool, bool], tuple[float, int, int]] = {}
        trends: list[tuple[Shape, int, int]] = []
        for row in (*range(len(self._timeline.arms)), ALL):
            for shape, rises, scores, tempered in self._scores(row, covariance):
                is_near = adjusted_p_value(1.6 * tempered.max(), self._searched(shape)) <= ERROR_RATES[shape]
                # The first ramp spans the log. Its size is not yet known, so a very large one stands in.
                count = shape == "drift" and self._overtaking(row, 3 if rises else -3)
                if count and adjusted_p_value(1.2 * tempered[0], count) <= ERROR_RATES[shape]:
                    trends.append((shape, row, 0))
                # All arms' change is also tried wherever one arm's is, as its rival.
                if is_near or (row == ALL and (shape, rises, False, True) in best):
                    for is_plain, ranks in ((True, scores), (False, tempered))[: 1 + (shape == "window")]:
                        key = shape, rises, row == ALL, is_plain
                        best[key] = max(best.get(key, (-np.inf, 0, 0)), (ranks.max(), row, int(ranks.argmax())))
        for shape, row, place in dict.fromkeys([*((key[0], *each[1:]) for key, each in best.items()), *trends]):
            if shape == "window":
                first, stop = (each[place] for each in self._windows)
                yield Shift(shape, row, 1.0 * ((periods >= first) & (periods < stop)))
            else:
                profile = self._profiles[shape][place]
                effect = np.log1p(-profile) if shape == "late" else profile
                yield Shift(shape, row, effect, profile > 0 if shape == "daily" else None)

    def _scores(self, row: int, covariance: Floats) -> Iterator[tuple[Shape, bool, Floats, Floats]]:
        """For each shape and direction, about the deviance that each change would gain: plain, and tempered."""
        fit, rows, (firsts, stops) = self._fit, slice(None) if row == ALL else [row], self._windows
        cells = np.column_stack(
            [fit.observed[rows].sum(axis=0), fit.expected[rows].sum(axis=0), fit.absorbed(row, covariance)]
        )
        running = np.cumsum(np.pad(cells, ((1, 0), (0, 0))), axis=0)
        for shape, profiles in (("window", None), *self._profiles.items()):
            sums = running[stops] - running[firsts] if profiles is None else profiles @ cells
            observed, expected = sums[:, 0], np.maximum(sums[:, 1], 1e-9)
            whole = expected if profiles is None else profiles**2 @ cells[:, 1]
            information = np.maximum(whole - np.einsum("ij,ij->i", sums[:, 2:], sums[:, 2:]), 1e-9 * whole + 1e-3)
            deviances = deviance_of(observed, expected, 1e-12) * expected / information
            for rises in (False, True)[: 2 - (shape == "late")]:
                scores = deviances * ((observed > expected) == rises)
                tempered = scores / (1 + information * self._noise.arm_daily**2)
                yield shape, rises, np.maximum(scores - self._handicaps.get(shape, 0), 1e-3 * scores), tempered

    def _tested(self, shift: Shift) -> tuple[float, Shift] | None:
        """Fit a change and its edges. If it is significant, return its evidence and the fitted change."""
        fit = self._fit
        for tries_left in range(5, -1, -1):
            fit = self._fitted(fit.weights, shift)
            effect = fit.weights[-1] * fit.terms.values[-1] + shift.effect * (shift.shape == "late")
            if not effect.any():
                return None
            fitted = self._against(fit, replace(shift, effect=effect))
            if shift.shape in ("drift", "late") or not tries_left:
                break
            moved = self._with_edges(self._oriented(fitted))
            if (moved.periods == shift.periods).all():
                break
            shift = moved
        gain, size = max(self._fit.deviance - fit.deviance, 1e-9), np.abs(effect).max()
        is_trend = shift.shape == "drift" and fitted.periods.all()
        searched = (is_trend and self._overtaking(shift.row, effect[-1])) or self._searched(shift.shape)
        # However much data there is, a change must also be large against a rate's wander from day to day.
        p_value = adjusted_p_value(1 / (1 / gain + (self._noise.arm_daily / size) ** 2), searched)
        first, stop = fitted.ends
        if p_value > ERROR_RATES[shift.shape] or self._spares_an_arm(fitted, fit) or self._is_less_late(fitted):
            return None
        if shift.shape == "daily" and self._timeline.starts[stop - 1] - self._timeline.starts[first] < 2 * DAY:
            return None
        if shift.shape == "late" and shift.row != ALL and stop - first < 3:  # Too few periods to tell it from a drop.
            return None
        edges = (first > 0) + (stop < len(effect)) if shift.shape == "window" else 0
        handicap = _ARM_HANDICAP * (shift.row != ALL) + _EDGE_HANDICAP * edges
        handicap += _HOURS_HANDICAP * (shift.shape == "daily")
        # The smaller a step is, the likelier it is part of a drift.
        evidence = gain - handicap - fitted.is_fault * (self._scale / size) ** 2
        kept = fitted if shift.shape != "late" else replace(fitted, effect=shift.effect)
        return evidence, replace(self._widened(kept) if kept.is_fault else kept, p_value=p_value)

    def _against(self, fit: Fit, shift: Shift) -> Shift:
        """Give a change the events that a fit which holds it would expect without it."""
        return replace(shift, expected=fit.expected[shift.rows] / np.exp(shift.effect) * self._noise.dispersion)

    def _events(self, shift: Shift) -> tuple[Floats, Floats]:
        """The events of a change's rows in each period, and those expected without it."""
        assert shift.expected is not None
        return self._fit.observed[shift.rows].sum(axis=0), shift.expected.sum(axis=0) / self._noise.dispersion

    def _oriented(self, shift: Shift) -> Shift:
        """A window at one end of the log fits as well as the opposite change in the rest. Choose between the two."""
        live = self._events(shift)[1] > 0
        inside = shift.periods[live]
        if shift.shape != "window" or len(inside) < 2 or inside[0] == inside[-1]:
            return shift
        early, falls = (inside == inside[0]).mean(), (shift.ratio > 1) == inside[0]
        is_dead = abs(np.log(shift.ratio)) > -np.log(DEAD / 2)
        # What a log long began with is its usual rate, and a tracker may be dead for most of it.
        is_early = early <= (0.1 if is_dead else 1 / 3) if falls else early < (0.9 if is_dead else 1 / 2)
        if is_early == inside[0]:
            return shift
        assert shift.expected is not None
        return replace(
            shift, effect=-np.log(shift.ratio) * (live & ~shift.periods), expected=shift.expected * shift.ratio
        )

    def _with_edges(self, shift: Shift) -> Shift:
        """Move a change's edges, and its hours, to where its ratio has the highest likelihood."""
        observed, expected = self._events(shift)
        # A period with no data is left out, as it gains nothing.
        gains, hours = observed * np.log(shift.ratio) - expected * (shift.ratio - 1) - 1e-9, shift.hours
        first, stop = shift.ends
        if hours is not None:
            hours = self._profiles["daily"][(self._profiles["daily"][:, first:stop] @ gains[first:stop]).argmax()] > 0
        gains = gains * (True if hours is None else hours)
        running, middle = np.cumsum([0, *gains]), first + int(gains[first:stop].argmax())
        running[-1] += _CLEAR / 4 * (hours is None)  # A change goes on unless the log shows that it has ended.
        first, stop = int(running[: middle + 1].argmin()), middle + 1 + int(running[middle + 1 :].argmax())
        periods = np.arange(len(gains))
        inside = (periods >= first) & (periods < stop) & (True if hours is None else hours)
        return replace(shift, effect=np.log(shift.ratio) * inside, hours=hours) if inside.any() else shift

    def _widened(self, shift: Shift) -> Shift:
        """Add the period at each edge if the fault clearly took part of it, so that none of it is left behind."""
        observed, expected = self._events(shift)
        inside, hours = shift.periods, shift.hours
        for side in (1, -1):
            edge = np.roll(shift.periods, side) & ~shift.periods
            edge[0 if side == 1 else -1] = False
            seen, usual = observed[edge].sum(), expected[edge].sum()
            least = _CLEAR if hours is None else 1  # What recurs is left behind many times over.
            if (seen > usual) == (shift.ratio > 1) and deviance_of(seen, usual, self._noise.arm_daily**2) > least:
                inside = inside | edge
                hours = None if hours is None else hours | np.roll(hours, side)
        return replace(shift, effect=np.log(shift.ratio) * inside, hours=hours)

    def _is_less_late(self, shift: Shift) -> bool:
        """Whether a rise only makes up for a curve of arrival that falls too far."""
        late = sum(each.effect for each in self.smooth if each.shape == "late" and each.row in (ALL, shift.row))
        return shift.is_fault and shift.ratio > 1 and bool((shift.effect + late)[shift.periods].mean() < 0)

    def _spares_an_arm(self, shift: Shift, fit: Fit) -> bool:
        """Whether a fault that is said to hit all arms clearly left one as it was."""
        if shift.row != ALL or not shift.is_fault:
            return False
        observed, expected = (each[:, shift.periods].sum(axis=1) for each in (fit.observed, fit.expected))
        stayed = deviance_of(observed, expected, 0.02) - deviance_of(observed, expected / shift.ratio, 0.02)
        return bool((stayed > _CLEAR).any())


def _profiles(timeline: ScanTimeline, may_be_late: bool) -> tuple[dict[Shape, Floats], dict[Shape, Floats]]:
    """The shapes other than windows, with a row for each change and its share of each period, and their handicaps.

    Noise alone would favour the short ramps, of which there are many, and delays that end abruptly.
    """
    starts, width = timeline.starts, timeline.width
    span = starts[-1] - starts[0]
    profiles: dict[Shape, Floats] = {}
    handicaps: dict[Shape, Floats] = {}
    if width >= HOUR and DAY % width == 0 and width < DAY and span >= 3 * DAY:
        slots = int(DAY // width)
        hours = (starts // width - np.arange(slots)[:, None]) % slots
        profiles["daily"] = np.vstack([hours < length for length in range(1, slots // 2 + 1)]).astype(float)
    # A change that takes under three days, or four periods, is a step.
    lengths = [span / 2 ** (k / 2) for k in range(11) if span / 2 ** (k / 2) >= max(3 * DAY, 4 * width)]
    ramps = [(first, each) for each in lengths for first in np.linspace(0, span - each, round(3 * span / each) - 2)]
    if ramps:
        profiles["drift"] = np.array([np.clip((starts - starts[0] - first) / each, 0, 1) for first, each in ramps])
        handicaps["drift"] = np.array([5 * np.log(span / each) for _, each in ramps])
    # Delays are exponential, or gather around one value. A period has the mean of what its rows still wait for.
    ages = starts[-1] - starts + width * (np.arange(8)[:, None] + 0.5) / 8
    if may_be_late and (delays := [each for each in width / 2 * 1.4 ** np.arange(30) if each <= span / 4]):
        profiles["late"] = np.array([np.exp(-((ages / each) ** k)).mean(axis=0) for each in delays for k in (1, 2)])
        handicaps["late"] = np.tile([0.0, 4.0], len(delays))
    return profiles, handicaps
