"""Digests of the code that users wrote, by which a sweep notices that a rule has changed."""

import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache, partial
from hashlib import sha256
from modulefinder import ModuleFinder
from pathlib import Path
from types import CodeType, FunctionType, MethodType
from typing import Any

import cloudpickle
import numpy as np

from ...._base.errors import BadInput
from ...._base.modules import is_users
from ...._machine.compiled import is_ours


def file_digest(path: Path) -> str:
    return _digest([path.read_bytes(), *_neighbours_imported_by(path, path.stat().st_mtime_ns)])


def module_digest(name: str) -> str:
    return _digest([_source_of(name)])


def object_digest(thing: Any, label: str) -> str:
    """Of a class or function, with all that it uses, but for the code of libraries."""
    try:
        return _digest(text.encode() for text in _described(thing, set()))
    except OSError:
        raise BadInput(
            f"A sweep records the source of your own rules, and that of {label} cannot be found. "
            'So put it in a file and name it as text: "path/file.py:make".'
        ) from None


def _digest(sources: Iterable[bytes]) -> str:
    return sha256(b"\0".join(sources).replace(b"\r\n", b"\n")).hexdigest()[:16]


def _described(thing: Any, seen: set[int]) -> Iterator[str]:
    if isinstance(thing, np.ndarray):
        yield sha256(thing.tobytes()).hexdigest()
    elif isinstance(thing, set | frozenset):
        yield from sorted(map(repr, thing))
    elif id(thing) in seen and not isinstance(thing, tuple):
        return
    elif (parts := _parts(thing)) is None:
        yield re.sub(r" at 0x\w+", "", getattr(thing, "__name__", None) or repr(thing))
    else:
        seen.add(id(thing))
        yield inspect.getsource(thing) if _is_users_function(thing) else type(thing).__name__
        for part in parts:
            yield from _described(part, seen)


def _parts(thing: Any) -> list[Any] | None:
    """None for what is not looked into."""
    if isinstance(thing, list | tuple | dict):
        return list(thing.items() if isinstance(thing, dict) else thing)
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, staticmethod | classmethod | property):
        return [thing.fget if isinstance(thing, property) else thing.__func__]
    if isinstance(thing, MethodType):
        return [thing.__self__, thing.__func__]
    if isinstance(thing, FunctionType):  # An adapter's holds the user's policy in its closure.
        names = _names_in(thing.__code__) if _is_users_function(thing) else []
        used = [thing.__globals__[name] for name in names if name in thing.__globals__]
        held = inspect.getclosurevars(thing).nonlocals.values()
        return [thing.__name__, thing.__defaults__, thing.__kwdefaults__, *used, *held]
    if isinstance(thing, type):
        stated = [each for each in vars(thing).items() if _is_stated(*each)]
        return [*thing.__bases__, *stated] if is_users(thing.__module__) else None
    is_open = is_users(type(thing).__module__) or is_ours(type(thing))
    return [type(thing), vars(thing)] if is_open and hasattr(thing, "__dict__") else None


def _is_stated(name: str, value: Any) -> bool:
    """Whether the user wrote this part of a class."""
    return _is_users_function(value) or not name.startswith(("__", "_abc"))


def _is_users_function(thing: Any) -> bool:
    """Not so the methods that `dataclass` writes."""
    is_written = isinstance(thing, FunctionType) and "__create_fn__" not in inspect.unwrap(thing).__code__.co_qualname
    return is_written and is_users(thing.__module__)


def _names_in(code: CodeType) -> list[str]:
    inner = (name for each in code.co_consts if isinstance(each, CodeType) for name in _names_in(each))
    return [*code.co_names, *inner]


@cache
def _neighbours_imported_by(path: Path, modified: int) -> list[bytes]:
    """Their source is part of the rule, so it is digested, and it travels to the workers too."""
    finder = ModuleFinder([str(path.resolve().parent)])
    try:
        finder.run_script(str(path))
    except (SyntaxError, ImportError, AttributeError) as error:
        raise BadInput(f"Cannot follow the imports of {path}: {error}. Fix the file that it imports.") from error
    sources = []
    for name, found in sorted(finder.modules.items()):
        file = vars(found)["__file__"] or ""
        if name != "__main__" and name.partition(".")[0] != "armtwist" and file.endswith(".py"):
            loaded = getattr(sys.modules.get(name), "__file__", None) == file
            sources.append(_source_of(name) if loaded else Path(file).read_bytes())
            if loaded:
                cloudpickle.register_pickle_by_value(sys.modules[name])
    return sources


def _source_of(name: str) -> bytes:
    module = sys.modules[name]
    file = getattr(module, "__file__", None)
    if not file or not Path(file).is_file():
        raise BadInput(f"The module {name} has no file, so its source cannot be recorded. Move the rule to one.")
    return _as_first_read(file, id(module.__spec__))


@cache
def _as_first_read(file: str, import_id: int) -> bytes:
    """Python goes on running what it imported, whatever happens to the file, until it imports it again."""
    return Path(file).read_bytes()
