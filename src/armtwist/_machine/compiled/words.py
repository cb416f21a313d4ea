"""Whole numbers as the machine holds them. With the compiler switched off, Python's own are cut to size."""

from numba import config

if config.DISABLE_JIT:

    def uint32(number: int) -> int:
        return int(number) % 2**32

    def uint64(number: int) -> int:
        return int(number) % 2**64

    def int64(number: int) -> int:
        return (int(number) + 2**63) % 2**64 - 2**63

    def trailing_zeros(number: int) -> int:
        return int(number & -number).bit_length() - 1

else:
    from numba import int64, uint32, uint64  # type: ignore[no-redef]
    from numba.cpython.unsafe.numbers import trailing_zeros  # type: ignore[no-redef]

__all__ = ["int64", "trailing_zeros", "uint32", "uint64"]
