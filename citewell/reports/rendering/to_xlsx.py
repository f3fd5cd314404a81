"""A report as a workbook: its text and charts, a sheet for each table, and its sources."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time
from io import BytesIO
from typing import Any
from zipfile import ZipFile

from openpyxl import Workbook
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.drawing.image import Image
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.hyperlink import Hyperlink
from openpyxl.writer.excel import ExcelWriter

from citewell.core.data_tables import ColumnType
from citewell.reports.rendering.archives import without_times
from citewell.reports.rendering.elements import (
    BulletList,
    Element,
    GridColumn,
    Layout,
    Picture,
    ReportGrid,
    ReportParagraph,
    TextSpan,
)
from citewell.reports.rendering.style import ACCENT, INK, MUTED, NUMBER, TINT, ems, spelled_out, wrapped

# A value in a workbook's cell: text as text, a number as a number, a date as a date.

_LONGEST_TEXT, _DIGITS, _VITAL_PLACES, _MOST_PLACES = 32_767, 15, 4, 10
_MOMENTS: dict[str, tuple[Any, str]] = {
    "date": (date, "yyyy-mm-dd"),
    "datetime": (datetime, "yyyy-mm-dd hh:mm:ss"),
    "time": (time, "hh:mm:ss"),
}


def put_text(cell: Any, text: str) -> None:
    text = _escaped(text)
    cell.value = text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"
    cell.data_type = "s"
    if text.lstrip().startswith(("=", "+", "-", "@")):
        # Keeps it text even after someone has edited the cell.
        cell.quotePrefix = True


def put_spans(cell: Any, spans: Sequence[TextSpan], size: float) -> None:
    """Text with several looks, which Excel never reads as a formula."""
    blocks = []
    for span in spans:
        font = InlineFont(rFont="Consolas" if span.code else "Calibri", sz=size, b=span.bold, i=span.italic)
        blocks.append(TextBlock(font, _escaped(span.text)))
    cell.value = CellRichText(blocks)


def put_value(cell: Any, value: str | int | bool | None, kind: ColumnType, column: GridColumn) -> None:
    """What Excel would change, such as a 16-digit number or a day before 1900, is written as text."""
    if value is None or isinstance(value, bool):
        cell.value = value
    elif column.numeric and (number := _number(str(value))) is not None:
        places = min(column.places, _MOST_PLACES)
        cell.value = number
        cell.number_format = ("#,##0" if column.grouped else "0") + ("." + "0" * places if places else "")
    elif kind in _MOMENTS and (moment := _moment(str(value), kind)) is not None:
        cell.value, cell.number_format = moment, _MOMENTS[kind][1]
    else:
        put_text(cell, str(value))


def _escaped(text: str) -> str:
    """Excel reads `_x000D_` as the character with that code."""
    return re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", text)


def _number(text: str) -> int | float | None:
    match = NUMBER.fullmatch(text)
    if not match or len(match[2] + (match[3] or "")[:_VITAL_PLACES].rstrip("0")) > _DIGITS:
        return None
    return float(text) if match[3] else int(text)


def _moment(text: str, kind: str) -> object:
    with suppress(ValueError):
        moment = _MOMENTS[kind][0].fromisoformat(text)
        if getattr(moment, "tzinfo", None) is None and getattr(moment, "year", 1900) >= 1900:
            return moment
    return None


_LOOKS = {
    # size, colour, bold
    "title": (20, INK, True),
    "heading": (14, ACCENT, True),
    "subheading": (12, INK, True),
    "caption": (10, INK, True),
    "entry": (10, INK, True),
    "note": (10, MUTED, False),
    "detail": (10, MUTED, False),
    "link": (11, ACCENT, False),
}
_TEXT_COLUMN, _TEXT_POINTS, _WIDEST_COLUMN = 92, 478, 60
_MARGIN_INCHES = 0.5
_TALLEST_ROW, _PICTURE_PIXELS, _ROW_PIXELS = 400, 640, 20


def write(layout: Layout) -> bytes:
    return _Writer(layout).write()


def _font(style: str) -> Font:
    size, colour, bold = _LOOKS.get(style, (11, INK, False))
    return Font(name="Consolas" if style == "code" else "Calibri", size=size, color=colour, bold=bold)


class _Writer:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._book = Workbook()
        self._book.remove(self._book.worksheets[0])
        self._anchors: dict[str, str] = {}
        self._links: list[tuple[Any, str]] = []
        self._last_rows: dict[Any, int] = {}
        self._open(layout.words.report)

    def write(self) -> bytes:
        layout = self._layout
        self._line(layout.title, "title")
        self._line(layout.day, "note")
        for part in layout.parts:
            self._row += 1
            if part.anchor == "sources":
                self._open(part.heading)
            self._line(part.heading, "heading", part.anchor)
            for element in part.elements:
                self._add(element)
            self._last_rows[self._sheet] = self._row
        for sheet, last_row in self._last_rows.items():
            # LibreOffice shrinks a sheet to the page's width only if it has more than one column to print.
            sheet.print_area = f"A1:{get_column_letter(max(sheet.max_column, 2))}{last_row}"
        for cell, anchor in self._links:
            cell.hyperlink = Hyperlink(ref=cell.coordinate, location=self._anchors[anchor])
        self._book.properties.title, self._book.properties.creator = layout.title, "Citewell"
        self._book.properties.created = self._book.properties.modified = layout.made
        # The workbook's own `save` would put the present time there.
        ExcelWriter(self._book, ZipFile(file := BytesIO(), "w")).save()
        return without_times(file.getvalue())

    def _new_sheet(self, name: str) -> Any:
        sheet = self._book.create_sheet(name)
        sheet.sheet_properties.pageSetUpPr.fitToPage = True
        sheet.page_setup.fitToHeight, sheet.page_setup.paperSize = 0, sheet.PAPERSIZE_A4
        sheet.page_margins.left = sheet.page_margins.right = _MARGIN_INCHES
        return sheet

    def _open(self, name: str) -> None:
        self._sheet, self._row = self._new_sheet(name), 1
        self._sheet.sheet_format.defaultColWidth = 5
        self._sheet.sheet_view.showGridLines = False
        self._sheet.column_dimensions["A"].width = _TEXT_COLUMN

    def _add(self, element: Element) -> None:
        match element:
            case ReportParagraph():
                self._paragraph(element)
            case BulletList():
                for mark, item in element.marked:
                    self._paragraph(item, f"{'    ' * element.depth}{mark} ")
            case ReportGrid():
                self._link(self._sheet.cell(self._row, 1), element.name)
                self._line(element.name, "link", beside=element.caption)
                for note in element.notes:
                    self._paragraph(note)
                self._table(element)
            case Picture():
                self._paragraph(element.caption)
                image = Image(BytesIO(element.png))
                image.width, image.height = _PICTURE_PIXELS, round(_PICTURE_PIXELS * element.aspect)
                self._sheet.add_image(image, f"A{self._row}")
                self._row += image.height // _ROW_PIXELS + 2

    def _paragraph(self, paragraph: ReportParagraph, mark: str = "") -> None:
        if len(paragraph.spans) == 1 and paragraph.spans[0].link:
            self._link(self._sheet.cell(self._row, 1), paragraph.spans[0].link)
            self._line(mark + paragraph.text, "link")
        else:
            first = self._row
            self._line(mark + paragraph.text, paragraph.style, paragraph.anchor, beside=paragraph)
            if self._row == first + 1 and any(span.bold or span.italic or span.code for span in paragraph.spans):
                cell = self._sheet.cell(first, 1)
                put_spans(cell, [*[TextSpan(mark)] * bool(mark), *paragraph.spans], cell.font.size)

    def _line(self, text: str, style: str, anchor: str = "", beside: ReportParagraph | None = None) -> None:
        """A cell holds one link, so the markers of `beside` are repeated to its right, one in a cell."""
        sheet, font = self._sheet, _font(style)
        if anchor:
            self._anchors[anchor] = f"'{sheet.title}'!A{self._row}"
        self._markers(sheet, self._row, beside)
        size = font.size or 11
        lines, most = wrapped(text, _TEXT_POINTS / size), int(_TALLEST_ROW / (size * 1.4)) - 1
        # Excel shows no more of a cell than its tallest row holds.
        for start in range(0, len(lines), most):
            cell, shown = sheet.cell(self._row, 1), lines[start : start + most]
            put_text(cell, text if len(lines) <= most else "\n".join(shown))
            cell.font = font
            cell.alignment = Alignment(wrap_text=True, vertical="bottom" if style == "entry" else "top")
            sheet.row_dimensions[self._row].height = len(shown) * size * 1.4 + (12 if style == "entry" else 4)
            self._row += 1

    def _markers(self, sheet: Any, row: int, paragraph: ReportParagraph | None) -> None:
        links = {span.link: span.text for span in paragraph.spans if span.link} if paragraph else {}
        for column, (anchor, text) in enumerate(links.items(), 2):
            put_text(cell := sheet.cell(row, column), text)
            cell.alignment = Alignment(vertical="top")
            self._link(cell, anchor)

    def _link(self, cell: Any, anchor: str) -> None:
        cell.font = _font("link")
        self._links.append((cell, anchor))

    def _table(self, grid: ReportGrid) -> None:
        """Its headings are in the first row, where filters and other programs look for them."""
        sheet = self._new_sheet(grid.name)
        self._anchors[grid.name] = f"'{grid.name}'!A1"
        for n, (column, typed) in enumerate(zip(grid.columns, grid.result.columns, strict=True)):
            side = "right" if column.numeric else "left"
            # A program finds a column by the name that its query gave it.
            put_text(head := sheet.cell(1, n + 1), column.heading.replace(spelled_out(typed.name), typed.name, 1))
            head.font, head.fill = Font(name="Calibri", size=11, bold=True), PatternFill("solid", fgColor=TINT)
            head.alignment = Alignment(horizontal=side, wrap_text=True, indent=2 if column.numeric else 1)
            longest = max(map(ems, column.cells), default=0) + (
                min(column.places, 10) * 0.6 if column.places > 4 else 0
            )
            width = 2 * max(longest, ems(column.heading) + 2) + 3
            sheet.column_dimensions[get_column_letter(n + 1)].width = min(width, _WIDEST_COLUMN)
            alignment = Alignment(horizontal=side, vertical="top", indent=1, wrap_text=width > _WIDEST_COLUMN)
            for number, row in enumerate(grid.result.rows, 2):
                put_value(cell := sheet.cell(number, n + 1), row[n], typed.type, column)
                cell.alignment = alignment
                if column.is_bold(number - 2):
                    cell.font = Font(name="Calibri", size=11, bold=True)
        sheet.freeze_panes, sheet.print_title_rows, sheet.auto_filter.ref = "A2", "1:1", sheet.dimensions
        sheet.page_setup.orientation = "landscape" if len(grid.columns) > 6 else "portrait"
        below = len(grid.result.rows) + 3
        self._markers(sheet, below + len(grid.notes), grid.caption)
        for number, text in enumerate([*(note.text for note in grid.notes), grid.name], below):
            put_text(cell := sheet.cell(number, 1), text)
            cell.font = _font("note")
