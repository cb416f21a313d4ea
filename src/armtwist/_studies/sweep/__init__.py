"""Grids of scenarios that are stored as they run, and the tables and figures made from them.

A sweep goes from `grid` through `scheduler` into `store`. Then `report` reads it back.
"""

from .report.figure import plot
from .report.tables import export
from .running import run_sweep, sweep

__all__ = ["export", "plot", "run_sweep", "sweep"]
