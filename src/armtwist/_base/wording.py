"""How numbers, lists and commands are written for people."""

import re
import shlex
from collections.abc import Sequence
from math import floor, log10


def number(value: float | None, digits: int = 4) -> str:
    """Write a number to so many significant digits, or whole and with separators from there up to a billion."""
    if value is None:
        return "n/a"
    if 10 ** (digits - 1) <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:.{digits}g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def percent(share: float | None) -> str:
    """Write a share to two digits, unless that would round a part up to the whole. A trace is only called small."""
    if share and abs(share) < 1e-4:
        return "under 0.01%" if share > 0 else "0%"
    return "n/a" if share is None else f"{number(100 * share, 4 if 0.99 < share < 0.9999 else 2)}%"


def exactly(value: float) -> str:
    """Write a level or a bound, which rounding would make false."""
    return f"{value:,.0f}" if value == int(value) and value < 1e15 else number(value, 15)


def rounds(count: int) -> str:
    """Write a count exactly, and as a user would type it, such as 1e6."""
    exponent = len(str(count)) - 1
    return f"{count // 10**exponent}e{exponent}" if exponent >= 6 and count % 10**exponent == 0 else f"{count:,}"


def rounded_down(count: float) -> str:
    """Write a size to suggest, rounded down to one significant digit."""
    unit = 10 ** floor(log10(max(count, 1)))
    return rounds(int(max(count, 1) / unit) * unit).replace(",", "")


def counted(count: float | None, noun: str) -> str:
    return f"{number(count, 3)} {noun}{'' if count == 1 else 's'}"


def duration(days: float) -> str:
    """Write a time in days, hours or minutes, to two digits."""
    unit, size = next((each for each in (("day", 1), ("hour", 24)) if days * each[1] > 0.995), ("minute", 1440))
    return counted(float(f"{days * size:.2g}") if days < 100 else round(days), unit)


def joined(parts: Sequence[str], word: str = "and") -> str:
    """Write a list as in "a, b and c"."""
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else "".join(parts)


def shell_word(text: str) -> str:
    """Quote text for a shell. Double quotes work in every shell, so single ones are only for what they would expand."""
    if re.fullmatch(r"[\w./:,=+-]+", text):
        return text
    if not text.isprintable():  # A report spells such characters out, so the shell must read them back.
        escaped = text.encode(errors="surrogateescape").decode("latin-1").encode("unicode_escape").decode()
        return "$'" + escaped.replace("'", r"\'") + "'"
    return shlex.quote(text) if re.search(r'["$`\\]|!(?!=)', text) else f'"{text}"'
