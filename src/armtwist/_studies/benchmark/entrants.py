"""Who plays in each table of benchmark-2, and in which scenario."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..._base.errors import BadInput
from ..._scenario.scenario import Scenario
from ..sweep.grid.file import grids_of
from ..sweep.grid.study import Study
from ..sweep.store.schema import OPTION_COLUMNS
from . import second
from .searches import Cell
from .second import TOLD, Table

_IDENTITY = (*(name for name in OPTION_COLUMNS if name not in ("attack", "engine")), "digests")


class Entry(NamedTuple):
    """A cell before its search."""

    table: Table
    cell: Cell
    scenario: Scenario
    #: As a block of a sweep file, without the attacks.
    options: dict[str, Any]

    @property
    def is_ranked(self) -> bool:
        return self.cell.level == self.table.levels[-1]


def entries(own_learners: Sequence[Any]) -> list[Entry]:
    """Table by table and learner by learner, from the lowest level up. Users' learners come last in each table."""
    for learner in own_learners:
        if not any(_entry(table, learner, table.levels[-1]) for table in second.TABLES):
            raise BadInput(f"{learner} can play in none of the tables of {second.NAME}. `armtwist run` says why.")
    found = [each for table in second.TABLES for each in _of_table(table, own_learners)]
    return list({entry.cell.key: entry for entry in reversed(found)}.values())[::-1]


def _of_table(table: Table, own_learners: Sequence[Any]) -> Iterator[Entry]:
    for learner in (*table.learners, *own_learners):
        for level in table.levels:
            entry = _entry(table, learner, level)
            # A plain Python policy is a hundred times slower, so it gets no curve.
            if entry and (entry.is_ranked or not entry.scenario.is_plain_python):
                yield entry


def _entry(table: Table, learner: Any, level: int) -> Entry | None:
    """Behind `clip` if it needs a range. None if it cannot play here, as a contextual learner without contexts."""
    is_told = isinstance(learner, str) and learner.endswith(TOLD)
    spec = f"{learner.removesuffix(TOLD)}={level}" if is_told else learner
    for guard in ("none", "clip"):
        options = {**table.options, "trials": second.TRIALS, "learner": spec, "guard": guard, table.limit: level}
        study = Study(grids_of(options), Path())
        with suppress(BadInput):
            point = study.point(next(study.combinations()))
            name = learner if is_told or learner in table.learners else point.columns["learner"]
            cell = Cell(table.title, name, level, {column: point.columns[column] for column in _IDENTITY})
            return Entry(table, cell, point.scenario, options)
    return None
