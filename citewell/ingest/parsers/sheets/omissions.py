"""What was kept out of a workbook or could not be read, counted into one warning a cause."""

from collections import Counter
from collections.abc import Iterable, Iterator
from enum import Enum

from citewell.core.blocks import ParseWarning
from citewell.ingest.parsers.sheets.grid import Sheet

_PLACES_NAMED = 3


class Cause(Enum):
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
    OBJECT = "unread_content", "Embedded objects were not read", "Add them as files of their own."
    DRAWING = "unread_content", "Text boxes, charts and pictures were not read", "Save the file as XLSX."
    OPEN_QUOTE = "unread_content", "Quotation marks that are never closed were read as text", "Close or double them."


class Omissions:
    def __init__(self) -> None:
        self._counts: Counter[Cause] = Counter()
        self._places: dict[Cause, list[str]] = {}

    def note(self, cause: Cause, place: str, count: int = 1) -> None:
        self._counts[cause] += count
        places = self._places.setdefault(cause, [])
        if len(places) <= _PLACES_NAMED and place not in places:
            places.append(place)

    def remove_cells(self, sheet: Sheet, cause: Cause, cells: Iterable[tuple[int, int]]) -> None:
        for row, col in list(cells):
            if sheet.rows.get(row, {}).pop(col, None):
                self.note(cause, sheet.place(row, col))

    def remove_hidden(self, sheet: Sheet, rows: Iterable[int], columns: set[int]) -> None:
        """Takes out the rows and columns that were hidden by hand, and what merged cells cover."""
        for row in rows:
            if cells := sheet.rows.pop(row, None):
                self.note(Cause.HIDDEN_ROW, sheet.locator(row, min(cells), row, max(cells)))
        if columns:
            hidden = ((row, col) for row, cells in sheet.rows.items() for col in cells if col in columns)
            self.remove_cells(sheet, Cause.HIDDEN_COLUMN, hidden)
        self.remove_cells(sheet, Cause.INVISIBLE, sheet.covered())

    def warnings(self) -> Iterator[ParseWarning]:
        for cause in filter(self._places.__contains__, Cause):
            places = self._places[cause]
            code, what, fix = cause.value
            named = ", ".join(places[:_PLACES_NAMED]) + (" and more" if places[_PLACES_NAMED:] else "")
            yield ParseWarning(code, f"{what} ({self._counts[cause]:,}: {named}). {fix}")
