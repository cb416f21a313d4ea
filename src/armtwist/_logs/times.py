"""Reads times as people export them, into seconds since 1970 in UTC, and writes them back.

A time with no zone is taken as it stands. DuckDB reads ISO times and numbers itself. From any other cell it takes
the clock time out, and Python reads what is left, which is a date and perhaps a zone, once for each day.
"""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from .._base.arrays import Floats
from .._base.errors import BadInput
from .._options.log import LogOptions
from .cells import BadCell, is_placeholder, locating_bad_cells, placeholder_sql
from .dates import NO_YEAR, NUMBERINGS, THREE_NUMBERS, Dates, Numbering
from .limits import ROWS_PROBED
from .schema import usual_column, words_in
from .table import SqlTable, as_text, literal

_MAX_DAYS = 100_000
_FIRST_YEAR = 1900
_SPREADSHEET_DAY_OF_1970 = 25_569
_CLOCK = r"(?i)(^|[\sT,_]|\d{4}:)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?(?:[\s\x{202f}\x{a0}]*([ap])\.?m\.?)?"
_NUMBERED = re.compile(rf"(?i)(?:({'|'.join(NUMBERINGS)})[ _]?)?(-?\d{{1,5}})(?:\.0)?")
_DATE_LIKE = re.compile(
    r"20\d\d([-/]W?\d\d\b|[01]\d[0-3]\d(\d\d){0,3}$)|1\d{9}(\d{3}){0,3}(\.\d+)?$"
    r"|(\w+,? )?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? \d"
)


class Times:
    """One column of times."""

    def __init__(self, table: SqlTable, column: int, date_order: str | None) -> None:
        self._table, self.column, self._order = table, column, date_order
        cell, kind = f"c{column}", table.type_of(column)
        self._text = f"trim({as_text(column)})"
        #: SQL for a cell that holds something.
        self.filled = f"NOT {placeholder_sql(as_text(column), 'nan', 'nat', 'invalid date')}"
        #: SQL that is quick, but NULL for any cell that is not written as the first ones are.
        self.quick = f"epoch_us({cell}{'::TIMESTAMPTZ' * (kind == 'TIMESTAMPTZ_NS')}) / 1e6"
        self.quick_reads_first_rows = True
        #: The periods that the column numbers, if it does.
        self.numbering: Numbering | None = None
        if not kind.startswith(("TIMESTAMP", "DATE")):
            cells = [each for (each,) in table.query(f"SELECT {self._text} FROM {table.rows} LIMIT {ROWS_PROBED}")]
            cells = [each for each in cells if not is_placeholder(each)]
            numeric = all(re.fullmatch(r"[\d.]+(e\+?\d+)?", each) for each in cells)
            self.quick = _number_sql(cell, cells) if numeric else _iso_sql(f"{cell}::VARCHAR")
            self.numbering = _numbering(table.header[column], cells)
            self.quick_reads_first_rows = not self.numbering and not table.query(
                f"FROM (FROM {table.rows} LIMIT {ROWS_PROBED}) WHERE {self.unread}"
            )

    @property
    def unread(self) -> str:
        """SQL for a cell that `quick` cannot read."""
        return f"CASE WHEN {self.quick} IS NULL THEN {self.filled} ELSE false END"

    def seconds(self) -> str:
        """SQL for every cell's time, which is NULL only where it is empty. This reads the column to check it."""
        if self.numbering:
            return self._table.lookup(self._text, self._numbered)
        if not self._dates.seconds:
            return self.quick
        return (
            f"coalesce({self.quick}, {self._table.lookup(self._date, self._dates.seconds)} + {_clock_sql(self._text)})"
        )

    def read(self, text: str) -> float:
        """Read a time that a user typed in the column's own terms, or raise `BadCell`."""
        return _numbered_time(text, self.numbering) if self.numbering else self._dates.read(text)

    @property
    def notes(self) -> list[str]:
        """What was assumed in reading the column."""
        if not self.numbering:
            return [] if self.quick_reads_first_rows else self._dates.notes
        times = self._numbered.values()
        span = in_words(min(times)), in_words(max(times))
        if cycle := {("day 0", "day 6"): "week", ("day 1", "day 7"): "week", ("day 1", "day 31"): "month"}.get(span):
            name = self._table.header[self.column]
            return [f"The column {name!r} was read as days in a row. If it is the day of the {cycle}, rename it."]
        return []

    @property
    def _date(self) -> str:
        """SQL for a cell with midnight in place of its clock time."""
        return f"regexp_replace({self._text}, {literal(_CLOCK)}, '\\100:00')"

    @cached_property
    def _dates(self) -> Dates:
        cells = self._different(self._date, self.unread)
        with locating_bad_cells(self._table, self.column):
            dates = Dates(cells, self._order)
            if not dates.has_years and self._table.has(f"{self.quick} IS NOT NULL"):
                raise BadCell(next(iter(cells.values())), "has no year, as other dates have. Write them one way")
        return dates

    @cached_property
    def _numbered(self) -> dict[str, float]:
        """The time of each cell of a column that numbers periods. Those of a calendar, which recur, are refused."""
        table, numbering = self._table, self.numbering
        assert numbering
        cells = self._different(self._text, self.filled).items()
        with locating_bad_cells(table, self.column):
            times = {text: _numbered_time(cell, numbering) for text, cell in cells}
        last = (max(times.values()) - numbering.origin) / numbering.seconds
        if (numbering.unit == "hour" and last <= 24) or self._starts_again(times, last in numbering.last_numbers):
            raise BadInput(
                f"Column {table.header[self.column]!r} seems to hold the {numbering.unit} of a calendar or a clock, "
                f"which starts again. Give --time a column of dates, or number the {numbering.unit}s right through."
            )
        return times

    def _starts_again(self, times: dict[str, float], may_wrap: bool) -> bool:
        """Whether the numbers go round as 30, 31, 1 do, or recur in each period that another column gives."""
        table, time = self._table, self._table.lookup(self._text, times)
        assert self.numbering
        longer = [unit for unit, each in NUMBERINGS.items() if each.seconds > self.numbering.seconds] + ["year"]
        for column in (column for column, name in enumerate(table.header) if name.casefold() in longer):
            found = table.query(
                f"SELECT min({time}), max({time}) FROM {table.rows} WHERE {self.filled} GROUP BY c{column}"
            )
            if any(end >= start for (_, end), (start, _) in pairwise(sorted(found))):
                return True
        if not may_wrap:
            return False
        order = table.query(f"SELECT {time} AS t FROM {table.numbered_rows} WHERE t NOTNULL GROUP BY t ORDER BY min(n)")
        rising, turn = sorted(order), order.index(min(order))
        goes_round = rising in (order[turn:] + order[:turn], order[turn::-1] + order[:turn:-1])
        return len(order) > 3 and goes_round and order not in (rising, rising[::-1])

    def _different(self, text: str, condition: str) -> dict[str, str]:
        """Each value of some SQL text in the rows that meet a condition, with a cell that gives it."""
        found = self._table.cached(
            SqlTable.query,
            f"SELECT {text} AS text, min({as_text(self.column)}) FROM {self._table.rows} WHERE {condition} "
            f"GROUP BY text ORDER BY 2 LIMIT {_MAX_DAYS}",
        )
        if len(found) == _MAX_DAYS:
            raise BadInput(f"Column {self._table.header[self.column]!r} has over {_MAX_DAYS:,} days. Check --time.")
        return dict(found)


