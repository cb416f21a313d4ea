"""A hint to the processor."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from ..._base.arrays import Floats
from .vector import compiled_as

_INT = ir.IntType(32)


def _prefetch(builder: Any, row: Any) -> Any:
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
    function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
    for_reading, into_every_cache, as_data = _INT(0), _INT(3), _INT(1)
    builder.call(function, [builder.bitcast(row, cgutils.voidptr_t), for_reading, into_every_cache, as_data])
    return cgutils.voidptr_t(None)


@compiled_as(_prefetch, types.none)
def prefetch(row: Floats) -> None:
    """Start to fetch the first `LANES` entries from memory, because they will be read soon."""
