"""Excel workbooks.

The parts are streamed with lxml. openpyxl's own streaming gives no merged cells, hidden rows or uncalculated
formulas, and its full mode holds an object for every cell.
"""

import re
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from lxml import etree
from openpyxl.styles.colors import COLOR_INDEX
from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.utils.escape import unescape

from citewell.core.blocks import BlockKind, Parsed
from citewell.core.lines import one_line
from citewell.ingest.parsers.office.package import Element, OfficePackage, child, has, true, value, whole
from citewell.ingest.parsers.sheets.extraction import assemble
from citewell.ingest.parsers.sheets.grid import (
    WHITE,
    CellCount,
    CellRange,
    CellStyle,
    Colour,
    Drawing,
    OmissionCause,
    Omissions,
    Sheet,
    SheetCell,
    colour,
    tidy,
)
from citewell.ingest.parsers.sheets.number_formats import built_in, hides_text, shown
from citewell.ingest.parsers.sheets.totals import sums_own_column
from citewell.ingest.parsers.sheets.xml_parts import name_of, opened, streamed
from citewell.ingest.parsers.text_marks import CHECKED, UNCHECKED, marked_text

_HALF_A_ROW = 10
"""In pixels."""
_THEME_ORDER = ("lt1", "dk1", "lt2", "dk2", *(f"accent{n}" for n in range(1, 7)), "hlink", "folHlink")


class XlsxStyle(NamedTuple):
    code: str = "General"
    look: CellStyle = CellStyle()
    visible: bool = True
    hides_text: bool = False


class XlsxStyles:
    def __init__(self, styles: Element, theme: Element) -> None:
        self._theme: list[Colour | None] = [WHITE, (0, 0, 0)]
        self._palette = list(COLOR_INDEX[:64])
        self.by_id: dict[str | None, XlsxStyle] = {}
        if len(theme):
            chosen = (theme.find(f".//{{*}}clrScheme/{{*}}{name}/*") for name in _THEME_ORDER)
            self._theme = [None if c is None else colour(c.get("lastClr") or c.get("val", "")) for c in chosen]
        self._read(styles)
        rules = enumerate(styles.iterfind("{*}dxfs/*"))
        self.striking = {str(number) for number, rule in rules if _is_on(rule.find("{*}font/{*}strike"))}
        """The conditional formats that strike text out."""

    def with_font(self, look: CellStyle, font: Element | None) -> CellStyle:
        if font is None:
            return look
        size, name = font.find("{*}sz"), next(font.iterchildren("{*}name", "{*}rFont"), None)
        return replace(
            look,
            ink=self._colour(font.find("{*}color")),
            points=look.points if size is None else float(size.get("val") or look.points),
            bold=_is_on(font.find("{*}b")),
            struck=_is_on(font.find("{*}strike")),
            raised=font.find("{*}vertAlign[@val='superscript']") is not None,
            font=look.font if name is None else name.get("val", ""),
        )

    def _read(self, styles: Element) -> None:
        self._palette = [c.get("rgb", "") for c in styles.iterfind(".//{*}indexedColors/*")] or self._palette
        codes = {int(f.get("numFmtId", 0)): f.get("formatCode", "") for f in styles.iterfind("{*}numFmts/{*}numFmt")}
        fonts, fills = (dict(enumerate(styles.iterfind(f"{{*}}{name}/*"))) for name in ("fonts", "fills"))
        for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            format_id = int(style.get("numFmtId", 0))
            code = codes.get(format_id) or built_in(format_id)
            paper = self._paper(fills.get(int(style.get("fillId", 0))))
            look = self.with_font(CellStyle(paper=paper), fonts.get(int(style.get("fontId", 0))))
            self.by_id[str(number)] = XlsxStyle(code, look, look.visible, hides_text(code))
        self.by_id[None] = self.by_id.get("0", XlsxStyle())

    def _paper(self, fill: Element | None) -> Colour | None:
        if fill is None or not len(fill):
            return WHITE
        pattern = fill.find("{*}patternFill")
        if pattern is None:
            return None
        kind = pattern.get("patternType", "none")
        return WHITE if kind == "none" else self._colour(pattern.find("{*}fgColor")) if kind == "solid" else None

    def _colour(self, given: Element | None) -> Colour | None:
        if given is None:
            return None
        if theme := given.get("theme"):
            base = self._theme[int(theme)] if int(theme) < len(self._theme) else None
        elif index := given.get("indexed"):
            base = colour(self._palette[int(index)]) if int(index) < len(self._palette) else None
        else:
            base = colour(given.get("rgb", ""))
        if base is None:
            return None
        tint = float(given.get("tint", 0))
        red, green, blue = (round(part + tint * (255 - part if tint > 0 else part)) for part in base)
        return red, green, blue


