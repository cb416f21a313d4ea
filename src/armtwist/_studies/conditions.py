"""A scenario's window, lag and moving arms, in words for a report."""

from collections.abc import Callable, Mapping
from typing import Any

from .._base.wording import rounds


def conditions(spec: Mapping[str, Any], in_time: Callable[[int], str] = lambda _: "") -> list[str]:
    """What follows "with", for each of those options that was given. `in_time` says how long some rounds take."""
    words = []
    if window := spec["window"]:
        words.append(f"a window of {rounds(window)} visits{in_time(window)}")
    if late := len(spec["lag"] or [1]) - 1:
        words.append(f"rewards that come up to {late} update{'s' * (late > 1)} late")
    if spec["level"] != 1:
        words.append(f"every rate multiplied by {spec['level']:g}")
    return words + [f"--{name} {each}" for name in ("change", "available") for each in spec[name] or ()]
