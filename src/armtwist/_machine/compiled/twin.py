"""Lays a struct out in memory, beside its compiled methods."""

from collections.abc import Callable, Sequence
from ctypes import POINTER, c_size_t, cast
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .functions import kernel
from .layout import Layout, Tree, form_of, layout_of, tree_of
from .lowering import copy_bytes
from .struct import Struct
from .types import entry_point, is_kept
from .versions import refresh

_KIND = attrgetter("dtype", "ndim", "flags.num")
_SHAPE, _BYTES = attrgetter("shape"), attrgetter("nbytes")
#: The first field of the object at address 8 i is entry i.
_FIRST_FIELDS = cast(object.__basicsize__, POINTER(c_size_t))


class Twin:
    """The compiled counterpart of a struct, whose methods Python can call.

    It shares the struct's arrays and copies its numbers. Of the interfaces of the structs that it
    holds, only the methods in `calls` are compiled.
    """

    def __init__(self, struct: Struct, calls: tuple[str, ...] = ()) -> None:
        layout, values, arrays = _laid_out(struct, calls)
        self._layout = layout
        block = np.empty(layout.packing.size, np.uint8)
        self._address, *addresses = _addresses([block, *arrays])
        values += addresses
        values += chain.from_iterable(map(_SHAPE, arrays))
        values += [self._address + offset for offset in layout.offsets]
        layout.packing.pack_into(block.data, 0, *layout.slots(values + layout.methods))
        self._memory = block, arrays
        self._state: list[Any] = [block, *layout.state(arrays)]
        self._state_addresses = [self._address, *layout.state(addresses)]
        #: The memory that it needs, with a snapshot.
        self.nbytes: int = sum(map(_BYTES, arrays)) + sum(map(_BYTES, self._state))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        method = vars(self)[name] = partial(entry_point(self._layout.type, name, True).call, self._address)
        vars(method)["memory"] = self._memory  # The method may outlive the twin.
        return method

    def snapshot(self) -> NDArray[np.int64]:
        """Save the present state, for `restore` to bring back."""
        self._saved = np.frombuffer(b"".join(self._state), np.uint8)
        copies: list[int] = []
        (source,) = _addresses([self._saved])
        for address, size in zip(self._state_addresses, map(_BYTES, self._state), strict=True):
            if size:
                copies += (address, source, size)
                source += size
        return np.array(copies, np.int64)


@kernel
def restore(snapshot: NDArray[np.int64]) -> None:
    """Put a twin back in the state that it had at `Twin.snapshot`."""
    for i in range(0, len(snapshot), 3):
        copy_bytes(snapshot[i], snapshot[i + 1], snapshot[i + 2])


def is_compiled(struct: Struct, method: str, calls: tuple[str, ...]) -> bool:
    """Whether a twin could call this method with nothing left to compile."""
    layout = _laid_out(struct, calls)[0]
    return is_kept(layout.type, method, True) and all(is_kept(*each, False) for each in layout.called if each)


def _laid_out(struct: Struct, calls: tuple[str, ...]) -> tuple[Layout, list[Any], Sequence[Any]]:
    """Its layout, its attributes with those of all that it holds, and the arrays among them."""
    tree, values = _gathered(struct)
    arrays = tree.arrays(values)
    return layout_of(tree, tuple(map(_KIND, arrays)), calls, *map(refresh, tree.changeable)), values, arrays


def _gathered(root: Struct) -> tuple[Tree, list[Any]]:
    """A struct that several hold is gathered once."""
    structs, numbers = [root], {id(root): 0}
    forms, links, values = [], [], []
    for struct in structs:
        attributes = vars(struct)
        own = [*attributes.values()]
        forms.append(form := form_of(type(struct), *attributes, *map(type, own)))
        values += own
        for place in form.held:
            links.append(number := numbers.setdefault(id(own[place]), len(structs)))
            if number == len(structs):
                structs.append(own[place])
    return tree_of(tuple(forms), tuple(links)), values


def _addresses(arrays: Sequence[Any]) -> list[int]:
    """Read each `array.ctypes.data`, which is far slower. In NumPy's C interface it is an array's first field."""
    return [_FIRST_FIELDS[id(array) >> 3] for array in arrays]
