"""The `batch` engine, and what it asks of a rule."""

from .engine import Batch

__all__ = ["Batch"]
