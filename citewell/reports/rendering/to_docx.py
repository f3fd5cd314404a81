"""A report as a Word document."""

from collections.abc import Sequence
from html import escape
from io import BytesIO
from itertools import count
from typing import Any

import docx
from docx.document import Document
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Pt, RGBColor

from citewell.reports.rendering.archives import without_times
from citewell.reports.rendering.elements import (
    BulletList,
    Element,
    Layout,
    Picture,
    ReportGrid,
    ReportParagraph,
    Style,
    TextSpan,
)
from citewell.reports.rendering.page_fit import CELL_PADDING, CELL_SIZE, MARGIN, Band, bands, page_sizes, picture_size
from citewell.reports.rendering.style import ACCENT, INK, MUTED, RULE, TINT

# The look of a Word report, as styles that its reader can change.

CODE_FONT = "Courier New"
NAMES: dict[Style, str] = {
    "body": "Normal",
    "subheading": "Heading 2",
    "item": "List Bullet",
    "caption": "Caption",
    "note": "Note",
    "entry": "Source",
    "detail": "Note",
    "quote": "Quote",
    "code": "Code",
}
_LOOKS = {
    # size, colour, bold, space before, space after
    "Normal": (10.5, INK, False, 0, 7),
    "Title": (22, INK, True, 0, 2),
    "Subtitle": (10.5, MUTED, False, 0, 6),
    "Heading 1": (14, ACCENT, True, 18, 6),
    "Heading 2": (11.5, INK, True, 8, 4),
    "Caption": (9.5, INK, True, 12, 4),
    "Note": (9, MUTED, False, 3, 0),
    "Source": (9.5, INK, True, 10, 0),
    "Quote": (9.5, INK, False, 3, 0),
    "Code": (9, INK, False, 3, 0),
    "Cell": (CELL_SIZE, INK, False, 2, 2),
    "Cell Number": (CELL_SIZE, INK, False, 2, 2),
    "Footer": (CELL_SIZE, MUTED, False, 0, 0),
}


def xml(tag: str, inside: str = "", attributes: str = "") -> Any:
    return parse_xml(f"<w:{tag} {nsdecls('w')} {attributes}>{inside}</w:{tag}>")


def styled_document(language: str) -> Document:
    document = docx.Document()
    styles: Any = document.styles
    for name, (size, colour, bold, before, after) in _LOOKS.items():
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        # The template's theme fonts and borders would win over what is set here.
        for setting in style.element.xpath("w:rPr | w:pPr/w:pBdr"):
            setting.getparent().remove(setting)
        style.font.name = CODE_FONT if name == "Code" else "Arial"
        style.element.rPr.rFonts.set(qn("w:eastAsia"), "Malgun Gothic")
        style.font.size, style.font.bold, style.font.color.rgb = Pt(size), bold, RGBColor.from_string(colour)
        if name == "Code":
            style.element.get_or_add_pPr().append(xml("shd", attributes=f'w:val="clear" w:fill="{TINT}"'))
        if name == "Quote":
            style.element.get_or_add_pPr().append(_border("left", 16, RULE))
            style.paragraph_format.left_indent = Pt(8)
        if name == "Subtitle":
            style.element.get_or_add_pPr().append(_border("bottom", 12, ACCENT))
        shape = style.paragraph_format
        shape.space_before, shape.space_after = Pt(before), Pt(after)
        shape.line_spacing = 1.0 if name.startswith("Cell") else 1.15
        shape.keep_with_next = name in ("Heading 1", "Heading 2", "Caption", "Source")
    for name in ("Cell Number", "Footer"):
        styles[name].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    for setting in styles.element.xpath("w:docDefaults//w:lang") if language == "ko" else ():
        setting.set(qn("w:eastAsia"), "ko-KR")
    return document


def _border(side: str, eighths: int, colour: str) -> Any:
    return xml("pBdr", f'<w:{side} w:val="single" w:sz="{eighths}" w:space="6" w:color="{colour}"/>')


# A table in Word's XML. Through python-docx's cells, a long one takes many times as long.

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
    element.append(_row([[TextSpan(column.heading, bold=True)] for column in band.columns], band, widths, heading=True))
    # lxml is slow to move a large tree into a document, so the rows follow one by one.
    after.addnext(element)
    for row in range(len(band.columns[0].cells)):
        element.append(_row([column.spans(row) for column in band.columns], band, widths))


def _row(row: Sequence[list[TextSpan]], band: Band, widths: list[int], *, heading: bool = False) -> Any:
    shading = f'<w:shd w:val="clear" w:fill="{TINT}"/><w:vAlign w:val="bottom"/>' if heading else ""
    kept, cells = "<w:keepNext/>" * heading, []
    for spans, column, width in zip(row, band.columns, widths, strict=True):
        style = "CellNumber" if column.numeric else "Cell"
        cells.append(
            f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{shading}</w:tcPr>'
            f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{kept}</w:pPr>{"".join(map(_run, spans))}</w:p></w:tc>'
        )
    texts = ("".join(span.text for span in spans) for spans in row)
    whole = all(len(text) + 20 * text.count("\n") <= _LONGEST_UNSPLIT for text in texts)
    settings = "<w:cantSplit/>" * whole + "<w:tblHeader/>" * heading
    return xml("tr", f"<w:trPr>{settings}</w:trPr>{''.join(cells)}")


