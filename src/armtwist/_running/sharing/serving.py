"""What a worker process does: it makes the calls that it is sent, and ends when its parent does."""

import ctypes
import os
import pickle
import signal
import sys
import traceback
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO, NamedTuple

from ..._base.errors import BadInput, describe
from .parcels import Unpacker

_PR_SET_PDEATHSIG = 1


class Surroundings(NamedTuple):
    """What a rule can see of its parent's state, which may have changed since the worker started."""

    folder: str
    environment: dict[str, str]

    @classmethod
    def here(cls) -> "Surroundings":
        return cls(os.getcwd(), dict(os.environ))  # noqa: PTH109

    def enter(self) -> None:
        os.chdir(self.folder)
        os.environ.clear()
        os.environ.update(self.environment)


def serve(replies: int) -> None:
    import cloudpickle

    requests, unpacker = _listen(), Unpacker()
    with os.fdopen(replies, "wb") as pipe:
        while True:
            surroundings, search_path, parcel = requests.get()
            if surroundings:  # A new sender.
                surroundings.enter()
                unpacker = Unpacker()
            sys.path[:] = search_path
            try:
                reply = cloudpickle.dumps((unpacker.unpack(parcel)(), None))
            except Exception as error:
                reply = pickle.dumps((None, portable(error)))
            pipe.write(reply)
            pipe.flush()


def portable(error: Exception) -> Exception:
    """An error that the parent is sure to be able to load."""
    if isinstance(error, BadInput | MemoryError):
        return error
    stand_in = RuntimeError(describe(error))
    stand_in.add_note("".join(traceback.format_exception(error)))
    return stand_in


def _listen() -> SimpleQueue[Any]:
    """The pipe closes when the parent ends, however it does, on every platform."""
    if sys.platform == "linux":  # This also ends a rule that hangs in C, where no other thread of ours can run.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    pipe = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    requests: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_read, args=(pipe, requests), daemon=True).start()
    return requests


def _read(pipe: BinaryIO, requests: SimpleQueue[Any]) -> None:
    with suppress(Exception):
        while True:
            requests.put(pickle.load(pipe))
    os._exit(0)
