"""The `stride` engine, and what it asks of a rule."""

from .engine import Stride

__all__ = ["Stride"]
