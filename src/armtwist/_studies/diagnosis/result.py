"""What `diagnose` returns."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._base.document import Document, Report
from ..._base.errors import BadInput
from ..._base.figures import Width, canvas
from ..._base.files import PathLike
from ..._base.frames import frame_of
from ..._logs.incidents import ScanTimeline
from ..._logs.times import as_column
from . import plots, report
from .findings import Findings

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Diagnosis(Report):
    """The incidents in a log, and what each remedy would cost."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        #: What was found, in a sentence or two.
        self.verdict = report.verdict(findings)
        #: The best arm today, without the faults. None if a warning leaves it open.
        self.best = findings.best
        #: `leave`, `remove` or `reset`. None if there is no forecast.
        self.recommended = findings.forecast.recommended if findings.forecast else None
        #: What a user should know of how the log was read.
        self.warnings = findings.warnings

    def __repr__(self) -> str:
        return f"<Diagnosis: {self.verdict}>"

    @property
    def incidents(self) -> list[dict[str, Any]]:
        """The incidents as in the JSON, each with its `kind`, `arm`, `user`, `from`, `to`, `rows` and `where`."""
        return self._findings.incidents_json()

    def document(self) -> Document:
        return report.document(self._findings)

    def to_dict(self) -> dict[str, Any]:
        """What `armtwist diagnose --json` prints."""
        return self._findings.to_json()

    def to_frame(self, table: str = "incidents", *, library: str | None = None) -> Any:
        """The table `incidents`, `forecast` or `timeline`, as a pandas or Polars frame."""
        tables: dict[str, Callable[[], Any]] = {
            "incidents": self._incident_columns,
            "forecast": self._forecast_rows,
            "timeline": self._period_columns,
        }
        return frame_of(tables, table, library)

    def plot(self, path: PathLike | None = None, *, ax: Any = None, width: Width = "page") -> "Figure":
        """Draw each arm's mean reward and share of traffic through time, with the incidents. `ax` takes two axes."""
        timeline = self._timeline()
        with canvas(path, ax, width, panels=2) as drawn:
            plots.draw_rates(drawn.axes[0], self._findings, timeline)
            plots.draw_shares(drawn.axes[1], self._findings, timeline)
            drawn.legend()
        return drawn.figure

    def _timeline(self) -> ScanTimeline:
        if not self._findings.timeline:
            raise BadInput("A timeline needs a log with several times. Name their column with time=.")
        return self._findings.timeline

    def _incident_columns(self) -> dict[str, Any]:
        incidents = self.incidents
        names = ("kind", "fault", "arm", "user", "from", "to", "rows", "mean", "expected", "p_value", "where")
        for each in incidents:  # A column holds one type, and several conditions are in the JSON.
            each["where"] = each["where"] if isinstance(each["where"], str) else None
        return {name: [each[name] for each in incidents] for name in names}

    def _forecast_rows(self) -> list[dict[str, Any]]:
        forecast = self._findings.forecast
        return [
            {"remedy": each.name, "recommended": each.name == self.recommended}
            | {f"reward_lost_{name}": figure for name, figure in each.reward_lost._asdict().items()}
            | {"rounds_to_recover": each.rounds_to_recover, "hours_to_recover": each.hours_to_recover}
            for each in (forecast.remedies if forecast else ())
        ]

    def _period_columns(self) -> dict[str, Any]:
        timeline = self._timeline()
        names = [self._findings.arms[arm] for arm in timeline.arms]
        period, row = np.nonzero(timeline.sizes[: len(names)].T)
        sizes = timeline.sizes[row, period]
        return {
            "time": as_column(timeline.starts[period]),
            "arm": [names[each] for each in row],
            "count": sizes.astype(np.int64),
            "mean": timeline.totals[row, period] / sizes,
            "share": sizes / timeline.sizes.sum(axis=0)[period],
        }
