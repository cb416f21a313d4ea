"""Plays tasks on Dask distributed. All that a task needs travels with it, and its rows travel back."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from time import monotonic
from typing import Any

from ...._base.errors import BadInput, describe, import_extra
from ....rewards import Log
from .tasks import Outcome, Task, WorkerLost, pack, play_packed, versions

_CONNECT_SECONDS = 10
_SECONDS_BETWEEN_COUNTS = 2.0
_CLIENT_LOG = logging.getLogger("distributed.client")


class ClusterWorkers:
    def __init__(self, address: str) -> None:
        self._dask = import_extra("distributed")
        self._address = address
        try:
            self._client = self._dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except Exception as error:
            raise BadInput(
                f"Cannot reach a Dask scheduler at {address} ({describe(error)}). "
                "Start one with `dask scheduler`, and give the address that it prints."
            ) from error
        _CLIENT_LOG.addFilter(_has_no_traceback)
        self._logs: dict[str, Any] = {}
        self._threads, self._next_count = 0, 0.0

    def count(self) -> int:
        """Workers may come and go, as they do under a job queue."""
        if monotonic() > self._next_count:
            with self._explaining():
                self._threads = sum(self._client.nthreads().values())
            self._next_count = monotonic() + _SECONDS_BETWEEN_COUNTS
        return self._threads

    def submit(self, task: Task) -> Any:
        packed, logs = pack(task)
        with self._explaining():
            for digest in logs.keys() - self._logs.keys():
                # Unlike scattered data, the result of a task can be made again if its worker dies.
                self._logs[digest] = self._client.submit(_hold, logs[digest], pure=False)
            return self._client.submit(_play_there, packed, {each: self._logs[each] for each in logs}, pure=False)

    def outcomes(self, future: Any) -> list[Outcome]:
        with self._explaining():
            return future.result()

    def close(self) -> None:
        self._client.close()
        _CLIENT_LOG.removeFilter(_has_no_traceback)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except BadInput:
            raise
        except self._dask.KilledWorker as error:
            raise WorkerLost from error
        except (Exception, CancelledError) as error:
            cause = describe(error).splitlines()[0]
            raise BadInput(
                f"The cluster at {self._address} failed ({cause}). Check that the scheduler runs, and that it and "
                f"its workers have {versions()}. Then run the same command to go on."
            ) from error


def _has_no_traceback(record: logging.LogRecord) -> bool:
    """Dask logs one when it loses the scheduler, which we report in a sentence."""
    return not record.exc_info


def _hold(log: Log) -> Log:
    return log


def _play_there(packed: bytes, logs: dict[str, Log]) -> list[Outcome]:
    """Dask cannot stop a running task, so the task looks whether it is still wanted."""
    from distributed import get_worker

    worker = get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    return play_packed(packed, logs, lambda: state.state == "cancelled")
