"""One document in its four renderings: each shows its share of the blocks, and users' text stays text in all."""

from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from armtwist import BadInput
from armtwist._base.document import (
    Code,
    Columns,
    Command,
    Document,
    Items,
    Link,
    Paragraph,
    Plot,
    Report,
    Section,
    Table,
    Tile,
    Tiles,
    as_fragment,
    as_markdown,
    as_page,
    save,
)
from armtwist._cli.terminal import print_document

NAMES = [
    '"><script>alert(1)</script>',
    "a|b \\| c\\",
    "[bold red]x[/] :smile:",
    "**a** _b_ ~~c~~ $x^2$ &amp;",
    "![a](b) [c](d) <b>",
    "``` `x`",
    "# a #",
    "1. a",
    "- a",
    "---",
    "    indented",
    "a\x1b[2J\n\n# b\u202e",
]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, [name for name, _ in attributes]))

    def handle_data(self, data):
        self.text += data


def from_markdown(document):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(as_markdown(document))


def everywhere(name):
    """A document with this name in each of the 19 places that take text."""
    table = Table([name, "b"], [[name, [Code(name)]], [name, "2"]], marked=[1], notes=[name])
    blocks = [
        Paragraph(name, label=name, tone="note"),
        Paragraph(["See ", Code(name), " and ", Link(name, "end")]),
        Tiles([Tile(name, name, name)]),
        Section(name, [Items([name]), Columns([table]), Section(name, [Command(name, name)], folded=True)]),
    ]
    return Document("title", blocks, verdict=name, warnings=[name])


def spelled_out(name):
    return name.strip().replace("\x1b", r"\x1b").replace("\n", r"\n").replace("\u202e", r"\u202e")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("render", [as_page, as_fragment, from_markdown])
def test_a_name_adds_no_markup_and_loses_no_character(render, name):
    parsed = Parsed(render(everywhere(name)))
    assert parsed.tags == Parsed(render(everywhere("harmless"))).tags
    assert parsed.text.count(spelled_out(name)) == 19


@pytest.mark.parametrize("name", NAMES)
def test_a_terminal_shows_a_name_as_it_is(capsys, name):
    print_document(everywhere(name))
    assert capsys.readouterr().out.count(spelled_out(name)) == 18  # The warning is not printed here.


class Example(Report):
    def to_dict(self):
        return {}

    def __init__(self):
        self.drawn = 0

    def draw(self, axes):
        self.drawn += 1
        axes.plot([1, 2], label="line")

    def document(self):
        rows = [["row-one", "cell-detail"], ["row-detail", ""]]
        blocks = [
            Paragraph("always"),
            Paragraph("block-detail", detail=True),
            Section("only-a-plot", [Columns([Plot(self.draw, "alt-text", caption="the-caption")])]),
            Section("all-detail", [Table(["a"], [["b"]], detail=True)]),
            Section("empty", [None, Paragraph("", label="empty"), Table(["empty"], []), Items([]), Tiles([])]),
            Table(["name", "column-detail"], rows, brief_rows=1, detail_columns=["column-detail"]),
        ]
        return Document("title", blocks, warnings=["a-warning"])


def test_each_rendering_shows_its_share_and_only_the_page_draws(capsys, tmp_path):
    def words(text):
        return {word for word in (*page, "1 more row.", "empty") if word in text}

    brief = {"always", "row-one", "1 more row."}
    markdown = {"always", "row-one", "a-warning", "all-detail", "block-detail", "row-detail", "cell-detail"}
    page = markdown | {"only-a-plot", "alt-text", "the-caption"}
    report = Example()
    print_document(report.document())
    assert words(capsys.readouterr().out) == brief
    assert words(report._repr_html_()) == words(report._repr_markdown_()) == brief | {"a-warning"}
    report.save(tmp_path / "report.md")
    assert words((tmp_path / "report.md").read_text()) == markdown
    assert report.drawn == 0
    report.save(tmp_path / "report.html")
    assert words((tmp_path / "report.html").read_text().split("<body>")[1]) == page


def test_markdown_replaces_an_earlier_report_and_no_other_file(tmp_path):
    for title in ("first", "second"):
        save(Document(title), tmp_path / "report.md")
    assert "# second" in (tmp_path / "report.md").read_text()
    (tmp_path / "README.md").write_text("# Mine")
    with pytest.raises(BadInput, match="would be lost"):
        save(Document("third"), tmp_path / "README.md")
    assert (tmp_path / "README.md").read_text() == "# Mine"
