"""Finds tables by the alignment of their text, makes table blocks, and joins tables that go on over a page break."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from citewell.core.blocks import Cell
from citewell.core.tables import column_names, table_block
from citewell.ingest.parsers.pdf.captions import TABLE_TITLE, UNITS
from citewell.ingest.parsers.pdf.doubts import table_doubt
from citewell.ingest.parsers.pdf.drafts import DraftBlock, PageDraft
from citewell.ingest.parsers.pdf.geometry import PageFrame, Rect, around
from citewell.ingest.parsers.pdf.layout_model import LayoutRegion
from citewell.ingest.parsers.pdf.paragraphs import MARKER, prose_parts
from citewell.ingest.parsers.pdf.table_grid import (
    RulingLines,
    TableGrid,
    grid_of,
    is_amount,
    is_gapped,
    is_number,
    rules_among,
)
from citewell.ingest.parsers.pdf.table_headers import (
    header_rows,
    later_headers,
    span_boxes,
    spread_headings,
    stack_headings,
)
from citewell.ingest.parsers.pdf.text import PdfRow, PdfRun, PdfSpan, joined, rows_of
from citewell.ingest.parsers.text_marks import CHECKED, UNCHECKED

_MOST_LONE_ROWS = 6
"""How many rows of one cell, such as section labels and wrapped text, may follow one another in a table."""
_CONTINUED = re.compile(r"\bcontinued\b|\bcont(?:'d|’d|\.)|계속", re.IGNORECASE)


def table_parts(
    rows: Sequence[PdfRow], frame: PageFrame, shapes: Sequence[Rect], region: LayoutRegion | None = None
) -> list[DraftBlock]:
    """A table for each set of column headings, after any title or units among them. Nothing for a single column."""
    if len(rows) < 2:
        return []
    rules = rules_among([run.rect for row in rows for run in row], shapes)
    grid = grid_of(rows, rules, region)
    if len(grid.columns) < 2:
        return []
    tops = [min(slot.rect.y0 for slot in grid.rows[at]) for at in later_headers(grid.rows)]
    pieces: list[list[PdfRow]] = [[] for _ in range(len(tops) + 1)]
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


def _loose_rows(rows: Sequence[PdfRow], grid: TableGrid) -> list[PdfRow]:
    """The table's title, and a line of units that stands over some columns but holds for all."""
    loose = [rows[0]] if len(rows[0]) == 1 and TABLE_TITLE.match(rows[0][0].text) and len(rows) > 2 else []
    for run, *others in rows[: min(5, len(rows) - 2)]:
        bracketed = run.text[0] == "(" and run.text[-1] == ")"
        if not others and bracketed and UNITS.search(run.text) and run.rect.x0 > grid.columns[0].x1:
            loose.append([run])
    return loose


def _table(grid: TableGrid, rules: RulingLines, frame: PageFrame, units: str) -> DraftBlock:
    count, guessed = header_rows(grid.rows, rules)
    doubt = table_doubt(grid, count, rules)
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
    return DraftBlock(
        block=table_block(cells, header_rows=count, caption=units, box=frame.box(rect), row_places=places),
        rect=rect,
        size=grid.rows[-1][0].runs[0].size,
        columns=tuple((column.x0, column.x1) for column in grid.columns),
        header_guessed=guessed,
        doubt=doubt,
    )


