"""The `batch` engine, and what it asks of a rule."""

from .approximations import BATCH_ENGINES, approximations
from .engine import Batch

__all__ = ["BATCH_ENGINES", "Batch", "approximations"]
