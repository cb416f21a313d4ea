"""What the arms of a dated log pay today, by a fit of rate = level(day) x arm, and what that leaves in doubt."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from .._base.arrays import Floats
from .._base.wording import number
from .incidents.moving import clearest_break, recent_rows_hint
from .levels import Days, Levels
from .log import Log
from .scale import Scale
from .statistics import reward_range
from .timeline import DAY
from .times import in_words, span_in_words

FEWEST_DAYS = 3
# So many of the last days have a level each. Older ones share a level with their neighbours, in so many blocks.
_SINGLE_DAYS, _BLOCKS = 56, 8
# The standard deviation of the part that an arm takes in a move that its own rows do not show.
_UNSHARED = 1 / 3
# An arm's rate at the end of its own trend has this many times the variance of its mean, as the end of a line does.
_TREND_VARIANCE = 4
# A fall in the last days, beyond the trend, may be late rewards. One to under half may be an outage.
_FRESH_FALL, _DEEP_FALL = 0.05, 0.5


class Today:
    """Today's rates of a dated log, in the log's own units.

    `arrived` has the share of each period's rewards that the log holds already. `scale` is that of its timeline, if
    the log has since lost some rows.
    """

    def __init__(
        self, log: Log, lower_is_better: bool = False, arrived: Floats | None = None, scale: Scale | None = None
    ) -> None:
        assert log.timeline
        self._lower_is_better = lower_is_better
        self._log, self._timeline, self._scale = log, log.timeline, scale or Scale.of(log)
        self._own = np.ones(len(log.names)) if log.timeline.own_growths is None else log.timeline.own_growths
        self._unexplained = log.doubts_without_lag if arrived is None else ()
        self._arrived = np.ones(len(log.timeline.ages)) if arrived is None else arrived
        #: The share of each arm's rewards that have arrived.
        self._ripeness = np.maximum(1 - (1 - self._arrived) @ log.timeline.counts / log.counts, 1 / log.counts)
        self._days, self._starts = self._by_day()
        has_days = len(self._starts) >= FEWEST_DAYS and log.timeline.seconds >= FEWEST_DAYS * DAY
        self._levels = Levels.fit(self._days, self._scale.relative_scale) if has_days else None

    @property
    def is_fitted(self) -> bool:
        """Whether the log has enough days for a fit of their levels."""
        return self._levels is not None

    @property
    def moves(self) -> bool:
        """Whether the log shows that its days differ."""
        return bool(self._levels and self._levels.moves)

    def by_day(self) -> Self:
        """Compare the arms within days even if those do not clearly differ, as where one arm lacks many of them."""
        self._levels = self._levels and replace(self._levels, moves=True)
        return self

    @property
    def is_pooled(self) -> bool:
        """Whether today's rates are just the log's means."""
        return not self.moves and bool((self._ripeness == 1).all() and (self._own == 1).all())

    @cached_property
    def means(self) -> Floats:
        """Each arm's mean today. It is rounded, so that every machine gets the same."""
        if self.is_pooled:
            return self._log.means
        return np.array([float(f"{mean:.6g}") for mean in self._moved(self._log.means, self._growth)])

    def draw(self, means: Floats, random: np.random.Generator) -> Floats:
        """Draw today's means from the fit's uncertainty, given a draw of the log's pooled `means`."""
        if not self._levels:
            return self._moved(means, self._growth)
        levels = random.choice(self._levels.draws)
        # An arm with few recent rows is only assumed to have moved with the rest.
        expected = self._days.expected(levels)
        information = levels**2 @ expected - (levels @ expected) ** 2 / np.maximum(expected.sum(axis=0), 1e-300)
        parts = random.normal(1, (_UNSHARED**-2 + np.maximum(information, 0)) ** -0.5)
        return self._moved(means, self._growth_at(levels) ** parts)

    def as_evidence(self, log: Log) -> Log:
        """Give a log that pays today's means the counts that would tell as much of them as this one does."""
        if self.is_pooled:
            return log
        counts = self._log.counts * self._ripeness / self._growth
        counts = counts / np.where(self._own == 1, 1, _TREND_VARIANCE * self._own)
        if self._levels and self.moves:
            # Where arms had different days, their comparison is also as uncertain as those days' levels.
            growths = np.log([self._growth_at(each) for each in self._levels.draws])
            events = self._days.events.sum(axis=0)
            counts = counts / (1 + events * (growths - growths[:, [events.argmax()]]).var(axis=0))
        return replace(log, counts=np.maximum(np.rint(counts), 1).astype(np.int64))

    @property
    def notes(self) -> list[str]:
        """How today's rates differ from the log's means, if they do."""
        notes = ["The last days' rates allow for the rewards that are still on their way."] * any(self._ripeness < 1)
        if self.moves:
            notes.append(
                "The log's rates differ from day to day. So the arms are compared and simulated at today's rates, "
                "from a fit of one level for each day."
            )
            notes += self._moved_shares()
        return notes

    @cached_property
    def doubts(self) -> tuple[str, ...]:
        """Why the fit may not give today's rates."""
        return (*self._arms_apart(), *(self._unexplained or self._passing_change())) if self._levels else ()

    def _moved_shares(self) -> Iterator[str]:
        """Say why an arm that has the highest or lowest mean does not within the same days."""
        log, timeline, exposures = self._log, self._timeline, self._days.exposures
        same_days = self._moved(log.means, self._growth / self._own)
        arm = next((end(log.means) for end in (np.argmax, np.argmin) if end(log.means) != end(same_days)), None)
        if arm is None or not len(periods := np.flatnonzero(timeline.counts[:, arm])):
            return
        shares = (exposures[:, arm] / np.maximum(exposures.sum(axis=1), 1e-300))[exposures.any(axis=1)]
        cause = f"had {shares[0]:.0%} of the traffic at first and {shares[-1]:.0%} at the end"
        if not (shares[0] and shares[-1]):
            start, end = timeline.end - (timeline.ages[periods[[0, -1]]] + [1, 0]) * timeline.width
            cause = f"ran only {span_in_words(start, end)}"
        yield (
            f"The shares moved while the rates did, so the log's means give the wrong ranking: arm {log.names[arm]!r} "
            f"{cause}."
        )

    def _by_day(self) -> tuple[Days, Floats]:
        """Sum the periods by day, counted back from the log's end. Also returns when each day starts."""
        timeline, scale, log = self._timeline, self._scale, self._log
        unit = max(timeline.width, DAY)
        ages = timeline.ages * timeline.width // unit
        block = np.ceil(max(ages[0] + 1 - _SINGLE_DAYS, 1) / _BLOCKS / 7) * 7
        blocks = np.where(ages < _SINGLE_DAYS, ages, _SINGLE_DAYS + (ages - _SINGLE_DAYS) // block * block)
        firsts = np.flatnonzero(np.diff(blocks, prepend=np.inf))
        lasts = np.append(firsts[1:], len(ages)) - 1
        # A visit that still waits for its reward is in the log with 0, which on the scale may be more.
        waiting = timeline.sound_counts * (1 - self._arrived[:, None])
        scaled = timeline.scaled - waiting * np.clip(-scale.low, 0, scale.span)
        counts, scaled = (np.add.reduceat(each, firsts) for each in (timeline.sound_counts - waiting, scaled))
        units = scale.units * (1 - min(scaled.sum() / max(counts.sum(), 1), 0.7) * log.is_binary)
        days = Days(
            (ages[firsts] + ages[lasts]) / 2 * unit / DAY,
            (ages[firsts] < _SINGLE_DAYS) & (unit == DAY),
            counts / units,
            np.maximum(scaled, 0) / units * (counts > 0),
        )
        return days, timeline.end - (timeline.ages[firsts] + 1) * timeline.width

    @cached_property
    def _growth(self) -> Floats:
        return self._growth_at(self._levels.mean) if self._levels and self.moves else np.ones(len(self._log.names))

    def _growth_at(self, levels: Floats) -> Floats:
        """Today's level over the average one at which each arm was logged. An arm with no time gets the log's."""
        exposures = self._days.exposures
        exposures = np.where(exposures.any(axis=0), exposures, exposures.sum(axis=1, keepdims=True) + 1e-9)
        return exposures.sum(axis=0) / (np.exp(levels) @ exposures)

    def _moved(self, means: Floats, growth: Floats) -> Floats:
        sign, low = self._scale.sign, self._scale.low
        moved = sign * ((sign * means / self._ripeness - low) * growth * self._own + low)
        return np.clip(moved, *(reward_range(self._log) or (-np.inf, np.inf)))

    def _arms_apart(self) -> Iterator[str]:
        """Doubt the model if one arm's share of the events in some last days is not what it was before, by a G test."""
        own = self._days.events.T, self._days.expected(self._days.free_levels(shrinkage=1e-3)).T
        others = own[0].sum(axis=0) - own[0], own[1].sum(axis=0) - own[1]
        if found := clearest_break([own, others], np.arange(1, len(self._starts))):
            arm, start = found[0], self._starts[found[1]]
            yield (
                f"The arms' rates are moving apart: since {in_words(start)}, that of arm {self._log.names[arm]!r} has "
                "changed against the others', so one level for all arms does not give today's rates. "
                f"{recent_rows_hint(self._timeline.column, start)}"
            )

    def _passing_change(self) -> Iterator[str]:
        """Doubt a fall that late rewards or a broken tracker would explain as well. It would flatter the policy."""
        if not (self._levels and self.moves):
            return
        scale, ages = self._scale, self._days.ages
        # Where the scale counts costs or failures, more of them are less reward.
        for way in (1, -1) if self._lower_is_better or scale.sign < 0 else (1,):
            levels = way * self._levels.mean
            # A whole week, so that a weekly cycle cancels; and the week before it for the trend.
            week, earlier = (levels[(ages - min(3, ages[0])) // 7 == back] for back in (0, 1))
            trend = max(earlier.mean() - week.mean(), 0) * 6 / 7 if len(week) and len(earlier) else 0
            is_fresh = bool(len(week) and week.mean() - trend > _FRESH_FALL * scale.relative_scale)
            usual = week.mean() if is_fresh else np.quantile(levels, 0.75)
            if is_fresh or np.exp(-usual) < _DEEP_FALL:
                now = np.average(self.means, weights=self._log.counts)
                before = scale.reward((scale.sign * now - scale.low) * np.exp(way * usual))
                yield (
                    f"The arms' mean has {'just ' * is_fresh}{'fallen' if now < before else 'risen'} from about "
                    f"{number(before, 3)} to {number(now, 3)}, which may not last. If the log's last rewards have not "
                    "all arrived, give --lag. If its tracking broke, leave those days out with --where."
                )
