"""The `leap` engine, and what it asks of a rule."""

from .engine import Leap

__all__ = ["Leap"]
