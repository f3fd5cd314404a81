"""A table as blocks small enough to store and show, each with the headings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from citewell.core.blocks import Block, Cell
from citewell.core.tables import table_block
from citewell.ingest.parsers.sheets.grid import Area, Entry, Row, Sheet, between
from citewell.ingest.parsers.sheets.layout import Table

MOST_ROWS = 500
MOST_CELLS = 10_000
MOST_CHARACTERS = 100_000

T = TypeVar("T")
Merged = list[tuple[Area, Entry]]


def table_blocks(sheet: Sheet, table: Table) -> Iterator[Block]:
    headings = cells_of_rows(table, table.header)
    left, right = table.columns[0], table.columns[-1]
    merged: Merged = []
    for number, rows in enumerate(in_parts(table.body, _texts, len(table.columns), len(table.header))):
        placed = rows if number else [*table.header, *rows]
        places = [sheet.locator(row.number, left, row.number, right) for row in placed]
        # A merged cell that the cut runs through is given again.
        merged = [(area, entry) for area, entry in merged if area.bottom >= rows[0].number] + _merged(table, rows)
        yield table_block(
            headings + _cells(table.columns, rows, merged, len(table.header)),
            header_rows=len(table.header),
            caption=table.caption,
            locator=sheet.locator(placed[0].number, left, placed[-1].number, right),
            row_places=[*[None] * (len(table.header) + len(rows) - len(placed)), *places],
        )


def cells_of_rows(table: Table, rows: Sequence[Row]) -> list[Cell]:
    return _cells(table.columns, rows, _merged(table, rows), 0)


def in_parts(body: Iterable[T], texts: Callable[[T], Iterable[str]], width: int, headings: int) -> Iterator[list[T]]:
    """The rows of each block, leaving room for this many rows of headings."""
    most = min(MOST_ROWS, MOST_CELLS // width) - headings
    rows: list[T] = []
    characters = 0
    for row in body:
        length = sum(map(len, texts(row)))
        if rows and (len(rows) >= most or characters + length > MOST_CHARACTERS):
            yield rows
            rows, characters = [], 0
        rows.append(row)
        characters += length
    yield rows


def _texts(row: Row) -> Iterator[str]:
    return (entry.text for entry in row.cells.values())


def _merged(table: Table, rows: Sequence[Row]) -> Merged:
    cells = ((row.number, col, entry) for row in (rows if table.merges else ()) for col, entry in row.cells.items())
    return [(area, entry) for number, col, entry in cells if (area := table.merges.get((number, col)))]


def _cells(columns: Sequence[int], rows: Sequence[Row], merged: Merged, first: int) -> list[Cell]:
    """Spans count only the rows and columns that the table has."""
    numbers = [row.number for row in rows]
    spanning: dict[tuple[int, int], Cell | None] = {}
    for area, entry in merged:
        down, across = between(numbers, area.top, area.bottom), between(columns, area.left, area.right)
        top, height, width = first + down.start, down.stop - down.start, across.stop - across.start
        spanning |= {(top + r, across.start + c): None for r in range(height) for c in range(width)}
        spanning[top, across.start] = Cell(row=top, col=across.start, row_span=height, col_span=width, text=entry.text)
    cells = []
    for index, row in enumerate(rows, first):
        for position, col in enumerate(columns):
            if not spanning or (index, position) not in spanning:
                cells.append(Cell(row=index, col=position, text=row.cells[col].text if col in row.cells else ""))
            elif cell := spanning[index, position]:
                cells.append(cell)
    return cells
