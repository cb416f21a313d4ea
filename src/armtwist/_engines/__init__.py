"""The ways to play a scenario, what each asks of a rule, and the choice among them."""

from .choice import ENGINES, choose_engine
from .records import Records

__all__ = ["ENGINES", "Records", "choose_engine"]