def table_ranges(
    rows: Sequence[PdfRow], frame: PageFrame, shapes: Sequence[Rect], *, figures_only: bool
) -> Iterator[range]:
    """`figures_only` leaves out the tables that hold only words."""
    gapped = [index for index, row in enumerate(rows) if is_gapped(row)]
    groups: list[list[int]] = []
    for index in gapped:
        if groups and _leads_to(rows[groups[-1][-1] : index + 1]):
            groups[-1].append(index)
        else:
            groups.append([index])
    floor = 0
    for group in groups:
        figures = sum(any(is_number(run.text) for run in rows[index][1:]) for index in group)
        worded = not figures_only and len(group) > 2
        if (worded or 2 * figures >= len(group)) and _lines_up([rows[index] for index in group]):
            start, stop = group[0], group[-1] + 1
            stub = min(rows[index][0].rect.x1 for index in group[len(group) // 2 :])
            while start > floor and _heads(rows[start - 1], rows[start], stub, frame, shapes):
                start -= 1
            while stop < len(rows) and len(rows[stop]) == 1 and _trails(rows[stop], rows[stop - 1], stub, frame):
                stop += 1
            yield range(start, stop)
            floor = stop


def tick_grids(spans: Sequence[PdfSpan], shapes: Sequence[Rect]) -> Iterator[LayoutRegion]:
    """Ruled tables whose cells hold check boxes. The layout model sees no text in those cells, and misses them."""
    rules = rules_among([span.rect for span in spans], shapes)
    walls = [rule for rule in rules.down if rule.height > 30]
    marks = [span.rect for span in spans if span.text in (CHECKED, UNCHECKED)]
    for top, foot in sorted({(round(wall.y0), round(wall.y1)) for wall in walls}):
        alike = [wall for wall in walls if abs(wall.y0 - top) < 4 and abs(wall.y1 - foot) < 4]
        edges = tuple(sorted(wall.x0 for wall in alike))
        area = around(alike)
        if sum(right - left > 8 for left, right in pairwise(edges)) > 2 and sum(map(area.holds, marks)) > 1:
            yield LayoutRegion("table", area, (), edges[1:-1])


def prose_table(runs: Sequence[PdfRun], gutter: float) -> LayoutRegion | None:
    """An unruled table of long cells. Unlike two columns of text, its paragraphs stand level with each other."""
    left, right = (_lines(run for run in runs if (run.rect.mid_x < gutter) == side) for side in (True, False))
    starts = {*_paragraph_starts(left), *_paragraph_starts(right)}
    return _level_rows(left, right, starts, gutter) or _centred_rows(left, right, starts, gutter)


def _centred_rows(left: list[PdfRun], right: list[PdfRun], starts: set[PdfRun], gutter: float) -> LayoutRegion | None:
    """A browser sets each cell in the middle of its row's height."""
    cells: tuple[list[Rect], list[Rect]] = [], []
    for side, lines in zip(cells, (left, right), strict=True):
        for line in lines:
            side.append(line.rect if line in starts else around([side.pop(), line.rect]))
    pairs = [(one, other) for other in cells[1] for one in cells[0] if abs(one.mid_y - other.mid_y) < 1.5]
    if len(pairs) < max(3, len(cells[1])) or all(abs(one.y0 - other.y0) < 1.5 for one, other in pairs):
        return None
    rows = [around(pair) for pair in pairs]
    return LayoutRegion("table", around(rows), tuple(row.y0 for row in rows), (gutter,))


def _level_rows(left: list[PdfRun], right: list[PdfRun], starts: set[PdfRun], gutter: float) -> LayoutRegion | None:
    pairs = []
    for other in right:
        if other in starts or other.text[0].isupper():
            one = next((one for one in left if abs(one.rect.y1 - other.rect.y1) < 1.5), None)
            if one and (one in starts or (other in starts and one.text[0].isupper())):
                pairs.append((one, other))
            elif other in starts:
                return None
    if len(pairs) < 3:
        return None
    top, last = pairs[0][0].rect.y0, pairs[-1][0].rect.y0
    if starts.intersection(one for one in left if top < one.rect.y0 < last).difference(one for one, _ in pairs):
        return None
    # Lists, headed sections and addresses also stand side by side, and double-spaced lines all look like paragraphs.
    if any(MARKER.match(other.text) or other.bold or one.text[0].islower() for one, other in pairs[1:]):
        return None
    foot = min((one.rect.y0 for one in left if one in starts and one.rect.y0 > last), default=math.inf)
    cells = [line for line in (*left, *right) if top < line.rect.mid_y < foot]
    if len(cells) < 2.4 * len(pairs):
        return None
    # Cells of one line may fill their column, and then only their capitals show where rows begin.
    capitals = {round(other.rect.y1) for other in right if other.text[0].isupper()}
    rows = {one for one, _ in pairs} | {one for one in left if one.text[0].isupper() and round(one.rect.y1) in capitals}
    return LayoutRegion(
        "table", around(one.rect for one in cells), tuple(sorted(one.rect.y0 for one in rows)), (gutter,)
    )


def _lines(runs: Iterable[PdfRun]) -> list[PdfRun]:
    return [joined(row) for row in rows_of(runs)]


def _paragraph_starts(lines: Sequence[PdfRun]) -> Iterator[PdfRun]:
    """The lines that follow a gap, or a line that left room for their first word."""
    gaps = [_gap([above], [line]) for above, line in pairwise(lines)]
    leading, right = min([*gaps, 0.3]), max((line.rect.x1 for line in lines), default=0)
    yield from lines[:1]
    for (above, line), gap in zip(pairwise(lines), gaps, strict=True):
        word = line.rect.width * (len(line.text.partition(" ")[0]) + 2) / len(line.text)
        if gap > leading + 0.25 or (right - above.rect.x1 > word + line.size and not line.text[0].islower()):
            yield line


def _leads_to(rows: Sequence[PdfRow]) -> bool:
    """Whether the first and the last of `rows` belong to one table."""
    if len(rows) > _MOST_LONE_ROWS + 2 or any(_gap(above, below) > 2.6 for above, below in pairwise(rows)):
        return False
    stub = min(rows[0][0].rect.x1, rows[-1][0].rect.x1)
    values = min(rows[0][-1].rect.x0, rows[-1][-1].rect.x0)
    if len(rows) > 2 and is_amount(rows[0][-1].text) and _parts_tables(rows, stub):
        return False
    return all(row[-1].rect.x1 < values or row[0].rect.x0 > stub for row in rows[1:-1])


def _parts_tables(rows: Sequence[PdfRow], stub: float) -> bool:
    """Whether text that is set off from a row of amounts is followed by new column headings."""
    text = next((at for at, row in enumerate(rows[1:-1], 1) if row[0].rect.x0 < stub), None)
    if text != 1 or all(_gap(above, below) < 0.6 for above, below in pairwise(rows)):
        return False
    headed = any(row[0].rect.x0 > stub for row in rows[2:-1])
    return headed or not any(is_amount(run.text) for run in rows[-1][1:])


def _lines_up(rows: Sequence[PdfRow]) -> bool:
    """Whether a gap runs through two rows in succession, as it does in most of a table."""
    gaps = [[(left.rect.x1, right.rect.x0) for left, right in pairwise(row)] for row in rows]
    shared = sum(
        any(min(a1, b1) - max(a0, b0) > 3 for a0, a1 in above for b0, b1 in below) for above, below in pairwise(gaps)
    )
    return shared > 0 and 2 * shared >= len(rows) - 1


def _heads(row: PdfRow, below: PdfRow, stub: float, frame: PageFrame, shapes: Sequence[Rect]) -> bool:
    """Whether the row is one more line of column headings. `stub` is where the shortest of the rows' labels ends."""
    text, gap = row[0].rect, _gap(row, below)
    if text.x0 <= stub or gap > 1.5 or row[0].size >= 1.15 * max(run.size for run in below):
        return False
    rule = rules_among([text, below[0].rect], shapes).between(text, below[0].rect, text.mid_x)
    if rule and rule.x0 > stub and not TABLE_TITLE.match(row[0].text):
        return True
    flush = any(abs(text.x1 - run.rect.x1) < 1 or abs(text.mid_x - run.rect.mid_x) < 1 for run in below)
    is_title = len(row) == 1 and frame.centres(text) and not flush
    return gap < (0.9 if len(below) > 1 else 0.4) and not is_title


def _trails(row: PdfRow, above: PdfRow, stub: float, frame: PageFrame) -> bool:
    page_number = row[0].text.isdigit() and frame.centres(row[0].rect)
    return _gap(above, row) < 0.4 and row[0].rect.x0 > stub and not page_number


def _gap(above: PdfRow, below: PdfRow) -> float:
    """In ems."""
    return (below[0].rect.y0 - around(run.rect for run in above).y1) / below[0].size


def with_continued_tables(drafts: Sequence[PageDraft], body_size: float) -> list[PageDraft]:
    """Give a table that opens a page the headings and the caption of the table that closed the page before."""
    joined = list(drafts[:1])
    for draft in drafts[1:]:
        before = [part for part in joined[-1].parts if not _is_incidental(part, body_size)]
        at = next((at for at, part in enumerate(draft.parts) if not _is_incidental(part, None)), None)
        if before and at is not None and (places := _matching_columns(before[-1], draft.parts[at])):
            table = _continuing(before[-1], draft.parts[at], places)
            draft = replace(draft, parts=(*draft.parts[:at], table, *draft.parts[at + 1 :]))
        joined.append(draft)
    return joined


def _is_incidental(part: DraftBlock, body_size: float | None) -> bool:
    """A "continued" line, or small print, between the two halves of a table."""
    if part.block.kind == "table":
        return False
    small = body_size is not None and 0 < part.size < 0.93 * body_size
    return small or part.label in ("aside", "footnote") or bool(_CONTINUED.search(part.block.text[-120:]))


def _matching_columns(earlier: DraftBlock, later: DraftBlock) -> list[int]:
    """The earlier table's column for each of the later one's, which may leave some empty. None if they differ."""
    if not earlier.columns or not later.columns:
        return []
    # Facing pages have different margins.
    for shift in (0, later.columns[0][0] - earlier.columns[0][0]):
        shared = [
            [min(x1 - shift, right) - max(x0 - shift, left) for left, right in earlier.columns]
            for x0, x1 in later.columns
        ]
        places = [widths.index(max(widths)) for widths in shared]
        aligned = all(max(widths) > -later.size for widths in shared) and len(set(places)) == len(places)
        if aligned and len(places) > 0.7 * len(earlier.columns):
            return places
    return []


def _continuing(earlier: DraftBlock, later: DraftBlock, places: Sequence[int]) -> DraftBlock:
    first, block = earlier.block, later.block
    names = column_names(block.cells, block.header_rows)
    if names and names == column_names(first.cells, first.header_rows):
        return replace(later, block=replace(block, caption=first.caption or block.caption))
    if block.header_rows and not later.header_guessed:
        return later
    count = first.header_rows
    cells = [cell for cell in first.cells if cell.row < count]
    cells += [_moved(cell, count, places) for cell in block.cells]
    rows = [None] * count + [line.box for line in block.lines]
    whole = table_block(cells, header_rows=count, caption=first.caption, box=block.boxes[0], row_places=rows)
    return replace(later, block=whole, columns=earlier.columns)


def _moved(cell: Cell, down: int, places: Sequence[int]) -> Cell:
    col, last = places[cell.col], places[cell.col + cell.col_span - 1]
    return replace(cell, row=cell.row + down, col=col, col_span=last - col + 1)
