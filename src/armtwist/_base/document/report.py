"""Saving a document, and the base of every result that has one."""

import json
import re
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from ..files import JSON_HEAD, PAGE, Kind, PathLike, write_text
from .blocks import Document
from .html import as_fragment, as_page
from .markdown import as_markdown

# A saved report starts with this comment, so that it can replace an earlier one and never somebody's README.
_STAMP = "<!-- A report by armtwist -->"
_MARKDOWN = Kind("a Markdown report from armtwist", re.escape(_STAMP))
_JSON = Kind("the JSON of a result from armtwist", r'\{\s*"format": \d+,\s*"version": ')
_KINDS = {".md": _MARKDOWN, ".markdown": _MARKDOWN, ".json": _JSON}


def kind_of(path: PathLike) -> Kind:
    """What `save` writes to this path: Markdown or JSON if its ending says so, and otherwise a page."""
    return _KINDS.get(Path(path).suffix.lower(), PAGE)


def save(document: Document, path: PathLike) -> None:
    kind = _MARKDOWN if kind_of(path) is _MARKDOWN else PAGE
    write_text(path, as_page(document) if kind is PAGE else f"{_STAMP}\n{as_markdown(document)}", kind)


class Report(ABC):
    """A result that can be saved as a report, and that shows itself in a notebook."""

    @abstractmethod
    def document(self) -> Document:
        """The report's layout."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""

    def save(self, path: PathLike) -> None:
        """Write the report: Markdown to x.md, JSON to x.json, and otherwise a page that needs no other file."""
        if kind_of(path) is _JSON:
            write_text(path, json.dumps(JSON_HEAD | self.to_dict(), allow_nan=False) + "\n", _JSON)
        else:
            save(self.document(), path)

    def write_html(self, path: PathLike) -> None:
        """Write the report as one HTML page that needs no other file, whatever the path ends in."""
        write_text(path, as_page(self.document()), PAGE)

    def _repr_html_(self) -> str:
        return as_fragment(self.document().brief())

    def _repr_markdown_(self) -> str:
        return as_markdown(self.document().brief())
