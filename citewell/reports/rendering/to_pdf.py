"""A report as a PDF, in the fonts that come with PyMuPDF."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from html import escape
from io import BytesIO
from itertools import accumulate
from typing import Any

import pymupdf

from citewell.reports.rendering.elements import (
    BulletList,
    Element,
    Layout,
    Picture,
    ReportGrid,
    ReportParagraph,
    TextSpan,
)
from citewell.reports.rendering.mupdf import LOCK
from citewell.reports.rendering.page_fit import CELL_PADDING, CELL_SIZE, MARGIN, Band, bands, page_sizes, picture_size
from citewell.reports.rendering.style import ACCENT, INK, MUTED, RULE, TINT, wrapped

# A PDF's pages, filled from the top down.
#
# A story can only be drawn through a DocumentWriter, and a link or picture only put on a finished page. So the stories
# come first, and the rest waits in each page's list until they are all written.

LEAST_ROOM, _WORD_GAP = 30.0, 6.0


def rgb(colour: str) -> tuple[float, ...]:
    return tuple(part / 255 for part in bytes.fromhex(colour))


@dataclass
class _Sheet:
    later: list[Callable[[pymupdf.Page], object]] = field(default_factory=list)
    links: list[tuple[pymupdf.Rect, str]] = field(default_factory=list)


class PdfPages:
    def __init__(self, size: tuple[float, float], css: str) -> None:
        self.size = size
        self.y = MARGIN
        self.anchors: dict[str, tuple[int, float]] = {}
        self._css = css
        self._file = BytesIO()
        self._writer = pymupdf.DocumentWriter(self._file)
        self._device = self._writer.begin_page(pymupdf.Rect(0, 0, *size))
        self._sheets = [_Sheet()]

    @property
    def width(self) -> float:
        return self.size[0] - 2 * MARGIN

    @property
    def left(self) -> float:
        """The height that is still free."""
        return self.size[1] - MARGIN - self.y

    def turn(self, size: tuple[float, float] | None = None) -> None:
        self._writer.end_page()
        self.size, self.y = size or self.size, MARGIN
        self._device = self._writer.begin_page(pymupdf.Rect(0, 0, *self.size))
        self._sheets.append(_Sheet())

    def need(self, height: float) -> None:
        if height > self.left and self.y > MARGIN:
            self.turn()

    def skip(self, height: float) -> None:
        self.y += height if self.y > MARGIN else 0

    def mark(self, anchor: str) -> None:
        self.anchors[anchor] = len(self._sheets) - 1, self.y

    def later(self, drawing: Callable[[pymupdf.Page], object]) -> None:
        self._sheets[-1].later.append(drawing)

    def flow(self, html: str, indent: float = 0) -> None:
        story = pymupdf.Story(html, self._css)
        self.need(LEAST_ROOM)
        while True:
            more, filled = story.place((MARGIN + indent, self.y, MARGIN + self.width, self.y + self.left))
            story.element_positions(lambda position: self._note(position))
            story.draw(self._device)
            if not more:
                self.y = filled[3]
                return
            self.turn()

    def measure(self) -> float:
        """How many pages are filled, in place of `finish`."""
        self._writer.end_page()
        self._writer.close()
        return len(self._sheets) - self.left / (self.size[1] - 2 * MARGIN)

    def finish(self) -> pymupdf.Document:
        self._writer.end_page()
        self._writer.close()
        document = pymupdf.open(stream=self._file.getvalue())
        for number, sheet in enumerate(self._sheets):
            page = document[number]
            # The layout leaves the page's axes turned over, which anything drawn later would inherit.
            page.wrap_contents()
            for drawing in sheet.later:
                drawing(page)
            for box, anchor in sheet.links:
                target, y = self.anchors[anchor]
                page.insert_link({"kind": pymupdf.LINK_GOTO, "from": box, "page": target, "to": pymupdf.Point(0, y)})
        return document

    def _note(self, position: Any) -> None:
        if not (position.href and position.open_close & 1):
            return
        links, box, anchor = self._sheets[-1].links, pymupdf.Rect(position.rect), position.href.removeprefix("#")
        # MuPDF reports a link word by word, and each link on a page makes the next slower to add.
        if links and links[-1][1] == anchor and _follows(box, links[-1][0]):
            links[-1][0].include_rect(box)
        else:
            links.append((box, anchor))


def _follows(box: pymupdf.Rect, earlier: pymupdf.Rect) -> bool:
    return bool(abs(box.y0 - earlier.y0) < _WORD_GAP and abs(box.x0 - earlier.x1) < _WORD_GAP)


# A table on a PDF's pages. PyMuPDF's own tables repeat no headings and run off the page.

_LINE, _SPACE = 11.0, 3.0
_MOST_HEADING_LINES = 12


class Pen:
    def __init__(self, font: str) -> None:
        self.font = pymupdf.Font(font)
        self._advance = cache(lambda character: self.font.text_length(character, CELL_SIZE))

    def width(self, text: str) -> float:
        return float(sum(map(self._advance, text)))


_Cells = list[tuple[Pen, list[str]]]
"""The pen and the lines of each cell in a row."""


class PdfTableWriter:
    def __init__(self, pages: PdfPages) -> None:
        self._pages = pages
        self._regular, self._bold = Pen("helv"), Pen("hebo")

    def add(self, band: Band) -> None:
        pages = self._pages
        headings = _broken([column.heading for column in band.columns], band, [self._bold] * len(band.columns))
        headings = [(pen, lines[:_MOST_HEADING_LINES]) for pen, lines in headings]
        fresh_page = pages.size[1] - 2 * MARGIN - _height(headings)
        pages.need(_height(headings) + 2 * _LINE)
        rows = self._open(band, headings)
        for row, texts in enumerate(zip(*(column.cells for column in band.columns), strict=True)):
            cells = _broken(texts, band, [self._bold if each.is_bold(row) else self._regular for each in band.columns])
            while _height(cells) > pages.left:
                # Only a row that no page can hold is split.
                fitting = int((pages.left - 2 * _SPACE) // _LINE)
                if _height(cells) > fresh_page and fitting > 0:
                    rows.append((pages.y, [(pen, lines[:fitting]) for pen, lines in cells]))
                    cells = [(pen, lines[fitting:]) for pen, lines in cells]
                pages.turn()
                rows = self._open(band, headings)
            rows.append((pages.y, cells))
            pages.y += _height(cells)

    def _open(self, band: Band, headings: _Cells) -> list[tuple[float, _Cells]]:
        """Gives the list that takes this page's rows, each with its top."""
        rows = [(self._pages.y, headings)]
        self._pages.later(partial(self._draw, band, rows))
        self._pages.y += _height(headings)
        return rows

    def _draw(self, band: Band, rows: list[tuple[float, _Cells]], page: pymupdf.Page) -> None:
        edges = list(accumulate(band.widths, initial=MARGIN))
        shape, writer = page.new_shape(), pymupdf.TextWriter(page.rect, color=rgb(INK))
        shape.draw_rect((MARGIN, rows[0][0], edges[-1], rows[0][0] + _height(rows[0][1])))
        shape.finish(color=None, fill=rgb(TINT), width=0)
        for top, cells in rows:
            shape.draw_line((MARGIN, top + _height(cells)), (edges[-1], top + _height(cells)))
            for n, (pen, lines) in enumerate(cells):
                for below, line in enumerate(lines):
                    right = band.columns[n].numeric
                    x = edges[n + 1] - CELL_PADDING - pen.width(line) if right else edges[n] + CELL_PADDING
                    writer.append((x, top + _SPACE + CELL_SIZE + below * _LINE), line, pen.font, CELL_SIZE)
        shape.finish(color=rgb(RULE), width=0.5, closePath=False)
        shape.commit()
        writer.write_text(page)


