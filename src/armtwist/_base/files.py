"""Writing files whole or not at all, and keeping users' text as text inside them."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias
from uuid import uuid4

from .. import __version__
from .errors import BadInput

#: The `format` of all that `--json` prints.
JSON_FORMAT = 1
#: How each such document begins.
JSON_HEAD: dict[str, Any] = {"format": JSON_FORMAT, "version": __version__}

PathLike: TypeAlias = str | os.PathLike[str]

_FORMULA = re.compile(r"\s*[=@]|\s*[+-](?!\d*\.?\d+(?:[eE][+-]?\d+)?$)|[\t\r]")
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def check_writable(path: PathLike, keep: PathLike | Sequence[PathLike] | None = None) -> None:
    """Refuse a bad destination before the work, not after it. `keep` has the inputs, which must survive."""
    path = Path(path)
    inputs = [keep] if isinstance(keep, str | os.PathLike) else keep or ()
    if any(path.resolve() == Path(each).resolve() for each in inputs):
        raise BadInput(f"Writing {path} would overwrite the input. Choose another name.")
    if path.is_dir():
        raise BadInput(f"{path} is a folder. Give the name of a file.")
    if not path.parent.is_dir():
        raise BadInput(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise BadInput(f"Cannot write {path}: permission denied. Choose another place.")


def make_folder(path: PathLike) -> Path:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"Cannot use {path} as a folder: {error.strerror}. Choose another place.") from error
    return Path(path)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Gives a path to write, which takes the place of the real one only once all is written."""
    check_writable(path)
    final = Path(path)
    in_place = final.exists() and not final.is_file()  # A device or a pipe.
    draft = final if in_place else final.resolve().with_name(f".{uuid4().hex}.draft")
    try:
        yield draft
        if not in_place:
            draft.replace(final.resolve())
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)


def write_text(path: PathLike, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Floats keep full precision. Pass users' text through `as_cell`."""
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def as_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def as_latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def printable(text: str) -> str:
    """Text whose control characters are spelled out, so that a terminal or a font shows them."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
