"""Tables that go on over the next page."""

import re
from collections.abc import Sequence
from dataclasses import replace

from citewell.core.blocks import Cell
from citewell.core.tables import column_names, table_block
from citewell.ingest.parsers.pdf.drafts import PageDraft, Part

_CONTINUED = re.compile(r"\bcontinued\b|\bcont(?:'d|’d|\.)|계속", re.IGNORECASE)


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


def _is_incidental(part: Part, body_size: float | None) -> bool:
    """A "continued" line, or small print, between the two halves of a table."""
    if part.block.kind == "table":
        return False
    small = body_size is not None and 0 < part.size < 0.93 * body_size
    return small or part.label in ("aside", "footnote") or bool(_CONTINUED.search(part.block.text[-120:]))


def _matching_columns(earlier: Part, later: Part) -> list[int]:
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


def _continuing(earlier: Part, later: Part, places: Sequence[int]) -> Part:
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
