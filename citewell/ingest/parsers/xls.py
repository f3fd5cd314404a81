"""Excel 97-2003 workbooks."""

import io
import struct
from pathlib import Path

import xlrd
from xlrd.biffh import XLRDError
from xlrd.book import Book
from xlrd.compdoc import CompDocError

from citewell.core.blocks import Parsed
from citewell.core.errors import UnreadableFile
from citewell.ingest.parsers.sheets.assembly import assemble
from citewell.ingest.parsers.sheets.grid import Area, CellCount, Entry, Sheet, damaged, tidy
from citewell.ingest.parsers.sheets.looks import WHITE, Colour, Look
from citewell.ingest.parsers.sheets.number_formats import built_in, hides_text, shown
from citewell.ingest.parsers.sheets.omissions import Cause, Omissions

_FAULTS = (XLRDError, CompDocError, struct.error, LookupError, ValueError, AssertionError, TypeError)
_SOLID = 1
_BOLD_WEIGHT = 600
_TWIPS_A_POINT = 20


def parse(path: Path) -> Parsed:
    omissions, count = Omissions(), CellCount()
    sheets = []
    try:
        book = xlrd.open_workbook(
            file_contents=path.read_bytes(),
            logfile=io.StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
        )
        styles = [_style(book, index) for index in range(len(book.xf_list))]
        for index in range(book.nsheets):
            source = book.sheet_by_index(index)
            if source.visibility:
                omissions.note(Cause.HIDDEN_SHEET, source.name)
            else:
                sheets.append(_sheet(book, source, styles, omissions, count))
            book.unload_sheet(index)
    except _FAULTS as fault:
        if "encrypted" in str(fault):
            raise UnreadableFile(
                "The file is locked with a password.", "Save a copy without one.", "locked_file"
            ) from None
        raise damaged() from fault
    return assemble(sheets, omissions)


def _style(book: Book, index: int) -> tuple[str, Look]:
    style = book.xf_list[index]
    font, fill = book.font_list[style.font_index], style.background
    paper: Colour | None = WHITE
    if fill and fill.fill_pattern:
        paper = book.colour_map.get(fill.pattern_colour_index) if fill.fill_pattern == _SOLID else None
    look = Look(
        ink=book.colour_map.get(font.colour_index),
        paper=paper,
        points=font.height / _TWIPS_A_POINT,
        bold=bool(font.bold) or font.weight >= _BOLD_WEIGHT,
    )
    known = book.format_map.get(style.format_key)
    return (known.format_str if known else "") or built_in(style.format_key), look


def _sheet(
    book: Book, source: xlrd.sheet.Sheet, styles: list[tuple[str, Look]], omissions: Omissions, count: CellCount
) -> Sheet:
    sheet = Sheet(source.name)
    for row in range(source.nrows):
        cells = sheet.rows[row + 1] = {}
        for col, (kind, value) in enumerate(zip(source.row_types(row), source.row_values(row), strict=True)):
            if value == "" or (kind == xlrd.XL_CELL_TEXT and not tidy(str(value))):
                continue
            code, look = styles[source.cell_xf_index(row, col)]
            entry = _entry(kind, value, code, look.bold, book.datemode == 1)
            if entry.text and look.visible:
                cells[col + 1] = entry
            else:
                omissions.note(Cause.INVISIBLE, sheet.place(row + 1, col + 1))
        count.add(len(cells))
    for top, bottom, left, right in source.merged_cells:
        sheet.merges[top + 1, left + 1] = Area(top + 1, left + 1, bottom, right)
    for row, col in source.cell_note_map:
        omissions.note(Cause.COMMENT, sheet.place(row + 1, col + 1))
    filtered = any(name.name == "_FilterDatabase" and name.scope == source.number for name in book.name_obj_list)
    rows = [n + 1 for n, row in source.rowinfo_map.items() if row.hidden and not row.outline_level and not filtered]
    columns = {n + 1 for n, column in source.colinfo_map.items() if column.hidden and not column.outline_level}
    omissions.remove_hidden(sheet, rows, columns)
    return sheet


def _entry(kind: int, value: str | float, code: str, bold: bool, from_1904: bool) -> Entry:
    if isinstance(value, str):
        return Entry("" if hides_text(code) else tidy(value), bold=bold)
    if kind == xlrd.XL_CELL_BOOLEAN:
        return Entry("TRUE" if value else "FALSE", "boolean")
    if kind == xlrd.XL_CELL_ERROR:
        return Entry(xlrd.error_text_from_code.get(int(value), "#N/A"), "error")
    return shown(float(value), code, from_1904=from_1904, bold=bold)
