"""Plays tasks on this machine: compiled ones in threads, and plain Python in processes."""

import os
import signal
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from threading import Event, Lock, Thread, local
from time import sleep
from typing import Any

from ...._base.errors import BadInput
from ....rewards import Log
from .tasks import Outcome, Task, WorkerLost, pack, play, play_packed

#: In a worker process, the logs that it has been sent.
_logs: dict[str, Log] = {}


class LocalWorkers:
    """Each thread has a process of its own, not a share in a pool, so that a crash takes one task with it."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._threads = ThreadPoolExecutor(count)
        self._own = local()
        self._processes: list[Any] = []
        self._starting = Lock()
        self._closed = Event()

    def count(self) -> int:
        return self._count

    def submit(self, task: Task) -> Future[list[Outcome]]:
        return self._threads.submit(self._play, task)

    def outcomes(self, future: Future[list[Outcome]]) -> list[Outcome]:
        return future.result()

    def close(self) -> None:
        with self._starting:
            self._closed.set()
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in self._processes:
            process.shutdown(kill_workers=True)

    def _play(self, task: Task) -> list[Outcome]:
        if any(piece.job.engine == "python" for piece in task.pieces):
            with suppress(BadInput):  # What cannot travel can still be played here.
                return self._play_in_process(*pack(task))
        return play(task, self._closed.is_set)

    def _play_in_process(self, packed: bytes, logs: dict[str, Log]) -> list[Outcome]:
        from loky import BrokenProcessPool, ProcessPoolExecutor

        own = self._own
        try:
            with self._starting:
                if self._closed.is_set():
                    return []
                if not getattr(own, "process", None):
                    own.process = ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(),))
                    own.logs = set()
                    self._processes.append(own.process)
                unsent = {digest: log for digest, log in logs.items() if digest not in own.logs}
                future = own.process.submit(_play_here, sys.path, packed, unsent)
            own.logs.update(unsent)
            return future.result()
        except BrokenProcessPool as error:
            own.process = None
            raise WorkerLost from error


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def follow_parent() -> None:
        while os.getppid() == parent:
            sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=follow_parent, daemon=True).start()


def _play_here(search_path: list[str], packed: bytes, logs: dict[str, Log]) -> list[Outcome]:
    sys.path += [folder for folder in search_path if folder not in sys.path]
    _logs.update(logs)
    return play_packed(packed, _logs, lambda: False)
