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
        self.began = self.moving_since = monotonic()
        self.next_line = self.began + _QUIET_SECONDS
        self.bar: Any = None

    def report(self, fraction: float) -> None:
        now = monotonic()
        if not fraction:  # Compiling says nothing of the pace.
            self.moving_since = now
        if now < self.next_line:
            return
        remaining = (now - self.moving_since) * (1 - fraction) / fraction if fraction else None
        status = "starting (a first run compiles)" if remaining is None else f"{_clock(remaining)} remaining"
        if sys.stderr.isatty():
            self.draw(fraction, status)
        elif fraction:
            print(f"{self.label}: {fraction:.0%}, {status}", file=sys.stderr, flush=True)
            self.next_line = now + min(now - self.began, _MAX_SECONDS_BETWEEN_LINES)

    def draw(self, fraction: float, status: str) -> None:
        if self.bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn

            columns = (self.label, BarColumn(), TaskProgressColumn(), "{task.description}")
            bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
            self.bar = self.stack.enter_context(bar)
            self.bar.add_task(status, total=1)
        self.bar.update(self.bar.task_ids[0], completed=fraction, description=status)


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(min(seconds, 1e10)))


@contextmanager
def progress_display(label: str, shown: bool = True) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the fraction done: a bar on a terminal, and rare lines elsewhere."""
    with ExitStack() as stack:
        yield _Display(label, stack).report if shown else lambda fraction: None
