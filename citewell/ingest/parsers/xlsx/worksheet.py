"""The cells of one worksheet."""

import re
from copy import copy
from dataclasses import dataclass
from functools import lru_cache

from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.utils.escape import unescape

from citewell.ingest.parsers.office.archive import Archive
from citewell.ingest.parsers.sheets.grid import Area, CellCount, Entry, Sheet, tidy
from citewell.ingest.parsers.sheets.number_formats import shown
from citewell.ingest.parsers.sheets.omissions import Cause, Omissions
from citewell.ingest.parsers.sheets.parts import Element, name_of, streamed
from citewell.ingest.parsers.sheets.totals import sums_own_column
from citewell.ingest.parsers.xlsx.styles import Style, Styles

Runs = list[tuple[str, Element | None]]
"""The stretches of a text, each with its own font if it has one."""

_ON = ("1", "true")
_LAST_ROW, _LAST_COLUMN = 1_048_576, 16_384
_PLAIN = Style()
_SURROGATE = re.compile("[\ud800-\udfff]")
_column = lru_cache(maxsize=None)(column_index_from_string)


@dataclass(frozen=True, kw_only=True)
class Book:
    """What a workbook's sheets share."""

    styles: Styles
    strings: list[str | Runs]
    from_1904: bool
    recalculates: bool
    omissions: Omissions
    count: CellCount


def shared_strings(package: Archive, part: str) -> list[str | Runs]:
    return [_string(item) for item in streamed(package.open(part), "si")]


