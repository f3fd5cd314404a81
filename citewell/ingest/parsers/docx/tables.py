"""Word's tables: cells on a grid, merged across and down, without deleted rows and cells."""

from collections.abc import Callable, Iterator

from citewell.ingest.parsers.docx.styles import Styles, shaded, switched_on
from citewell.ingest.parsers.office.archive import Element, child, has, true, value, whole
from citewell.ingest.parsers.office.flow import Item, Omitted, Reason, Table, TableCell
from citewell.ingest.parsers.office.wording import Colour

_WRAPPERS = ("sdt", "sdtContent", "customXml", "ins", "moveTo")
_LOOK_BITS = {"firstRow": 0x20, "lastRow": 0x40, "firstCol": 0x80, "lastCol": 0x100}


def characters(element: Element) -> int:
    return sum(len(text.text or "") for text in element.iter("t", "delText"))


def read_table(
    source: Element, styles: Styles, ground: Colour | None, read: Callable[[Element, Colour | None], list[Item]]
) -> list[Item]:
    table = Table()
    rows, deleted = [], 0
    for row in _inside(source, "tr"):
        if has(row, "trPr/del"):
            deleted += characters(row)
        else:
            rows.append(row)
    style, stressed = value(source, "tblPr/tblStyle"), _stressed_edges(child(source, "tblPr/tblLook"))
    ground = shaded(ground, source.find("tblPr/shd"))
    above: dict[int, TableCell] = {}
    for number, row in enumerate(rows):
        if table.header_rows == number and switched_on(row.find("trPr/tblHeader")):
            table.header_rows += 1
        col, current = max(whole(value(row, "trPr/gridBefore")), 0), dict[int, TableCell]()
        cells = list(_inside(row, "tc"))
        for index, cell in enumerate(cells):
            if has(cell, "tcPr/cellDel"):
                deleted += characters(cell)
                continue
            edges = (number == 0, number == len(rows) - 1, index == 0, index == len(cells) - 1)
            regions = [name for name, at in zip(_LOOK_BITS, edges, strict=True) if at and name in stressed]
            inherited = shaded(ground, styles.cell_shading(style, [*regions, "band1Horz", "band1Vert"]))
            fill = shaded(shaded(inherited, row.find("tblPrEx/shd")), cell.find("tcPr/shd"))
            span = max(whole(value(cell, "tcPr/gridSpan")), 1)
            placed = TableCell(number, col, read(cell, fill), col_span=span, shaded=fill != inherited)
            current[col] = _merged(placed, cell, above.get(col), next(reversed(current.values()), None))
            if current[col] is placed:
                table.cells.append(placed)
            col += span
        above = current
    return [table, *([Omitted(Reason.DELETED, deleted)] if deleted else [])]


def _merged(placed: TableCell, cell: Element, above: TableCell | None, before: TableCell | None) -> TableCell:
    """The cell that takes this one in, or else the cell itself."""
    if above and _continues(cell, "vMerge"):
        above.row_span = placed.row - above.row + 1
        owner = above
    elif before and _continues(cell, "hMerge"):
        before.col_span = placed.col + placed.col_span - before.col
        owner = before
    else:
        return placed
    if covered := characters(cell):
        owner.content.append(Omitted(Reason.INVISIBLE, covered))
    return owner


def _continues(cell: Element, direction: str) -> bool:
    merge = cell.find(f"tcPr/{direction}")
    return merge is not None and merge.get("val") != "restart"


def _stressed_edges(look: Element) -> set[str]:
    try:
        bits = int(look.get("val", "0" if look.attrib else "04A0"), 16)
    except ValueError:
        bits = 0
    return {name for name, bit in _LOOK_BITS.items() if true(look.get(name.replace("Col", "Column"))) or bits & bit}


def _inside(parent: Element, tag: str) -> Iterator[Element]:
    for element in parent:
        if element.tag == tag:
            yield element
        elif element.tag in _WRAPPERS:
            yield from _inside(element, tag)
