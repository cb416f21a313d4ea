"""A folder of machine code that cannot go stale.

Each file is named by a digest of all that its code was made from. No path and no date is among that, so the folder
serves any install and any checkout of the same source.
"""

import os
import pickle
import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from warnings import warn

import llvmlite
import numba
import numpy as np
from numba import config
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.misc.appdirs import user_cache_dir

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
#: Beyond this, the files that were used longest ago are deleted.
MAX_BYTES = 100 * 10**6
_ENDING = ".compiled"
_DIGEST_BYTES = sha256().digest_size


def key_of(*parts: object) -> str:
    """Name the code that this machine makes from these parts, with this source and these libraries."""
    return sha256(repr((_SOURCE_AT_IMPORT, _machine(), parts)).encode()).hexdigest()[:32]


def load(key: str) -> Any:
    """What was saved under the key, or None. A file that is damaged or out of reach costs only a compilation."""
    if not (folder := _private_folder()):
        return None
    try:
        with (path := folder / f"{key}{_ENDING}").open("rb") as file:
            content = file.read() if _is_private(os.fstat(file.fileno())) else b""
    except OSError:
        return None
    if content[:_DIGEST_BYTES] != _checksum(key, content[_DIGEST_BYTES:]):
        return None
    with suppress(OSError):
        os.utime(path)
    return pickle.loads(content[_DIGEST_BYTES:])


def save(key: str, value: Any) -> None:
    if not (folder := _private_folder()):
        return
    with suppress(OSError, pickle.PicklingError, AttributeError, TypeError):  # Code may hold a user's own objects.
        content = pickle.dumps(value)
        if _source_digest() != _SOURCE_AT_IMPORT:  # Modules of both versions may be loaded.
            return
        with NamedTemporaryFile(suffix=_ENDING, dir=folder, delete=False) as file:
            file.write(_checksum(key, content) + content)
        Path(file.name).replace(folder / f"{key}{_ENDING}")


def _source_digest() -> str:
    files = sorted(file for name in COMPILED_PACKAGES for file in (_PACKAGE / name).rglob("*.py"))
    files.append(_PACKAGE / "_base" / "parameters.py")
    return sha256(b"\0".join(file.read_bytes() for file in files)).hexdigest()


_SOURCE_AT_IMPORT = _source_digest()


@cache
@global_compiler_lock
def _machine() -> str:
    versions = (sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__)
    settings = (config.OPT, config.BOUNDSCHECK, config.LOOP_VECTORIZE, config.SLP_VECTORIZE, config.DEBUGINFO_DEFAULT)
    return repr((versions, settings, cpu_target.target_context.codegen().magic_tuple()))


def _checksum(key: str, content: bytes) -> bytes:
    return sha256(key.encode() + content).digest()


def _private_folder() -> Path | None:
    return _opened(Path(config.CACHE_DIR, "armtwist") if config.CACHE_DIR else Path(user_cache_dir("armtwist", False)))


@cache
def _opened(folder: Path) -> Path | None:
    """Make the folder, and trim it. Its files are run, so one that others can write to is not used."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if _is_private(folder.stat()):
            _trim(folder)
            return folder.resolve()
        fault = "another user owns it or can write to it"
    except OSError as error:
        fault = str(error.strerror).lower()
    warn(
        f"Compiled code is not kept in {folder}: {fault}. Set NUMBA_CACHE_DIR to a folder of your own.",
        stacklevel=1,
    )
    return None


def _is_private(status: os.stat_result) -> bool:
    return os.name == "nt" or (status.st_uid == os.geteuid() and not status.st_mode & 0o022)


def _trim(folder: Path) -> None:
    with suppress(OSError):  # Another process may be at it too, or the folder may be read-only.
        total, files = 0, [file for file in os.scandir(folder) if file.name.endswith(_ENDING)]
        for file in sorted(files, key=lambda file: -file.stat().st_mtime):
            total += file.stat().st_size
            if total > MAX_BYTES:
                Path(file).unlink()
