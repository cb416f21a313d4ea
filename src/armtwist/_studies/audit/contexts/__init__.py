"""The questions that only contexts raise."""

from .section import context_section, has_no_target

__all__ = ["context_section", "has_no_target"]
