"""A table as blocks small enough to store and show, each with the headings."""

from collections.abc import Iterator, Sequence

from citewell.core.blocks import Block, Cell
from citewell.core.tables import table_block
from citewell.ingest.parsers.sheets.grid import Row, Sheet, between
from citewell.ingest.parsers.sheets.layout import Table

MOST_ROWS = 500
MOST_CELLS = 10_000


def table_blocks(sheet: Sheet, table: Table) -> Iterator[Block]:
    headings = cells_of_rows(table, table.header)
    size = max(min(MOST_ROWS, MOST_CELLS // len(table.columns)) - len(table.header), 1)
    left, right = table.columns[0], table.columns[-1]
    tall = (
        [
            (area, row.cells[col])
            for row in table.body
            for col in row.cells
            if (area := table.merges.get((row.number, col)))
        ]
        if table.merges
        else []
    )
    for start in range(0, len(table.body) or 1, size):
        rows = table.body[start : start + size]
        placed = rows if start else [*table.header, *rows]
        places = [sheet.locator(row.number, left, row.number, right) for row in placed]
        # A merged cell that the cut runs through is given again.
        top = rows[0].number if rows else 0
        carried = {
            (top, area.left): (area._replace(top=top), entry) for area, entry in tall if area.top < top <= area.bottom
        }
        part = table
        if carried:
            rows = [Row(top, rows[0].cells | {col: entry for (_, col), (_, entry) in carried.items()}), *rows[1:]]
            part = Table((), rows, (), table.columns, table.merges | {at: area for at, (area, _) in carried.items()})
        yield table_block(
            headings + cells_of_rows(part, rows, len(table.header)),
            header_rows=len(table.header),
            caption=table.caption,
            locator=sheet.locator(placed[0].number, left, placed[-1].number, right),
            row_places=[*[None] * (len(table.header) + len(rows) - len(placed)), *places],
        )


def cells_of_rows(table: Table, rows: Sequence[Row], first: int = 0) -> list[Cell]:
    """Spans count only the rows and columns that the table has."""
    numbers = [row.number for row in rows]
    spanning: dict[tuple[int, int], Cell | None] = {}
    for index, row in enumerate(rows if table.merges else (), first):
        for col, entry in row.cells.items():
            if area := table.merges.get((row.number, col)):
                down, across = between(numbers, area.top, area.bottom), between(table.columns, area.left, area.right)
                height, width = down.stop - down.start, across.stop - across.start
                spanning |= {(index + r, across.start + c): None for r in range(height) for c in range(width)}
                spanning[index, across.start] = Cell(
                    row=index, col=across.start, row_span=height, col_span=width, text=entry.text
                )
    cells = []
    for index, row in enumerate(rows, first):
        for position, col in enumerate(table.columns):
            if not spanning or (index, position) not in spanning:
                cells.append(Cell(row=index, col=position, text=row.cells[col].text if col in row.cells else ""))
            elif cell := spanning[index, position]:
                cells.append(cell)
    return cells
