"""Numba types for structs: a pointer to 8-byte slots, and what lies in each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from itertools import count
from typing import Any

from numba import njit
from numba.core import errors, ir, types

from ..._base.errors import RuleFailed
from .cache import key_of, load
from .compiler import OPTIONS, translate
from .functions import EntryPoint, annotated_signature, one_at_a_time
from .versions import Version, digest_of, is_as_shipped, is_ours, prepare_to_compile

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
    #: What stands for it in every process, or None if nothing can.
    digest: str | None


class InterfaceType(Pointer):
    """Any subclass of `cls`. Its first slots hold the addresses of the interface's methods."""

    def __init__(self, cls: type) -> None:
        self.cls = cls
        self.ours = True
        self.digest = f"{cls.__module__}.{cls.__qualname__}" if is_ours(cls) else None
        super().__init__(f"Any{cls.__name__}")


class StructType(Pointer):
    """Exactly `cls`, with these fields. Its methods can be inlined."""

    def __init__(self, cls: type, fields: tuple[Field, ...], version: Version) -> None:
        """Each version of a user's class is a type of its own, and so is compiled afresh."""
        self.cls = cls
        self.fields = {field.name: field for field in fields}
        self.version = version
        self.held = [field.type for field in fields if isinstance(field.type, Pointer)]
        self.ours = is_as_shipped(cls) and all(held.ours for held in self.held)
        slots = [(each.name, getattr(each.type, "digest", each.type.name), each.slot, each.constant) for each in fields]
        own = digest_of(cls, version)
        self.digest = key_of(own, slots) if own and all(held.digest for held in self.held) else None
        #: Whether a method of it has been compiled that reads something which the digest does not cover.
        self.is_beyond_digest = False
        # A user's class may be defined again under the same name, as in a notebook.
        identity = (cls.__module__, fields, self.ours or next(_serial_numbers))
        super().__init__(f"{cls.__name__}_{sha256(repr(identity).encode()).hexdigest()[:8]}")

    def with_all_held(self) -> Iterator["StructType"]:
        yield self
        for held in self.held:
            yield from held.with_all_held() if isinstance(held, StructType) else ()


struct_type: Callable[..., StructType] = cache(StructType)
interface_type: Callable[..., InterfaceType] = cache(InterfaceType)


def declared_signature(holder: Pointer, name: str) -> Any:
    """A method's signature, from the annotations of the class that first declares it."""
    declared = next(vars(base)[name] for base in reversed(holder.cls.__mro__) if name in vars(base))
    return annotated_signature(declared, holder)


def _translate(holder: StructType, name: str, arguments: tuple[Any, ...], returns: Any = None, **options: Any) -> Any:
    function = getattr(holder.cls, name)
    if len(arguments) != function.__code__.co_argcount:
        raise errors.TypingError(f"{name}() must take {len(arguments) - 1} argument(s) after self, with no defaults.")
    holder.is_beyond_digest |= not prepare_to_compile(function, name, holder.version)
    translated = translate(function, arguments, returns, lean=holder.ours, boundscheck=not is_ours(function), **options)
    if not is_ours(function):
        _refuse_truncation(holder, translated.type_annotation)
        if returns == types.int64 and _returns_floats(translated.type_annotation):
            return translate(_checked_for_fractions(function), arguments, returns, lean=False, **options)
    return translated


def _returns_floats(typed: Any) -> bool:
    assignments = (each for block in typed.blocks.values() for each in block.find_insts(ir.Assign))
    returned = (each.value.value for each in assignments if getattr(each.value, "op", None) == "cast")
    return any(isinstance(typed.typemap[variable.name], types.Float) for variable in returned)


def _checked_for_fractions(function: Callable[..., Any]) -> Callable[..., int]:
    """Wrap `select(t)` in a check that it returns a whole number, since Numba would silently cut a float."""
    unchecked = njit(function, boundscheck=True, **OPTIONS)

    def checked(holder: Any, t: int) -> int:
        value = unchecked(holder, t)
        if value != int(value):
            raise RuleFailed("select() returned a fraction, but arms are whole numbers")
        return int(value)

    return checked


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
    return _translate(arguments[0], name, arguments)


def entry_point(holder: StructType, name: str, for_python: bool) -> EntryPoint:
    """A method compiled on its own, for calls from Python or else through a pointer."""
    with one_at_a_time:
        return _entry_point(holder, name, for_python)


def is_kept(holder: StructType, name: str, for_python: bool) -> bool:
    """Whether the entry point is in the cache."""
    return bool((key := _key(holder, name, for_python)) and load(key))


@cache
def _entry_point(holder: StructType, name: str, for_python: bool) -> EntryPoint:
    def translated() -> Any:
        sig, nogil = declared_signature(holder, name), name in holder.cls._long_running
        return _translate(holder, name, sig.args, sig.return_type, nogil=nogil, no_cpython_wrapper=not for_python)

    def is_covered() -> bool:
        return not any(each.is_beyond_digest for each in holder.with_all_held())

    return EntryPoint(_key(holder, name, for_python), translated, for_python, holder.ours, is_covered)


def _key(holder: StructType, name: str, for_python: bool) -> str | None:
    sig = declared_signature(holder, name)
    return holder.digest and key_of(holder.digest, name, sig.args[1:], sig.return_type, for_python)
