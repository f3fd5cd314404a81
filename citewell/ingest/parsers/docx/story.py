"""The paragraphs, tables and drawings of a body, header, note or text box."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from citewell.ingest.parsers.docx.numbering import Numbering
from citewell.ingest.parsers.docx.runs import Fields, run_text
from citewell.ingest.parsers.docx.styles import Styles, properties, setting, shaded, switched_on
from citewell.ingest.parsers.docx.tables import characters, read_table
from citewell.ingest.parsers.office.archive import Archive, Element, child, has, true, value, whole
from citewell.ingest.parsers.office.flow import Item, Note, Omitted, Paragraph, Reason, picture, unless_hidden
from citewell.ingest.parsers.office.graphics import equation, graphic
from citewell.ingest.parsers.office.numerals import numeral
from citewell.ingest.parsers.office.pictures import stored_at
from citewell.ingest.parsers.office.wording import PAGE_NUMBER, WHITE, Colour, Look, Wording, colour

_REMOVED = ("del", "moveFrom")
_UNSHOWN = ("pPr", "rPr", "sdtPr", "sdtEndPr", "tcPr", "sectPr", "rt")
_PAGE_IN_CONTENTS = re.compile(r"\t[\divxlc]+$")
_PARAGRAPHS_ON_A_PAGE = 40


class Document:
    """What all the stories of a file share."""

    def __init__(self, archive: Archive, part: str, root: Element) -> None:
        self.archive, self.part = archive, part
        self.settings = archive.linked_xml(part, "settings")
        self.styles = Styles(archive.linked_xml(part, "styles"))
        self.numbering = Numbering(archive.linked_xml(part, "numbering"), self.styles)
        self.paper: Colour | None = colour(value(root, "background", "color")) or WHITE
        self.has_artwork = bool(root.xpath("count(//pic | //wsp | //shape | //rect) > 1"))
        self._cited: Counter[str] = Counter()
        self._notes = {
            (kind, note.get("id")): note
            for kind in ("footnote", "endnote")
            for note in archive.linked_xml(part, f"{kind}s")
        }
        self._note_settings = {
            kind: (self.settings.find(f"{kind}Pr"), root.find(f"body/sectPr/{kind}Pr"))
            for kind in ("footnote", "endnote")
        }

    def note(self, reference: Element) -> list[Item]:
        kind = str(reference.tag).removesuffix("Reference")
        note = self._notes.pop((kind, reference.get("id")), None)
        if note is None:
            return []
        name = kind
        if not true(reference.get("customMarkFollows")):
            settings = properties(*self._note_settings[kind])
            number = whole(setting(settings, "numStart"), 1) + self._cited[kind]
            name += " " + numeral(number, setting(settings, "numFmt") or ("lowerRoman" if kind == "endnote" else ""))
            self._cited[kind] += 1
        part = self.archive.linked(self.part, f"{kind}s") or self.part
        return [Note(name, Story(self, part).read(note, self.paper))]


@dataclass(frozen=True, slots=True)
class _Context:
    """What a paragraph's runs inherit, and where their text goes."""

    style: str
    ground: Colour | None
    wording: Wording


