"""The pieces that learners, attacks and guards are built from."""

from .component import Component, Setting
from .concentration import beta
from .feedback import Feedback
from .history import History
from .opening import Opening
from .ring import next_slot
from .tally import Tally, two_sum
from .threat import Threat

__all__ = ["Component", "Feedback", "History", "Opening", "Setting", "Tally", "Threat", "beta", "next_slot", "two_sum"]
