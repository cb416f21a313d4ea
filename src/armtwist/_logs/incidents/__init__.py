"""Finds what may mislead in a log: rates that change, users and copies that move an arm, a split that is off."""

from .activity import ScanTimeline
from .incident import KINDS, Incident, outside
from .scan import Scan, find_incidents
from .split import Split, SplitTest

__all__ = ["KINDS", "Incident", "Scan", "ScanTimeline", "Split", "SplitTest", "find_incidents", "outside"]
