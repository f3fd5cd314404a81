"""Hangul's HWPX documents, read as they stand once every tracked change is accepted."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from citewell.core.blocks import Parsed
from citewell.core.errors import UnreadableFile
from citewell.ingest.parsers.office.block_builder import document
from citewell.ingest.parsers.office.content import (
    PAGE_NUMBER,
    WHITE,
    Colour,
    Item,
    OfficeNote,
    OfficeParagraph,
    OfficeTable,
    OmissionReason,
    Omitted,
    ParagraphBuilder,
    RunStyle,
    TableCell,
    asides,
    blends,
    colour,
    picture,
    text_of,
)
from citewell.ingest.parsers.office.graphics import chart
from citewell.ingest.parsers.office.numerals import numeral
from citewell.ingest.parsers.office.package import (
    Element,
    OfficePackage,
    child,
    damaged,
    has,
    nothing,
    opened,
    own_title,
    true,
    value,
    whole,
)
from citewell.ingest.parsers.text_marks import CHECKED, UNCHECKED

_NUMERALS = {
    "CIRCLED_DIGIT": "decimalEnclosedCircle",
    "ROMAN_CAPITAL": "upperRoman",
    "ROMAN_SMALL": "lowerRoman",
    "LATIN_CAPITAL": "upperLetter",
    "LATIN_SMALL": "lowerLetter",
    "CIRCLED_LATIN_CAPTION": "circledUpperLetter",
    "CIRCLED_LATIN_CAPITAL": "circledUpperLetter",
    "CIRCLED_LATIN_SMALL": "circledLowerLetter",
    "HANGUL_SYLLABLE": "ganada",
    "CIRCLED_HANGUL_SYLLABLE": "circledGanada",
    "HANGUL_JAMO": "chosung",
    "CIRCLED_HANGUL_JAMO": "circledChosung",
    "HANGUL_PHONETIC": "koreanDigital",
    "IDEOGRAPH": "chineseCounting",
}
# Hancom Office also writes "3D" on text that it does not strike out.
_STRIKES = re.compile(r"SOLID|.*DASH.*|DOT|CIRCLE|.*SLIM.*|.*WAVE")
_LEVELS = 10


def printed(number: int, style: str) -> str:
    return numeral(number, _NUMERALS.get(style, "decimal"))


def filled(ground: Colour | None, owner: Element) -> Colour | None:
    """The background once the fill of a shape, cell or page is laid over it."""
    if has(owner, "fillBrush/gradation") or has(owner, "fillBrush/imgBrush"):
        return None
    return colour(value(owner, "fillBrush/winBrush", "faceColor")) or ground


class HangulStyles:
    def __init__(self, header: Element) -> None:
        kinds = ("charPr", "paraPr", "style", "borderFill", "numbering")
        self._entries = {(str(entry.tag), entry.get("id")): entry for entry in header.iter(*kinds)}
        self._counters: dict[str, dict[int, int]] = {}
        self._looks: dict[tuple[str | None, Colour | None], RunStyle] = {}

    def ground(self, behind: Colour | None, owner: Element) -> Colour | None:
        return filled(behind, self._entry("borderFill", owner.get("borderFillIDRef")))

    def paragraph_ground(self, behind: Colour | None, source: Element) -> Colour | None:
        return self.ground(behind, child(self._entry("paraPr", source.get("paraPrIDRef")), "border"))

    def look(self, run: Element, behind: Colour | None) -> RunStyle:
        name = run.get("charPrIDRef")
        if (name, behind) not in self._looks:
            settings = self._entry("charPr", name)
            ground = colour(settings.get("shadeColor")) or self.ground(behind, settings)
            outlined = value(settings, "outline", "type") not in ("", "NONE")
            self._looks[name, behind] = RunStyle(
                size=whole(settings.get("height")) / 100,
                bold=has(settings, "bold"),
                struck=bool(_STRIKES.fullmatch(value(settings, "strikeout", "shape"))),
                raised=has(settings, "supscript"),
                invisible=blends(colour(settings.get("textColor")), ground) and not outlined,
            )
        return self._looks[name, behind]

    def apply(self, paragraph: OfficeParagraph, source: Element, outline: str) -> None:
        """Gives a paragraph its level, role and number. `outline` names the numbering of its section's headings."""
        heading = child(self._entry("paraPr", source.get("paraPrIDRef")), "heading")
        kind, depth = heading.get("type"), min(max(whole(heading.get("level")), 0), _LEVELS - 1)
        style = self._entry("style", source.get("styleIDRef"))
        names = {style.get("name", ""), style.get("engName", "").lower()}
        if kind == "OUTLINE":
            paragraph.level, paragraph.marker, paragraph.depth = depth + 1, self._advance(outline, depth), depth
        elif kind in ("NUMBER", "BULLET"):
            paragraph.role, paragraph.depth = "item", depth
            paragraph.marker = "-" if kind == "BULLET" else self._advance(heading.get("idRef", ""), depth)
        elif names & {"제목", "title"}:
            paragraph.role = "title"
        elif names & {"캡션", "caption"}:
            paragraph.role = "caption"
        for name in names:
            if named := re.fullmatch(r"(?:제목|heading) ?([1-9])", name):
                paragraph.level = int(named[1])

    def _advance(self, name: str, depth: int) -> str:
        scheme = self._entry("numbering", name)
        levels = [child(scheme, f"paraHead[@level='{at + 1}']") for at in range(_LEVELS)]
        counters = {at: count for at, count in self._counters.get(name, {}).items() if at <= depth}
        for at in range(depth + 1):
            counters[at] = counters[at] + (at == depth) if at in counters else whole(levels[at].get("start"), 1)
        self._counters[name] = counters

        def number(match: re.Match[str]) -> str:
            if match[1] in "nN":
                return ".".join(str(counters[at]) for at in range(depth + 1)) + "." * (match[1] == "N")
            at = int(match[1]) - 1
            return printed(counters.get(at, 1), levels[at].get("numFormat", ""))

        return re.sub(r"\^(10|[1-9nN])", number, levels[depth].text or "").strip()

    def _entry(self, kind: str, name: str | None) -> Element:
        return self._entries.get((kind, name), nothing())


