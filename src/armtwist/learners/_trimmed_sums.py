"""Running sums that leave out each arm's smallest and largest values, in O(log n) a value."""

import numpy as np

from .._machine.compiled import Struct
from .._rules import two_sum

MAX_VALUES = 10**8
_NONE = -1


class PairingHeaps(Struct):
    """Min-heaps, each named by its root node. They share one pool, so none needs room of its own."""

    _kept = ("key", "links")

    def __init__(self, capacity: int) -> None:
        self.key = np.empty(capacity)
        self.links = np.empty((capacity, 2), np.int32)  # First child, next sibling.
        self.used = 0

    def allocate(self) -> int:
        self.used += 1
        return self.used - 1

    def push(self, heap: int, node: int, key: float) -> int:
        self.key[node] = key
        self.links[node, 0] = _NONE
        return self.merge(heap, node)

    def merge(self, a: int, b: int) -> int:
        if a == _NONE or b == _NONE:
            return max(a, b)
        if self.key[b] <= self.key[a]:
            a, b = b, a
        self.links[b, 1] = self.links[a, 0]
        self.links[a, 0] = b
        return a

    def without_root(self, heap: int) -> int:
        """Merge the root's children in pairs, then the pairs from last to first."""
        pairs, child = _NONE, int(self.links[heap, 0])
        while child != _NONE:
            partner = int(self.links[child, 1])
            following = _NONE if partner == _NONE else int(self.links[partner, 1])
            pair = self.merge(child, partner)
            self.links[pair, 1] = pairs
            pairs, child = pair, following
        heap = _NONE
        while pairs != _NONE:
            pair, pairs = pairs, int(self.links[pairs, 1])
            heap = self.merge(heap, pair)
        return heap


class ExactSums(Struct):
    """Sums kept as parts that do not overlap, so that 1e300 can come and go and leave no trace."""

    def __init__(self, n_sums: int) -> None:
        self.parts = np.zeros((n_sums, 48))
        self.used = np.zeros(n_sums, np.int64)

    def add(self, index: int, value: float) -> None:
        kept = 0
        for i in range(self.used[index]):
            value, lost = two_sum(value, self.parts[index, i])
            if lost != 0 and kept < self.parts.shape[1] - 1:
                self.parts[index, kept] = lost
                kept += 1
        self.parts[index, kept] = value
        self.used[index] = kept + 1

    def total(self, index: int) -> float:
        total = 0.0
        for i in range(self.used[index]):
            total += self.parts[index, i]
        return total


class TrimmedSums(Struct):
    """Each end of an arm has two heaps: the values cut from that end, and all the others."""

    def __init__(self, n_arms: int, capacity: int) -> None:
        self.heaps = PairingHeaps(2 * capacity)
        self.middle = ExactSums(n_arms)
        self.tail = np.full((n_arms, 2), _NONE)
        self.rest = np.full((n_arms, 2), _NONE)
        self.cut = np.zeros(n_arms, np.int64)

    def add(self, arm: int, value: float, cut: int) -> float:
        """Take a value. Return the sum without `cut` values at each end, as many as before or one more."""
        self.middle.add(arm, value)
        for end in range(2):
            self.file(arm, end, value, cut > self.cut[arm])
        self.cut[arm] = cut
        return self.middle.total(arm)

    def file(self, arm: int, end: int, value: float, widen: bool) -> None:
        heaps, tail, rest = self.heaps, self.tail[arm, end], self.rest[arm, end]
        outward = 2.0 * end - 1  # The tail's heap has its innermost value on top, the other its outermost.
        node, key = heaps.allocate(), outward * value
        if tail != _NONE and key > heaps.key[tail]:
            displaced, displaced_key = tail, heaps.key[tail]
            tail = heaps.push(heaps.without_root(tail), node, key)
            node, key = displaced, displaced_key
            self.middle.add(arm, -value)
            self.middle.add(arm, outward * key)
        rest = heaps.push(rest, node, -key)
        if widen:
            node, key = rest, -heaps.key[rest]
            rest = heaps.without_root(rest)
            tail = heaps.push(tail, node, key)
            self.middle.add(arm, -outward * key)
        self.tail[arm, end], self.rest[arm, end] = tail, rest
