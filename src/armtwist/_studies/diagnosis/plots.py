"""Draws each arm's rate and share through time, with the incidents marked, and the forecast."""

from itertools import pairwise
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..._base.arrays import Ints
from ..._base.figures import COLOURS, GREY, line_style, plain
from ..._logs.incidents import ScanTimeline
from ..._logs.times import in_words, is_dated
from .findings import Findings
from .forecast import REMEDIES, Forecast

MOST_ARMS_DRAWN = 6
_MAX_STEPS = 120
# Periods are merged until a step of a rate should hold this many events, so that noise does not drown it.
_EVENTS_A_STEP = 30
_MAX_BANDS = 12


def draw_rates(axes: Any, findings: Findings, timeline: ScanTimeline) -> None:
    breaks = np.searchsorted(timeline.starts, [t for band in bands(findings, timeline) for t in (band.start, band.end)])
    for colour, (row, name) in enumerate(_shown(findings, timeline).items()):
        sizes = timeline.sizes[row]
        expected = np.cumsum(sizes) * timeline.events[row].sum() / max(sizes.sum(), 1)
        by_events = np.searchsorted(
            expected, np.arange(0, expected[-1], max(_EVENTS_A_STEP, expected[-1] / _MAX_STEPS))
        )
        firsts = np.unique([0, *by_events[:-1], *breaks[breaks < len(sizes)]]).astype(int)
        counts, totals = (np.add.reduceat(each[row], firsts) for each in (timeline.sizes, timeline.totals))
        rates = np.divide(totals, counts, out=np.full(len(firsts), np.nan), where=counts > 0)
        style = line_style(colour, marked=False)
        axes.stairs(rates, _edges(timeline, firsts), baseline=None, label=plain(name), linewidth=1.3, **style)
    _finish(axes, findings, timeline, "Mean reward")


def draw_shares(axes: Any, findings: Findings, timeline: ScanTimeline) -> None:
    from matplotlib.ticker import PercentFormatter

    merged = max(len(timeline.starts) // _MAX_STEPS + 1, int(200 * len(timeline.starts) / timeline.sizes.sum()), 1)
    firsts = np.arange(0, len(timeline.starts), merged)
    sizes = np.add.reduceat(timeline.sizes, firsts, axis=1)
    for colour, (row, name) in enumerate(_shown(findings, timeline).items()):
        shares, style = sizes[row] / np.maximum(sizes.sum(axis=0), 1), line_style(colour, marked=False)
        axes.stairs(shares, _edges(timeline, firsts), baseline=None, label=plain(name), linewidth=1.3, **style)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_ylim(bottom=0)
    _finish(axes, findings, timeline, "Share of traffic")


def draw_forecast(axes: Any, forecast: Forecast) -> None:
    from matplotlib.ticker import EngFormatter

    for colour, each in enumerate(forecast.remedies):
        axes.plot(
            [0, *forecast.rounds], [0, *each.regret], label=REMEDIES[each.name], **line_style(colour, marked=False)
        )
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set(title="Reward lost from today", xlabel="visits from today", xlim=(0, None), ylim=(0, None))


def _shown(findings: Findings, timeline: ScanTimeline) -> dict[int, str]:
    """The row and name of the arms to draw: those that were hit, and then those with most data."""
    names = [findings.arms[arm] for arm in timeline.arms]
    hit = {each.arm for each in findings.incidents}
    rows = sorted(range(len(names)), key=lambda row: (names[row] not in hit, -timeline.sizes[row].sum()))
    return {row: names[row] for row in sorted(rows[:MOST_ARMS_DRAWN])}


class _Band(NamedTuple):
    """The time of an incident, and its number in the report."""

    start: float
    end: float
    arm: str | None
    number: int


def bands(findings: Findings, timeline: ScanTimeline) -> list[_Band]:
    """The incidents to shade. What is there most of the time would shade everything, and so gets no band."""
    first, last = timeline.span(0, len(timeline.starts))
    return [
        _Band(each.start, each.end, each.arm, number)
        for number, each in enumerate(findings.incidents[:_MAX_BANDS], 1)
        if each.start is not None and each.end is not None
        if each.kind != "drift" and not each.hours
        if not (each.users or each.kind == "repeats") or each.end - each.start < (last - first) / 3
    ]


def _finish(axes: Any, findings: Findings, timeline: ScanTimeline, title: str) -> None:
    """Shade and number the incidents, and put dates on the axis."""
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    colours = {name: COLOURS[i] for i, name in enumerate(_shown(findings, timeline).values())}
    first, last = timeline.span(0, len(timeline.starts))
    shaded = bands(findings, timeline)
    for band in shaded:
        colour = colours.get(band.arm or "", GREY)
        axes.axvspan(_dates(band.start), _dates(band.end), color=colour, alpha=0.16, linewidth=1)
    middles = sorted(((band.start + band.end) / 2, band.number) for band in shaded)
    for (before, _), (middle, number) in pairwise([(-np.inf, 0), *middles]):
        if middle - before > (last - first) / 30:  # Closer numbers would overlap.
            axes.annotate(
                str(number), (_dates(middle), 1), xycoords=("data", "axes fraction"), ha="center", va="bottom"
            )
    locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    if not is_dated(first):
        step = ceil(len(timeline.starts) / 6)
        axes.set_xticks(_dates(timeline.starts[::step]), list(map(in_words, timeline.starts[::step])))
    axes.set_xlim(_dates(first), _dates(last))
    axes.set_title(title, pad=14)


def _edges(timeline: ScanTimeline, firsts: Ints) -> Any:
    return _dates(np.append(timeline.starts[firsts], timeline.starts[-1] + timeline.width))


def _dates(seconds: ArrayLike) -> Any:
    return np.asarray(seconds).astype(np.int64).astype("datetime64[s]")[()]
