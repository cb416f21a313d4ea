"""Skips the rows of a report that are not data: totals, averages, units and repeats of the header.

A label alone does not make a total, since an arm may be called `Total Care` or `Sum`, and neither does a sum
alone. Rows that have the same arm and the same labels form a block, and each block is judged by both.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from .._base.errors import listing
from .cells import placeholder_sql
from .numbers import numbers_sql
from .schema import Schema, fold
from .table import SqlTable, as_text, literal

_TOTAL = (
    "totals?|subtotals?|totale?s|totaux|totale|totali|totaal|totalt|gesamt|insgesamt|gesamtergebnis|gesamtsumme|"
    "zwischensumme|eindtotaal|yhteensä|razem|celkem|toplam|összesen|итого|всего|σύνολο"
)
_TOTAL_UNSPACED = "合計|合计|総計|总计|總計|小計|小计|합계|총계"
_SUMMARY = "sum|summe|summa|suma|soma|somme|overall|all|combined|summary|average|avg|mean|median"

#: Finds either kind of word in a cell. DuckDB reads it too, and has `\b` for ASCII only.
_WORDS = rf"(?i)(^|[\s(*_/-])({_TOTAL}|{_SUMMARY})($|[\s:.()*_/-])|{_TOTAL_UNSPACED}"

_BARE = rf"((grand|sub|overall|report|account|genel|sous)\W?)?({_TOTAL}|{_TOTAL_UNSPACED})( (g[eé]n[eé]ral|geral))?"

_COLUMNS_SEARCHED = 50
_JOINT = "\x1f"

# Reports are short. A longer log is searched only if the name of some arm gives cause.
ALWAYS_SEARCHED = 20_000


class Label(IntEnum):
    """How surely a cell names a row of totals."""

    NONE = 0
    #: Has such a word among others, as `Total Care` and `All variants` do.
    MENTION = 1
    #: Is a word such as `Sum` or `All`, which an arm might be called too.
    SUMMARY = 2
    #: Is `Total`, `Grand total` or `Total: Search`.
    TOTAL = 3


def label_of(cell: str) -> Label:
    if not re.search(_WORDS, cell := cell.strip()):
        return Label.NONE
    if re.fullmatch(rf"(?is)[\W_]*{_BARE}([\W_]*|\s*:.*| \(\d.*)", cell):
        return Label.TOTAL
    return Label.SUMMARY if re.fullmatch(rf"(?i)[\W_]*({_SUMMARY})[\W_]*", cell) else Label.MENTION


def opens_with_total(cell: str) -> bool:
    return bool(re.match(rf"(?i)\W*{_BARE}\b", cell))


def is_dashes(cell: str) -> bool:
    """Whether a cell is empty but for dashes. Unlike `NA`, that is never meant as a name."""
    return not cell.strip().strip("-\N{EN DASH}\N{EM DASH}")


@dataclass(frozen=True, eq=False)
class Block:
    """The rows that have the same arm, the same words of totals, and as many empty cells."""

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


class BlockSum:
    """The sums of some blocks, which a total of them would equal."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = set(blocks)
        self.rows = sum(block.rows for block in blocks)
        self.sums = [math.fsum(block.sums[i] or 0 for block in blocks) for i in range(2)]
        sizes: dict[str, float] = {}
        for block in blocks:
            sizes[block.arm] = sizes.get(block.arm, 0) + block.size
        self.arms, self.largest, self.size = len(sizes), max(sizes.values(), default=0), self.sums[0]


def find_blocks(table: SqlTable, schema: Schema) -> tuple[str, list[Block]]:
    """Group a table's rows into blocks. Also returns SQL for the key of a row's block."""
    columns = schema.columns
    others = [as_text(i) for i in range(len(table.header)) if i not in columns.values()]
    others = others[:_COLUMNS_SEARCHED]
    marks = [f"CASE WHEN regexp_matches({cell}, {literal(_WORDS)}) THEN trim({cell}) END" for cell in others]
    gaps = [f"{placeholder_sql(cell)}::INT" for cell in others]
    parts = [" + ".join(gaps) or "0", f"replace({as_text(columns['arm'])}, {literal(_JOINT)}, ' ')", *marks]
    key = f"concat_ws({literal(_JOINT)}, {', '.join(parts)})"
    read = [column for option, column in columns.items() if option not in ("arm", "sd")]
    figures = [numbers_sql(table, column, lenient=True) for column in read]
    if schema.shape in ("rates", "summaries"):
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


