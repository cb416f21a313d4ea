"""Skipping the rows of a report that are not data: totals, averages, units and repeats of the header.

A label alone does not make a total, since an arm may be called `Total Care` or `Sum`, and neither does a sum
alone. Rows that are alike in their arm and their labels form a block, and each block is judged by both.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from .._base.errors import listing
from .blocks import Block, Whole, find_blocks
from .labels import Label, is_dashes, label_of, opens_with_total
from .layout import Layout, fold
from .table import Table, literal

# Reports are short. A longer log is searched only if the name of some arm gives cause.
ALWAYS_SEARCHED = 20_000


def without_totals(table: Table, layout: Layout, sizes: Counter[str]) -> Table:
    """`sizes` has the number of rows for each text in the arm's column."""
    heading = fold(table.header[layout.columns["arm"]])
    suspect = (
        rows <= ALWAYS_SEARCHED and (is_dashes(arm) or label_of(arm) or fold(arm) == heading)
        for arm, rows in sizes.items()
    )
    if sizes.total() > ALWAYS_SEARCHED and not any(suspect):
        return table
    key, blocks = find_blocks(table, layout)

    def rows_of(found: Iterable[Block]) -> str:
        return f"{key} IN ({', '.join(literal(block.key) for block in found)})"

    def skip(found: Sequence[Block], what: str) -> Table:
        if not found:
            return table
        rows, place = sum(block.rows for block in found), table.locate(rows_of(found))
        where = place if rows == 1 else f"{rows:,} rows, the first in {place}"
        return table.keeping(f"NOT {rows_of(found)}", f"Skipped {where}, as {what}.")

    words = [block for block in blocks if block.filled and block.sums == (None, None) and block.label != Label.TOTAL]
    unnamed = [block for block in words if block.nameless or block.arm[0] + block.arm[-1] in ("()", "[]")]
    units = [b for b in unnamed if b.rows == 1 and table.locate(rows_of([b])) == table.locate("true")]
    table = skip([block for block in words if fold(block.arm) == heading], "a repeat of the header")
    table = skip(units, "it looks like the units of the columns")
    report = _Report([block for block in blocks if block not in words], layout.shape)
    totals = report.totals()
    names = dict.fromkeys(
        repr(min(b.marks) if b.marks and not b.label else b.arm) for b in totals if b.label or b.marks
    )
    table = skip(totals, f"totals of other rows{': ' * bool(names)}{listing(sorted(names))}")
    return table.noting(*report.doubts(totals))


class _Report:
    def __init__(self, blocks: list[Block], shape: str) -> None:
        self._blocks = blocks
        self._events = shape == "events"
        # Rates and means are rounded more coarsely than counts and amounts.
        self._tolerances = (1e-4, 1e-4) if self._events else (1e-9, 1e-3 if shape == "counts" else 0.02)
        self._by_arm: dict[str, list[Block]] = {}
        for block in blocks:
            self._by_arm.setdefault(block.arm, []).append(block)
        self._subtotals = {block for block in blocks if not block.nameless and self._sums_up_its_arm(block)}
        named = [block for block in blocks if not block.nameless and block not in self._subtotals]
        # What a total would add up: arms with such words in their names may be data, or be totals too.
        self._wholes = [
            Whole([block for block in named if block.label <= label and block.mark <= mark])
            for label, mark in ((Label.NONE,) * 2, (Label.MENTION,) * 2, (Label.SUMMARY,) * 2)
        ]

    def totals(self) -> list[Block]:
        found = {block for block in self._blocks if block in self._subtotals or self._is_total(block)}
        worded = [b for b in self._blocks if b not in found and Label.MENTION in (b.label, b.nameless and b.mark)]
        # Subtotals such as `Search total` and `Display total` add up only together.
        if len(worded) > 1 and self._match(Whole(worded).sums, self._wholes[0].sums):
            found.update(worded)
        elif found:
            found.update(b for b in worded if b.nameless and any(map(opens_with_total, b.marks)))
            found.update(b for b in worded if opens_with_total(b.arm) and " - " in b.arm)
        return [block for block in self._blocks if block in found]

    def doubts(self, totals: list[Block]) -> list[str]:
        doubts = {}
        for block in set(self._blocks) - set(totals):
            if block.arm and block.label != Label.TOTAL and self._stands_alone(block) and self._adds_up(block):
                doubts[block.arm] = f"Arm {block.arm!r} equals the sum of the others."
            elif block.arm and (block.nameless or block.label == Label.TOTAL or self._looms(block)):
                doubts[block.arm] = f"{block.arm!r} was read as an arm, since it is not the sum of the others."
        return [f"{doubts[arm]} If it is a row of totals, remove it." for arm in sorted(doubts)]

    def _is_total(self, block: Block) -> bool:
        data = self._wholes[1]
        if block.nameless:
            labelled = block.mark == Label.TOTAL or (block.mark == Label.SUMMARY and block.rows == 1)
            return labelled or self._adds_up(block, repeats=4)
        if self._adds_up(block, repeats=4 if block.label == Label.TOTAL else 1):
            # A table that was made up by hand, in round numbers, may have C = A + B by chance.
            return bool(block.label or block.mark) or (self._stands_alone(block) and self._is_no_chance(block))
        if block.label == Label.TOTAL and block.sums == (None, None):  # Its formulas were never worked out.
            return True
        if block.label == Label.MENTION:
            if " - " in block.arm and self._looms(block):
                return True
            return any(self._match(block.sums, Whole(own).sums) for own in self._named_in(block))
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

    def _sums_up_its_arm(self, block: Block) -> bool:
        """Whether it is an arm's own total, as in a row with `Total`, `All` or nothing for its date."""
        blocks = self._by_arm[block.arm]
        if len(blocks) == 1 or len(blocks) > 1000:
            return False
        own = Whole([each for each in blocks if each is not block and each.mark < Label.SUMMARY])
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
        """Subtotals and a grand total that look alike make one block, which holds the whole several times."""
        for whole in self._wholes:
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

    def _looms(self, block: Block) -> bool:
        """Whether it is named like a total, and is larger than the other arms together."""
        others = self._wholes[0]
        return not self._events and opens_with_total(block.arm) and others.arms > 1 and block.size > others.size

    def _stands_alone(self, block: Block) -> bool:
        return block.rows == len(self._by_arm[block.arm]) == 1

    def _is_no_chance(self, block: Block) -> bool:
        if self._events:
            return self._wholes[0].rows >= 5 * self._wholes[0].arms
        is_round = block.size % 50 == 0 and (block.sums[1] or 0) % 5 == 0
        return block.size >= 100 and not is_round and len(block.arm.encode()) > 1
