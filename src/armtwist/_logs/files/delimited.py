"""Opens CSV and TSV files, with all of DuckDB's guessing switched off.

The separator and the header are found here. DuckDB then reads the rows strictly. If it rejects them, Python's
slower reader either names the line at fault or writes a tidy copy for DuckDB to read.
"""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from ..._base.errors import BadInput
from ..cells import is_placeholder
from ..limits import MAX_LINES_ABOVE_HEADER, MAX_ROW_BYTES
from ..log import clean_name
from ..numbers import is_number
from ..schema import fold
from ..totals import opens_with_total
from .parts import Part, Scratch

# Commas come last, and so lose ties, because they also occur inside numbers.
_SEPARATORS = "\t;|,"
# DuckDB passes over one space before an opening quote. After more it keeps the quotes as part of the text.
# The columns of the shape are spared this check of every cell, since `SqlTable.group` sees each different one.
_CHECKED = """CASE WHEN starts_with({0}, '  ') AND starts_with(ltrim({0}), '"') THEN error('padded') ELSE {0} END"""

#: The line on which a row starts, and its cells.
Row = tuple[int, list[str]]


def delimited_part(
    scratch: Scratch, path: Path, header_words: set[str], separators: str = _SEPARATORS, unit: str = "line"
) -> Part:
    """Open a CSV or TSV file. `unit` is what messages call a line."""
    file = _find_header(path, header_words, separators)
    cells = [f"c{i}" for i in range(len(file.header))]
    options = csv_options(len(cells), file.separator)
    part = Part(
        path,
        "read_csv",
        f"{options}, skip = {file.header_line}",
        [clean_name(name) for name in file.header],
        [c if fold(name) in header_words else _CHECKED.format(c) for c, name in zip(cells, file.header, strict=True)],
        lambda row: f"{unit} {file.line_of(row, tidied=False):,}",
        untidy=True,
        semicolons=file.separator == ";",
        warnings=file.warnings(unit),
    )

    def tidy() -> Part:
        notes = file.write_tidy_copy(copy := scratch.new_path())
        return replace(
            part,
            path=copy,
            options=rf"{options}, new_line = '\n'",
            cells=cells,
            untidy=False,
            place=lambda row: f"{unit} {file.line_of(row, tidied=True):,}",
            warnings=[*part.warnings, *notes],
        )

    return replace(part, tidy=tidy) if file.can_skip_to_rows() and not file.next_table(file.below) else tidy()


def csv_options(width: int, separator: str) -> str:
    """The arguments of DuckDB's read_csv, but for the file and the lines to skip."""
    columns = ", ".join(f"c{i}: 'VARCHAR'" for i in range(width))
    return (
        f"columns = {{{columns}}}, delim = '{separator}', quote = '\"', "
        "escape = '\"', auto_detect = false, header = false, strict_mode = true, compression = 'none'"
    )


@dataclass(frozen=True)
class _Delimited:
    path: Path
    separator: str
    header: list[str]
    header_line: int
    above: list[Row]
    #: The first rows under the header.
    below: list[Row]

    def can_skip_to_rows(self) -> bool:
        """Whether DuckDB will find the first row by counting lines.

        It skips the wrong lines, in silence, if they end in several ways or have quoted line breaks.
        """
        top = [*self.header, *(cell for _, cells in self.above for cell in cells)]
        if any("\n" in cell or "\r" in cell for cell in top):
            return False
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            ends = {line[len(line.rstrip("\r\n")) :] for line in islice(file, self.header_line + 1)} - {""}
        return len(ends) == 1

    def warnings(self, unit: str) -> list[str]:
        skipped = [cells for _, cells in self.above if _width(cells) and not cells[0].startswith("sep=")]
        if not skipped:
            return []
        return [f"{unit.title()} {self.header_line} was read as the header, and the text above it was skipped."]

    def line_of(self, row: int, *, tidied: bool) -> int:
        """The line of the n-th row that DuckDB read."""
        lines = (line for line, cells in self._body() if (_width(cells) if tidied else cells))
        return next(islice(lines, row - 1, None))

    def write_tidy_copy(self, copy: Path) -> list[str]:
        """Write the rows with one kind of line end and no blank ones, refusing any that are ragged.

        Remarks and other tables under the table are left out, and the note on them is returned.
        """
        width, named = len(self.header), _width(self.header)
        remark: Row | None = None
        end = self.next_table(self._body())
        with copy.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter=self.separator, quoting=csv.QUOTE_ALL, lineterminator="\n")
            for line, cells in self._body(strict=True):
                if line == end:
                    return [self._other_tables(end)]
                if not (filled := _width(cells)):
                    continue
                if filled == width + 1 and opens_with_total(cells[width]):  # As Google Analytics marks its total.
                    filled = width
                short = len(cells) < named and not opens_with_total(cells[0])
                if short and filled == 1 and (cells[0].startswith(("#", "(", "```")) or len(cells[0].split()) > 2):
                    remark = remark or (line, cells)
                elif remark or short or filled > width:
                    raise self._ragged(*(remark or (line, cells)))
                elif writer.writerow((cells + [""] * width)[:width]) > MAX_ROW_BYTES:
                    raise _too_long(line)
        return [f"The text under the table, from line {remark[0]:,} on, was skipped."] if remark else []

    def next_table(self, rows: Iterable[Row]) -> int | None:
        """The line on which another table begins, if after a gap or a title a row has names under the numbers."""
        gap, last = None, self.header
        for line, cells in rows:
            if (width := _width(cells)) < 2 or (cells[0].startswith("#") and not any(map(is_number, cells))):
                gap = gap or line
                continue
            names = cells[:width]
            if gap and len(set(names)) == width and not any(is_placeholder(c) or is_number(c) for c in names):
                under_numbers = sum(map(is_number, last[:width]))
                is_row = opens_with_total(names[0]) or names == self.header[: _width(self.header)]
                if not is_row and under_numbers > (width == _width(self.header)):  # One alone may be a bad cell.
                    return gap
            gap, last = None, cells
        return None

    def _other_tables(self, first: int) -> str:
        """The note on the tables from line `first` on. One with the same columns might be the one that is meant."""
        for line, cells in self._body():
            if line > first and cells[: _width(cells)] == self.header[: _width(self.header)]:
                raise BadInput(
                    f"The file holds several tables with the same columns, on lines {self.header_line} and {line:,}. "
                    "Keep one, or if they are parts of one log, remove all that stands between their rows."
                )
        return f"The file holds several tables, and those from line {first:,} on were skipped."

    def _ragged(self, line: int, cells: list[str]) -> BadInput:
        return BadInput(
            f"Line {line:,} does not have the {_width(self.header)} cells of the header on line "
            f"{self.header_line}: {self.separator.join(cells)[:80]!r}. Complete or remove it, "
            f"and put double quotes around any cell that holds {self.separator!r}."
        )

    def _body(self, *, strict: bool = False) -> Iterator[Row]:
        return (row for row in _rows(self.path, self.separator, strict) if row[0] > self.header_line)