_SHAPES = ("rect", "ellipse", "arc", "polygon", "curve", "line", "connectLine", "container")
_OBJECTS = ("tbl", "pic", "chart", "ole", "video", "textart", *_SHAPES)
_CHARACTERS = {"tab": "\t", "lineBreak": "\n", "nbSpace": " ", "fwSpace": " ", "hyphen": "-"}
_PARAGRAPHS_ON_A_PAGE = 40


@dataclass(slots=True)
class _Story:
    """The state of one run of paragraphs: a section, cell, note or text box."""

    ground: Colour | None
    items: list[Item] = field(default_factory=list)
    wording: ParagraphBuilder = field(default_factory=ParagraphBuilder)
    deleting: bool = False
    joins_next: bool = False


class HangulBody:
    def __init__(self, archive: OfficePackage, parts: Mapping[str, str], styles: HangulStyles) -> None:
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
                story.wording = ParagraphBuilder()
        return story.items + story.wording.items(story.wording.paragraph())

    def _element(self, element: Element | str, look: RunStyle, story: _Story) -> None:
        if not isinstance(element, str) and element.tag in ("deleteBegin", "deleteEnd"):
            story.deleting = element.tag == "deleteBegin"
            story.joins_next = not story.deleting and true(element.get("paraend"))
        elif text := element if isinstance(element, str) else _inline_text(element):
            if story.deleting:
                story.wording.omit(OmissionReason.DELETED, text)
            else:
                story.wording.add(text, look)
        elif not isinstance(element, str):
            if story.deleting:
                story.wording.omit(OmissionReason.DELETED, "".join(text.text or "" for text in element.iter("t")))
            else:
                story.wording.attached += self._anchored(element, story.ground)

    def _anchored(self, element: Element, ground: Colour | None) -> list[Item]:
        tag = str(element.tag)
        if tag in ("header", "footer"):
            self.margins.append((f"page {tag}", self._read(child(element, "subList"), self._paper)))
        elif tag in ("footNote", "endNote"):
            style = value(element, "subList/p/run/ctrl/autoNum/autoNumFormat", "type")
            name = f"{tag.lower()} {printed(whole(element.get('number'), 1), style)}"
            return [OfficeNote(name, self._read(child(element, "subList"), self._paper))]
        elif tag == "hiddenComment" or (tag == "fieldBegin" and element.get("type") == "MEMO"):
            return [Omitted(OmissionReason.COMMENT)]
        elif tag in _OBJECTS:
            about = self._read(child(element, "caption/subList"), ground)
            return [*self._object(element, ground, text_of(about, " ")), *asides(about)]
        return []

    def _object(self, element: Element, ground: Colour | None, caption: str) -> list[Item]:
        if element.tag == "tbl":
            return [self._table(element, ground, caption)]
        if element.tag == "pic":
            return picture(element.findtext("shapeComment", ""), caption)
        items: list[Item] = [OfficeParagraph(caption, "caption")] if caption else []
        if element.tag == "textart":
            return [OfficeParagraph(element.get("text", "").replace("␍␊", " ")), *items]
        if element.tag not in _SHAPES:
            part = element.get("chartIDRef", "")
            return [
                *(chart(self._archive.xml(part)) if part in self._archive else [Omitted(OmissionReason.OBJECT)]),
                *items,
            ]
        inside = self._read(child(element, "drawText/subList"), filled(None, element))
        return [*inside, *(item for member in element for item in self._anchored(member, None)), *items]

    def _table(self, source: Element, behind: Colour | None, caption: str) -> OfficeTable:
        table = OfficeTable(caption=caption)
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
        return f"{CHECKED if element.get('value') == 'CHECKED' else UNCHECKED} {element.get('caption', '')} "
    if inner := {"equation": "script", "dutmal": "mainText", "edit": "text"}.get(str(element.tag)):
        return element.findtext(inner, "")
    return element.get("composeText") or _CHARACTERS.get(str(element.tag), "")


_CONTENTS = "Contents/content.hpf"
_MANIFEST = "META-INF/manifest.xml"


def parse(path: Path | IO[bytes]) -> Parsed:
    with opened(path) as archive:
        if _MANIFEST in archive and has(archive.xml(_MANIFEST), ".//encryption-data"):
            raise UnreadableFile(
                "The file is locked with a password, or is a read-only copy for distribution.",
                "Save a copy without the protection in Hancom Office, or print it to PDF.",
                "locked_file",
            )
        contents = archive.xml(_CONTENTS)
        listed = {item.get("id", ""): item.get("href", "") for item in contents.iterfind("manifest/item")}
        parts = {name: part if part in archive else f"Contents/{part}" for name, part in listed.items()}
        order = dict.fromkeys(parts.get(entry.get("idref", ""), "") for entry in contents.iterfind("spine/itemref"))
        sections = [part for part in order if "section" in part.lower()]
        if not sections:
            raise damaged("it has no body")
        body = HangulBody(archive, parts, HangulStyles(archive.xml("Contents/header.xml")))
        items = [item for part in sections for item in body.section(archive.xml(part))]
        return document(own_title(contents.findtext("metadata/title", "")), items, body.margins)
