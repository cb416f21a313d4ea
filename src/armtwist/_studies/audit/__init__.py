"""What flips a policy on given rewards, and what to do about it."""

from .findings import Audit
from .procedure import audit

__all__ = ["Audit", "audit"]
