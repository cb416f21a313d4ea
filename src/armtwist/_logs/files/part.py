"""A file of a log, and the rows that DuckDB can read from it."""

from __future__ import annotations

import glob
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from ..._base.errors import BadInput
from ..table import literal

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection


@dataclass(frozen=True)
class File:
    path: Path
    """Where its bytes are, which for a file from an archive is a scratch copy."""
    name: str
    labels: Mapping[str, str] = field(default_factory=dict)
    """The columns that its `key=value` folders give."""
    named: bool = True
    """Whether the user named it, or only the folder or archive that holds it."""

    @property
    def stem(self) -> str:
        return re.sub(r"\.[A-Za-z]\w*$", "", self.name)

    def start(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(4096)


class Scratch:
    """The private database, and the folder for copies of files."""

    def __init__(self, database: DuckDBPyConnection, folder: Path) -> None:
        self.database = database
        self._paths = (folder / f"copy-{number}" for number in count())

    def new_path(self) -> Path:
        return next(self._paths)

    def reader(self, function: str, paths: Sequence[Path], options: str = "") -> str:
        """SQL that reads just these files, with no column for a folder such as `day=1`."""
        return f"{function}({self.listed(paths)}, hive_partitioning = false{options and ', '}{options})"

    def listed(self, paths: Sequence[Path]) -> str:
        """SQL for the files' names, which DuckDB would take for patterns."""
        return f"[{', '.join(literal(glob.escape(str(self._reachable(path)))) for path in paths)}]"

    def _reachable(self, path: Path) -> Path:
        if "\\" not in path.as_posix():
            return path
        link = self.new_path()  # DuckDB takes a backslash for a slash on every system.
        link.symlink_to(path)
        return link


@dataclass(frozen=True)
class Part:
    """One file or sheet."""

    path: Path
    function: str
    options: str
    """With `function`, how DuckDB reads the file."""
    header: Sequence[str]
    cells: Sequence[str]
    """SQL for each column of the header."""
    place: Callable[[int], str] = "row {:,}".format
    """Where a reader finds the n-th row, counted from 1."""
    types: Sequence[str] = ()
    """The types of the columns, where they are not all text."""
    untidy: bool = False
    semicolons: bool = False
    format: str = ""
    warnings: Sequence[str] = ()
    tidy: Callable[[], Part | None] = lambda: None
    """For when DuckDB rejects the file: names the line at fault, or gives a copy that DuckDB can read."""
    name: str = ""
    """Its name in messages, if the log has other parts."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """Columns with one value for all of its rows."""
    named: bool = True

    def tidied(self) -> Part:
        with naming(self.name):
            copy = self.tidy()
        return replace(copy, name=self.name, labels=self.labels) if copy else self


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Says which of several files or sheets a refusal is about."""
    try:
        yield
    except BadInput as error:
        if not name:
            raise
        raise BadInput(f"In {name}: {error}") from None


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
