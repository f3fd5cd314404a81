"""Excel workbooks.

The parts are streamed with lxml. openpyxl's own streaming gives no merged cells, hidden rows or uncalculated
formulas, and its full mode holds an object for every cell.
"""

from collections.abc import Iterator
from pathlib import Path

from citewell.core import limits
from citewell.core.blocks import Parsed
from citewell.ingest.parsers.sheets.assembly import assemble
from citewell.ingest.parsers.sheets.grid import CellCount, Sheet, tidy
from citewell.ingest.parsers.sheets.omissions import Cause, Omissions
from citewell.ingest.parsers.sheets.parts import Element, occurrences, opened
from citewell.ingest.parsers.xlsx.drawings import read_drawings
from citewell.ingest.parsers.xlsx.package import Package, link_id
from citewell.ingest.parsers.xlsx.styles import Styles
from citewell.ingest.parsers.xlsx.worksheet import Book, Worksheet, shared_strings

_FEWEST_BYTES_A_CELL = 15


def parse(path: Path) -> Parsed:
    omissions = Omissions()
    with opened(path) as archive:
        package = Package(archive)
        sheets = list(_sheets(package, omissions))
        properties = next(package.linked("", "core-properties"), None)
        title = "" if properties is None else properties.findtext("{*}title", "")
    return assemble(sheets, omissions, tidy(title))


def _sheets(package: Package, omissions: Omissions) -> Iterator[Sheet]:
    main = package.targets("", "officeDocument")[0]
    workbook, links = package.whole(main), package.links(main)
    visible = []
    for listed in workbook.iterfind("{*}sheets/{*}sheet"):
        name = listed.get("name") or "Sheet"
        if listed.get("state", "visible") == "visible":
            visible.append((name, links[link_id(listed)].target))
        else:
            omissions.note(Cause.HIDDEN_SHEET, name)
    _refuse_early(package, [part for _, part in visible])
    styles = Styles(next(package.linked(main, "styles"), None), next(package.linked(main, "theme"), None))
    book = Book(
        styles=styles,
        strings=[text for part in package.targets(main, "sharedStrings") for text in shared_strings(package, part)],
        from_1904=_is_set(workbook, "workbookPr", "date1904"),
        recalculates=_is_set(workbook, "calcPr", "fullCalcOnLoad"),
        omissions=omissions,
        count=CellCount(),
    )
    for name, part in visible:
        sheet = Worksheet(book, name).read(package, part)
        read_drawings(package, part, sheet, omissions)
        yield sheet


def _refuse_early(package: Package, parts: list[str]) -> None:
    if sum(package.archive.getinfo(part).file_size for part in parts) > _FEWEST_BYTES_A_CELL * limits.MAX_CELLS:
        count = CellCount()
        for part in parts:
            for values in occurrences(package.archive, part, b"</v>", b"</is>"):
                count.add(values)


def _is_set(workbook: Element, name: str, attribute: str) -> bool:
    return any(element.get(attribute) in ("1", "true") for element in workbook.iterfind(f"{{*}}{name}"))
