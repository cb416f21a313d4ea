"""Worker processes, which make one call at a time and stay for the next.

Each is on its own and no share of a pool, so that one can die, or be killed, and take only its own call with it.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..._base.errors import BadInput
from ..._base.modules import loaded_modules
from . import threads
from .parcels import Parcel
from .serving import Surroundings

#: Ctrl-C is for the parent. Standard output is the way back to it, so it is set aside before anything can print.
_PROGRAM = f"""
import os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
replies = os.dup(1)
os.dup2(2, 1)
sys.path[:] = sys.argv[1:]
from {__package__}.serving import serve
serve(replies)
"""


class WorkerLost(BadInput):
    """The process that held a call has died."""


class _Process:
    def __init__(self) -> None:
        command = [sys.executable, "-P", "-u", "-c", _PROGRAM, *map(str, sys.path)]
        self.child: Any = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.sender = ""
        self.holds: set[int] = set()
        #: What this process had imported whenever the child was used. Importing again gives a module a new spec.
        self.specs: dict[str, object] = {}
        _alive.add(self)

    def is_fit_for(self, sender: str) -> bool:
        """The child may have imported any of our modules, and would go on running one that we have since reloaded."""
        if self.child.poll() is not None:
            return False
        if sender == self.sender:
            return True
        return all(self.specs.get(name, spec) is spec for name, spec in _specs().items())

    def exchange(self, parcel: Parcel) -> tuple[Any, Exception | None]:
        surroundings = None
        if parcel.sender != self.sender:
            surroundings = Surroundings.here()
            self.sender, self.holds = parcel.sender, set()
        unsent = {number: each for number, each in parcel.shared.items() if number not in self.holds}
        if surroundings or unsent:
            self.specs = _specs()
        self.holds.update(unsent)
        try:
            pickle.dump((surroundings, sys.path, parcel._replace(shared=unsent)), self.child.stdin)
            self.child.stdin.flush()
            return pickle.load(self.child.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                self.child.wait(1)  # It has its own cause to tell.
            raise WorkerLost(
                f"A worker process died ({_cause(self.end())}). The learner or attack crashed, or memory ran out. "
                "Fix the rule, or use fewer workers."
            ) from None

    def end(self) -> int:
        self.child.kill()
        _alive.discard(self)
        for pipe in (self.child.stdin, self.child.stdout):
            with suppress(OSError):
                pipe.close()
        return self.child.wait()


_alive: set[_Process] = set()
_idle: list[_Process] = []


def call(parcel: Parcel, watch: Callable[[], None]) -> Any:
    """What the parcel's call returns or raises in a worker process. If `watch` raises, the process is killed."""
    # On Linux a child ends with the thread that started it, and ours never end.
    process = _idle_process(parcel.sender) or threads.watched(_Process, lambda: None)
    try:
        value, error = threads.watched(lambda: process.exchange(parcel), watch)
    except BaseException:
        process.child.kill()  # The thread that waits for it then clears up.
        raise
    _idle.append(process)
    if error:
        raise error
    return value


def any_idle() -> bool:
    return bool(_idle)


@atexit.register
def kill_all() -> None:
    for process in list(_alive):
        process.end()


def _idle_process(sender: str) -> _Process | None:
    with suppress(IndexError):
        while not (process := _idle.pop()).is_fit_for(sender):
            process.end()
        return process
    return None


def _specs() -> dict[str, object]:
    return {name: namespace.get("__spec__") for name, namespace in loaded_modules().items()}


def _cause(status: int) -> str:
    return f"signal {-status}: {signal.strsignal(-status)}" if status < 0 else f"exit status {status}"


def _forget_all() -> None:
    """A fork must neither use its parent's processes nor kill them."""
    _alive.clear()
    _idle.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_all)
