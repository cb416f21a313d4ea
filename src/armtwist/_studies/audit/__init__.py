"""What flips a policy on given rewards, and what to do about it."""

from .api import audit
from .findings import Audit

__all__ = ["Audit", "audit"]