def _find_header(path: Path, header_words: set[str], separators: str) -> _Delimited:
    """Find the separator and the header: by the expected column names, or else by the rows' width."""
    heads = {separator: _head(path, separator) for separator in separators}
    named = [
        (len(header_words & set(map(fold, cells))), -position, separator)
        for separator, head in heads.items()
        for position, (_, cells) in enumerate(head[: MAX_LINES_ABOVE_HEADER + 1])
    ]
    words_found, position, separator = max(named, default=(0, 0, ","))
    position = -position
    if words_found < 2:
        separator = max(heads, key=lambda separator: _usual_width(heads[separator])[1])
        position = _first_full_row(heads[separator])
    line, header = heads[separator][position]
    return _Delimited(path, separator, header, line, heads[separator][:position], heads[separator][position + 1 :])


def _first_full_row(head: list[Row]) -> int:
    width, _ = _usual_width(head)
    for position, (line, cells) in enumerate(head):
        names = list(filter(None, map(clean_name, cells)))
        if _width(cells) < width or len(names) < min(width, 2):
            continue
        if _is_title(head[position:], width):
            continue
        if all(map(is_number, names)) and any(_width(above) > 1 for _, above in head[:position]):
            raise BadInput(
                f"Line {line} has more cells than the lines above it, and only numbers. Put the column "
                "names on the first line, one for each cell, and write numbers with decimal points."
            )
        return position
    raise BadInput("The log has no header. Save it again with the column names on the first line.")


def _is_title(rows: list[Row], width: int) -> bool:
    """Whether the first of these rows, though it is as wide as the table, stands apart above the names."""
    below = next((cells for _, cells in rows[1:] if _width(cells)), [])
    return _width(below) >= width and not _width(rows[1][1]) and not any(map(is_number, below))


def _usual_width(head: list[Row]) -> tuple[int, int]:
    """The commonest width of the rows with several cells, and how many rows have several."""
    widths = Counter(width for _, cells in head if (width := _width(cells)) > 1)
    return (widths.most_common(1)[0][0] if widths else 1), sum(len(cells) > 1 for _, cells in head)


def _width(cells: list[str]) -> int:
    """The number of cells up to the last that is not blank."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _head(path: Path, separator: str) -> list[Row]:
    head: list[Row] = []
    # Under the wrong separator a quote may never close. Under the right one, the full read reports it.
    with suppress(BadInput):
        head.extend(islice(_rows(path, separator, strict=False), 3 * MAX_LINES_ABOVE_HEADER))
    return head


def _rows(path: Path, separator: str, strict: bool) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict)
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error):
                raise _too_long(line, quoted=reader.line_num > line) from None
            raise BadInput(
                f"Line {line:,} has a double quote that does not close at the end of its cell ({error}). "
                'Close it, and write any quote inside a quoted cell as "".'
            ) from None


def _too_long(line: int, quoted: bool = False) -> BadInput:
    return BadInput(
        f"The row on line {line:,} is longer than {MAX_ROW_BYTES // 10**6} MB, which is the limit. Remove the column "
        f"with the long text, or save the log as Parquet.{' Or else a double quote there does not close.' * quoted}"
    )
