"""Blocks from a stream of elements. Markdown and the HTML in it share one stream, as each can enclose the other."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from citewell.core.blocks import Block, BlockKind, Cell
from citewell.core.errors import TooLarge
from citewell.core.limits import MAX_CELLS, MAX_NESTING
from citewell.core.locators import counted
from citewell.core.tables import table_block
from citewell.ingest.parsers.source_lines import SourceLine, block_of

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_KINDS: dict[str, BlockKind] = {"li": "list", "pre": "code", "footnote": "footnote"}
_KINDS.update(dict.fromkeys(_HEADINGS, "heading"))
_TABLE_PARTS = {"table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"}
_CONTAINERS = {"p", "div", "blockquote", "ul", "ol", "dl", "dt", "dd", "details", "summary", "figure", "figcaption"}
_CONTAINERS |= {"section", "article", "aside", "header", "footer", "main", "nav", "center", "address", "form"}
_BLOCKS = _CONTAINERS | _TABLE_PARTS | set(_KINDS)
_VOID = {"br", "hr", "img", "input", "col", "source", "wbr", "meta", "link", "embed", "track", "area"}
_NEVER_SHOWN = {"script", "style", "template", "title"}
_STRUCK = {"del", "s", "strike"}
_INLINE = {"a", "abbr", "b", "big", "cite", "code", "em", "font", "i", "ins", "kbd", "mark", "q", "samp", "small"}
_INLINE |= {"span", "strong", "sub", "sup", "time", "tt", "u", "var", "button", "label", "colgroup", "picture"}
_INLINE |= {"html", "head", "body", "video", "audio", "iframe", "svg", "noscript"}
HTML_TAGS = (_BLOCKS | _VOID | _NEVER_SHOWN | _STRUCK | _INLINE) - {"footnote"}

# HTML lets these go unclosed: the key's start tag ends them, unless a newer list or table stands between.
_ENDED_BY = {
    "li": {"li"},
    "dt": {"dt", "dd"},
    "dd": {"dt", "dd"},
    "td": {"td", "th"},
    "th": {"td", "th"},
    "tr": {"tr"},
    "tbody": {"thead", "tbody"},
}
_HIDING_STYLE = re.compile(
    r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden|(?:font-size|opacity)\s*:\s*0(?:\.0*)?(?![\d.]))", re.I
)
_MAX_SPAN = 1_000


def _number(value: str | None, default: int) -> int:
    return int(value) if value and re.fullmatch(r"\d{1,9}", value) else default


@dataclass(slots=True)
class _Element:
    tag: str
    hidden: bool = False
    kind: BlockKind = "paragraph"
    level: int = 0
    indent: str = ""
    next_number: int | None = None


@dataclass(slots=True)
class _Table:
    """A table as far as it has been read."""

    first: int
    last: int
    caption: str = ""
    cells: list[Cell] = field(default_factory=list)
    row_lines: list[tuple[int, int]] = field(default_factory=list)
    header_rows: int = 0
    free_from_row: dict[int, int] = field(default_factory=dict)
    col: int = 0
    area: int = 0

    def add_row(self, line: int) -> None:
        if self.header_rows == len(self.row_lines):
            self.header_rows += 1
        self.row_lines.append((line, line))
        self.col = 0

    def add_cell(self, attrs: Mapping[str, str | None], line: int, *, heading: bool) -> None:
        if not self.row_lines:
            self.add_row(line)
        row = len(self.row_lines) - 1
        if not heading:
            self.header_rows = min(self.header_rows, row)
        while self.free_from_row.get(self.col, 0) > row:
            self.col += 1
        rows, cols = (min(_number(attrs.get(name), 1) or 1, _MAX_SPAN) for name in ("rowspan", "colspan"))
        self.cells.append(Cell(row=row, col=self.col, row_span=rows, col_span=cols, text=""))
        self.free_from_row.update(dict.fromkeys(range(self.col, self.col + cols), row + rows))
        self.col += cols
        self.area += rows * cols
        if max(self.area, len(self.free_from_row) * (row + 1)) > MAX_CELLS:
            raise TooLarge(f"The table at line {self.first} has more than {MAX_CELLS:,} cells.", "Split the table.")

    def write(self, text: str, line: int, *, in_cell: bool) -> None:
        self.first, self.last = min(self.first, line), max(self.last, line)
        if in_cell and self.cells:
            self.cells[-1] = replace(self.cells[-1], text=self.cells[-1].text + text)
            if text.strip():
                self.row_lines[-1] = (min(*self.row_lines[-1], line), max(*self.row_lines[-1], line))
        else:
            self.caption += text

    def block(self, line: int) -> Block:
        last = max(self.last, line)
        caption, locator = " ".join(self.caption.split()), counted("line", self.first, last)
        cells = [
            replace(cell, text=" ".join(cell.text.split()), row_span=min(cell.row_span, len(self.row_lines) - cell.row))
            for cell in self.cells
        ]
        if not any(cell.text for cell in cells):
            return block_of("paragraph", [SourceLine(caption, self.first, last)])
        places = [counted("line", *lines) for lines in self.row_lines]
        return table_block(cells, header_rows=self.header_rows, caption=caption, locator=locator, row_places=places)


class ElementReader:
    """Call `start`, `text` and `end` in the document's order, keeping `line` current, and then `finish`."""

    def __init__(self) -> None:
        self.line = 1
        self.blocks: list[Block] = []
        self.hidden_lines: set[int] = set()
        self._open = [_Element("")]
        self._table: _Table | None = None
        self._source: list[SourceLine] = []
        self._words: list[str] = []
        self._words_line = 1
        self._joint = " "
        self._marker = ""
        self._has_prose = False
        self._has_picture = False

    def start(self, tag: str, attrs: Mapping[str, str | None]) -> None:
        self._end_unclosed(tag)
        parent = self._open[-1]
        hidden = tag in _NEVER_SHOWN or "hidden" in attrs or bool(_HIDING_STYLE.search(attrs.get("style") or ""))
        if parent.hidden or hidden:
            if tag not in _VOID:
                self._push(replace(parent, tag=tag, hidden=True))
            elif attrs.get("alt"):
                self.hidden_lines.add(self.line)
        elif tag in _BLOCKS:
            self._start_block(tag, attrs)
        elif tag == "img" and (alt := attrs.get("alt")):
            had_prose = self._has_prose
            self.text(alt)
            self._has_prose, self._has_picture = had_prose, True
        elif tag in ("br", "hr"):
            self.end_line("\n")
        elif tag in _STRUCK:
            self.text("~~")
        elif tag == "sup":
            self.text("^")

    def end(self, tag: str) -> None:
        if tag in _STRUCK and not self._open[-1].hidden:
            self.text("~~")
        if not any(element.tag == tag for element in self._open):
            return
        while self._pop() != tag:
            pass

    def text(self, text: str) -> None:
        """Text from one line of the source."""
        if self._open[-1].hidden:
            if text.strip():
                self.hidden_lines.add(self.line)
        elif self._table:
            self._table.write(text, self.line, in_cell=any(element.tag in ("td", "th") for element in self._open))
        elif self._words or text.strip() or self._open[-1].kind == "code":
            if not self._words:
                self._words_line = self.line
            self._words.append(text)
            self._has_prose = self._has_prose or bool(text.strip())

    def end_line(self, joint: str = " ") -> None:
        """The end of a line of the source or, with a `joint` of "\\n", of a line as the reader sees it."""
        if self._open[-1].hidden:
            return
        if self._table:
            self.text(" ")
            return
        kind, text = self._open[-1].kind, "".join(self._words)
        if kind == "code":
            if text.strip() or self._source:
                self._source.append(SourceLine(text.rstrip(), self.line, self.line))
        elif text:
            text = self._marker + " ".join(text.split())
            self._source.append(SourceLine(text, self._words_line, self.line, "\n" if self._marker else self._joint))
            self._marker, self._joint = "", " "
        if kind == "paragraph" and joint == "\n":
            self._joint = joint
        self._words = []

    def finish(self) -> None:
        while len(self._open) > 1:
            self._pop()
        self._end_block()

    def _start_block(self, tag: str, attrs: Mapping[str, str | None]) -> None:
        parent = self._open[-1]
        element = replace(parent, tag=tag, next_number=_number(attrs.get("start"), 1) if tag == "ol" else None)
        if self._table:
            self._start_in_table(self._table, tag, attrs)
        else:
            # A heading inside a list item or a footnote is part of it, and opens no section.
            if tag in _KINDS and (parent.kind == "paragraph" or tag == "pre"):
                element.kind, element.level = _KINDS[tag], _HEADINGS.get(tag, 0)
            self._cross(tag, parent, element)
            if tag == "table":
                self._table = _Table(self.line, self.line)
            elif tag == "li":
                self._marker = parent.indent + ("- " if parent.next_number is None else f"{parent.next_number}. ")
                element.indent += "  "
                if parent.next_number is not None:
                    parent.next_number += 1
        self._push(element)

    def _start_in_table(self, table: _Table, tag: str, attrs: Mapping[str, str | None]) -> None:
        tags = [element.tag for element in self._open]
        self.text(" ")
        if tags.count("table") > 1:
            return
        if tag == "tr":
            table.add_row(self.line)
        elif tag in ("td", "th"):
            table.add_cell(attrs, self.line, heading=tag == "th" or "thead" in tags)

    def _cross(self, tag: str, outer: _Element, inner: _Element) -> None:
        """Passes an element's edge. The items of a list, and the paragraphs of an item, stay in one block."""
        self.end_line()
        if outer.kind == "paragraph" and tag == "li":
            return
        if outer.kind == "paragraph" or outer.kind != inner.kind or tag == "table":
            self._end_block()

    def _end_block(self) -> None:
        self.end_line()
        while self._source and not self._source[-1].text:
            self._source.pop()
        if self._source:
            element = self._open[-1]
            kind = "list" if element.tag in ("ul", "ol") and element.kind == "paragraph" else element.kind
            if kind == "paragraph" and self._has_picture and not self._has_prose:
                kind = "figure"
            self.blocks.append(block_of(kind, self._source, element.level))
        self._source, self._has_prose, self._has_picture = [], False, False

    def _end_unclosed(self, tag: str) -> None:
        if tag in _BLOCKS and self._open[-1].tag == "p":
            self._pop()
        if tag == "tr":
            self._end_unclosed("td")
        for element in reversed(self._open if tag in _ENDED_BY else []):
            if element.tag in _ENDED_BY[tag]:
                self.end(element.tag)
                return
            if element.tag in ("ul", "ol", "dl", "table"):
                return

    def _push(self, element: _Element) -> None:
        if len(self._open) > MAX_NESTING:
            raise TooLarge(
                f"Lists, quotes or HTML are nested more than {MAX_NESTING} deep at line {self.line}.",
                "Flatten them, or close the HTML tags that were left open.",
            )
        self._open.append(element)

    def _pop(self) -> str:
        element = self._open[-1]
        if not element.hidden:
            if not self._table:
                self._cross(element.tag, self._open[-2], element)
            elif element.tag == "table" and all(outer.tag != "table" for outer in self._open[:-1]):
                self.blocks.append(self._table.block(self.line))
                self._table = None
            else:
                self.text(" ")
            if element.tag == "li":
                self._marker, self._joint = "", "\n"
        return self._open.pop().tag
