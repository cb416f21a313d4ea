"""One point of a grid."""

import json
from hashlib import sha256
from typing import Any, NamedTuple

from ...._engines import seconds_per_trial
from ...._running.sharing import MAX_CELLS, Job
from ...._scenario.scenario import Scenario
from ..store.schema import OPTION_COLUMNS

#: These give the same numbers wherever their curves are kept, and a sweep stores no curves.
_HEEDLESS_OF_CHECKPOINTS = ("python", "step", "leap")


class Point(NamedTuple):
    """A scenario, and what its rows say of it."""

    scenario: Scenario
    columns: dict[str, Any]
    #: Version 0.1.0 played a sweep with no checkpoints, so that the batch engine gave other numbers than in `run`.
    has_checkpoints: bool = True

    @property
    def engine(self) -> str:
        return self.columns["engine"]

    @property
    def key(self) -> int:
        return int(self.columns["scenario"], 16)

    @property
    def most_trials_at_once(self) -> int:
        return max(MAX_CELLS // (self.scenario.n_arms + 10), 1)

    def on(self, engine: str) -> "Point":
        """With the key that follows from its options. Those that are unset stay out of it, so more can be added."""
        columns = self.columns | {"engine": engine}
        identity = {name: columns[name] for name in OPTION_COLUMNS if columns[name] is not None}
        key = sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:16]
        return self._replace(columns=columns | {"scenario": key})

    def job(self, trials: range) -> Job:
        as_in_run = self.has_checkpoints and self.engine not in _HEEDLESS_OF_CHECKPOINTS
        return Job(self.scenario, trials, None if as_in_run else (), self.engine)

    def guess_seconds(self, trials: int) -> float:
        """Good enough to weigh points against each other, before any has run."""
        return 1e-3 + trials * seconds_per_trial(self.scenario, self.engine)