class Worksheet:
    def __init__(self, book: Book, name: str) -> None:
        self._book, self._sheet = book, Sheet(name)
        self._hidden_rows: list[int] = []
        self._hidden_columns: set[int] = set()
        self._unseen: list[tuple[int, int]] = []
        self._painted: list[Area] = []
        """Where a rule or a table's style may colour the cells, so that white text shows."""
        self._filtered: list[Area] = []
        self._zero_results: list[tuple[int, int]] = []
        self._other_results = False

    def read(self, package: Archive, part: str) -> Sheet:
        number = 0
        names = ("row", "col", "mergeCell", "autoFilter", "conditionalFormatting")
        for element in streamed(package.open(part), *names):
            if name_of(element) == "row":
                number = int(float(element.get("r") or number + 1))
                self._row(number, element)
            else:
                self._setting(element)
        for table in package.all_linked(part, "table"):
            area = _area(table.get("ref", "A1"))
            self._painted.append(area._replace(bottom=area.top))
            self._filtered += [area] if table.findall("autoFilter/filterColumn/*") else []
        self._leave_out()
        return self._sheet

    def _setting(self, element: Element) -> None:
        name = name_of(element)
        if name == "col" and _is_hidden_by_hand(element, "width"):
            self._hidden_columns.update(
                range(int(element.get("min", 1)), min(int(element.get("max", 1)), _LAST_COLUMN) + 1)
            )
        elif name == "mergeCell":
            area = _area(element.get("ref", "A1"))
            self._sheet.merges[area.top, area.left] = area
        elif name == "autoFilter" and element.find("{*}filterColumn/*") is not None:
            # Rows added under a filter's stated range are filtered too.
            self._filtered.append(_area(element.get("ref", "A1"))._replace(bottom=_LAST_ROW))
        elif name == "conditionalFormatting":
            self._painted += map(_area, element.get("sqref", "").split())

    def _leave_out(self) -> None:
        sheet, omissions = self._sheet, self._book.omissions
        by_hand = (row for row in self._hidden_rows if not any(a.top <= row <= a.bottom for a in self._filtered))
        omissions.remove_hidden(sheet, by_hand, self._hidden_columns)
        unseen = (cell for cell in self._unseen if not any(area.holds(*cell) for area in self._painted))
        omissions.remove_cells(sheet, Cause.INVISIBLE, unseen)
        # Programs that cannot calculate save 0 for every formula, and ask Excel to calculate on opening.
        if self._book.recalculates and not self._other_results:
            omissions.remove_cells(sheet, Cause.UNCALCULATED, self._zero_results)

    def _row(self, number: int, row: Element) -> None:
        cells: dict[int, Entry] = {}
        col = 0
        for cell in row:
            reference = cell.get("r")
            col = _column(reference.rstrip("0123456789")) if reference else col + 1
            if len(cell) and (entry := self._cell(number, col, cell)):
                cells[col] = entry
        if cells:
            self._book.count.add(len(cells))
            self._sheet.rows.setdefault(number, {}).update(cells)
            if _is_hidden_by_hand(row, "ht"):
                self._hidden_rows.append(number)

    def _cell(self, row: int, col: int, cell: Element) -> Entry | None:
        value: str | Runs | None = None
        formula = None
        for child in cell:
            tag = str(child.tag)
            if tag.endswith("}v"):
                value = child.text
            elif tag.endswith("}is"):
                value = _string(child)
            elif tag.endswith("}f"):
                formula = child.text or ""
        kind = cell.get("t", "n")
        if formula is not None:
            self._formula(row, col, formula, value, kind)
        if not value:
            return None
        style = self._book.styles.by_id.get(cell.get("s"), _PLAIN)
        if kind == "s" and isinstance(value, str):
            value = self._book.strings[int(value)]
        if not isinstance(value, str):
            return self._rich(row, col, value, style)
        entry = self._entry(value, kind, style)
        if not style.visible:
            self._unseen.append((row, col))
        if entry.text and not (style.hides_text and entry.kind == "written"):
            return entry
        if value.strip() and (entry.text or entry.kind != "written"):
            self._book.omissions.note(Cause.INVISIBLE, self._sheet.place(row, col))
        return None

    def _entry(self, value: str, kind: str, style: Style) -> Entry:
        if kind == "n" and value.strip():
            if len(value) > 15 and value.isdecimal():
                return Entry(value, "number", value, "", style.look.bold)
            return shown(float(value), style.code, from_1904=self._book.from_1904, bold=style.look.bold)
        if kind == "b":
            return Entry("TRUE" if value in _ON else "FALSE", "boolean")
        if kind == "e":
            return Entry(value, "error")
        return Entry(
            tidy(value.removesuffix("T00:00:00") if kind == "d" else value), "written", "", "", style.look.bold
        )

    def _rich(self, row: int, col: int, runs: Runs, style: Style) -> Entry | None:
        seen = [text for text, font in runs if self._book.styles.with_font(style.look, font).visible]
        text, full = tidy("".join(seen)), tidy("".join(text for text, _ in runs))
        if not text or style.hides_text:
            self._unseen.append((row, col))
        elif text != full:
            self._book.omissions.note(Cause.INVISIBLE, self._sheet.place(row, col))
        return Entry(text or full, bold=style.look.bold) if full else None

    def _formula(self, row: int, col: int, formula: str, result: str | Runs | None, kind: str) -> None:
        if sums_own_column(formula, row, col):
            self._sheet.sums.add((row, col))
        if result == "0":
            self._zero_results.append((row, col))
        elif result or kind == "str":
            self._other_results = True
        else:
            self._book.omissions.note(Cause.UNCALCULATED, self._sheet.place(row, col))


def _string(item: Element) -> str | Runs:
    """Its `rPh` children are guides to pronunciation, which are no part of the text."""
    runs: Runs = []
    for child in item:
        tag = str(child.tag)
        if tag.endswith("}t"):
            runs.append((_unescaped(child.text or ""), None))
        elif tag.endswith("}r"):
            font = child.find("{*}rPr")
            # The copy outlives the item, which is emptied once it is read.
            runs.append((_unescaped(child.findtext("{*}t", "")), None if font is None else copy(font)))
    return runs if any(font is not None for _, font in runs) else "".join(text for text, _ in runs)


def _unescaped(text: str) -> str:
    return _SURROGATE.sub("", unescape(text)) if "_x" in text else text


def _is_hidden_by_hand(line: Element, size: str) -> bool:
    """A row or column of a collapsed group is only folded away."""
    hidden = line.get("hidden") in _ON or line.get(size) in ("0", "0.0")
    return hidden and line.get("outlineLevel", "0") == "0"


def _area(reference: str) -> Area:
    left, top, right, bottom = range_boundaries(reference)
    return Area(top or 1, left or 1, bottom or _LAST_ROW, right or _LAST_COLUMN)
