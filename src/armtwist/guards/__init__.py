"""Defences that wrap any learner, yours included."""

from ._basic import Clip, Explore, Warmup
from ._cap import Cap
from ._guard import Guard
from ._matched import Matched

__all__ = ["Cap", "Clip", "Explore", "Guard", "Matched", "Warmup"]
