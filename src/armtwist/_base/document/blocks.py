"""The parts of a document. They hold plain text, and know nothing of how they are rendered."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, TypeAlias

#: "quiet" is small print. The last four are set apart in a coloured box, and the last three are coloured in a terminal.
Tone: TypeAlias = Literal["plain", "quiet", "note", "warning", "good", "bad"]


@dataclass(frozen=True)
class Code:
    """A flag or a name inside a sentence."""

    text: str


@dataclass(frozen=True)
class Link:
    """Words that lead to the section with this `anchor`. Only the page makes them a link."""

    text: str
    anchor: str


#: A string, or pieces that are joined with nothing between them.
Text: TypeAlias = str | Sequence[str | Code | Link]


def pieces(text: Text) -> Sequence[str | Code | Link]:
    return [text] if isinstance(text, str) else text


def plain_text(text: Text) -> str:
    return "".join(piece if isinstance(piece, str) else piece.text for piece in pieces(text))


@dataclass(frozen=True, kw_only=True)
class _Block:
    #: Whether the terminal and a notebook leave it out.
    detail: bool = False


@dataclass(frozen=True)
class Paragraph(_Block):
    text: Text
    _: KW_ONLY
    #: Opening words in bold, with their own punctuation, such as "Next step."
    label: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Items(_Block):
    """A list with bullets."""

    items: Sequence[Text]


@dataclass(frozen=True)
class Command(_Block):
    """One line to copy, which is never wrapped in a terminal."""

    text: str
    #: What it is for, without a colon, such as "To leave it out".
    label: str = ""


@dataclass(frozen=True)
class Table(_Block):
    """On a narrow screen, each row of a table with over three columns becomes a card."""

    header: Sequence[str]
    rows: Sequence[Sequence[Text]]
    _: KW_ONLY
    #: The rows to highlight, counted from 0. Say why in a cell too, since a terminal does not show it.
    marked: Collection[int] = ()
    #: Small print below the table.
    notes: Sequence[Text] = ()
    #: Whether a terminal and Markdown align all columns but the first to the right.
    numeric: bool = True
    #: The rows beyond this many are detail.
    brief_rows: int | None = None
    #: The headings of the columns that are detail.
    detail_columns: Collection[str] = ()

    def brief(self) -> "Table":
        """The table without its detail, and with a note of how many rows that leaves out."""
        kept = [place for place, heading in enumerate(self.header) if heading not in self.detail_columns]
        rows = [[row[place] for place in kept] for row in self.rows[: self.brief_rows]]
        more = len(self.rows) - len(rows)
        notes = [f"The full report has {more:,} more row{'s' * (more > 1)}."] if more else []
        return replace(self, header=[self.header[place] for place in kept], rows=rows, notes=[*notes, *self.notes])


@dataclass(frozen=True)
class Plot(_Block):
    """A plot, which is drawn only when a page is made. All that it draws with a label gets a legend."""

    #: Draws on the Matplotlib axes that it is given.
    draw: Callable[[Any], object]
    #: What it shows, for a reader who cannot see it.
    alt: str
    _: KW_ONLY
    caption: Text = ""
    #: Its width and height.
    inches: tuple[float, float] = (4.4, 2.5)


@dataclass(frozen=True)
class Tile:
    """A headline figure."""

    label: str
    value: str
    remark: str = ""


@dataclass(frozen=True)
class Tiles(_Block):
    """Headline figures, side by side and in large type."""

    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Columns(_Block):
    """Blocks that stand side by side on a wide page, such as a table and its plot."""

    blocks: "Blocks"
    #: Small print below them all. Like a plot's caption, it is shown only on the page.
    caption: Text = ""


@dataclass(frozen=True)
class Section(_Block):
    """Blocks under a heading. Sections nest."""

    title: str
    blocks: "Blocks"
    _: KW_ONLY
    #: Whether it is closed until the reader opens it. It is printed open.
    folded: bool = False
    #: The name that a `Link` knows it by.
    anchor: str = ""


Block: TypeAlias = Paragraph | Items | Command | Table | Plot | Tiles | Columns | Section
Blocks: TypeAlias = Sequence[Block | None]


@dataclass(frozen=True)
class Document:
    #: What the report is of. It names the browser's tab, and is the heading if there is no verdict.
    title: str
    blocks: Blocks = ()
    _: KW_ONLY
    #: The answer in a sentence or two, as the heading.
    verdict: str = ""
    #: The tone of the verdict.
    tone: Tone = "plain"
    #: Shown before the first section, but not in a terminal, where a command prints them on standard error.
    warnings: Sequence[str] = ()

    @property
    def heading(self) -> str:
        return self.verdict or self.title

    def body(self) -> list[Block]:
        """The blocks that have something to show, with the warnings in their place."""
        blocks = shown(self.blocks)
        lead = next((place for place, block in enumerate(blocks) if isinstance(block, Section)), len(blocks))
        warnings = [Paragraph(warning, label="Warning:", tone="warning") for warning in self.warnings]
        return [*blocks[:lead], *warnings, *blocks[lead:]]

    def without_plots(self) -> "Document":
        return replace(self, blocks=list(_text_only(self.blocks, brief=False)))

    def brief(self) -> "Document":
        """The document without its plots and its detail."""
        return replace(self, blocks=list(_text_only(self.blocks, brief=True)))


def shown(blocks: Blocks) -> list[Block]:
    """The blocks that have something in them."""
    return [block for block in blocks if block and _content(block)]


def _content(block: Block) -> object:
    match block:
        case Paragraph() | Command():
            return plain_text(block.text)
        case Items():
            return block.items
        case Table():
            return block.rows
        case Tiles():
            return block.tiles
        case Columns() | Section():
            return shown(block.blocks)
    return block


def _text_only(blocks: Blocks, brief: bool) -> Iterator[Block]:
    for block in shown(blocks):
        if isinstance(block, Plot) or (brief and block.detail):
            continue
        if isinstance(block, Columns):
            yield from _text_only(block.blocks, brief)
        elif isinstance(block, Section):
            yield replace(block, blocks=list(_text_only(block.blocks, brief)))
        else:
            yield block.brief() if brief and isinstance(block, Table) else block
