"""Users' own learners and attacks, as plain Python objects that a `make` function returns."""

from .attack import PlainAttack
from .factory import Factory
from .learner import PlainLearner

__all__ = ["Factory", "PlainAttack", "PlainLearner"]
