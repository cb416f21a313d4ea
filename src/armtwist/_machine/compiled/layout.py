"""Where each attribute of a struct, and of those that it holds, lies in memory.

A short run would spend most of its time on this. So all that follows from types alone is worked out once, and a twin
only gathers its values into lists.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from itertools import accumulate
from operator import itemgetter
from struct import Struct as Packing
from typing import Any, NamedTuple

import numpy as np
from numba import from_dtype, types

from ..._base.parameters import Parameters
from .functions import ANNOTATIONS
from .struct import Struct
from .types import Field, Pointer, StructType, entry_point, interface_type, struct_type
from .versions import Version, is_ours

_NUMBERS: dict[type, type] = {float: float, int: int, bool: bool, np.float64: float, np.int64: int, np.bool_: bool}
#: Each fills a slot of 8 bytes.
_FORMATS = {float: "d", int: "q", bool: "?7x"}
#: Bits of an array's `flags.num`.
_C_CONTIGUOUS, _WRITEABLE = 0x1, 0x400


class Form:
    """What structs share that have one class and attributes of the same names and Python types."""

    def __init__(self, cls: type[Struct], *names_then_types: Any) -> None:
        self.cls = cls
        self.names = names_then_types[: len(names_then_types) // 2]
        self.types = names_then_types[len(self.names) :]
        #: The places, among its attributes, of the structs that it holds.
        self.held = [place for place, kind in enumerate(self.types) if issubclass(kind, Struct)]


class Tree:
    """A struct and all that it holds. Their attributes, one struct after another, are its `values`."""

    def __init__(self, forms: tuple[Form, ...], links: tuple[int, ...]) -> None:
        """`links` has the number of the struct that is held, for each attribute that is one."""
        self.forms = forms
        self.firsts = [0, *accumulate(len(form.names) for form in forms)]
        kinds = [kind for form in forms for kind in form.types]
        self.links = dict(zip((i for i, kind in enumerate(kinds) if issubclass(kind, Struct)), links, strict=True))
        self.array_places = [place for place, kind in enumerate(kinds) if issubclass(kind, np.ndarray)]
        self.arrays = _picker(self.array_places)
        #: The classes that users write or can reach, whose code may change from one run to the next.
        self.changeable = [form.cls for form in forms if issubclass(form.cls, Parameters) or not is_ours(form.cls)]


class ArrayKind(NamedTuple):
    dtype: Any
    ndim: int
    is_contiguous: bool
    is_writeable: bool


class Layout:
    """One block of slots for a whole tree.

    The slots are picked from a list of: the tree's values, the arrays' addresses, their lengths along each axis,
    the structs' addresses, and the addresses of methods.
    """

    def __init__(
        self, tree: Tree, array_kinds: tuple[tuple[Any, ...], ...], calls: tuple[str, ...], *versions: Version
    ) -> None:
        self._tree = tree
        self._versions = dict(zip(tree.changeable, versions, strict=True))
        self._kinds = [
            ArrayKind(dtype, ndim, bool(flags & _C_CONTIGUOUS), bool(flags & _WRITEABLE))
            for dtype, ndim, flags in array_kinds
        ]
        if not all(kind.is_contiguous for kind in self._kinds):
            raise TypeError("compiled rules need contiguous arrays: use numpy.ascontiguousarray")
        #: Where each part of that list begins: the lengths of each array in turn, and after them the structs.
        self._addresses_at = tree.firsts[-1]
        self._lengths_at = [
            *accumulate((kind.ndim for kind in self._kinds), initial=tree.firsts[-1] + len(array_kinds))
        ]
        self._laid_out = cache(self._lay_out)
        self._state: list[int] = []

        slots: list[tuple[str, int]] = []
        self.offsets: list[int] = []
        #: For each slot of a method, its holder and its name, or None if nothing calls it.
        self.called: list[tuple[StructType, str] | None] = []
        for number, form in enumerate(tree.forms):
            holder, own_slots = self._laid_out(number)
            self.offsets.append(8 * len(slots))
            for name in form.cls._interface:
                slots.append(("q", self._lengths_at[-1] + len(tree.forms) + len(self.called)))
                self.called.append((holder, name) if name in calls else None)
            slots += own_slots
        self.type: StructType = self._laid_out(0)[0]
        self.packing = Packing("=" + "".join(code for code, _ in slots))
        self.slots = _picker([source for _, source in slots])
        #: Picks, from a list with an entry for each array, those of the arrays that a trial may change.
        self.state = _picker(self._state)

    @cached_property
    def methods(self) -> list[int]:
        return [entry_point(*method, False).address if method else 0 for method in self.called]

    def _lay_out(self, number: int) -> tuple[StructType, list[tuple[str, int]]]:
        """A struct's type, and for each slot after its methods' the format and the place in the list."""
        form, tree = self._tree.forms[number], self._tree
        fields: list[Field] = []
        slots: list[tuple[str, int]] = []
        for place, (name, kind) in enumerate(zip(form.names, form.types, strict=True), tree.firsts[number]):
            slot = len(form.cls._interface) + len(slots)
            if scalar := _NUMBERS.get(kind):
                fields.append(Field(name, ANNOTATIONS[scalar], slot, name in form.cls._constants()))
                slots.append((_FORMATS[scalar], place))
            elif issubclass(kind, np.ndarray):
                array = tree.array_places.index(place)
                dtype, ndim, _, is_writeable = self._kinds[array]
                fields.append(Field(name, types.Array(from_dtype(dtype), ndim, "C"), slot, True))
                slots += [("q", self._addresses_at + array), *(("q", self._lengths_at[array] + i) for i in range(ndim))]
                self._state += [array] * (is_writeable and name not in form.cls._kept)
            elif place in tree.links:
                held = self._laid_out(tree.links[place])[0]
                fields.append(Field(name, held if name in form.cls._inlined else _as_others_see(held), slot, True))
                slots.append(("q", self._lengths_at[-1] + tree.links[place]))
            elif kind is type(None) and not is_ours(form.cls):
                # As an optional number, a user's rule can both test it and, in a dead branch, use it. Built-ins
                # never do, and would compile again for each combination of parameters that are left out.
                fields.append(Field(name, types.Optional(types.float64), slot, True))
        return struct_type(form.cls, tuple(fields), self._versions.get(form.cls)), slots


form_of: Callable[..., Form] = cache(Form)
tree_of: Callable[..., Tree] = cache(Tree)
layout_of: Callable[..., Layout] = cache(Layout)


def _as_others_see(held: StructType) -> Pointer:
    bases = [base for base in held.cls.__mro__ if vars(base).get("_interface")]
    return interface_type(bases[0]) if bases else held


def _picker(places: list[int]) -> Callable[[Sequence[Any]], Sequence[Any]]:
    """Make a function that picks these places. `itemgetter` takes no empty list, and gives a single item bare."""
    return itemgetter(*places) if len(places) > 1 else lambda items: [items[place] for place in places]
