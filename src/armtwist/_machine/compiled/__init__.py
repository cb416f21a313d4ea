"""Runs plain Python classes as machine code, so that every rule is written once.

A `Struct` is an ordinary object. Its `Twin` is the same attributes laid out in memory, with the
same methods compiled by Numba. Nothing here knows of bandits.
"""

from numba.extending import register_jitable as formula

from .cache import kernel
from .struct import Struct
from .twin import Twin, restore
from .types import is_compiling, is_ours

__all__ = ["Struct", "Twin", "formula", "is_compiling", "is_ours", "kernel", "restore"]
