"""A table in Word's XML. Through python-docx's cells, a long one takes many times as long."""

from collections.abc import Sequence
from html import escape
from typing import Any

from citewell.rendering.docx_styles import xml
from citewell.rendering.elements import RULE, TINT
from citewell.rendering.paper import CELL_PADDING, Band

_LONGEST_UNSPLIT = 400
"""Word cuts off a row that may not be split and is taller than a page."""


def add_table(band: Band, after: Any) -> None:
    widths = [round(20 * width) for width in band.widths]
    lines = "".join(f'<w:{side} w:val="single" w:sz="4" w:color="{RULE}"/>' for side in ("bottom", "insideH"))
    padding = "".join(f'<w:{side} w:w="{20 * CELL_PADDING:.0f}" w:type="dxa"/>' for side in ("left", "right"))
    settings = (
        f'<w:tblW w:w="{sum(widths)}" w:type="dxa"/><w:tblInd w:w="{20 * CELL_PADDING:.0f}" w:type="dxa"/>'
        f'<w:tblBorders>{lines}</w:tblBorders><w:tblLayout w:type="fixed"/><w:tblCellMar>{padding}</w:tblCellMar>'
    )
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    element = xml("tbl", f"<w:tblPr>{settings}</w:tblPr><w:tblGrid>{grid}</w:tblGrid>")
    element.append(_row([column.heading for column in band.columns], band, widths, heading=True))
    # lxml is slow to move a large tree into a document, so the rows follow one by one.
    after.addnext(element)
    for texts in zip(*(column.cells for column in band.columns), strict=True):
        element.append(_row(texts, band, widths))


def _row(texts: Sequence[str], band: Band, widths: list[int], *, heading: bool = False) -> Any:
    shading = f'<w:shd w:val="clear" w:fill="{TINT}"/><w:vAlign w:val="bottom"/>' if heading else ""
    kept, bold = ("<w:keepNext/>", "<w:rPr><w:b/></w:rPr>") if heading else ("", "")
    cells = []
    for text, column, width in zip(texts, band.columns, widths, strict=True):
        style = "CellNumber" if column.numeric else "Cell"
        lines = "<w:br/>".join(f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in text.split("\n"))
        cells.append(
            f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{shading}</w:tcPr>'
            f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{kept}</w:pPr><w:r>{bold}{lines}</w:r></w:p></w:tc>'
        )
    whole = all(len(text) + 20 * text.count("\n") <= _LONGEST_UNSPLIT for text in texts)
    settings = "<w:cantSplit/>" * whole + "<w:tblHeader/>" * heading
    return xml("tr", f"<w:trPr>{settings}</w:trPr>{''.join(cells)}")
