"""What went wrong in a log, what it cost, and what to do."""

from .procedure import diagnose
from .result import Diagnosis

__all__ = ["Diagnosis", "diagnose"]
