"""The pieces that learners, attacks and guards are built from."""

from .allocation import Allocation, Allocator, Opening, draw_arm, is_distribution
from .component import Bypassed, Component, Contextual, Setting, no_features
from .context import Context, Segment
from .delivery import Feedback, Inbox, Schedule, TotalsInbox
from .history import History
from .memory import Memory, MemoryInbox
from .ridge import Ridge
from .tally import Moments, Tally, beta, two_sum
from .threat import Threat

__all__ = [
    "Allocation",
    "Allocator",
    "Bypassed",
    "Component",
    "Context",
    "Contextual",
    "Feedback",
    "History",
    "Inbox",
    "Memory",
    "MemoryInbox",
    "Moments",
    "Opening",
    "Ridge",
    "Schedule",
    "Segment",
    "Setting",
    "Tally",
    "Threat",
    "TotalsInbox",
    "beta",
    "draw_arm",
    "is_distribution",
    "no_features",
    "two_sum",
]
