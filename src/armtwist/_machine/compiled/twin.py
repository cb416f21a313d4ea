"""Lays a struct out in memory, beside its compiled methods."""

from array import array
from collections.abc import Callable
from ctypes import addressof, c_char
from functools import cache, partial
from struct import pack
from typing import Any

import numpy as np
from numba import from_dtype, types
from numpy.typing import NDArray

from .cache import kernel
from .lowering import copy_bytes
from .struct import Struct
from .types import ANNOTATIONS, Field, Pointer, StructType, entry_point, interface_type, struct_type

_NUMBERS: dict[type, type] = {float: float, int: int, bool: bool, np.float64: float, np.int64: int, np.bool_: bool}


class _Layout:
    """What all structs of one class and the same kinds of attribute share."""

    def __init__(self, cls: type[Struct], kinds: tuple[tuple[str, Any], ...]) -> None:
        fields, constants = [], cls._constants()
        self.slots = "q" * len(cls._interface)
        for name, kind in kinds:
            if isinstance(kind, _Layout):
                field, slots = (
                    Field(name, kind.type if name in cls._inlined else kind.seen_as, len(self.slots), True),
                    "q",
                )
            elif kind is None:  # As an optional number, a rule can both test it and, in a dead branch, use it.
                field, slots = Field(name, types.Optional(types.float64), len(self.slots), True), ""
            elif isinstance(kind, tuple):
                field = Field(name, types.Array(from_dtype(kind[0]), kind[1], "C"), len(self.slots), True)
                slots = "q" * (1 + kind[1])
            else:
                field, slots = Field(name, ANNOTATIONS[kind], len(self.slots), name in constants), "qd"[kind is float]
            fields.append(field)
            self.slots += slots
        self.type: StructType = struct_type(cls, tuple(fields))
        bases = [base for base in cls.__mro__ if vars(base).get("_interface")]
        #: Its type in the eyes of a struct that holds it.
        self.seen_as: Pointer = interface_type(bases[0]) if bases else self.type
        self.methods = cache(self._methods)

    def _methods(self, calls: tuple[str, ...]) -> list[int]:
        """The addresses of those of its interface's methods that will be called."""
        return [entry_point(self.type, name).address if name in calls else 0 for name in self.type.cls._interface]


_layout: Callable[..., _Layout] = cache(_Layout)


class Twin:
    """The compiled counterpart of a struct, whose methods Python can call.

    It shares the struct's arrays and copies its numbers. Of the interfaces of the structs that it
    holds, only the methods in `calls` are compiled.
    """

    def __init__(self, struct: Struct, calls: tuple[str, ...] = ()) -> None:
        self._calls = calls
        self._placed: dict[int, tuple[int, _Layout]] = {}
        self._memory: list[Any] = []
        #: Where each piece of state lies, its size, and what holds it.
        self._state: list[tuple[int, int, Any]] = []
        #: The memory that it needs, with a snapshot.
        self.nbytes = 0
        self._address, self._layout = self._place(struct)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = vars(self)[name] = partial(entry_point(self._layout.type, name).call, self._address)
        vars(method)["memory"] = self._memory  # The method may outlive the twin.
        return method

    def snapshot(self) -> NDArray[np.int64]:
        """Save the present state, for `restore` to bring back."""
        self._saved = np.frombuffer(b"".join([memory for _, _, memory in self._state]), np.uint8)
        copies: list[int] = []
        source = self._saved.ctypes.data
        for address, size, _ in self._state:
            copies += (address, source, size)
            source += size
        return np.array(copies, np.int64)

    def _place(self, struct: Struct) -> tuple[int, _Layout]:
        if placed := self._placed.get(id(struct)):
            return placed
        kinds: list[tuple[str, Any]] = []
        values: list[Any] = []
        for name, value in vars(struct).items():
            if number := _NUMBERS.get(type(value)):
                kinds.append((name, number))
                values.append(number(value))
            elif isinstance(value, np.ndarray):
                kinds.append((name, (value.dtype, value.ndim)))
                values += (self._hold_array(value, name in struct._kept), *value.shape)
            elif isinstance(value, Struct):
                address, layout = self._place(value)
                kinds.append((name, layout))
                values.append(address)
            elif value is None:
                kinds.append((name, None))
        layout = _layout(type(struct), tuple(kinds))
        slots = array("q", pack(layout.slots, *layout.methods(self._calls), *values))
        address, size = slots.buffer_info()[0], 8 * len(slots)
        self._memory.append(slots)
        self._state.append((address, size, slots))
        placed = self._placed[id(struct)] = address, layout
        return placed

    def _hold_array(self, values: Any, kept: bool) -> int:
        flags, size = values.flags, values.nbytes
        if not flags.c_contiguous:
            raise TypeError("compiled rules need contiguous arrays: use numpy.ascontiguousarray")
        # The first way is much the quicker, and laying out is most of a short run's time.
        address = addressof(c_char.from_buffer(values)) if size and flags.writeable else values.ctypes.data
        self._memory.append(values)
        self.nbytes += size
        if size and flags.writeable and not kept:
            self._state.append((address, size, values))
            self.nbytes += size
        return address


@kernel
def restore(snapshot: NDArray[np.int64]) -> None:
    """Put a twin back in the state that it had at `Twin.snapshot`."""
    for i in range(0, len(snapshot), 3):
        copy_bytes(snapshot[i], snapshot[i + 1], snapshot[i + 2])
