"""Progress with time remaining, on standard error, once a job has proved to be long."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from time import monotonic
from typing import Any

_QUIET_SECONDS = 2.0
_MAX_SECONDS_BETWEEN_LINES = 60.0


class _Display:
    def __init__(self, label: str, stack: ExitStack) -> None:
        self.label = label
        self.stack = stack
        self.began = self.moving_since = self.reported_at = monotonic()
        self.fraction, self.is_waiting = 0.0, False
        self.next_line = self.began + _QUIET_SECONDS
        self.bar: Any = None

    def report(self, update: float | str) -> None:
        """Show the fraction done, or why the job is waiting."""
        now = monotonic()
        if isinstance(update, str):
            self.moving_since += now - self.reported_at
        elif not update:  # Compiling says nothing of the pace.
            self.moving_since = now
        if isinstance(update, str) != self.is_waiting:
            self.next_line = min(self.next_line, now + _QUIET_SECONDS)
        self.reported_at, self.is_waiting = now, isinstance(update, str)
        self.fraction = fraction = self.fraction if isinstance(update, str) else update
        if now < self.next_line:
            return
        status = update if isinstance(update, str) else _remaining(now - self.moving_since, fraction)
        if sys.stderr.isatty():
            self.draw(fraction, status)
        elif self.is_waiting or (fraction and now - self.moving_since >= _QUIET_SECONDS):  # A pace takes time to show.
            print(f"{self.label}: {fraction:.0%}, {status}", file=sys.stderr, flush=True)
            self.next_line = now + min(now - self.began, _MAX_SECONDS_BETWEEN_LINES)

    def draw(self, fraction: float, status: str) -> None:
        if self.bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

            columns = (self.label, BarColumn(), TaskProgressColumn(), TextColumn("{task.description}", markup=False))
            bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self.bar = self.stack.enter_context(bar)
            self.bar.add_task(status, total=1)
        self.bar.update(self.bar.task_ids[0], completed=fraction, description=status)


def _remaining(seconds: float, fraction: float) -> str:
    if not fraction:
        return "starting (a first run compiles)"
    return f"{timedelta(seconds=round(min(seconds * (1 - fraction) / fraction, 1e10)))} remaining"


@contextmanager
def progress_display(label: str, shown: bool = True) -> Iterator[Callable[[float | str], None]]:
    """Gives a function to call with the fraction done: a bar on a terminal, and rare lines elsewhere."""
    with ExitStack() as stack:
        yield _Display(label, stack).report if shown else lambda fraction: None