def without_totals(table: SqlTable, schema: Schema, sizes: Counter[str]) -> SqlTable:
    """Leave out the rows that are not data. `sizes` has the number of rows with each text in the arm's column."""
    heading = fold(table.header[schema.columns["arm"]])
    suspect = (
        rows <= ALWAYS_SEARCHED and (is_dashes(arm) or label_of(arm) or fold(arm) == heading)
        for arm, rows in sizes.items()
    )
    if sizes.total() > ALWAYS_SEARCHED and not any(suspect):
        return table
    key, blocks = find_blocks(table, schema)

    def rows_of(found: Iterable[Block]) -> str:
        return f"{key} IN ({', '.join(literal(block.key) for block in found)})"

    def skip(found: Sequence[Block], what: str) -> SqlTable:
        if not found:
            return table
        rows, place = sum(block.rows for block in found), table.locate(rows_of(found))
        where = place if rows == 1 else f"{rows:,} rows, the first in {place}"
        return table.where(f"NOT {rows_of(found)}", f"Skipped {where}, as {what}.")

    words = [block for block in blocks if block.filled and block.sums == (None, None) and block.label != Label.TOTAL]
    unnamed = [block for block in words if block.nameless or block.arm[0] + block.arm[-1] in ("()", "[]")]
    units = [b for b in unnamed if b.rows == 1 and table.locate(rows_of([b])) == table.locate("true")]
    table = skip([block for block in words if fold(block.arm) == heading], "a repeat of the header")
    table = skip(units, "it looks like the units of the columns")
    report = _TotalsSearch([block for block in blocks if block not in words], schema.shape)
    totals = report.totals()
    names = dict.fromkeys(
        repr(min(b.marks) if b.marks and not b.label else b.arm) for b in totals if b.label or b.marks
    )
    table = skip(totals, f"totals of other rows{': ' * bool(names)}{listing(sorted(names))}")
    return table.with_warnings(*report.doubts(totals))


