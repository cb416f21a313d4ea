"""Finds accidents in a log: a rate that drops or surges, a heavy user, a split of traffic that is off."""

from ..timeline import HOUR
from .activity import Incident, ScanTimeline
from .scan import Scan, find_incidents
from .screening import check_for_incidents
from .split import Split, SplitTest

__all__ = ["HOUR", "Incident", "Scan", "ScanTimeline", "Split", "SplitTest", "check_for_incidents", "find_incidents"]
