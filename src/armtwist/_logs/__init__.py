"""Reads a log of rewards into arms, and tests which arms it can tell apart.

`read.py` has the steps. `files/` opens any source as one `SqlTable` in DuckDB, and `schema.py` finds its shape.
`events.py`, `aggregates.py` or `wide.py` then reads it into a `Log`. `doubts.py` adds warnings, as `screening.py` does
for what `incidents/` finds. `contexts/` reads a log row by row with its features. A dated log has a `Timeline`, from
which `today.py` fits what its arms pay now.
"""

from .evidence import Evidence, clearly_worse, compare_arms, describe, lowest_arm
from .files import files_in, paths_in
from .log import Log, with_new_arms
from .read import read_log
from .reweighting import with_means
from .timeline import Timeline
from .today import Today

__all__ = [
    "Evidence",
    "Log",
    "Timeline",
    "Today",
    "clearly_worse",
    "compare_arms",
    "describe",
    "files_in",
    "lowest_arm",
    "paths_in",
    "read_log",
    "with_means",
    "with_new_arms",
]