def _run(span: TextSpan) -> str:
    font = f'<w:rFonts w:ascii="{CODE_FONT}" w:hAnsi="{CODE_FONT}"/>'
    looks = font * span.code + "<w:b/>" * span.bold + "<w:i/>" * span.italic
    lines = "<w:br/>".join(f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in span.text.split("\n"))
    return f"<w:r>{f'<w:rPr>{looks}</w:rPr>' if looks else ''}{lines}</w:r>"


_LONGEST_PROPERTY = 255
_INDENT = 18


def write(layout: Layout) -> bytes:
    return _Writer(layout).write()


class _Writer:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._document: Any = styled_document(layout.words.language)
        self._bookmarks = count()
        self._size = (0.0, 0.0)

    def write(self) -> bytes:
        layout, document, sizes = self._layout, self._document, page_sizes(self._layout)
        self._paper(document.sections[0], sizes[0])
        document.sections[0].footer.paragraphs[0]._p.append(
            xml("fldSimple", "<w:r><w:t>1</w:t></w:r>", 'w:instr="PAGE"')
        )
        document.add_paragraph(layout.title, "Title")
        document.add_paragraph(layout.day, "Subtitle")
        for part, size in zip(layout.parts, sizes, strict=False):
            if size != self._size:
                self._paper(document.add_section(), size)
            if part.heading:
                self._mark(document.add_paragraph(part.heading, "Heading 1"), part.anchor)
            for element in part.elements:
                self._add(element)
        about = document.core_properties
        about.title, about.author, about.comments = layout.title[:_LONGEST_PROPERTY], "Citewell", ""
        about.created = about.modified = layout.made
        document.save(file := BytesIO())
        return without_times(file.getvalue())

    def _paper(self, section: Any, size: tuple[float, float]) -> None:
        self._size = size
        section.orientation = WD_ORIENT.LANDSCAPE if size[0] > size[1] else WD_ORIENT.PORTRAIT
        section.page_width, section.page_height = map(Pt, size)
        section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Pt(MARGIN)
        section.footer_distance = Pt(MARGIN / 2)

    def _add(self, element: Element) -> None:
        match element:
            case ReportParagraph():
                self._paragraph(element)
            case BulletList():
                self._list(element)
            case ReportGrid():
                for band in bands(element, self._size[0] - 2 * MARGIN, self._layout.words):
                    add_table(band, after=self._paragraph(band.caption)._p)
                for note in element.notes:
                    self._paragraph(note)
            case Picture():
                self._paragraph(element.caption)
                width, _ = picture_size(element, self._size[1])
                shape = self._document.add_picture(BytesIO(element.png), width=Pt(width))
                shape._inline.attrib.update({"distL": "0", "distR": "0"})
                shape._inline.docPr.set("descr", element.chart.title)

    def _list(self, listing: BulletList) -> None:
        paragraphs = [self._paragraph(item) for item in listing.items]
        if listing.start is not None:
            self._number(paragraphs, listing.start)
        for written in paragraphs if listing.depth else ():
            written.paragraph_format.left_indent = Pt(_INDENT * (listing.depth + 1))

    def _number(self, paragraphs: list[Any], start: int) -> None:
        # Word counts on through every list of a style, unless each has a numbering of its own.
        style, numbering = self._document.styles["List Number"], self._document.part.numbering_part.element
        own = numbering.add_num(numbering.num_having_numId(style.element.pPr.numPr.numId.val).abstractNumId.val)
        own.add_lvlOverride(0).add_startOverride(start)
        for written in paragraphs:
            written.style = style
            written._p.get_or_add_pPr().get_or_add_numPr().get_or_add_numId().val = own.numId

    def _paragraph(self, paragraph: ReportParagraph) -> Any:
        written = self._document.add_paragraph(style=NAMES[paragraph.style])
        for span in paragraph.spans:
            run = written.add_run(span.text)
            run.bold, run.italic = span.bold or None, span.italic or None
            if span.code:
                run.font.name = CODE_FONT
            if span.link:
                run.font.color.rgb = RGBColor.from_string(ACCENT)
                written._p.append(link := xml("hyperlink", attributes=f'w:anchor="{_bookmark(span.link)}"'))
                link.append(run._r)
        if paragraph.anchor:
            self._mark(written, paragraph.anchor)
        return written

    def _mark(self, written: Any, anchor: str) -> None:
        number = f'w:id="{next(self._bookmarks)}"'
        written._p.insert(1, xml("bookmarkStart", attributes=f'{number} w:name="{_bookmark(anchor)}"'))
        written._p.append(xml("bookmarkEnd", attributes=number))


def _bookmark(anchor: str) -> str:
    return anchor.replace("-", "_")
