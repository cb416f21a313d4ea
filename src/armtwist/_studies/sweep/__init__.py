"""Grids of scenarios that are stored as they run, and the tables and figures made from them.

A sweep goes from `grid` through `scheduler` into `store`. Then `report` reads it back.
"""

from .exporting import export, plot
from .running import run_sweep, sweep
from .stored import Sweep

__all__ = ["Sweep", "export", "plot", "run_sweep", "sweep"]
