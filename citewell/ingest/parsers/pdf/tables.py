"""Rows of text become table blocks."""

from collections.abc import Sequence

from citewell.core.blocks import Cell
from citewell.core.tables import table_block
from citewell.ingest.parsers.pdf.captions import TABLE_TITLE, UNITS
from citewell.ingest.parsers.pdf.drafts import Part
from citewell.ingest.parsers.pdf.geometry import Frame, Rect, around
from citewell.ingest.parsers.pdf.grid import Grid, grid_of
from citewell.ingest.parsers.pdf.headers import header_rows, later_headers, spread_headings
from citewell.ingest.parsers.pdf.layout import Region
from citewell.ingest.parsers.pdf.prose import prose_parts
from citewell.ingest.parsers.pdf.rules import Rules, rules_among
from citewell.ingest.parsers.pdf.spans import span_boxes, stack_headings
from citewell.ingest.parsers.pdf.text import Row, joined


def table_parts(rows: Sequence[Row], frame: Frame, shapes: Sequence[Rect], region: Region | None = None) -> list[Part]:
    """A table for each set of column headings, after any title or units among them. Nothing for a single column."""
    if len(rows) < 2:
        return []
    rules = rules_among([run.rect for row in rows for run in row], shapes)
    grid = grid_of(rows, rules, region)
    if len(grid.columns) < 2:
        return []
    tops = [min(slot.rect.y0 for slot in grid.rows[at]) for at in later_headers(grid.rows)]
    pieces: list[list[Row]] = [[] for _ in range(len(tops) + 1)]
    for row in rows:
        pieces[sum(top < row[0].rect.mid_y for top in tops)].append(row)
    parts = []
    for piece in filter(None, pieces):
        loose = _loose_rows(piece, grid)
        body = [row for row in piece if row not in loose]
        own = grid if len(body) == len(rows) else grid_of(body, rules, region)
        units = " ".join(row[0].text for row in loose if not TABLE_TITLE.match(row[0].text))
        parts += [*prose_parts([joined(row) for row in loose], frame, {}), _table(own, rules, frame, units)]
    return parts


def _loose_rows(rows: Sequence[Row], grid: Grid) -> list[Row]:
    """The table's title, and a line of units that stands over some columns but holds for all."""
    loose = [rows[0]] if len(rows[0]) == 1 and TABLE_TITLE.match(rows[0][0].text) and len(rows) > 2 else []
    for run, *others in rows[: min(5, len(rows) - 2)]:
        bracketed = run.text[0] == "(" and run.text[-1] == ")"
        if not others and bracketed and UNITS.search(run.text) and run.rect.x0 > grid.columns[0].x1:
            loose.append([run])
    return loose


def _table(grid: Grid, rules: Rules, frame: Frame, units: str) -> Part:
    count, guessed = header_rows(grid.rows, rules)
    spread_headings(grid, count, rules)
    count = stack_headings(grid, count, rules)
    if grid.boxed:
        span_boxes(grid, count, rules)
    cells = [
        Cell(row=at, col=slot.first, row_span=slot.rows, col_span=slot.last - slot.first + 1, text=slot.text)
        for at, row in enumerate(grid.rows)
        for slot in row
    ]
    rect = around(slot.rect for row in grid.rows for slot in row)
    extents = [around(slot.rect for slot in [slot for slot in row if slot.rows == 1] or row) for row in grid.rows]
    places = [frame.box(Rect(rect.x0, extent.y0, rect.x1, extent.y1)) for extent in extents]
    return Part(
        block=table_block(cells, header_rows=count, caption=units, box=frame.box(rect), row_places=places),
        rect=rect,
        size=grid.rows[-1][0].runs[0].size,
        columns=tuple((column.x0, column.x1) for column in grid.columns),
        header_guessed=guessed,
    )
