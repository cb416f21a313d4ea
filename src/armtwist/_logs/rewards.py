"""The shapes that list single rewards: a row per event, and a column per arm."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from .._base.errors import BadInput, listing
from .cells import Gaps, bad_cell
from .layout import fold
from .log import Arm, Log, assemble, clean_name
from .numbers import BadCell, is_number, read_numbers
from .table import Table, as_text
from .tally import Group, tally
from .totals import check_no_totals_column_wise, check_no_totals_event

# No name at all, or one under which pandas saves its index.
_INDEX_NAME = re.compile(r"|Unnamed: \d+|__index_level_\d+__")


def read_events(table: Table, columns: Mapping[str, int], missing: str | None) -> Log:
    arm, reward = columns["arm"], columns["reward"]
    groups = tally(table, f"(SELECT c{arm} AS arm, c{reward} AS cell FROM {table.rows})")
    gaps = Gaps(table, missing)
    by_name: dict[str, list[Group]] = defaultdict(list)
    for group in groups:
        cells = [(arm, group.arm), (reward, group.cell)]
        name = clean_name(group.arm)
        if not name and group.empty:
            gaps.skip_blank(cells)
        elif not name:
            gaps.fill("arm", arm, cells if group.numbers is None else cells[:1], group.rows)
        else:
            keep = not group.empty or gaps.fill("reward", reward, cells, group.rows)
            by_name[name] += [group] if keep else []
    values = _values(table, reward, [group for kept in by_name.values() for group in kept])
    arms = {name: _arm(kept, values) for name, kept in by_name.items()}
    check_no_totals_event(arms)
    warnings = [*table.warnings, *gaps.warnings]
    if any(fold(name) == "count" for i, name in enumerate(table.header) if i not in (arm, reward)):
        warnings.append("Each row was read as one event: the column 'count' was not used.")
    return assemble(arms, "events", warnings)


def read_wide(table: Table, missing: str | None) -> Log:
    columns = [i for i in range(len(table.header)) if i not in table.filtered]
    texts = ", ".join(map(as_text, columns))
    cells = f"unnest({columns}::INT[]) AS arm, unnest([{texts}]::VARCHAR[]) AS cell"
    by_column = defaultdict(list)
    for group in tally(table, f"(SELECT {cells} FROM {table.rows} WHERE {table.not_blank})"):
        by_column[int(group.arm)].append(group)
    gaps = Gaps(table, missing)
    arms, warnings = {}, list(table.warnings)
    for column in columns:
        name, groups = table.header[column], by_column[column]
        filled = [group for group in groups if not group.empty]
        if _INDEX_NAME.fullmatch(name):
            warnings += [f"Column {column + 1} has no name, so it was not read as an arm."] if filled else []
        elif name in arms:
            raise BadInput(
                f"More than one column is named {name!r}. With --wide the first row names the arms: "
                "give each a name of its own."
            )
        elif filled and not any(group.numbers is not None or is_number(group.cell) for group in filled):
            warnings.append(f"Column {name!r} holds no numbers, so it was not read as an arm.")
        elif not filled and missing != "zero":
            arms[name] = Arm(0)
        else:
            kept = [g for g in groups if not g.empty or gaps.fill("reward", column, [(column, g.cell)], g.rows)]
            arms[name] = _arm(kept, _values(table, column, kept))
    check_no_totals_column_wise(arms)
    return assemble(arms, "wide", [*warnings, *gaps.warnings, *_wide_doubts(arms)])


def _wide_doubts(arms: Mapping[str, Arm]) -> list[str]:
    doubts = []
    if all(map(is_number, arms)):
        doubts.append(f"The first row was read as the names of the arms: {listing(arms)}.")
    for name, arm in arms.items():
        if arm.histogram and len(arm.histogram[0]) == arm.count > 3 and all(np.diff(arm.histogram[0]) == 1):
            doubts.append(f"Column {name!r} was read as an arm, but looks like row numbers. If so, remove it.")
    return doubts


def _values(table: Table, column: int, groups: list[Group]) -> dict[str, float]:
    cells = {group.cell for group in groups if group.numbers is None and not group.empty}
    with_point = next((group.cell for group in groups if group.numbers is not None and group.cell), None)
    try:
        return read_numbers(cells, semicolons=table.semicolons, with_point=with_point)
    except BadCell as error:
        raise bad_cell(table, column, error) from None


def _arm(groups: list[Group], values: Mapping[str, float]) -> Arm:
    counted: Counter[float] = Counter()
    for group in groups:
        if group.numbers is None:
            counted[0.0 if group.empty else values[group.cell]] += group.rows
    listed = [group.numbers for group in groups if group.numbers is not None]
    if not listed:
        rewards = sorted(counted)
        return Arm.of(np.array(rewards), np.array([counted[each] for each in rewards], dtype=np.int64))
    distinct, counts = np.unique(np.concatenate([*listed, list(counted)]), return_counts=True)
    counts[np.searchsorted(distinct, list(counted))] += np.array(list(counted.values()), dtype=np.int64) - 1
    return Arm.of(distinct + 0.0, counts)  # Adding 0 turns -0 into 0.
