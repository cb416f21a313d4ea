"""The least budget, reach or number of fakes at which half of the trials are broken.

The attack is found on some trials and measured on others, so the figure carries no winner's luck.
"""

from .axes import LIMITS, Axis, axes
from .curve import Curve
from .descent import FIRST_CHOOSING_TRIAL, SUITE_VERSION, Finder, Lead, for_choosing
from .figure import Breaking, broken_when_clean, is_clearly_above, missing, span
from .measure import measure

__all__ = [
    "FIRST_CHOOSING_TRIAL",
    "LIMITS",
    "SUITE_VERSION",
    "Axis",
    "Breaking",
    "Curve",
    "Finder",
    "Lead",
    "axes",
    "broken_when_clean",
    "for_choosing",
    "is_clearly_above",
    "measure",
    "missing",
    "span",
]
