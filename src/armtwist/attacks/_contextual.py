"""Attacks that read a round's features."""

from .._rules import Contextual
from ._attack import Attack


class ContextualAttack(Contextual, Attack):
    """Define `corrupt`, and read `self.features(t, arm)`."""
