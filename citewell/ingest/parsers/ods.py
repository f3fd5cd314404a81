"""OpenDocument spreadsheets. They are streamed, because a row may stand for a million empty ones."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from citewell.core.blocks import Parsed
from citewell.core.lines import one_line
from citewell.ingest.parsers.office.package import own_title
from citewell.ingest.parsers.sheets.cell_values import ERROR, read_number, read_time, standard, stored
from citewell.ingest.parsers.sheets.extraction import assemble
from citewell.ingest.parsers.sheets.grid import (
    WHITE,
    CellCount,
    CellRange,
    CellStyle,
    Drawing,
    OmissionCause,
    Omissions,
    Sheet,
    SheetCell,
    colour,
    locked,
    tidy,
)
from citewell.ingest.parsers.sheets.number_formats import duration
from citewell.ingest.parsers.sheets.totals import sums_own_column
from citewell.ingest.parsers.sheets.xml_parts import Element, name_of, opened, streamed, whole
from citewell.ingest.parsers.text_marks import CHECKED, UNCHECKED, StyledRun, marked_text

_DEEPEST_INHERITANCE = 20
_RAISED = re.compile(r"super|[1-9]")


class OdsStyles:
    def __init__(self) -> None:
        self._settings: dict[str, dict[str, str]] = {}
        self._looks: dict[tuple[str, ...], CellStyle] = {}

    def add(self, listing: Element | None) -> None:
        for style in () if listing is None else listing.iterchildren("{*}style", "{*}time-style"):
            settings = {
                key.rpartition("}")[2]: value for part in (*style.iterfind("*"), style) for key, value in part.items()
            }
            if any(name_of(part) == "map" for part in style):
                settings["conditional"] = "true"
            self._settings[settings.get("name", "")] = settings

    def is_hidden(self, name: str) -> bool:
        return self._inherited(name).get("display") in ("false", "none")

    def counts_hours(self, name: str) -> bool:
        """Whether the style shows a duration, whose hours go on past 24."""
        return self._inherited(self._inherited(name).get("data-style-name", "")).get("truncate-on-overflow") == "false"

    def look(self, *names: str) -> CellStyle:
        """Under a cell's style, and then the styles of the spans inside it."""
        if names not in self._looks:
            settings = {key: value for name in names for key, value in self._inherited(name).items()}
            automatic = settings.get("use-window-font-color") == "true" or "conditional" in settings
            size = settings.get("font-size", "")
            self._looks[names] = CellStyle(
                ink=None if automatic else colour(settings.get("color", "")),
                paper=colour(settings.get("background-color", "")) or WHITE,
                points=float(size[:-2]) if size.endswith("pt") else CellStyle().points,
                bold=settings.get("font-weight") in ("bold", "600", "700", "800", "900"),
                struck=any(settings.get(f"text-line-through-{name}", "none") != "none" for name in ("style", "type")),
                raised=bool(_RAISED.match(settings.get("text-position", ""))),
                font=settings.get("font-name", ""),
            )
        return self._looks[names]

    def _inherited(self, name: str) -> dict[str, str]:
        settings: dict[str, str] = {}
        for _ in range(_DEEPEST_INHERITANCE):
            if not (own := self._settings.get(name)):
                break
            settings, name = own | settings, own.get("parent-style-name", "")
        return settings


_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_SPAN = re.compile(r"PT(\d+)H(\d+)M(\d+)(?:\.\d+)?S")
_PADDED = re.compile(r"0\d[\d -]*|\d+(?:-\d+)+")
_WHOLE_DATE = re.compile(r"\d+\D+\d+\D+\d+|\d+\W+[^\W\d]+\W+\d+|[^\W\d]+\W+\d+\W+\d+")


def has_value(cell: Element) -> bool:
    return cell.get(f"{_OFFICE}value-type") is not None


def is_figure(cell: Element) -> bool:
    return cell.get(f"{_OFFICE}value-type", "string") != "string"