def holds_dates(table: SqlTable, column: int) -> bool:
    """Whether one of a column's first cells looks like a date."""
    return any(looks_like_date(cell) for (cell,) in table.query(f"SELECT {as_text(column)} FROM {table.rows} LIMIT 3"))


def with_time_column(table: SqlTable, options: LogOptions, taken: Collection[int]) -> LogOptions:
    """Where `time` holds a clock time or a duration, name the column of dates that stands beside it."""
    named: list[int] = []
    while options.time is None and (column := usual_column(table.header, "time", [*taken, *named])) is not None:
        named.append(column)
    for column in named if len(named) > 1 and not holds_dates(table, named[0]) else ():
        with suppress(BadInput):
            Times(table, column, options.date_order).seconds()
            return options if column == named[0] else replace(options, time=table.header[column])
    return options


def has_numbered_words(table: SqlTable, column: int) -> bool:
    """Whether a column's first cell is like `Day 3`."""
    cells = table.query(f"SELECT trim({as_text(column)}) FROM {table.rows} LIMIT 1")
    return any((found := _NUMBERED.fullmatch(cell)) and found[1] for (cell,) in cells)


def looks_like_date(cell: str) -> bool:
    """Whether it begins as a date or an ISO week does, or is a Unix time of this century."""
    return bool(_DATE_LIKE.match(cell.strip()) or THREE_NUMBERS.match(cell.strip()))


def iso(seconds: float) -> str:
    """A time as --where and JSON take it: `2026-03-08T06:00:00`, or in the log's own terms `Mar 8` or `10`."""
    if numbering := numbering_of(seconds):
        return f"{(seconds - numbering.origin) / numbering.seconds:g}"
    moment = datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)
    if moment.year in NO_YEAR:
        return f"{moment.ctime()[4:7]} {moment.day} {moment:%H:%M}".removesuffix(" 00:00")
    return moment.isoformat(timespec="seconds")


def in_words(seconds: float) -> str:
    """A time for a sentence: `2026-03-08 06:00`, `2026-03-08`, `Mar 8` or `day 10`."""
    if numbering := numbering_of(seconds):
        return f"{numbering.unit} {iso(seconds)}"
    return iso(seconds).replace("T", " ")[:16].removesuffix(" 00:00")


