"""Threads that stay for the next task, since starting one takes as long as a short run.

They are daemons, unlike those of `concurrent.futures`, so one that is stuck in a user's rule does not hold up the exit.
"""

import os
from collections.abc import Callable
from concurrent.futures import Future, wait
from queue import SimpleQueue
from threading import Thread
from typing import Any

#: How often a thread that waits looks up from it.
GLANCE_SECONDS = 0.05

_idle: list[SimpleQueue[Callable[[], None]]] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def start(work: Callable[[], None]) -> None:
    """Call `work` on a thread that has nothing else to do. It must raise nothing."""
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        Thread(target=_serve, args=(inbox,), name="armtwist", daemon=True).start()
    inbox.put(work)


def watched(function: Callable[[], Any], watch: Callable[[], object]) -> Any:
    """What the function returns or raises on another thread. `watch` is called meanwhile, and may raise to give up."""
    future: Future[Any] = Future()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    start(work)
    while not wait([future], GLANCE_SECONDS).done:
        watch()
    return future.result()


def _serve(inbox: SimpleQueue[Callable[[], None]]) -> None:
    while True:
        inbox.get()()
        _idle.append(inbox)
