"""What a worker is given and what it gives back, be it a thread, a process or on a cluster."""

import io
import pickle
from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any, NamedTuple

import cloudpickle

from .... import __version__
from ...._base.errors import BadInput, describe
from ...._machine.random import STREAM_VERSION
from ...._running.simulate import run
from ....rewards import Log
from ..grid.study import Job
from ..store.schema import encode


class Piece(NamedTuple):
    job: Job
    trials: range
    #: How many workers have died while they held it.
    losses: int = 0


class Task(NamedTuple):
    pieces: list[Piece]
    #: After so many seconds, the worker hands back what is far from done, to be cut smaller.
    patience: float


class Outcome(NamedTuple):
    """A piece that has neither rows nor a failure was handed back."""

    seconds: float
    rows: str | None = None
    failure: str | None = None


class WorkerLost(Exception):
    """The process that held a task has died."""


class _HandBack(Exception):
    pass


def play(task: Task, is_cancelled: Callable[[], bool] = lambda: False) -> list[Outcome]:
    """An outcome for each piece that it began."""
    deadline, outcomes = monotonic() + task.patience, []
    for piece in task.pieces:
        outcomes.append(_play_piece(piece, deadline, is_cancelled))
        if monotonic() > deadline or is_cancelled():
            break
    return outcomes


def _play_piece(piece: Piece, deadline: float, is_cancelled: Callable[[], bool]) -> Outcome:
    job, trials, began = piece.job, piece.trials, monotonic()

    def watch(fraction: float) -> None:
        if is_cancelled() or (monotonic() > deadline and len(trials) > 1 and fraction < 0.25):
            raise _HandBack

    try:
        result = run(job.scenario, trials=trials, engine=job.engine, workers=1, checkpoints=(), report=watch)
    except _HandBack:
        return Outcome(monotonic() - began)
    except Exception as error:
        return Outcome(0.0, failure=str(error) if isinstance(error, BadInput) else f"{describe(error)}.")
    return Outcome(rows=encode(job.columns, trials, result), seconds=monotonic() - began)


def pack(task: Task) -> tuple[bytes, dict[str, Log]]:
    """A task for another process, and apart from it the logs that it needs, which are best sent once."""
    logs: dict[str, Log] = {}

    class Packer(cloudpickle.Pickler):
        def persistent_id(self, thing: object) -> str | None:
            return logs.setdefault(thing._digest, thing)._digest if isinstance(thing, Log) else None

    packed = io.BytesIO()
    try:
        Packer(packed).dump(task)
    except Exception as error:
        raise BadInput(
            f"A learner or attack cannot be sent to other processes ({describe(error)}). "
            "Create what it holds inside make(), or drop --scheduler."
        ) from error
    return versions().encode() + b"\n" + packed.getvalue(), logs


def play_packed(packed: bytes, logs: Mapping[str, Log], is_cancelled: Callable[[], bool]) -> list[Outcome]:
    file = io.BytesIO(packed)
    if (wanted := file.readline().decode().strip()) != versions():
        raise BadInput(f"A worker has {versions()}, and the sweep has {wanted}. Install the same everywhere.")

    class Unpacker(pickle.Unpickler):
        def persistent_load(self, digest: str) -> Any:
            return logs[digest]

    try:
        task = Unpacker(file).load()
    except Exception as error:
        raise BadInput(
            f"A worker cannot load a learner or attack ({describe(error)}). Install what it imports on every worker."
        ) from error
    return play(task, is_cancelled)


def versions() -> str:
    return f"armtwist {__version__} with stream version {STREAM_VERSION}"