def _is_on(switch: Element | None) -> bool:
    return switch is not None and switch.get("val") not in ("0", "false")


def read_drawings(package: OfficePackage, part: str, sheet: Sheet, omissions: Omissions) -> None:
    for kind, target in package.links(part).values():
        if kind == "comments":
            for comment in package.xml(target).iterfind("commentList/comment"):
                omissions.note(OmissionCause.COMMENT, f"{sheet.name}!{comment.get('ref')}")
        elif kind in ("oleObject", "package", "control"):
            omissions.note(OmissionCause.OBJECT, sheet.name)
        elif kind == "vmlDrawing":
            _read_check_boxes(package, target, sheet)
        elif kind == "drawing":
            for anchor in package.xml(target):
                row, col = (whole(anchor.findtext(f"from/{side}")) + 1 for side in ("row", "col"))
                for shape, block_kind, text in _shapes(package, target, anchor):
                    if not any(true(value(s, "*/cNvPr", "hidden")) for s in (shape, *shape.iterancestors("grpSp"))):
                        sheet.drawings.append(Drawing(row, col, block_kind, text))
                        if shape.tag == "pic":
                            omissions.note(OmissionCause.PICTURE, sheet.place(row, col))
                    elif text and not has(shape, ".//compatExt"):
                        omissions.note(OmissionCause.INVISIBLE, sheet.place(row, col))


def _read_check_boxes(package: OfficePackage, part: str, sheet: Sheet) -> None:
    """Excel keeps form controls in VML, which it does not always write as well-formed XML."""
    with package.open(part) as source:
        root = etree.fromstring(source.read(), etree.HTMLParser(encoding="utf-8"))
    boxes = []
    for data in () if root is None else root.iterfind(".//*[@objecttype]"):
        settings = {str(setting.tag).rpartition(":")[2]: (setting.text or "").strip() for setting in data.iter()}
        shape = next(data.iterancestors(), data)
        if data.get("objecttype") in ("Checkbox", "Radio") and "visibility:hidden" not in shape.get("style", ""):
            left, across, top, _, _, _, bottom, down = (whole(number) for number in settings["anchor"].split(","))
            # A box is drawn by hand, and often starts a little above its row.
            row = top + 1 if bottom - top > 1 or (bottom > top and down > _HALF_A_ROW) else top
            label = one_line(" ".join("".join(map(str, line.itertext())) for line in shape.iter("div")))
            sign = CHECKED if settings.get("checked") == "1" else UNCHECKED
            boxes.append((row + 1, left + 1, across, f"{sign} {label}"))
    for row, col, _, text in sorted(boxes):
        sheet.add_control(row, col, text)


def _shapes(package: OfficePackage, part: str, anchor: Element) -> Iterator[tuple[Element, BlockKind, str]]:
    links = package.links(part)
    for shape in anchor.iter("sp", "pic", "graphicFrame"):
        if shape.tag == "sp":
            if text := _text(shape):
                yield shape, "paragraph", text
            continue
        shown = ""
        if chart := links.get(value(shape, ".//chart", "r-id")):
            shown = _text(child(package.xml(chart.part), "chart/title"))
        elif diagram := links.get(value(shape, ".//relIds", "r-dm")):
            shown = _text(package.xml(diagram.part))
        yield shape, "figure", one_line(f"{shown} {value(shape, '*/cNvPr', 'descr')}")


