"""Defences that wrap any learner, yours included."""

from ._basic import Clip, Explore, Warmup
from ._cap import Cap
from ._guard import Guard
from ._holdout import Holdout
from ._lock import Lock
from ._matched import Matched

__all__ = ["Cap", "Clip", "Explore", "Guard", "Holdout", "Lock", "Matched", "Warmup"]