def _broken(texts: Sequence[str], band: Band, pens: Sequence[Pen]) -> _Cells:
    cells = zip(texts, band.widths, pens, strict=True)
    return [(pen, wrapped(text, width - 2 * CELL_PADDING, pen.width)) for text, width, pen in cells]


def _height(cells: _Cells) -> float:
    return max(len(lines) for _, lines in cells) * _LINE + 2 * _SPACE


_HEADING_SIZE = 14
_CSS = f"""
body, p {{ margin: 0; font-family: sans-serif; font-size: 10.5pt; line-height: 1.45; color: #{INK} }}
p {{ overflow-wrap: break-word }}
a {{ color: #{ACCENT} !important; text-decoration: none !important }}
.title {{ font-size: 22pt; font-weight: bold; line-height: 1.25 }}
.day {{ color: #{MUTED}; padding-bottom: 8pt; border-bottom: 1.5pt solid #{ACCENT} }}
.heading {{ font-size: {_HEADING_SIZE}pt; font-weight: bold; color: #{ACCENT} }}
.subheading {{ font-size: 11.5pt; font-weight: bold }}
code {{ font-family: monospace; font-size: 9.5pt }}
.caption, .entry {{ font-size: 9.5pt; font-weight: bold }}
.note, .detail {{ font-size: 9pt; color: #{MUTED} }}
.quote {{ font-size: 9.5pt; padding-left: 8pt; border-left: 2pt solid #{RULE} }}
.code {{ font-family: monospace; font-size: 9pt; white-space: pre-wrap; padding: 5pt; background-color: #{TINT} }}
"""
_SPACE_BEFORE = {"body": 7, "subheading": 10, "caption": 12, "entry": 10}
_KEPT_WITH_NEXT, _TABLE_OPENING, _INDENT = 60.0, 90.0, 24.0
_LEADING = ("entry", "subheading")
"""Paragraphs that stay on the page of what follows them."""
_DEEPEST_LIST = 8


