"""Reads the different dates of one column together, since one cell may settle how to read the rest.

Dates with no year, and numbered days, are laid on stand-in years past 2100. The checks then treat them as any other
times, and a time alone tells how to write it back.
"""

import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from dateutil import parser

from .cells import BadCell

_DAY = 86_400
#: The stand-ins for dates with no year. They hold every calendar that a year can have.
NO_YEAR = range(2101, 2131)


class Numbering(NamedTuple):
    """Periods that a log numbers, such as its days."""

    unit: str
    seconds: int
    #: The time of number 0. It is a whole number of weeks and of months from 1970.
    origin: int
    #: The last numbers of such periods on a calendar, after which they start again.
    last_numbers: tuple[int, ...]

    def holds(self, seconds: float) -> bool:
        return abs(seconds - self.origin) < 18 * 210 * _DAY


NUMBERINGS = {
    unit: Numbering(unit, seconds, (300 + 36 * place) * 210 * _DAY, last_numbers)
    for place, (unit, seconds, last_numbers) in enumerate(
        [
            ("hour", 3600, ()),
            ("day", _DAY, (6, 7, 28, 29, 30, 31, 365, 366)),
            ("week", 7 * _DAY, (52, 53)),
            ("month", 30 * _DAY, (12,)),
        ]
    )
}

THREE_NUMBERS = re.compile(r"(?<![\d./-])(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d\d)(?!\d)")
_TWO_NUMBERS = re.compile(r"^(?:[A-Za-z]+,? )?(\d{1,2})(?:[/-]|\.(?=\d+\.))(\d{1,2})\.?(?=,? |$)")
_AROUND_A_MONTH = re.compile(r"(\d\d)\W[A-Za-z]{3}\W([0-2]\d|3[01])(?![\d:])")
_BARE_NUMBER = re.compile(r"-?[\d.]+(E\+\d+)?")
_NOT_A_TIME = "is not a time. Write it like 2026-03-08T06:00:00, or as Unix seconds"

