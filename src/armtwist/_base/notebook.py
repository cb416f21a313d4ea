"""How results show themselves in Jupyter. All text is escaped, so the name of an arm stays a name."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from .files import printable
from .wording import number

MAX_ROWS = 30
_LEFT = 'style="text-align: left"'


def as_html(title: str, *parts: str | Sequence[Mapping[str, Any]], warnings: Iterable[str] = ()) -> str:
    """The body of every `_repr_html_`. Each part is a paragraph of plain text, or the rows of a table."""
    body = [f"<p>{_text(part)}</p>" if isinstance(part, str) else _table(part) for part in parts if part]
    body += [f"<p><em>Warning:</em> {_text(warning)}</p>" for warning in warnings]
    # These classes stop MathJax from reading what lies between two dollar signs as a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore"><p><strong>{_text(title)}</strong></p>{"".join(body)}</div>'


def _table(rows: Sequence[Mapping[str, Any]]) -> str:
    shown = rows[:MAX_ROWS]
    names = list(dict.fromkeys(name for row in shown for name in row))
    head = "".join(f"<th {_LEFT}>{_text(name)}</th>" for name in names)
    cells = ("".join(f"<td {_LEFT}>{_text(row.get(name))}</td>" for name in names) for row in shown)
    body = "".join(f"<tr>{row}</tr>" for row in cells)
    more = f"<p>{len(rows) - len(shown):,} more rows are in to_frame().</p>" if len(rows) > len(shown) else ""
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}"


def _text(value: Any) -> str:
    if value is None or isinstance(value, float):
        return number(value)
    return f"{value:,}" if type(value) is int else escape(printable(str(value)))
