"""A table's cells as a reader takes them, without the rows and columns that only make room."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from citewell.core.blocks import Cell
from citewell.core.errors import TooLarge
from citewell.core.limits import MAX_CELLS
from citewell.ingest.parsers.html.content import Element, Paragraph
from citewell.ingest.parsers.html.rendering import HEADINGS

BULLET = re.compile(r"[-–—*•·▪■●○◦§Ø\uf000-\uf0ff]")
_ITEM_MARK = re.compile(rf"{BULLET.pattern}|\(\w{{1,3}}\)|\w{{1,2}}[.)]|[☐☑☒]")
_BEFORE = re.compile(r"\(?(?:[A-Z]{0,2}\$|[€£¥₩])\(?|\(")
_AFTER = re.compile(r"\)|%|\)\s?%|%\s?\)")
_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)[-+−(]*(?:[A-Z]{0,2}\$|[€£¥₩])?[-−( ]*\d[\d,. ]*[)%원 ]*")
_WIDEST_SPAN = 1_000
_MOST_HEADER_ROWS = 5
_LONGEST_CELL = 600


@dataclass(slots=True)
class _Slot:
    row: int
    col: int
    rows: int
    cols: int
    text: str
    paragraphs: list[Paragraph]
    heading: bool


@dataclass(slots=True)
class Table:
    cells: list[Cell]
    header_rows: int
    titles: list[Paragraph]
    """From the rows above the column headings."""
    rows: list[list[Paragraph]]


def rows_of(table: Element) -> Iterator[tuple[Element, int, Element]]:
    """Each row with its group and its number in it, in the order shown."""
    groups = [*table.elements("thead"), *table.elements("tbody"), *table.elements("tfoot")]
    for group in groups:
        for number, row in enumerate(group.elements("tr")):
            yield group, number, row


def data_table(table: Element) -> Table | None:
    """None for a table that only lays the page out."""
    if table.attrs.get("role") in ("presentation", "none") or _is_layout(table):
        return None
    rows = _by_row(_compact(_with_signs_joined(_slots(table))))
    if not rows:
        return None
    titles = next((number for number, row in enumerate(rows) if [s.col for s in row if s.text] != [0]), 0)
    if titles > _MOST_HEADER_ROWS or any(slot.rows > 1 for row in rows[:titles] for slot in row):
        titles = 0
    if not _header_rows(rows[titles:]) or any(slot.heading and slot.cols == 1 for row in rows[:titles] for slot in row):
        titles = 0
    paragraphs = [[paragraph for slot in row for paragraph in slot.paragraphs] for row in rows]
    cells = [
        Cell(row=slot.row - titles, col=slot.col, row_span=slot.rows, col_span=slot.cols, text=slot.text)
        for row in rows[titles:]
        for slot in row
    ]
    return Table(
        cells, _header_rows(rows[titles:]), [p for row in paragraphs[:titles] for p in row], paragraphs[titles:]
    )


def _is_layout(table: Element) -> bool:
    rows = [[cell for cell in row.elements("td", "th") if cell.paragraphs()] for _, _, row in rows_of(table)]
    rows = [row for row in rows if row]
    cells = [cell for row in rows for cell in row]
    bulky = sum(cell.holds("table", *HEADINGS) or _is_long(cell.paragraphs()) for cell in cells if cell.tag == "td")
    wide = sum(len(row) > 1 for row in rows)
    if table.elements("thead", "caption") or any(cell.tag == "th" for cell in cells):
        return bool(bulky) and not wide
    if all(len(row) == 2 and _ITEM_MARK.fullmatch(row[0].paragraphs()[0].text) for row in rows):
        return True
    if bulky:
        return wide < 3 or wide * 3 < len(rows) * 2 or bulky * 3 > len(cells)
    return wide < 2 and all(len(row) < 3 for row in rows)


def _is_long(paragraphs: Sequence[Paragraph]) -> bool:
    return len(paragraphs) > 2 and sum(len(paragraph.text) for paragraph in paragraphs) > _LONGEST_CELL


def _slots(table: Element) -> list[_Slot]:
    slots: list[_Slot] = []
    free_from_row: dict[int, int] = {}
    area = 0
    for row, (group, number, element) in enumerate(rows_of(table)):
        col, left = 0, len(group.children) - number
        for cell in element.elements("td", "th"):
            while free_from_row.get(col, 0) > row:
                col += 1
            rows = max(1, min(cell.number("rowspan", 1) or left, left))
            cols = max(1, min(cell.number("colspan", 1), _WIDEST_SPAN))
            paragraphs = cell.paragraphs()
            text = " ".join(" ".join(paragraph.text for paragraph in paragraphs).split())
            slots.append(_Slot(row, col, rows, cols, text, paragraphs, cell.tag == "th" or group.tag == "thead"))
            free_from_row.update(dict.fromkeys(range(col, col + cols), row + rows))
            col, area = col + cols, area + rows * cols
            if max(area, len(free_from_row) * (row + 1)) > MAX_CELLS:
                raise TooLarge(f"A table has more than {MAX_CELLS:,} cells.", "Split the table.", "too_many_cells")
    return slots


def _with_signs_joined(slots: Sequence[_Slot]) -> list[_Slot]:
    """Filings align figures by giving "$", ")" and "%" cells of their own. A column with a heading is no such one."""
    own = {(s.col, s.cols) for s in slots if s.text and not (_BEFORE.fullmatch(s.text) or _AFTER.fullmatch(s.text))}
    joined: list[_Slot] = []
    for slot in slots:
        last = joined[-1] if joined else None
        if last and slot.text and (last.row, last.rows, last.col + last.cols) == (slot.row, slot.rows, slot.col):
            leads = _BEFORE.fullmatch(last.text) and (last.col, last.cols) not in own
            if leads or (last.text and _AFTER.fullmatch(slot.text) and (slot.col, slot.cols) not in own):
                last.text += slot.text
                last.cols += slot.cols
                last.paragraphs += slot.paragraphs
                continue
        joined.append(slot)
    return joined


def _compact(slots: Sequence[_Slot]) -> list[_Slot]:
    """The slots on the fewest columns that still pass through every text, and on the rows where a text begins."""
    rows = sorted({slot.row for slot in slots if slot.text})
    cols: list[int] = []
    for last, first in sorted({(slot.col + slot.cols - 1, slot.col) for slot in slots if slot.text}):
        if not cols or cols[-1] < first:
            cols.append(last)
    kept = []
    for slot in slots:
        row, col = bisect_left(rows, slot.row), bisect_left(cols, slot.col)
        height, width = bisect_left(rows, slot.row + slot.rows) - row, bisect_left(cols, slot.col + slot.cols) - col
        if height and width:
            kept.append(replace(slot, row=row, col=col, rows=height, cols=width))
    return sorted(kept, key=lambda slot: (slot.row, slot.col))


def _by_row(slots: Sequence[_Slot]) -> list[list[_Slot]]:
    return [list(row) for _, row in groupby(slots, key=lambda slot: slot.row)]


def _header_rows(rows: Sequence[Sequence[_Slot]]) -> int:
    filled = [[slot for slot in row if slot.text] for row in rows]
    count = 0
    for row in filled:
        # A lone heading below the others names a group of rows.
        if not all(slot.heading for slot in row) or (count and [slot.col for slot in row] == [0]):
            break
        count += 1
    if count or any(slot.heading for row in filled[:2] for slot in row):
        return count
    return _unmarked_header_rows(filled)


def _unmarked_header_rows(rows: Sequence[Sequence[_Slot]]) -> int:
    """Word, Excel and filings mark no headings; theirs hold no amounts, and are bold or stand over figures."""
    count = 0
    for row in rows[: min(_MOST_HEADER_ROWS, len(rows) - 1)]:
        values = [slot for slot in row if slot.col]
        bold = all(paragraph.bold for slot in row for paragraph in slot.paragraphs)
        if not values or (any(_AMOUNT.fullmatch(slot.text) for slot in values) and (count or not bold)):
            break
        if count:
            heads = row[0].col > 0 or any(slot.cols > 1 for slot in rows[count - 1] if slot.col)
        else:
            figures = all(any(s.col and _AMOUNT.fullmatch(s.text) for s in below) for below in rows[1:3])
            heads = bold or row[0].col > 0 or len(row) > 2 or (figures and not row[0].text.endswith(":"))
        if not heads:
            break
        count += 1
    return count
