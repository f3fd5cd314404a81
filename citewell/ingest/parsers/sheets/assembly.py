"""Sheets of cells to blocks, typed tables and warnings."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from citewell.core.blocks import Block, Parsed, ParseWarning
from citewell.core.data_tables import DataTable
from citewell.ingest.parsers.outline import with_sections
from citewell.ingest.parsers.sheets.grid import CellCount, Row, Sheet
from citewell.ingest.parsers.sheets.layout import Table, lay_out, line_text
from citewell.ingest.parsers.sheets.omissions import Cause, Omissions
from citewell.ingest.parsers.sheets.regions import regions
from citewell.ingest.parsers.sheets.shapes import is_note
from citewell.ingest.parsers.sheets.table_blocks import table_blocks
from citewell.ingest.parsers.sheets.typed_tables import Names, typed_table

_DOUBTS_OF_A_KIND = 10


def assemble(sheets: Iterable[Sheet], omissions: Omissions, title: str = "") -> Parsed:
    blocks: list[Block] = []
    tables: list[DataTable] = []
    doubts: list[ParseWarning] = []
    names, count = Names(), CellCount()
    for sheet in sheets:
        rows = [Row(number, cells) for number, cells in sorted(sheet.rows.items()) if cells]
        _note_errors(sheet, rows, omissions)
        if sheet.name and (rows or sheet.drawings):
            blocks.append(Block(kind="heading", text=sheet.name, level=1, locator=sheet.place(1, 1)))
        for item in (item for region in (regions(rows) if rows else ()) for item in lay_out(region, sheet.merges)):
            if isinstance(item, Table):
                # A table's empty cells take room too.
                count.add((len(item.header) + len(item.body)) * len(item.columns))
                blocks += table_blocks(sheet, item)
                table, warnings = typed_table(sheet, item, names.unique(sheet.name or "Table"))
                tables.append(table)
                doubts += warnings
            else:
                blocks.append(_line(sheet, item))
        blocks += [Block(kind=d.kind, text=d.text, locator=sheet.place(d.row, d.col)) for d in sorted(sheet.drawings)]
    return Parsed(
        title=title,
        blocks=with_sections(blocks),
        warnings=(*omissions.warnings(), *_shortened(doubts)),
        tables=tuple(tables),
    )


def _line(sheet: Sheet, row: Row) -> Block:
    text, locator = line_text(row), sheet.locator(row.number, min(row.cells), row.number, max(row.cells))
    return Block(kind="footnote" if is_note(text) else "paragraph", text=text, locator=locator)


def _note_errors(sheet: Sheet, rows: Sequence[Row], omissions: Omissions) -> None:
    for row in rows:
        for col, entry in row.cells.items():
            if entry.kind == "error":
                omissions.note(Cause.ERROR, sheet.place(row.number, col))


def _shortened(doubts: Sequence[ParseWarning]) -> Iterator[ParseWarning]:
    seen: Counter[str] = Counter()
    for doubt in doubts:
        seen[doubt.code] += 1
        if seen[doubt.code] <= _DOUBTS_OF_A_KIND:
            yield doubt
    for code, count in seen.items():
        if count > _DOUBTS_OF_A_KIND:
            yield ParseWarning(code, f"The same holds for {count - _DOUBTS_OF_A_KIND:,} more columns or tables.")
