"""Runs plain Python classes as machine code, so that every rule is written once.

A `Struct` is an ordinary object. Its `Twin` is the same attributes laid out in memory, with the
same methods compiled by Numba. Nothing here knows of bandits.
"""

from typing import TYPE_CHECKING

from numba import config
from numba.core.errors import NumbaError as CompilerError

from .functions import formula, is_compiling, kernel, kernels_uncompiled
from .struct import Struct
from .versions import is_as_shipped, is_ours, names_in, refresh
from .words import trailing_zeros

if TYPE_CHECKING or not config.DISABLE_JIT:
    from .twin import Twin, is_compiled, restore
else:
    from .uncompiled import Twin, is_compiled, restore

__all__ = [
    "CompilerError",
    "Struct",
    "Twin",
    "formula",
    "is_as_shipped",
    "is_compiled",
    "is_compiling",
    "is_ours",
    "kernel",
    "kernels_uncompiled",
    "names_in",
    "refresh",
    "restore",
    "trailing_zeros",
]
