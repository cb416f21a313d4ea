"""The pieces that learners, attacks and guards are built from."""

from .component import Component, Setting
from .concentration import beta
from .context import Context, Segment
from .contextual import Contextual, no_features
from .feedback import Feedback
from .history import History
from .opening import Opening
from .ridge import Ridge
from .ring import next_slot
from .tally import Tally, two_sum
from .threat import Threat

__all__ = [
    "Component",
    "Context",
    "Contextual",
    "Feedback",
    "History",
    "Opening",
    "Ridge",
    "Segment",
    "Setting",
    "Tally",
    "Threat",
    "beta",
    "next_slot",
    "no_features",
    "two_sum",
]
