"""Excel workbooks.

The parts are streamed with lxml. openpyxl's own streaming gives no merged cells, hidden rows or uncalculated
formulas, and its full mode holds an object for every cell.
"""

from collections.abc import Iterator
from pathlib import Path

from citewell.core.blocks import Parsed
from citewell.ingest.parsers.office.archive import Archive, true, value
from citewell.ingest.parsers.sheets.assembly import assemble
from citewell.ingest.parsers.sheets.grid import CellCount, Sheet
from citewell.ingest.parsers.sheets.omissions import Cause, Omissions
from citewell.ingest.parsers.sheets.parts import opened
from citewell.ingest.parsers.xlsx.drawings import read_drawings
from citewell.ingest.parsers.xlsx.styles import Styles
from citewell.ingest.parsers.xlsx.worksheet import Book, Worksheet, shared_strings

_STRETCH = 1 << 22


def parse(path: Path) -> Parsed:
    omissions = Omissions()
    with opened(path) as archive:
        package = Archive(archive)
        sheets, title = list(_sheets(package, omissions)), package.stated_title()
    return assemble(sheets, omissions, title)


def _sheets(package: Archive, omissions: Omissions) -> Iterator[Sheet]:
    main = package.main_part()
    workbook, links = package.xml(main), package.links(main)
    visible = []
    for listed in workbook.iterfind("sheets/sheet"):
        name = listed.get("name") or "Sheet"
        if listed.get("state", "visible") == "visible":
            visible.append((name, links[listed.get("r-id", "")].part))
        else:
            omissions.note(Cause.HIDDEN_SHEET, name)
    _refuse_early(package, [part for _, part in visible])
    strings = package.linked(main, "sharedStrings")
    book = Book(
        styles=Styles(package.linked_xml(main, "styles"), package.linked_xml(main, "theme")),
        strings=shared_strings(package, strings) if strings else [],
        from_1904=true(value(workbook, "workbookPr", "date1904")),
        recalculates=true(value(workbook, "calcPr", "fullCalcOnLoad")),
        omissions=omissions,
        count=CellCount(),
    )
    for name, part in visible:
        sheet = Worksheet(book, name).read(package, part)
        read_drawings(package, part, sheet, omissions)
        yield sheet


def _refuse_early(package: Archive, parts: list[str]) -> None:
    """Counting the ends of values is far quicker than parsing them."""
    count = CellCount()
    for part in parts:
        with package.open(part) as source:
            while stretch := source.read(_STRETCH):
                count.add(stretch.count(b"</v>") - stretch.count(b"<v></v>") + stretch.count(b"</is>"))
