"""Looking in a log for accidents: a rate that drops or surges, a heavy user, a split that is off."""

from .examination import Findings, examine
from .incident import Incident
from .screening import screen
from .timeline import Timeline

__all__ = ["Findings", "Incident", "Timeline", "examine", "screen"]