class _TotalsSearch:
    """Decides which blocks are totals of the others."""

    def __init__(self, blocks: list[Block], shape: str) -> None:
        self._blocks = blocks
        self._events = shape == "events"
        # Rates and means are rounded more coarsely than counts and amounts.
        self._tolerances = (1e-4, 1e-4) if self._events else (1e-9, 1e-3 if shape in ("counts", "totals") else 0.02)
        self._by_arm: dict[str, list[Block]] = {}
        for block in blocks:
            self._by_arm.setdefault(block.arm, []).append(block)
        self._subtotals = {block for block in blocks if not block.nameless and self._is_subtotal(block)}
        named = [block for block in blocks if not block.nameless and block not in self._subtotals]
        # What a total would add up: arms with such words in their names may be data, or be totals too.
        self._sums = [
            BlockSum([block for block in named if block.label <= label and block.mark <= mark])
            for label, mark in ((Label.NONE,) * 2, (Label.MENTION,) * 2, (Label.SUMMARY,) * 2)
        ]

    def totals(self) -> list[Block]:
        found = {block for block in self._blocks if block in self._subtotals or self._is_total(block)}
        worded = [b for b in self._blocks if b not in found and Label.MENTION in (b.label, b.nameless and b.mark)]
        # Subtotals such as `Search total` and `Display total` add up only together.
        if len(worded) > 1 and self._match(BlockSum(worded).sums, self._sums[0].sums):
            found.update(worded)
        elif found:
            found.update(b for b in worded if b.nameless and any(map(opens_with_total, b.marks)))
            found.update(b for b in worded if opens_with_total(b.arm) and " - " in b.arm)
        return [block for block in self._blocks if block in found]

    def doubts(self, totals: list[Block]) -> list[str]:
        """Warnings of the blocks that were kept as arms, but may be totals."""
        doubts = {}
        for block in set(self._blocks) - set(totals):
            if block.arm and block.label != Label.TOTAL and self._is_only_row(block) and self._adds_up(block):
                doubts[block.arm] = f"Arm {block.arm!r} equals the sum of the others."
            elif block.arm and (block.nameless or block.label == Label.TOTAL or self._outweighs_the_rest(block)):
                doubts[block.arm] = f"{block.arm!r} was read as an arm, since it is not the sum of the others."
        return [f"{doubts[arm]} If it is a row of totals, remove it." for arm in sorted(doubts)]

    def _is_total(self, block: Block) -> bool:
        data = self._sums[1]
        if block.nameless:
            labelled = block.mark == Label.TOTAL or (block.mark == Label.SUMMARY and block.rows == 1)
            return labelled or self._adds_up(block, repeats=4)
        if self._adds_up(block, repeats=4 if block.label == Label.TOTAL else 1):
            # A table that was made up by hand, in round numbers, may have C = A + B by chance.
            return bool(block.label or block.mark) or (self._is_only_row(block) and self._is_no_coincidence(block))
        if block.label == Label.TOTAL and block.sums == (None, None):  # Its formulas were never worked out.
            return True
        if block.label == Label.MENTION:
            if " - " in block.arm and self._outweighs_the_rest(block):
                return True
            return any(self._match(block.sums, BlockSum(own).sums) for own in self._named_in(block))
        if block.label == Label.NONE or data.arms < (1 if self._events else 2):
            return False
        if block.label == Label.TOTAL and ":" in block.arm.rstrip(":"):
            return True
        if self._events:
            return block.rows == 1 < data.rows / data.arms and fold(block.arm) != "all"
        if fold(block.arm) in ("average", "avg"):
            return block.rows == 1 and math.isclose(block.size, data.size / data.rows, rel_tol=0.01)
        # Users who saw several arms make a total less than the sum, and arms not listed make it more.
        return block.size >= (data.largest if block.label == Label.TOTAL else max(0.9 * data.size, 1.5 * data.largest))

    def _is_subtotal(self, block: Block) -> bool:
        """Whether it is an arm's own total, as in a row with `Total`, `All` or nothing for its date."""
        blocks = self._by_arm[block.arm]
        if len(blocks) == 1 or len(blocks) > 1000:
            return False
        own = BlockSum([each for each in blocks if each is not block and each.mark < Label.SUMMARY])
        if block.mark == Label.TOTAL and own.rows and not self._events and block.size >= own.largest / own.rows:
            return True
        emptier = not self._events and block.rows == 1 and all(b.gaps < block.gaps for b in blocks if b is not block)
        signed = block.mark >= Label.SUMMARY or emptier
        return signed and own.rows > block.rows and self._match(block.sums, own.sums)

    def _named_in(self, block: Block) -> list[list[Block]]:
        """The rows of the arm that a name such as `A total` or `Total for A` speaks of."""
        words = block.arm.split()
        names = {" ".join(each) for each in (words[1:], words[2:], words[:-1])}
        return [self._by_arm[name] for name in names if name and name in self._by_arm]

    def _adds_up(self, block: Block, repeats: int = 1) -> bool:
        """Whether a block equals the sum of the other arms, or up to `repeats` times that sum.

        Subtotals and a grand total that look alike make one block, which holds the whole several times.
        """
        for whole in self._sums:
            inside = block in whole.blocks
            sums = [each - (own or 0) * inside for each, own in zip(whole.sums, block.sums, strict=True)]
            if whole.arms - (inside and len(self._by_arm[block.arm]) == 1) < 2:
                continue
            if self._events and 2 * block.rows > whole.rows - inside * block.rows:
                continue
            times = range(1, min(repeats, block.rows) + 1)
            if any(self._match(block.sums, [each * time for each in sums]) for time in times):
                return True
        return False

    def _match(self, sums: Sequence[float | None], others: Sequence[float]) -> bool:
        # One click is the sum of another too easily.
        return abs(sums[0] or 0) not in (0, 1) and all(
            math.isclose(own or 0, other, rel_tol=tolerance)
            for own, other, tolerance in zip(sums, others, self._tolerances, strict=True)
        )

    def _outweighs_the_rest(self, block: Block) -> bool:
        """Whether it is named like a total, and is larger than the other arms together."""
        others = self._sums[0]
        return not self._events and opens_with_total(block.arm) and others.arms > 1 and block.size > others.size

    def _is_only_row(self, block: Block) -> bool:
        return block.rows == len(self._by_arm[block.arm]) == 1

    def _is_no_coincidence(self, block: Block) -> bool:
        """Whether the figures are too large and too uneven to add up by accident."""
        if self._events:
            return self._sums[0].rows >= 5 * self._sums[0].arms
        is_round = block.size % 50 == 0 and (block.sums[1] or 0) % 5 == 0
        return block.size >= 100 and not is_round and len(block.arm.encode()) > 1
