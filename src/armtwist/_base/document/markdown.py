"""A document as GitHub's Markdown, to paste into a pull request or a job's summary. Those take no embedded pictures."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from html import escape

from ..files import printable
from .blocks import (
    Block,
    Blocks,
    Code,
    Command,
    Document,
    Items,
    Paragraph,
    Section,
    Table,
    Text,
    Tiles,
    pieces,
    plain_text,
    shown,
)

# What is markup anywhere, what would become a link or an emoji, and what starts a list or a rule.
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#@]|:(?=//|[\w+-]+:)(?!\d\d:)|(?<=www)\.|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")


def as_markdown(document: Document) -> str:
    """Under a verdict each section is folded, so that a pull request shows one screen."""
    blocks = document.without_plots().body()
    if document.verdict:
        blocks = [replace(each, folded=True) if isinstance(each, Section) else each for each in blocks]
    return f"# {_text(document.heading)}\n" + markdown_of(blocks)


def markdown_of(blocks: Blocks) -> str:
    """Write blocks as a part of a page, each after an empty line."""
    return "".join(f"\n{part}\n" for part in _blocks(shown(blocks), level=2))


def _blocks(blocks: Iterable[Block], level: int) -> Iterator[str]:
    for block in blocks:
        match block:
            case Paragraph():
                label = f"**{_text(block.label)}** " if block.label else ""
                yield ("" if block.tone in ("plain", "quiet") else "> ") + label + _text(block.text)
            case Items():
                yield "\n".join(f"- {_text(item)}" for item in block.items)
            case Command():
                if block.label:
                    yield f"{_text(block.label)}:"
                fence = _fence(block.text, least=3)
                yield f"{fence}sh\n{printable(block.text)}\n{fence}"
            case Table():
                yield _table(block)
                yield from map(_text, block.notes)
            case Tiles():
                yield "\n".join(
                    f"- {_text(tile.label)}: **{_text(tile.value)}**" + f" ({_text(tile.remark)})" * bool(tile.remark)
                    for tile in block.tiles
                )
            case Section(folded=True):
                yield f"<details><summary>{escape(printable(block.title))}</summary>"
                yield from _blocks(shown(block.blocks), level + 1)
                yield "</details>"
            case Section():
                yield f"{'#' * min(level, 6)} {_text(block.title)}"
                yield from _blocks(shown(block.blocks), level + 1)


def _table(table: Table) -> str:
    def line(cells: Sequence[Text], bold: bool = False) -> str:
        return "| " + " | ".join(f"**{text}**" if bold and text else text for text in map(_cell, cells)) + " |"

    rule = "|---|" + ("---:|" if table.numeric else "---|") * (len(table.header) - 1)
    return "\n".join([line(table.header), rule, *(line(row, n in table.marked) for n, row in enumerate(table.rows))])


def _cell(text: Text) -> str:
    """In a table, a bar ends the cell even inside code, unless it is escaped."""
    return _text([Code(each.text.replace("|", r"\|")) if isinstance(each, Code) else each for each in pieces(text)])


def _text(text: Text) -> str:
    written = (_code(each.text) if isinstance(each, Code) else _escaped(plain_text([each])) for each in pieces(text))
    return "".join(written).strip()


def _escaped(text: str) -> str:
    words = printable(text).lstrip(" ")
    return " " * text.startswith(" ") + _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", words))


def _code(text: str) -> str:
    fence, margin = _fence(text, least=1), " " * ("`" in text)
    return f"{fence}{margin}{printable(text)}{margin}{fence}"


def _fence(text: str, least: int) -> str:
    """More backticks than the text has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