def entry_of(cell: Element, text: str, bold: bool, *, elapsed: bool) -> SheetCell:
    """`text` is empty if the program that wrote the file saved values alone."""
    kind = cell.get(f"{_OFFICE}value-type")
    if text[:1] in "#E" and ERROR.fullmatch(text):
        return SheetCell(text, "error")
    if kind in ("float", "percentage", "currency") and (value := cell.get(f"{_OFFICE}value")):
        return _number(float(value), kind, text, cell.get(f"{_OFFICE}currency", ""), bold)
    if kind == "boolean":
        return SheetCell("TRUE" if cell.get(f"{_OFFICE}boolean-value") == "true" else "FALSE", "boolean")
    if kind == "date" and (moment := cell.get(f"{_OFFICE}date-value", "")[:19]):
        if "T" in moment and (":" in text or not text):
            return SheetCell(
                moment.replace("T", " ")[: 16 if text.count(":") == 1 else 19], "datetime", moment, "", bold
            )
        return SheetCell(_day_text(text, moment[:10]), "date", moment[:10], "", bold)
    if kind == "time" and (span := _SPAN.fullmatch(cell.get(f"{_OFFICE}time-value", ""))):
        hours, minutes, seconds = map(int, span.groups())
        if not elapsed and (clock := read_time(f"{hours}:{minutes:02}:{seconds:02}")):
            return SheetCell(clock[:5] if text.count(":") == 1 else clock, "time", clock, "", bold)
        return duration(hours * 3600 + minutes * 60 + seconds, with_seconds=text.count(":") != 1)
    return SheetCell(text or cell.get(f"{_OFFICE}string-value", ""), "written", "", "", bold)


def _day_text(text: str, day: str) -> str:
    """As for Excel's formats: a whole date is shown year first, and Jan-26 has its century."""
    if not text or _WHOLE_DATE.search(text):
        return day
    return text if day[2:4] in (day[5:7], day[8:]) else re.sub(rf"\b{day[2:4]}\b", day[:4], text)


def _number(number: float, kind: str, text: str, currency: str, bold: bool) -> SheetCell:
    if not math.isfinite(number):
        return SheetCell("#NUM!", "error")
    if kind == "percentage":
        value = standard(stored(number).scaleb(2))
        return SheetCell(text or f"{value}%", "number", value, "%", bold)
    value = standard(stored(number))
    if not text or text == value:
        return SheetCell(value, "number", value, currency, bold)
    if _PADDED.fullmatch(text):
        return SheetCell(text, "code", text, "", bold)
    written = read_number(text)
    unit = written.unit if written else ""
    if written and not unit and "E" not in text:
        # A format that shows 1,234,567 as 1,235 goes with a title that says "in thousands".
        seen = [float(reading) for reading in (written.with_point, written.with_comma) if reading]
        scales = (n for n in (0, 3, 6, 9) if any(abs(number / 10**n - reading) <= 0.5 for reading in seen if reading))
        value = standard(stored(number).scaleb(-next(scales, 0)))
    # In 1.2M the scale is only shown; the value is whole.
    return SheetCell(text, "number", value, re.sub(r"(?:^| )[KMB]$", "", unit) or currency * bool(written), bold)


_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_DRAWING = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}"
_FORM = "{urn:oasis:names:tc:opendocument:xmlns:form:1.0}"
_SPACES = {"s": " ", "tab": " ", "line-break": "\n"}
_LAST_COLUMN = 16_384


