"""A sheet's filled cells, whatever the format, and a record of those that were left out.

Rows and columns count from 1, as a spreadsheet shows them.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal, NamedTuple

from openpyxl.utils import get_column_letter

from citewell.core import limits
from citewell.core.blocks import BlockKind, ParseWarning
from citewell.core.errors import TooLarge, UnreadableFile
from citewell.core.lines import one_line
from citewell.core.locators import counted
from citewell.ingest.parsers.text_marks import CHECKED, UNCHECKED, StyledRun, as_drawn, is_symbol_font, marked_text

Kind = Literal["written", "code", "number", "boolean", "date", "datetime", "time", "error"]
"""What the file says that a cell is. The type of a `written` one has to be read from its text."""

_UNPRINTED = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")
_LAST_LETTERED_COLUMN = 18_278


class SheetCell(NamedTuple):
    text: str
    """As a person sees it."""
    kind: Kind = "written"
    value: str = ""
    """In the kind's standard spelling."""
    unit: str = ""
    bold: bool = False


class SheetRow(NamedTuple):
    number: int
    cells: dict[int, SheetCell]


class CellRange(NamedTuple):
    """Both ends are included."""

    top: int
    left: int
    bottom: int
    right: int

    def holds(self, row: int, col: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= col <= self.right


Merges = dict[tuple[int, int], CellRange]
"""Merged areas, by their first cell."""


class Drawing(NamedTuple):
    """A picture, chart or text box, and the cell that it starts over."""

    row: int
    col: int
    kind: BlockKind
    text: str


@dataclass
class Sheet:
    name: str
    """Empty for delimited text."""
    rows: dict[int, dict[int, SheetCell]] = field(default_factory=dict)
    merges: Merges = field(default_factory=dict)
    sums: set[tuple[int, int]] = field(default_factory=set)
    """The cells whose formula adds up other cells of their column."""
    drawings: list[Drawing] = field(default_factory=list)
    comma_separated: bool = False

    def locator(self, top: int, left: int, bottom: int, right: int) -> str:
        if not self.name:
            return counted("row", top, bottom)
        first, last = f"{letters(left)}{top}", f"{letters(right)}{bottom}"
        return f"{self.name}!{first}" if first == last else f"{self.name}!{first}:{last}"

    def place(self, row: int, col: int) -> str:
        return self.locator(row, col, row, col)

    def add_control(self, row: int, col: int, text: str) -> None:
        """A check box floats over a cell, and is read as a part of it. A linked cell there only repeats it."""
        cells = self.rows.get(row, {})
        under = cells[col].text if col in cells and cells[col].kind != "boolean" else ""
        parts = (under, text) if CHECKED in under or UNCHECKED in under else (text, under)
        self.rows[row] = dict(sorted((cells | {col: SheetCell(one_line(" ".join(parts)))}).items()))

    def covered(self) -> Iterator[tuple[int, int]]:
        """The filled cells that lie under a merged one."""
        numbers = sorted(self.rows) if self.merges else []
        for area in self.merges.values():
            for row in numbers[between(numbers, area.top, area.bottom)]:
                for col in self.rows[row]:
                    if area.left <= col <= area.right and (row, col) != (area.top, area.left):
                        yield row, col


class CellCount:
    """Refuses a file as soon as it has more cells than the limit."""

    def __init__(self) -> None:
        self._cells = 0

    def add(self, cells: int) -> None:
        self._cells += cells
        if self._cells > limits.MAX_CELLS:
            raise TooLarge(
                f"The file has more than the limit of {limits.MAX_CELLS:,} cells.",
                "Split it, or leave out the sheets and columns that are not needed.",
                "too_many_cells",
            )


def damaged() -> UnreadableFile:
    return UnreadableFile("The workbook is damaged.", "Open it in a spreadsheet program and save it again.")


def locked() -> UnreadableFile:
    return UnreadableFile("The file is locked with a password.", "Save a copy without one.", "locked_file")


def between(ordered: Sequence[int], first: int, last: int) -> slice:
    return slice(bisect_left(ordered, first), bisect_right(ordered, last))


def letters(col: int) -> str:
    return get_column_letter(col) if col <= _LAST_LETTERED_COLUMN else str(col)


def tidy(text: str) -> str:
    """A cell's text without outer spaces or control codes, and with its accents joined to their letters."""
    if text.isascii() and text.isprintable():
        return text.strip()
    lines = unicodedata.normalize("NFC", _UNPRINTED.sub("", text)).splitlines()
    return "\n".join(filter(None, (one_line(line) for line in lines)))


Colour = tuple[int, int, int]
WHITE: Colour = (255, 255, 255)

_FAINTEST_CONTRAST = 10
_SMALLEST_POINTS = 2


@dataclass(frozen=True, slots=True)
class CellStyle:
    ink: Colour | None = None
    """None if the program chooses it, which it does so that the text shows."""
    paper: Colour | None = WHITE
    """None if it is not one plain colour."""
    points: float = 10
    bold: bool = False
    struck: bool = False
    raised: bool = False
    font: str = ""

    def run(self, text: str) -> StyledRun:
        """A stretch of text in this style."""
        return StyledRun(as_drawn(text, self.font), self.struck, self.raised)

    def applied_to(self, cell: SheetCell) -> SheetCell:
        """A whole cell in this style. A struck-out number is no longer a number to calculate with."""
        if not (self.struck or is_symbol_font(self.font)) or not cell.text:
            return cell
        shown = self.run(cell.text) if cell.kind == "written" else StyledRun(cell.text, self.struck)
        return cell if shown == StyledRun(cell.text) else SheetCell(tidy(marked_text([shown])), bold=cell.bold)

    @property
    def visible(self) -> bool:
        if self.points < _SMALLEST_POINTS:
            return False
        if self.ink is None or self.paper is None:
            return True
        return any(abs(a - b) >= _FAINTEST_CONTRAST for a, b in zip(self.ink, self.paper, strict=True))


def colour(digits: str) -> Colour | None:
    """From `RRGGBB`, after any `#` or alpha."""
    try:
        red, green, blue = bytes.fromhex(digits[-6:])
    except ValueError:
        return None
    return red, green, blue


_PLACES_NAMED = 3


class OmissionCause(Enum):
    HIDDEN_SHEET = "hidden_text", "Hidden sheets were left out", "Unhide them to have them read."
    HIDDEN_ROW = "hidden_text", "Hidden rows were left out, of sums too", "Unhide them to have them read."
    HIDDEN_COLUMN = "hidden_text", "Cells in hidden columns were left out", "Unhide them to have them read."
    INVISIBLE = "hidden_text", "Text that cannot be seen in its cell was left out", "Make it visible to have it read."
    COMMENT = "hidden_text", "Comments were left out", "Put their text in cells to have it read."
    UNCALCULATED = (
        "unread_content",
        "Formulas with no saved result were read as empty",
        "Open the file in a spreadsheet program, recalculate and save it.",
    )
    ERROR = "unread_content", "Cells that show an error have no value", "Mend their formulas."
    STRUCK = "mixed_column", "Struck-out cells count as missing in calculations", "Remove the line to have them count."
    CONDITIONAL = (
        "unread_content",
        "Conditional formats are not worked out, so text that they may hide or strike out was read as shown",
        "Format those cells directly.",
    )
    PICTURE = "unread_content", "Any text inside pictures was not read", "Add them as files of their own."
    OBJECT = "unread_content", "Embedded objects were not read", "Add them as files of their own."
    DRAWING = "unread_content", "Text boxes, charts and pictures were not read", "Save the file as XLSX."
    OPEN_QUOTE = "unread_content", "Quotation marks that are never closed were read as text", "Close or double them."


class Omissions:
    def __init__(self) -> None:
        self._counts: Counter[OmissionCause] = Counter()
        self._places: dict[OmissionCause, list[str]] = {}

    def note(self, cause: OmissionCause, place: str, count: int = 1) -> None:
        self._counts[cause] += count
        places = self._places.setdefault(cause, [])
        if len(places) <= _PLACES_NAMED and place not in places:
            places.append(place)

    def remove_cells(self, sheet: Sheet, cause: OmissionCause, cells: Iterable[tuple[int, int]]) -> None:
        for row, col in list(cells):
            if sheet.rows.get(row, {}).pop(col, None):
                self.note(cause, sheet.place(row, col))

    def remove_hidden(self, sheet: Sheet, rows: Iterable[int], columns: set[int]) -> None:
        """Takes out the rows and columns that were hidden by hand, and what merged cells cover."""
        for row in rows:
            if cells := sheet.rows.pop(row, None):
                self.note(OmissionCause.HIDDEN_ROW, sheet.locator(row, min(cells), row, max(cells)))
        if columns:
            hidden = ((row, col) for row, cells in sheet.rows.items() for col in cells if col in columns)
            self.remove_cells(sheet, OmissionCause.HIDDEN_COLUMN, hidden)
        self.remove_cells(sheet, OmissionCause.INVISIBLE, sheet.covered())

    def warnings(self) -> Iterator[ParseWarning]:
        for cause in filter(self._places.__contains__, OmissionCause):
            places = self._places[cause]
            code, what, fix = cause.value
            named = ", ".join(places[:_PLACES_NAMED]) + (" and more" if places[_PLACES_NAMED:] else "")
            yield ParseWarning(code, f"{what} ({self._counts[cause]:,}: {named}). {fix}")