# Hours east of UTC.
_ZONES: dict[str, float] = {
    **{"HST": -10, "AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5},
    **{"EST": -5, "EDT": -4, "AST": -4, "ADT": -3, "NST": -3.5, "NDT": -2.5, "BRT": -3, "UTC": 0, "GMT": 0, "Z": 0},
    **{"WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "WAT": 1, "EET": 2, "EEST": 3, "CAT": 2, "SAST": 2},
    **{"EAT": 3, "MSK": 3, "IDT": 3, "PKT": 5, "IST": 5.5, "WIB": 7, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9},
    **{"KST": 9, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
    **{"ART": -3, "TRT": 3, "ICT": 7, "MYT": 8, "PHT": 8},
}
# Letters that several zones share: the one that is taken, and the others.
_SHARED_LETTERS = {
    "AST": ("Atlantic Standard Time (UTC-4)", "Arabia"),
    "BST": ("British Summer Time (UTC+1)", "Bangladesh"),
    "CST": ("US Central Standard Time (UTC-6)", "China or Cuba"),
    "CDT": ("US Central Daylight Time (UTC-5)", "Cuba"),
    "IST": ("India Standard Time (UTC+5:30)", "Ireland or Israel"),
    "PST": ("Pacific Standard Time (UTC-8)", "the Philippines"),
}


class _Words(parser.parserinfo):
    def convertyear(self, year: int, century_specified: bool = False) -> int:
        """Give a year of two digits its century as POSIX does, whatever today's date is."""
        return year if century_specified or year > 99 else year + (2000 if year < 69 else 1900)


class Dates:
    """The seconds of some texts that each hold a date. `cells` has a cell to quote for each text."""

    def __init__(self, cells: Mapping[str, str], order: str | None) -> None:
        self.order = order or _order(cells)
        read = {text: _read(text, self.order, cell) for text, cell in cells.items()}
        yearless = [text for text, (_, has_year) in read.items() if not has_year]
        if 0 < len(yearless) < len(read):
            raise BadCell(cells[yearless[0]], "has no year, as other dates have. Write them one way")
        moments = {text: moment for text, (moment, _) in read.items()}
        self.seconds = {
            text: each.timestamp() for text, each in (_in_years(moments, cells) if yearless else moments).items()
        }
        self.has_years = not yearless
        letters = sorted(
            {word for text in cells for word in re.findall("[A-Z]+", _tidied(text))} & _SHARED_LETTERS.keys()
        )
        self.notes = [
            f"The zone {each} was taken as {taken}. If it is that of {others}, write its offset in place of the "
            "letters, as in 2026-03-08T06:00:00+08:00."
            for each in letters
            for taken, others in [_SHARED_LETTERS[each]]
        ]

    def read(self, text: str) -> float:
        """Read one more time, which a user typed to compare with these."""
        moment, has_year = _read(text, self.order or _order({text: text}), text)
        if has_year != self.has_years:
            raise BadCell(text, "has a year, and the log's dates have none" if has_year else "has no year")
        if has_year:
            return moment.timestamp()
        middle = (min(self.seconds.values()) + max(self.seconds.values())) / 2
        days = timedelta(moment.day - 1)  # So that February 29 is March 1 in other years.
        times = ((moment.replace(year=year, day=1) + days).timestamp() for year in NO_YEAR)
        return min(times, key=lambda time: abs(time - middle))


def _order(cells: Mapping[str, str]) -> str | None:
    """The order of dates that are written in numbers. A day past 12 settles it for the whole column."""
    found = {cell: each for text, cell in cells.items() if (each := _numbers(text))}
    dates = {cell: tuple(map(int, each.groups())) for cell, each in found.items()}
    if dates and all(re.fullmatch(r"\d\d\D+\d+\D+\d\d", each[0]) for each in found.values()):
        firsts, months, lasts = map(set, zip(*dates.values(), strict=True))
        # A log has more days than years.
        if max(months) <= 12 and min(lasts) > 0 and max(lasts) <= 31 and len(firsts) <= len(lasts):
            raise BadCell(next(iter(dates)), "could have the year first or last. Give --date-order ymd, dmy or mdy")
    named = [each.groups() for text in cells if (each := _AROUND_A_MONTH.match(text))]
    if len({first for first, _ in named}) < len({last for _, last in named}):
        raise BadCell(next(iter(cells.values())), "could have the year first or last. Give --date-order ymd or dmy")
    day_first = next((cell for cell, date in dates.items() if date[0] > 12), None)
    month_first = next((cell for cell, date in dates.items() if date[1] > 12 >= date[0]), None)
    if day_first and month_first:
        raise BadCell(month_first, f"has the month first, while {day_first!r} has the day first. Write them one way")
    if not (day_first or month_first) and (cell := next((c for c, date in dates.items() if date[0] != date[1]), None)):
        raise BadCell(cell, "could have the day or the month first. Give --date-order dmy or --date-order mdy")
    return "dmy" if day_first else "mdy" if month_first else None


def _numbers(text: str) -> re.Match[str] | None:
    return THREE_NUMBERS.search(text) or _TWO_NUMBERS.search(text)


def _tidied(text: str) -> str:
    """A time as dateutil takes it. An offset needs no letters, and GMT+2 would be two hours west, as in POSIX."""
    text = re.sub(r"(:\d\d(?:\.\d+)?(?: ?[AaPp][Mm])?) ?[A-Z]*([-+]\d[\d:]*)(?: [A-Z]+| \(.*\))?$", r"\1 \2", text)
    text = re.sub(r"(GMT|UTC)(?=[-+]\d)| \(\w+ [\w ]+\)$|\((?=[A-Z]+\)$)|\)$", "", text)
    return re.sub(r"(?<=/\d{4}):", " ", text)  # As web servers write it.


def _read(text: str, order: str | None, cell: str) -> tuple[datetime, bool]:
    """The time in a text, and whether it has a year. If not, it is put in a leap year."""
    if re.fullmatch(r"\d{1,3}", text):
        raise BadCell(cell, f"{_NOT_A_TIME}. If the column numbers days or weeks, name it `day` or `week`")
    if re.fullmatch(r"\d{4}-?W\d\d", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text).replace(tzinfo=UTC), True
    if found := _numbers(text):
        order = order or "mdy"
        parts = dict(zip(order if len(found.groups()) == 3 else order.replace("y", ""), found.groups(), strict=True))
        if not 1 <= int(parts["m"]) <= 12:
            raise BadCell(cell, f"has no month {parts['m']}. Check it, and --date-order")
        year = _Words().convertyear(int(parts["y"])) if "y" in parts else ""
        date = f"{_Words.MONTHS[int(parts['m']) - 1][0]} {parts['d']} {year}"
        if not 1 <= int(parts["d"]) <= 31:
            raise BadCell(cell, f"has no day {parts['d']}. Check it, and --date-order")
        text = text[: found.start(1)] + date + re.sub(r"^T(?=\d)", " ", text[found.end() :])
    text = _tidied(text)

    def offset(letters: str | None, seconds: int | None) -> int | None:
        if seconds is None and letters and letters not in _ZONES:
            raise BadCell(cell, f"has the unknown zone {letters}. Write its offset in place of that, such as +08:00")
        return seconds if seconds is not None else int(3600 * _ZONES[letters or "UTC"])

    try:
        with warnings.catch_warnings(action="error"):
            words = _Words(yearfirst=order == "ymd" and not found)
            first, second = (
                parser.parse(text, words, default=default, tzinfos=offset)
                for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
            )
    except (ValueError, OverflowError, Warning):
        raise BadCell(cell, _NOT_A_TIME) from None
    has_year, has_day = first.year == second.year, (first.month, first.day) == (second.month, second.day)
    if not (has_year or has_day) or _BARE_NUMBER.fullmatch(text):
        raise BadCell(cell, _NOT_A_TIME)
    return first.replace(tzinfo=first.tzinfo or UTC), has_year


def _in_years(moments: Mapping[str, datetime], cells: Mapping[str, str]) -> dict[str, datetime]:
    """Put dates that have no year in stand-in years that fit their weekdays. They start after their longest gap."""
    days = sorted({moment.date() for moment in moments.values()})
    gap, start = max(
        ((day - before).days % 366 or 366, day) for before, day in zip([days[-1], *days], days, strict=False)
    )
    weekdays = {text: _Words().weekday(re.split(r"\W", text)[0]) for text in moments}
    are_months = len(days) > 1 and len({day.day for day in days}) == 1 and days[0].day > 1  # As in Jan-26, Feb-26.
    for year in NO_YEAR[:-1] if gap > 31 and not are_months else ():
        with suppress(ValueError):  # February 29.
            placed = {text: each.replace(year=year + (each.date() < start)) for text, each in moments.items()}
            if all(weekdays[text] in (None, each.weekday()) for text, each in placed.items()):
                return placed
    raise BadCell(next(iter(cells.values())), "has no year, and the dates do not show their order. Add the years")
