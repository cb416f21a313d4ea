"""Each arm's rate and share through time, with the incidents marked, and the forecast."""

from itertools import pairwise
from typing import Any

import numpy as np

from ..._base.arrays import Floats
from ..._base.figures import COLOURS, GREY, line_style, plain
from ..._logs.incidents import Timeline
from .words import REMEDIES, Record

_MAX_ARMS = 6
_MAX_STEPS = 120
# Periods are merged until a step of a rate should hold this many events, so that chance does not drown it.
_EVENTS_A_STEP = 30
_MAX_MARKED = 12


def draw_rates(axes: Any, report: Record, timeline: Timeline) -> None:
    breaks = np.searchsorted(timeline.starts, [t for each in _marked(report) for t in _span(each)])
    for colour, (row, name) in enumerate(_shown(report, timeline).items()):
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
    _finish(axes, report, timeline, "Mean reward")


def draw_shares(axes: Any, report: Record, timeline: Timeline) -> None:
    from matplotlib.ticker import PercentFormatter

    merged = max(len(timeline.starts) // _MAX_STEPS + 1, int(200 * len(timeline.starts) / timeline.sizes.sum()), 1)
    firsts = np.arange(0, len(timeline.starts), merged)
    sizes = np.add.reduceat(timeline.sizes, firsts, axis=1)
    for colour, (row, name) in enumerate(_shown(report, timeline).items()):
        shares, style = sizes[row] / np.maximum(sizes.sum(axis=0), 1), line_style(colour, marked=False)
        axes.stairs(shares, _edges(timeline, firsts), baseline=None, label=plain(name), linewidth=1.3, **style)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_ylim(bottom=0)
    _finish(axes, report, timeline, "Share of traffic")


def draw_forecast(axes: Any, report: Record) -> None:
    from matplotlib.ticker import EngFormatter

    for colour, each in enumerate(report["forecast"]["remedies"]):
        loss, label = each["loss"], REMEDIES[each["remedy"]]
        axes.plot([0, *loss["rounds"]], [0, *loss["total"]], label=label, **line_style(colour, marked=False))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set(title="Reward lost from today", xlabel="rounds from today", xlim=(0, None), ylim=(0, None))


def _shown(report: Record, timeline: Timeline) -> dict[int, str]:
    """The row and name of the arms to draw: those that were hit, and then those with most data."""
    names = [report["data"]["arms"][arm]["name"] for arm in timeline.arms]
    hit = {each["arm"] for each in report["incidents"]}
    rows = sorted(range(len(names)), key=lambda row: (names[row] not in hit, -timeline.sizes[row].sum()))
    return {row: names[row] for row in sorted(rows[:_MAX_ARMS])}


def _marked(report: Record) -> list[Record]:
    """The incidents to shade. A user who is there most of the time would shade everything."""
    start, end = _span(report)
    timed = (each for each in report["incidents"][:_MAX_MARKED] if each["from"])
    return [each for each in timed if each["user"] is None or np.ptp(_span(each)) < (end - start) / 3]


def _finish(axes: Any, report: Record, timeline: Timeline, title: str) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    colours = {name: COLOURS[i] for i, name in enumerate(_shown(report, timeline).values())}
    middles = []
    for incident in _marked(report):
        start, end = _dates(_span(incident))
        axes.axvspan(start, end, color=colours.get(incident["arm"], GREY), alpha=0.16, linewidth=1)
        middles.append((start + (end - start) / 2, report["incidents"].index(incident) + 1))
    crowded = np.timedelta64(int(np.ptp(_span(report)) / 30), "s")
    for (before, _), (middle, number) in pairwise([(None, 0), *sorted(middles)]):
        if before is None or middle - before > crowded:
            axes.annotate(str(number), (middle, 1), xycoords=("data", "axes fraction"), ha="center", va="bottom")
    locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    axes.set_xlim(*_dates(_span(report)))
    axes.set_title(title, pad=14)


def _span(record: Record) -> Floats:
    return np.array([record["from"], record["to"]], "datetime64[s]").astype(float)


def _edges(timeline: Timeline, firsts: Any) -> Any:
    return _dates(np.append(timeline.starts[firsts], timeline.starts[-1] + timeline.width))


def _dates(seconds: Floats) -> Any:
    return seconds.astype(np.int64).astype("datetime64[s]")
