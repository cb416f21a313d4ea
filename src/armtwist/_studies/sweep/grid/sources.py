"""Digests of the code that users wrote, by which a sweep notices that a rule has changed."""

import inspect
import sys
from collections.abc import Iterable, Iterator
from functools import cache, partial
from hashlib import sha256
from modulefinder import ModuleFinder
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import cloudpickle
import numpy as np

from ...._base.errors import BadInput
from ...._machine.compiled import is_ours

_PLAIN_VALUES = (int, float, str, bytes, type(None), np.generic)


def file_digest(path: Path) -> str:
    return _digest([path.read_bytes(), *_neighbours_imported_by(path, path.stat().st_mtime_ns)])


def module_digest(name: str) -> str:
    return _digest([_source_of(name)])


def object_digest(thing: Any, label: str) -> str:
    """Of a class or function, with all that it uses from its own module, as in a notebook."""
    home = getattr(getattr(thing, "func", thing), "__module__", None)
    try:
        return _digest(text.encode() for text in _described(thing, home, set()))
    except OSError:
        raise BadInput(
            f"A sweep records the source of your own rules, and that of {label} cannot be found. "
            'So put it in a file and name it as text: "path/file.py:make".'
        ) from None


def _digest(sources: Iterable[bytes]) -> str:
    return sha256(b"\0".join(sources).replace(b"\r\n", b"\n")).hexdigest()[:16]


def _described(thing: Any, home: str | None, seen: set[int]) -> Iterator[str]:
    if isinstance(thing, np.ndarray):
        yield sha256(thing.tobytes()).hexdigest()
    elif isinstance(thing, _PLAIN_VALUES):
        yield repr(thing)
    elif id(thing) not in seen or isinstance(thing, tuple):
        seen.add(id(thing))
        if isinstance(thing, FunctionType) and _is_written_in(thing, home):
            yield inspect.getsource(thing)
        yield getattr(thing, "__qualname__", type(thing).__qualname__)
        for part in _parts(thing, home):
            yield from _described(part, home, seen)


def _parts(thing: Any, home: str | None) -> list[Any]:
    if isinstance(thing, list | tuple | dict):
        return [*thing, *thing.values()] if isinstance(thing, dict) else list(thing)
    if isinstance(thing, partial):
        return [thing.func, thing.args, thing.keywords]
    if isinstance(thing, staticmethod | classmethod | property):
        return [thing.fget if isinstance(thing, property) else thing.__func__]
    if isinstance(thing, FunctionType):
        if not _is_written_in(thing, home):
            return []
        used = [thing.__globals__[name] for name in _names_in(thing.__code__) if name in thing.__globals__]
        return [thing.__defaults__, thing.__kwdefaults__, *used, *inspect.getclosurevars(thing).nonlocals.values()]
    if isinstance(thing, type):
        is_users = thing.__module__ == home and not is_ours(thing)
        own = [each for each in vars(thing).items() if not each[0].startswith("_abc") and _is_stated(each[0])]
        return [*thing.__bases__, *own] if is_users else []
    return [type(thing), *getattr(thing, "__dict__", {}).items()] if type(thing).__module__ == home else []


def _is_stated(name: str) -> bool:
    return name in ("__init__", "__call__") or not name.startswith("__")


def _is_written_in(function: FunctionType, home: str | None) -> bool:
    """Not so the methods that `dataclass` writes."""
    return (
        function.__module__ == home and not is_ours(function) and "__create_fn__" not in function.__code__.co_qualname
    )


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
