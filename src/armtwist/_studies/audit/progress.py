"""An audit's progress. Each stage has a bar of its own, which counts work and not the time limit."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from math import ceil, inf
from threading import Lock

from ..._base.progress import progress_display
from ..._base.wording import counted
from ..._scenario.scenario import Scenario

#: A step that plays more trials than expected waits here.
_NEARLY = 0.95


class Stage:
    """Some like steps. Within one, progress is by the trials that it has played of those that it is expected to."""

    def __init__(self, label: str, steps: int, trials_a_step: float, trials_played: Callable[[], float]) -> None:
        self.label, self._steps, self._trials_a_step, self._trials_played = label, steps, trials_a_step, trials_played
        self._done, self._began = 0, trials_played()

    def reach(self, steps_done: int) -> None:
        if steps_done > self._done:
            self._done, self._began = steps_done, self._trials_played()

    def step(self) -> None:
        self.reach(self._done + 1)

    @property
    def fraction(self) -> float:
        part = min((self._trials_played() - self._began) / self._trials_a_step, _NEARLY)
        return min((self._done + part) / max(self._steps, 1), 0.99)


class Progress(ExitStack):
    def __init__(self, shown: bool, trials_played: Callable[[], float] = lambda: 0) -> None:
        super().__init__()
        self._lock = Lock()  # Sections may run side by side.
        self.shown, self._trials_played = shown, trials_played
        self._turn_to(None)

    def show(self, fraction_of_audit: float) -> None:
        with self._lock:
            self._show(self._stage.fraction if self._stage else fraction_of_audit)

    @contextmanager
    def during(self, label: str, steps: int, trials_a_step: float = inf) -> Iterator[Stage]:
        outer, stage = self._stage, Stage(label, steps, trials_a_step, self._trials_played)
        self._turn_to(stage)
        try:
            yield stage
        finally:
            self._turn_to(outer)

    def _turn_to(self, stage: Stage | None) -> None:
        with self._lock:
            self.close()
            self._stage = stage
            self._show = self.enter_context(progress_display(stage.label if stage else "Auditing", self.shown))


def note_on_slow_policy(seconds: float, scenario: Scenario) -> str:
    """Say how long the gate of a policy in plain Python may take, and what would make it quicker."""
    fix = (
        "Write it as a compiled learner, as docs/extending.md shows"
        if scenario.rewards.features
        else "Give its class allocation(t) and update_counts(arms, rewards, counts), as docs/policies.md shows"
    )
    return (
        "Note: the policy is played round by round in Python, so the gate needs about "
        f"{counted(ceil(seconds / 60), 'minute')} to pass it, and may fail it sooner. {fix}, and it will be "
        "many times quicker. A shorter --horizon and more cores help too."
    )
