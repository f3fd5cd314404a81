"""A document's table, typed by the rules for sheets."""

import re
from collections.abc import Sequence
from dataclasses import replace

from citewell.core.blocks import Block, ParseWarning
from citewell.core.data_tables import DataTable
from citewell.ingest.parsers.sheets.extraction import typed_table
from citewell.ingest.parsers.sheets.grid import CellRange, Merges, Sheet, SheetCell, SheetRow, tidy
from citewell.ingest.parsers.sheets.table_detection import DetectedTable

_CELL = re.compile(r" \(Table![A-Z]+\d+\)")
_THOUSANDS = re.compile(r"(?<![\d.])[1-9]\d{0,2},\d{3}(?!\d)")


def typed(blocks: Sequence[Block]) -> tuple[DataTable, list[ParseWarning]]:
    """The blocks are the parts of one table, and each repeats its headings."""
    first = blocks[0]
    # A document has no separator to tell its decimal mark by, and 1,234 in print is hardly ever a fraction.
    sheet = Sheet("Table", comma_separated=any(_THOUSANDS.search(block.text) for block in blocks))
    merges: Merges = {}
    above = 0
    for block in blocks:
        skipped = 0 if block is first else block.header_rows
        for cell in block.cells:
            if cell.row >= skipped and (text := tidy(cell.text)):
                row, col = above + cell.row - skipped + 1, cell.col + 1
                sheet.rows.setdefault(row, {})[col] = SheetCell(text)
                if cell.row_span > 1 or cell.col_span > 1:
                    merges[row, col] = CellRange(row, col, row + cell.row_span - 1, col + cell.col_span - 1)
        above += max(cell.row + cell.row_span for cell in block.cells) - skipped
    rows = [SheetRow(number, cells) for number, cells in sorted(sheet.rows.items())]
    table = DetectedTable(
        header=[row for row in rows if row.number <= first.header_rows],
        body=[row for row in rows if row.number > first.header_rows],
        titles=[first.caption] if first.caption else [],
        columns=sorted({col for row in rows for col in row.cells}),
        merges=merges,
    )
    data, doubts = typed_table(sheet, table, sheet.name)
    return data, [replace(doubt, message=_CELL.sub("", doubt.message)) for doubt in doubts]
