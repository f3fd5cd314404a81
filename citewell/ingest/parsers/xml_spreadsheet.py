"""Excel's "XML Spreadsheet 2003", which business systems often export under the name .xls."""

import io
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

from lxml import etree
from openpyxl.utils.datetime import WINDOWS_EPOCH

from citewell.core.blocks import Parsed
from citewell.ingest.parsers.office.package import own_title
from citewell.ingest.parsers.sheets.extraction import assemble
from citewell.ingest.parsers.sheets.grid import (
    WHITE,
    CellCount,
    CellRange,
    CellStyle,
    OmissionCause,
    Omissions,
    Sheet,
    SheetCell,
    colour,
    damaged,
    tidy,
)
from citewell.ingest.parsers.sheets.number_formats import hides_text, shown
from citewell.ingest.parsers.sheets.xml_parts import Element, name_of, streamed
from citewell.ingest.parsers.text_marks import StyledRun, marked_text

_DAY, _MOMENT = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"
_NAMED_FORMATS = {
    **dict.fromkeys(("General Number", "Yes/No", "True/False", "On/Off"), "General"),
    **dict.fromkeys(("Short Date", "Medium Date", "Long Date"), _DAY),
    **dict.fromkeys(("Short Time", "Medium Time"), "hh:mm"),
    **dict.fromkeys(("Standard", "Currency"), "#,##0.00"),
    "General Date": _MOMENT,
    "Long Time": "hh:mm:ss",
    "Euro Currency": '"€"#,##0.00',
    "Fixed": "0.00",
    "Percent": "0.00%",
    "Scientific": "0.00E+00",
}
# Formulas are in R1C1 notation, where a bare C is the cell's own column.
_SUMS_OWN_COLUMN = re.compile(r"=(?:SUM\(|SUBTOTAL\((?:9|109),)R[-\[\]\d]+C[:,]R[-\[\]\d]+C[,)]")
_MARCH_1900 = 61
_LAST_ROW = 1_048_576

Style = dict[str, str]
"""Settings by element and attribute, such as `Font.Bold`."""


def parse(path: Path) -> Parsed:
    omissions, count = Omissions(), CellCount()
    styles: dict[str, Style] = {}
    sheets, title, reader = [], "", None
    try:
        # Templates often leave a blank line before the XML declaration.
        source = io.BytesIO(path.read_bytes().lstrip())
        for element in streamed(source, "Title", "Style", "Column", "Row", "Worksheet"):
            name, given = name_of(element), _attributes(element)
            if name == "Title":
                title = element.text or ""
            elif name == "Style":
                own = {f"{name_of(part)}.{k}": v for part in element for k, v in _attributes(part).items()}
                styles[given["ID"]] = styles.get(given.get("Parent", "Default"), {}) | own
            elif name == "Worksheet":
                if reader and element.findtext("{*}WorksheetOptions/{*}Visible", "").endswith("Hidden"):
                    omissions.note(OmissionCause.HIDDEN_SHEET, reader.sheet.name)
                elif reader:
                    sheets.append(reader.finish(filtered=element.find("{*}WorksheetOptions/{*}FilterOn") is not None))
                reader = None
            elif (table := element.getparent()) is not None and name_of(table) == "Table":
                reader = reader or _XmlSheetReader(table, styles, omissions, count)
                reader.add_column(given) if name == "Column" else reader.add_row(element, given)
    except (etree.XMLSyntaxError, LookupError, ValueError) as fault:
        raise damaged() from fault
    return assemble(sheets, omissions, own_title(title))


