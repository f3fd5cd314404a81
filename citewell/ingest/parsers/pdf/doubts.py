"""Decides how much of the layout model a page needs, from what reading it by alignment has left in doubt.

The whole model takes about fifteen times as long as the rest of a page's reading, and its network for a table's grid
about twice. Only a table of amounts, with nothing around it that may belong to it, does without the whole model.
"""

from collections.abc import Sequence
from itertools import islice, pairwise

from citewell.ingest.parsers.pdf.captions import FIGURE_TITLE, TABLE_TITLE, UNITS
from citewell.ingest.parsers.pdf.content import PageContent
from citewell.ingest.parsers.pdf.drafts import Doubt, DraftBlock
from citewell.ingest.parsers.pdf.geometry import PageFrame, Rect, around
from citewell.ingest.parsers.pdf.table_grid import GridCell, RulingLines, TableGrid, is_gapped, is_number
from citewell.ingest.parsers.pdf.text import PdfRun, rows_of, runs_of

_MOST_MODELLED_RUNS = 3_000
_LARGEST_MODELLED_PAGE = 2_400 * 3_400
"""A0, in square points. The model's time and memory grow with a page's area and with the square of its runs."""
_FEWEST_SHAPES = 6
"""Of a chart or a diagram."""
_TALLEST_LINE = 16
"""Of ordinary text, in points."""


def page_doubt(content: PageContent, parts: Sequence[DraftBlock]) -> Doubt:
    """`parts` are the page as it was read by alignment."""
    frame = content.main.frame
    if not 0 < len(content.main.spans) <= _MOST_MODELLED_RUNS or frame.width * frame.height > _LARGEST_MODELLED_PAGE:
        return Doubt.NONE
    tables = [part for part in parts if part.block.kind == "table"]
    if any(part.block.kind == "figure" for part in parts) or _has_columns(parts) or _has_drawing(content, tables):
        return Doubt.LAYOUT
    if not tables:
        return Doubt.NONE
    # A chart's labels and values line up as a table's do.
    if any(FIGURE_TITLE.match(part.block.text) for part in parts):
        return Doubt.LAYOUT
    unusual = content.scanned or content.asides or frame.held or frame.shown or frame.mirrored
    # A later table without headings is often the rest of the one before.
    if unusual or not all(table.block.header_rows for table in tables[1:]) or _has_strays(content, tables):
        return Doubt.LAYOUT
    return max(table.doubt for table in tables)


def _has_columns(parts: Sequence[DraftBlock]) -> bool:
    """Whether reading goes back up the page, other than from a table's line of units to the table around it."""
    return any(
        len(one.block.boxes) > 1 or (following.rect.y0 < one.rect.y0 and not following.rect.holds(one.rect))
        for one, following in pairwise(parts)
        if following.label != "aside"
    )


def _has_drawing(content: PageContent, tables: Sequence[DraftBlock]) -> bool:
    """The shading of tables and of lines of text is no drawing, and nor is a row of marks in a footer."""
    shaded = [table.rect.grown(3 * table.size) for table in tables]
    tall = (shape for shape in content.shapes if shape.height > 6 and shape.width < 0.6 * content.main.frame.width)
    shapes = [shape for shape in tall if not any(area.holds(shape) for area in shaded)]
    if len(shapes) < _FEWEST_SHAPES or around(shapes).height < _TALLEST_LINE:
        return False
    lines = [run.rect for run in runs_of(content.main.spans)]
    marks = (shape for shape in shapes if not any(_is_within(shape, line.grown(3)) for line in lines))
    return len(list(islice(marks, _FEWEST_SHAPES))) == _FEWEST_SHAPES


def _is_within(inner: Rect, outer: Rect) -> bool:
    return outer.y0 <= inner.y0 and inner.y1 <= outer.y1 and outer.x0 <= inner.x0 and inner.x1 <= outer.x1


def _has_strays(content: PageContent, tables: Sequence[DraftBlock]) -> bool:
    """Whether text outside the tables is set like a row, or stands where a part of one of them would."""
    frame = content.main.frame
    rows = rows_of(run for run in runs_of(content.main.spans) if not any(one.rect.holds(run.rect) for one in tables))
    for row in rows:
        run = row[0]
        # A running header or footer often has a gap between its words and its number.
        outermost = (row is rows[0] or row is rows[-1]) and not any(map(is_number, (one.text for one in row[1:-1])))
        if (is_gapped(row) and not outermost) or any(_may_belong(run, table, frame) for table in tables):
            return True
    return False


def _may_belong(run: PdfRun, table: DraftBlock, frame: PageFrame) -> bool:
    gap, labels_end = -run.rect.shared_height(table.rect) / run.size, table.columns[0][1]
    if run.rect.x0 > labels_end:
        reach = 1.5 if table.block.header_rows else 3
        return gap < reach and not frame.centres(run.rect) and not UNITS.search(run.text)
    under_labels = run.rect.y0 > table.rect.mid_y and run.rect.x1 < table.columns[1][0]
    return under_labels and gap < 0.3 and run.size < table.size + 0.1 and run.text[0].isalpha()


def table_doubt(grid: TableGrid, header_rows: int, rules: RulingLines) -> Doubt:
    """Of a grid that was made by alignment, before its headings are stacked and spread."""
    head, body = grid.rows[:header_rows], grid.rows[header_rows:]
    values = [cell for row in body for cell in row if cell.first > 0]
    words = [cell for cell in values if not is_number(cell.text)]
    if 2 * len(words) >= len(values) or not any(cell.first > 0 and is_number(cell.text) for cell in body[-1]):
        return Doubt.LAYOUT
    # A title, or its last line, or a sentence between two tables.
    corner, wide = grid.rows[0][0], [row[0] for row in grid.rows if len(row) == 1 and row[0].last > 0]
    if TABLE_TITLE.match(corner.text) or (corner in wide and (corner.first == 0 or corner.text[:1].islower())):
        return Doubt.LAYOUT
    if any(cell.first == 0 and cell.text.endswith((".", ":")) for cell in wide):
        return Doubt.LAYOUT
    # The headings of another table.
    if any(cell.last > cell.first and any(map(str.isalpha, cell.text)) for cell in words):
        return Doubt.LAYOUT
    unsure = (
        words
        or any(cell.first != cell.last for cell in values)
        or len({cell.first for cell in values}) < len(grid.columns) - 1
        or body[0][0].first > 0
        or any(_may_wrap(row, below, grid, rules) for row, below in pairwise(body))
        or any(
            cell.first and not _is_ruled_off(cell, below[-1], rules) for row, below in pairwise(head) for cell in row
        )
    )
    return Doubt.CELLS if unsure else Doubt.NONE


def _may_wrap(row: list[GridCell], below: list[GridCell], grid: TableGrid, rules: RulingLines) -> bool:
    """Whether two lines may be one row: one of them is only a label, and nothing shows that the upper one ends."""
    if (row[-1].last > 0 and below[-1].last > 0) or row[0].first > 0 or _is_ruled_off(row[0], below[0], rules):
        return False
    if below[0].first > 0:
        return True
    last, following = row[0].runs[-1], below[0].runs[0]
    if last.text.endswith(":") or last.bold != following.bold or following.rect.y0 - last.rect.y1 > last.size / 2:
        return False
    return last.rect.x1 + following.first_word_width > grid.columns[0].x1 - last.size


def _is_ruled_off(cell: GridCell, below: GridCell, rules: RulingLines) -> bool:
    return rules.between(cell.runs[-1].rect, below.runs[0].rect, cell.rect.mid_x) is not None
