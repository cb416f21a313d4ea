"""Notices when a user's compiled code has gone stale.

Numba takes a function's code, its globals and its closure as they are when it compiles, and never looks again. A
class's version holds all of those, and the class is compiled once for each version. Its digest names the version in
every process, for the cache. Code that reads anything which a digest cannot name is not cached.
"""

import dis
import os
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import cache
from hashlib import sha256
from inspect import isfunction
from operator import attrgetter
from pathlib import Path
from threading import RLock
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np
from numba.core import imputils, types
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.errors import NumbaError
from numba.core.registry import cpu_target
from numba.core.typing.templates import builtin_registry
from numba.extending import is_jitted

#: For each method that a user wrote, its name and what it reads. None for a class that is as shipped.
Version: TypeAlias = tuple[tuple[str, Hashable], ...] | None

#: Their functions read nothing that a user changes. Nor do those of Python's own modules.
_LIBRARIES = {"armtwist", "numba", "numpy"}
_PYTHONS_OWN = str(Path(os.__file__).parent)
#: These run as plain Python, so they always see the present values.
_UNCOMPILED = ("setup", "warm_start")
#: Numba copies an array of up to so many bytes into the code, and points at a larger one.
_MOST_COPIED = 10**6
#: What a function's meaning rests on. Its file and its lines are not among it.
_CODE = attrgetter(
    *("co_code", "co_consts", "co_names", "co_varnames", "co_freevars", "co_cellvars", "co_exceptiontable"),
    *("co_argcount", "co_posonlyargcount", "co_kwonlyargcount", "co_flags"),
)

#: For each helper of a user's, what it read when it was last looked at.
_last_read: WeakKeyDictionary[Any, Hashable] = WeakKeyDictionary()
_refreshing = RLock()


@dataclass(frozen=True)
class _Unnamed:
    """Stands for a value that only this process can tell from others."""

    identity: Hashable


def is_ours(thing: type | Callable[..., Any]) -> bool:
    """Whether armtwist defines it."""
    return thing.__module__.partition(".")[0] == "armtwist"


def is_as_shipped(cls: type) -> bool:
    """Whether the class is ours, and none of its methods has been replaced."""
    return is_ours(cls) and _are_ours(_method_getter(cls)(cls))


def refresh(cls: type) -> Version:
    """The class's version. Any stale `numba.njit` helper of it is compiled again."""
    if is_as_shipped(cls):
        return None
    with _refreshing:
        reader = _Reader()
        version = tuple((name, reader.method(each)) for name, each in _methods(cls).items() if name not in _UNCOMPILED)
        for helper, read in reader.helpers.items():
            if _last_read.get(helper) != read:
                _forget_compiled(helper)
                _last_read[helper] = read
        return version


def digest_of(cls: Any, version: Version) -> str | None:
    """Name this version of the class in every process. A method that cannot be named is left out."""
    if version and _is_numba_extended():
        return None
    reads = version or [(name, _name_of(method)) for name, method in _methods(cls).items()]
    named = [(name, _described(read)) for name, read in reads]
    return sha256(repr((named, cls._interface, cls._long_running)).encode()).hexdigest()


def prepare_to_compile(method: Any, name: str, version: Version) -> bool:
    """Have its helpers compiled afresh, and say whether the version's digest covers all that it now reads."""
    if _is_shipped(method):
        return True
    if not isfunction(method):
        return False
    reader = _Reader()
    read = reader.method(method)
    for helper in reader.helpers:  # The user may have called one while its globals had other values.
        _forget_compiled(helper)
        _last_read[helper] = reader.helpers[helper]
    return (name, read) in (version or ()) and _described(read) is not None and not _is_numba_extended()


def names_in(code: CodeType) -> Iterator[str]:
    """The globals and attributes that it names, with those of its inner functions."""
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from names_in(inner)


