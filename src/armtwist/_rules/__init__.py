"""The pieces that learners, attacks and guards are built from."""

from .component import Component, Setting
from .concentration import beta
from .opening import Opening
from .ring import next_slot
from .tally import Tally, two_sum

__all__ = ["Component", "Opening", "Setting", "Tally", "beta", "next_slot", "two_sum"]
