"""The `step` engine, and what it asks of a rule."""

from .engine import Step

__all__ = ["Step"]
