"""What a report shows, and in which order, whatever its format."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time
from itertools import count, groupby

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from citewell.core.lines import one_line
from citewell.core.reports import ReportContent, ReportTable, Section
from citewell.core.results import Chart, Citation, QueryColumn, QueryResult
from citewell.reports.rendering.columns import columns_of, written_column
from citewell.reports.rendering.elements import (
    BulletList,
    Element,
    Layout,
    Picture,
    ReportElement,
    ReportGrid,
    ReportParagraph,
    Style,
    TextSpan,
    plain,
)
from citewell.reports.rendering.labels import words_for
from citewell.reports.rendering.sources import entry, short_entry, short_name

# A section's text as elements: a model's Markdown, or quotations, in which only lists, tables and the key count.

Cells = list[list[TextSpan]]

_MARKER = re.compile(r"(\[[^\[\]]+\])")
_ITEM = re.compile(r"(?:-|([0-9]{1,3})\.) +(.+)")
KEY = re.compile(r"(?<![\w*])\*\*(?! )([^*\n]+)\*\*(?![\w*])", re.ASCII)
"""The sentence or cell of a quotation that answers. Any other stars are the document's own, as in "2**3"."""
_UNSPACED_BOLD = re.compile(r"\*\*([^*\n]+)\*\*(?=[\u3040-\ud7a3])")
# With definitions, "[1]: see" would turn every [1] into a link. A model's indent or dashes are seldom meant as more.
_WRITTEN = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["reference", "code", "lheading"])
_QUOTED_TABLE = MarkdownIt("zero").enable("table")