def _text(element: Element) -> str:
    return one_line(" ".join("".join(t.text or " " for t in line.iter("t", "br")) for line in element.iter("p")))


Runs = list[tuple[str, Element | None]]
"""The stretches of a text, each with its own font if it has one."""

_ON = ("1", "true")
_LAST_ROW, _LAST_COLUMN = 1_048_576, 16_384
_PLAIN = XlsxStyle()
_SURROGATE = re.compile("[\ud800-\udfff]")
_column = lru_cache(maxsize=None)(column_index_from_string)


@dataclass(frozen=True, kw_only=True)
class XlsxWorkbook:
    """What a workbook's sheets share."""

    styles: XlsxStyles
    strings: list[str | Runs]
    from_1904: bool
    recalculates: bool
    omissions: Omissions
    count: CellCount


def shared_strings(package: OfficePackage, part: str) -> list[str | Runs]:
    return [_string(item) for item in streamed(package.open(part), "si")]


class WorksheetReader:
    def __init__(self, book: XlsxWorkbook, name: str) -> None:
        self._book, self._sheet = book, Sheet(name)
        self._hidden_rows: list[int] = []
        self._hidden_columns: set[int] = set()
        self._unseen: list[tuple[int, int]] = []
        self._painted: list[CellRange] = []
        """Where a rule or a table's style may colour the cells, so that white text shows."""
        self._headings: set[int] = set()
        self._filtered: list[CellRange] = []
        self._zero_results: list[tuple[int, int]] = []
        self._other_results = False

    def read(self, package: OfficePackage, part: str) -> Sheet:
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
            self._headings.add(area.top)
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
            if any(rule.get("dxfId") in self._book.styles.striking for rule in element):
                self._book.omissions.note(OmissionCause.CONDITIONAL, f"{self._sheet.name}!{element.get('sqref')}")

    def _leave_out(self) -> None:
        sheet, omissions = self._sheet, self._book.omissions
        by_hand = (row for row in self._hidden_rows if not any(a.top <= row <= a.bottom for a in self._filtered))
        omissions.remove_hidden(sheet, by_hand, self._hidden_columns)
        unseen = (cell for cell in self._unseen if not any(area.holds(*cell) for area in self._painted))
        omissions.remove_cells(sheet, OmissionCause.INVISIBLE, unseen)
        for row, col in self._unseen:
            if col in sheet.rows.get(row, ()) and row not in self._headings:
                omissions.note(OmissionCause.CONDITIONAL, sheet.place(row, col))
        # Programs that cannot calculate save 0 for every formula, and ask Excel to calculate on opening.
        if self._book.recalculates and not self._other_results:
            omissions.remove_cells(sheet, OmissionCause.UNCALCULATED, self._zero_results)

    def _row(self, number: int, row: Element) -> None:
        cells: dict[int, SheetCell] = {}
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

    def _cell(self, row: int, col: int, cell: Element) -> SheetCell | None:
        value: str | Runs | None = None
        formula = None
        for part in cell:
            tag = str(part.tag)
            if tag.endswith("}v"):
                value = part.text
            elif tag.endswith("}is"):
                value = _string(part)
            elif tag.endswith("}f"):
                formula = part.text or ""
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
        entry = style.look.applied_to(self._entry(value, kind, style))
        if not style.visible:
            self._unseen.append((row, col))
        if entry.text and not (style.hides_text and entry.kind == "written"):
            return entry
        if value.strip() and (entry.text or entry.kind != "written"):
            self._book.omissions.note(OmissionCause.INVISIBLE, self._sheet.place(row, col))
        return None

    def _entry(self, value: str, kind: str, style: XlsxStyle) -> SheetCell:
        if kind == "n" and value.strip():
            if len(value) > 15 and value.isdecimal():
                return SheetCell(value, "number", value, "", style.look.bold)
            return shown(float(value), style.code, from_1904=self._book.from_1904, bold=style.look.bold)
        if kind == "b":
            return SheetCell("TRUE" if value in _ON else "FALSE", "boolean")
        if kind == "e":
            return SheetCell(value, "error")
        return SheetCell(
            tidy(value.removesuffix("T00:00:00") if kind == "d" else value), "written", "", "", style.look.bold
        )

    def _rich(self, row: int, col: int, runs: Runs, style: XlsxStyle) -> SheetCell | None:
        styled = [(text, self._book.styles.with_font(style.look, font)) for text, font in runs]
        text = tidy(marked_text([look.run(words) for words, look in styled if look.visible]))
        full = tidy(marked_text([look.run(words) for words, look in styled]))
        if not text or style.hides_text:
            self._unseen.append((row, col))
        elif text != full:
            self._book.omissions.note(OmissionCause.INVISIBLE, self._sheet.place(row, col))
        return SheetCell(text or full, bold=style.look.bold) if full else None

    def _formula(self, row: int, col: int, formula: str, result: str | Runs | None, kind: str) -> None:
        if sums_own_column(formula, row, col):
            self._sheet.sums.add((row, col))
        if result == "0":
            self._zero_results.append((row, col))
        elif result or kind == "str":
            self._other_results = True
        else:
            self._book.omissions.note(OmissionCause.UNCALCULATED, self._sheet.place(row, col))


