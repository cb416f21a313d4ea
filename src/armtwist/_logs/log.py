"""A log reduced to what a simulation needs: the rewards of each arm."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from .._base.arrays import Floats, Ints
from .._base.errors import BadInput, listing
from .timeline import Timeline

Histogram = tuple[Floats, Ints]

# HTML's tags, and a terminal's colours.
_TAG = re.compile(r"</?[a-z][^<>]*>|\x1b\[[\d;]*m")
# Quotes, brackets, Markdown's emphasis, or a spreadsheet's ="text".
_WRAPPED = re.compile(r"""=?[*_`~"'\u2018\u201c(\[{<](.+)[*_`~"'\u2019\u201d)\]}>]""")


@dataclass(frozen=True, eq=False)
class Log:
    """Two or more arms in the natural order of their names, each with at least one reward."""

    names: tuple[str, ...]
    counts: Ints
    means: Floats
    #: Sample standard deviations; 0 for an arm with one reward.
    sds: Floats
    #: Each arm's sorted distinct rewards and their counts; None for summaries.
    histograms: tuple[Histogram, ...] | None
    #: `events`, `counts`, `totals`, `summaries` or `wide`.
    shape: str
    warnings: tuple[str, ...]
    #: The name of the column of rewards.
    unit: str | None = None
    #: Whether its format says which fields are features, as Vowpal Wabbit's do.
    brings_features: bool = False
    #: Reasons, each with its fix, why these means may not be what the arms pay today. No gate is met with any.
    doubts: tuple[str, ...] = ()
    #: More such reasons, which a fit of today's rates settles.
    doubts_if_pooled: tuple[str, ...] = ()
    #: Those of them that the fit settles only once it is told how late rewards come.
    doubts_without_lag: tuple[str, ...] = ()
    #: None if the log is not dated.
    timeline: Timeline | None = None
    #: Whether one of the doubts leaves it open which arm is best.
    is_unsettled: bool = False
    #: For each arm, how many of its rewards tell as much as one independent reward would. None if they are independent.
    design_effects: Floats | None = None

    @cached_property
    def effective_counts(self) -> Ints:
        """The independent rewards that each arm's are worth."""
        if self.design_effects is None:
            return self.counts
        return np.maximum(np.rint(self.counts / self.design_effects), 1).astype(np.int64)

    @cached_property
    def is_binary(self) -> bool:
        return self.histograms is not None and all(
            len(values) <= 2 and set(values.tolist()) <= {0, 1} for values, _ in self.histograms
        )

    @property
    def has_events(self) -> bool:
        """Whether each reward has a cell of its own, as it does not in counts and summaries."""
        return self.shape in ("events", "wide")

    def flipped(self) -> "Log":
        """Turn costs into rewards, or the reverse. A 0/1 outcome r becomes 1 - r, and any other -r."""
        top = float(self.is_binary)
        histograms = self.histograms and tuple((top - values[::-1], counts[::-1]) for values, counts in self.histograms)
        timeline = self.timeline and self.timeline.flipped()
        return replace(self, means=top - self.means, histograms=histograms, timeline=timeline)


@dataclass(frozen=True)
class Arm:
    """What a log holds for one arm."""

    count: int
    mean: float = 0.0
    sd: float = 0.0
    histogram: Histogram | None = None

    @classmethod
    def of(cls, values: Floats, counts: Ints) -> Self:
        """Make an arm from sorted distinct rewards and their positive counts."""
        count = int(counts.sum())
        if count == 0:
            return cls(0)
        # Rounding must not move the mean of a constant arm off its one value.
        mean = min(max(float((values * counts).sum()) / count, float(values[0])), float(values[-1]))
        squares = float(((values - mean) ** 2 * counts).sum())
        return cls(count, mean, (squares / max(count - 1, 1)) ** 0.5, (values, counts))

    @classmethod
    def of_clicks(cls, clicks: int, count: int) -> Self:
        """Make an arm of 0/1 rewards. It is quicker than `of`, since a log of counts may have 100,000 arms."""
        misses, mean = count - clicks, clicks / count
        squares = mean * mean * misses + (1 - mean) * (1 - mean) * clicks
        present = slice(0 if misses else 1, 2 if clicks else 1)
        histogram = np.array([0.0, 1.0][present]), np.array([misses, clicks][present], dtype=np.int64)
        return cls(count, mean, (squares / max(count - 1, 1)) ** 0.5, histogram)


def clean_name(cell: str | None) -> str:
    """A name as written, less what cannot be seen: padding, and how its accents are encoded."""
    return unicodedata.normalize("NFC", (cell or "").strip())


def assemble(arms: Mapping[str, Arm], shape: str, warnings: Iterable[str], unit: str | None = None) -> Log:
    """Make a log of these arms, in natural order and without those that have no data."""
    ordered = sorted(arms, key=_natural_order)
    names = [name for name in ordered if arms[name].count]
    unseen = listing(repr(name) for name in ordered if not arms[name].count)
    warnings = [*warnings, *_lookalikes(names)]
    if unseen:
        warnings.append(f"Left out, as the log has no data for them: arms {unseen}.")
    if len(names) < 2:
        found = f"only one arm with data, {names[0]!r}" if names else "no arm with data"
        raise BadInput(
            f"The log has {found}, and a bandit needs two or more. "
            "Check --arm and --where, or export the rows of every arm."
        )
    kept = [arms[name] for name in names]
    return Log(
        names=tuple(names),
        counts=np.array([arm.count for arm in kept], dtype=np.int64),
        means=np.array([arm.mean for arm in kept]),
        sds=np.array([arm.sd for arm in kept]),
        histograms=tuple(arm.histogram for arm in kept if arm.histogram) or None,
        shape=shape,
        warnings=tuple(warnings),
        unit=unit,
    )


def with_new_arms(log: Log, names: Sequence[str]) -> Log:
    """The log with further arms that have no visits, and the rewards of the arm that has most."""
    like = [*range(len(log.names)), *[int(log.counts.argmax())] * len(names)]
    return replace(
        log,
        names=(*log.names, *names),
        counts=np.pad(log.counts, (0, len(names))),
        means=log.means[like],
        sds=log.sds[like],
        design_effects=None,
        histograms=log.histograms and tuple(log.histograms[arm] for arm in like),
    )


def _natural_order(name: str) -> tuple[list[tuple[int, str]], str]:
    """A sort key that puts `arm2` before `arm10`. Digits go by length, then as text, as int() refuses long runs."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else (0, p) for i, p in enumerate(parts)], name


def by_spelling(names: Sequence[str]) -> list[list[int]]:
    """The positions of some names, in groups that differ only in letter case, spaces or markup."""
    groups = defaultdict(list)
    for arm, name in enumerate(names):
        text = unicodedata.normalize("NFKC", html.unescape(name)).casefold()
        text = "".join(filter(str.isprintable, "".join(_TAG.sub("", text).split()))) or text
        while inner := _WRAPPED.fullmatch(text):
            text = inner[1]
        groups[text.rstrip(".")].append(arm)
    return list(groups.values())


def _lookalikes(names: list[str]) -> list[str]:
    """A warning for names that may be one arm typed in two ways."""
    groups = [group for group in by_spelling(names) if len(group) > 1]
    alike = listing(" and ".join(repr(names[arm]) for arm in group) for group in groups)
    if not alike:
        return []
    return [f"These names look alike but are read as separate arms: {alike}. If they are one, respell them."]
