"""A report's rows, gathered by their arm and by any words in them that may mark a total."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from .columns import numbers
from .labels import PLACEHOLDERS, WORDS, Label, is_dashes, label_of
from .layout import Layout
from .table import Table, as_text, literal

_COLUMNS_SEARCHED = 50
_JOINT = "\x1f"


@dataclass(frozen=True, eq=False)
class Block:
    key: str
    arm: str
    #: The other cells that have a word such as `total` in them.
    marks: frozenset[str]
    #: How many of the other cells are empty.
    gaps: int
    rows: int
    #: The sums of the count and of the reward. For events both are of the reward. None where no cell is a number.
    sums: tuple[float | None, ...]
    filled: bool

    @cached_property
    def label(self) -> Label:
        return label_of(self.arm)

    @cached_property
    def mark(self) -> Label:
        return max(map(label_of, self.marks), default=Label.NONE)

    @property
    def nameless(self) -> bool:
        return is_dashes(self.arm)

    @property
    def size(self) -> float:
        return self.sums[0] or 0.0


class Whole:
    """Some blocks together."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = set(blocks)
        self.rows = sum(block.rows for block in blocks)
        self.sums = [math.fsum(block.sums[i] or 0 for block in blocks) for i in range(2)]
        sizes: dict[str, float] = {}
        for block in blocks:
            sizes[block.arm] = sizes.get(block.arm, 0) + block.size
        self.arms, self.largest, self.size = len(sizes), max(sizes.values(), default=0), self.sums[0]


def find_blocks(table: Table, layout: Layout) -> tuple[str, list[Block]]:
    """SQL for the key of a row's block, and the blocks."""
    columns = layout.columns
    others = [as_text(i) for i in range(len(table.header)) if i not in columns.values()]
    others = others[:_COLUMNS_SEARCHED]
    marks = [f"CASE WHEN regexp_matches({cell}, {literal(WORDS)}) THEN trim({cell}) END" for cell in others]
    gaps = [f"(lower(trim({cell})) IN ({', '.join(map(literal, PLACEHOLDERS))}))::INT" for cell in others]
    parts = [" + ".join(gaps) or "0", f"replace({as_text(columns['arm'])}, {literal(_JOINT)}, ' ')", *marks]
    key = f"concat_ws({literal(_JOINT)}, {', '.join(parts)})"
    read = [column for option, column in columns.items() if option not in ("arm", "sd")]
    figures = [numbers(table, column, lenient=True) for column in read]
    if layout.shape in ("rates", "summaries"):
        figures[1] = f"{figures[0]} * {figures[1]}"
    found = table.query(
        f"SELECT {key} AS key, count(*), [sum({figures[0]}), sum({figures[-1]})], "
        f"bool_or(trim(concat({', '.join(map(as_text, read))})) <> '') FROM {table.rows} GROUP BY key ORDER BY key"
    )
    cells = {key: key.split(_JOINT) for key, *_ in found}
    # A word that every arm's rows have, such as the audience `All`, marks none of them.
    plain = [set(marks) for _, arm, *marks in cells.values() if not is_dashes(arm) and not label_of(arm)]
    common = set.intersection(*plain) if plain else set()
    return key, [
        Block(
            key, cells[key][1].strip(), frozenset(cells[key][2:]) - common, int(cells[key][0]), rows, (*sums,), filled
        )
        for key, rows, sums, filled in found
        if filled or not is_dashes(cells[key][1]) or cells[key][2:]
    ]
