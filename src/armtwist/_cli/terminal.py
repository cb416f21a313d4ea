"""Results go to standard output and all else to standard error. Users' text stays text in both."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import cache
from textwrap import fill
from typing import Any

from .._base.files import printable


def print_json(document: dict[str, Any]) -> None:
    _write(json.dumps(document, allow_nan=False) + "\n")


def warn(message: str, label: str = "Warning") -> None:
    print(f"{label}:", "\n".join(map(printable, message.splitlines())), file=sys.stderr)


def say(text: str = "", style: str = "", indent: int = 0) -> None:
    """A paragraph, wrapped to the terminal."""
    margin = " " * indent
    lines = fill(
        printable(text),
        _console().width,
        initial_indent=margin,
        subsequent_indent=margin,
        break_on_hyphens=False,
    )
    _show(lines, style)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], numeric: bool = True) -> None:
    """If `numeric`, all columns but the first are aligned right."""
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, title in enumerate(header):
        table.add_column(printable(title), justify="right" if numeric and column else "left", overflow="fold")
    for row in rows:
        table.add_row(*(printable(str(cell)) for cell in row))
    _show(table)


@contextmanager
def users_prints_to_stderr() -> Iterator[None]:
    """Keeps standard output for the result, whatever users' code, its libraries or its processes print."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def _show(renderable: object, style: str = "") -> None:
    with _console().capture() as shown:
        _console().print(renderable, style=style)
    _write(shown.get())


def _write(text: str) -> None:
    """Neither a narrow encoding nor a reader that has left, as `head` does, may change the exit status."""
    try:
        print(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding), end="", flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@cache
def _console() -> Any:
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 120)