@cache
def _paths_in(code: CodeType) -> list[tuple[str, ...]]:
    """Each use of a global or an enclosed name, with the attributes that follow it, as in `np.linalg.inv`."""
    paths: list[list[str]] = []
    path: list[str] = []
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            paths.append(path := [step.opname, step.argval])
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            path.append(step.argval)
        elif step.opname != "EXTENDED_ARG":
            path = []
    inner = (_paths_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return sorted({*map(tuple, paths)}.union(*inner))


def _methods(cls: type) -> dict[str, FunctionType]:
    attributes = {name: each for base in reversed(cls.__mro__) for name, each in vars(base).items()}
    return {name: each for name, each in attributes.items() if isfunction(each) and not name.startswith("__")}


@cache
def _method_getter(cls: type) -> Callable[[type], tuple[Any, ...]]:
    """Fetches all its methods in about a microsecond, since every run asks."""
    names = list(_methods(cls))
    return attrgetter(*names) if len(names) > 1 else lambda cls: tuple(getattr(cls, name) for name in names)


@cache
def _are_ours(methods: tuple[Any, ...]) -> bool:
    return all(map(is_ours, methods))


def _is_shipped(function: Any) -> bool:
    """Whether its code is ours. A wrapper may have taken the name and the module of one of ours."""
    return isfunction(function) and str(function.__globals__.get("__name__")).partition(".")[0] == "armtwist"


def _name_of(function: FunctionType) -> tuple[str, str, int]:
    return function.__module__, function.__qualname__, function.__code__.co_firstlineno


def _is_library(module_name: object) -> bool:
    """A user's own module may have the name of one of Python's."""
    package = str(module_name).partition(".")[0]
    if package not in sys.stdlib_module_names or package not in sys.modules:
        return package in _LIBRARIES
    file = getattr(sys.modules[package], "__file__", None)
    return not file or not file.endswith(".py") or file.startswith(_PYTHONS_OWN)


class _Reader:
    """Gathers what Numba would keep of functions and of the values that they read."""

    def __init__(self) -> None:
        #: What each helper that it met reads, with the innermost first.
        self.helpers: dict[Any, Hashable] = {}

    def method(self, function: FunctionType) -> Hashable:
        return _name_of(function) if _is_shipped(function) else self._function(function, ())

    def _function(self, function: Any, within: tuple[Any, ...]) -> Hashable:
        """`within` has the functions and modules on the way here."""
        code, enclosed = function.__code__, {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # It is yet to be assigned.
                enclosed[name] = cell.cell_contents
        scopes = {"LOAD_GLOBAL": function.__builtins__ | function.__globals__, "LOAD_DEREF": enclosed}
        values = [function.__defaults__, *(function.__kwdefaults__ or {}).items()]
        for scope, name, *attributes in _paths_in(code):
            value = scopes[scope].get(name)
            for attribute in attributes:
                value = getattr(value, attribute, None) if isinstance(value, ModuleType) else value
            values.append(value)
        names = sorted(set(names_in(code)))
        return code, *(self._value(value, names, within) for value in values)

    def _value(self, value: Any, names: list[str], within: tuple[Any, ...]) -> Hashable:
        if isinstance(value, np.ndarray | np.generic):
            if value.nbytes > _MOST_COPIED:
                return _Unnamed((id(value), value.dtype, value.shape, value.strides, value.__array_interface__["data"]))
            return repr((type(value), value.dtype, value.shape, value.strides)), sha256(value.tobytes()).digest()
        if isinstance(value, tuple):
            return getattr(value, "_fields", None), *(self._value(each, names, within) for each in value)
        if isinstance(value, Enum):
            return type(value).__name__, value.name, self._value(value.value, names, within)
        if value is None or isinstance(value, int | float | complex | str | bytes | slice | np.dtype | types.Type):
            return repr(value)  # So that 1 is not 1.0, and NaN is NaN.
        for depth, each in enumerate(within):
            if value is each:
                return depth
        if isinstance(value, ModuleType):  # It is passed on whole, so any function may read any part of it.
            parts = () if _is_library(value.__name__) else map(vars(value).get, names)
            return _Unnamed((id(value), *(self._value(part, names, (*within, value)) for part in parts)))
        if is_jitted(value) or (isfunction(value) and not _is_library(value.__module__) and _templates(value)):
            read = self._function(getattr(value, "py_func", value), (*within, value))
            self.helpers[value] = read = read, _options_of(value)
            return read
        home, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
        is_named = _is_library(home) and vars(sys.modules.get(str(home), sys)).get(str(name)) is value
        return (home, name) if is_named and callable(value) else _Unnamed(id(value))


def _options_of(helper: Any) -> Hashable:
    """What it was decorated with."""
    if not is_jitted(helper):
        (template, *others) = _templates(helper)
        return repr(template._jit_options) if _is_jitable(template) and not others else _Unnamed(id(helper))
    if helper._compiler.pipeline_class is not Compiler:
        return _Unnamed(id(helper))
    return repr((helper.targetoptions, helper.locals, helper._can_compile or helper.nopython_signatures))


def _described(read: Any) -> str | None:
    """Say what was read in text that is the same in every process, if all of it can be named."""
    if isinstance(read, _Unnamed):
        return None
    if isinstance(read, CodeType):
        return _described(_CODE(read))
    if isinstance(read, frozenset):
        return repr(sorted(map(repr, read)))
    if not isinstance(read, tuple):
        return repr(read)
    parts = [_described(part) for part in read]
    return None if None in parts else f"({', '.join(map(str, parts))})"


@global_compiler_lock
def _is_numba_extended() -> bool:
    """Whether other code has taught Numba something. A rule could use that with no name in it to show so."""
    cpu_target.target_context.refresh()
    templates = (*builtin_registry.functions, *builtin_registry.attributes)
    overloads = (each._overload_func for each in templates if hasattr(each, "_overload_func"))
    registry = imputils.builtin_registry
    lowerings = (each[0] for each in (*registry.functions, *registry.getattrs, *registry.setattrs, *registry.casts))
    homes = {each.__module__ for each in (*overloads, *lowerings)} - {None}  # Numba generates some of its own.
    return not all(map(_is_library, homes))


def _is_jitable(template: Any) -> bool:
    return getattr(getattr(template, "_overload_func", None), "__module__", None) == "numba.core.extending"


def _forget_compiled(helper: Any) -> None:
    if is_jitted(helper):
        helper._MemoMixin__uuid = None  # A worker process would go on with the copy that it has under this key.
        with suppress(NumbaError):  # It comes again when the rule calls the helper, and is then explained.
            helper.recompile()
    else:
        for template in _templates(helper):
            getattr(template, "_impl_cache", {}).clear()


@global_compiler_lock
def _templates(function: FunctionType) -> Sequence[Any]:
    """Where Numba keeps a function that is under `register_jitable`. It cannot call any other plain function."""
    cpu_target.typing_context.refresh()
    try:
        return cpu_target.typing_context.resolve_value_type(function).templates
    except ValueError:
        return ()
