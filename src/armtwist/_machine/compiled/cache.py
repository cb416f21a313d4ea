"""Compiling to a disk cache that cannot go stale.

Numba's own cache watches only the file that defines a function, and misses an edit to anything
that the function calls. So each cached file's name carries a digest of all compilable source.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

from numba import config, njit
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[2]
#: Compiled code lives in these alone, which a test checks. It also reads constants of `_base.parameters`.
COMPILED_PACKAGES = (
    "_machine",
    "_rules",
    "rewards",
    "learners",
    "attacks",
    "guards",
    "_scenario",
    "_engines",
    "theory",
)
OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def source_digest() -> str:
    files = sorted(file for name in COMPILED_PACKAGES for file in (_PACKAGE / name).rglob("*.py"))
    files.append(_PACKAGE / "_base" / "parameters.py")
    return sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()[:12]


class _DispensableCache(FunctionCache):
    """A file that is empty, cut short or out of reach costs a compilation, and stops nothing."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:
            with suppress(OSError):
                self.flush()  # A new index, since saving reads the old one first.
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def jit(function: Callable[..., Any], *, cache_as: str | None = None, **options: Any) -> Any:
    """Hand a function to Numba, to be cached on disk if it is given a name to be cached under.

    One name must stand for one signature. Two processes that compile at once then write the same
    bytes to the same file, and cannot mix up each other's entries.
    """
    options = OPTIONS | options
    if cache_as is None or config.DISABLE_JIT:
        return njit(**options)(function)
    renamed = FunctionType(function.__code__, function.__globals__, function.__name__)
    renamed.__qualname__ = f"{cache_as}.{source_digest()}"
    dispatcher = njit(**options)(renamed)
    with suppress(RuntimeError):  # No folder is writable: compile in every process.
        dispatcher._cache = _DispensableCache(renamed)
        _drop_outdated(dispatcher.stats.cache_path)
    return dispatcher


def kernel(function: Function) -> Function:
    """Compile a function that Python calls too."""
    return cast(Function, jit(function, cache_as=function.__name__, forceinline=True))


@cache
def _drop_outdated(folder: str) -> None:
    for file in Path(folder).glob("*.nb[ic]"):
        if source_digest() not in file.name:
            with suppress(OSError):
                file.unlink()
