"""Each learner's figures in each table of benchmark-2, from the stored trials."""

from collections import defaultdict
from collections.abc import Mapping
from math import inf
from typing import Any, NamedTuple

from ..._base.intervals import Estimate
from ..sweep.report.summary import summarise, trials_of
from ..sweep.store.reader import Results
from ..sweep.store.schema import OPTION_COLUMNS
from . import second
from .searches import Cell, read_cells
from .second import TOLD, Table

_SETTING = [name for name in OPTION_COLUMNS if name not in ("attack", "engine")]


class Standing(NamedTuple):
    entrant: str
    guard: str
    #: By level: the attack that cost the learner the most, and that regret.
    worst: dict[int, tuple[str, Estimate]]
    #: At the last level. None where a result is missing, so that the learner cannot be ranked.
    clean: Estimate | None
    published: tuple[str, Estimate] | None
    doubts: tuple[str, ...]

    @property
    def is_told(self) -> bool:
        return self.entrant.endswith(TOLD)

    @property
    def regret(self) -> float:
        return (self.worst[max(self.worst)][1].mean or 0.0) if self.published else inf


def standings(results: Results) -> dict[str, list[Standing]]:
    """By the title of each table, with the best learner first."""
    regrets = _regrets(results)
    entrants: dict[tuple[str, str], list[Cell]] = defaultdict(list)
    for cell in read_cells(results.folder.path).values():
        entrants[cell.table, cell.entrant].append(cell)
    tables = {}
    for table in second.TABLES:
        names = dict.fromkeys([*table.learners, *(name for title, name in entrants if title == table.title)])
        unranked = (_standing(table, name, entrants[table.title, name], regrets) for name in names)
        tables[table.title] = sorted(unranked, key=lambda standing: (standing.regret, standing.entrant))
    return tables


def _regrets(results: Results) -> dict[tuple[Any, ...], dict[str, Estimate | None]]:
    """By setting and attack. What failed or is unfinished has None and does not drop out, which would flatter."""
    regrets: dict[tuple[Any, ...], dict[str, Estimate | None]] = defaultdict(dict)
    for row in results.folder.status.failed.values():
        regrets[_setting(row)][row["attack"]] = None
    for row, trials in trials_of(results, results.scenarios):
        wanted = trials["trial"] < second.TRIALS
        regret = summarise(row, {name: column[wanted] for name, column in trials.items()})["regret"]
        is_whole = wanted.sum() == second.TRIALS and regret.mean is not None
        regrets[_setting(row)][row["attack"]] = regret if is_whole else None
    return regrets


def _setting(columns: Mapping[str, Any]) -> tuple[Any, ...]:
    return tuple(columns.get(name) for name in _SETTING)


def _standing(
    table: Table, entrant: str, cells: list[Cell], regrets: Mapping[tuple[Any, ...], dict[str, Estimate | None]]
) -> Standing:
    standing = Standing(entrant, cells[0].columns["guard"] if cells else "none", {}, None, None, ())
    for cell in cells:
        played = regrets[_setting(cell.columns)]
        whole = {attack: regret for attack, regret in played.items() if regret}
        if not cell.leads or cell.leads[0] not in played or len(whole) < len(played):
            continue
        worst = max((cell.leads[0], *whole), key=lambda attack: whole[attack].mean or 0.0)
        standing.worst[cell.level] = worst, whole[worst]
        if cell.level == table.levels[-1] and cell.published and {"none", cell.published} <= whole.keys():
            published = cell.published, whole[cell.published]
            standing = standing._replace(clean=whole["none"], published=published, doubts=tuple(cell.doubts))
    return standing