def span_in_words(start: float, end: float) -> str:
    """The time from `start` until `end`, for a sentence. Whole days with no year, or numbered, name their last."""
    if is_dated(start):
        return f"from {iso(start)[:16]} to {iso(end)[:16]}".replace("T", " ")
    step = (numbering_of(start) or NUMBERINGS["day"]).seconds
    if start % step or end % step:
        return f"from {in_words(start)} to {in_words(end)}"
    if end - start > step:
        return f"from {in_words(start)} through {in_words(end - step)}"
    return f"{'on' if step == 86_400 else 'in'} {in_words(start)}"


def as_column(seconds: Floats) -> Any:
    """Times for an exported table: timestamps, or else the log's own numbers or dates."""
    if not len(seconds) or is_dated(seconds[0]):
        return (1000 * seconds).astype(np.int64).astype("datetime64[ms]")
    texts = list(map(iso, seconds))
    return np.array(texts, float) if numbering_of(seconds[0]) else texts


def is_dated(seconds: float) -> bool:
    """Whether a time is a real one, and no stand-in for a date with no year or for a numbered day."""
    return not numbering_of(seconds) and datetime.fromtimestamp(seconds, UTC).year not in NO_YEAR


def numbering_of(seconds: float) -> Numbering | None:
    """The numbered periods for which a time stands in, if it does."""
    return next((each for each in NUMBERINGS.values() if each.holds(seconds)), None)


def _numbering(name: str, cells: list[str]) -> Numbering | None:
    """The periods that these cells number, if they or their column's name say which. `day_of_week` does not."""
    found = [each for cell in cells if (each := _NUMBERED.fullmatch(cell))]
    units = {each[1].lower() for each in found if each[1]}
    units = units or {word.removesuffix("s").replace("date", "day") for word in words_in(name)} & NUMBERINGS.keys()
    if len(units) != 1 or 2 * len(found) <= len(cells):
        return None
    numbering, first = NUMBERINGS[units.pop()], int(found[0][2])
    return numbering if first < _FIRST_YEAR and numbering.holds(numbering.origin + first * numbering.seconds) else None


def _numbered_time(cell: str, numbering: Numbering) -> float:
    found = _NUMBERED.fullmatch(cell.strip())
    if not found or not numbering.holds(seconds := numbering.origin + int(found[2]) * numbering.seconds):
        raise BadCell(cell, f"is not the number of a {numbering.unit}, as the column's others are")
    return seconds


def _iso_sql(text: str) -> str:
    """SQL for the seconds of an ISO time.

    The quicker cast would pass over a zone or `PM` in silence, so it gets only the cells that have neither. A zone's
    letters are left to `Dates`, as DuckDB gives some of them other meanings.
    """
    no_letters = f"right({text}, 1) BETWEEN '0' AND '9' OR {text} LIKE '%Z' OR {text} LIKE '%UTC' OR {text} LIKE '%/%'"
    return (
        f"CASE WHEN {text} LIKE '____-__-_____:__:__' THEN epoch_us(try_cast({text} AS TIMESTAMP)) "
        f"WHEN {text} LIKE '____-__-__%' AND ({no_letters}) THEN epoch_us(try_cast({text} AS TIMESTAMPTZ)) END / 1e6"
    )


def _number_sql(cell: str, examples: list[str]) -> str:
    """SQL for the seconds of a time that is written as a number.

    Digits like 20260308 are a date, and like 46089.25 a spreadsheet's. Others are Unix time, in any unit.
    """
    date = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d"
    if examples and all(re.fullmatch(rf"{date}([0-2]\d([0-5]\d){{0,2}})?(\.0)?", each) for each in examples):
        digits = f"try_cast(try_cast({cell} AS DOUBLE) AS BIGINT)::VARCHAR"
        return f"epoch(try_strptime(rpad({digits}, 14, '0'), '%Y%m%d%H%M%S'))"
    number = f"try_cast({cell} AS DOUBLE)"
    if examples and all(re.fullmatch(r"(3[7-9]|4\d|5[0-4])\d{3}(\.\d+)?", each) for each in examples):
        return f"CASE WHEN {number} BETWEEN 3e4 AND 6e4 THEN round(({number} - {_SPREADSHEET_DAY_OF_1970}) * 86400) END"
    units = " ".join(f"WHEN {number} BETWEEN 1e{8 + e} AND 1e{10 + e} THEN {number} / 1e{e}" for e in (0, 3, 6, 9))
    return f"CASE {units} WHEN {number} = 0 THEN 0 END"


def _clock_sql(text: str) -> str:
    hour, minute, second, half = (f"regexp_extract({text}, {literal(_CLOCK)}, {group})" for group in range(2, 6))
    hour = f"try_cast({hour} AS INT)"
    hours = f"CASE lower({half}) WHEN 'a' THEN {hour} % 12 WHEN 'p' THEN {hour} % 12 + 12 ELSE {hour} END"
    seconds = f"coalesce(try_cast(replace({second}, ',', '.') AS DOUBLE), 0)"
    return f"coalesce(3600 * {hours} + 60 * try_cast({minute} AS INT) + {seconds}, 0)"
