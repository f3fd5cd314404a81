"""The paragraphs of a Hangul document, and the tables, shapes and notes that are anchored in them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from citewell.ingest.parsers.hwpx.styles import Styles, filled, printed
from citewell.ingest.parsers.office.archive import Archive, Element, child, has, true, value, whole
from citewell.ingest.parsers.office.flow import (
    Item,
    Note,
    Omitted,
    Paragraph,
    Reason,
    Table,
    TableCell,
    asides,
    picture,
    text_of,
)
from citewell.ingest.parsers.office.graphics import chart
from citewell.ingest.parsers.office.wording import PAGE_NUMBER, WHITE, Colour, Look, Wording

_SHAPES = ("rect", "ellipse", "arc", "polygon", "curve", "line", "connectLine", "container")
_OBJECTS = ("tbl", "pic", "chart", "ole", "video", "textart", *_SHAPES)
_CHARACTERS = {"tab": "\t", "lineBreak": "\n", "nbSpace": " ", "fwSpace": " ", "hyphen": "-"}
_PARAGRAPHS_ON_A_PAGE = 40


@dataclass(slots=True)
class _Story:
    """The state of one run of paragraphs: a section, cell, note or text box."""

    ground: Colour | None
    items: list[Item] = field(default_factory=list)
    wording: Wording = field(default_factory=Wording)
    deleting: bool = False
    joins_next: bool = False


class Body:
    def __init__(self, archive: Archive, parts: Mapping[str, str], styles: Styles) -> None:
        self._archive, self._parts, self._styles = archive, parts, styles
        self._outline = ""
        self._paper: Colour | None = WHITE
        self._over_artwork = 0
        self.margins: list[tuple[str, list[Item]]] = []

    def section(self, root: Element) -> list[Item]:
        settings = child(root, "p/run/secPr")
        self._outline = settings.get("outlineShapeIDRef", self._outline)
        self._paper = self._styles.ground(WHITE, child(settings, "pageBorderFill"))
        for reference in settings.iterfind("masterPage"):
            if (part := self._parts.get(reference.get("idRef", ""), "")) in self._archive:
                master = self._archive.xml(part)
                self.margins.append(("master page", self._read(child(master, "subList"), None)))
                self._paper = None if next(master.iter("pic", *_SHAPES), None) is not None else self._paper
        return self._read(root, self._paper)

    def _read(self, paragraphs: Element, ground: Colour | None) -> list[Item]:
        story = _Story(ground)
        for source in paragraphs.iterfind("p"):
            # Where a floating picture ends is known only after layout, so it may lie behind a page's worth of text.
            if has(source, "run/*[@textWrap='BEHIND_TEXT']"):
                self._over_artwork = _PARAGRAPHS_ON_A_PAGE
            story.ground = self._styles.paragraph_ground(None if self._over_artwork else ground, source)
            self._over_artwork = max(self._over_artwork - 1, 0)
            story.joins_next = False
            for run in source.iterfind("run"):
                for element in _contents(run):
                    self._element(element, self._styles.look(run, story.ground), story)
            if not (story.joins_next or story.deleting):
                paragraph = story.wording.paragraph()
                self._styles.apply(paragraph, source, self._outline)
                story.items += story.wording.items(paragraph)
                story.wording = Wording()
        return story.items + story.wording.items(story.wording.paragraph())

    def _element(self, element: Element | str, look: Look, story: _Story) -> None:
        if not isinstance(element, str) and element.tag in ("deleteBegin", "deleteEnd"):
            story.deleting = element.tag == "deleteBegin"
            story.joins_next = not story.deleting and true(element.get("paraend"))
        elif text := element if isinstance(element, str) else _inline_text(element):
            if story.deleting:
                story.wording.omit(Reason.DELETED, text)
            else:
                story.wording.add(text, look)
        elif not isinstance(element, str):
            if story.deleting:
                story.wording.omit(Reason.DELETED, "".join(text.text or "" for text in element.iter("t")))
            else:
                story.wording.attached += self._anchored(element, story.ground)

    def _anchored(self, element: Element, ground: Colour | None) -> list[Item]:
        tag = str(element.tag)
        if tag in ("header", "footer"):
            self.margins.append((f"page {tag}", self._read(child(element, "subList"), self._paper)))
        elif tag in ("footNote", "endNote"):
            style = value(element, "subList/p/run/ctrl/autoNum/autoNumFormat", "type")
            name = f"{tag.lower()} {printed(whole(element.get('number'), 1), style)}"
            return [Note(name, self._read(child(element, "subList"), self._paper))]
        elif tag == "hiddenComment" or (tag == "fieldBegin" and element.get("type") == "MEMO"):
            return [Omitted(Reason.COMMENT)]
        elif tag in _OBJECTS:
            about = self._read(child(element, "caption/subList"), ground)
            return [*self._object(element, ground, text_of(about, " ")), *asides(about)]
        return []

    def _object(self, element: Element, ground: Colour | None, caption: str) -> list[Item]:
        if element.tag == "tbl":
            return [self._table(element, ground, caption)]
        if element.tag == "pic":
            return picture(element.findtext("shapeComment", ""), caption)
        items: list[Item] = [Paragraph(caption, "caption")] if caption else []
        if element.tag == "textart":
            return [Paragraph(element.get("text", "").replace("␍␊", " ")), *items]
        if element.tag not in _SHAPES:
            part = element.get("chartIDRef", "")
            return [*(chart(self._archive.xml(part)) if part in self._archive else [Omitted(Reason.OBJECT)]), *items]
        inside = self._read(child(element, "drawText/subList"), filled(None, element))
        return [*inside, *(item for member in element for item in self._anchored(member, None)), *items]

    def _table(self, source: Element, behind: Colour | None, caption: str) -> Table:
        table = Table(caption=caption)
        ground = None if has(source, "cellzoneList/cellzone") else self._styles.ground(behind, source)
        for row, cells in enumerate(source.iterfind("tr")):
            if table.header_rows == row and all(true(cell.get("header")) for cell in cells):
                table.header_rows += 1
            for col, cell in enumerate(cells.iterfind("tc")):
                fill = self._styles.ground(ground, cell)
                table.cells.append(
                    TableCell(
                        max(whole(value(cell, "cellAddr", "rowAddr"), row), 0),
                        max(whole(value(cell, "cellAddr", "colAddr"), col), 0),
                        self._read(child(cell, "subList"), fill),
                        max(whole(value(cell, "cellSpan", "rowSpan")), 1),
                        max(whole(value(cell, "cellSpan", "colSpan")), 1),
                        shaded=fill not in (ground, WHITE),
                    )
                )
        return table


def _contents(parent: Element) -> Iterator[Element | str]:
    for element in parent:
        if element.tag in ("t", "ctrl"):
            if element.tag == "t":
                yield element.text or ""
            yield from _contents(element)
        else:
            yield element
        if parent.tag == "t":
            yield element.tail or ""


def _inline_text(element: Element) -> str:
    if element.tag == "autoNum":
        kind = element.get("numType", "")
        if kind in ("FOOTNOTE", "ENDNOTE") or kind.endswith("PAGE"):
            return PAGE_NUMBER if kind.endswith("PAGE") else ""
        return printed(whole(element.get("num")), value(element, "autoNumFormat", "type"))
    if element.tag in ("checkBtn", "radioBtn"):
        return f"{'☒' if element.get('value') == 'CHECKED' else '☐'} {element.get('caption', '')} "
    if inner := {"equation": "script", "dutmal": "mainText", "edit": "text"}.get(str(element.tag)):
        return element.findtext(inner, "")
    return element.get("composeText") or _CHARACTERS.get(str(element.tag), "")
