"""What stands for a twin under NUMBA_DISABLE_JIT=1, so that a debugger and a coverage tool see every engine."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

import numpy as np

from .struct import Struct

_Snapshot = list[tuple[Struct, dict[str, Any], dict[str, Any]]]


class Twin:
    """Calls the struct's own methods."""

    def __init__(self, struct: Struct, calls: tuple[str, ...] = ()) -> None:
        self._structs = list(_within(struct, set()))
        values = {id(value): value for each in self._structs for value in vars(each).values()}
        self.nbytes = sum(value.nbytes for value in values.values() if isinstance(value, np.ndarray))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return np.errstate(all="ignore")(getattr(self._structs[0], name))  # Overflow as compiled code does.

    def snapshot(self) -> _Snapshot:
        return [(struct, dict(vars(struct)), deepcopy(_contents(struct))) for struct in self._structs]


def is_compiled(struct: Struct, method: str, calls: tuple[str, ...]) -> bool:
    return True  # Nothing is left to compile.


def restore(snapshot: _Snapshot) -> None:
    for struct, attributes, contents in snapshot:
        vars(struct).update(attributes)
        for name, saved in contents.items():
            if isinstance(saved, np.ndarray):
                attributes[name][...] = saved
            else:
                vars(struct)[name] = deepcopy(saved)


def _contents(struct: Struct) -> dict[str, Any]:
    """The state that can change in place."""
    state = {name: value for name, value in vars(struct).items() if name not in struct._kept}
    return {name: value for name, value in state.items() if _is_mutable(value)}


def _is_mutable(value: object) -> bool:
    return value.flags.writeable if isinstance(value, np.ndarray) else isinstance(value, list | dict | set)


def _within(struct: Struct, seen: set[int]) -> Iterator[Struct]:
    seen.add(id(struct))
    yield struct
    for value in vars(struct).values():
        if isinstance(value, Struct) and id(value) not in seen:
            yield from _within(value, seen)
