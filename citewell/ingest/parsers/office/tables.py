"""Whether a table holds data or only lays out a page, and which of its rows are headings."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from citewell.core.blocks import Block, Cell
from citewell.core.errors import TooLarge
from citewell.core.limits import MAX_CELLS
from citewell.core.locators import counted, covering
from citewell.core.tables import SEPARATOR, table_block
from citewell.ingest.parsers.office.flow import Item, Paragraph, Table, TableCell, asides, text_of

_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)[-+(−]?[$€£¥₩]? ?\d[\d,. ]*(?:[%)€원]|[A-Z]{3}|days?)?")
_MOST_HEADER_ROWS = 4


def without_layout(items: Iterable[Item]) -> Iterator[Item]:
    """The items, with the content of each layout table in its place."""
    for item in items:
        if not isinstance(item, Table):
            yield item
            continue
        filled = [cell for cell in item.cells if _holds_text(cell.content)]
        if filled and (item.chart or not _lays_out(filled)):
            yield item
            continue
        if item.caption:
            yield Paragraph(item.caption)
        content = [inner for cell in item.cells for inner in cell.content]
        lines = [inner for cell in filled for inner in cell.content if isinstance(inner, Paragraph)]
        one_row = len({cell.row for cell in filled}) == 1 and not any(isinstance(inner, Table) for inner in content)
        if one_row and len(lines) == len(filled) > 1:
            yield replace(lines[-1], text=SEPARATOR.join(text_of(cell.content, " ") for cell in filled), marker="")
            yield from asides(content)
        else:
            yield from without_layout(content)


def block_of(table: Table, prefix: str) -> Block:
    """The block of a table that holds text. Empty rows are dropped, and the others keep their numbers."""
    height = max(cell.row for cell in table.cells) + 1
    width = max(cell.col + cell.col_span for cell in table.cells)
    if height * width > MAX_CELLS:
        raise TooLarge(f"A table has more than the limit of {MAX_CELLS:,} cells.", "Split it.", "too_many_cells")
    rows: dict[int, list[TableCell]] = {}
    for cell in sorted(table.cells, key=lambda cell: (cell.row, cell.col)):
        rows.setdefault(cell.row, []).append(cell)
    numbers = [number for number, row in rows.items() if any(_holds_text(cell.content) for cell in row)]
    captions = [table.caption]
    while len(numbers) > 2 and len(captions) < 3 and [cell.col_span for cell in rows[numbers[0]]] == [width]:
        captions.append(text_of(rows[numbers.pop(0)][0].content, " "))
    kept = _renumbered(rows, numbers)
    places = [prefix + counted("row", number + 1) for number in numbers]
    return table_block(
        [
            Cell(row=cell.row, col=cell.col, row_span=cell.row_span, col_span=cell.col_span, text=text_of(cell.content))
            for row in kept
            for cell in row
        ],
        header_rows=1 if table.chart else _header_rows(kept, sum(number < table.header_rows for number in numbers)),
        caption=" ".join(filter(None, captions)),
        locator=covering(places),
        row_places=places,
    )


def _holds_text(content: Sequence[Item]) -> bool:
    return bool(text_of(content))


def _lays_out(filled: Sequence[TableCell]) -> bool:
    if len({cell.row for cell in filled}) == 1 or len({cell.col for cell in filled}) == 1:
        return True
    return any(_holds_section(cell.content) for cell in filled)


def _holds_section(content: Sequence[Item]) -> bool:
    levels = [item.level for item in content if isinstance(item, Paragraph)]
    return any(levels) and not all(levels)


def _renumbered(rows: dict[int, list[TableCell]], numbers: Sequence[int]) -> list[list[TableCell]]:
    return [
        [
            replace(cell, row=index, row_span=bisect_left(numbers, number + cell.row_span) - index)
            for cell in rows[number]
        ]
        for index, number in enumerate(numbers)
    ]


def _header_rows(rows: Sequence[Sequence[TableCell]], marked: int) -> int:
    if len(rows) < 2 or not (marked or _heads_columns(rows[0], rows[1])):
        return 0
    count = marked if 0 < marked < len(rows) else 1
    while count < min(_MOST_HEADER_ROWS, len(rows) - 1) and _continues_heading(rows[count - 1], rows[count]):
        count += 1
    return count


def _heads_columns(first: Sequence[TableCell], second: Sequence[TableCell]) -> bool:
    """False for a form, whose labels stand beside their values, and for a table that opens with figures."""
    filled = [cell for cell in first if _holds_text(cell.content)]
    if all(map(_stressed, filled)) and not all(map(_stressed, second)):
        return True
    if len(first) % 2 == 0 and all(_stressed(cell) == (index % 2 == 0) for index, cell in enumerate(first)):
        return False
    return not text_of(first[0].content).endswith(":") and not _has_amounts(first[1:])


def _continues_heading(above: Sequence[TableCell], row: Sequence[TableCell]) -> bool:
    if any(cell.row_span > 1 for cell in above) and any(cell.col_span > 1 for cell in above):
        return True
    starts = {cell.col for cell in row if _holds_text(cell.content)}
    divided = any(cell.col_span > 1 and {cell.col, cell.col + 1} <= starts for cell in above)
    # Shading says nothing here, since a banded table shades its records too.
    names_a_record = 0 in starts and not all(map(_bold, row))
    return divided and not names_a_record and not _has_amounts(row)


def _stressed(cell: TableCell) -> bool:
    return cell.shaded or _bold(cell)


def _bold(cell: TableCell) -> bool:
    paragraphs = [item for item in cell.content if isinstance(item, Paragraph)]
    return bool(paragraphs) and all(paragraph.bold for paragraph in paragraphs)


def _has_amounts(cells: Sequence[TableCell]) -> bool:
    return any(_AMOUNT.fullmatch(text_of(cell.content)) for cell in cells)
