"""Numba types for structs: a pointer to 8-byte slots, and what lies in each."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from itertools import count
from threading import Lock
from typing import Any, get_type_hints

import numpy as np
from numba.core import errors, ir, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing import signature
from numpy.typing import NDArray

from ..._base.errors import RuleFailed
from .cache import jit
from .inlining import compile_for_inlining, link_environments
from .versions import is_as_shipped, is_ours

ANNOTATIONS = {
    int: types.int64,
    float: types.float64,
    bool: types.boolean,
    type(None): types.none,
    NDArray[np.int64]: types.int64[::1],
    NDArray[np.float64]: types.float64[::1],
}
_serial_numbers = count()


@dataclass(frozen=True)
class Field:
    """An attribute. An array takes a slot for its address and one for each dimension."""

    name: str
    type: Any
    slot: int
    constant: bool


class Pointer(types.Type):
    """What compiled code holds in place of a struct."""

    cls: Any
    ours: bool


class InterfaceType(Pointer):
    """Any subclass of `cls`. Its first slots hold the addresses of the interface's methods."""

    def __init__(self, cls: type) -> None:
        self.cls = cls
        self.ours = True
        super().__init__(f"Any{cls.__name__}")


class StructType(Pointer):
    """Exactly `cls`, with these fields. Its methods can be inlined."""

    def __init__(self, cls: type, fields: tuple[Field, ...], version: Hashable) -> None:
        """Each version of a user's class is a type of its own, and so is compiled afresh."""
        self.cls = cls
        self.fields = {field.name: field for field in fields}
        self.ours = is_as_shipped(cls) and all(field.type.ours for field in fields if isinstance(field.type, Pointer))
        # A user's class may be defined again under the same name, as in a notebook.
        identity = (cls.__module__, fields, self.ours or next(_serial_numbers))
        super().__init__(f"{cls.__name__}_{sha256(repr(identity).encode()).hexdigest()[:8]}")


struct_type: Callable[..., StructType] = cache(StructType)
interface_type: Callable[..., InterfaceType] = cache(InterfaceType)


def declared_signature(holder: Pointer, name: str) -> Any:
    """A method's signature, from the annotations of the class that first declares it."""
    declared = next(vars(base)[name] for base in reversed(holder.cls.__mro__) if name in vars(base))
    *arguments, returned = (ANNOTATIONS[hint] for hint in get_type_hints(declared).values())
    return signature(returned, holder, *arguments)


def _compile(holder: StructType, name: str, sig: Any, **options: Any) -> Any:
    function = getattr(holder.cls, name)
    if (expected := len(getattr(sig, "args", sig))) != function.__code__.co_argcount:
        raise errors.TypingError(f"{name}() must take {expected - 1} argument(s) after self, with no defaults.")
    dispatcher = jit(function, boundscheck=not is_ours(function), **options)
    dispatcher.compile(sig)
    (compiled,) = dispatcher.overloads.values()
    if not is_ours(function):
        _refuse_truncation(holder, compiled.type_annotation)
        if compiled.signature.return_type == types.int64 and _returns_floats(compiled.type_annotation):
            (compiled,) = _checked_for_fractions(function, sig, options).overloads.values()
    return compiled


def _returns_floats(typed: Any) -> bool:
    assignments = (each for block in typed.blocks.values() for each in block.find_insts(ir.Assign))
    returned = (each.value.value for each in assignments if getattr(each.value, "op", None) == "cast")
    return any(isinstance(typed.typemap[variable.name], types.Float) for variable in returned)


def _checked_for_fractions(function: Callable[..., Any], sig: Any, options: dict[str, Any]) -> Any:
    """Compile `select(t)` with a check that it returns a whole number, since Numba would silently cut a float."""
    unchecked = jit(function, boundscheck=True)

    def checked(holder: Any, t: int) -> int:
        value = unchecked(holder, t)
        if value != int(value):
            raise RuleFailed("select() returned a fraction, but arms are whole numbers")
        return int(value)

    dispatcher = jit(checked, **options)
    dispatcher.compile(sig)
    return dispatcher


def _refuse_truncation(holder: StructType, typed: Any) -> None:
    """Refuse a float that is assigned to a whole-number attribute, which Numba would silently cut."""
    for block in typed.blocks.values():
        for statement in block.find_insts(ir.SetAttr):
            owner, value = typed.typemap[statement.target.name], typed.typemap[statement.value.name]
            if (
                owner == holder
                and isinstance(value, types.Float)
                and holder.fields[statement.attr].type != types.float64
            ):
                raise errors.TypingError(
                    f"self.{statement.attr} starts as a whole number, and gets a float: write 0.0."
                )


@cache
def inner_method(name: str, arguments: tuple[Any, ...]) -> Any:
    """A method that only compiled code calls. Its first argument is its holder."""
    function, options = getattr(arguments[0].cls, name), {"no_cpython_wrapper": True, "forceinline": True}
    if is_ours(function):
        return compile_for_inlining(function, arguments, boundscheck=False, **options)
    return _compile(arguments[0], name, arguments, **options)


class EntryPoint:
    """A method compiled on its own, for calls from Python or through a pointer."""

    def __init__(self, holder: StructType, name: str) -> None:
        cache_as = f"{holder}.{name}" if holder.ours else None
        nogil = name in holder.cls._long_running
        self._compiled = _compile(holder, name, declared_signature(holder, name), cache_as=cache_as, nogil=nogil)
        link_environments(self._compiled)
        self.call = self._compiled.entry_point

    @cached_property
    def address(self) -> int:
        with global_compiler_lock:
            return self._compiled.library.get_pointer_to_function(self._compiled.fndesc.llvm_func_name)


_entry_point = cache(EntryPoint)
_one_at_a_time = Lock()


def entry_point(holder: StructType, name: str) -> EntryPoint:
    with _one_at_a_time:  # So that workers which start together compile it once.
        return _entry_point(holder, name)


def is_compiling() -> bool:
    return _one_at_a_time.locked()
