"""Hands the missing trials of a plan to a runner, and stores what comes back."""

from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from ...._base.errors import BadInput, describe
from ...._running.result import Result
from ...._running.sharing import Cluster, Job, Runner
from ..grid.point import Point
from ..store.schema import encode
from ..store.writer import Store
from .plan import Plan


class Playing:
    def __init__(self, plan: Plan, store: Store) -> None:
        self._plan = plan
        self._store = store
        self._work_done = 0.0
        self.played = 0
        self.failed: dict[str, dict[str, Any]] = {}

    def run(self, workers: int | Cluster, report: Callable[[float | str], None]) -> None:
        work = self._plan.work.sum()

        def glance(_fraction: float) -> None:
            self._store.flush_if_due()
            if isinstance(workers, Cluster) and not workers.cores():
                report(f"waiting for workers to join {workers.address}")
            else:
                report(min(self._work_done / work, 1.0))

        with closing(Runner(workers, report=glance).stream(self._jobs())) as played:
            for point, trials, outcome in played:
                if isinstance(outcome, Result):
                    self._keep(point, trials, outcome)
                else:
                    self._fail(point, str(outcome) if isinstance(outcome, BadInput) else f"{describe(outcome)}.")

    def _jobs(self) -> Iterator[tuple[Point, Job]]:
        for point in self._plan.points():
            for gap in self._plan.missing(point):
                for first in range(0, len(gap), point.most_trials_at_once):
                    if point.columns["scenario"] not in self.failed:
                        yield point, point.job(gap[first : first + point.most_trials_at_once])

    def _keep(self, point: Point, trials: range, result: Result) -> None:
        self._store.add(point, encode(point.columns, trials, result))
        if point.scenario.is_plain_python and 0 in trials:
            self._plan.note_cautions(point)
        self.played += len(trials)
        missing = sum(map(len, self._plan.missing(point)))
        self._work_done += point.guess_seconds(missing) * len(trials) / missing

    def _fail(self, point: Point, reason: str) -> None:
        options = {name: value for name, value in point.columns.items() if value is not None}
        del options["parameters"], options["digests"]
        self._store.add_failure(self.failed.setdefault(options["scenario"], {**options, "reason": reason}))
