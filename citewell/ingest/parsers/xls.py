"""Excel 97-2003 workbooks."""

import io
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import olefile
import xlrd
from xlrd.biffh import XLRDError
from xlrd.book import Book
from xlrd.compdoc import CompDocError
from xlrd.formula import FMLA_TYPE_CELL, FormulaError, decompile_formula

from citewell.core.blocks import Parsed
from citewell.ingest.parsers.sheets.extraction import assemble
from citewell.ingest.parsers.sheets.grid import (
    WHITE,
    CellCount,
    CellRange,
    CellStyle,
    Colour,
    OmissionCause,
    Omissions,
    Sheet,
    SheetCell,
    damaged,
    locked,
    tidy,
)
from citewell.ingest.parsers.sheets.number_formats import built_in, hides_text, shown
from citewell.ingest.parsers.sheets.totals import sums_own_column
from citewell.ingest.parsers.text_marks import marked_text

# xlrd meets most damage with whatever error its next step happens to raise.
_FAULTS = (
    *(XLRDError, CompDocError, FormulaError, struct.error, OSError, NotImplementedError),
    *(LookupError, ValueError, ArithmeticError, AssertionError, TypeError, AttributeError),
)
_SOLID = _SUPERSCRIPT = 1
_BOLD_WEIGHT = 600
_TWIPS_A_POINT = 20
_BEGIN, _END, _FORMULA, _SHAPE, _FILTERING, _RULE = 0x809, 0x0A, 0x06, 0x5D, 0x9B, 0x1B0
_WORKSHEET = b"\x10\x00"
# The shapes that show nothing of their own: groups, lines, comments and the buttons of a filter.
_BLANK_SHAPES = (0, 1, 20, 25)

Records = defaultdict[int, list[bytes]]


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
        skipped = _skipped_records(path)
        for index in range(book.nsheets):
            records: Records = next(skipped, defaultdict(list))
            source = book.sheet_by_index(index)
            if source.visibility:
                omissions.note(OmissionCause.HIDDEN_SHEET, source.name)
            else:
                sheets.append(_sheet(book, source, records, styles, omissions))
                count.add(sum(map(len, sheets[-1].rows.values())))
            book.unload_sheet(index)
    except _FAULTS as fault:
        raise (locked() if "encrypted" in str(fault) else damaged()) from fault
    return assemble(sheets, omissions)


def _skipped_records(path: Path) -> Iterator[Records]:
    """For each worksheet, the records that matter here and that xlrd passes over."""
    with olefile.OleFileIO(str(path)) as container:
        data = container.openstream("Workbook").read() if container.exists("Workbook") else b""
    records: Records = defaultdict(list)
    position = depth = 0
    while position + 4 <= len(data):
        kind, length = struct.unpack_from("<HH", data, position)
        position += 4 + length
        depth += (kind == _BEGIN) - (kind == _END)
        if depth == 1 and kind in (_BEGIN, _FORMULA, _SHAPE, _FILTERING, _RULE):
            records[kind].append(data[position - length : position])
        elif depth == 0 and kind == _END:
            if records[_BEGIN][0][2:4] == _WORKSHEET:
                yield records
            records = defaultdict(list)


def _sums(book: Book, formulas: list[bytes]) -> Iterator[tuple[int, int]]:
    for record in formulas:
        row, col, length = struct.unpack_from("<HH16xH", record)
        # xlrd cannot spell every formula, and the cell has its result anyway.
        with suppress(*_FAULTS):
            text = decompile_formula(book, record[22:], length, FMLA_TYPE_CELL, row, col)
            if text and sums_own_column(text.replace(".0,", ","), row + 1, col + 1):
                yield row + 1, col + 1


def _style(book: Book, index: int) -> tuple[str, CellStyle]:
    style = book.xf_list[index]
    fill = style.background
    paper: Colour | None = WHITE
    if fill and fill.fill_pattern:
        paper = book.colour_map.get(fill.pattern_colour_index) if fill.fill_pattern == _SOLID else None
    look = _with_font(book, CellStyle(paper=paper), style.font_index)
    known = book.format_map.get(style.format_key)
    return (known.format_str if known else "") or built_in(style.format_key), look