class Prose:
    def __init__(self, anchors: dict[str, str], table: Callable[[Cells, list[Cells]], ReportGrid]) -> None:
        """`anchors` has where each marker leads, and `table` makes a table from its headings and its rows."""
        self._anchors = anchors
        self._table = table

    def written(self, markdown: str) -> list[Element]:
        """A link or a picture becomes its words and its address, so that nothing in a report opens another site."""
        return list(self._blocks(SyntaxTreeNode(_WRITTEN.parse(markdown)).children, "body", 0))

    def quoted(self, text: str) -> list[Element]:
        elements: list[Element] = []
        for is_table, group in groupby(map(str.strip, text.split("\n")), lambda line: line.startswith("|")):
            lines = list(group)
            found = SyntaxTreeNode(_QUOTED_TABLE.parse("\n".join(lines))).children if is_table else []
            is_whole = [each.type for each in found] == ["table"]
            elements += (
                [self._grid(found[0], lambda cell: self._keyed(cell.children[0].content))]
                if is_whole
                else self._lines(lines)
            )
        return elements

    def spans(self, text: str, look: TextSpan = TextSpan("")) -> list[TextSpan]:  # noqa: B008
        return [replace(look, text=piece, link=self._anchors.get(piece, "")) for piece in _MARKER.split(text) if piece]

    def _keyed(self, text: str) -> list[TextSpan]:
        pieces = enumerate(KEY.split(text))
        return [span for at, piece in pieces for span in self.spans(piece, TextSpan("", bold=bool(at % 2)))]

    def _lines(self, lines: Sequence[str]) -> list[Element]:
        elements: list[Element] = []
        runs_on = False
        for line in lines:
            last = elements[-1] if elements else None
            if item := _ITEM.fullmatch(line):
                number = int(item[1]) if item[1] else None
                if not (isinstance(last, BulletList) and _continues(last, number)):
                    elements.append(last := BulletList([], number))
                last.items.append(ReportParagraph("item", self._keyed(item[2])))
            elif line and runs_on and isinstance(last, ReportParagraph):
                last.spans.extend(self._keyed(f"\n{line}"))
            elif line:
                elements.append(ReportParagraph("body", self._keyed(line)))
            runs_on = bool(line)
        return elements

    def _blocks(self, nodes: Sequence[SyntaxTreeNode], style: Style, depth: int) -> Iterator[Element]:
        for node in nodes:
            match node.type:
                case "paragraph":
                    yield ReportParagraph(style, self._inline(node))
                case "heading":
                    yield ReportParagraph("subheading", self._inline(node))
                case "fence":
                    yield ReportParagraph("code", [TextSpan(node.content.rstrip("\n"))])
                case "blockquote":
                    yield from self._blocks(node.children, "quote", depth)
                case "bullet_list" | "ordered_list":
                    yield from self._list(node, depth)
                case "table":
                    yield self._grid(node, self._inline)

    def _list(self, node: SyntaxTreeNode, depth: int) -> Iterator[Element]:
        """What stands under an item comes after it, and the list then goes on from the next number."""
        start = int(node.attrs.get("start", 1)) if node.type == "ordered_list" else None
        listing = BulletList([], start, depth)
        for done, item in enumerate(node.children, 1):
            under = list(self._blocks(item.children, "item", depth + 1))
            spans: list[TextSpan] = []
            while under and isinstance(first := under[0], ReportParagraph) and first.style == "item":
                spans += [*[TextSpan("\n")] * bool(spans), *first.spans]
                del under[0]
            listing.items.append(ReportParagraph("item", spans))
            if under or done == len(node.children):
                yield listing
                yield from (_outside_list(each) for each in under)
                listing = BulletList([], None if start is None else start + done, depth)

    def _grid(self, node: SyntaxTreeNode, spans_of: Callable[[SyntaxTreeNode], list[TextSpan]]) -> ReportGrid:
        head, *rows = ([spans_of(cell) for cell in row.children] for part in node.children for row in part.children)
        return self._table(head, rows)

    def _inline(self, node: SyntaxTreeNode, look: TextSpan = TextSpan("")) -> list[TextSpan]:  # noqa: B008
        spans: list[TextSpan] = []
        for child in node.children:
            match child.type:
                case "text":
                    # CommonMark wants a space after the stars of "**50%**입니다", where Korean has none.
                    for at, piece in enumerate(_UNSPACED_BOLD.split(child.content)):
                        spans += self.spans(piece, replace(look, bold=look.bold or bool(at % 2)))
                case "softbreak" | "hardbreak":
                    spans.append(TextSpan("\n"))
                case "code_inline":
                    spans.append(replace(look, text=child.content, code=True))
                case "strong":
                    spans += self._inline(child, replace(look, bold=True))
                case "em":
                    spans += self._inline(child, replace(look, italic=True))
                case "link" | "image" if child.info != "auto":
                    address = child.attrs.get("href") or child.attrs.get("src")
                    spans += [*self._inline(child, look), replace(look, text=f" ({address})")]
                case _:
                    spans += self._inline(child, look)
        return spans


def _outside_list(element: Element) -> Element:
    return (
        replace(element, style="body") if isinstance(element, ReportParagraph) and element.style == "item" else element
    )


def _continues(listing: BulletList, number: int | None) -> bool:
    """A list is never renumbered, since its numbers may be a document's."""
    return number == (None if listing.start is None else listing.start + len(listing.items))


def compose(content: ReportContent) -> Layout:
    return _Composer(content).layout()


