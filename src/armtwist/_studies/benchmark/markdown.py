"""What the pages of both versions are written with."""

from collections.abc import Iterable, Sequence
from textwrap import fill

from ..._base.files import printable
from ..._base.intervals import Estimate


def paragraphs(*texts: str) -> str:
    wrapped = (fill(text, 120, break_on_hyphens=False, break_long_words=False) for text in texts if text)
    return "".join(f"{text}\n\n" for text in wrapped)


def table(rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in rows)


def interval(regret: Estimate) -> str:
    return "{:,.0f} [{:,.0f}, {:,.0f}]".format(*regret)


def codes(specs: Iterable[str]) -> str:
    return ", ".join(map(code, specs))


def code(spec: str) -> str:
    """Users' text in a Markdown table, where it can end neither its cell nor its span of code."""
    return "`" + printable(spec).replace("`", "'").replace("|", r"\|") + "`"
