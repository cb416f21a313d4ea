"""What breaks a policy on given rewards, and what to do about it."""

from .entry import audit
from .report import Audit

__all__ = ["Audit", "audit"]