class OdsSheetReader:
    def __init__(self, table: Element, styles: OdsStyles, omissions: Omissions, count: CellCount) -> None:
        self._styles, self._omissions, self._count = styles, omissions, count
        self._sheet = Sheet(table.get(f"{_TABLE}name") or "Sheet")
        self._hidden = styles.is_hidden(table.get(f"{_TABLE}style-name", ""))
        self._row = 1
        self._controls: dict[str, str] = {}
        self._boxes: list[tuple[int, int, str]] = []
        self._column_styles: dict[int, str] = {}
        self._hidden_rows: list[int] = []
        self._hidden_columns: set[int] = set()

    def add(self, element: Element) -> None:
        if self._hidden:
            return
        name = name_of(element)
        if name == "table-row":
            self._add_row(element)
        elif name == "forms":
            self._controls |= control_texts(element)
        elif name == "table-column":
            first = len(self._column_styles) + 1
            columns = range(first, min(first + _repeats(element, "columns"), _LAST_COLUMN + 1))
            self._column_styles |= dict.fromkeys(columns, element.get(f"{_TABLE}default-cell-style-name", ""))
            self._hidden_columns.update(columns if _is_hidden_by_hand(element) else ())
        else:
            for shape in element:
                self._add_drawing(1, shape)

    def finish(self) -> Sheet:
        if self._hidden:
            self._omissions.note(OmissionCause.HIDDEN_SHEET, self._sheet.name)
        for box in self._boxes:
            self._sheet.add_control(*box)
        self._omissions.remove_hidden(self._sheet, self._hidden_rows, self._hidden_columns)
        return self._sheet

    def _add_row(self, row: Element) -> None:
        numbers = range(self._row, self._row + _repeats(row, "rows"))
        cells: dict[int, SheetCell] = {}
        col = 1
        for cell in row:
            across = _repeats(cell, "columns")
            if entry := self._cell(col, cell):
                self._count.add(across * len(numbers))
                for repeat in range(across):
                    cells[col + repeat] = entry
            col += across
        if cells:
            self._sheet.rows.update((number, dict(cells)) for number in numbers)
            self._hidden_rows += numbers if _is_hidden_by_hand(row) else ()
        self._row = numbers.stop

    def _cell(self, col: int, cell: Element) -> SheetCell | None:
        row, formula = self._row, cell.get(f"{_TABLE}formula")
        if not len(cell) and not has_value(cell):
            if formula:
                self._omissions.note(OmissionCause.UNCALCULATED, self._sheet.place(row, col))
            return None
        if formula and sums_own_column(formula, row, col):
            self._sheet.sums.add((row, col))
        down, across = cell.get(f"{_TABLE}number-rows-spanned"), cell.get(f"{_TABLE}number-columns-spanned")
        if down or across:
            self._sheet.merges[row, col] = CellRange(row, col, row + int(down or 1) - 1, col + int(across or 1) - 1)
        style = cell.get(f"{_TABLE}style-name") or self._column_styles.get(col, "")
        look, lines = self._styles.look(style), self._lines(col, cell, style)
        text = tidy("\n".join(lines))
        entry = entry_of(cell, text, look.bold, elapsed=":" in text and self._styles.counts_hours(style))
        # A format that hides a number leaves an empty line in its place.
        if entry.text and ((lines and not text and entry.value != "0") or (not lines and not look.visible)):
            self._omissions.note(OmissionCause.INVISIBLE, self._sheet.place(row, col))
            return None
        return (look.applied_to(entry) if is_figure(cell) else entry) if entry.text else None

    def _lines(self, col: int, cell: Element, style: str) -> list[str]:
        """The cell's visible text. What else it holds is set aside."""
        lines = []
        for child in cell:
            if child.tag == f"{_TEXT}p":
                runs = list(self._runs(child, (style,)))
                shown = [StyledRun(text) if is_figure(cell) else look.run(text) for text, look in runs if look.visible]
                lines.append(marked_text(shown))
                if not is_figure(cell) and any(text.strip() and not look.visible for text, look in runs):
                    self._omissions.note(OmissionCause.INVISIBLE, self._sheet.place(self._row, col))
            elif name_of(child) == "annotation":
                self._omissions.note(OmissionCause.COMMENT, self._sheet.place(self._row, col))
            elif str(child.tag).startswith(_DRAWING):
                self._add_drawing(col, child)
        return lines

    def _runs(self, element: Element, styles: tuple[str, ...]) -> Iterator[tuple[str, CellStyle]]:
        look = self._styles.look(*styles)
        yield element.text or "", look
        for child in element:
            name = name_of(child)
            if name in _SPACES:
                yield _SPACES[name], CellStyle(struck=look.struck)
            elif name == "annotation":
                self._omissions.note(OmissionCause.COMMENT, self._sheet.place(self._row, 1))
            elif isinstance(child.tag, str):
                yield from self._runs(child, (*styles, child.get(f"{_TEXT}style-name", "")))
            yield child.tail or "", look

    def _add_drawing(self, col: int, shape: Element) -> None:
        if text := self._controls.get(shape.get(f"{_DRAWING}control", "")):
            if name_of(next(shape.iterancestors(), shape)) == "shapes":
                self._sheet.drawings.append(Drawing(self._row, col, "paragraph", text))
            else:
                self._boxes.append((self._row, col, text))
        elif shape.find(f".//{_DRAWING}image") is not None or shape.find(f".//{_DRAWING}object") is not None:
            if shape.find(f".//{_DRAWING}object") is None:
                self._omissions.note(OmissionCause.PICTURE, self._sheet.place(self._row, col))
            text = " ".join(part.text or "" for part in shape.iter("{*}title", "{*}desc"))
            self._sheet.drawings.append(Drawing(self._row, col, "figure", one_line(text)))
        elif text := one_line(" ".join("".join(line.itertext()) for line in shape.iter(f"{_TEXT}p"))):
            self._sheet.drawings.append(Drawing(self._row, col, "paragraph", text))