class _XmlSheetReader:
    def __init__(self, table: Element, styles: dict[str, Style], omissions: Omissions, count: CellCount) -> None:
        self.sheet = Sheet(_attributes(next(table.iterancestors(), table)).get("Name") or "Sheet")
        self._styles = styles
        self._omissions = omissions
        self._count = count
        self._row = self._column = 0
        self._hidden_rows: list[int] = []
        self._hidden_columns: set[int] = set()
        self._column_styles: dict[int, str] = {}

    def add_column(self, given: dict[str, str]) -> None:
        columns = self._span(given, self._column)
        self._column = columns[-1]
        self._column_styles |= dict.fromkeys(columns, given.get("StyleID", "Default"))
        if given.get("Hidden") == "1":
            self._hidden_columns.update(columns)

    def add_row(self, element: Element, given: dict[str, str]) -> None:
        rows, col = self._span(given, self._row), 0
        row, self._row = rows[0], rows[-1]
        if given.get("Hidden") == "1":
            self._hidden_rows.append(row)
        for cell in element.iterfind("{*}Cell"):
            own = _attributes(cell)
            col = int(own.get("Index", col + 1))
            style = own.get("StyleID") or given.get("StyleID") or self._column_styles.get(col, "Default")
            self._add_cell(cell, row, col, self._styles.get(style, {}), own.get("Formula", ""))
            area = CellRange(row, col, row + int(own.get("MergeDown", 0)), col + int(own.get("MergeAcross", 0)))
            if (area.bottom, area.right) != (row, col):
                self.sheet.merges[row, col] = area
            col = area.right

    def finish(self, *, filtered: bool) -> Sheet:
        self._omissions.remove_hidden(self.sheet, () if filtered else self._hidden_rows, self._hidden_columns)
        return self.sheet

    def _span(self, given: dict[str, str], before: int) -> range:
        first = int(given.get("Index", before + 1))
        places = range(first, min(first + int(given.get("Span", 0)), _LAST_ROW) + 1)
        self._count.add(len(places) - 1)
        return places

    def _add_cell(self, cell: Element, row: int, col: int, style: Style, formula: str) -> None:
        data, place = cell.find("{*}Data"), self.sheet.place(row, col)
        text = "" if data is None else tidy(marked_text(list(_runs(data, StyledRun("")))))
        if cell.find("{*}Comment") is not None:
            self._omissions.note(OmissionCause.COMMENT, place)
        if data is None and formula:
            self._omissions.note(OmissionCause.UNCALCULATED, place)
        if data is None or not text:
            return
        self._count.add(1)
        look, code = _look(style), style.get("NumberFormat.Format") or "General"
        entry = _entry(_attributes(data).get("Type", ""), text, _NAMED_FORMATS.get(code, code), look.bold)
        if entry.text and look.visible:
            self.sheet.rows.setdefault(row, {})[col] = look.applied_to(entry)
        else:
            self._omissions.note(OmissionCause.INVISIBLE, place)
        if _SUMS_OWN_COLUMN.match(formula):
            self.sheet.sums.add((row, col))


def _attributes(element: Element) -> dict[str, str]:
    return {name.rpartition("}")[2]: value for name, value in element.items()}


def _runs(element: Element, outer: StyledRun) -> Iterator[StyledRun]:
    """Formatting within a cell is written as HTML."""
    name = name_of(element)
    own = StyledRun(element.text or "", outer.struck or name == "S", outer.raised or name == "Sup")
    yield own
    for inner in element:
        yield from _runs(inner, own)
        yield own._replace(text=inner.tail or "")


def _look(style: Style) -> CellStyle:
    return CellStyle(
        ink=colour(style.get("Font.Color", "")),
        paper=colour(style["Interior.Color"]) if "Interior.Color" in style else WHITE,
        points=float(style.get("Font.Size", 10)),
        bold=style.get("Font.Bold") == "1",
        struck=style.get("Font.StrikeThrough") == "1",
        font=style.get("Font.FontName", ""),
    )


def _entry(kind: str, text: str, code: str, bold: bool) -> SheetCell:
    if kind == "Boolean":
        return SheetCell("TRUE" if text.lower() in ("1", "true") else "FALSE", "boolean")
    if kind == "Error":
        return SheetCell(text, "error")
    try:
        if kind == "Number":
            return shown(float(text), code, bold=bold)
        if kind == "DateTime":
            days = (datetime.fromisoformat(text).replace(tzinfo=None) - WINDOWS_EPOCH) / timedelta(days=1)
            # A bare time is dated 1899-12-31, and Excel counts a 29 February 1900 that never was.
            days -= days < _MARCH_1900
            return shown(days, code if code != "General" else _MOMENT if days % 1 else _DAY, bold=bold)
    except ValueError:
        pass  # An exporter gave the whole column one type, and this cell says "n/a".
    return SheetCell("" if hides_text(code) else text, bold=bold)