def _with_font(book: Book, look: CellStyle, index: int) -> CellStyle:
    font = book.font_list[index]
    return replace(
        look,
        ink=book.colour_map.get(font.colour_index),
        points=font.height / _TWIPS_A_POINT,
        bold=bool(font.bold) or font.weight >= _BOLD_WEIGHT,
        struck=bool(font.struck_out),
        raised=font.escapement == _SUPERSCRIPT,
        font=font.name,
    )


def _runs(book: Book, text: str, look: CellStyle, fonts: list[tuple[int, int]]) -> list[tuple[str, CellStyle]]:
    """The stretches of a cell whose font changes at these offsets."""
    starts = [(0, look), *((start, _with_font(book, look, index)) for start, index in fonts)]
    ends = [*(start for start, _ in fonts), len(text)]
    return [(text[start:end], own) for (start, own), end in zip(starts, ends, strict=True)]


def _sheet(
    book: Book, source: xlrd.sheet.Sheet, records: Records, styles: list[tuple[str, CellStyle]], omissions: Omissions
) -> Sheet:
    sheet = Sheet(source.name, sums=set(_sums(book, records[_FORMULA])))
    # A rule may colour these cells, so that white text shows.
    ruled = [struct.unpack_from("<4x4H", record) for record in records[_RULE]]
    painted = [CellRange(top, left, bottom, right) for top, bottom, left, right in ruled]
    rich = source.rich_text_runlist_map
    for row in range(source.nrows):
        cells = sheet.rows[row + 1] = {}
        for col, (kind, value) in enumerate(zip(source.row_types(row), source.row_values(row), strict=True)):
            if value == "" or (kind == xlrd.XL_CELL_TEXT and not tidy(str(value))):
                continue
            code, look = styles[source.cell_xf_index(row, col)]
            runs = _runs(book, str(value), look, fonts) if (fonts := rich.get((row, col))) else []
            seen = [own.run(text) for text, own in runs if own.visible]
            entry = _entry(kind, marked_text(seen) if runs else value, code, look.bold, book.datemode == 1)
            visible = bool(runs) or look.visible
            if entry.text and (visible or any(area.holds(row, col) for area in painted)):
                cells[col + 1] = entry if runs else look.applied_to(entry)
                if not visible:
                    omissions.note(OmissionCause.CONDITIONAL, sheet.place(row + 1, col + 1))
            if col + 1 not in cells or len(seen) < len(runs):
                omissions.note(OmissionCause.INVISIBLE, sheet.place(row + 1, col + 1))
    for top, bottom, left, right in source.merged_cells:
        sheet.merges[top + 1, left + 1] = CellRange(top + 1, left + 1, bottom, right)
    for row, col in source.cell_note_map:
        omissions.note(OmissionCause.COMMENT, sheet.place(row + 1, col + 1))
    if shapes := sum(struct.unpack_from("<4xH", record)[0] not in _BLANK_SHAPES for record in records[_SHAPE]):
        omissions.note(OmissionCause.DRAWING, sheet.name, shapes)
    filtered = bool(records[_FILTERING])
    rows = [n + 1 for n, row in source.rowinfo_map.items() if row.hidden and not row.outline_level and not filtered]
    columns = {n + 1 for n, column in source.colinfo_map.items() if column.hidden and not column.outline_level}
    omissions.remove_hidden(sheet, rows, columns)
    return sheet


def _entry(kind: int, value: str | float, code: str, bold: bool, from_1904: bool) -> SheetCell:
    if isinstance(value, str):
        return SheetCell("" if hides_text(code) else tidy(value), bold=bold)
    if kind == xlrd.XL_CELL_BOOLEAN:
        return SheetCell("TRUE" if value else "FALSE", "boolean")
    if kind == xlrd.XL_CELL_ERROR:
        return SheetCell(xlrd.error_text_from_code.get(int(value), "#N/A"), "error")
    return shown(float(value), code, from_1904=from_1904, bold=bold)
