"""Philox4x32-10, the counter-based generator of Random123, whose test vectors it passes."""

from ..compiled import formula, kernel
from ..compiled.words import int64, uint32, uint64


@formula(inline=True)
def philox(key: int, low: int, high: int) -> tuple[int, int]:
    """Encrypt a 128-bit counter. Each 64-bit argument and result holds two words, low word first."""
    k0, k1 = uint32(key), uint32(key >> 32)
    c0, c1, c2, c3 = uint32(low), uint32(low >> 32), uint32(high), uint32(high >> 32)
    for _ in range(10):
        p0, p1 = uint64(c0) * uint64(0xD2511F53), uint64(c2) * uint64(0xCD9E8D57)
        c0, c1 = uint32(uint32(p1 >> uint64(32)) ^ c1 ^ k0), uint32(p1)
        c2, c3 = uint32(uint32(p0 >> uint64(32)) ^ c3 ^ k1), uint32(p0)
        k0, k1 = uint32(k0 + uint32(0x9E3779B9)), uint32(k1 + uint32(0xBB67AE85))
    return int64(int64(c1) << 32 | int64(c0)), int64(int64(c3) << 32 | int64(c2))


@kernel
def bits(key: int, stream: int, position: int, draw: int) -> int:
    """64 random bits. `draw` tells apart the numbers that one position needs."""
    return philox(key, position + (draw >> 32), stream << 32 | draw & 0xFFFFFFFF)[0]


@kernel
def trial_key(seed: int, trial: int) -> int:
    """The key of all the streams of one trial."""
    return philox(seed, trial, -1)[0]