def write(layout: Layout) -> bytes:
    with LOCK:
        return _Writer(layout).write()


def pages_filled(layout: Layout) -> float:
    """With the share of the last one that is used."""
    with LOCK:
        return _Writer(layout).lay_out().measure()


class _Writer:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._sizes = page_sizes(layout)
        self._pages = PdfPages(self._sizes[0], _CSS)
        self._tables = PdfTableWriter(self._pages)

    def lay_out(self) -> PdfPages:
        layout, pages = self._layout, self._pages
        pages.flow(f'<p class="title">{_escaped(layout.title)}</p><p class="day">{layout.day}</p>')
        for part, size in zip(layout.parts, self._sizes, strict=False):
            if size != pages.size:
                pages.turn(size)
            pages.skip(16)
            further_lines = len(wrapped(part.heading, pages.width / _HEADING_SIZE)) - 1
            opening = self._opening(part.elements[0]) if part.elements else 0
            pages.need(_KEPT_WITH_NEXT + further_lines * 1.45 * _HEADING_SIZE + opening)
            pages.mark(part.anchor)
            if part.heading:
                pages.flow(f'<p class="heading">{_escaped(part.heading)}</p>')
            for element in part.elements:
                self._add(element)
        return pages

    def write(self) -> bytes:
        layout, pages = self._layout, self.lay_out()
        with pages.finish() as document:
            _number(document)
            headed = (part for part in layout.parts if part.heading)
            document.set_toc([[1, part.heading, pages.anchors[part.anchor][0] + 1] for part in headed])
            document.set_metadata({"title": layout.title, "creator": "Citewell"})
            document.set_language(layout.words.language)
            document.subset_fonts()
            return bytes(document.tobytes(garbage=2, deflate=True, no_new_id=True))

    def _opening(self, element: Element) -> float:
        """The height that has to be free for it to begin."""
        if isinstance(element, Picture):
            return picture_size(element, self._pages.size[1])[1]
        if isinstance(element, ReportGrid):
            return _TABLE_OPENING
        return _KEPT_WITH_NEXT if isinstance(element, ReportParagraph) and element.style in _LEADING else 20

    def _add(self, element: Element) -> None:
        pages = self._pages
        match element:
            case ReportParagraph():
                self._paragraph(element)
            case BulletList():
                pages.skip(0 if element.depth else 3)
                inset = _INDENT * min(element.depth, _DEEPEST_LIST) * 0.75
                for mark, item in element.marked:
                    pages.skip(2)
                    pages.need(30)
                    top = pages.y
                    pages.flow(f"<p>{mark}</p>", indent=inset + max(_INDENT - 6 * len(mark) - 6, 0))
                    pages.y = top
                    pages.flow(_html(item), indent=inset + _INDENT)
            case ReportGrid():
                for band in bands(element, pages.width, self._layout.words):
                    pages.need(_TABLE_OPENING + 30)
                    self._paragraph(band.caption)
                    pages.skip(3)
                    self._tables.add(band)
                for note in element.notes:
                    self._paragraph(note)
            case Picture():
                width, height = picture_size(element, pages.size[1])
                pages.need(height + 30)
                self._paragraph(element.caption)
                box = pymupdf.Rect(MARGIN, pages.y, MARGIN + width, pages.y + height)
                pages.later(lambda page: page.insert_image(box, stream=element.png))
                pages.y += height

    def _paragraph(self, paragraph: ReportParagraph) -> None:
        self._pages.skip(_SPACE_BEFORE.get(paragraph.style, 3))
        self._pages.need(_KEPT_WITH_NEXT if paragraph.style in _LEADING else LEAST_ROOM)
        if paragraph.anchor:
            self._pages.mark(paragraph.anchor)
        self._pages.flow(_html(paragraph))


def _html(paragraph: ReportParagraph) -> str:
    return f'<p class="{paragraph.style}">{"".join(map(_span, paragraph.spans))}</p>'.replace("\n", "<br>")


def _span(span: TextSpan) -> str:
    html = f'<a href="#{span.link}">{_escaped(span.text)}</a>' if span.link else _escaped(span.text)
    for tag, is_set in (("code", span.code), ("i", span.italic), ("b", span.bold)):
        html = f"<{tag}>{html}</{tag}>" if is_set else html
    return html


def _escaped(text: str) -> str:
    """MuPDF decodes entities twice, unless the ampersand stands alone."""
    return "<span>&amp;</span>".join(map(escape, text.split("&")))


def _number(document: pymupdf.Document) -> None:
    pen = Pen("helv")
    for number in range(len(document)):
        page, text = document[number], f"{number + 1} / {len(document)}"
        writer = pymupdf.TextWriter(page.rect, color=rgb(MUTED))
        writer.append((page.rect.x1 - MARGIN - pen.width(text), page.rect.y1 - MARGIN / 2), text, pen.font, CELL_SIZE)
        writer.write_text(page)
