"""What the adapters have in common."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from numpy.typing import NDArray

from .._base.errors import BadInput


class Learner(Protocol):
    def select(self, t: int) -> int: ...

    def update(self, arm: int, reward: float) -> None: ...


Make = Callable[..., Learner]


class Picks:
    """The probability of each pick whose reward is still to come. Rewards arrive in the picks' order."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[int, float]] = deque()

    def add(self, arm: int, probability: float) -> None:
        self._waiting.append((arm, probability))

    def settle(self, arm: int) -> float:
        """The probability with which the oldest pick, which must be of this arm, was made."""
        if not self._waiting or self._waiting[0][0] != arm:
            raise BadInput(
                f"This policy weighs each reward by the probability of its pick, but got one for arm {arm}, "
                "which it did not pick. Leave out guards that pick for it, such as warmup and explore."
            )
        return self._waiting.popleft()[1]


def check_click(reward: float, policy: str, fix: str) -> None:
    if reward not in (0, 1):
        raise BadInput(f"{policy} needs rewards of 0 or 1, but got {reward:g}. Use 0/1 rewards, or {fix}.")


def rows(*columns: NDArray[Any]) -> Iterator[tuple[Any, ...]]:
    """Arrays side by side, as Python's own numbers, which the libraries expect and add faster."""
    return zip(*(column.tolist() for column in columns), strict=True)


def check_one_context(context: NDArray[Any], library: str) -> None:
    if context.ndim > 1:
        raise BadInput(
            f"{library}'s policies keep a model for each arm and take one context for all of them, but here each "
            "arm has features of its own. Use a log with --features, or a built-in learner such as linucb."
        )