def _string(item: Element) -> str | Runs:
    """Its `rPh` children are guides to pronunciation, which are no part of the text."""
    runs: Runs = []
    for part in item:
        tag = str(part.tag)
        if tag.endswith("}t"):
            runs.append((_unescaped(part.text or ""), None))
        elif tag.endswith("}r"):
            font = part.find("{*}rPr")
            # The copy outlives the item, which is emptied once it is read.
            runs.append((_unescaped(part.findtext("{*}t", "")), None if font is None else copy(font)))
    return runs if any(font is not None for _, font in runs) else "".join(text for text, _ in runs)


def _unescaped(text: str) -> str:
    return _SURROGATE.sub("", unescape(text)) if "_x" in text else text


def _is_hidden_by_hand(line: Element, size: str) -> bool:
    """A row or column of a collapsed group is only folded away."""
    hidden = line.get("hidden") in _ON or line.get(size) in ("0", "0.0")
    return hidden and line.get("outlineLevel", "0") == "0"


def _area(reference: str) -> CellRange:
    left, top, right, bottom = range_boundaries(reference)
    return CellRange(top or 1, left or 1, bottom or _LAST_ROW, right or _LAST_COLUMN)


_STRETCH = 1 << 22


def parse(path: Path) -> Parsed:
    omissions = Omissions()
    with opened(path) as archive:
        package = OfficePackage(archive)
        sheets, title = list(_sheets(package, omissions)), package.stated_title()
    return assemble(sheets, omissions, title)


def _sheets(package: OfficePackage, omissions: Omissions) -> Iterator[Sheet]:
    main = package.main_part()
    workbook, links = package.xml(main), package.links(main)
    visible = []
    for listed in workbook.iterfind("sheets/sheet"):
        name = listed.get("name") or "Sheet"
        if listed.get("state", "visible") == "visible":
            visible.append((name, links[listed.get("r-id", "")].part))
        else:
            omissions.note(OmissionCause.HIDDEN_SHEET, name)
    _refuse_early(package, [part for _, part in visible])
    strings = package.linked(main, "sharedStrings")
    book = XlsxWorkbook(
        styles=XlsxStyles(package.linked_xml(main, "styles"), package.linked_xml(main, "theme")),
        strings=shared_strings(package, strings) if strings else [],
        from_1904=true(value(workbook, "workbookPr", "date1904")),
        recalculates=true(value(workbook, "calcPr", "fullCalcOnLoad")),
        omissions=omissions,
        count=CellCount(),
    )
    for name, part in visible:
        sheet = WorksheetReader(book, name).read(package, part)
        read_drawings(package, part, sheet, omissions)
        yield sheet


def _refuse_early(package: OfficePackage, parts: list[str]) -> None:
    """Counting the ends of values is far quicker than parsing them."""
    count = CellCount()
    for part in parts:
        with package.open(part) as source:
            while stretch := source.read(_STRETCH):
                count.add(stretch.count(b"</v>") - stretch.count(b"<v></v>") + stretch.count(b"</is>"))