class Story:
    def __init__(self, document: Document, part: str, *, margin: bool = False) -> None:
        self._document, self._part = document, part
        self._styles = document.styles
        self._fields = Fields(margin)
        self._over_artwork = 0

    def read(self, container: Element, ground: Colour | None) -> list[Item]:
        items: list[Item] = []
        wording = Wording()
        for element in _block_elements(container):
            if element.tag == "p":
                if self._paragraph(element, ground, wording):
                    items += self._finished(element, wording)
                    wording = Wording()
                continue
            items += wording.items(wording.paragraph())
            wording = Wording()
            if element.tag == "tbl":
                items += read_table(element, self._styles, ground, self.read)
            elif element.tag == "altChunk":
                items.append(Omitted(Reason.OBJECT))
            elif deleted := characters(element):
                items.append(Omitted(Reason.DELETED, deleted))
        return items + wording.items(wording.paragraph())

    def _paragraph(self, element: Element, ground: Colour | None, wording: Wording) -> bool:
        """Reads the runs. False if the paragraph's mark is deleted, so that the next one continues it."""
        style = self._styles.of(element)
        own = properties(element.find("pPr"))
        # Where a floating picture ends is known only after layout, so it may lie behind a page's worth of text.
        if any(true(anchor.get("behindDoc")) for anchor in element.iter("anchor")):
            self._over_artwork = _PARAGRAPHS_ON_A_PAGE
        if self._over_artwork:
            self._over_artwork -= 1
            ground = None
        ground = shaded(ground, (self._styles.inherited(style, "pPr") | own).get("shd"))
        self._inline(element, _Context(style, ground, wording))
        self._fields.end_paragraph()
        return "rPr" not in own or not any(mark.tag in _REMOVED for mark in own["rPr"])

    def _finished(self, element: Element, wording: Wording) -> list[Item]:
        paragraph = wording.paragraph()
        if not paragraph.text:
            mark = self._styles.inherited(self._styles.of(element), "rPr") | properties(element.find("pPr/rPr"))
            if switched_on(mark.get("vanish")) or has(element, "pPr/sectPr"):
                return wording.items(paragraph)
        paragraph.role, paragraph.level = self._styles.purpose(element)
        if paragraph.role == "item":
            paragraph.text = _PAGE_IN_CONTENTS.sub("", paragraph.text)
        paragraph.marker, paragraph.depth = self._document.numbering.advance(element)
        if paragraph.marker and paragraph.role == "text":
            paragraph.role = "item"
        return wording.items(paragraph)

    def _inline(self, parent: Element, context: _Context) -> None:
        for element in parent:
            if element.tag == "r":
                self._run(element, context)
            elif element.tag == "del":
                context.wording.omit(Reason.DELETED, "".join(part.text or "" for part in element.iter("t", "delText")))
                for mark in element.iter("fldChar"):
                    self._fields.mark(mark)
            elif element.tag in ("oMath", "oMathPara"):
                context.wording.add(equation(element), Look())
            elif element.tag == "fldSimple" and self._fields.numbers_pages(element.get("instr", "")):
                context.wording.add(PAGE_NUMBER, Look())
            elif element.tag not in (*_UNSHOWN, "moveFrom"):
                self._inline(element, context)

    def _run(self, run: Element, context: _Context) -> None:
        look = self._styles.look(run.find("rPr"), context.style, context.ground)
        wording = context.wording
        vanished = look.invisible and self._styles.look(run.find("rPr"), context.style, None).invisible
        for element in run:
            if element.tag == "fldChar":
                wording.add(self._fields.mark(element), look)
            elif element.tag == "instrText":
                self._fields.instruct(element.text or "")
            elif element.tag == "commentReference":
                wording.attached.append(Omitted(Reason.COMMENT))
            elif self._fields.hiding or element.tag == "rPr":
                continue
            elif element.tag in ("footnoteReference", "endnoteReference"):
                wording.attached += unless_hidden(vanished, self._document.note(element))
            elif element.tag in ("drawing", "pict", "object"):
                wording.attached += unless_hidden(vanished, self._drawing(element, context.ground))
            elif element.tag == "ruby":
                self._inline(element, context)
            else:
                wording.add(run_text(element, look.font), look)

    def _drawing(self, element: Element, ground: Colour | None, description: str = "") -> list[Item]:
        if element.tag == "txbxContent":
            return Story(self._document, self._part, margin=self._fields.margin).read(element, ground)
        if element.tag == "object" or has(element, "OLEObject"):
            return [Omitted(Reason.OBJECT)]
        if element.tag == "pic" or (element.tag == "imagedata" and element.get("r-id")):
            stored = stored_at(element, self._document.archive, self._part)
            return picture(value(element, "nvPicPr/cNvPr", "descr") or description, stored_at=stored)
        if element.tag == "textpath":
            return [Paragraph(element.get("string", ""))] if element.get("string") else []
        if element.tag == "graphicData" and not any(has(element, tag) for tag in ("pic", "wsp", "wgp", "wpc")):
            return graphic(element, self._document.archive, self._part)
        if element.tag in ("wsp", "shape", "rect", "roundrect", "oval"):
            ground = _shape_fill(element, None if self._document.has_artwork else ground)
        about = child(element, "docPr")
        description = about.get("descr") or about.get("title") or element.get("alt") or description
        items = [item for inner in element for item in self._drawing(inner, ground, description)]
        return unless_hidden(true(about.get("hidden")) or "visibility:hidden" in element.get("style", ""), items)


def _block_elements(container: Element) -> Iterator[Element]:
    for element in container:
        if element.tag in ("p", "tbl", "altChunk", "del"):
            yield element
        elif element.tag not in (*_UNSHOWN, "moveFrom"):
            yield from _block_elements(element)


def _shape_fill(shape: Element, behind: Colour | None) -> Colour | None:
    if has(shape, "spPr/noFill") or shape.get("filled") in ("f", "false"):
        return behind
    if shape.tag != "wsp":
        return colour(shape.get("fillcolor", "FFFFFF")[:7])
    fill = shape.find("spPr/solidFill/*")
    if fill is None or len(fill):
        return None
    return WHITE if fill.get("val") in ("bg1", "lt1", "white") else colour(fill.get("val"))
