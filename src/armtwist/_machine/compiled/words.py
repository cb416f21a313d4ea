"""Whole numbers as the machine holds them. In plain Python, its own are cut to size."""

from numba.core import cgutils, types

from .lean import built_in, converting


def uint32(number: int) -> int:
    return int(number) % 2**32


def uint64(number: int) -> int:
    return int(number) % 2**64


def int64(number: int) -> int:
    return (int(number) + 2**63) % 2**64 - 2**63


def trailing_zeros(number: int) -> int:
    return int(number & -number).bit_length() - 1


converting(uint32, types.uint32)
converting(uint64, types.uint64)
converting(int64, types.int64)
built_in(trailing_zeros, lambda kind: kind, lambda _, builder, sig, args: builder.cttz(*args, cgutils.false_bit))