def control_texts(root: Element) -> dict[str, str]:
    """What each control of an OpenDocument form shows, by its id. Buttons say nothing."""
    texts = {}
    for control in root.iterfind(f".//{_FORM}form/*"):
        own = {key.rpartition("}")[2]: text for key, text in control.items()}
        kind, text = name_of(control), own.get("current-value", "")
        if kind in ("checkbox", "radio"):
            checked = own.get("current-state") == "checked" or own.get("current-selected") == "true"
            text = f"{CHECKED if checked else UNCHECKED} {own.get('label', '')}"
        elif kind == "listbox":
            chosen = control.iterfind(f"*[@{_FORM}current-selected='true']")
            text = ", ".join(option.get(f"{_FORM}label", "") for option in chosen)
        elif kind in ("fixed-text", "frame"):
            text = own.get("label", "")
        if kind != "password" and text:
            texts[own.get("id", "")] = one_line(text)
    return texts


def _repeats(element: Element, what: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{what}-repeated", 1)), 1)


def _is_hidden_by_hand(line: Element) -> bool:
    """A filter's rows have the visibility `filter`, and those of a collapsed group lie inside it."""
    groups = line.iterancestors(f"{_TABLE}table-row-group", f"{_TABLE}table-column-group")
    return line.get(f"{_TABLE}visibility") == "collapse" and next(groups, None) is None


_MANIFEST = "META-INF/manifest.xml"


def parse(path: Path) -> Parsed:
    omissions, count, styles = Omissions(), CellCount(), OdsStyles()
    sheets = []
    with opened(path) as archive:
        parts = archive.namelist()
        if _MANIFEST in parts and b"encryption-data" in archive.read(_MANIFEST):
            raise locked()
        if "styles.xml" in parts:
            styles.add(whole(archive, "styles.xml").find("{*}styles"))
        reader = None
        names = ("automatic-styles", "forms", "shapes", "table-column", "table-row", "table")
        for element in streamed(archive.open("content.xml"), *names):
            name = name_of(element)
            if name == "automatic-styles":
                styles.add(element)
                continue
            table = element if name == "table" else next(element.iterancestors("{*}table"), element)
            reader = reader or OdsSheetReader(table, styles, omissions, count)
            if name == "table":
                sheets.append(reader.finish())
                reader = None
            else:
                reader.add(element)
        title = whole(archive, "meta.xml").findtext(".//{*}title", "") if "meta.xml" in parts else ""
    return assemble(sheets, omissions, own_title(title))
