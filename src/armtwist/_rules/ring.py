"""Walking round a ring buffer."""

from .._machine.compiled import formula


@formula(forceinline=True)
def next_slot(slot: int, size: int) -> int:
    """Without the division that `%` would cost in every round."""
    return slot + 1 if slot + 1 < size else 0