class _Composer:
    def __init__(self, content: ReportContent) -> None:
        self._content = content
        self._words = words_for(content.title)
        entries: dict[str, list[Citation]] = {}
        for citation in content.citations:
            entries.setdefault(short_name(citation, self._words) if content.compact else citation.id, []).append(
                citation
            )
        self._entries = {f"source-{n}": citations for n, citations in enumerate(entries.values(), 1)}
        anchors = {f"[{each.id}]": anchor for anchor, citations in self._entries.items() for each in citations}
        self._tables, self._charts = count(1), count(1)
        self._prose = Prose(anchors, self._written_grid)

    def layout(self) -> Layout:
        content, words = self._content, self._words
        opening = [self._part(content.summary, "summary")] if content.summary else []
        parts = [self._part(section, f"section-{n}") for n, section in enumerate(content.sections, 1)]
        if notes := [*[words.unverified] * content.has_unverified, *content.notes]:
            lines: list[Element] = [plain("note", note) for note in notes]
            listed: list[Element] = [BulletList([plain("item", note) for note in notes])]
            parts.append(
                ReportElement("", "notes", lines) if content.compact else ReportElement(words.notes, "notes", listed)
            )
        if content.citations:
            entries = (
                [short_entry(citations, anchor, words)] if content.compact else entry(citations[0], anchor, words)
                for anchor, citations in self._entries.items()
            )
            parts.append(ReportElement(words.sources, "sources", [line for each in entries for line in each]))
        if len(content.sections) > 1 and not content.compact:
            links = [ReportParagraph("item", [TextSpan(part.heading, part.anchor)]) for part in parts if part.heading]
            parts.insert(0, ReportElement(words.contents, "contents", [BulletList(links)]))
        parts = opening + parts
        day = words.day(content.day)
        if content.as_of:
            day = f"{words.as_of_day(content.as_of)} · {words.made.format(day)}"
        return Layout(one_line(content.title) or words.report, day, datetime.combine(content.day, time()), words, parts)

    def _part(self, section: Section, anchor: str) -> ReportElement:
        # Charts come before tables, which may run for pages.
        prose = (self._prose.written if section.markdown else self._prose.quoted)(section.text)
        elements = [*prose, *map(self._picture, section.charts), *map(self._grid, section.tables)]
        if section.as_of and section.as_of != self._content.as_of:
            elements.insert(0, plain("note", self._words.as_of_day(section.as_of)))
        return ReportElement(one_line(section.heading), anchor, elements)

    def _caption(self, name: str, citation_id: str) -> ReportParagraph:
        marker = self._prose.spans(f" [{one_line(citation_id)}]") if citation_id else []
        return ReportParagraph("caption", [TextSpan(name), *marker])

    def _grid(self, table: ReportTable) -> ReportGrid:
        result, words = table.result, self._words
        name = words.table.format(next(self._tables))
        notes = [words.truncated.format(len(result.rows))] if result.truncated else []
        notes += [words.no_rows] if not result.rows and not result.truncated else []
        caption = self._caption(name, table.citation_id)
        return ReportGrid(
            name, caption, columns_of(result, words), [plain("note", n) for n in notes + result.notes], result
        )

    def _written_grid(self, head: Cells, rows: list[Cells]) -> ReportGrid:
        """The markers that end a row get a column of their own, so that the figures before them line up."""
        if any(marks := [_take_marks(row[-1]) for row in rows]):
            head, rows = (
                [*head, [TextSpan(self._words.source)]],
                [[*row, own] for row, own in zip(rows, marks, strict=True)],
            )
        headings = ["".join(span.text for span in cell) for cell in head]
        columns, values = zip(
            *(written_column(each, [row[n] for row in rows]) for n, each in enumerate(headings)), strict=True
        )
        result = QueryResult(
            sql="",
            columns=[QueryColumn(name=heading, type="text") for heading in headings],
            rows=[list(row) for row in zip(*values, strict=True)],
            truncated=False,
            sources=[],
        )
        name = self._words.table.format(next(self._tables))
        return ReportGrid(name, self._caption(name, ""), list(columns), [], result)

    def _picture(self, chart: Chart) -> Picture:
        name = self._words.chart.format(next(self._charts))
        name = f"{name}: {one_line(chart.title)}" if self._content.compact else name
        return Picture(chart, self._caption(name, chart.citation_id), self._words, self._content.compact)


def _take_marks(cell: list[TextSpan]) -> list[TextSpan]:
    marks: list[TextSpan] = []
    while cell and (cell[-1].link or cell[-1].text.strip() in ("[?]", "")):
        marks.insert(0, cell.pop())
    if cell:
        cell[-1] = replace(cell[-1], text=cell[-1].text.rstrip())
    return [span for span in marks if span.text.strip()]
